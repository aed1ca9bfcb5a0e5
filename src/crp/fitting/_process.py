"""The forecast of the fitted process itself."""

from __future__ import annotations

import numpy as np

from crp._core import lib
from crp.fitting import _counts
from crp.fitting._counts import BoundedCount, Floats, Wholes
from crp.fitting._likelihood import Estimate
from crp.laws._formulas import evaluate


class ProcessForecast:
    """The tables that further customers open, if the process seats them as it seated the data."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._after = estimate.likelihood.customers, estimate.likelihood.tables

    def new_tables(self, m: Wholes) -> Floats:
        """After n customers at K tables, ``(K + c/d) * ((c + n + d)_m / (c + n)_m - 1)``."""
        return m.astype(np.float64) if self._estimate.all_open else self._at(lib.CRP_LAW_OPENERS, m)

    def discovery(self, m: Wholes) -> Floats:
        return np.ones(len(m)) if self._estimate.all_open else self._at(lib.CRP_LAW_DISCOVERY, m)

    def _at(self, law: int, m: Wholes) -> Floats:
        c, d = self._estimate.concentration, self._estimate.discount
        return np.asarray(evaluate(law, m, c, d, after=self._after))

    def interval(self, m: Wholes, deviate: float) -> Wholes:
        """The lowest and highest numbers that any scenario reaches within its own deviate."""
        from scipy.special import ndtr

        from crp.fitting import _confidence

        estimate = self._estimate
        c, d, deviates = _confidence.scenarios(estimate.likelihood, *estimate.fixed, deviate)
        tails = ndtr(-deviates)

        def ends(customers: int) -> Wholes:
            law = new_tables_law(c, d, self._after, customers)

            def rising(x: Wholes) -> Floats:
                low, high = law.cdf(x[:, None])
                return np.array([(low - tails).max(), (tails - (1 - high)).min()])

            return _counts.first(rising, np.full(2, customers))

        return np.array([ends(customers) for customers in m.tolist()], np.int64).reshape(-1, 2).T


def new_tables_law(
    concentrations: Floats, discounts: Floats, after: tuple[int, int], m: int
) -> BoundedCount:
    """For each pair of parameters, the law with the new tables' exact mean and variance."""
    openers, joiners, variance = (
        np.asarray(evaluate(law, m, concentrations, discounts, after=after))
        for law in (lib.CRP_LAW_OPENERS, lib.CRP_LAW_JOINERS, lib.CRP_LAW_VARIANCE)
    )
    return BoundedCount(openers, joiners, variance, m)
