"""What the draws' clusters have in common, and whether the chains agree on them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from crp.mixture._merging import Grouping
from crp.mixture._sampling import Draw
from crp.mixture._types import Floats

#: Chains count as agreeing when R-hat is at most this.
AGREEMENT = 1.1

#: Added to both sides of R-hat's ratio. Chains that never move then agree if the adjusted Rand
#: index between them is above 0.87.
SLIGHT = 0.6

#: No more distance than this within a chain excuses distance between chains. Draws that keep
#: changing their mind have mixed, but another seed may still report other clusters.
MOST_WITHIN = 0.15

#: Each row is paired with so many others, when draws are compared.
PARTNERS = 16


def distances(groupings: Sequence[Grouping]) -> Floats:
    """One minus the adjusted Rand index (Hubert and Arabie, 1985) between each pair of draws."""
    labels = np.array([grouping.likeliest for grouping in groupings])
    shifts = range(1, max(min(PARTNERS, 2**11 // len(labels), labels.shape[1] - 1), 1) + 1)
    # The rows are in random order, so these are random pairs.
    together = np.hstack([labels == np.roll(labels, s, axis=1) for s in shifts], dtype=np.float32)
    both = (together @ together.T).astype(float) / together.shape[1]
    each = both.diagonal()
    either = np.add.outer(each, each)
    # The floor keeps a few stray rows from making two draws of one cluster wholly unlike.
    return np.asarray((either - 2 * both) / np.maximum(either - 2 * np.outer(each, each), 0.1))


def r_hat(matrix: Floats, n_chains: int) -> float:
    """The split R-hat of the clusters (Gelman and Rubin, 1992).

    Half the mean squared difference between draws is their variance. So the ratio of all the
    variance to that within half-chains needs only distances between draws.
    """
    n = len(matrix)
    # A chain too short to be halved counts whole.
    pieces = n_chains * min(n // n_chains // 2, 2)
    if pieces < 2:
        return math.inf
    half = np.arange(n) * pieces // n
    together = half[:, None] == half
    within = min(matrix[together & ~np.eye(n, dtype=bool)].mean(), MOST_WITHIN)
    return math.sqrt((matrix[~together].mean() + SLIGHT) / (within + SLIGHT))


def central(groupings: Sequence[Grouping], matrix: Floats) -> int:
    """Of the draws with the commonest number of clusters, the one nearest to all others."""
    counts = np.array([grouping.n_clusters for grouping in groupings])
    return int(
        np.where(counts == np.bincount(counts).argmax(), matrix.sum(axis=1), np.inf).argmin()
    )


def votes(draw: Draw, grouping: Grouping, reference: Draw, clusters: Grouping) -> Floats:
    """For each of the reference's clusters, its share of the rows of each table of a draw.

    Stray tables do not vote.
    """
    k, width = clusters.n_clusters, len(reference.sizes)
    pairs = draw.labels.astype(np.intp) * width + reference.labels
    counts = np.bincount(pairs, minlength=len(draw.sizes) * width).reshape(-1, width)
    shared = (counts @ (clusters.groups[:, None] == np.arange(k))).T.astype(float)
    shared[:, grouping.groups >= grouping.n_clusters] = 0
    total = shared.sum(axis=0)
    # A table that is mostly of the reference's strays is stray too.
    return np.asarray(np.where(2 * total > draw.sizes, shared / np.maximum(total, 1), 0))
