"""Table sizes and table counts, at a cost that follows the tables and not the customers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core
from crp._core import CData, ffi, lib

MOST_CUSTOMERS: int = lib.CRP_CENSUS_MOST_CUSTOMERS
MOST_SIZES = 10**9
_NUMBERS = (int, float)


def _take(
    parameters: Sequence[CData], counts: NDArray[np.int64], rng: _core.Seed, keeps_sizes: bool
) -> CData:
    """Run a census on C arrays of n, concentration and discount: one value, or one a draw."""
    census = _core.owned("crp_census", lib.crp_census_free)
    census.customers, census.concentrations, census.discounts = parameters
    census.stride = len(parameters[0]) != 1
    census.draws, census.counts = counts.size, _core.target(counts)
    census.keeps_sizes = keeps_sizes
    _core.call(lib.crp_census_run, census, _core.twister(rng))
    return census


def _scalars(n: object, concentration: object, discount: object) -> list[CData]:
    return [
        ffi.new("int64_t[1]", [_checks.whole("n", n, most=MOST_CUSTOMERS)]),
        ffi.new("double[1]", [_checks.real("concentration", concentration)]),
        ffi.new("double[1]", [_checks.real("discount", discount)]),
    ]


@overload
def table_sizes(
    n: float,
    *,
    concentration: float = ...,
    discount: float = ...,
    size: None = None,
    rng: _core.Seed = ...,
) -> NDArray[np.int64]: ...
@overload
def table_sizes(
    n: float,
    *,
    concentration: float = ...,
    discount: float = ...,
    size: float,
    rng: _core.Seed = ...,
) -> list[NDArray[np.int64]]: ...
def table_sizes(
    n: float,
    *,
    concentration: float = 1.0,
    discount: float = 0.0,
    size: float | None = None,
    rng: _core.Seed = None,
) -> NDArray[np.int64] | list[NDArray[np.int64]]:
    """The sizes of the tables that n customers fill, in order of opening.

    Table k takes its opener and ``Binomial(others, Beta(1 - discount, concentration +
    k * discount))`` of the others who are still standing.

    Parameters
    ----------
    n
        The number of customers, up to 1e12.
    concentration, discount
        As for `Restaurant`.
    size
        How many independent draws, returned as a list.
    rng
        A seed or a NumPy generator.

    Examples
    --------
    >>> int(table_sizes(1e12, rng=0).sum())
    1000000000000
    """
    parameters = _scalars(n, concentration, discount)
    draws = 1 if size is None else _checks.whole("size", size, most=_checks.MOST_LISTED)
    if draws > 1:
        process = _core.process(concentration, discount)
        tables = draws * lib.crp_process_forecast(process, 0, 0, parameters[0][0])
        if tables > MOST_SIZES:
            raise ValueError(
                f"size = {draws} would give about {tables:.2g} tables in all, "
                f"past the limit of {MOST_SIZES:,}"
            )
    counts = np.empty(draws, np.int64)
    census = _take(parameters, counts, rng, keeps_sizes=True)
    lib.crp_census_trim(census)
    sizes = _core.adopted(census, census.sizes, census.n_sizes, np.int64)
    if size is None:
        return sizes
    ends = itertools.accumulate(counts.tolist(), initial=0)
    return [sizes[start:end] for start, end in itertools.pairwise(ends)]


def table_count(
    n: ArrayLike,
    *,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
    size: float | Sequence[int] | None = None,
    rng: _core.Seed = None,
) -> Any:
    """The number of tables that n customers fill.

    Parameters
    ----------
    n
        The number of customers, up to 1e12.
    concentration, discount
        As for `Restaurant`. They broadcast with n, as in NumPy's samplers.
    size
        The shape of the result, to which the other arguments must broadcast.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    An int if all three are numbers and there is no size; otherwise an int64 array.

    Examples
    --------
    >>> table_count([0, 1, 50], concentration=0)
    array([0, 1, 1])
    """
    shape = _checks.shape(size)
    if type(n) in _NUMBERS and type(concentration) in _NUMBERS and type(discount) in _NUMBERS:
        parameters = _scalars(n, concentration, discount)
    else:
        arrays: list[NDArray[Any]] = [
            _checks.wholes("n", n, most=MOST_CUSTOMERS),
            _checks.reals("concentration", concentration),
            _checks.reals("discount", discount),
        ]
        shape = _checks.shape(
            _broadcast([a.shape for a in arrays], None if size is None else shape)
        )
        spread = shape if any(array.size != 1 for array in arrays) else None
        parameters = [_core.source(_spread(a, spread)) for a in arrays]
    counts = np.empty(shape, np.int64)
    _take(parameters, counts, rng, keeps_sizes=False)
    return counts if shape or size is not None else int(counts)


def _broadcast(shapes: list[tuple[int, ...]], size: tuple[int, ...] | None) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(*shapes, size or ())
        if size is None or shape == size:
            return shape
    except ValueError:
        pass
    goal = "together" if size is None else f"to size {size}"
    raise ValueError(f"n, concentration and discount must broadcast {goal}, not shapes {shapes}")


def _spread(array: NDArray[Any], shape: tuple[int, ...] | None) -> NDArray[Any]:
    """A private copy, since C checks the values once and reads them later."""
    spread = np.empty(array.shape if shape is None else shape, array.dtype)
    spread[...] = array
    return spread
