"""Table sizes by rank."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from crp import _checks
from crp.laws._spectrum import as_sizes, count_distinct
from crp.plot import _canvas
from crp.restaurant import Restaurant

MOST_BARS = 40
MOST_LINEAR_RATIO = 1000


def tables(
    sizes: Restaurant | ArrayLike, ax: Axes | None = None, *, log: bool | None = None
) -> Axes:
    """The size of each table, the largest first.

    Parameters
    ----------
    sizes : Restaurant or array_like of int
        A `Restaurant`, or the customers at each table. Zeros are ignored.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    log : bool, optional
        Whether both axes are logarithmic, so that a power law is a straight line and several
        seatings can share the axes. By default they are if there are over 40 tables, if the
        largest is over 1,000 times the smallest, or if `ax` already is.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on. The figure is neither shown nor saved.

    Raises
    ------
    TypeError
        If `sizes` holds no numbers, `log` is no bool, or `ax` is not one Axes.
    ValueError
        If a size is negative, fractional or missing, or if `sizes` gives a table for each
        customer, as `partition` does: pass ``np.bincount(labels)``.

    See Also
    --------
    crp.table_sizes : Draws sizes without seating anyone.

    Examples
    --------
    >>> tables([9, 4, 2, 1, 1]).get_legend().get_texts()[0].get_text()
    '17 customers at 5 tables'
    """
    if log not in (None, True, False):
        raise TypeError(f"log must be True, False or None, not {_checks.shown(log)}")
    counts = _checked(sizes)
    size, repeats = count_distinct(counts[counts > 0])
    size, repeats = size[::-1], repeats[::-1]
    ax = _canvas.axes(ax)
    ax.set(xlabel="table, by rank", ylabel="customers")
    if not len(size):
        return _canvas.nothing(ax, "no customers")

    last = repeats.cumsum()
    n_tables, n_customers = int(last[-1]), int(size.astype(object) @ repeats)
    if log is None:
        log = (
            ax.get_xscale() == "log"
            or n_tables > MOST_BARS
            or size[0] / size[-1] > MOST_LINEAR_RATIO
        )
    label = f"{_canvas.counted(n_customers, 'customer')} at {_canvas.counted(n_tables, 'table')}"
    colour = f"C{len(ax.lines) + len(ax.collections)}"
    # Bars drawn over other bars would hide them, or look stacked.
    if log or n_tables > MOST_BARS or ax.has_data():
        # Equal sizes lie on a level line, so the two ends of each run say everything.
        ranks = np.union1d(last - repeats + 1, last)
        heights = size[last.searchsorted(ranks)]
        dots = slice(int(ranks.searchsorted(10, "right")))
        ax.plot(ranks, heights, "o-", markevery=dots, ms=4, color=colour, label=label, zorder=4)
    else:
        ranks, heights = np.arange(1, n_tables + 1), size.repeat(repeats)
        bars = _canvas.boxes(ax, ranks - 0.4, ranks + 0.4, 0, heights, color=colour, label=label)
        bars.sticky_edges.y.append(0)
        # A table of 1 beside one of 1,000 would otherwise have no height at all.
        bars.set_linewidth(0.8)
        bars.set_zorder(3)
        ax.update_datalim([(5.4, 0)])

    if log:
        _canvas.log_axes(ax)
    ax.margins(x=0.03, y=0.05 if log else 0.12)
    ax.autoscale_view()
    _canvas.count_ticks(ax.xaxis)
    _canvas.count_ticks(ax.yaxis)
    # A curve that starts high leaves the lower left corner empty.
    corner: Any = "lower left" if log and size[0] >= 100 and not ax.collections else "best"
    ax.legend(loc=corner, frameon=False, fontsize="small")
    return ax


def _checked(sizes: object) -> NDArray[np.int64]:
    if isinstance(sizes, Restaurant):
        return sizes.sizes
    if isinstance(sizes, str) or not isinstance(sizes, Iterable):
        raise TypeError(
            f"sizes must be a Restaurant or the size of each table, not {_canvas.described(sizes)}"
        )
    return as_sizes(sizes)
