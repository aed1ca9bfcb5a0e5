"""Columns that others determine. The samples here are centred and scaled."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from crp.mixture._background import Stop
from crp.mixture._model import Floats, Indices

#: For each redundant column, the columns that it is a sum of, and their coefficients.
Relations = dict[int, tuple[list[int], Floats]]


def combinations(sample: Floats, tolerance: float, stop: Stop) -> Relations:
    """The columns that are linear in earlier ones, with those and their coefficients."""
    n, d = sample.shape
    products = sample.T @ sample / max(n, 1)
    inverse = np.zeros((d, d))  # of the Cholesky factor of the independent columns' products
    independent: list[int] = []
    found = {}
    for j in range(d):
        stop.check()
        k = len(independent)
        projection = inverse[:k, :k] @ products[independent, j]
        coefficients = projection @ inverse[:k, :k]
        rest = products[j, j] - projection @ projection
        if rest > tolerance**2:
            inverse[k, : k + 1] = np.append(-coefficients, 1) / math.sqrt(rest)
            independent.append(j)
        elif k < n - 1:  # with fewer rows than that, any column would fit
            found[j] = (independent.copy(), coefficients)
    return found


def copies(sample: Floats, tolerance: float) -> Relations:
    """The columns that are multiples of an earlier one. This needs no square matrix."""
    norms = np.linalg.norm(sample, axis=0)
    # Equal columns have equal projections on any direction, and others all but never.
    prints = np.sin(np.arange(len(sample)) ** 2.0) @ sample / np.where(norms > 0, norms, 1)
    order = np.argsort(np.abs(prints), kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(np.abs(prints[order])) > tolerance / 10) + 1)
    found = {}
    for first, *others in (sorted(group.tolist()) for group in groups if len(group) > 1):
        for j in others if prints[first] else []:
            found[j] = ([first], np.array([prints[j] * norms[j] / (prints[first] * norms[first])]))
    return found


def loadings(d: int, dropped: Relations) -> tuple[Indices, sparse.csr_array[np.float64]]:
    """The columns to keep, and the matrix that gives all d columns from them."""
    kept = np.array([j for j in range(d) if j not in dropped], np.intp)
    columns = [dropped.get(j, ([j], np.ones(1))) for j in range(d)]
    values = np.concatenate([coefficients for _, coefficients in columns])
    places = np.searchsorted(kept, [i for sources, _ in columns for i in sources])
    starts = np.cumsum([0] + [len(sources) for sources, _ in columns])
    return kept, sparse.csc_array((values, places, starts), shape=(len(kept), d)).tocsr()
