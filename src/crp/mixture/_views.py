"""The ways in which the tables could see the numbers: each column alone, all of them together, or
some of their leading components."""

from __future__ import annotations

import numpy as np
from scipy import cluster

from crp.mixture._components import Axes, Components
from crp.mixture._families import Gaussian
from crp.mixture._groups import Numbers
from crp.mixture._part import Part
from crp.mixture._types import Floats, blocks

#: Left to itself, a table has full covariances only with this many rows a column, and at most this
#: many columns. From the third number of columns on, the rows must also show correlations.
ROWS_A_COLUMN, MOST_FULL, MOST_UNTESTED = 4 / 3, 300, 32

#: Correlations show if their mean square is this many times what chance gives.
LEAST_CORRELATION = 1.5

#: With fewer rows a column than this, groups may be too small to pay for a table in all columns.
AMPLE_ROWS = 12

#: Then these numbers of components are tried, if each has between so many rows.
COUNTS, FEWEST_ROWS, MOST_ROWS = (2, 3, 5, 8, 13, 21, 34), 8, 80

#: The components are found in so many rows.
SAMPLED_ROWS = 4000


def is_correlated(rows: Floats, rng: np.random.Generator) -> bool:
    """Whether columns are correlated within many small groups, and so not by the clusters."""
    rows = np.nan_to_num(rows).clip(-10, 10)
    n, d = rows.shape
    seeds = rows[rng.choice(n, int(np.sqrt(n)), replace=False)]
    for _ in range(3):
        nearest = np.unique(cluster.vq.vq(rows, seeds)[0], return_inverse=True)[1]
        members = np.eye(nearest.max() + 1)[nearest]
        seeds = members.T @ rows / members.sum(axis=0)[:, None]
    rest = rows - seeds[nearest]
    rest /= np.linalg.norm(rest, axis=0) + 1e-300
    # Both products have the same sum of squares.
    products = rest.T @ rest if d < n else rest @ rest.T
    mean_square = (np.square(products).sum() - d) / (d * (d - 1))
    return bool(mean_square * (n - len(seeds)) > LEAST_CORRELATION)


def covariances(sample: Floats, n_rows: int, rng: np.random.Generator) -> tuple[bool, bool]:
    """Whether the numbers need full covariances, and whether the rows can afford them."""
    d = sample.shape[1]
    affordable = d <= 4 or (d <= MOST_FULL and n_rows >= ROWS_A_COLUMN * d)
    return (affordable and d <= MOST_UNTESTED) or is_correlated(sample, rng), affordable


def narrower(part: Part, needed: bool, rng: np.random.Generator) -> list[Part]:
    """The part again with only some components of its numbers, where that may be of use."""
    numbers = part.groups[0]
    if not isinstance(numbers, Numbers):
        return []
    rows = part.families[0].rows
    n, d = rows.shape
    counts = [count for count in COUNTS if count < d and FEWEST_ROWS * count <= n]
    if not counts or (n >= AMPLE_ROWS * d and not needed):
        return []
    axes = Axes.of(rows[:SAMPLED_ROWS], rng)
    widest = Components(numbers, axes, counts[-1])
    scores = np.vstack([widest.project(rows[block]) for block in blocks(n, d)])
    return [
        Part(
            [Components(numbers, axes, count), *part.groups[1:]],
            [Gaussian.default(scores[:, :count].copy(), True, 0), *part.families[1:]],
        )
        for count in counts
        if n <= MOST_ROWS * count or count == counts[-1]
    ]
