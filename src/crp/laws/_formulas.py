"""Calls the formulas in C: directly for scalars, and in interruptible pieces for arrays."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from crp import _checks, _core
from crp._core import ffi, lib

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: A float if every argument was a scalar, else a float64 array of their broadcast shape.
Values: TypeAlias = Any

#: Below 2**53, so that counts of customers are exact as floats.
MOST_CUSTOMERS = 10**15

#: The most values in one result.
MOST_VALUES = 10**9

SCALARS = frozenset({int, float, np.int64, np.float64})

_PIECE = 1 << 14
_DOUBLE = ffi.typeof("double *")


def customers(name: str, values: object) -> NDArray[np.int64]:
    """An array of numbers of customers."""
    return _checks.wholes(name, values, most=MOST_CUSTOMERS)


def process(concentration: float, discount: float) -> _core.CData:
    """A ``crp_process *`` that the laws can take."""
    checked = ffi.new("crp_process *")
    _core.call(lib.crp_law_process, checked, concentration, discount)
    return checked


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


def pieces(inputs: list[NDArray[Any]], output: NDArray[np.float64], length: int) -> Any:
    """Matching contiguous float64 stretches of the broadcast inputs and of the output."""
    flags: Any = [["readonly", "contig", "aligned"]] * len(inputs) + [["writeonly", "contig"]]
    return np.nditer(
        [*inputs, output],
        ["external_loop", "buffered", "zerosize_ok"],
        flags,
        [np.float64] * len(flags),
        order="C",
        buffersize=length,
    )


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
    return evaluate_arrays(
        law,
        customers(name, n),
        _checks.reals("concentration", concentration),
        _checks.reals("discount", discount),
        customers("m", size),
        after=after,
    )


def evaluate_arrays(
    law: int,
    n: NDArray[Any],
    concentration: NDArray[np.float64],
    discount: NDArray[np.float64],
    size: NDArray[Any],
    *,
    after: tuple[int, int] = (0, 0),
) -> Values:
    """As `evaluate`, for arrays whose numbers of customers are known to be in range."""
    values = np.empty(broadcast_shape(n=n, m=size, concentration=concentration, discount=discount))
    # Near discount 1 these two laws may sum a series, at up to a millisecond a value.
    slow = law in (lib.CRP_LAW_VARIANCE, lib.CRP_LAW_JOINERS) and discount.max(initial=0) > 0.99
    with pieces([n, size, concentration, discount], values, 64 if slow else _PIECE) as stretches:
        for *inputs, output in stretches:
            buffers = (*map(_core.source, inputs), _core.target(output))
            _core.call(lib.crp_law_evaluate_all, law, *after, *buffers, len(output))
    return unwrapped(values)


def unwrapped(values: NDArray[Any]) -> Values:
    """The array, or a Python number if it has no dimensions."""
    return values if values.ndim else values.item()
