"""What the draws have in common, and whether the chains agree."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from crp.mixture._background import Stop, blocks
from crp.mixture._model import Clusters, Floats, Indices, Labels

#: Added to both sides of R-hat's ratio, so that chains which differ in a few rows still agree.
SLIGHT = 0.05


@dataclass(frozen=True)
class Draw:
    """One state of a chain."""

    labels: Labels
    clusters: Clusters
    concentration: float


def _entropies(codes: Labels) -> Floats:
    """The entropy of the values in each line."""
    n = codes.shape[1]
    ordered = np.sort(codes, axis=1)
    fresh = np.ones(codes.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=fresh[:, 1:])
    starts = np.flatnonzero(fresh)
    shares = np.diff(starts, append=codes.size) / n
    return np.asarray(np.bincount(starts // n, -shares * np.log(shares)), float)


def distances(draws: list[Draw], stop: Stop) -> Floats:
    """The variation of information between each pair of draws.

    The rows are in random order, so the first thousands speak for all.
    """
    n = len(draws)
    labels = np.array([draw.labels[: 2**23 // n**2] for draw in draws], np.int32)
    single = _entropies(labels)
    shifted = labels << 16
    matrix = np.zeros((n, n))
    for i in range(1, n):
        stop.check()
        matrix[i, :i] = 2 * _entropies(shifted[:i] + labels[i]) - single[:i] - single[i]
    return np.maximum(matrix + matrix.T, 0)


def r_hat(draws: list[Draw], matrix: Floats, n_chains: int) -> float:
    """The split R-hat of the seatings or of the tables' shares, whichever is worse.

    Half the mean squared difference between draws is their variance. So Gelman and Rubin's ratio
    of all the variance to that within half-chains needs only distances between draws.
    """
    n = len(draws)
    if n < 4 * n_chains:
        return math.inf
    half = np.arange(n) * 2 * n_chains // n
    together = half[:, None] == half

    def ratio(between_draws: Floats) -> float:
        within = between_draws[together & ~np.eye(n, dtype=bool)].mean()
        return math.sqrt((between_draws[~together].mean() + SLIGHT) / (within + SLIGHT))

    # Where clusters overlap, any two seatings are far apart, and that hides a drift in the shares.
    shares = np.zeros((n, max(len(draw.clusters.sizes) for draw in draws)))
    for line, draw in zip(shares, draws, strict=True):
        line[-len(draw.clusters.sizes) :] = np.sort(draw.clusters.sizes) / len(draw.labels)
    return max(ratio(matrix), ratio(cdist(shares, shares, "cityblock")))


def _likeness(one: Draw, other: Draw, stop: Stop) -> Floats:
    """The cosine between the rows of each table of one draw and of each of the other."""
    height, width = len(one.clusters.sizes), len(other.clusters.sizes)
    counts = np.zeros(height * width, np.int64)
    for block in blocks(len(one.labels), 1, stop):
        codes = one.labels[block] * np.intp(width) + other.labels[block]
        counts += np.bincount(codes, minlength=len(counts))
    norms = np.sqrt(np.outer(one.clusters.sizes[1:], other.clusters.sizes[1:]))
    return np.asarray(counts.reshape(height, width)[1:, 1:] / norms)


def _pool(draws: list[Draw], matches: list[Indices], k: int, stop: Stop) -> Clusters:
    """The average of the draws, in which table t + 1 counts towards cluster ``match[t]``."""
    prior = draws[0].clusters.prior
    d = prior.columns
    sizes, log_breadths, statistics = np.zeros(k), np.zeros(k), np.zeros((k, prior.n_statistics))
    means, scatters = statistics[:, :d], statistics[:, d:]
    pairs = [(draw.clusters, match) for draw, match in zip(draws, matches, strict=True)]
    for clusters, match in pairs:
        tables = np.flatnonzero(match >= 0)
        np.add.at(sizes, match[tables], clusters.sizes[1:][tables])
        np.add.at(
            log_breadths, match[tables], (clusters.sizes * np.log(clusters.breadths))[1:][tables]
        )
        np.add.at(means, match[tables], (clusters.sizes[:, None] * clusters.means)[1:][tables])
    means /= sizes[:, None]
    for clusters, match in pairs:
        stop.check()
        for table in np.flatnonzero(match >= 0):
            offset = clusters.means[table + 1] - means[match[table]]
            square = np.outer(offset, offset).ravel() if prior.full else offset**2
            scatters[match[table]] += (
                clusters.scatters[table + 1] + clusters.sizes[table + 1] * square
            )
    whole = np.maximum(np.rint(sizes / len(draws)), 1).astype(np.int64)
    scatters *= (whole / sizes)[:, None]
    shared = sum((draw.clusters.shared for draw in draws), np.zeros(prior.n_shared)) / len(draws)
    return Clusters(
        prior, shared, sizes / sizes.sum(), whole, np.exp(log_breadths / sizes), statistics
    )


def consensus(draws: list[Draw], matrix: Floats, stop: Stop) -> Clusters:
    """The lasting clusters of the most central draw, each averaged over the draws."""
    # Where groups overlap, a draw that lumps them is near to all others, however unlikely it is.
    # So only those with the median number of tables compete.
    tables = np.array([len(draw.clusters.sizes) - 1 for draw in draws])
    k = np.sort(tables)[len(draws) // 2]
    central = draws[int(np.where(tables == k, matrix.sum(axis=1), np.inf).argmin())]
    likenesses = [_likeness(draw, central, stop) for draw in draws]

    # A cluster lasts if, in most draws, some table is more like it than like any other.
    seen = np.array([np.bincount(like.argmax(axis=1), minlength=k) > 0 for like in likenesses])
    support = seen.mean(axis=0)
    lasting = (support > 0.5) | (support == support.max())

    # A draw that unites two of them would smear one over both, so it is left out.
    complete = np.flatnonzero(seen[:, lasting].all(axis=1))
    narrowed = [likenesses[i][:, lasting] for i in complete]
    matches = [np.where(like.any(axis=1), like.argmax(axis=1), -1) for like in narrowed]
    return _pool([draws[i] for i in complete], matches, int(lasting.sum()), stop)
