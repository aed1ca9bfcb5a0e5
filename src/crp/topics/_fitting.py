"""One chain from start to finish: start, explore, prune, and average the topics that are left."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crp._chains import Monitor
from crp.topics._chain import Chain
from crp.topics._corpus import Corpus, Floats
from crp.topics._search import Search

#: The sweeps that are averaged by default. With fewer, a run is a quick look, and does not explore.
DEFAULT_ITERATIONS = 20

# In real text the gain of one more topic falls about as tokens / topics, and never to nothing. So
# a price sets the count, and one that grows as the root of the tokens lets the count grow likewise.
# Words that come in bursts make topics seem to gain more than they do, since a topic can learn the
# repeats of a few documents by heart. So the price rises with burstiness, up to that of prose.
_PRICES_PER_ROOT_TOKEN, _BURSTINESSES = (0.15, 0.75), (0.03, 0.12)

# Bursts also make the learned base too small for new documents. The last sweeps enlarge it by up to
# this factor, which frees rare words to move and lowers the perplexity of news by 1% or 2%.
_LOOSENINGS = (1.0, 2.5)

# New documents suit the topics less well than those that made them. So each word's pseudo-count
# gains this share of the mean one; and the concentration, which in short documents matters most,
# grows by this many tokens over their mean length.
_SPARE_BASE, _SPARE_TOKENS = 0.3, 6

# A large blend of other topics can seem to gain this much, since they are tried in its place before
# they have adapted to it. Real topics gain ten times as much, but not in short documents, so this
# price is at most a share of what the median topic gains.
_LEAST_PRICE_PER_TOKEN, _SHARE_OF_MEDIAN = 0.035, 0.25

# The count goes about as the price to the power -0.8, and so a little faster than the resolution.
# A tenth of it is then the step from a newspaper's stories to its sections.
_RESOLUTION_POWER = 1.4

_START_PER_ROOT_TOKEN = 0.25

# Sweeps before the priors are learned. The first topics are poor, and priors learned from them
# would flatten what structure they have. Instead the priors start loose, so that tokens move
# freely, and tighten: the concentration and the base's mass, first and last. Each is at most a
# share of the documents' mean length, or of the number of words.
_ANNEALING_SWEEPS = 20
_ANNEALED = (40, 600), (4, 400)
_ANNEALED_SHARES = (1 / 2, 1 / 4), (1 / 15, 1 / 10)

# Sweeps in which new topics can form, and in which the others can settle after a removal.
_FORMING_SWEEPS, _SETTLING_SWEEPS = 12, 6

# Among a few topics that share most of their words, the concentration climbs slowly, and until it
# has, all their gains seem too small. So with no more than so many topics, sweeps go on in spells
# while each raises it by this factor. A run has only so many further spells.
_FEW_TOPICS, _SPELL, _RISING, _MOST_SPELLS = 32, 20, 1.03, 15

# Exploring ends once so many rounds in a row have set no record; or the second number, if three
# have set one, since topics that took so long to find are apt to have smaller fellows. One round is
# enough if chance moves the count by so much that there is no exact one to find.
_CALM_ROUNDS, _CALM_ROUNDS_IF_HARD, _VAGUE, _MOST_ROUNDS = 2, 4, 6, 20

# Pruning ends once no more than this share of the topics fails.
_SETTLED, _MOST_PRUNING_ROUNDS = 0.02, 7

# A quick look prunes once for so many of its iterations. Its topics have not had the time to earn
# their full price, and pay this share.
_ITERATIONS_PER_PRUNING, _QUICK_PRICE = 10, 0.5

# A round leaves at least this share of the last one's topics, so that those still forming can
# inherit from the rest; or the second share, if fewer than the third pay.
_LEAST_KEPT, _LEAST_KEPT_IF_HOPELESS, _HOPELESS = 0.65, 0.5, 0.05

# The share of the topics that a round splits; or the second, while the count grows by the third.
_SPLIT, _SPLIT_IF_GROWING, _GROWING = 0.25, 0.7, 1.15

# The share of the documents that seed new topics, and those topics as a share of all. Seeds much
# smaller than the average topic shrink before they can form.
_SEED_DOCUMENTS, _SEEDS = 0.2, 0.16


@dataclass(frozen=True)
class Start:
    """All that a chain needs, as plain data."""

    corpus: Corpus
    resolution: float
    n_topics: int | None
    n_iter: int
    seed: np.random.SeedSequence

    @property
    def is_quick(self) -> bool:
        return self.n_iter < DEFAULT_ITERATIONS

    @property
    def annealing_sweeps(self) -> int:
        return min(2 * self.n_iter, _ANNEALING_SWEEPS)

    @property
    def settling_sweeps(self) -> int:
        return min(math.ceil(self.n_iter / 2), _SETTLING_SWEEPS)

    @property
    def pruning_rounds(self) -> int:
        """At most."""
        quick = math.ceil(self.n_iter / _ITERATIONS_PER_PRUNING)
        return quick if self.is_quick else _MOST_PRUNING_ROUNDS

    @property
    def steps(self) -> int:
        """The sweeps of a typical run, for the progress bar."""
        exploring = 0 if self.is_quick else 8 * _FORMING_SWEEPS
        pruning = min(self.pruning_rounds, 4) * self.settling_sweeps
        return self.annealing_sweeps + exploring + pruning + self.n_iter


@dataclass(frozen=True)
class Topics:
    """A chain's result. The counts and weights are means over its last sweeps."""

    counts: Floats  #: of each of the corpus's words in each topic
    base: Floats  #: each word's pseudo-count in every topic
    weights: Floats  #: each topic's pseudo-count in every document
    merit: float  #: how well each token is predicted from the others, less the topics' price


@dataclass(frozen=True)
class _Verdict:
    """What a round's removals leave."""

    paying: int  #: the topics that pay, or will once they have merged
    noise: float  #: how far chance may move that number, given how many barely pay
    is_hopeless: bool  #: next to none pays
    is_falling: bool  #: more would have gone, had the round allowed it
    is_growing: bool


def run(start: Start, monitor: Monitor) -> Topics:
    fit = Fit(start, monitor)
    fit.start()
    if not start.is_quick:
        fit.explore()
    fit.prune()
    return fit.average()


class Fit:
    """A chain and its search. The stages are those that `run` calls."""

    def __init__(self, start: Start, monitor: Monitor) -> None:
        self.plan, self.corpus = start, start.corpus
        self.chain = Chain(start.corpus, start.seed, monitor)
        self.search = Search(self.chain)
        rate = np.interp(self.corpus.burstiness, _BURSTINESSES, _PRICES_PER_ROOT_TOKEN)
        self.price = float(rate) * self.corpus.n_tokens**0.5 / start.resolution**_RESOLUTION_POWER
        self.price *= _QUICK_PRICE if start.is_quick else 1
        self.spells = _MOST_SPELLS
        self.loosening = np.interp(self.corpus.burstiness, _BURSTINESSES, _LOOSENINGS)
        self.warm_up_steps = start.steps - start.n_iter

    def sweep(self, n: int) -> Floats:
        """Sweep n times, and learn the priors. Gives the documents' fits in the last two."""
        fits = np.zeros(len(self.corpus.lengths))
        for left in range(n, 0, -1):
            self.chain.sweep(fits=fits if left <= 2 else None)
            # While topics form, the priors can lag a little.
            if left % 2 or n != _FORMING_SWEEPS:
                self.chain.resample()
            self.advance()
        return fits

    def advance(self) -> None:
        self.chain.monitor.advance(int(self.warm_up_steps > 0))
        self.warm_up_steps -= 1

    def settle(self, n: int) -> Floats:
        """Sweep n times before a verdict, or longer if a few topics are still drawing apart."""
        state = self.chain.state
        if self.plan.is_quick or not 1 < state.n_seated <= _FEW_TOPICS:
            return self.sweep(n)
        while True:
            before = state.document_concentration
            fits = self.sweep(_SPELL)
            if not self.spells or state.document_concentration < _RISING * before:
                return fits
            self.spells -= 1

    def start(self) -> None:
        """Divide the documents into too many topics, and let the tokens move among them."""
        corpus, chain = self.corpus, self.chain
        chain.seat(np.ones(1))
        suited = _START_PER_ROOT_TOKEN * corpus.n_tokens**0.5 * min(self.plan.resolution, 2)
        self.search.divide(self.plan.n_topics or math.ceil(suited) + 1)
        # In prose, the words that most documents have would otherwise head every topic.
        is_common = corpus.spreads > len(corpus.lengths) / 2
        if corpus.burstiness > _BURSTINESSES[1] and is_common.any():
            self.search.gather(is_common)
        roots = np.sqrt(corpus.frequencies)
        bounds = np.multiply(_ANNEALED_SHARES, (corpus.lengths.mean(), len(roots)))
        first, last = np.minimum(_ANNEALED, bounds)
        for concentration, mass in np.geomspace(first, last, self.plan.annealing_sweeps):
            chain.set_priors(concentration, roots * (mass / roots.sum()))
            chain.sweep()
            self.advance()

    def explore(self) -> None:
        """Remove the topics that do not pay and try out new ones, until the count stops rising.

        New topics are not judged as they are made, since it takes sweeps to show their worth.
        """
        search, before = self.search, self.chain.state.n_topics
        record, n_records, calm, sweeps = 0, 0, 0, _SETTLING_SWEEPS
        for _ in range(_MOST_ROUNDS - 1):
            fits = self.settle(sweeps)
            search.begin()
            verdict = self.weed(before)
            before = search.n_topics
            if verdict.is_growing:
                search.split(math.ceil(_SPLIT_IF_GROWING * before))
            search.commit()
            sweeps = _SETTLING_SWEEPS if verdict.is_hopeless else _FORMING_SWEEPS
            if verdict.is_falling or verdict.is_growing:
                continue
            calm = 0 if verdict.paying > record + verdict.noise else calm + 1
            record, n_records = max(record, verdict.paying), n_records + (calm == 0)
            enough = _CALM_ROUNDS if n_records < 3 else _CALM_ROUNDS_IF_HARD
            if calm >= (1 if verdict.noise >= _VAGUE else enough):
                break
            # Seeds take twice as long to form as the halves of a topic do.
            search.seed(fits, _SEED_DOCUMENTS, math.ceil(_SEEDS * before) + 1)
            self.sweep(_FORMING_SWEEPS)
            search.begin()
            search.split(math.ceil(_SPLIT * before))
            search.commit()

    def weed(self, before: int) -> _Verdict:
        """Plan the removals of a round, the last of which left so many topics."""
        search = self.search
        removals = search.removals()
        for removal in removals:
            if removal.gain < self.price and search.is_newborn(removal.topic):
                search.remove(removal)
        judged = [removal for removal in removals if not search.is_newborn(removal.topic)]
        failing = [removal for removal in judged if removal.gain < self.price]
        is_hopeless = search.n_topics - len(failing) < _HOPELESS * before
        least = int(before * (_LEAST_KEPT_IF_HOPELESS if is_hopeless else _LEAST_KEPT))
        spared, merged_into = set(), set()
        for removal in failing:
            if not (search.n_topics > least and search.remove(removal)):
                spared.add(removal.topic)
            elif removal.received is None:
                merged_into.add(removal.heir)
        kept = search.n_topics
        return _Verdict(
            paying=kept - len(spared - merged_into),
            noise=2 * math.sqrt(sum(self.price <= r.gain < 2 * self.price for r in judged)),
            is_hopeless=is_hopeless,
            is_falling=kept <= least or (is_hopeless and kept > 2),
            is_growing=kept > _GROWING * before + 1 or (bool(judged) and not failing),
        )

    def prune(self) -> None:
        """Remove the topics that do not pay, until next to none is left."""
        search = self.search
        for _ in range(self.plan.pruning_rounds):
            self.settle(self.plan.settling_sweeps)
            search.begin()
            # The credit shelters topics while they form. It must not keep one that gains nothing.
            removals = search.removals(most_credit=self.price)
            sizes = self.chain.sizes
            rates = [r.gain / sizes[r.topic] for r in removals if r.gain >= self.price] or [0]
            per_token = min(_LEAST_PRICE_PER_TOKEN, _SHARE_OF_MEDIAN * float(np.median(rates)))
            prices = np.maximum(self.price, per_token * sizes)
            failing = [removal for removal in removals if removal.gain < prices[removal.topic]]
            n_failing = sum(not search.is_newborn(removal.topic) for removal in failing)
            for removal in failing:
                search.remove(removal)
            search.commit()
            if n_failing <= _SETTLED * search.n_topics:
                break

    def average(self) -> Topics:
        chain, n_iter, n = self.chain, self.plan.n_iter, self.chain.state.n_topics
        chain.monitor.advance(max(self.warm_up_steps, 0))
        counts = np.zeros((len(self.corpus.columns), n))
        base, weights = chain.base.copy(), np.zeros(n)
        chain.set_priors(chain.state.document_concentration, base * self.loosening)
        fits = np.zeros(len(self.corpus.lengths))
        for left in range(n_iter, 0, -1):
            chain.sweep(counts, fits if left == 1 else None)
            chain.resample(learn=False)
            weights += chain.weights
            chain.monitor.advance(1)
        counts /= n_iter
        base += _SPARE_BASE * base.mean()
        weights *= (1 + _SPARE_TOKENS / self.corpus.lengths.mean()) / n_iter
        return Topics(counts, base, weights, fits.sum() - n * self.price)
