"""Finding the columns that can have no part in clusters, before they drown those that do.

Every column raises the evidence that a table needs, so a few columns of noise can make all rows
one cluster, and then no later selection can help. But clusters leave a trace that needs no fit: a
column that differs between them either depends on another column, or has several modes itself.
"""

from __future__ import annotations

import numpy as np
from scipy import special, stats
from scipy.sparse import csgraph

from crp.mixture._types import Codes, Floats, Indices, members_of

#: The share of the links between columns that may be due to chance.
FALSE_LINKS = 0.003

#: The chance of error in each bound on a density, if one column is tested. A false valley takes
#: several errors, so the chance falls a little slower than the number of columns grows.
FALSE_VALLEYS = 2e-3

#: A category counts with so many of its commonest levels.
MOST_LEVELS = 8

#: A counter or a clock strays at most so far from a straight line, as a share of its range.
STEADINESS = 0.1

#: Fewer rows than this may be in order by chance or by hand.
FEWEST_COUNTED = 30


def _is_counter(column: Floats) -> bool:
    """Whether a column just numbers the rows: it rises or falls steadily down the table, or it
    holds each whole number of a range once."""
    cells = column[~np.isnan(column)]
    if len(cells) < FEWEST_COUNTED:
        return False
    low, extent = cells.min(), np.ptp(cells)
    if extent == len(cells) - 1 and (np.sort(cells) - low == np.arange(len(cells))).all():
        return True
    rising = cells if cells[0] < cells[-1] else cells[::-1]
    steps = np.diff(rising)
    # Sorted classes rise too, but in a few large steps.
    if steps.min() < 0 or np.count_nonzero(steps) < len(steps) / 2:
        return False
    slack = STEADINESS + 1 / np.sqrt(len(cells))
    return bool(np.abs((rising - low) / extent - np.linspace(0, 1, len(cells))).max() < slack)


def counters(values: Floats, columns: Indices) -> list[int]:
    """Those of the columns that just number the rows."""
    head = values[:FEWEST_COUNTED, columns]
    steps = np.diff(head, axis=0)
    in_order = ~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0)
    distinct_wholes = (head == np.rint(head)).all(axis=0) & np.diff(np.sort(head, 0), axis=0).all(0)
    return [j for j in columns[in_order | distinct_wholes].tolist() if _is_counter(values[:, j])]


def has_valley(column: Floats, n_tested: int) -> bool:
    """Whether the density of one of so many columns is surely lower somewhere than on both sides.

    Between order statistics m apart lies a gamma(m) share of the rows, which bounds the mean
    density there from above and below. Windows of all sizes are tried, as by Dümbgen and Walther
    (2008), so that a valley shows whether it is broad and shallow or before a few far rows.
    """
    ordered = np.sort(column[~np.isnan(column)])
    n = len(ordered)
    # The highest lower bound on a window that ends at each row, and on one that starts there.
    ending, starting = np.zeros((2, n))
    windows = []
    for m in (2**power for power in range(max(n // 2, 1).bit_length())):
        first = np.arange(0, n - m, max(m // 4, 1))
        with np.errstate(divide="ignore", over="ignore"):
            density = 1 / (ordered[first + m] - ordered[first])
        chance = FALSE_VALLEYS / n_tested**0.75 * min(20 * m / n, 1)
        least, most = special.gammaincinv(m, [chance, 1 - chance])
        ending[first + m] = np.maximum(ending[first + m], least * density)
        starting[first] = np.maximum(starting[first], least * density)
        windows.append((first, m, most * density))
    left, right = np.maximum.accumulate(ending), np.maximum.accumulate(starting[::-1])[::-1]
    return any((most < np.minimum(left[i], right[i + m])).any() for i, m, most in windows)


def _of_numbers(rows: Floats) -> Floats:
    """For each column, the first two Legendre polynomials of its ranks. It has no ties."""
    known = ~np.isnan(rows)
    ranks = (rows.argsort(axis=0).argsort(axis=0) + 0.5) / np.maximum(known.sum(axis=0), 1)
    line = np.sqrt(12) * (ranks - 0.5)
    features = np.stack([line, np.sqrt(1.25) * (line**2 - 1)], axis=2) * known[:, :, None]
    return np.asarray(features.reshape(len(rows), -1))


def _of_category(cells: Codes) -> Floats:
    """Contrasts among the commonest levels."""
    known = cells >= 0
    commonest = np.argsort(-np.bincount(cells + 1, minlength=2)[1:])[:MOST_LEVELS]
    marks = cells[:, None] == commonest
    centred = (marks - marks.sum(axis=0) / max(known.sum(), 1)) * known[:, None]
    squares, axes = np.linalg.eigh(centred.T @ centred / max(known.sum(), 1))
    return np.asarray(centred @ (axes[:, squares > 1e-10] / np.sqrt(squares[squares > 1e-10])))


def linked(rows: Floats, codes: Codes) -> list[Indices]:
    """The sets of two or more columns that depend on each other, counting numbers first."""
    # Each column has a few features: uncorrelated, of mean 0 and variance 1, and 0 in its gaps.
    contrasts = [_of_category(cells) for cells in codes.T]
    sizes = np.array([2] * rows.shape[1] + [features.shape[1] for features in contrasts])
    d = len(sizes)
    owner = (np.repeat(np.arange(d), sizes)[:, None] == np.arange(d)).astype(float)
    known = np.c_[~np.isnan(rows), codes >= 0].astype(float)
    stacked = np.hstack([_of_numbers(rows), *contrasts])
    # Under independence, each product of two columns' features is normal, so these are chi-square.
    squares = owner.T @ (stacked.T @ stacked) ** 2 @ owner / np.maximum(known.T @ known, 1)
    degrees = np.outer(sizes, sizes) * (known.T @ known > 0)
    np.fill_diagonal(squares, 0)
    np.fill_diagonal(degrees, 0)
    chances = special.chdtrc(np.maximum(degrees, 1), squares)
    upper = np.triu_indices(d, 1)
    links = np.zeros((d, d), bool)
    links[upper] = stats.false_discovery_control(chances[upper]) < FALSE_LINKS
    sets = members_of(csgraph.connected_components(links, directed=False)[1])
    return [columns for columns in sets if len(columns) > 1]
