"""How far apart clusters lie in each column, on one scale for numbers, times and categories.

The effect of a column between two clusters is the most by which their shares of rows differ in one
range of its values (the statistic of Kuiper, 1960), or in one set of its levels (the total
variation). It runs from 0 to 1, and neither units, skew nor a wild cell can sway it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from crp.mixture._types import Flags, Floats, Indices, blocks, members_of

#: The sample has about so many cells, and at least so many rows of each cluster that has them.
SAMPLED_CELLS, FEWEST_SAMPLED = 2**17, 100

#: Ranges are made of so many bins, with equal numbers of sampled rows.
BINS = 32

#: A cluster is compared with the so many largest.
MOST_RIVALS = 32


@dataclass(frozen=True)
class Contrasts:
    """Each array is by cluster, rival and column. The rivals are the first clusters."""

    effects: NDArray[np.float32]
    evidence: NDArray[np.float32]  #: against chance, in nats, less the cost of seeking the best set


def rows_each(n_clusters: int, n_columns: int) -> int:
    return max(SAMPLED_CELLS // max(n_clusters * n_columns, 1), FEWEST_SAMPLED)


def sample(labels: Indices, n_clusters: int, n_columns: int) -> Indices:
    """As many rows of a rare cluster as of a common one, if it has them; and no strays."""
    most, rng = rows_each(n_clusters, n_columns), np.random.default_rng(0)
    members = members_of(labels + 1, n_clusters + 1)[1:]
    return np.concatenate(
        [rows if len(rows) <= most else rng.choice(rows, most, replace=False) for rows in members]
    )


def tally(codes: Indices, labels: Indices, n_clusters: int, width: int) -> Floats:
    """The rows by code, cluster and column, from a line of codes for each column. -1 is a gap."""
    d = len(codes)
    places = ((codes + 1) * n_clusters + labels) * d + np.arange(d)[:, None]
    counts = np.bincount(places.ravel(), minlength=(width + 1) * n_clusters * d)
    return counts.reshape(width + 1, n_clusters, d)[1:].astype(float)


def _codes(ordered: Floats, is_scale: Flags) -> Indices:
    """The bin or the level of each cell in sorted lines. Equal cells share one."""
    known = ~np.isnan(ordered)
    fresh = np.ones(ordered.shape, bool)
    fresh[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    bins = np.arange(ordered.shape[1]) * BINS // np.maximum(known.sum(axis=1, keepdims=True), 1)
    bins = np.maximum.accumulate(bins * fresh, axis=1)
    fresh[is_scale, 1:] = np.diff(bins[is_scale], axis=1) > 0
    return np.where(known, fresh.cumsum(axis=1) - 1, -1)


def _log_likelihood(inside: Floats, total: Floats) -> Floats:
    """Of rows that fall in a set or out of it, at the rate that suits them best."""
    share = (inside / np.maximum(total, 1)).clip(0, 1)
    return np.asarray(-total * (special.entr(share) + special.entr(1 - share)))


def _against(counts: Floats, rivals: slice, is_scale: bool) -> tuple[Floats, Floats]:
    """Effects and evidence by cluster, rival and column, from a `tally`."""
    totals = counts.sum(axis=0)
    shares = counts / np.maximum(totals, 1)
    n, rival_n = totals[:, None], totals[None, rivals]
    if is_scale:
        below = shares.cumsum(axis=0)
        excess = below[:, :, None] - below[:, None, rivals]
        ends = np.array([excess.argmax(axis=0), excess.argmin(axis=0)])
        effects = excess.max(axis=0) - excess.min(axis=0)
        # The range may be the two tails, which is what is left of the stretch between the ends.
        inside = np.subtract(*np.take_along_axis(below[:, :, None], ends, axis=0)) + (
            ends[0] < ends[1]
        )
        bins = np.maximum(counts.any(axis=1).sum(axis=0), 2)
        search = np.log(bins * (bins - 1) / 2)
    else:
        excess = shares[:, :, None] - shares[:, None, rivals]
        effects = excess.clip(0).sum(axis=0)
        inside = (shares[:, :, None] * (excess > 0)).sum(axis=0)
        search = np.log(2) * np.maximum(np.count_nonzero(excess, axis=0) - 2, 0)
    effects *= (n > 0) & (rival_n > 0)
    own, theirs = inside * n, (inside - effects) * rival_n
    apart = _log_likelihood(own, n) + _log_likelihood(theirs, rival_n)
    return effects, apart - _log_likelihood(own + theirs, n + rival_n) - search


def between(cells: Floats, labels: Indices, n_clusters: int, is_scale: Flags) -> Contrasts:
    """Compare the clusters of these rows. A column that is no scale holds levels."""
    n_rivals = min(n_clusters, MOST_RIVALS)
    effects, evidence = np.zeros((2, n_clusters, n_rivals, cells.shape[1]), np.float32)
    for block in blocks(cells.shape[1], max(len(cells), n_clusters * BINS)):
        lines = np.ascontiguousarray(cells[:, block].T)
        order = lines.argsort(axis=1)
        codes = _codes(np.take_along_axis(lines, order, axis=1), is_scale[block])
        # Columns go together if they are of one kind, and have about as many codes.
        powers = np.ceil(np.log2(codes.max(axis=1).clip(1) + 1)).astype(int)
        for scale, power in set(zip(is_scale[block].tolist(), powers.tolist(), strict=True)):
            alike = np.flatnonzero((is_scale[block] == scale) & (powers == power))
            counts = tally(codes[alike], labels[order[alike]], n_clusters, 2**power)
            step = max(SAMPLED_CELLS // counts.size, 1)
            for first in range(0, n_rivals, step):
                rivals = slice(first, min(first + step, n_rivals))
                place = np.s_[:, rivals, block.start + alike]
                effects[place], evidence[place] = _against(counts, rivals, scale)
    return Contrasts(effects, evidence)
