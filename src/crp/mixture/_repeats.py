"""Rows that are repeated. Counted as evidence, three copies of a row would make a cluster.

Rounding and categories repeat rows too, and those repeats are real. The difference is that rounding
also makes near-ties, rows that differ in one column alone, while copying makes only ties.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from crp.mixture._types import Floats, Indices, blocks

#: Up to so many different rows, each repeated at least so often, are a cluster each.
MOST_POINTS, LEAST_REPEATS = 20, 10


def _hashes(values: Floats, columns: Indices) -> NDArray[np.uint64]:
    """For each cell, a number that depends on its value and its column. A row's is their sum."""
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    bits += columns.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # as in Steele's SplitMix
        bits ^= bits >> np.uint64(31)
        bits *= np.uint64(multiplier)
    return bits ^ bits >> np.uint64(31)


def _row_hashes(values: Floats, columns: Indices) -> NDArray[np.uint64]:
    parts = blocks(len(values), len(columns))
    return np.concatenate([_hashes(values[part, columns], columns).sum(axis=1) for part in parts])


def _fill_a_lattice(points: Floats) -> bool:
    """Whether every combination of evenly spaced values occurs, as among independent dice."""
    axes = [np.unique(column) for column in points.T]
    even = all(np.allclose(np.diff(axis), np.diff(axis)[:1]) for axis in axes)
    return even and math.prod(map(len, axes)) == len(points)


def find(values: Floats, sample: Floats, columns: Indices) -> tuple[Indices | None, Indices | None]:
    """For each row, the first of its copies; and the point that it repeats, numbered from 0.

    The first is None unless rows were copied, and the second unless they are just a few points.
    """
    if len(np.unique(_row_hashes(sample, columns))) == len(sample) > 1:
        return None, None
    hashes, firsts, inverse, counts = np.unique(
        _row_hashes(values, columns), return_index=True, return_inverse=True, return_counts=True
    )
    if len(firsts) == 1:
        return None, inverse
    few = len(firsts) <= MOST_POINTS and counts.min() >= LEAST_REPEATS
    if few and (len(firsts) == 2 or not _fill_a_lattice(values[np.ix_(firsts, columns)])):
        return None, inverse
    lonely = repeated = counts > 1
    for j in columns[:, None]:
        others = hashes - _hashes(values[firsts[:, None], j], j)[:, 0]
        _, places, alike = np.unique(others, return_inverse=True, return_counts=True)
        lonely = lonely & (alike[places] == 1)
        if 2 * lonely.sum() <= repeated.sum():
            return None, None
    return firsts[inverse], None
