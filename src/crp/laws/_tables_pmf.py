"""The distribution of the number of tables."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core
from crp._core import ffi, lib
from crp.laws import _formulas
from crp.laws._moments import tables_variance

#: The most customers whatever the parameters, and in `tables_logpmf`.
MOST_ALWAYS = 10**6

#: The most customers in `tables_pmf`, and the most times the standard deviation of the tables.
MOST_IF_NARROW, MOST_WORK = 10**7, 10**10

#: The vector path; every one gives the same bits.
PATH: int = lib.crp_cpu_path()


def tables_pmf(
    n: ArrayLike, *, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> NDArray[np.float64]:
    """The probabilities that `n` customers occupy 0, 1, ..., n tables.

    The time grows as n times the standard deviation of the number of tables.

    Parameters
    ----------
    n
        The number of customers: up to 1e6, or up to 1e7 while that product is at most 1e10.
    concentration, discount
        As for `crp.Restaurant`. All the arguments broadcast together.

    Returns
    -------
    ndarray
        The probabilities, indexed by the number of tables. Array arguments add leading axes,
        and the last axis then runs to the largest n.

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
    tables_logpmf : Keeps those that are too small for a float.
    crp.table_count : Draws from this law.

    Examples
    --------
    >>> tables_pmf(3).round(4)
    array([0.    , 0.3333, 0.5   , 0.1667])
    """
    return _law(n, concentration, discount, logarithms=False)


def tables_logpmf(
    n: ArrayLike, *, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> NDArray[np.float64]:
    """The logarithm of `tables_pmf`, precise even where the probability is too small for a float.

    The time grows as the square of n.

    Parameters
    ----------
    n
        The number of customers, up to 1e6.
    concentration, discount
        As for `crp.Restaurant`. All the arguments broadcast together.

    Returns
    -------
    ndarray
        The log probabilities, indexed by the number of tables. Array arguments add leading axes,
        and the last axis then runs to the largest n.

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
    >>> tables_logpmf(1000)[[0, 7, 1000]].round(3).tolist()
    [-inf, -1.798, -5912.128]
    """
    return _law(n, concentration, discount, logarithms=True)


def _law(
    n: object, concentration: object, discount: object, logarithms: bool
) -> NDArray[np.float64]:
    most = MOST_ALWAYS if logarithms else MOST_IF_NARROW
    if {type(n), type(concentration), type(discount)} <= _formulas.SCALARS:
        count = _checks.whole("n", n, most=most)
        if count <= MOST_ALWAYS:
            return _fill(np.zeros(count + 1), concentration, discount, logarithms)
    ns = _checks.wholes("n", n, most=most)
    concentrations = _checks.reals("concentration", concentration)
    discounts = _checks.reals("discount", discount)
    length = int(ns.max(initial=0)) + 1
    shape = _formulas.broadcast_shape(
        length, n=ns, concentration=concentrations, discount=discounts
    )
    _check_work(ns, concentrations, discounts)
    laws = np.zeros((*shape, length))
    cases = np.broadcast(ns, concentrations, discounts)
    for row, (count, c, d) in zip(laws.reshape(-1, length), cases, strict=True):
        _fill(row[: count + 1], c, d, logarithms)
        if logarithms:
            row[count + 1 :] = -np.inf
    return laws


def _check_work(ns: NDArray[np.int64], concentrations: ArrayLike, discounts: ArrayLike) -> None:
    """Check every case, its parameters too, before the first is started."""
    deviations = np.sqrt(tables_variance(ns, concentration=concentrations, discount=discounts))
    beyond = (ns > MOST_ALWAYS) & (ns * deviations > MOST_WORK)
    if beyond.any():
        n, deviation = np.broadcast_to(ns, beyond.shape)[beyond][0], deviations[beyond][0]
        raise ValueError(
            f"n must be at most {MOST_ALWAYS:,} at these parameters, not {n:,}: beyond that, "
            f"n times the standard deviation of the number of tables ({deviation:,.0f}) must be "
            f"at most {MOST_WORK:.0e}"
        )


def _fill(
    zeros: NDArray[np.float64], concentration: object, discount: object, logarithms: bool
) -> NDArray[np.float64]:
    """Overwrite n + 1 zeros with the law for n customers."""
    process = _formulas.process(concentration, discount)
    values, exponents = _core.target(zeros), _core.target(np.zeros(len(zeros), np.int64))
    job = ffi.new("crp_tables_pmf *", (values, exponents, len(zeros) - 1, logarithms, PATH))
    _core.call(lib.crp_tables_pmf_run, job, process)
    return zeros
