"""Customers and tables over time."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from crp.plot import _canvas
from crp.visits import Visits

# With more customers than this for each table, the tables would lie flat on a linear axis.
MOST_LINEAR_RATIO = 25


def occupancy(visits: Visits, ax: Axes | None = None) -> Axes:
    """The customers present and the tables occupied over time, and who was turned away.

    The axis of counts is logarithmic if the customers outnumber the tables 25 times.

    Parameters
    ----------
    visits : Visits
        What `Restaurant.serve` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on. The figure is neither shown nor saved.

    Raises
    ------
    TypeError
        If `visits` is no `Visits`, or `ax` is not one Axes.

    See Also
    --------
    crp.Visits.occupancy : The numbers that are drawn.

    Examples
    --------
    >>> import crp
    >>> arrivals = crp.poisson_arrivals(60, 6, rng=0)
    >>> visits = crp.Restaurant(rng=0).serve(arrivals, arrivals + 1.25)
    >>> occupancy(visits).get_xlabel()
    'time'
    """
    if not isinstance(visits, Visits):
        raise TypeError(
            "visits must be what restaurant.serve(arrivals, departures) returns, "
            f"not {_canvas.described(visits)}"
        )
    times, customers, tables = visits.occupancy()
    refused = np.sort(visits.arrivals[visits.tables == 0])
    ax = _canvas.axes(ax)
    ax.set(xlabel="time", ylabel="number present")
    if not len(times):
        return _canvas.nothing(ax, "no arrivals")

    # The last state lasts, so it is drawn a little further.
    end = times[-1] + (0.02 * (times[-1] - times[0]) or 1)
    handles = []
    # Where the lines coincide, the wider one shows behind the other.
    for counts, label, width in [(customers, "customers", 2), (tables, "occupied tables", 1.2)]:
        x, y = _outline(times, counts)
        x, y = np.append(x, end), np.append(y, y[-1])
        handles += ax.step(x, y, where="post", label=label, linewidth=width)
    if len(refused):
        marks = refused[_canvas.run_starts(refused, times[0], times[-1])]
        handles += ax.plot(
            marks,
            np.full(len(marks), 0.97),
            "|",
            color="tab:red",
            transform=ax.get_xaxis_transform(),
            label=f"turned away ({len(refused):,} of {len(visits):,})",
        )

    peak = max(int(customers.max()), 1)
    if peak > MOST_LINEAR_RATIO * max(int(tables.max()), 1):
        ax.set_yscale("symlog", linthresh=1, linscale=0.3)
    is_log = ax.get_yscale() != "linear"
    ax.set_ylabel("number present" + " (log scale)" * is_log)
    # The marks need room above the peak.
    ax.update_datalim([(end, 0), (end, peak**1.15 if is_log else 1.12 * peak)])
    ax.margins(y=0.01)
    _canvas.count_ticks(ax.yaxis)
    _canvas.legend_above(ax, handles)
    return ax


def _outline(
    times: _canvas.Floats, counts: NDArray[np.int64]
) -> tuple[_canvas.Floats, NDArray[np.int64]]:
    """A long series cut to the lowest, highest and last count in each narrow slice of time."""
    if len(times) <= 3 * _canvas.RESOLUTION:
        return times, counts
    starts = _canvas.run_starts(times, times[0], times[-1])
    ends = np.append(starts[1:], len(times)) - 1
    x = times[np.column_stack([starts, starts, ends])]
    y = [np.minimum.reduceat(counts, starts), np.maximum.reduceat(counts, starts), counts[ends]]
    return x.ravel(), np.column_stack(y).ravel()
