"""The moves of the search over the number of topics: removing, splitting and seeding them.

None is a Markov chain move. csrc/topics/search.h says how a topic's gain is estimated.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from crp import _core
from crp._core import ffi, lib
from crp.topics._chain import Chain
from crp.topics._corpus import Floats, Integers

#: A topic is tried in a merger with so many of those that would take most of its tokens.
_PARTNERS = 2

#: Tokens depend on each other, so the product of their chances understates the entropy of a
#: topic's membership. This share is given back: about half of what identical topics lose by it.
_ENTROPY_CREDIT = 0.07

#: A verdict lapses once other removals have enlarged a topic by this share; or by the second, if
#: the topic was worth less than nothing.
_STALE, _STALE_IF_WORTHLESS = 0.15, 0.5

#: A topic is not dissolved if more than this share of its tokens is bound for removed ones.
_MOST_ORPHANED = 0.4

#: Where there is nothing to split, the best cut's chi-square grows as this power of the tokens.
_CHANCE_POWER = 0.45


@dataclass(frozen=True)
class Removal:
    """A way to do without a topic."""

    gain: float  #: what is lost by it, in nats
    topic: int
    heir: int  #: the topic that it merges with, or that takes most of its tokens
    received: Integers | None = None  #: the tokens that each topic takes, if it is dissolved


class Search:
    """Changes to a chain's topics. Between `begin` and `commit` they are only planned."""

    def __init__(self, chain: Chain) -> None:
        self._chain, self._call = chain, chain.monitor.call
        self._state = _core.owned("crp_topic_search", lib.crp_topic_search_free)
        self._state.chain = chain.state
        self._call(lib.crp_topic_search_init, self._state)
        self._lengths = np.unique_counts(chain.corpus.lengths)

    def begin(self) -> None:
        self._call(lib.crp_topic_search_sort, self._state)
        self._sizes = self._chain.sizes
        n = len(self._sizes)
        # These three have room for each topic k's twin, n + k, should it be split.
        self._shares = np.pad(self._chain.weights, (0, n))
        self._is_alive = np.pad(self._sizes > 0, (0, n))
        self._heirs = np.arange(2 * n)
        self._follows = np.zeros(n, bool)  # whether its tokens go where its last trial sent them
        self._is_heir = np.zeros(n, bool)
        self._inherited = np.zeros(n)

    @property
    def n_topics(self) -> int:
        """How many there will be."""
        return int(self._is_alive.sum())

    def is_newborn(self, topic: int) -> bool:
        """Whether a sweep opened the topic. Most such hold a few tokens, and soon close again."""
        return bool(topic >= self._chain.state.n_seated)

    def removals(self, most_credit: float = math.inf) -> list[Removal]:
        """The cheapest way to do without each topic, from the least gain up.

        Every topic that has a weight must have tokens, as after `Chain.resample`.
        """
        if self.n_topics == 1:
            return []
        entropies = self.entropies()
        extras = entropies + np.minimum(_ENTROPY_CREDIT * entropies, most_credit)
        cheapest = (self._cheapest(k, extras[k]) for k in np.flatnonzero(self._sizes).tolist())
        return sorted(cheapest, key=lambda removal: removal.gain)

    def entropies(self) -> Floats:
        """For each topic, minus the log of the chance that just its tokens have it."""
        self._chain.tally()
        entropies = np.zeros(self._chain.state.n_topics)
        self._call(lib.crp_topic_search_entropies, self._state, _core.target(entropies))
        return entropies

    def _cheapest(self, topic: int, entropy: float) -> Removal:
        sizes, state = self._sizes, self._state
        received = np.zeros(len(sizes), np.int32)
        self._call(lib.crp_topic_search_dissolve, state, topic, _core.target(received))
        gain = state.gain + entropy - self._cost_of_weight(self._shares[topic])
        partners = np.argsort(-received / np.sqrt(sizes + 1), stable=True)[:_PARTNERS].tolist()
        cheapest = Removal(gain, topic, partners[0], received)
        for other in [] if self.is_newborn(topic) else partners:
            # Of a pair, it is the smaller that goes.
            if received[other] and (sizes[other], other) > (sizes[topic], topic):
                merger = Removal(self.gain_of_pair(topic, other), topic, other)
                cheapest = min(cheapest, merger, key=lambda removal: removal.gain)
        return cheapest

    def gain_of_pair(self, first: int, second: int) -> float:
        """What two topics gain over their union."""
        self._call(lib.crp_topic_search_merge, self._state, first, second)
        return float(self._state.gain)

    def _cost_of_weight(self, weight: float) -> float:
        """What all the documents lose by having a topic's weight in their concentration."""
        whole = self._chain.state.document_concentration
        rest = max(whole - weight, 1e-9 * whole)
        lengths, times = self._lengths
        each = gammaln(whole + lengths) - gammaln(whole) - gammaln(rest + lengths) + gammaln(rest)
        return float((times * each).sum())

    def remove(self, removal: Removal) -> bool:
        """Remove a topic, unless earlier removals have put the verdict on it out of date."""
        topic, heir, n = removal.topic, self._heirs[removal.heir], len(self._sizes)
        size, is_newborn = self._sizes[topic], self.is_newborn(topic)
        if heir == topic or not (is_newborn or self._is_current(removal)):
            return False
        received = removal.received
        self._follows[topic] = received is not None
        parts = np.arange(n) == heir if received is None else received / size
        self._inherited += size * parts
        self._shares[:n] += self._shares[topic] * parts
        self._is_alive[topic] = False
        self._is_heir[heir] |= not is_newborn
        self._heirs[self._heirs == topic] = heir
        return True

    def _is_current(self, removal: Removal) -> bool:
        topic, heir, sizes = removal.topic, removal.heir, self._sizes
        # The fragments of one topic each look needless beside the others, yet one must stay.
        stale = _STALE if removal.gain > 0 else _STALE_IF_WORTHLESS
        if self._is_heir[topic] or self._inherited[topic] > stale * sizes[topic]:
            return False
        if removal.received is not None:
            orphans = removal.received[~self._is_alive[: len(sizes)]].sum()
            return bool(orphans <= _MOST_ORPHANED * sizes[topic])
        is_unchanged = self._is_alive[heir] and self._inherited[heir] <= _STALE * sizes[heir]
        return bool(is_unchanged or removal.gain <= 0)

    def split(self, most: int, first: int = 0) -> int:
        """Split up to `most` topics from `first` on, the clearest cuts first. Says how many."""
        sizes, n = self._sizes, len(self._sizes)
        moved, cuts = ffi.new("int32_t *"), []
        for k in range(first, n):
            if self._is_alive[k] and self._inherited[k] <= _STALE * sizes[k]:
                self._call(lib.crp_topic_search_split, self._state, k, n + k, moved)
                if 0 < moved[0] < sizes[k]:
                    clarity = self._state.gain / sizes[k] ** _CHANCE_POWER
                    cuts.append((clarity, k, moved[0] / sizes[k]))
        chosen = sorted(cuts, reverse=True)[:most]
        for _, k, part in chosen:
            self._follows[k] = self._is_alive[n + k] = True
            self._shares[[k, n + k]] = self._shares[k] * np.array([1 - part, part])
        return len(chosen)

    def commit(self) -> None:
        """Move the tokens, and number the topics afresh, in the same order."""
        numbers = (np.cumsum(self._is_alive, dtype=np.int32) - 1)[self._heirs]
        follows = _core.source(self._follows)
        self._call(lib.crp_topic_search_apply, self._state, follows, _core.source(numbers))
        self._chain.seat(self._shares[self._is_alive])

    def divide(self, pieces: int) -> None:
        """Halve the last topic, and then its parts, until it is in so many pieces or cannot be."""
        first = self._chain.state.n_topics - 1
        while pieces > 1:
            self.begin()
            was_alive = int(self._is_alive[:first].sum())
            made = self.split(pieces - 1, first)
            self.commit()
            first, pieces = was_alive, pieces - made if made else 1

    def gather(self, is_chosen: NDArray[np.bool_]) -> None:
        """Make one new topic from all the tokens of some words."""
        chain, n = self._chain, self._chain.state.n_topics
        frequencies = chain.corpus.frequencies
        chain.topics[np.repeat(is_chosen, frequencies)] = n
        chain.seat(np.ones(n + 1))  # to count the sizes
        chain.seat(chain.sizes.astype(float))

    def seed(self, fits: Floats, share: float, pieces: int) -> None:
        """Make new topics from the share of the documents that the others fit worst.

        A missing topic's tokens are spread too thinly over the others for a split to find them.
        """
        chain, n = self._chain, self._chain.state.n_topics
        is_worst = np.zeros(len(fits), bool)
        is_worst[fits.argsort(stable=True)[: math.ceil(share * len(fits))]] = True
        for part in _core.chunks(len(chain.topics), 2**20):
            chain.monitor.advance()
            chain.topics[part][is_worst[chain.corpus.documents[part]]] = n
        weights = chain.weights
        chain.seat(np.append(weights, share * weights.sum()))
        self.divide(pieces)
