"""The likelihood of a spectrum, and its maxima.

Searches run over the discount and the *weight*, concentration + discount: that of the notional
table after the first customer. Unlike the concentration, it is positive whatever the discount.
"""

from __future__ import annotations

import math

from crp import _core
from crp._core import lib
from crp.laws._roots import falling_root
from crp.laws._spectrum import Spectrum

#: These stand in for the limits 0, infinity and 1, which no data can tell from them.
LEAST_WEIGHT, MOST_WEIGHT, MOST_DISCOUNT = 1e-40, 1e60, 1 - 2**-50
LOG_WEIGHTS = math.log(LEAST_WEIGHT), math.log(MOST_WEIGHT)


def weight_of(concentration: float, discount: float) -> float:
    """The weight, kept within the range of the searches."""
    return min(max(concentration + discount, LEAST_WEIGHT), MOST_WEIGHT)


def least_discount(concentration: float | None) -> float:
    """The smallest discount that is valid beside this concentration, if one is given."""
    return 0.0 if concentration is None or concentration >= 0 else -concentration


class Likelihood:
    """The log-likelihood, up to a constant, as the sum of an opening and a joining part."""

    def __init__(self, spectrum: Spectrum) -> None:
        self.spectrum = spectrum
        self.customers = int(spectrum.sizes @ spectrum.counts)
        self.tables = int(spectrum.counts.sum())
        self._arrays = (*map(_core.source, spectrum), len(spectrum.sizes))
        # For discount 0 this is below the best weight, by at most a factor of log(customers).
        odds = self.tables / (self.customers - self.tables + 1)
        self._guess = math.log(odds * self.customers)

    def opening(self, weight: float, discount: float) -> float:
        """The part that depends on the weight; its cost does not depend on the data."""
        return float(lib.crp_likelihood_opening(self.customers, self.tables, weight, discount))

    def __call__(self, weight: float, discount: float) -> float:
        joining: float = lib.crp_likelihood_joining(*self._arrays, discount)
        return self.opening(weight, discount) + joining

    def log_chance_of_tables(self, best_weight: float, discount: float) -> float:
        """Roughly the log chance of the data's number of tables, at the best weight for a discount.

        By Barndorff-Nielsen's (1983) formula, the best weight's density at its true value is
        sqrt(information / 2 pi); one more table moves it by 1 / (information * notional weight).
        """
        information = lib.crp_likelihood_information(
            self.customers, self.tables, best_weight, discount
        )
        notional = best_weight + (self.tables - 1.5) * discount
        # The 1 keeps a chance below 1. Rounding can leave a tiny information negative.
        return -math.log1p(2 * math.pi * max(information, 0) * notional**2) / 2

    def best_weight(self, discount: float, concentration: float | None = None) -> float:
        """The most likely weight at this discount, unless a given concentration settles it."""
        if concentration is not None:
            return weight_of(concentration, discount)
        if self.tables == 1:
            return LEAST_WEIGHT
        if self.tables == self.customers:
            return MOST_WEIGHT

        def slope(log_weight: float) -> float:
            weight = math.exp(log_weight)
            by_weight: float = lib.crp_likelihood_opening_by_concentration(
                self.customers, self.tables, weight, discount
            )
            return weight * by_weight

        return math.exp(falling_root(slope, self._guess, *LOG_WEIGHTS))

    def best_discount(self, concentration: float | None = None) -> float:
        """The most likely discount, at a given concentration or else at the best one."""
        least = least_discount(concentration)
        if self.tables == 1 or (self.tables == self.customers and concentration is None):
            return least

        def slope(discount: float) -> float:
            weight = self.best_weight(discount, concentration)
            opening: float = lib.crp_likelihood_opening_by_discount(self.tables, weight, discount)
            joining: float = lib.crp_likelihood_joining_by_discount(*self._arrays, discount)
            # The factor removes the pole at 1, which would slow the search.
            return (1 - discount) * (opening + joining)

        return falling_root(slope, least, least, max(least, MOST_DISCOUNT), step=0.5)

    def maximum(self, concentration: float | None, discount: float | None) -> tuple[float, float]:
        """The most likely weight and discount, where None marks a parameter that is free."""
        if discount is None:
            discount = self.best_discount(concentration)
        return self.best_weight(discount, concentration), discount


class Estimate:
    """The most likely parameters, or their limits where the data have none inside the range."""

    def __init__(
        self, likelihood: Likelihood, concentration: float | None, discount: float | None
    ) -> None:
        self.likelihood, self.fixed = likelihood, (concentration, discount)
        weight, best = likelihood.maximum(concentration, discount)
        if concentration is None:
            limits = {likelihood.customers: math.inf, 1: 0.0}
            concentration = limits.get(likelihood.tables, weight) - best
        self.concentration = concentration
        self.discount = 1.0 if discount is None and best == MOST_DISCOUNT else best
        #: Whether this is the limit in which every customer opens a table.
        self.all_open = self.concentration == math.inf or self.discount == 1
