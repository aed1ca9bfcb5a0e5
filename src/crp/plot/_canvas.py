"""What the plots share: axes, colours, ticks, text and bars.

The plots widen the data's limits and leave the view to autoscaling. A fixed view would cut off
whatever else is drawn on the same axes, or on axes that share them.
"""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.colors import TABLEAU_COLORS, to_rgba_array
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike, NDArray

from crp import _checks

Floats = NDArray[np.float64]

#: Detail finer than this many steps across the axes is thinned, since no screen would show it.
RESOLUTION = 2000

#: Text properties under which a user's ``$`` is a dollar sign.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

#: The points that a line of text takes down, and a digit across.
LINE_HEIGHT, DIGIT_WIDTH = 11, 7

GREY = "0.55"

_EMPTY = "crp-empty"

# Black text shows on each of these. Grey is kept for what is not a table or a cluster.
_PALETTE = to_rgba_array(
    [name for name in TABLEAU_COLORS if name != "tab:gray"]
    + ["gold", "slateblue", "salmon", "lightseagreen", "deeppink"]
    + ["yellowgreen", "peru", "cornflowerblue", "mediumaquamarine"]
)


def axes(ax: object, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The axes to draw on. Call it after the checks, so that an error leaves no figure open."""
    if ax is None:
        from matplotlib import pyplot

        made: Axes = pyplot.figure(figsize=size, layout="constrained").add_subplot()
        made.spines[["top", "right"]].set_visible(False)
        return made
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes or None, not {described(ax)}")
    for note in [text for text in ax.texts if text.get_gid() == _EMPTY]:
        note.remove()
    return ax


def room(ax: Axes) -> Floats:
    """The width and height in points, the unit of text. A layout may yet adjust them."""
    return np.array([72 * side / ax.figure.dpi for side in (ax.bbox.width, ax.bbox.height)])


def described(value: object) -> str:
    """A wrong argument, for a message."""
    if isinstance(value, (str, int, float, list, tuple, type(None))):
        return _checks.shown(value)
    return f"an object of type {type(value).__name__}"


def nothing(ax: Axes, message: str) -> Axes:
    """Say why the axes are empty, unless something else has been drawn there."""
    if not ax.has_data():
        note = ax.text(0.5, 0.5, message, ha="center", color=GREY, transform=ax.transAxes)
        note.set_gid(_EMPTY)
    return ax


def colours(indices: ArrayLike) -> Floats:
    """A colour for each index from 0. They repeat after 18."""
    return np.asarray(_PALETTE[np.asarray(indices, np.intp) % len(_PALETTE)], np.float64)


def counted(n: float, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def name(value: object, longest: int = 40) -> str:
    """A user's value as one short line."""
    text = " ".join(str(value).split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def count_ticks(axis: Axis, most: int | Literal["auto"] = "auto") -> None:
    """Ticks at whole numbers, written as 2,500 or 250k."""
    short = EngFormatter(sep="")
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 5], min_n_ticks=1))

    def written(value: float, _: object) -> str:
        low, high = sorted(axis.get_view_interval())
        is_wide = high >= 1e4 and low < high / 2
        return short(value).replace("G", "B") if is_wide else f"{value:,.0f}"

    axis.set_major_formatter(written)


def log_axes(ax: Axes) -> None:
    """Make both axes logarithmic, once counts from 1 up have been drawn."""
    ax.set(xscale="log", yscale="log")
    # Each axis spans a power of ten at least, so that it has ticks to read.
    ax.update_datalim([(1, 1), (10, 10)])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_minor_formatter(NullFormatter())
        is_short = axis.get_data_interval()[1] <= 300
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_short else (1,)))


def legend_above(ax: Axes, handles: Sequence[Artist]) -> None:
    """A legend over the axes, where it can hide no data, in as few rows as will fit."""
    for columns in range(len(handles), 0, -1):
        legend = ax.legend(
            handles=handles,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            borderaxespad=0.3,
            borderpad=0.2,
            columnspacing=1.2,
            labelspacing=0.2,
            handlelength=1.4,
            handletextpad=0.5,
            fontsize="small",
        )
        if legend.get_window_extent().width <= 1.15 * ax.bbox.width:
            return
    # A legend wider than its axes would make the layout squeeze them to nothing.
    for text in legend.get_texts():
        text.set_text(textwrap.fill(text.get_text(), 20))


def boxes(
    ax: Axes, left: ArrayLike, right: ArrayLike, bottom: ArrayLike, top: ArrayLike, **style: Any
) -> PolyCollection:
    """Any number of rectangles as one artist."""
    corners = np.broadcast_arrays(left, bottom, left, top, right, top, right, bottom)
    vertices: Any = np.stack(corners, axis=-1).reshape(-1, 4, 2)
    collection = PolyCollection(vertices, **{"linewidths": 0, **style})
    ax.add_collection(collection)
    return collection


def run_starts(ordered: Floats, low: float, high: float) -> NDArray[np.intp]:
    """Where sorted values enter each of the narrow slices of a range, and 0."""
    starts = ordered.searchsorted(np.linspace(low, high, RESOLUTION, endpoint=False))
    return np.union1d([0], starts[starts < len(ordered)])
