"""The growth of the number of tables: seen so far, and foreseen."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaln

from crp import _checks
from crp.fitting import Fit
from crp.laws._formulas import MOST_CUSTOMERS
from crp.plot import _canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

# Beyond so many further customers for each one seen, the data would vanish on linear axes.
MOST_LINEAR_RATIO = 20

# Each interval takes a search, so the band has fewer corners than the curves.
CURVE_POINTS, BAND_POINTS = 100, 16


def fit(fit: Fit, ax: Axes | None = None, *, m: float | None = None, level: float = 0.95) -> Axes:
    """The tables against the customers: as observed, then as predicted, with an interval.

    A fit knows the sizes and not the order of arrival, so the observed curve is the mean over all
    orders: the rarefaction curve.

    Parameters
    ----------
    fit
        What `crp.fit` returned.
    ax
        Where to draw; by default a new figure.
    m
        How many further customers to predict for; by default as many again. Beyond 20 times as
        many, both axes are logarithmic.
    level
        The interval's probability.
    """
    if not isinstance(fit, Fit):
        raise TypeError(f"fit must be what crp.fit(sizes) returns, not {_canvas.described(fit)}")
    n, tables = fit.n_customers, fit.n_tables
    m = n if m is None else _checks.whole("m", m, 1, MOST_CUSTOMERS)
    is_log = m > MOST_LINEAR_RATIO * n
    seen = _grid(1, n, CURVE_POINTS, is_log)
    ahead, corners = (_grid(n, n + m, count, is_log) for count in (CURVE_POINTS, BAND_POINTS))
    low, high = np.add(tables, fit.new_tables_interval(corners - n, level))

    ax = _canvas.axes(ax)
    (observed,) = ax.plot(seen, _rarefied(fit, seen), "o-", markevery=[-1], label="observed")
    colour = observed.get_color()
    mean = tables + fit.new_tables(ahead - n)
    (predicted,) = ax.plot(ahead, mean, "--", color=colour, label="predicted")
    label = f"{100 * float(level):g}% interval"
    band = ax.fill_between(corners, low, high, color=colour, alpha=0.2, linewidth=0, label=label)
    ax.set(xlabel="customers", ylabel="tables")
    if is_log:
        _canvas.log_axes(ax)
    else:
        # Not limits, which would stay fixed when another fit is drawn beside this one.
        ax.update_datalim([(0, 0)])
        observed.sticky_edges.x.append(0)
        observed.sticky_edges.y.append(0)
    ax.autoscale_view()
    _canvas.count_ticks(ax.xaxis)
    _canvas.count_ticks(ax.yaxis)
    _canvas.legend_above(ax, [observed, predicted, band])
    return ax


def _grid(first: int, last: int, count: int, is_log: bool) -> NDArray[np.int64]:
    """Whole numbers from first to last, closer together at the start, where the curves bend."""
    steps = np.linspace(0, 1, count)
    points = first * (last / first) ** steps if is_log else first + (last - first) * steps**2
    return np.union1d(points.round().astype(np.int64).clip(first, last), [first, last])


def _rarefied(fit: Fit, customers: NDArray[np.int64]) -> _canvas.Floats:
    """The mean number of tables among so many of the customers, picked at random."""
    n, spectrum = fit.n_customers, fit.spectrum
    sizes, counts = np.array(list(spectrum), float), np.array(list(spectrum.values()), float)
    means = np.empty(len(customers))
    for i, j in enumerate(customers.tolist()):
        # j customers miss a table of size s with chance C(n - s, j) / C(n, j), below exp(-s j / n).
        missable = (sizes <= n - j) & (sizes * j < 40 * n)
        few, many = np.minimum(sizes[missable], j), np.maximum(sizes[missable], j)
        # The chance is symmetric in s and j, and betaln keeps its digits if one argument is small.
        log_missed = betaln(n - few + 1, few) - betaln(n - few - many + 1, few)
        means[i] = counts[missable] @ -np.expm1(log_missed) + counts[~missable].sum()
    return means
