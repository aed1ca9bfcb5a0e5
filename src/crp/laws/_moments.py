"""Means and variances of the numbers of tables, and the concentration that gives a mean."""

from __future__ import annotations

import math
from typing import cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks
from crp._batch import Number
from crp._core import lib
from crp.laws import _formulas
from crp.laws._formulas import Result, evaluate
from crp.laws._roots import falling_root


@overload
def expected_tables(n: Number, *, concentration: Number = ..., discount: Number = ...) -> float: ...
@overload
def expected_tables(
    n: ArrayLike, *, concentration: ArrayLike = ..., discount: ArrayLike = ...
) -> NDArray[np.float64]: ...
def expected_tables(
    n: ArrayLike, *, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> Result:
    """The mean number of tables that `n` customers occupy.

    With concentration c, discount d and rising factorials, it is
    ``c/d * ((c + d)_n / (c)_n - 1)``, and at d = 0 the sum of ``c / (c + i)`` over i below n.

    Parameters
    ----------
    n
        The number of customers, up to 1e15.
    concentration, discount
        As for `crp.Restaurant`. All the arguments broadcast together.

    Returns
    -------
    float or ndarray
        The mean: a float if every argument is one number.

    Raises
    ------
    ValueError
        If an argument is out of range, or the shapes do not broadcast.
    TypeError
        If an argument does not hold numbers.
    MemoryError
        If the result would have more than 1e9 values.

    See Also
    --------
    concentration_for : Its inverse.
    tables_pmf : The whole distribution.

    Examples
    --------
    >>> round(expected_tables(100), 6)
    5.187378
    >>> expected_tables([10, 1e6], discount=0.5).round(1)
    array([   5.4, 2254.8])
    """
    return cast(Result, evaluate(lib.CRP_LAW_OPENERS, n, concentration, discount))


@overload
def tables_variance(n: Number, *, concentration: Number = ..., discount: Number = ...) -> float: ...
@overload
def tables_variance(
    n: ArrayLike, *, concentration: ArrayLike = ..., discount: ArrayLike = ...
) -> NDArray[np.float64]: ...
def tables_variance(
    n: ArrayLike, *, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> Result:
    """The variance of the number of tables that `n` customers occupy.

    At discount 0 it is the sum of ``c * i / (c + i)**2`` over i below n.

    Parameters
    ----------
    n
        The number of customers, up to 1e15.
    concentration, discount
        As for `crp.Restaurant`. All the arguments broadcast together.

    Returns
    -------
    float or ndarray
        The variance: a float if every argument is one number.

    Raises
    ------
    ValueError
        If an argument is out of range, or the shapes do not broadcast.
    TypeError
        If an argument does not hold numbers.
    MemoryError
        If the result would have more than 1e9 values.

    See Also
    --------
    expected_tables : The mean.

    Examples
    --------
    >>> round(tables_variance(100), 6)
    3.552394
    """
    return cast(Result, evaluate(lib.CRP_LAW_VARIANCE, n, concentration, discount))


@overload
def expected_spectrum(
    n: Number, m: Number, *, concentration: Number = ..., discount: Number = ...
) -> float: ...
@overload
def expected_spectrum(
    n: ArrayLike, m: ArrayLike, *, concentration: ArrayLike = ..., discount: ArrayLike = ...
) -> NDArray[np.float64]: ...
def expected_spectrum(
    n: ArrayLike, m: ArrayLike, *, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> Result:
    """The mean number of tables that hold exactly `m` of `n` customers.

    It is ``binomial(n, m) * (1 - d)_(m-1) * (c + d)_(n-m) / (c + 1)_(n-1)``, and 0 unless m is
    from 1 to n.

    Parameters
    ----------
    n
        The number of customers, up to 1e15.
    m
        The size of a table.
    concentration, discount
        As for `crp.Restaurant`. All the arguments broadcast together.

    Returns
    -------
    float or ndarray
        The mean: a float if every argument is one number.

    Raises
    ------
    ValueError
        If an argument is out of range, or the shapes do not broadcast.
    TypeError
        If an argument does not hold numbers.
    MemoryError
        If the result would have more than 1e9 values.

    Examples
    --------
    >>> expected_spectrum(100, [1, 2, 4]).round(6)
    array([1.  , 0.5 , 0.25])
    """
    return cast(Result, evaluate(lib.CRP_LAW_SPECTRUM, n, concentration, discount, m))


@overload
def concentration_for(tables: Number, n: Number, *, discount: Number = ...) -> float: ...
@overload
def concentration_for(
    tables: ArrayLike, n: ArrayLike, *, discount: ArrayLike = ...
) -> NDArray[np.float64]: ...
def concentration_for(tables: ArrayLike, n: ArrayLike, *, discount: ArrayLike = 0.0) -> Result:
    """The concentration at which `n` customers occupy so many `tables` on average.

    Under a negative discount the result is the nearest valid concentration.

    Parameters
    ----------
    tables
        The mean number of tables: any number from 1, which gives ``-discount``, to `n`, which gives
        infinity.
    n
        The number of customers, from 1 to 1e15.
    discount
        As for `crp.Restaurant`. All the arguments broadcast together.

    Returns
    -------
    float or ndarray
        The concentration: a float if every argument is one number.

    Raises
    ------
    ValueError
        If an argument is out of range, or the shapes do not broadcast.
    TypeError
        If an argument does not hold numbers.
    MemoryError
        If the result would have more than 1e9 values.

    See Also
    --------
    expected_tables : Its inverse.
    crp.fit : An estimate of both parameters from the sizes.

    Examples
    --------
    >>> round(concentration_for(500, 1000), 4)
    397.2914
    """
    arguments = {
        "tables": _checks.reals("tables", tables),
        "n": _checks.wholes("n", n, 1, _formulas.MOST_CUSTOMERS),
        "discount": _checks.reals("discount", discount),
    }
    found = np.empty(_formulas.broadcast_shape(**arguments))
    for i, case in enumerate(np.broadcast(*arguments.values())):
        found.flat[i] = _concentration_for(*map(float, case))
    return cast(Result, _formulas.unwrapped(found))


def _concentration_for(tables: float, n: float, discount: float) -> float:
    # Checks the discount, beside a concentration that is valid with any.
    _formulas.process(1.0 if discount >= 0 else -discount, discount)
    if not 1 <= tables <= n:
        raise ValueError(f"tables must be from 1 to n = {n:,.0f}, not {tables}")
    if tables == 1:
        return 0 - discount
    if tables == n:
        return math.inf

    def shortfall(log_weight: float) -> float:
        weight = math.exp(log_weight)
        return float(lib.crp_law_odds_shortfall(tables - 1, n - tables, weight, discount))

    start = math.log((tables - 1) * n / (n - tables))
    weight = math.exp(falling_root(shortfall, start, -200, 200))
    if discount < 0 and weight < -discount * 2**53:
        return -discount * (1 + round(weight / -discount))
    return weight - discount
