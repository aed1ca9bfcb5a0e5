"""Poisson arrival times."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core

MOST_ARRIVALS = 10**9


def _checked_rates(rate: object) -> tuple[NDArray[np.float64], float]:
    """The rates, and their mean."""
    rates = _checks.reals("rate", rate)
    if rates.ndim > 1 or rates.size == 0:
        raise ValueError(f"rate must be a number or a sequence of them, not shape {rates.shape}")
    for extreme in (rates.min(), rates.max()):
        if not 0 <= extreme < math.inf:
            raise ValueError(f"rate must be finite and at least 0, not {extreme}")
    return rates, float((rates / rates.size).sum())


def poisson_arrivals(
    rate: ArrayLike, duration: float, *, rng: _core.Seed = None
) -> NDArray[np.float64]:
    """The sorted times of a Poisson process on ``[0, duration)``.

    Parameters
    ----------
    rate
        Arrivals for each unit of time: a number, or one for each equal slice of the duration.
    duration
        The length of time.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    ndarray of float64
        The times, whose number is Poisson.

    Raises
    ------
    ValueError
        If a rate or the duration is negative or not finite, or over 10**9 arrivals are expected.

    See Also
    --------
    Restaurant.serve : Seats customers at such times.

    Examples
    --------
    >>> times = poisson_arrivals([0, 50], 2, rng=0)
    >>> bool(1 <= times[0] <= times[-1] < 2)
    True
    """
    rates, mean_rate = _checked_rates(rate)
    duration = _checks.real("duration", duration)
    if not 0 <= duration < math.inf:
        raise ValueError(f"duration must be finite and at least 0, not {duration}")
    expected = mean_rate * duration
    if expected > MOST_ARRIVALS:
        raise ValueError(
            f"rate times duration is {expected:.3g} arrivals, past the limit of {MOST_ARRIVALS:,}"
        )
    generator = _core.generator(rng)
    times = np.empty(generator.poisson(expected))
    if len(times) == 0:
        return times

    # Given their number, the arrivals are sorted uniforms: the partial sums of exponential gaps,
    # over the sum with one more gap. That takes no sort (Bentley and Saxe, 1980).
    parts = list(_core.chunks(len(times), 2**17))
    elapsed = 0.0
    for part in parts:
        gaps = generator.standard_exponential(out=times[part])
        gaps[0] += elapsed
        elapsed = np.add.accumulate(gaps, out=gaps)[-1]
    elapsed += generator.standard_exponential()

    if rates.size > 1:
        due = np.concatenate([[0], np.cumsum(rates / rates.max())])
        edges = np.arange(len(due)) / rates.size
        for part in parts:
            times[part] = np.interp(times[part] * (due[-1] / elapsed), due, edges)
        elapsed = 1.0
    for part in parts:
        times[part] /= elapsed
        times[part] *= duration
    return times
