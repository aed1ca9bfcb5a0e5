"""A fitted mixture: the rows by cluster, and the posterior of the number of clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MultipleLocator

from crp.plot import _canvas, _projection
from crp.plot._canvas import DIGIT_WIDTH, LINE_HEIGHT, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray

    from crp.mixture import DirichletProcessMixture

MOST_DOTS = 20_000
MOST_NUMBERED = 40


def clusters(
    mixture: DirichletProcessMixture,
    X: ArrayLike | None = None,
    ax: Axes | None = None,
    *,
    columns: Any = None,
) -> Axes:
    """The rows coloured by cluster, beside the posterior of the number of clusters.

    Each cluster has its label, if there is room, and an ellipse at two standard deviations. One
    column is a histogram. Of more than 20,000 rows, an even share of each cluster is drawn.

    Parameters
    ----------
    mixture
        A fitted `DirichletProcessMixture`.
    X
        The rows, which the mixture does not keep. Without them only its Gaussians are drawn.
    ax
        Where to draw; by default a new figure. It gives up its right quarter to the posterior.
    columns
        One or two columns, by name or position. By default, the two that best separate the
        clusters; or beyond 8 columns, Fisher's discriminant directions.
    """
    _check(mixture, X)
    major = _projection.major(mixture)
    directions, names = _projection.choose(mixture, major, columns)
    means, spreads = mixture.means_ @ directions, mixture.covariances_
    stretched = spreads @ directions if spreads.ndim == 3 else spreads[..., None] * directions
    covariances = directions.T @ stretched
    if X is None:
        labels, points = np.empty(0, np.intp), means[:0]
    else:
        labels, points = mixture.predict(X), np.asarray(X, float) @ directions

    low, high = _projection.view(points, major[labels], means[major], covariances[major])
    inside = ((points >= low) & (points <= high)).all(axis=1)
    shown = np.flatnonzero(((means >= low) & (means <= high)).all(axis=1))
    means, covariances = means[shown], covariances[shown]
    ax = _canvas.axes(ax, (7.2, 4.0))
    _posterior(_beside(ax), mixture.n_clusters_posterior_)
    if len(names) == 1:
        edges = np.linspace(low[0], high[0], int(np.clip(2 * len(points) ** 0.5, 20, 100)))
        _histogram(ax, points[:, 0], labels, edges)
        outlines = _bells(mixture.weights_[shown], means[:, 0], covariances[:, 0, 0], edges)
        low, high = np.append(low, 0), np.append(high, outlines[..., 1].max())
        names.append("density")
    else:
        _dots(ax, points[inside], labels[inside])
        outlines = _ellipses(means, covariances)
    lines = LineCollection(list(outlines), colors=_canvas.colours(shown), linewidths=1.2)
    lines.sticky_edges.y.append(low[1])
    ax.add_collection(lines, autolim=False)
    ax.update_datalim([low, high])
    ax.margins(0, 0.04)
    _number(ax, shown[:MOST_NUMBERED], outlines, (high - low) / _canvas.room(ax))
    ax.set_xlabel(names[0], **_canvas.LITERAL)
    ax.set_ylabel(names[1], **_canvas.LITERAL)
    outside = int((~inside).sum())
    note = f" ({_canvas.counted(outside, 'row')} out of view)" if outside else ""
    ax.set_title(_canvas.counted(mixture.n_clusters_, "cluster") + note, size="medium")
    return ax


def _check(mixture: object, X: object) -> None:
    from crp.mixture import DirichletProcessMixture

    if not isinstance(mixture, DirichletProcessMixture):
        advice = ": pass pipeline[-1] and pipeline[:-1].transform(X)" * hasattr(mixture, "steps")
        raise TypeError(
            f"mixture must be a DirichletProcessMixture, not {_canvas.described(mixture)}{advice}"
        )
    if not hasattr(mixture, "labels_"):
        raise ValueError("mixture must be fitted: call mixture.fit(X) first")
    if hasattr(X, "figure"):
        raise TypeError("X must be the rows, not the axes: pass those as ax=")


def _dots(ax: Axes, points: Floats, labels: NDArray[np.intp]) -> None:
    if len(points) > MOST_DOTS:
        # A rare cluster keeps about 100 rows, where an even share might leave it none.
        chances = np.maximum(MOST_DOTS / len(points), 100 / np.bincount(labels).clip(1))
        kept = np.random.default_rng(0).random(len(points)) < chances[labels]
        points, labels = points[kept], labels[kept]
    area = np.clip(8000 / max(len(points), 1), 2, 18)
    colours, is_many = _canvas.colours(labels), len(points) > 2000
    ax.scatter(points[:, 0], points[:, 1], area, colours, alpha=0.7, lw=0, rasterized=is_many)


def _ellipses(means: Floats, covariances: Floats) -> Floats:
    """The points of a rim for each cluster."""
    variances, turns = np.linalg.eigh(covariances)
    angles = np.linspace(0, 2 * np.pi, 101)
    circle = 2 * np.array([np.cos(angles), np.sin(angles)])
    rims = means[..., None] + (turns * np.sqrt(variances.clip(0))[:, None]) @ circle
    return np.asarray(rims.mT)


def _histogram(ax: Axes, values: Floats, labels: NDArray[np.intp], edges: Floats) -> None:
    """Bars of density, stacked by cluster."""
    if not len(values):
        return
    counts = np.histogram2d(labels, values, [np.arange(labels.max() + 2), edges])[0]
    heights = counts / (len(values) * (edges[1] - edges[0]))
    cluster, cell = heights.nonzero()
    tops = heights.cumsum(axis=0)[cluster, cell]
    bottoms, colours = tops - heights[cluster, cell], _canvas.colours(cluster)
    _canvas.boxes(ax, edges[cell], edges[cell + 1], bottoms, tops, facecolors=colours, alpha=0.45)


def _bells(weights: Floats, means: Floats, variances: Floats, edges: Floats) -> Floats:
    """The points of each cluster's weighted density."""
    # A bell far narrower than a bar would tower over the histogram that it describes.
    deviations = np.maximum(np.sqrt(variances), (edges[1] - edges[0]) / 4)
    z, peaks = np.linspace(-4, 4, 101), weights / (deviations * np.sqrt(2 * np.pi))
    return np.dstack(
        [means[:, None] + np.outer(deviations, z), np.outer(peaks, np.exp(-z * z / 2))]
    )


def _number(ax: Axes, labels: NDArray[np.intp], outlines: Floats, point: Floats) -> None:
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
            ax.text(x, y, str(label), ha="center", va="center", weight="bold", path_effects=halo)
            taken = np.vstack([taken, (x, y)])


def _beside(ax: Axes) -> Axes:
    """New axes in the right quarter of the place that `ax` had."""
    place = ax.get_subplotspec()
    if place is None:
        x, y, width, height = ax.get_position().bounds
        ax.set_position((x, y, 0.65 * width, height))
        return ax.figure.add_axes((x + 0.8 * width, y, 0.2 * width, height))
    # The constrained layout makes room for the labels between them by itself.
    gap = None if ax.figure.figure.get_constrained_layout() else 0.4
    halves = place.subgridspec(1, 2, width_ratios=[3.5, 1], wspace=gap)
    ax.set_subplotspec(halves[0])
    return ax.figure.add_subplot(halves[1])


def _posterior(ax: Axes, probabilities: Floats) -> None:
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
