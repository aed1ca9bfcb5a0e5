"""The small panels beside a mixture's clusters: their sizes, and the posterior of their number."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import MultipleLocator

from crp.plot import _canvas
from crp.plot._canvas import DIGIT_WIDTH, LINE_HEIGHT, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

STRAY_COLOUR = "0.15"


def beside(ax: Axes, n_bars: int) -> tuple[Axes, Axes]:
    """Two new axes, one above the other, in the right quarter of the place that `ax` had."""
    place, upper = ax.get_subplotspec(), float(np.clip(n_bars / 4, 0.8, 2.5))
    if place is None:
        x, y, width, height = ax.get_position().bounds
        ax.set_position((x, y, 0.65 * width, height))
        left, unit = x + 0.8 * width, 0.8 * height / (1 + upper)
        top = ax.figure.add_axes((left, y + height - upper * unit, 0.2 * width, upper * unit))
        return top, ax.figure.add_axes((left, y, 0.2 * width, unit))
    # The constrained layout makes room for the labels between them by itself.
    gap = None if ax.figure.figure.get_constrained_layout() else 0.4
    parts = place.subgridspec(
        2, 2, width_ratios=[3.5, 1], height_ratios=[upper, 1], wspace=gap, hspace=gap
    )
    ax.set_subplotspec(parts[:, 0])
    return ax.figure.add_subplot(parts[0, 1]), ax.figure.add_subplot(parts[1, 1])


def sizes(ax: Axes, counts: NDArray[np.intp], n_strays: int) -> None:
    """A bar for each cluster, which is also the key to the colours. The smallest may share one."""
    most = max(int(_canvas.room(ax)[1] / LINE_HEIGHT) - bool(n_strays), 2)
    k = len(counts) if len(counts) <= most else most - 1
    bars = [(str(c), int(counts[c]), _canvas.colours(c)) for c in range(k)]
    rest = [(f"{k}+", int(counts[k:].sum()), _canvas.GREY)] * (k < len(counts))
    strays = [("strays \N{MULTIPLICATION SIGN}", n_strays, STRAY_COLOUR)] * bool(n_strays)
    names, lengths, colours = zip(*bars, *rest, *strays, strict=True)
    drawn = ax.barh(range(len(names)), lengths, color=colours, tick_label=names)
    ax.bar_label(drawn, [f"{length:,}" for length in lengths], padding=2, size="small")
    ax.set(xticks=[], xlim=(0, 1.6 * max(lengths)), ylim=(max(len(names), 3) - 0.4, -0.6))
    ax.tick_params(length=0, labelsize="small")
    ax.spines[:].set_visible(False)
    ax.set_title("rows", size="medium")


def posterior(ax: Axes, probabilities: Floats) -> None:
    counts = np.flatnonzero(probabilities)
    _canvas.boxes(ax, counts - 0.4, counts + 0.4, 0, probabilities[counts], color=_canvas.GREY)
    ax.set(xlim=(max(counts[0] - 0.9, 0.4), counts[-1] + 0.9), ylim=(0, 1), xlabel="clusters")
    ax.set_title("posterior", size="medium")
    ax.set_ylabel("probability")
    ax.spines[["top", "right"]].set_visible(False)
    # As many ticks as fit, with one at the likeliest number.
    needed = np.ptp(ax.get_xlim()) * DIGIT_WIDTH * (len(str(counts[-1])) + 0.5)
    step = np.ceil(needed / _canvas.room(ax)[0])
    ax.xaxis.set_major_locator(MultipleLocator(step, int(probabilities.argmax())))
