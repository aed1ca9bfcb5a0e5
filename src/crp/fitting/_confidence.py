"""What the likelihood ratio says about the parameters: intervals, and scenarios for prediction."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from crp.fitting._likelihood import (
    LOG_WEIGHTS,
    MOST_DISCOUNT,
    Likelihood,
    least_discount,
    weight_of,
)
from crp.laws._roots import falling_root

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Sines of even angles split a deviate z into z sin and z cos, whose squares sum to z squared.
# With nine of them, the best split on the grid is within 1% of the best of all.
_SINES = np.sin(np.linspace(0, np.pi / 2, 9))


class Profile:
    """A log-likelihood along one coordinate, read as a standard normal deviate.

    The deviate at x is the signed root of twice the drop from the peak.
    """

    def __init__(
        self, height: Callable[[float], float], peak: float, low: float, high: float
    ) -> None:
        self._height, self._top = height, height(peak)
        self.peak, self.low, self.high = peak, low, high

    def deviate(self, x: float) -> float:
        return math.copysign(math.sqrt(2 * max(self._top - self._height(x), 0)), x - self.peak)

    def where(self, deviate: float) -> float:
        """The point that has this deviate, or the bound if none has."""
        bounds = (self.low, self.peak) if deviate < 0 else (self.peak, self.high)
        return falling_root(
            lambda x: deviate - self.deviate(x), self.peak, *bounds, step=0.5, tolerance=1e-12
        )


def _along_discount(likelihood: Likelihood, concentration: float | None) -> Profile:
    def height(discount: float) -> float:
        weight = likelihood.best_weight(discount, concentration)
        if not conditional:
            return likelihood(weight, discount)
        return likelihood(weight, discount) - likelihood.log_chance_of_tables(weight, discount)

    # Fitting the concentration biases the discount downwards. Given the number of tables, the
    # concentration drops out: so divide by that number's chance.
    conditional = concentration is None and 1 < likelihood.tables < likelihood.customers
    least, peak = least_discount(concentration), likelihood.best_discount(concentration)
    if conditional:
        found = minimize_scalar(lambda d: -height(d), bounds=(0, 1), options={"xatol": 1e-8})
        peak = max(peak, float(found.x), key=height)
    return Profile(height, peak, least, max(least, MOST_DISCOUNT))


def _along_log_weight(likelihood: Likelihood, discount: float) -> Profile:
    peak = math.log(likelihood.best_weight(discount))
    return Profile(lambda x: likelihood.opening(math.exp(x), discount), peak, *LOG_WEIGHTS)


def discount_interval(
    likelihood: Likelihood, concentration: float | None, deviate: float
) -> tuple[float, float]:
    """The discounts within `deviate` of the best, at a given concentration or any."""
    profile = _along_discount(likelihood, concentration)
    low, high = profile.where(-deviate), profile.where(deviate)
    return low, 1.0 if high == profile.high else high


def concentration_interval(
    likelihood: Likelihood, discount: float | None, deviate: float
) -> tuple[float, float]:
    """The concentrations within `deviate` of the best, at a given discount or any."""
    if discount is None:
        # Along log(1 + concentration), since a free discount lets the concentration fall to -1.
        def height(x: float) -> float:
            best = likelihood.best_discount(math.expm1(x))
            return likelihood(weight_of(math.expm1(x), best), best)

        weight, best = likelihood.maximum(None, None)
        profile = Profile(height, math.log1p(weight - best), -30, LOG_WEIGHTS[1])
    else:
        profile = _along_log_weight(likelihood, discount)
    shift = 1 if discount is None else discount
    low, high = profile.where(-deviate), profile.where(deviate)
    return (
        (0.0 if low == profile.low else math.exp(low)) - shift,
        math.inf if high == profile.high else math.exp(high) - shift,
    )


class Scenarios(NamedTuple):
    """Pairs of parameters that the data allow, each with the deviate that it leaves to chance."""

    concentrations: NDArray[np.float64]
    discounts: NDArray[np.float64]
    deviates: NDArray[np.float64]


def scenarios(
    likelihood: Likelihood, concentration: float | None, discount: float | None, deviate: float
) -> Scenarios:
    """A grid of ways to share out `deviate` squared among the free parameters and the seating."""
    if discount is not None:
        rows = [(discount, deviate)]
    else:
        profile = _along_discount(likelihood, concentration)
        ends = profile.where(-deviate), profile.where(deviate)
        grid = np.unique([profile.peak * (1 - _SINES) + end * _SINES for end in ends])
        rows = [(d, _remainder(deviate, profile.deviate(d))) for d in grid.clip(*ends).tolist()]
    found = []
    for d, left in rows:
        if concentration is not None:
            found.append((concentration, d, left))
            continue
        profile = _along_log_weight(likelihood, d)
        for x in {profile.where(share * left) for share in (*_SINES, *-_SINES)}:
            found.append((math.exp(x) - d, d, _remainder(left, profile.deviate(x))))
    return Scenarios(*np.array(found).T)


def _remainder(deviate: float, spent: float) -> float:
    return math.sqrt(max(deviate**2 - spent**2, 0))
