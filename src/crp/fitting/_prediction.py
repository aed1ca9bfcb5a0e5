"""Bounds on the number of new tables, over scenarios for the parameters."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betainc, ndtr

from crp._core import lib
from crp.laws._formulas import evaluate
from crp.laws._roots import falling_root

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from crp.fitting._confidence import Scenarios


class NewTables:
    """The law of the number of tables that `m` customers open `after` those already seated.

    In each scenario the exact mean and variance pick a binomial or negative binomial law: for the
    customers who open a table, or for those who do not, whichever are fewer.
    """

    def __init__(self, scenarios: Scenarios, after: tuple[int, int], m: int) -> None:
        openers, joiners, variance = (
            evaluate(law, m, scenarios.concentrations, scenarios.discounts, after=after)
            for law in (lib.CRP_LAW_OPENERS, lib.CRP_LAW_JOINERS, lib.CRP_LAW_VARIANCE)
        )
        self._m, self._deviates = m, scenarios.deviates
        self._flipped = joiners < openers
        self._mean = np.maximum(np.minimum(openers, joiners), 1e-100)
        # Dispersion 0 is the Poisson law, which both families approach.
        dispersion = np.maximum(variance / self._mean, 1e-9) - 1
        self._dispersion = np.copysign(np.maximum(abs(dispersion), 1e-9), dispersion)

    def cdf(self, x: float) -> NDArray[np.float64]:
        """Each scenario's chance of at most x new tables, rising smoothly between whole numbers."""
        if not -1 < x < self._m:
            return np.full(len(self._mean), float(x >= self._m))
        fewer = np.where(self._flipped, self._m - 1 - x, x)
        below = _count_cdf(fewer, self._mean, self._dispersion)
        return np.where(self._flipped, 1 - below, below)

    def interval(self) -> tuple[int, int]:
        """The lowest and highest numbers that any scenario reaches within its deviate."""
        tails = ndtr(-self._deviates)
        return (
            self._first(lambda x: (self.cdf(x) - tails).max()),
            self._first(lambda x: (tails - (1 - self.cdf(x))).min()),
        )

    def _first(self, rising: Callable[[float], float]) -> int:
        """The least number of new tables at which `rising` is 0 or more."""
        # Over a logarithmic scale, since the answer may be anywhere from 0 to 1e15.
        span = self._m + 3
        top = math.log(2 * span)
        root = falling_root(lambda t: -rising(math.exp(t) - 2), 0, 0, top, top, 0.1 / span)
        near = min(max(round(math.exp(root) - 2), 0), self._m)
        return near + bool(rising(near) < 0)


def _count_cdf(
    x: NDArray[np.float64], mean: NDArray[np.float64], dispersion: NDArray[np.float64]
) -> NDArray[np.float64]:
    """P(X <= x) for the binomial or negative binomial with variance ``mean * (1 + dispersion)``."""
    size = mean / abs(dispersion)
    binomial = dispersion < 0
    # Either way, X exceeds x when a Beta(a, b) variable is below p.
    a, b = x + 1, np.where(binomial, size - x, size)
    p = np.where(binomial, -dispersion, dispersion / (1 + dispersion))
    above = np.zeros(len(x))
    large = np.minimum(a, b) > 1000
    small = ~large & (b > 0)
    above[small] = betainc(a[small], b[small], p[small])
    # There betainc grows slow, and Paulson's (1942) cube-root approximation is good to 1e-5.
    a, b, p = a[large], b[large], p[large]
    root = np.cbrt(p * b / ((1 - p) * a))
    gap = root * (1 - 1 / (9 * b)) - (1 - 1 / (9 * a))
    above[large] = ndtr(3 * gap / np.sqrt(root**2 / b + 1 / a))
    return 1 - above
