"""The public face of fitting."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from crp import _checks, _core
from crp._core import lib
from crp.fitting import _data, _goodness
from crp.fitting._likelihood import MOST_DISCOUNT, Likelihood, least_discount
from crp.laws import _formulas
from crp.laws._formulas import Values
from crp.laws._partition import spectrum_log_prob

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_FORMAT = 1
_PARAMETERS = ("concentration", "discount")


def fit(
    sizes: ArrayLike | Iterable[float] | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    spectrum: Mapping[Any, Any] | None = None,
    concentration: float | None = None,
    discount: float | None = None,
) -> Fit:
    """Find the concentration and the discount, from 0 to 1, that make the data most likely.

    Parameters
    ----------
    sizes
        How many customers sit at each table, such as the individuals of each species. Zeros are
        ignored.
    labels
        Instead, each customer's table. Every distinct value is one, 0 and None too.
    spectrum
        Instead, ``{size: how many tables have it}``.
    concentration, discount
        A value at which to fix that parameter.

    Examples
    --------
    >>> f = fit([2, 1, 1, 1, 1, 1, 1, 1, 1], discount=0)
    >>> round(f.concentration, 4), round(f.new_tables(10), 2)
    (38.7785, 7.3)
    """
    likelihood = Likelihood(_data.read(sizes, labels, spectrum))
    return Fit(likelihood, *_fixed(likelihood, concentration, discount))


def _fixed(
    likelihood: Likelihood, concentration: object, discount: object
) -> tuple[float | None, float | None]:
    """The values at which the parameters are fixed, checked; None for one that is free."""
    c = None if concentration is None else _checks.real("concentration", concentration)
    d = None if discount is None else _checks.real("discount", discount) + 0.0
    if d is not None and d < 0:
        raise ValueError(f"discount must be at least 0 in a fit, not {d}")
    if c is not None and d is None and c <= -1:
        raise ValueError(f"concentration must be above -1, not {c}")
    _core.process(1.0 if c is None else c, math.nextafter(1, 0) if d is None else d)
    if c is not None and d is not None and c + d == 0 and likelihood.tables > 1:
        raise ValueError(
            f"concentration {c} and discount {d} seat everyone at one table, not at "
            f"{likelihood.tables:,}: raise either, or leave it to be fitted"
        )
    return c, d


class Fit:
    """What `fit` found, and what follows from it. It cannot be changed, and it pickles."""

    def __init__(
        self, likelihood: Likelihood, concentration: float | None, discount: float | None
    ) -> None:
        self._likelihood, self._fixed = likelihood, (concentration, discount)
        weight, best = likelihood.maximum(concentration, discount)
        if concentration is None:
            limits = {self.n_customers: math.inf, 1: 0.0}
            concentration = limits.get(self.n_tables, weight) - best
        self._concentration = concentration
        self._discount = 1.0 if discount is None and best == MOST_DISCOUNT else best

    @property
    def concentration(self) -> float:
        """The concentration; infinite if it was fitted to nothing but singletons."""
        return self._concentration

    @property
    def discount(self) -> float:
        """The discount; 1 if it alone was fitted to nothing but singletons."""
        return self._discount

    @property
    def n_customers(self) -> int:
        """The number of customers in the data."""
        return self._likelihood.customers

    @property
    def n_tables(self) -> int:
        """The number of tables in the data."""
        return self._likelihood.tables

    @property
    def spectrum(self) -> dict[int, int]:
        """The data as ``{size: how many tables have it}``, by rising size."""
        sizes, counts = self._likelihood.spectrum
        spectrum: dict[int, int] = {}
        for piece in _core.chunks(len(sizes), 1 << 16):
            spectrum.update(zip(sizes[piece].tolist(), counts[piece].tolist(), strict=True))
        return spectrum

    @property
    def at_boundary(self) -> bool:
        """Whether a fitted parameter is at an end of its range, such as discount 0."""
        concentration, discount = self._fixed
        return (concentration is None and self.n_tables in (1, self.n_customers)) or (
            discount is None and self._discount in (least_discount(concentration), 1)
        )

    @property
    def _all_open(self) -> bool:
        """Whether the fit is the limit in which every customer opens a table."""
        return self._concentration == math.inf or self._discount == 1

    @cached_property
    def log_likelihood(self) -> float:
        """`crp.laws.log_prob` of the data at the fitted values."""
        if self._all_open:
            return 0.0
        spectrum = self._likelihood.spectrum
        return float(spectrum_log_prob(*spectrum, self._concentration, self._discount))

    @property
    def coverage(self) -> float:
        """The chance that the next customer joins a table already seen: ``1 - discovery(0)``."""
        if self._all_open:
            return 0.0
        joining = self.n_customers - self.n_tables * self._discount
        return min(joining / (self.n_customers + self._concentration), 1.0)

    def interval(self, parameter: str, level: float = 0.95) -> tuple[float, float]:
        """The likelihood-ratio interval for ``"concentration"`` or ``"discount"``.

        It reaches the end of the range where the data set no bound. A fixed parameter gives its
        value twice.
        """
        # Imported on first use, as SciPy is.
        from crp.fitting import _confidence

        name = parameter.lower() if isinstance(parameter, str) else ""
        if name not in _PARAMETERS:
            raise ValueError(
                f'parameter must be "concentration" or "discount", not {_checks.shown(parameter)}'
            )
        deviate, estimate = _confidence.deviate_for(level), getattr(self, name)
        concentration, discount = self._fixed
        low = high = estimate
        if name == "concentration" and concentration is None:
            low, high = _confidence.concentration_interval(self._likelihood, discount, deviate)
        if name == "discount" and discount is None:
            low, high = _confidence.discount_interval(self._likelihood, concentration, deviate)
        # At a low level the discount's interval can lie above the estimate, whose bias it corrects.
        return min(low, estimate), max(high, estimate)

    def new_tables(self, m: ArrayLike) -> Values:
        """The mean number of tables that `m` more customers open, at the fitted values.

        After n customers at K tables, it is ``(K + c/d) * ((c + n + d)_m / (c + n)_m - 1)``.
        """
        if self._all_open:
            return _formulas.unwrapped(_formulas.customers("m", m).astype(np.float64))
        return self._predict(lib.CRP_LAW_OPENERS, m)

    def discovery(self, m: ArrayLike) -> Values:
        """The chance that the customer after `m` more opens a table, at the fitted values."""
        if self._all_open:
            return _formulas.unwrapped(np.ones(_formulas.customers("m", m).shape))
        return self._predict(lib.CRP_LAW_DISCOVERY, m)

    def _predict(self, law: int, m: ArrayLike) -> Values:
        after = self.n_customers, self.n_tables
        return _formulas.evaluate(law, m, self._concentration, self._discount, after=after)

    def new_tables_interval(self, m: ArrayLike, level: float = 0.95) -> tuple[Values, Values]:
        """Whole numbers between which, ends included, the tables that `m` more customers open fall.

        The interval carries both the chance in the seating and the uncertainty of whatever was
        fitted. An array of `m` gives two arrays.
        """
        from crp.fitting import _confidence, _prediction

        ms = _formulas.customers("m", m)
        scenarios = _confidence.scenarios(
            self._likelihood, *self._fixed, _confidence.deviate_for(level)
        )
        low, high = np.empty_like(ms), np.empty_like(ms)
        for index, count in np.ndenumerate(ms):
            law = _prediction.NewTables(scenarios, (self.n_customers, self.n_tables), int(count))
            low[index], high[index] = law.interval()
        return _formulas.unwrapped(low), _formulas.unwrapped(high)

    def goodness_of_fit(self, *, simulations: int = 999, rng: _core.Seed = 0) -> float:
        """The p-value of the data under the process: small if the sizes do not look like its own.

        Up to so many `simulations` from the fitted process are fitted in turn, and their spectra
        compared with their means. The least possible p-value is ``1 / (simulations + 1)``.
        """
        simulations = _checks.whole("simulations", simulations, 1)
        return _goodness.p_value(self._likelihood, *self._fixed, simulations, rng)

    def __repr__(self) -> str:
        lines = [
            f"Fit to {_plural(self.n_customers, 'customer')} at {_plural(self.n_tables, 'table')}"
        ]
        for name, fixed in zip(_PARAMETERS, self._fixed, strict=True):
            low, high = map(_rounded, self.interval(name))
            note = f"95% interval {low} to {high}" if fixed is None else "fixed"
            lines.append(f"  {name:<14} {_rounded(getattr(self, name))} ({note})")
        lines.append(f"  {'coverage':<14} {self.coverage:.2%}")
        lines.append(f"  {'log-likelihood':<14} {self.log_likelihood:,.2f}")
        if self.at_boundary:
            lines.append("  The best fit is on a boundary of the parameters' range.")
        return "\n".join(lines)

    def __getstate__(self) -> dict[str, Any]:
        concentration, discount = self._fixed
        return {
            "format": _FORMAT,
            "spectrum": self.spectrum,
            "concentration": concentration,
            "discount": discount,
        }

    def __setstate__(self, state: object) -> None:
        # Only the question is saved. Fitting again checks it, and leaves nothing to disagree.
        with _checks.loading("fit", state, _FORMAT) as saved:
            again = fit(**{name: saved[name] for name in ("spectrum", *_PARAMETERS)})
        vars(self).update(vars(again))


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= value < 1e12 else f"{value:.4g}"
