"""A fitted mixture: every cluster against the columns that tell them apart."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

import crp
from crp import _checks
from crp.plot import _canvas, _fitted
from crp.plot._canvas import DIGIT_WIDTH, LINE_HEIGHT, Floats

MOST_CLUSTERS = 20

#: A category gets lines for up to so many levels: each the one that some cluster leans most
#: to or from, and at least so far.
MOST_LEVELS, LEAST_LEAN = 3, 0.2

# Without its darkest ends, so that black text shows on every cell.
_COLOURS = ListedColormap(colormaps["RdBu_r"](np.linspace(0.15, 0.85, 255)))


@dataclass(frozen=True)
class _Line:
    name: str
    texts: list[str]  #: for each cluster, and then for all rows
    leans: Floats


def _lines(mixture: crp.mixture.DirichletProcessMixture, k: int, most: int) -> list[_Line]:
    from crp.mixture import _wording
    from crp.plot._projection import column_name

    lines = []
    columns = mixture._profile["columns"][:most]
    for column in sorted(columns, key=lambda c: -mixture.feature_importances_[c["column"]]):
        name, reading = (
            column_name(mixture, column["column"], 30),
            mixture._layout[column["column"]],
        )
        typical, leans = column["typical"][:, np.r_[:k, -1]].tolist(), column["leans"][:, :k]
        if not column["levels"]:
            lines.append(_Line(name, _wording.scale(typical[0], reading), leans[0]))
            continue
        levels = [_wording.level(level, reading) for level in column["levels"]]
        if len(levels) == 2:  # One says it all; and "yes", "True" and "1" sort last.
            shown = [levels.index(max(levels))]
        else:
            strongest = abs(leans).argmax(axis=0)[abs(leans).max(axis=0) >= LEAST_LEAN]
            shown = np.unique(strongest)[:MOST_LEVELS].tolist() or [0]
        for i in sorted(shown, key=levels.__getitem__):
            texts = [_wording.percent(share) for share in typical[i]]
            lines.append(_Line(f"{name} = {_wording.line(levels[i], 20)}", texts, leans[i]))
    return lines


def profiles(
    mixture: crp.mixture.DirichletProcessMixture, ax: Axes | None = None, *, max_columns: int = 10
) -> Axes:
    """Every cluster against the columns that tell the clusters apart, as a coloured table.

    A cell holds a cluster's median, or its share of rows with one level of a category. It is red
    where the cluster lies above all rows together, and blue where below. The most telling column
    is on top, and the 20 largest clusters are drawn.

    Parameters
    ----------
    mixture : DirichletProcessMixture
        A fitted one.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure that fits the table. In small axes the cells lose
        their text.
    max_columns : int, default 10
        The most columns to draw, from 1 to 40. A category takes up to three lines.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    TypeError, ValueError
        If the mixture is not a fitted one, or ``max_columns`` is no whole number in that range.

    See Also
    --------
    clusters : The rows themselves.
    crp.mixture.DirichletProcessMixture.describe : Each cluster's own marks, as text.
    """
    _fitted.check(mixture)
    from crp.mixture._profile import MOST_COLUMNS

    most = _checks.whole("max_columns", max_columns, 1, MOST_COLUMNS)
    k = min(mixture.n_clusters_, MOST_CLUSTERS)
    lines = _lines(mixture, k, most)
    sizes = np.bincount(mixture.labels_ + 1, minlength=k + 1)[1:]
    counts = [f"({size:,})" for size in [*sizes[:k], sizes.sum()]]
    widest = max(len(text) for texts in [counts, *(x.texts for x in lines)] for text in texts)
    cell = np.array([0.85 * DIGIT_WIDTH * widest + 6, 1.7 * LINE_HEIGHT])
    margin = 0.85 * DIGIT_WIDTH * max((len(line.name) for line in lines), default=0) + 110
    size = np.maximum((cell * (k + 1, len(lines)) + (margin, 75)) / 72, (5.5, 2.4))
    is_own_figure, ax = ax is None, _canvas.axes(ax, (size[0], size[1]))
    ax.set(xlabel="cluster (rows)", ylabel="column")
    if not lines:
        ax.set(xticks=[], yticks=[])
        return _canvas.nothing(ax, "one cluster, so no column tells clusters apart")

    shading = ScalarMappable(Normalize(-1, 1), _COLOURS)
    y, x = np.indices((len(lines), k)).reshape(2, -1)
    colours = shading.to_rgba(np.concatenate([line.leans for line in lines]))
    _canvas.boxes(
        ax, x - 0.5, x + 0.5, y - 0.5, y + 0.5, facecolors=colours, edgecolors="w", linewidths=1
    )
    ax.update_datalim([(k + 0.5, 0)])
    ax.margins(0)
    ax.yaxis.set_inverted(True)
    bar = ax.figure.colorbar(shading, ax=ax, ticks=[-1, 0, 1], aspect=25, fraction=0.05, pad=0.02)
    bar.set_ticklabels(["lower,\nrarer", "as in all", "higher,\ncommoner"], size="small")
    bar.ax.spines[:].set_visible(False)

    needed = cell * (k + 1, 0.6 * len(lines))
    has_room = is_own_figure or (_canvas.room(ax) >= needed).all()
    for row, line in enumerate(lines if has_room else []):
        for place, text in enumerate(line.texts):
            colour = "black" if place < k else None
            ax.text(place, row, text, ha="center", va="center", size="small", color=colour)
    ticks = [*map(str, range(k)), "all"]
    if has_room:
        ticks = [f"{tick}\n{count}" for tick, count in zip(ticks, counts, strict=True)]
    ax.set_xticks(range(k + 1), ticks, size="small")
    ax.set_yticks(range(len(lines)), [x.name for x in lines], size="small", **_canvas.LITERAL)
    ax.set_xlabel("cluster (rows)" if has_room else "cluster")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    shown = f"the {k} largest of " * (k < len(sizes)) + _canvas.counted(len(sizes), "cluster")
    kinds = {"shares" if x["levels"] else "medians" for x in mixture._profile["columns"][:most]}
    ax.set_title(f"{' and '.join(sorted(kinds))} in {shown}", size="medium")
    return ax
