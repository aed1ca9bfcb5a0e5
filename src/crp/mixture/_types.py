"""The kinds of array that the stages hand to each other, and how they go through many rows."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from crp import _core

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Codes = NDArray[np.int32]
Labels = NDArray[np.integer]


def blocks(n_rows: int, width: int) -> Iterable[slice]:
    """Runs of rows that fit the cache, and between which Ctrl-C is heard."""
    return _core.chunks(n_rows, max(2**17 // max(width, 1), 32))


def members_of(labels: Labels, count: int = 0) -> list[Indices]:
    """For each label from 0, the places that have it, in order. There are `count` at least."""
    narrow = labels.astype(np.min_scalar_type(labels.max()), copy=False)  # for a radix sort
    return np.split(
        np.argsort(narrow, kind="stable"), np.bincount(labels, minlength=count).cumsum()[:-1]
    )
