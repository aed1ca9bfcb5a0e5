"""Corpora whose topics are known."""

import numpy as np
from scipy import sparse


def drawn(topics, documents, length, concentration, rng):
    shares = rng.dirichlet(np.full(len(topics), concentration / len(topics)), documents)
    return sparse.csr_array(rng.multinomial(length, shares @ topics))


def zipf(n_topics, seed, documents=300, length=60, words=400, mass=40):
    """Counts, and their topics: each a sparse variation on one Zipf law."""
    rng, law = np.random.default_rng(seed), 1 / np.arange(1, words + 1)
    topics = rng.dirichlet(mass * law / law.sum(), n_topics)
    return drawn(topics, documents, length, 2, rng), topics


def bars(seed):
    """Counts, and their topics: the rows and columns of a five by five grid of words."""
    lines = np.eye(5) / 5
    topics = np.vstack([np.repeat(lines, 5, axis=1), np.tile(lines, 5)])
    return drawn(topics, 800, 100, 10, np.random.default_rng(seed)), topics


def distances(model, topics):
    """The total variation distance from each true topic to the nearest one found."""
    found = model.components_ / model.components_.sum(axis=1, keepdims=True)
    return np.abs(topics[:, None] - found).sum(axis=2).min(axis=1) / 2
