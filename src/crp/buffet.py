"""The Indian buffet process."""

from __future__ import annotations

from typing import TYPE_CHECKING, ForwardRef, TypeAlias

import numpy as np

from crp import _checks, _core
from crp._core import ffi, lib

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    BooleanCSR: TypeAlias = csr_array[np.bool_, tuple[int, int]]
else:  # SciPy is slow to import, so only typing.get_type_hints pays for it.
    BooleanCSR = ForwardRef("__import__('scipy.sparse').sparse.csr_array")

MOST_CUSTOMERS = 10**8
MOST_TAKEN = 10**9


def indian_buffet(
    n: float,
    *,
    mass: float = 1.0,
    concentration: float = 1.0,
    discount: float = 0.0,
    rng: _core.Seed = None,
) -> BooleanCSR:
    """Which dishes each of n customers takes: a sparse boolean matrix, customers by dishes.

    After i customers, the next takes a dish that m have tasted with probability
    ``(m - d) / (i + c)``, and then ``Poisson(mass * (c + d)_i / (c + 1)_i)`` new ones, where c is
    the concentration, d the discount and ``(x)_i`` the rising factorial.

    Parameters
    ----------
    n
        The number of customers, up to 1e8.
    mass
        The mean number of dishes that each takes.
    concentration, discount
        As for `Restaurant`, but the discount is at least 0.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    scipy.sparse.csr_array
        Booleans, with a row for each customer and a column for each dish, in order of first taste.

    Raises
    ------
    ValueError
        If an argument is out of range, or n times the mass is above 1e9.
    TypeError
        If an argument is not a number.

    See Also
    --------
    crp.laws.buffet_log_prob : The probability of such a matrix.
    crp.laws.expected_dishes : Its mean number of columns.

    References
    ----------
    Teh and Görür (2009), Indian buffet processes with power-law behavior.

    Examples
    --------
    >>> dishes = indian_buffet(100, mass=3, rng=0)
    >>> dishes.shape[0], dishes.dtype
    (100, dtype('bool'))
    """
    n = _checks.whole("n", n, most=MOST_CUSTOMERS)
    mass = _checks.real("mass", mass)
    _core.call(lib.crp_process_check_buffet, mass, _checks.real("discount", discount))
    process = _core.process(concentration, discount)
    if n * mass > MOST_TAKEN:
        raise ValueError(
            f"n = {n} with mass {mass:g} would take about {n * mass:.2g} dishes, "
            f"past the limit of {MOST_TAKEN:,}"
        )
    twister, buffet = _core.twister(rng), ffi.new("crp_buffet *")

    # The same buffet runs twice, to count each row and then to fill it, so that it needs no
    # memory beyond the result. Filling moves each row's start to its end: hence the offsets.
    starts = np.zeros(n + 2, np.int32)
    places = _core.target(starts)
    lib.crp_buffet_init(buffet, process, mass, n, twister)
    _core.call(lib.crp_buffet_run, buffet, places + 2, ffi.NULL)
    np.add.accumulate(starts, out=starts)
    dishes = np.empty(buffet.taken, np.int32)
    lib.crp_buffet_init(buffet, process, mass, n, twister)
    _core.call(lib.crp_buffet_run, buffet, places + 1, _core.target(dishes))

    from scipy.sparse import csr_array

    parts = np.ones(len(dishes), np.bool_), dishes, starts[:-1]
    return csr_array(parts, shape=(n, buffet.dishes))
