"""Laws of the Indian buffet."""

from __future__ import annotations

import math
from collections import Counter
from itertools import pairwise
from typing import Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core
from crp._batch import Number
from crp._core import lib
from crp.laws import _formulas, _spectrum
from crp.laws._formulas import Result
from crp.laws._moments import expected_tables

_PIECE = 1 << 22


@overload
def expected_dishes(
    n: Number, *, mass: Number = ..., concentration: Number = ..., discount: Number = ...
) -> float: ...
@overload
def expected_dishes(
    n: ArrayLike,
    *,
    mass: ArrayLike = ...,
    concentration: ArrayLike = ...,
    discount: ArrayLike = ...,
) -> NDArray[np.float64]: ...
def expected_dishes(
    n: ArrayLike,
    *,
    mass: ArrayLike = 1.0,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
) -> Result:
    """The mean number of dishes that `n` customers of the buffet taste.

    The number is Poisson, so this is its variance too. It is `mass` times `expected_tables`.

    Parameters
    ----------
    n
        The number of customers, up to 1e15.
    mass
        The mean number of dishes that each customer takes.
    concentration, discount
        As for `crp.indian_buffet`. All the arguments broadcast together.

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
    >>> round(expected_dishes(10, mass=2), 6)
    5.857937
    """
    ns, masses = _formulas.customers("n", n), _formulas.numbers("mass", mass)
    concentrations = _formulas.numbers("concentration", concentration)
    discounts = _formulas.numbers("discount", discount)
    _formulas.broadcast_shape(n=ns, mass=masses, concentration=concentrations, discount=discounts)
    tables = expected_tables(ns[()], concentration=concentrations[()], discount=discounts[()])
    for extreme in (masses.min(initial=0), masses.max(initial=0)):
        _core.call(lib.crp_process_check_buffet, extreme, discounts.min(initial=0))
    with np.errstate(over="ignore"):
        return cast(Result, _formulas.unwrapped(np.asarray(masses * tables)))


@overload
def buffet_log_prob(
    Z: Any, *, mass: Number = ..., concentration: Number = ..., discount: Number = ...
) -> float: ...
@overload
def buffet_log_prob(
    Z: Any, *, mass: ArrayLike = ..., concentration: ArrayLike = ..., discount: ArrayLike = ...
) -> NDArray[np.float64]: ...
def buffet_log_prob(
    Z: Any, *, mass: ArrayLike = 1.0, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> Result:
    """The log probability that the buffet gives `Z`, up to the order of its columns.

    The number of dishes tasted by a given set of m out of the n customers is Poisson with mean
    ``mass * (1 - d)_(m-1) * (c + d)_(n-m) / (c + 1)_(n-1)``, independently for each set.

    Parameters
    ----------
    Z
        Zeros and ones, customers by dishes: an array, a sparse matrix or a data frame. Empty
        columns are ignored.
    mass
        The mean number of dishes that each customer takes.
    concentration, discount
        As for `crp.indian_buffet`. They broadcast with the mass.

    Returns
    -------
    float or ndarray
        The log probability: a float if each parameter is one number.

    Raises
    ------
    ValueError
        If `Z` is not a matrix of zeros and ones, a parameter is out of range, or the shapes do not
        broadcast.
    TypeError
        If an argument does not hold numbers.
    MemoryError
        If the result would have more than 1e9 values.

    See Also
    --------
    crp.indian_buffet : Draws such a matrix.

    Examples
    --------
    >>> round(buffet_log_prob([[1, 0], [1, 1]], mass=2), 6)
    -3.0
    """
    Z = _checks.zeros_and_ones("Z", Z)
    tasters, repeats = _dense_dishes(Z) if isinstance(Z, np.ndarray) else _sparse_dishes(Z)
    n, tasters = Z.shape[0], tasters[tasters > 0]
    masses = _formulas.numbers("mass", mass)
    concentrations = _formulas.numbers("concentration", concentration)
    discounts = _formulas.numbers("discount", discount)
    dishes = expected_dishes(
        n, mass=masses[()], concentration=concentrations[()], discount=discounts[()]
    )
    total = 0 - dishes - sum(math.lgamma(count + 1) for count in repeats.values() if count > 1)
    if not len(tasters):
        return cast(Result, total)
    sizes, counts = _spectrum.count_distinct(tasters)
    parameters = concentrations[..., None], discounts[..., None]
    rates = _formulas.evaluate(lib.CRP_LAW_LOG_DISH, n, *parameters, sizes)
    with np.errstate(divide="ignore"):
        total = total + len(tasters) * np.log(masses) + rates @ counts
    return cast(Result, _formulas.unwrapped(np.asarray(total)))


def _dense_dishes(matrix: NDArray[np.bool_]) -> tuple[NDArray[np.int64], Counter[bytes]]:
    """How many tasted each dish, and how often each column that is not empty occurs."""
    n, width = matrix.shape
    tasters = np.zeros(width, np.int64)
    repeats: Counter[bytes] = Counter()
    for piece in _core.chunks(width, 1 + _PIECE // (n + 64)):
        packed = np.packbits(np.ascontiguousarray(matrix[:, piece].T), axis=1)
        tasters[piece] = np.bitwise_count(packed).sum(axis=1)
        repeats.update(map(bytes, packed[tasters[piece] > 0]))
    return tasters, repeats


def _sparse_dishes(matrix: Any) -> tuple[NDArray[np.int64], Counter[bytes]]:
    """As `_dense_dishes`."""
    columns = matrix.tocsc()
    rows, spans = columns.indices.data, pairwise(columns.indptr.data)
    repeats = Counter(bytes(rows[start:stop]) for start, stop in spans if stop > start)
    return np.diff(columns.indptr), repeats
