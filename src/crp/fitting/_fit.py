"""The public face of fitting."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from crp import _checks, _core
from crp.fitting import _arguments, _data, _diversity, _goodness
from crp.fitting._counts import Floats, Wholes
from crp.fitting._curve import UNREACHED, Curve
from crp.fitting._likelihood import Estimate, Likelihood, least_discount
from crp.fitting._process import ProcessForecast
from crp.fitting._rare import RareForecast
from crp.laws._formulas import MOST_CUSTOMERS
from crp.laws._partition import spectrum_log_prob
from crp.laws._spectrum import Spectrum

Method: TypeAlias = Literal["rare", "process"]

_FORMAT = 2
_PARAMETERS = ("concentration", "discount")


def fit(
    sizes: ArrayLike | Iterable[float] | None = None,
    *,
    labels: Iterable[Hashable] | None = None,
    spectrum: Mapping[Any, Any] | ArrayLike | None = None,
    concentration: float | None = None,
    discount: float | None = None,
    forecast: Method | None = None,
) -> Fit:
    """Fit the process to counts, and forecast the tables that further customers will open.

    Parameters
    ----------
    sizes
        How many customers sit at each table, such as the individuals of each species. Zeros are
        ignored.
    labels
        Instead, each customer's table. Every distinct value is one, 0 too.
    spectrum
        Instead, ``{size: how many tables have it}``, or a table with those two columns.
    concentration, discount
        A value at which to fix that parameter. Otherwise it takes its most likely value, with the
        discount from 0 to 1.
    forecast
        ``"rare"`` forecasts from the rare tables, and holds on real data. ``"process"`` forecasts
        from the fitted process, and is sharper if the data truly come from one. The default is
        ``"rare"``, unless a parameter is fixed.

    Returns
    -------
    Fit
        The parameters, forecasts, rarefaction and diversities.

    Raises
    ------
    TypeError
        Unless exactly one of `sizes`, `labels` and `spectrum` is given, in a form that it takes.
    ValueError
        If there are no customers or too many; a count is negative, fractional or missing; a label
        is missing; `sizes` is two-dimensional or holds a seating; or a setting is out of range.

    Warns
    -----
    UserWarning
        If the rarest tables seem to have been removed from the data.

    See Also
    --------
    compare : Many sites at once.

    Examples
    --------
    >>> f = fit(spectrum={1: 118, 2: 74, 3: 44, 4: 24, 5: 29, 6: 22})
    >>> round(f.new_tables(1000)), f.new_tables_interval(1000)
    (77, (51, 107))
    >>> round(fit([2, 1, 1, 1, 1, 1, 1, 1, 1], discount=0).concentration, 4)
    38.7785
    """
    data = _data.read(sizes, labels, spectrum)
    result = Fit(data, concentration, discount, forecast)
    if _data.looks_trimmed(data):
        warnings.warn(_data.TRIMMED, stacklevel=2)
    return result


class Fit:
    """What `fit` found, and what follows from it. It cannot be changed, and it pickles.

    Make one with `crp.fit`. The methods that take a number of customers also take an array of
    them, and then give arrays of its shape. Between whole numbers of customers, a forecast is
    interpolated and an interval is that of the lower.
    """

    def __init__(
        self, spectrum: Spectrum, concentration: object, discount: object, forecast: object
    ) -> None:
        self._likelihood = Likelihood(spectrum)
        self._fixed = _arguments.fixed(concentration, discount, self.n_tables)
        if forecast is None:
            forecast = "rare" if self._fixed == (None, None) else "process"
        self._is_rare = _arguments.choice("forecast", forecast, ("rare", "process")) == "rare"

    # Each of these two is found on first use, since many questions need only one.
    @cached_property
    def _estimate(self) -> Estimate:
        return Estimate(self._likelihood, *self._fixed)

    @cached_property
    def _curve(self) -> Curve:
        data = self._likelihood.spectrum, self.n_customers
        if self._is_rare:
            return Curve(*data, partial(RareForecast, *data))
        return Curve(*data, partial(ProcessForecast, self._estimate))

    @property
    def concentration(self) -> float:
        """The concentration; infinite if it was fitted to nothing but singletons."""
        return self._estimate.concentration

    @property
    def discount(self) -> float:
        """The discount; 1 if it alone was fitted to nothing but singletons."""
        return self._estimate.discount

    @property
    def forecast(self) -> Method:
        """Where the forecasts come from: the ``"rare"`` tables, or the fitted ``"process"``."""
        return "rare" if self._is_rare else "process"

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
            discount is None and self.discount in (least_discount(concentration), 1)
        )

    @property
    def log_likelihood(self) -> float:
        """`crp.laws.log_prob` of the data at the fitted values."""
        if self._estimate.all_open:
            return 0.0
        spectrum = self._likelihood.spectrum
        return float(spectrum_log_prob(*spectrum, self.concentration, self.discount))

    @property
    def coverage(self) -> float:
        """The chance that the next customer joins a table already seen: ``1 - discovery(0)``."""
        return 1 - self.discovery(0)

    def interval(self, parameter: str, level: float = 0.95) -> tuple[float, float]:
        """The likelihood-ratio interval for a parameter of the process.

        Parameters
        ----------
        parameter
            ``"concentration"`` or ``"discount"``.
        level
            The share of samples in which the interval should hold the true value.

        Returns
        -------
        low, high : float
            It reaches the end of the range where the data set no bound. A fixed parameter gives
            its value twice.

        Raises
        ------
        ValueError
            If `parameter` is neither name, or `level` is not between 0 and 1.
        """
        # Imported on first use, as SciPy is.
        from crp.fitting import _confidence

        name = _arguments.choice("parameter", parameter, _PARAMETERS)
        deviate, estimate = _arguments.deviate_for(level), getattr(self, name)
        concentration, discount = self._fixed
        low = high = estimate
        if name == "concentration" and concentration is None:
            low, high = _confidence.concentration_interval(self._likelihood, discount, deviate)
        if name == "discount" and discount is None:
            low, high = _confidence.discount_interval(self._likelihood, concentration, deviate)
        # At a low level the discount's interval can lie above the estimate, whose bias it corrects.
        return min(low, estimate), max(high, estimate)

    @overload
    def new_tables(self, m: float) -> float: ...
    @overload
    def new_tables(self, m: ArrayLike) -> Floats: ...
    def new_tables(self, m: ArrayLike) -> float | Floats:
        """The forecast of how many tables `m` more customers open.

        Parameters
        ----------
        m
            The further customers, from 0 to 1e15.

        Returns
        -------
        float or array
            It never falls as `m` grows, and never exceeds `m`.

        Raises
        ------
        ValueError
            If `m` is out of range.
        """
        return _interpolated(self._curve.forecast.new_tables, _arguments.customers("m", m))

    @overload
    def new_tables_interval(self, m: float, level: float = ...) -> tuple[int, int]: ...
    @overload
    def new_tables_interval(self, m: ArrayLike, level: float = ...) -> tuple[Wholes, Wholes]: ...
    def new_tables_interval(
        self, m: ArrayLike, level: float = 0.95
    ) -> tuple[int, int] | tuple[Wholes, Wholes]:
        """An interval for the tables that `m` more customers open.

        It carries both the chance in the seating and the uncertainty of whatever was fitted.

        Parameters
        ----------
        m
            The further customers, from 0 to 1e15.
        level
            The chance that the interval should hold the number.

        Returns
        -------
        low, high : int or array
            Both ends are included.

        Raises
        ------
        ValueError
            If `m` is out of range, or `level` is not between 0 and 1.
        """
        return _ends(self._curve.forecast.interval, _arguments.customers("m", m), level)

    @overload
    def discovery(self, m: float) -> float: ...
    @overload
    def discovery(self, m: ArrayLike) -> Floats: ...
    def discovery(self, m: ArrayLike) -> float | Floats:
        """The chance that the customer after `m` more opens a table.

        Parameters
        ----------
        m
            The further customers, from 0 to 1e15.

        Returns
        -------
        float or array
            The slope of the forecast: ``new_tables(m + 1) - new_tables(m)``.

        Raises
        ------
        ValueError
            If `m` is out of range.
        """
        return _interpolated(self._curve.forecast.discovery, _arguments.customers("m", m))

    @overload
    def tables_at(self, n: float) -> float: ...
    @overload
    def tables_at(self, n: ArrayLike) -> Floats: ...
    def tables_at(self, n: ArrayLike) -> float | Floats:
        """The tables in a sample of `n` customers, smaller or larger than the data.

        Parameters
        ----------
        n
            The sample's size, from 0 to 1e15.

        Returns
        -------
        float or array
            Below the data's size, the exact mean over all subsamples: the rarefaction curve.
            Above it, the data's tables and `new_tables`.

        Raises
        ------
        ValueError
            If `n` is out of range.

        Examples
        --------
        >>> fit([2, 1, 1]).tables_at([1, 2, 3, 4]).round(3)
        array([1.   , 1.833, 2.5  , 3.   ])
        """
        return _interpolated(self._curve.tables, _arguments.customers("n", n))

    @overload
    def tables_at_interval(self, n: float, level: float = ...) -> tuple[int, int]: ...
    @overload
    def tables_at_interval(self, n: ArrayLike, level: float = ...) -> tuple[Wholes, Wholes]: ...
    def tables_at_interval(
        self, n: ArrayLike, level: float = 0.95
    ) -> tuple[int, int] | tuple[Wholes, Wholes]:
        """An interval for the tables that this sample would show if it were cut or grown to `n`.

        Parameters
        ----------
        n
            The sample's size, from 0 to 1e15.
        level
            The chance that the interval should hold the number.

        Returns
        -------
        low, high : int or array
            Both ends are included. At the data's own size, both are `n_tables`.

        Raises
        ------
        ValueError
            If `n` is out of range, or `level` is not between 0 and 1.
        """
        return _ends(self._curve.interval, _arguments.customers("n", n), level)

    @overload
    def customers_for(self, coverage: float) -> int: ...
    @overload
    def customers_for(self, coverage: ArrayLike) -> Wholes: ...
    def customers_for(self, coverage: ArrayLike) -> int | Wholes:
        """The least sample size that reaches a coverage.

        Parameters
        ----------
        coverage
            The share of the population that is to sit at tables in the sample, such as 0.99.

        Returns
        -------
        int or array
            The customers in all, the data's included. They are fewer than the data's if those
            cover more than enough.

        Raises
        ------
        ValueError
            If `coverage` is not between 0 and 1, or would take more than 1e15 customers.
        """
        targets = _arguments.coverages(coverage)
        sizes = self._curve.customers_for(targets.ravel()).reshape(targets.shape)
        if (sizes == UNREACHED).any():
            raise ValueError(
                f"coverage {targets.max()} is out of reach: a sample of {MOST_CUSTOMERS:,} is "
                f"forecast to cover {1 - self.discovery(MOST_CUSTOMERS - self.n_customers):.6g}"
            )
        return sizes if sizes.ndim else int(sizes)

    def diversity(self, q: int) -> float:
        """The population's Hill number: how many equally likely tables would be as diverse.

        Parameters
        ----------
        q
            The order. 0 counts all tables alike, and gives Chao's lower bound on their number.
            1 is the exponential of the bias-corrected entropy. 2 is one over the unbiased Simpson
            index, in which the large tables count most.

        Returns
        -------
        float
            For order 2 it is infinite if no two customers share a table.

        Raises
        ------
        ValueError
            If `q` is not 0, 1 or 2.

        Examples
        --------
        >>> fit([2, 1, 1]).diversity(2)
        6.0
        """
        estimator = _diversity.BY_ORDER[_checks.whole("q", q, 0, 2)]
        return estimator(self._likelihood.spectrum, self.n_customers)

    def goodness_of_fit(self, *, simulations: int = 999, rng: _core.Seed = 0) -> float:
        """Test whether the sizes look like those that the process makes.

        Simulations from the fitted process are fitted in turn, and their spectra compared with
        their means. It bears on the parameters and on ``forecast="process"``, and not on the
        forecast from the rare tables.

        Parameters
        ----------
        simulations
            The most that are run. They stop once 50 have fitted as badly as the data.
        rng
            A seed or a NumPy generator.

        Returns
        -------
        float
            The p-value, which is at least ``1 / (simulations + 1)``.

        Raises
        ------
        ValueError
            If `simulations` is below 1, or the process would seat more than 1e12 customers or
            open more than 1e8 tables.
        """
        simulations = _checks.whole("simulations", simulations, 1)
        return _goodness.p_value(self._likelihood, *self._fixed, simulations, rng)

    def __repr__(self) -> str:
        n, (low, high) = self.n_customers, self.new_tables_interval(self.n_customers)
        rows = {
            "coverage": f"{self.coverage:.2%}",
            "doubling finds": f"{_plural(round(self.new_tables(n)), 'new table')} "
            f"(95% interval {low:,} to {high:,}{'' if self._is_rare else ', from the process'})",
        }
        for name, fixed in zip(_PARAMETERS, self._fixed, strict=True):
            ends = " to ".join(map(_rounded, self.interval(name)))
            note = f"95% interval {ends}" if fixed is None else "fixed"
            rows[name] = f"{_rounded(getattr(self, name))} ({note})"
        rows["log-likelihood"] = f"{self.log_likelihood:,.2f}"
        lines = [f"Fit to {_plural(n, 'customer')} at {_plural(self.n_tables, 'table')}"]
        lines += [f"  {name:<14} {text}" for name, text in rows.items()]
        if self.at_boundary:
            lines.append("  The best fit is on a boundary of the parameters' range.")
        return "\n".join(lines)

    def __getstate__(self) -> dict[str, Any]:
        state = {"format": _FORMAT, "spectrum": self.spectrum, "forecast": self.forecast}
        return state | dict(zip(_PARAMETERS, self._fixed, strict=True))

    def __setstate__(self, state: object) -> None:
        # Only the question is saved. Fitting again checks it, and leaves nothing to disagree.
        with _checks.loading("fit", state, _FORMAT) as saved:
            # Format 1 had only the process's forecast, and must go on giving its answers.
            forecast = "process" if saved["format"] == 1 else saved["forecast"]
            data = _data.read(None, None, saved["spectrum"])
            again = Fit(data, saved["concentration"], saved["discount"], forecast)
        self.__dict__ = vars(again)


def _interpolated(function: Callable[[Wholes], Floats], customers: Floats) -> float | Floats:
    """A function of whole numbers of customers, joined by straight lines."""
    flat = customers.ravel()
    whole = flat.astype(np.int64)
    values = function(whole)
    if (between := flat != whole).any():
        rise = function(whole[between] + 1) - values[between]
        values[between] += rise * (flat[between] - whole[between])
    return values.reshape(customers.shape) if customers.ndim else float(values[0])


def _ends(
    interval: Callable[[Wholes, float], Wholes], customers: Floats, level: object
) -> tuple[int, int] | tuple[Wholes, Wholes]:
    ends = interval(customers.ravel().astype(np.int64), _arguments.deviate_for(level))
    low, high = ends.reshape(2, *customers.shape)
    return (low, high) if customers.ndim else (int(low), int(high))


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= value < 1e12 else f"{value:.4g}"
