"""What a sampler is given to go on from: the sizes of tables, or observed values."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core, _frames
from crp._core import CData, ffi, lib

MOST_TABLES = 10**8


class Given:
    """Occupied tables. `c` is their ``crp_given *``, which is valid while this object lives."""

    def __init__(self, sizes: NDArray[np.int64]) -> None:
        if len(sizes) > MOST_TABLES:
            raise ValueError(f"given must fill at most {MOST_TABLES:,} tables, not {len(sizes):,}")
        self._arrays = _core.target(np.empty_like(sizes)), _core.target(np.empty(2 * len(sizes)))
        copy, sums = self._arrays
        self.c: CData = ffi.new("crp_given *", (0, copy, sums, sums + len(sizes)))
        self.customers = 0.0
        for part in _core.chunks(len(sizes), 2**21):
            more = _core.source(sizes[part])
            self.customers = lib.crp_given_append(self.c, more, len(more))


def tally_numbers(given: object) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The different numbers, or arrays of them, along the first axis, and how often each occurs."""
    values = _checks.unwrapped("given", given)
    _refuse_unordered(values)
    values = _checks.numeric("given", values, None)
    if not np.isfinite(values).all():
        raise ValueError("given must hold finite values, not nan or inf: leave out what is missing")
    return np.unique(values, return_counts=True, axis=0 if values.ndim > 1 else None)


def tally_objects(given: object) -> tuple[NDArray[np.object_], NDArray[np.int64]]:
    """The different objects, in order of appearance, and how often each occurs."""
    values: Any = _frames.wrap(given)
    if values is None:
        _refuse_unordered(values := given)
    elif hasattr(values, "iter_columns"):
        values = _frames.matrix("given", values)
    elif (missing := _frames.values(values)[1]).any():
        raise ValueError(f"given must have no missing values, unlike nan at {missing.argmax()}")
    else:
        values = values.to_list()
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError("given must have no masked values")
    if isinstance(values, np.ndarray):
        values = values.tolist() if values.ndim == 1 else values.copy()
    seen: dict[Hashable, list[Any]] = {}
    for value in values:
        if isinstance(value, (float, np.floating)) and np.isnan(value):
            raise ValueError("given must have no missing values, unlike nan: leave them out")
        key = (value.shape, *value.flat) if isinstance(value, np.ndarray) else value
        try:
            seen.setdefault(key, [value, 0])[1] += 1
        except TypeError:
            raise TypeError(
                f"given must hold arrays or hashable values, not {_checks.shown(value)}"
            ) from None
    distinct = np.fromiter((value for value, _ in seen.values()), object, len(seen))
    return distinct, np.array([count for _, count in seen.values()], np.int64)


def _refuse_unordered(given: Any) -> None:
    """Refuse one value, and collections that have lost their repeats."""
    is_one = not np.iterable(given) or isinstance(given, (str, bytes))
    if is_one or isinstance(given, (Mapping, Set)):
        raise TypeError(f"given must be a sequence of observations, not {_checks.shown(given)}")
