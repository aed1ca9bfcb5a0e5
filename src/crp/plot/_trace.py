"""The dice roll, customer by customer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from crp.plot import _canvas
from crp.restaurant import Restaurant, Step

MOST_ROWS = 100
MOST_LABELLED_ROWS = 20

# A table with less than this share of the line merges with its like.
NARROW = 0.004

_MERGED = -1
_HATCHING: dict[str, Any] = {"hatch": "////", "edgecolor": "0.45"}
_NO_SEQUENCES = (Step, Restaurant, np.ndarray, str)
_STRIDES = [digit * 10**power for power in range(10) for digit in (1, 2, 5)]


def trace(steps: Step | Iterable[Step], ax: Axes | None = None) -> Axes:
    """Each customer's cumulative line, with the roll marked and the winning table in full colour.

    The notional table is hatched. Tables too narrow to see merge into grey bands, and a long
    trace is thinned evenly to at most 100 customers.

    Parameters
    ----------
    steps : Step or iterable of Step
        What `Restaurant.trace` returned, or a part of it.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on. The figure is neither shown nor saved.

    Raises
    ------
    TypeError
        If `steps` holds anything but steps, or `ax` is not one Axes.

    See Also
    --------
    crp.Restaurant.trace : Seats customers and records their rolls.

    Examples
    --------
    >>> trace(Restaurant(rng=42).trace(8)).get_xlabel()
    'cumulative probability'
    """
    every = _checked(steps)
    stride = next(s for s in _STRIDES if len(every) // s <= MOST_ROWS)
    shown = every[stride - 1 :: stride]
    ax = _canvas.axes(ax, (6.4, min(1.2 + 0.32 * max(len(shown), 2), 6.0)))
    thinned = f" (1 in {stride:,})" if stride > 1 else ""
    ax.set(xlabel="cumulative probability", ylabel="customer" + thinned)
    if not shown:
        return _canvas.nothing(ax, "no customers")

    width, height = _canvas.room(ax)
    is_labelled = len(shown) <= min(MOST_LABELLED_ROWS, height / _canvas.LINE_HEIGHT)
    half = 0.3 if is_labelled else stride / 2
    pieces = [_pieces(step) for step in shown]
    rows = shown[0].customer + stride * np.arange(len(shown))
    lengths = [piece.shape[1] for piece in pieces]
    row = rows.repeat(lengths)
    left, right, number = np.concatenate(pieces, axis=1)
    table = number.astype(int)
    won = table == np.repeat([0 if step.opened else step.table for step in shown], lengths)

    fills = _canvas.colours(table - 1)
    fills[table <= 0, :3] = 0.65
    fills[:, 3] = np.where(won, 0.9, 0.35)
    fills[(table == 0) & ~won, 3] = 0
    real, corners = table != 0, np.array([left, right, row - half, row + half])
    gaps: dict[str, Any] = {
        "edgecolors": ax.get_facecolor(),
        "linewidths": 0.6 if is_labelled else 0,
    }
    _canvas.boxes(ax, *corners[:, real], facecolors=fills[real], **gaps)
    hatching = {**_HATCHING, "linewidth": 0.6 * is_labelled}
    _canvas.boxes(ax, *corners[:, ~real], facecolors=fills[~real], **hatching)
    (rolls,) = ax.plot(
        [step.roll for step in shown],
        rows - half if is_labelled else rows,
        "v" if is_labelled else "o",
        markersize=6 if is_labelled else 2.5,
        color=ax.xaxis.label.get_color(),
        clip_on=False,
        label="roll",
    )

    ax.set_xlim(0, 1)
    ax.update_datalim([(0, rows[0] - 0.6 * stride), (0, rows[-1] + 0.5 * stride)])
    ax.margins(y=0)
    ax.yaxis.set_inverted(True)
    if rows.tolist() == [step.customer for step in shown]:
        _canvas.count_ticks(ax.yaxis, MOST_LABELLED_ROWS + 1 if is_labelled else "auto")
    else:
        some = slice(None, None, 1 if is_labelled else 10)
        ax.set_yticks(rows[some], [f"{step.customer:,}" for step in shown[some]])
    if is_labelled:
        for i in np.flatnonzero(table > 0).tolist():
            if (right[i] - left[i]) * width > _canvas.DIGIT_WIDTH * len(str(table[i])) + 1:
                middle = (left[i] + right[i]) / 2
                ax.text(middle, row[i] + 0.04, str(table[i]), ha="center", va="center", size=8)
        for y, step in zip(rows.tolist(), shown, strict=True):
            outcome = f"{'opens' if step.opened else 'joins'} {step.table}"
            weight = "bold" if step.opened else "normal"
            ax.text(1.015, y, outcome, va="center", size="small", weight=weight)

    handles: list[Artist] = [rolls]
    if 0 in table:
        handles.append(Patch(facecolor="none", label="notional table: a new one", **hatching))
    if _MERGED in table:
        handles.append(Patch(color="0.65", alpha=0.35, linewidth=0, label="many narrow tables"))
    _canvas.legend_above(ax, handles)
    return ax


def _checked(steps: Any) -> list[Step]:
    is_many = isinstance(steps, Iterable) and not isinstance(steps, _NO_SEQUENCES)
    listed = list(steps) if is_many else [steps]
    if all(isinstance(step, Step) for step in listed):
        return listed
    raise TypeError(
        f"steps must be what restaurant.trace(n) returns, not {_canvas.described(steps)}"
    )


def _pieces(step: Step) -> _canvas.Floats:
    """The left end, right end and table of each visible piece of a line, as three rows."""
    edges = np.concatenate([[0], step.cumulative])
    widths = np.diff(edges)
    table = np.flatnonzero(widths > 0)
    is_apart = (widths[table] >= NARROW) | (table == 0)
    is_first = is_apart | np.concatenate([[True], is_apart[:-1]])
    first = table[is_first]
    ends = np.append(edges[first[1:]], edges[-1])
    return np.array([edges[first], ends, np.where(is_apart[is_first], first, _MERGED)])
