"""Stick-breaking weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core
from crp._core import CData, lib

MOST_STICKS: int = lib.CRP_MOST_STICKS
MOST_STICKS_IN_ALL = 10**9
_NONE = np.empty(0)


def new_measure(
    process: CData,
    twister: CData,
    weights: NDArray[np.float64] = _NONE,
    left: NDArray[np.float64] = _NONE,
) -> CData:
    """A ``crp_measure *``, with these sticks already broken."""
    measure = _core.owned("crp_measure", lib.crp_measure_free)
    saved = _core.source(weights), _core.source(left), len(weights)
    _core.call(lib.crp_measure_init, measure, process, *saved)
    measure.twister = twister[0]
    return measure


def stick_breaking(
    n: float | None = None,
    *,
    until: float | None = None,
    concentration: float = 1.0,
    discount: float = 0.0,
    size: float | Sequence[int] | None = None,
    rng: _core.Seed = None,
) -> Any:
    """The long-run shares of the tables, in order of opening. They are never renormalised.

    Stick k takes ``Beta(1 - discount, concentration + k * discount)`` of what is left.

    Parameters
    ----------
    n
        How many weights.
    until
        Instead of n: as many weights as it takes for their sum to pass this, which is below 1.
    concentration, discount
        As for `Restaurant`.
    size
        How many independent draws.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    An array of shape ``(*size, n)``. With `until`, one array, or a list of them if there is a size.

    Examples
    --------
    >>> stick_breaking(3, concentration=0)
    array([1., 0., 0.])
    >>> bool(stick_breaking(until=0.99, rng=0).sum() > 0.99)
    True
    """
    if (n is None) == (until is None):
        raise TypeError("pass exactly one of n (how many weights) and until= (their sum)")
    process = _core.process(concentration, discount)
    if until is not None:
        draws = 1 if size is None else _checks.whole("size", size, most=_checks.MOST_LISTED)
        # C checks `until` as it draws, so there is at least one draw.
        rows = _until(process, _checks.real("until", until), max(draws, 1), rng)
        return rows[0] if size is None else rows[:draws]

    n = _checks.whole("n", n, most=MOST_STICKS)
    weights = np.empty((*_checks.shape(size, n), n))
    twister, first, left = _core.twister(rng), _core.target(weights), 1.0
    for part in _core.chunks(weights.size, 2**18):
        left = lib.crp_stick_fill(process, twister, first, n, part.start, part.stop, left)
    return weights


def _until(process: CData, until: float, draws: int, rng: _core.Seed) -> list[NDArray[np.float64]]:
    measure = new_measure(process, _core.twister(rng))
    rows, total = [], 0
    for done in range(1, draws + 1):
        measure.sticks = measure.revealed = 0
        _core.call(lib.crp_measure_extend, measure, until)
        rows.append(_core.copied(measure.weights, measure.sticks, np.float64))
        total += measure.sticks
        if total > 10**6 and total / done * draws > MOST_STICKS_IN_ALL:
            raise ValueError(
                f"until={until} with size = {draws} would need about {total / done * draws:.1g} "
                f"sticks in all, past the limit of {MOST_STICKS_IN_ALL:,}"
            )
    return rows
