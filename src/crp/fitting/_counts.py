"""The law of a count that is known by its mean and variance, and the search for its quantiles."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Wholes: TypeAlias = NDArray[np.int64]


class Count:
    """Binomial or negative binomial laws, each with the variance ``mean * (1 + dispersion)``."""

    def __init__(self, mean: Floats, dispersion: Floats) -> None:
        # Dispersion 0 is the Poisson law, which both families approach.
        spread = np.maximum(abs(dispersion), 1e-9)
        self._binomial = dispersion < 0
        self._size = np.maximum(mean, 1e-100) / spread
        self._p = np.where(self._binomial, np.minimum(spread, 1 - 1e-9), spread / (1 + spread))
        self._odds = np.where(self._binomial, self._p / (1 - self._p), spread)

    def above(self, x: Wholes) -> Floats:
        """The chance of more than x, for x from 0 up."""
        from scipy.special import betainc, ndtr

        # In either family, that is the chance that a Beta(a, b) variable is below p.
        a, b = x + 1.0, self._size - self._binomial * x
        # Paulson's (1942) cube-root approximation is good to 1e-5 where betainc grows slow.
        exact, positive = np.minimum(a, b) <= 1000, np.maximum(b, 1)
        root = np.cbrt(self._odds * positive / a)
        gap = root * (9 - 1 / positive) - (9 - 1 / a)
        chances: Floats = ndtr(gap / np.sqrt(9 * (root**2 / positive + 1 / a))) * ~exact
        exact &= b > 0
        if exact.any():
            a, p = np.broadcast_to(a, b.shape), np.broadcast_to(self._p, b.shape)
            chances[exact] = betainc(a[exact], b[exact], p[exact])
        return chances


class BoundedCount:
    """Counts from 0 to `most`, where `rest` is the mean of what they fall short of it.

    The `Count` is that of whichever is less, the count or its shortfall, since it is the less that
    is skewed.
    """

    def __init__(self, mean: Floats, rest: Floats, variance: Floats, most: Wholes | int) -> None:
        self._most, self._flipped = most, rest < mean
        less = np.maximum(np.minimum(mean, rest), 1e-100)
        self._less = Count(less, variance / less - 1)

    def cdf(self, x: Wholes) -> Floats:
        """The chance of at most x, for x from 0 to below `most`."""
        above = self._less.above(np.where(self._flipped, np.maximum(self._most - 1 - x, 0), x))
        return np.where(self._flipped, above, 1 - above)


def first(rising: Callable[[Wholes], Floats], most: Wholes) -> Wholes:
    """For each place in `most`, the least number from 0 at which `rising` is 0 or more.

    If none below it is, the answer is that bound. The search is by false position on a logarithmic
    scale, on which `rising` should be nearly straight. Every third step halves the range instead,
    which bounds the time.
    """
    low, high = np.full_like(most, -1), most
    at_low, at_high = np.full(most.shape, -np.inf), np.full(most.shape, np.inf)
    for step in itertools.count(1):
        if not (searching := high - low > 1).any():
            break
        share = np.full(most.shape, 0.5)
        if step % 3:
            np.divide(at_low, at_low - at_high, out=share, where=np.isfinite(at_low - at_high))
        advance = (low + 2) * np.expm1(share * np.log1p((high - low) / (low + 2)))
        probe = np.maximum(np.minimum(low + 1 + advance.astype(np.int64), high - 1), 0)
        value = rising(probe)
        is_high = searching & (value >= 0)
        is_low = searching & ~is_high
        high, at_high = np.where(is_high, probe, high), np.where(is_high, value, at_high)
        low, at_low = np.where(is_low, probe, low), np.where(is_low, value, at_low)
    return high


def central(cdf: Callable[[Wholes], Floats], most: Wholes, deviate: float) -> Wholes:
    """Two rows: the low and the high quantile of each law, at minus and plus a normal deviate."""
    from scipy.special import ndtri

    ends = np.array([[-deviate], [deviate]])
    return first(lambda x: ndtri(np.clip(cdf(x), 0, 1)) - ends, np.stack([most, most]))
