"""Laws of the Indian buffet."""

from __future__ import annotations

import math
from collections import Counter
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from crp import _checks, _core
from crp._core import lib
from crp.laws import _formulas, _spectrum
from crp.laws._formulas import Values
from crp.laws._moments import expected_tables

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_PIECE = 1 << 22


def expected_dishes(
    n: ArrayLike,
    *,
    mass: ArrayLike = 1.0,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
) -> Values:
    """The mean number of dishes that `n` customers of the buffet taste.

    The number is Poisson, so this is its variance too. It is `mass` times `expected_tables`.

    Examples
    --------
    >>> round(expected_dishes(10, mass=2), 6)
    5.857937
    """
    tables = expected_tables(n, concentration=concentration, discount=discount)
    if {type(mass), type(discount)} <= _formulas.SCALARS:
        mass = _checks.real("mass", mass)
        _core.call(lib.crp_process_check_buffet, mass, _checks.real("discount", discount))
        # Only a mass this large can overflow, and silencing the warning is slow.
        if mass < 1e290:
            tables *= mass
            return tables
    masses, discounts = _checks.reals("mass", mass), _checks.reals("discount", discount)
    for extreme in (masses.min(initial=0), masses.max(initial=0)):
        _core.call(lib.crp_process_check_buffet, extreme, discounts.min(initial=0))
    _formulas.broadcast_shape(mass=masses, others=np.asarray(tables))
    with np.errstate(over="ignore"):
        return _formulas.unwrapped(np.asarray(masses * tables))


def buffet_log_prob(
    Z: Any, *, mass: ArrayLike = 1.0, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> Values:
    """The log probability that the buffet gives `Z`, up to the order of its columns.

    `Z` is a dense or sparse matrix of zeros and ones, customers by dishes; empty columns are
    ignored. The number of dishes tasted by a given set of m out of the n customers is Poisson with
    mean ``mass * (1 - d)_(m-1) * (c + d)_(n-m) / (c + 1)_(n-1)``, independently for each set.

    Examples
    --------
    >>> round(buffet_log_prob([[1, 0], [1, 1]], mass=2), 6)
    -3.0
    """
    n, tasters, repeats = _sparse_dishes(Z) if hasattr(Z, "tocsc") else _dense_dishes(Z)
    masses = _formulas.numbers("mass", mass)
    concentrations = _formulas.numbers("concentration", concentration)
    discounts = _formulas.numbers("discount", discount)
    dishes = expected_dishes(
        n, mass=masses[()], concentration=concentrations[()], discount=discounts[()]
    )
    total = 0 - dishes - sum(math.lgamma(count + 1) for count in repeats.values() if count > 1)
    if not len(tasters):
        return total
    sizes, counts = _spectrum.count_distinct(tasters)
    parameters = concentrations[..., None], discounts[..., None]
    rates = _formulas.evaluate(lib.CRP_LAW_LOG_DISH, n, *parameters, sizes)
    with np.errstate(divide="ignore"):
        return _formulas.unwrapped(
            np.asarray(total + len(tasters) * np.log(masses) + rates @ counts)
        )


def _ones(entries: NDArray[Any]) -> NDArray[np.bool_]:
    if entries.dtype == bool:
        return entries
    if entries.dtype == object:
        # A data frame with nullable or mixed columns gives Python's bools, which are no numbers.
        flat = [int(entry) if isinstance(entry, bool) else entry for entry in entries.flat]
        entries = np.fromiter(flat, object).reshape(entries.shape)
    if entries.dtype.kind not in "iuf":
        entries = _checks.reals("Z", entries)
    ones: NDArray[np.bool_] = entries == 1
    if np.count_nonzero(ones) != np.count_nonzero(entries):
        wrong = entries[~ones & (entries != 0)][0]
        raise ValueError(f"Z must hold only 0 and 1, not {_checks.shown(wrong)}")
    return ones


def _check_matrix(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise ValueError(f"Z must be a matrix of customers by dishes, not of shape {shape}")


def _dense_dishes(Z: Any) -> tuple[int, NDArray[np.int64], Counter[bytes]]:
    """The customers, how many tasted each dish, and how often each column occurs."""
    if isinstance(Z, np.ma.MaskedArray) and np.ma.is_masked(Z):
        raise ValueError("Z must have no masked values")
    try:
        matrix = np.asarray(Z)
    except ValueError:
        raise ValueError(f"Z must have rows of one length, not {_checks.shown(Z)}") from None
    _check_matrix(matrix.shape)
    n, width = matrix.shape
    tasters = np.zeros(width, np.int64)
    repeats: Counter[bytes] = Counter()
    for piece in _core.chunks(width, 1 + _PIECE // (n + 64)):
        columns = np.ascontiguousarray(_ones(matrix[:, piece]).T)
        packed = np.packbits(columns, axis=1)
        tasters[piece] = np.bitwise_count(packed).sum(axis=1)
        repeats.update(map(bytes, packed[tasters[piece] > 0]))
    return n, tasters[tasters > 0], repeats


def _sparse_dishes(Z: Any) -> tuple[int, NDArray[np.int64], Counter[bytes]]:
    """As `_dense_dishes`, for a SciPy sparse matrix."""
    _check_matrix(Z.shape)
    matrix = _tidy_columns(Z)
    rows, spans = matrix.indices.data, pairwise(matrix.indptr.data)
    repeats = Counter(bytes(rows[start:stop]) for start, stop in spans if stop > start)
    tasters = np.diff(matrix.indptr)
    return Z.shape[0], tasters[tasters > 0], repeats


def _tidy_columns(Z: Any) -> Any:
    """A copy by columns that stores each 1 once, in order, and nothing else."""
    matrix = Z.tocsc(copy=True)
    matrix.sum_duplicates()
    if not _ones(matrix.data).all():
        matrix.eliminate_zeros()
    return matrix
