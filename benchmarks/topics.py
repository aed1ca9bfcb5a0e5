"""The topic model's speed and memory, against tomotopy's and gensim's.

``python -m benchmarks.topics`` times a corpus of 20 million tokens, which takes some minutes.
"""

import resource
from functools import cache, partial

import numpy as np

from benchmarks import topics_corpora as corpora
from benchmarks import topics_peers as peers
from benchmarks.harness import Report, duration, peak_memory, race
from crp._chains import Monitor
from crp.topics import HierarchicalDirichletProcess, _fitting
from crp.topics._corpus import Corpus

#: Peers are scored at whichever multiple of their documents' prior suits them best.
SCALES = (0.25, 0.5, 1, 2, 4)

N_ITERS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 40)


def time_to_perplexity(report, name, counts, hdp=True, n_seeds=1):
    """A whole fit, at the least `n_iter` that is as good, against each peer's training.

    A small corpus needs several seeds, since luck moves each side's perplexity by some percent.
    """
    train, test = corpora.split(counts)

    def mean(fit, scales=SCALES):
        """The perplexity and the seconds."""
        fits = map(fit, range(n_seeds))
        return tuple(np.mean([(f.perplexity(test, scales), f.seconds) for f in fits], axis=0))

    default = cache(partial(peers.ours, train))
    ours = default(0)
    n_topics = round(np.mean([len(default(seed).prior) for seed in range(n_seeds)]))
    ldas = {eta: cache(partial(peers.tomotopy_lda, train, n_topics, eta)) for eta in peers.ETAS}
    eta = min(ldas, key=lambda eta: mean(ldas[eta]))
    lda, brief = ldas[eta](0), partial(peers.tomotopy_lda, train, n_topics, eta, n_sweeps=100)
    rivals = [
        (f"tomotopy's LDA, told {n_topics} topics (eta {eta})", mean(ldas[eta]), 3),
        ("that LDA stopped at 100 sweeps", mean(brief), 3),
    ]
    if hdp:
        both = {
            "tomotopy": mean(partial(peers.tomotopy_hdp, train, n_topics, eta)),
            "gensim": mean(partial(peers.gensim_hdp, train)),
        }
        best = min(both, key=both.get)
        rivals.append((f"the better HDP ({best}'s)", both[best], 20))

    @cache
    def ours_at(n_iter):
        return mean(default if n_iter == 20 else partial(peers.ours, train, n_iter=n_iter), [1])

    for rival, (goal, theirs), target in rivals:
        seconds = next((time for found, time in map(ours_at, N_ITERS) if found <= goal), np.inf)
        case = f"{name}: to the perplexity, {goal:,.0f}, of {rival}"
        report.faster(case, seconds, theirs, target)
    detail = f"{duration(ours.seconds)} against {duration(lda.seconds)}; perplexity "
    detail += f"{ours.perplexity(test):,.0f} against {lda.perplexity(test, SCALES):,.0f}"
    case = f"{name}: a default fit against that LDA, times as fast"
    report.figure(case, lda.seconds / ours.seconds, detail)
    return ours, lda


def sweep_rate(name, counts):
    """Sweeps among the topics that a fit ends with: a case, and its million tokens a second."""
    corpus = Corpus.of(counts)
    fit = _fitting.Fit(_fitting.Start(corpus, 1, None, 20, np.random.SeedSequence(0)), Monitor())
    fit.start()
    fit.explore()
    fit.prune()
    case = f"{name}, {fit.chain.state.n_topics} topics: million tokens a second in a sweep"
    return case, corpus.n_tokens / 1e6 / race(fit.chain.sweep, rounds=5)[0]


def bytes_a_token(documents, tokens, n_topics):
    setup = f"""
        from benchmarks.topics_corpora import zipf
        from crp.topics import HierarchicalDirichletProcess
        X = zipf(50, {documents}, 0, length={tokens // documents})
        model = HierarchicalDirichletProcess(n_initial_topics={n_topics}, n_iter=1, random_state=0)
    """
    return peak_memory(setup, "model.fit(X)") / tokens


def run(report):
    report.section("Topics")
    fifty, two_hundred = corpora.zipf(50, 3000, 0), corpora.zipf(200, 8000, 0)
    time_to_perplexity(report, "Reuters", corpora.reuters(), n_seeds=4)
    _, lda = time_to_perplexity(report, "50 drawn topics", fifty)

    # The target is 20, or twice tomotopy's best rate on a machine where that is less.
    theirs = corpora.split(fifty)[0].sum() * peers.SWEEPS / lda.seconds / 1e6
    for name, counts in [("Reuters", corpora.reuters()), ("Drawn", fifty), ("Drawn", two_hundred)]:
        detail = f"tomotopy's LDA does {theirs:.3g} with 50 topics"
        report.at_least(*sweep_rate(name, counts), round(min(20, 2 * theirs), 1), detail)

    case = "100,000 documents of 10 tokens, from 500 topics: peak bytes a token"
    detail = "a count for each document and topic would take 200"
    report.at_most(case, bytes_a_token(100_000, 10**6, 500), 60, detail)


def large(report):
    report.section("Topics in 20 million tokens")
    counts = corpora.zipf(200, 154_000, 0, words=30_000)
    model = HierarchicalDirichletProcess(random_state=0)
    [seconds] = race(lambda: model.fit(counts), rounds=1, warm=False)
    report.figure("Seconds to fit", seconds, f"{model.n_components_} topics found, of 200")
    [seconds] = race(lambda: model.transform(counts[:10_000]), rounds=1, warm=False)
    report.figure("Seconds to transform 10,000 documents", seconds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    report.figure("The process's peak memory, MiB", peak / 1024, "on Linux")


if __name__ == "__main__":
    large(Report())
