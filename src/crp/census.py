"""Table sizes and table counts, at a cost that follows the tables and not the customers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core
from crp._batch import Batch, Number
from crp._core import CData, lib
from crp._given import Given
from crp.laws import _spectrum

MOST_CUSTOMERS: int = lib.CRP_CENSUS_MOST_CUSTOMERS


@overload
def table_sizes(
    n: Number,
    *,
    concentration: Number = ...,
    discount: Number = ...,
    given: ArrayLike | None = ...,
    size: None = None,
    rng: _core.Seed = ...,
) -> NDArray[np.int64]: ...
@overload
def table_sizes(
    n: ArrayLike,
    *,
    concentration: ArrayLike = ...,
    discount: ArrayLike = ...,
    given: ArrayLike | None = ...,
    size: float | tuple[int] | None = ...,
    rng: _core.Seed = ...,
) -> list[NDArray[np.int64]]: ...
@overload
def table_sizes(
    n: ArrayLike,
    *,
    concentration: ArrayLike = ...,
    discount: ArrayLike = ...,
    given: ArrayLike | None = ...,
    size: Sequence[int],
    rng: _core.Seed = ...,
) -> list[Any]: ...
def table_sizes(
    n: ArrayLike,
    *,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
    given: ArrayLike | None = None,
    size: float | Sequence[int] | None = None,
    rng: _core.Seed = None,
) -> NDArray[np.int64] | list[Any]:
    """The sizes of the tables that n customers fill, in order of opening.

    Table k takes its opener and ``Binomial(others, Beta(1 - discount, concentration +
    k * discount))`` of the others who are still standing.

    Parameters
    ----------
    n
        The number of customers, up to 1e12. With `given`, the number who come after those.
    concentration, discount
        As for `Restaurant`. They broadcast with n, as in NumPy's samplers.
    given
        The sizes of tables that are already occupied, the same for every draw. They come first in
        the result, each in its place, so a size of 0 stays 0.
    size
        The shape of the independent draws, to which the other arguments must broadcast.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    ndarray or list
        The int64 sizes. With a size or arrays of arguments, a list of them, nested to that shape.

    Raises
    ------
    ValueError
        If an argument is out of range, the shapes do not broadcast, `given` has more tables than a
        negative discount allows, or the draws would pass the limits on tables.
    TypeError
        If an argument does not hold numbers.

    See Also
    --------
    table_count : Only how many tables there are.
    partition : The table of each customer.

    Examples
    --------
    >>> int(table_sizes(1e12, rng=0).sum())
    1000000000000
    >>> table_sizes(10, concentration=0, given=[5])
    array([15])
    >>> len(table_sizes(100, concentration=[1, 10, 100]))
    3
    """
    batch, customers = _read(n, concentration, discount, size)
    batch.check_listed()
    census, counts = _take(batch, customers, given, rng, keeps_sizes=True)
    lib.crp_census_trim(census)
    sizes = _core.adopted(census, census.sizes, census.n_sizes, np.int64)
    if not batch.shape:
        return sizes
    ends = itertools.pairwise(itertools.accumulate(counts.ravel().tolist(), initial=0))
    draws: list[Any] = batch.nested(sizes[start:end] for start, end in ends)
    return draws


@overload
def table_count(
    n: Number,
    *,
    concentration: Number = ...,
    discount: Number = ...,
    given: ArrayLike | None = ...,
    size: None = None,
    rng: _core.Seed = ...,
) -> int: ...
@overload
def table_count(
    n: ArrayLike,
    *,
    concentration: ArrayLike = ...,
    discount: ArrayLike = ...,
    given: ArrayLike | None = ...,
    size: float | Sequence[int] | None = ...,
    rng: _core.Seed = ...,
) -> NDArray[np.int64]: ...
def table_count(
    n: ArrayLike,
    *,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
    given: ArrayLike | None = None,
    size: float | Sequence[int] | None = None,
    rng: _core.Seed = None,
) -> int | NDArray[np.int64]:
    """The number of tables that n customers fill.

    Parameters
    ----------
    n
        The number of customers, up to 1e12. With `given`, the number who come after those.
    concentration, discount
        As for `Restaurant`. They broadcast with n, as in NumPy's samplers.
    given
        The sizes of tables that are already occupied, the same for every draw. The result counts
        them too.
    size
        The shape of the result, to which the other arguments must broadcast.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    int or ndarray
        An int if n and the parameters are numbers and there is no size; otherwise an int64 array.

    Raises
    ------
    ValueError
        If an argument is out of range, the shapes do not broadcast, `given` has more tables than a
        negative discount allows, or a draw would pass the limit on tables.
    TypeError
        If an argument does not hold numbers.
    MemoryError
        If the result is too large.

    See Also
    --------
    table_sizes : Their sizes too.
    crp.laws.tables_pmf : The exact law of this number.

    Examples
    --------
    >>> table_count([0, 1, 50], concentration=0)
    array([0, 1, 1])
    >>> table_count(1000, concentration=0, given=[5, 2, 1])
    3
    """
    batch, customers = _read(n, concentration, discount, size)
    _, counts = _take(batch, customers, given, rng, keeps_sizes=False)
    return counts if batch.shape or size is not None else int(counts)


def _read(
    n: object, concentration: object, discount: object, size: object
) -> tuple[Batch, NDArray[np.int64]]:
    if type(n) in (int, float):
        customers = np.array(_checks.whole("n", n, most=MOST_CUSTOMERS))
    else:  # A private copy, since C checks the values once and reads them later.
        customers = _checks.wholes("n", n, most=MOST_CUSTOMERS).copy()
    return Batch(concentration, discount, size, n=customers.shape), customers


def _take(
    batch: Batch, customers: NDArray[np.int64], given: object, rng: _core.Seed, keeps_sizes: bool
) -> tuple[CData, NDArray[np.int64]]:
    """Run a census. It comes back with the length of each draw's sizes, or with its tables."""
    census = _core.owned("crp_census", lib.crp_census_free)
    if given is not None:
        old = Given(_spectrum.as_sizes(given, name="given"))
        _spectrum.check_total(old.customers)
        census.given = old.c[0]
    counts = np.empty(batch.shape, np.int64)
    census.customers = spread = _core.source(batch.spread(customers))
    census.customers_step = len(spread) != 1
    census.batch = batch.process(0), batch.step
    census.draws, census.counts = counts.size, _core.target(counts)
    census.keeps_sizes = keeps_sizes
    _core.call(lib.crp_census_run, census, _core.twister(rng))
    return census, counts
