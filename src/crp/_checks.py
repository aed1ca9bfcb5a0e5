"""Arguments as people hold them, turned into plain numbers and arrays, or refused by name."""

from __future__ import annotations

import contextlib
import math
import numbers
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _frames

INT64_MAX = 2**63 - 1

#: The most customers that one call seats, since tables are numbered in int32.
MOST_SEATED = 2**31 - 1

#: The most draws that come back as a list of arrays, at some 100 bytes of overhead each.
MOST_LISTED = 10**7

#: The most values in one result: 400 GB as int32.
MOST_VALUES = 10**11


def shown(value: object) -> str:
    """A value as a message should quote it: short, and without NumPy's wrapping."""
    if isinstance(value, int) and value.bit_length() > 1000:
        return f"a number of {value.bit_length()} bits"
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def _number(name: str, value: Any, kind: str) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if not isinstance(value, numbers.Number) or isinstance(
        value, (bool, complex, np.complexfloating, np.timedelta64)
    ):
        raise TypeError(f"{name} must be {kind}, not {shown(value)}")
    return value


def real(name: str, value: object) -> float:
    """One real number. Its range, NaN and infinity are the caller's to check."""
    if type(value) is float:
        return value
    try:
        return float(value if type(value) is int else _number(name, value, "a number"))
    except OverflowError:
        raise ValueError(f"{name} must fit a float, not {shown(value)}") from None


def whole(name: str, value: Any, least: int = 0, most: int | None = INT64_MAX) -> int:
    """One whole number within bounds; ``1e6`` counts."""
    if type(value) is not int:
        value = _number(name, value, "a whole number")
        if not isinstance(value, numbers.Integral) and not (
            math.isfinite(real(name, value)) and value == int(value)
        ):
            raise ValueError(f"{name} must be a whole number, not {shown(value)}")
    number = int(value)
    if number < least:
        raise ValueError(f"{name} must be at least {least:,}, not {shown(value)}")
    if most is not None and number > most:
        raise ValueError(f"{name} must be at most {most:,}, not {shown(value)}")
    return number


def unwrapped(name: str, values: Any) -> Any:
    """A column or a frame of any library as an array, and anything else as it is.

    Missing numbers become NaN.
    """
    data: Any = None if isinstance(values, np.generic) else _frames.wrap(values)
    if data is None:
        return values
    if hasattr(data, "iter_columns"):
        return _frames.matrix(name, data)
    cells, missing = _frames.values(data)
    return np.where(missing, np.nan, cells) if cells.dtype.kind in "iu" and missing.any() else cells


def numeric(name: str, values: Any, ndim: int | None) -> NDArray[Any]:
    """An array of integers or floats, which may share memory with `values`."""
    values = unwrapped(name, values)
    if not isinstance(values, np.ndarray):
        if isinstance(values, (str, bytes, Mapping, Set)):
            raise TypeError(f"{name} must be numbers in order, not {shown(values)}")
        if isinstance(values, Iterable) and not hasattr(values, "__array__"):
            values = list(values)
    elif type(values) is not np.ndarray and np.ma.is_masked(values):
        raise ValueError(f"{name} must have no masked values")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be a regular array, not {shown(values)}") from None
    if array.dtype == object:
        array = np.array([real(name, value) for value in array.flat]).reshape(array.shape)
    if array.dtype.kind in "mM":
        raise TypeError(
            f"{name} must hold numbers, not {array.dtype}: "
            "use something like (times - start) / np.timedelta64(1, 's')"
        )
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}: {shown(values)}")
    if ndim is not None and array.ndim != ndim:
        found = f"shape {array.shape}" if array.ndim else shown(values)
        raise ValueError(f"{name} must be {ndim}-dimensional, not {found}")
    return array


def reals(name: str, values: object, ndim: int | None = None) -> NDArray[np.float64]:
    """A contiguous float64 array, which may share memory with `values`."""
    return np.asarray(numeric(name, values, ndim), np.float64, order="C")


def wholes(
    name: str, values: object, least: int = 0, most: int = INT64_MAX, ndim: int | None = None
) -> NDArray[np.int64]:
    """A contiguous int64 array within bounds, which may share memory with `values`."""
    array = numeric(name, values, ndim)
    if array.size:
        fractional = array[array != np.floor(array)][:1] if array.dtype.kind == "f" else []
        for suspect in (*fractional, array.min(), array.max()):
            whole(name, suspect.item(), least, most)
    return np.asarray(array, np.int64, order="C")


def zeros_and_ones(name: str, matrix: Any) -> Any:
    """A boolean matrix of customers by dishes, which may share memory with `matrix`.

    A sparse one comes back as CSR that stores each 1 once, in order, and nothing else.
    """
    rule = f"{name} must be a matrix of customers by dishes, as from indian_buffet"
    is_sparse = hasattr(type(matrix), "tocsr")
    matrix = matrix if is_sparse else unwrapped(name, matrix)
    if isinstance(matrix, np.ma.MaskedArray) and np.ma.is_masked(matrix):
        raise ValueError(f"{name} must have no masked values")
    try:
        array = matrix if is_sparse else np.asarray(matrix)
    except ValueError:
        raise ValueError(f"{rule}, with rows of one length, not {shown(matrix)}") from None
    if array.ndim == 0:
        raise TypeError(f"{rule}, not {shown(matrix)}")
    if array.ndim != 2:
        raise ValueError(f"{rule}, not shape {array.shape}")
    if not is_sparse:
        return _ones(name, array)
    array = array.tocsr()  # type: ignore[union-attr]
    if not (array.has_canonical_format and array.data.all()):
        array = array.copy()
        array.sum_duplicates()
        array.eliminate_zeros()
    _ones(name, array.data)
    return array.astype(bool, copy=False)


def _ones(name: str, entries: NDArray[Any]) -> NDArray[np.bool_]:
    if entries.dtype.kind in "iuf":
        wrong = entries[(entries != 0) & (entries != 1)][:1].tolist()
    else:
        # The missing value of pandas refuses to be compared, but a set does not ask it to.
        wrong = [] if entries.dtype == bool else list(set(entries.flat) - {0, 1})
    if wrong:
        raise ValueError(f"{name} must hold only zeros and ones, not {shown(wrong[0])}")
    return entries.astype(bool, copy=False)


def shape(size: Any, each: int = 1) -> tuple[int, ...]:
    """The shape that ``size=`` asks for, where a draw has `each` values."""
    if size is None:
        return ()
    listed = isinstance(size, (tuple, list)) or (isinstance(size, np.ndarray) and size.ndim > 0)
    lengths = tuple(whole("size", n, most=MOST_VALUES) for n in (size if listed else [size]))
    if math.prod(n or 1 for n in (*lengths, each)) > MOST_VALUES:
        raise MemoryError(
            f"size {shown(size)} with {each:,} values a draw asks for more than "
            f"the limit of {MOST_VALUES:,} values"
        )
    return lengths


def saved_format(kind: str, state: object, newest: int) -> dict[str, Any]:
    """A pickled state, once it is known to be in a format that this release reads."""
    version = state.get("format") if isinstance(state, dict) else None
    if not isinstance(state, dict) or type(version) is not int or version < 1:
        raise ValueError(f"this is not a saved {kind}: it names no format")
    if version > newest:
        raise ValueError(
            f"this {kind} was saved in format {version}, and this crp reads up to {newest}: "
            "upgrade crp-sampler"
        )
    return state


@contextlib.contextmanager
def loading(kind: str, state: object, newest: int) -> Iterator[dict[str, Any]]:
    """`saved_format`, and one kind of error for whatever then proves wrong with the state."""
    saved = saved_format(kind, state, newest)
    try:
        yield saved
    except KeyError as error:
        raise ValueError(f"the saved {kind} is inconsistent: it lacks {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"the saved {kind} is inconsistent: {error}") from None
