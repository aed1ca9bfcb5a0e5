"""Calls the formulas in C: directly for scalars, and as a batch for arrays."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core
from crp._core import ffi, lib

#: A float if every argument was a scalar, else a float64 array of their broadcast shape.
Result: TypeAlias = float | NDArray[np.float64]

#: The same, for callers that know which from their arguments.
Values: TypeAlias = Any

#: Below 2**53, so that counts of customers are exact as floats.
MOST_CUSTOMERS = 10**15

#: The most values in one result.
MOST_VALUES = 10**9

SCALARS = frozenset({int, float, np.int64, np.float64})

_BATCH = ffi.typeof("crp_law_batch *")
_DOUBLE = ffi.typeof("double *")


def customers(name: str, values: object) -> NDArray[np.int64]:
    """An array of numbers of customers."""
    if type(values) is int:
        return np.array(_checks.whole(name, values, 0, MOST_CUSTOMERS))
    return _checks.wholes(name, values, most=MOST_CUSTOMERS)


def numbers(name: str, values: object) -> NDArray[np.float64]:
    """An array of values of a parameter, whose range is checked in C."""
    return np.array(values) if type(values) is float else _checks.reals(name, values)


def process(concentration: object, discount: object) -> _core.CData:
    """A ``crp_process *`` that the laws can take."""
    return _core.process(concentration, discount, lib.crp_law_process)


def broadcast_shape(each: int = 1, /, **arrays: NDArray[Any]) -> tuple[int, ...]:
    """The shape to which the named arguments broadcast, where each place holds `each` values."""
    try:
        shape = np.broadcast(*arrays.values()).shape
    except ValueError:
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise ValueError(f"the shapes must broadcast together, unlike {found}") from None
    if math.prod(shape) * each > MOST_VALUES:
        raise MemoryError(
            f"the arguments ask for {math.prod(shape) * each:,} values, "
            f"more than the limit of {MOST_VALUES:,}"
        )
    return shape


def columns(shape: tuple[int, ...], one: NDArray[Any], other: NDArray[Any]) -> tuple[Any, ...]:
    """Two arrays as C reads them over this shape: their buffers, and then their steps."""
    return _spread(one, shape), _spread(other, shape), one.size != 1, other.size != 1


def _spread(array: NDArray[Any], shape: tuple[int, ...]) -> _core.CData:
    if array.size != 1 and array.shape != shape:
        array = np.broadcast_to(array, shape).copy()
    return _core.source(array)


def evaluate(
    law: int,
    n: object,
    concentration: object,
    discount: object,
    size: object = 0,
    *,
    after: tuple[int, int] = (0, 0),
) -> Values:
    """A ``crp_law`` for `n` customers, who come `after` so many customers at so many tables."""
    name = "m" if after[0] else "n"
    if {type(n), type(size), type(concentration), type(discount)} <= SCALARS:
        value = ffi.new(_DOUBLE)
        _core.call(
            lib.crp_law_evaluate,
            law,
            *after,
            _checks.whole(name, n, 0, MOST_CUSTOMERS),
            _checks.whole("m", size, 0, MOST_CUSTOMERS),
            _checks.real("concentration", concentration),
            _checks.real("discount", discount),
            value,
        )
        return value[0]
    arrays = {
        name: customers(name, n),
        "m" if name == "n" else "size": customers("m", size),
        "concentration": numbers("concentration", concentration),
        "discount": numbers("discount", discount),
    }
    values = np.empty(shape := broadcast_shape(**arrays))
    ns, sizes, concentrations, discounts = arrays.values()
    counts, parameters = columns(shape, ns, sizes), columns(shape, concentrations, discounts)
    batch = ffi.new(_BATCH, (*counts, parameters, _core.target(values), values.size))
    _core.call(lib.crp_law_evaluate_all, law, *after, batch)
    return unwrapped(values)


def unwrapped(values: NDArray[Any]) -> Values:
    """The array, or a Python number if it has no dimensions."""
    return values if values.ndim else values.item()
