"""What the likelihood ratio says about the parameters: intervals, and scenarios for prediction."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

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

# Consecutive Fibonacci numbers, which give the evenest lattice on a square.
_SCENARIOS, _STRIDE = 377, 233

# Scenarios are spread this much more widely than their chances ask, to reach into the tails.
_SPREAD = 1.5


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


def _along_discount(likelihood: Likelihood, concentration: float | None, peak: float) -> Profile:
    def height(discount: float) -> float:
        return likelihood(likelihood.best_weight(discount, concentration), discount)

    least = least_discount(concentration)
    return Profile(height, peak, least, max(least, MOST_DISCOUNT))


def _along_log_weight(likelihood: Likelihood, discount: float) -> Profile:
    peak = math.log(likelihood.best_weight(discount))
    return Profile(lambda x: likelihood.opening(math.exp(x), discount), peak, *LOG_WEIGHTS)


def discount_interval(
    likelihood: Likelihood, concentration: float | None, deviate: float
) -> tuple[float, float]:
    """The discounts within `deviate` of the best, at a given concentration or any."""
    profile = _along_discount(likelihood, concentration, likelihood.best_discount(concentration))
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
    """Pairs of parameters that the data allow, with chances that sum to 1."""

    concentrations: NDArray[np.float64]
    discounts: NDArray[np.float64]
    chances: NDArray[np.float64]


def scenarios(
    likelihood: Likelihood, concentration: float | None, discount: float | None
) -> Scenarios:
    """The confidence distribution of the free parameters, on a fixed lattice.

    One normal deviate picks the discount from its profile, and an independent one the weight at
    that discount. Deviates beyond a bound, such as discount 0, pile up on it.
    """
    from scipy.special import ndtr, ndtri

    if concentration is not None and discount is not None:
        return Scenarios(np.array([concentration]), np.array([discount]), np.ones(1))
    index = np.arange(_SCENARIOS)
    deviates = _SPREAD * ndtri((np.array([index, index * _STRIDE % _SCENARIOS]) + 0.5) / _SCENARIOS)
    free = deviates[[discount is None, concentration is None]]
    chances = np.exp((_SPREAD**-2 - 1) / 2 * (free**2).sum(axis=0))

    if discount is None and concentration is None and likelihood.tables == 1:
        # One table says nothing about the discount: its profile is flat.
        discounts = np.minimum(ndtr(deviates[0]), MOST_DISCOUNT)
    elif discount is None:
        profile = _along_discount(
            likelihood, concentration, likelihood.best_discount(concentration)
        )
        ends = profile.where(deviates.min()), profile.where(deviates.max())
        grid = np.unique([np.linspace(profile.peak, end, 24) for end in ends])
        known = np.maximum.accumulate([profile.deviate(x) for x in grid])
        discounts = np.interp(deviates[0], known, grid)
    else:
        discounts = np.full(_SCENARIOS, discount)

    if concentration is None:
        profiles = {d: _along_log_weight(likelihood, d) for d in set(discounts.tolist())}
        pairs = zip(discounts.tolist(), deviates[1].tolist(), strict=True)
        concentrations = np.exp([profiles[d].where(deviate) for d, deviate in pairs]) - discounts
    else:
        concentrations = np.full(_SCENARIOS, concentration)
    return Scenarios(concentrations, discounts, chances / chances.sum())
