"""Corpora for the topic model's benchmarks: drawn from known topics, packaged, or from a folder."""

import warnings

import lda.datasets
import numpy as np
from scipy import sparse


def zipf(n_topics, documents, seed, power=0, length=130, words=5000):
    """Topics that vary one Zipf law, so that they share their common words, as real ones do.

    Their sizes fall as their rank to the given power. Two to five make up most of a document.
    """
    rng = np.random.default_rng(seed)
    law, sizes = 1 / np.arange(1, words + 1), 1 / np.arange(1, n_topics + 1) ** power
    blocks = []
    topics = rng.dirichlet(150 * law / law.sum(), n_topics)
    for n in np.diff([*range(0, documents, 20_000), documents]):
        shares = rng.dirichlet(5 * sizes / sizes.sum(), n)
        tokens = rng.multinomial(rng.poisson(length, n), shares).T
        rows = np.concatenate([np.repeat(np.arange(n), each) for each in tokens])
        columns = [
            rng.choice(words, m, p=p) for m, p in zip(tokens.sum(axis=1), topics, strict=True)
        ]
        ones = np.ones(len(rows), np.int32)
        blocks.append(sparse.csr_array((ones, (rows, np.concatenate(columns))), (n, words)))
    return sparse.vstack(blocks, "csr")


def bars(seed):
    """Ten topics, the rows and columns of a five by five grid of words."""
    rng, lines = np.random.default_rng(seed), np.eye(5) / 5
    topics = np.vstack([np.repeat(lines, 5, axis=1), np.tile(lines, 5)])
    return sparse.csr_array(rng.multinomial(100, rng.dirichlet(np.ones(10), 1000) @ topics))


def reuters():
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        return sparse.csr_array(lda.datasets.load_reuters())


def split(counts):
    """Nine tenths of the documents to fit, and one to score."""
    order = np.random.default_rng(0).permutation(counts.shape[0])
    return counts[order[len(order) // 10 :]], counts[order[: len(order) // 10]]
