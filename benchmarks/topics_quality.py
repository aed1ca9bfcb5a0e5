"""``python -m benchmarks.topics_quality [--drawn] [CORPUS.npz ...]``: the accuracy of the topics.

A corpus is a matrix of documents by words, saved by ``scipy.sparse.save_npz``. Its documents'
labels, if it has any, are the lines of CORPUS.labels.txt. With no argument: Reuters.
"""

import argparse
from pathlib import Path

from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score

from benchmarks import topics_corpora as corpora
from benchmarks import topics_peers as peers
from benchmarks.harness import Report
from benchmarks.topics import SCALES, time_to_perplexity
from crp.topics import HierarchicalDirichletProcess

SEEDS = range(200, 210)


def drawn(report):
    report.section("Topics found in drawn corpora")

    def found(draw, seeds):
        return [len(peers.ours(draw(seed), seed).prior) for seed in seeds]

    for k, documents in [(1, 1000), (10, 1000), (50, 3000), (100, 5000), ("bars", 0)]:
        counts = found(
            lambda s, k=k, n=documents: corpora.zipf(k, n, s) if n else corpora.bars(s), SEEDS
        )
        right = counts.count(k if documents else 10)
        report.at_least(f"{k}: right in ten corpora", right, 9, str(counts))
    for k, documents, power, target in [(200, 10_000, 0, 2), (50, 3000, 1, 10), (100, 8000, 1, 10)]:
        counts = found(lambda s, k=k, n=documents, p=power: corpora.zipf(k, n, s, p), SEEDS[:3])
        case = f"{k}{', with sizes by a power law' * power}: worst error of three, %"
        report.at_most(case, max(100 * abs(n - k) / k for n in counts), target, str(counts))


def real(report, name, counts, labels, hdp):
    report.section(name)
    train, test = corpora.split(counts)
    ours, lda = time_to_perplexity(report, name, counts, hdp)
    n_topics, found, goal = len(ours.prior), ours.perplexity(test), lda.perplexity(test, SCALES)
    report.at_most(
        "Perplexity over that LDA's", found / goal, 1.01, f"{found:,.0f} against {goal:,.0f}"
    )
    report.at_least("Coherence", ours.coherence(train), round(lda.coherence(train), 3))
    for factor in (0.5, 2):
        # By default, a fit starts from a quarter of the root of the tokens.
        other = len(
            peers.ours(train, n_initial_topics=round(factor * train.sum() ** 0.5 / 4)).prior
        )
        case = f"Change in the count from a start {factor:g} times as large, %"
        report.at_most(case, 100 * abs(other / n_topics - 1), 25, f"{other} against {n_topics}")
    for resolution in (0.1, 0.3):
        model = HierarchicalDirichletProcess(resolution=resolution, random_state=0).fit(counts)
        detail = ""
        if labels:
            largest = model.transform(counts).argmax(axis=1)
            detail = f"NMI {normalized_mutual_info_score(labels, largest):.2f} with the labels"
        report.figure(f"Topics at resolution {resolution}", model.n_components_, detail)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="CORPUS.npz")
    parser.add_argument("--drawn", action="store_true", help="count known topics")
    parser.add_argument("--hdp", action="store_true", help="race the other HDPs too")
    arguments, report = parser.parse_args(), Report()
    if arguments.drawn:
        drawn(report)
    elif not arguments.paths:
        real(report, "Reuters", corpora.reuters(), None, arguments.hdp)
    for path in arguments.paths:
        file = path.with_suffix(".labels.txt")
        labels = file.read_text(encoding="utf-8").splitlines() if file.exists() else None
        real(report, path.stem, sparse.csr_array(sparse.load_npz(path)), labels, arguments.hdp)


if __name__ == "__main__":
    main()
