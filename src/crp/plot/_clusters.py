"""A fitted mixture: its rows, by cluster."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.patheffects import withStroke
from matplotlib.ticker import SymmetricalLogLocator

import crp
from crp.plot import _canvas, _fitted, _panels
from crp.plot._canvas import DIGIT_WIDTH, LINE_HEIGHT, Floats

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from crp.plot._scene import Scene

MOST_DOTS = 20_000
MOST_NUMBERED = 40

#: In days from 1970, well within the years 1 to 9999 that Matplotlib can write.
CALENDAR = -600_000, 2_500_000


def clusters(
    mixture: crp.mixture.DirichletProcessMixture,
    X: object = None,
    ax: Axes | None = None,
    *,
    columns: Any = None,
) -> Axes:
    """The rows coloured by cluster, beside the clusters' sizes and the posterior of their number.

    Each cluster has its label, if there is room, and an ellipse at two standard deviations. Strays
    are crosses, and far ones are arrowheads at the edge. One column is a histogram, and a category
    has a strip for each level. Of more than 20,000 rows, an even share of each cluster is drawn.

    Parameters
    ----------
    mixture : DirichletProcessMixture
        A fitted one.
    X : array-like or data frame of shape (n_samples, n_features_in_), optional
        The rows, which the mixture does not keep. Without them only the outlines are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure. It gives up its right quarter to the small panels.
    columns : str, int or a pair of them, optional
        One or two columns, by name or position. By default, the two that best tell the clusters
        apart; or Fisher's discriminant directions, if those do clearly better.

    Returns
    -------
    matplotlib.axes.Axes
        Those of the rows.

    Raises
    ------
    TypeError, ValueError
        If the mixture is not a fitted one, ``X`` has other columns than it, or ``columns`` names
        one that is not there or cannot be drawn.

    See Also
    --------
    profiles : The clusters against all their telling columns.
    """
    _fitted.check(mixture)
    if isinstance(X, Artist):
        raise TypeError("X must be the rows, not the axes: pass those as ax=")
    # These need scikit-learn, which the other plots do without.
    from crp.plot import _projection, _scene

    scene = _scene.compose(mixture, X, columns)
    k, points, labels = mixture.n_clusters_, scene.points, scene.labels
    low, high = scene.low, scene.high
    has_gap, inside = np.isnan(points).any(axis=1), scene.holds(points)
    shown = np.flatnonzero(scene.holds(scene.means))
    means, covariances = scene.means[shown], scene.covariances[shown]
    has_strips = any(isinstance(axis, _projection.Levels) for axis in scene.axes)
    counts = np.bincount((mixture.labels_ if X is None else labels) + 1, minlength=k + 1)

    ax = _canvas.axes(ax, (7.6, 4.4))
    upper, lower = _panels.beside(ax, k + bool(counts[0]))
    _panels.sizes(upper, counts[1:], int(counts[0]))
    _panels.posterior(lower, mixture.n_clusters_posterior_)
    if len(scene.axes) == 1:
        bins = high[0] - low[0] if has_strips else np.clip(2 * len(points) ** 0.5, 20, 100)
        edges = np.linspace(low[0], high[0], int(bins) + 1)
        seated = ~has_gap & (labels >= 0)
        top = _histogram(ax, points[seated, 0], labels[seated], edges, 0.1 * has_strips)
        outlines = _bells(mixture.weights_[shown], means[:, 0], covariances[:, 0, 0], edges)
        top = top if has_strips and top else max(top, outlines[..., 1].max(initial=0))
        low, high, points = np.r_[low, 0], np.r_[high, top], np.c_[points, np.zeros(len(points))]
        ax.set_ylabel("share" if has_strips else "density")
    else:
        seated = inside & (labels >= 0)
        _dots(ax, scene.in_units(points[seated]), labels[seated])
        outlines = _ellipses(means, covariances)
    lines = LineCollection(
        list(scene.in_units(outlines)), colors=_canvas.colours(shown), linewidths=1.2
    )
    # Around rows that are strewn over strips, an outline is only a last resort.
    lines.set_visible(X is None or not has_strips)
    lines.sticky_edges.y.append(low[1])
    ax.add_collection(lines, autolim=False)
    _strays(ax, scene.in_units(points[inside & (labels < 0)]))
    _arrows(ax, scene, points[~inside & ~has_gap], labels[~inside & ~has_gap], low, high)
    ax.update_datalim(scene.in_units(np.array([low, high])))
    ax.margins(0, 0.04 * (len(scene.axes) == 1))
    if not has_strips or X is None:
        _number(ax, scene, shown[:MOST_NUMBERED], outlines, (high - low) / _canvas.room(ax))
    _name_axes(ax, scene)
    left_out = {"out of view": int((~inside & ~has_gap).sum()), "with gaps": int(has_gap.sum())}
    notes = [f"{_canvas.counted(n, 'row')} {why}" for why, n in left_out.items() if n]
    if has_gap.any():
        notes[-1] += " not drawn"
    # Two notes on one line would run into the panels' titles.
    note = " (" + ",\n".join(notes) + ")" if notes else ""
    ax.set_title(_canvas.counted(k, "cluster") + note, size="medium")
    return ax


def _name_axes(ax: Axes, scene: Scene) -> None:
    from crp.plot._projection import Levels, Plain

    for axis, shown, low, high in zip(
        (ax.xaxis, ax.yaxis), scene.axes, scene.low, scene.high, strict=False
    ):
        axis.set_label_text(shown.name, **_canvas.LITERAL)
        if isinstance(shown, Levels):
            needed = DIGIT_WIDTH * len(shown.ticks) * max(map(len, shown.ticks))
            is_crowded = axis is ax.xaxis and needed > _canvas.room(ax)[0]
            slant: dict[str, Any] = (
                {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
            )
            axis.set_ticks(range(len(shown.ticks)), shown.ticks, **slant, **_canvas.LITERAL)
        elif isinstance(shown, Plain) and shown.knee:
            set_scale = ax.set_xscale if axis is ax.xaxis else ax.set_yscale
            set_scale("asinh", linear_width=shown.knee)
            powers = SymmetricalLogLocator(linthresh=5 * shown.knee, base=10)
            powers.set_params(numticks=5)
            axis.set_major_locator(powers)
            axis.set_major_formatter("{x:,.10g}")
        elif isinstance(shown, Plain) and shown.kind == "date":
            if CALENDAR[0] < low and high < CALENDAR[1]:
                locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
                axis.set_major_locator(locator)
                axis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
            else:
                axis.set_major_formatter(lambda day, _: f"{1970 + day / 365.2425:.0f}")


def _thinned(labels: NDArray[np.intp], most: int) -> NDArray[np.bool_]:
    """About so many rows. A rare label keeps about 100, where an even share might leave it none."""
    chances = np.maximum(most / max(len(labels), 1), 100 / np.bincount(labels + 1).clip(1))
    return np.asarray(np.random.default_rng(0).random(len(labels)) < chances[labels + 1])


def _dots(ax: Axes, points: Floats, labels: NDArray[np.intp]) -> None:
    kept = _thinned(labels, MOST_DOTS)
    points, labels = points[kept], labels[kept]
    area = np.clip(8000 / max(len(points), 1), 2, 18)
    colours, is_many = _canvas.colours(labels), len(points) > 2000
    ax.scatter(points[:, 0], points[:, 1], area, colours, alpha=0.7, lw=0, rasterized=is_many)


def _strays(ax: Axes, points: Floats) -> None:
    if len(points):
        x, y = points[:: -(-10 * len(points) // MOST_DOTS)].T
        ax.plot(x, y, "x", color=_panels.STRAY_COLOUR, markersize=4.5, clip_on=False, gid="strays")


def _arrows(
    ax: Axes, scene: Scene, points: Floats, labels: NDArray[np.intp], low: Floats, high: Floats
) -> None:
    """Rows beyond the view, at the edge that they crossed."""
    kept = _thinned(labels, MOST_DOTS // 10)
    points, labels = points[kept], labels[kept]
    colours = np.where(labels[:, None] < 0, to_rgba(_panels.STRAY_COLOUR), _canvas.colours(labels))
    sides, inset = np.hstack([points < low, points > high]).argmax(axis=1), (high - low) / 80
    for side in np.unique(sides):
        x, y = scene.in_units(points[sides == side].clip(low + inset, high - inset)).T
        ax.scatter(
            x, y, 24, colours[sides == side], marker="<v>^"[side], lw=0, clip_on=False, zorder=3
        )


def _ellipses(means: Floats, covariances: Floats) -> Floats:
    """The points of a rim for each cluster."""
    variances, turns = np.linalg.eigh(covariances)
    angles = np.linspace(0, 2 * np.pi, 101)
    circle = 2 * np.array([np.cos(angles), np.sin(angles)])
    rims = means[..., None] + (turns * np.sqrt(variances.clip(0))[:, None]) @ circle
    return np.asarray(rims.mT)


def _histogram(
    ax: Axes, values: Floats, labels: NDArray[np.intp], edges: Floats, pad: float
) -> float:
    """Bars of density, stacked by cluster. Returns the height of the tallest."""
    if not len(values):
        return 0
    counts = np.histogram2d(labels, values, [np.arange(labels.max() + 2), edges])[0]
    heights = counts / (len(values) * (edges[1] - edges[0]))
    cluster, cell = heights.nonzero()
    tops = heights.cumsum(axis=0)[cluster, cell]
    bottoms, colours = tops - heights[cluster, cell], _canvas.colours(cluster)
    _canvas.boxes(
        ax, edges[cell] + pad, edges[cell + 1] - pad, bottoms, tops, facecolors=colours, alpha=0.45
    )
    return float(tops.max(initial=0))


def _bells(weights: Floats, means: Floats, variances: Floats, edges: Floats) -> Floats:
    """The points of each cluster's weighted density."""
    # A bell far narrower than a bar would tower over the histogram that it describes.
    deviations = np.maximum(np.sqrt(variances), (edges[1] - edges[0]) / 4)
    z, peaks = np.linspace(-4, 4, 101), weights / (deviations * np.sqrt(2 * np.pi))
    return np.dstack(
        [means[:, None] + np.outer(deviations, z), np.outer(peaks, np.exp(-z * z / 2))]
    )


def _number(
    ax: Axes, scene: Scene, labels: NDArray[np.intp], outlines: Floats, point: Floats
) -> None:
    """Label each outline in its middle, or on top if that would hide it. Larger clusters go first.

    `point` is the size of a typographic point along each axis.
    """
    halo = [withStroke(linewidth=3, foreground=ax.get_facecolor())]
    taken = np.empty((0, 2))
    for label, outline in zip(labels, outlines, strict=False):
        low, high = outline.min(axis=0), outline.max(axis=0)
        (x, y), size = (low + high) / 2, (DIGIT_WIDTH * (len(str(label)) + 1), LINE_HEIGHT)
        if ((high - low) / point).max() < 2 * LINE_HEIGHT:
            y = high[1] + 0.6 * LINE_HEIGHT * point[1]
        if (abs(taken - (x, y)) / point > size).any(axis=1).all():
            across, up = scene.in_units(np.array([x, y]))
            ax.text(
                across, up, str(label), ha="center", va="center", weight="bold", path_effects=halo
            )
            taken = np.vstack([taken, (x, y)])
