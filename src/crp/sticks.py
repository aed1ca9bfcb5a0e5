"""Stick-breaking weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core
from crp._batch import Batch, Number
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


@overload
def stick_breaking(
    n: float,
    *,
    concentration: ArrayLike = ...,
    discount: ArrayLike = ...,
    size: float | Sequence[int] | None = ...,
    rng: _core.Seed = ...,
) -> NDArray[np.float64]: ...
@overload
def stick_breaking(
    *,
    until: float,
    concentration: Number = ...,
    discount: Number = ...,
    size: None = None,
    rng: _core.Seed = ...,
) -> NDArray[np.float64]: ...
@overload
def stick_breaking(
    *,
    until: float,
    concentration: ArrayLike = ...,
    discount: ArrayLike = ...,
    size: float | Sequence[int] | None = ...,
    rng: _core.Seed = ...,
) -> list[Any]: ...
def stick_breaking(
    n: float | None = None,
    *,
    until: float | None = None,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
    size: float | Sequence[int] | None = None,
    rng: _core.Seed = None,
) -> NDArray[np.float64] | list[Any]:
    """The long-run shares of the tables, in order of opening. They are never renormalised.

    Stick k takes ``Beta(1 - discount, concentration + k * discount)`` of what is left.

    Parameters
    ----------
    n
        How many weights, up to 1e8.
    until
        Instead of n: as many weights as it takes for their sum to pass this, which is below 1.
    concentration, discount
        As for `Restaurant`. Arrays broadcast together, and give a draw for each pair.
    size
        The shape of the independent draws, to which the parameters must broadcast.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    ndarray or list
        With n, an array whose last axis has the weights, after any of the draws. With `until`, one
        array, or for several draws a list of them, nested to their shape.

    Raises
    ------
    TypeError
        Unless exactly one of n and `until` is given, or if an argument does not hold numbers.
    ValueError
        If an argument is out of range, the shapes do not broadcast, or `until` would need more than
        1e8 sticks in one draw or 1e9 in all.
    MemoryError
        If the result is too large.

    See Also
    --------
    DirichletProcessSample : Sticks with atoms, revealed as they are needed.

    References
    ----------
    Sethuraman (1994), A constructive definition of Dirichlet priors.

    Pitman and Yor (1997), The two-parameter Poisson-Dirichlet distribution derived from a stable
    subordinator.

    Examples
    --------
    >>> stick_breaking(3, concentration=0)
    array([1., 0., 0.])
    >>> bool(stick_breaking(until=0.99, rng=0).sum() > 0.99)
    True
    """
    if (n is None) == (until is None):
        raise TypeError("pass exactly one of n (how many weights) and until= (their sum)")
    if until is not None:
        batch = Batch(concentration, discount, size)
        batch.check_listed()
        draws: list[Any] = batch.nested(_until(batch, _checks.real("until", until), rng))
        return draws

    n = _checks.whole("n", n, most=MOST_STICKS)
    batch = Batch(concentration, discount, size, each=n)
    weights = np.empty((*batch.shape, n))
    twister, first, left = _core.twister(rng), _core.target(weights), 1.0
    for part in _core.chunks(weights.size, 2**18):
        left = lib.crp_stick_fill(batch.starting(), twister, first, n, part.start, part.stop, left)
    return weights


def _until(batch: Batch, until: float, rng: _core.Seed) -> list[NDArray[np.float64]]:
    measure = new_measure(_core.process(0.0, 0.0), _core.twister(rng))
    draws, total = len(batch), 0
    if not draws:  # C checks `until` as it draws.
        _core.call(lib.crp_measure_extend, measure, until)
    rows = [_NONE] * draws
    # The draws so far forecast the sticks in all, so unlike ones are taken in a shuffled order.
    order = np.random.default_rng(0).permutation(draws).tolist() if batch.step else range(draws)
    for done, draw in enumerate(order, 1):
        measure.process = batch.process(draw)[0]
        measure.sticks = measure.revealed = 0
        _core.call(lib.crp_measure_extend, measure, until)
        rows[draw] = _core.copied(measure.weights, measure.sticks, np.float64)
        total += measure.sticks
        if total > 10**6 and total / done * draws > MOST_STICKS_IN_ALL:
            raise ValueError(
                f"until={until} for {draws} draws would need about {total / done * draws:.1g} "
                f"sticks in all, past the limit of {MOST_STICKS_IN_ALL:,}"
            )
    return rows
