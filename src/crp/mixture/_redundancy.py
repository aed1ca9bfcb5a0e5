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


def copies(sample: Floats, tolerance: float, stop: Stop) -> Relations:
    """The columns that are multiples of an earlier one. This needs no square matrix."""
    norms = np.linalg.norm(sample, axis=0)
    # Equal columns have equal projections on any direction, and others all but never.
    prints = np.sin(np.arange(len(sample)) ** 2.0) @ sample / np.where(norms > 0, norms, 1)
    sizes = np.abs(prints)
    order = np.argsort(sizes)
    fresh = np.diff(sizes[order], prepend=-1) > tolerance / 10
    firsts = np.minimum.reduceat(order, np.flatnonzero(fresh))[fresh.cumsum() - 1]
    suspects = (order != firsts) & (sizes[firsts] > 0)
    found = {}
    for j, first in zip(order[suspects].tolist(), firsts[suspects].tolist(), strict=True):
        stop.check()
        ratio = prints[j] * norms[j] / (prints[first] * norms[first])
        found[j] = ([first], np.array([ratio]))
    return found


def loadings(d: int, dropped: Relations) -> tuple[Indices, sparse.csr_array[np.float64]]:
    """The columns to keep, and the matrix that gives all d columns from them."""
    kept = np.delete(np.arange(d), list(dropped))
    relations = [(j, *relation) for j, relation in dropped.items() if relation[0]]
    values = np.concatenate([np.ones(len(kept)), *(factors for _, _, factors in relations)])
    sources = np.concatenate([kept, *(columns for _, columns, _ in relations)])
    targets = np.concatenate([kept, *([j] * len(columns) for j, columns, _ in relations)])
    places = np.searchsorted(kept, sources), targets
    return kept, sparse.coo_array((values, places), shape=(len(kept), d)).tocsr()
