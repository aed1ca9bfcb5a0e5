"""The growth of the number of tables: seen so far, and foreseen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from crp import _checks
from crp.fitting import Fit
from crp.laws._formulas import MOST_CUSTOMERS
from crp.plot import _canvas

# Beyond so many further customers for each one seen, the data would vanish on linear axes.
MOST_LINEAR_RATIO = 20

# Each interval takes a search, so the band has fewer corners than the curves.
CURVE_POINTS, BAND_POINTS = 100, 16

#: More curves than this could not be told apart by colour.
MOST_FITS = 18


def fit(
    fit: Fit | Mapping[Any, Fit],
    ax: Axes | None = None,
    *,
    m: float | None = None,
    level: float = 0.95,
) -> Axes:
    """The tables against the customers: `crp.Fit.tables_at`, with its interval as a band.

    The solid line is the rarefaction curve, a dot marks the data, and the dashed line is the
    forecast.

    Parameters
    ----------
    fit
        What `crp.fit` returned, or a dict from names to up to 18 of those.
    ax
        Where to draw; by default a new figure.
    m
        How many further customers to forecast for; by default as many again. Beyond 20 times as
        many, both axes are logarithmic. Several fits all run to where the largest ends.
    level
        The interval's probability.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Raises
    ------
    TypeError
        If `fit` is neither a fit nor a dict of them.
    ValueError
        If there are no fits or too many, or `m` or `level` is out of range.

    Examples
    --------
    >>> import crp
    >>> sites = {"wood": crp.fit([40, 12, 7, 3, 2, 1, 1]), "field": crp.fit([9, 4, 2, 1, 1, 1])}
    >>> ax = crp.plot.fit(sites)
    """
    fits = list(fit.values()) if isinstance(fit, Mapping) else [fit]
    for one in fits:
        if not isinstance(one, Fit):
            raise TypeError(
                "fit must be what crp.fit(sizes) returns, or a dict of those, "
                f"not {_canvas.described(one)}"
            )
    if not 1 <= len(fits) <= MOST_FITS:
        raise ValueError(
            f"fit must hold from 1 to {MOST_FITS} fits, not {len(fits):,}: crp.compare takes more"
        )
    largest = max(one.n_customers for one in fits)
    m = (
        largest
        if m is None
        else _checks.whole("m", np.ceil(_checks.real("m", m)), 1, MOST_CUSTOMERS)
    )
    end, is_log = min(largest + m, MOST_CUSTOMERS), m > MOST_LINEAR_RATIO * largest
    # Before any figure is opened, since this checks the level.
    bands = [_band(one, end, is_log, level) for one in fits]

    ax = _canvas.axes(ax)
    if isinstance(fit, Mapping):
        handles = []
        for name, one, band, colour in zip(
            fit, fits, bands, _canvas.colours(range(len(fits))), strict=True
        ):
            handles.append(_draw(ax, one, band, is_log, colour)[0])
            handles[-1].set_label(_canvas.name(name))
    else:
        handles = _draw(ax, fit, bands[0], is_log, None)
        labels = "observed", "predicted", f"{100 * float(level):g}% interval"
        for handle, label in zip(handles, labels, strict=True):
            handle.set_label(label)
    ax.set(xlabel="customers", ylabel="tables")
    if is_log:
        _canvas.log_axes(ax)
    else:
        # Not limits, which would stay fixed when another fit is drawn beside this one.
        ax.update_datalim([(0, 0)])
        handles[0].sticky_edges.x.append(0)
        handles[0].sticky_edges.y.append(0)
    ax.autoscale_view()
    _canvas.count_ticks(ax.xaxis)
    _canvas.count_ticks(ax.yaxis)
    with rc_context({"text.parse_math": False, "text.usetex": False}):
        _canvas.legend_above(ax, handles)
    return ax


def _band(fit: Fit, end: int, is_log: bool, level: float) -> NDArray[np.int64]:
    """Three rows: customers up to `end`, and the low and high ends of the interval there."""
    n = fit.n_customers
    seen = _grid(1, n, CURVE_POINTS, is_log)
    corners = np.union1d(seen, _grid(n, end, BAND_POINTS, is_log))
    return np.array([corners, *fit.tables_at_interval(corners, level)])


def _draw(ax: Axes, fit: Fit, band: NDArray[np.int64], is_log: bool, colour: Any) -> list[Artist]:
    """The rarefaction curve, the forecast and the band."""
    seen = _grid(1, fit.n_customers, CURVE_POINTS, is_log)
    ahead = _grid(fit.n_customers, int(band[0, -1]), CURVE_POINTS, is_log)
    (observed,) = ax.plot(seen, fit.tables_at(seen), "o-", markevery=[-1], color=colour)
    colour = observed.get_color()
    (predicted,) = ax.plot(ahead, fit.tables_at(ahead), "--", color=colour)
    return [observed, predicted, ax.fill_between(*band, color=colour, alpha=0.2, linewidth=0)]


def _grid(first: int, last: int, count: int, is_log: bool) -> NDArray[np.int64]:
    """Whole numbers from first to last, closer together at the start, where the curves bend."""
    steps = np.linspace(0, 1, count)
    points = first * (last / first) ** steps if is_log else first + (last - first) * steps**2
    return np.union1d(points.round().astype(np.int64).clip(first, last), [first, last])
