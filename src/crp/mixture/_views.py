"""The ways in which the tables could see the numbers: each column alone, all of them together, or
some of their leading components."""

from __future__ import annotations

import numpy as np

from crp._chains import Monitor
from crp.mixture import _sampling
from crp.mixture._components import Axes, Components
from crp.mixture._families import Gaussian
from crp.mixture._groups import Numbers
from crp.mixture._part import Part
from crp.mixture._sampling import FIRST_STAGE, TRIAL_EFFORT
from crp.mixture._types import Codes, Floats, blocks, members_of

#: Left to itself, a table has full covariances only with this many rows a column, and at most this
#: many columns. From the third number of columns on, the rows must also show correlations.
ROWS_A_COLUMN, MOST_FULL, MOST_UNTESTED = 4 / 3, 300, 32

#: Correlations show if their mean square, or their largest eigenvalue, is this many times what
#: chance gives. For the latter that is the edge of Marchenko and Pastur's (1967) law.
LEAST_CORRELATION = 1.3

#: With fewer rows a column than this, groups may be too small to pay for a table in all columns.
AMPLE_ROWS = 12

#: Then these numbers of components are tried, if each has between so many rows.
COUNTS, FEWEST_ROWS, MOST_ROWS = (2, 3, 5, 8, 13, 21, 34, 55), 8, 80

#: The components are found in so many rows.
SAMPLED_ROWS = 4000

#: Rows are a blob if one table holds more than this share of them.
BLOB_SHARE = 0.98


def _trial_seating(family: Gaussian, rng: np.random.Generator) -> Codes:
    sampler = _sampling.Sampler([family], True, True, effort=TRIAL_EFFORT)
    labels = sampler.warm_up(_sampling.start(1, 0, rng), Monitor()).labels
    assert labels is not None
    return labels


def is_blob(sample: Floats, rng: np.random.Generator) -> bool:
    """Whether these numbers keep to one table, in as many components as have ample rows."""
    rows = np.nan_to_num(sample[:FIRST_STAGE])
    count = int(np.clip(len(rows) // AMPLE_ROWS, 1, COUNTS[-1]))
    scores = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)[0][:, :count]
    family = Gaussian.default(np.ascontiguousarray(scores * len(rows) ** 0.5), True, 0)
    return bool(np.bincount(_trial_seating(family, rng)).max() > BLOB_SHARE * len(rows))


def _is_correlated(rows: Floats, rng: np.random.Generator) -> bool:
    """Whether columns are correlated within tables that take them to be independent."""
    labels = _trial_seating(Gaussian.default(rows, False, 0), rng)
    rest, (n, d) = np.nan_to_num(rows).clip(-10, 10), rows.shape
    for members in members_of(labels)[1:]:
        rest[members] -= rest[members].mean(axis=0)
        rest[members] *= ~np.isnan(rows[members])
    # A broad table or a wild row would otherwise count as many rows.
    rest /= np.linalg.norm(rest, axis=1, keepdims=True) + 1e-300
    rest /= np.linalg.norm(rest, axis=0) + 1e-300
    values, free = np.linalg.eigvalsh(rest.T @ rest if d < n else rest @ rest.T), n - labels.max()
    mean_square = (values @ values - d) / (d * (d - 1))
    largest = values[-1] / (free**0.5 + d**0.5) ** 2
    return bool(free * max(mean_square, largest) > LEAST_CORRELATION)


def affords(n_rows: int, n_columns: int) -> bool:
    """Whether so many rows are enough for full covariances."""
    return n_columns <= 4 or (n_columns <= MOST_FULL and n_rows >= ROWS_A_COLUMN * n_columns)


def covariances(sample: Floats, n_rows: int, rng: np.random.Generator) -> tuple[bool, bool]:
    """Whether the numbers need full covariances, and whether the rows can afford them."""
    d = sample.shape[1]
    affordable = affords(n_rows, d)
    if affordable and d <= MOST_UNTESTED:
        return True, True
    return _is_correlated(sample[:FIRST_STAGE], rng), affordable


def narrower(part: Part, needed: bool, rng: np.random.Generator) -> list[Part]:
    """The part again with only some components of its numbers, where that may be of use."""
    numbers = part.groups[0]
    if not isinstance(numbers, Numbers):
        return []
    rows = part.families[0].rows
    n, d = rows.shape
    counts = [count for count in COUNTS if count < d and FEWEST_ROWS * count <= n]
    scarce = n < AMPLE_ROWS * d
    if not counts or not (scarce or needed):
        return []
    axes = Axes.of(rows[:SAMPLED_ROWS], rng)
    widest = Components(numbers, axes, counts[-1])
    scores = np.vstack([widest.project(rows[block]) for block in blocks(n, d)])
    return [
        Part(
            [Components(numbers, axes, count), *part.groups[1:]],
            [Gaussian.default(scores[:, :count].copy(), True, 0, scarce), *part.families[1:]],
        )
        for count in counts
        if n <= MOST_ROWS * count or count == counts[-1]
    ]
