"""A fitted mixture: the rows by cluster, and the posterior of the number of clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from crp.plot import _canvas, _projection
from crp.plot._canvas import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike, NDArray

    from crp.mixture import DirichletProcessMixture

MOST_DOTS = 20_000
MOST_NUMBERED = 40

# A cluster of fewer rows is a stray: it may lie outside the view.
FEWEST_ROWS = 3


def clusters(
    mixture: DirichletProcessMixture,
    X: ArrayLike | None = None,
    ax: Axes | None = None,
    *,
    columns: Any = None,
) -> Axes:
    """The rows coloured by cluster, beside the posterior of the number of clusters.

    Each cluster has its label at its mean and an ellipse at two standard deviations. One column
    is drawn as a histogram. Of more than 20,000 rows, an even share of each cluster is drawn.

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
    major = np.bincount(mixture.labels_, minlength=mixture.n_clusters_) >= FEWEST_ROWS
    major |= not major.any()
    directions, names = _projection.choose(mixture, major, columns)
    means, spreads = mixture.means_ @ directions, mixture.covariances_
    stretched = spreads @ directions if spreads.ndim == 3 else spreads[..., None] * directions
    covariances = directions.T @ stretched
    if X is None:
        labels, points = np.empty(0, np.intp), means[:0]
    else:
        labels, points = mixture.predict(X), np.asarray(X, float) @ directions

    low, high = _view(points, major[labels], means[major], covariances[major])
    outside = int(((points < low) | (points > high)).any(axis=1).sum())
    ax = _canvas.axes(ax, (7.2, 4.0))
    if len(names) == 1:
        edges = np.linspace(low[0], high[0], int(np.clip(2 * len(points) ** 0.5, 20, 100)))
        _histogram(ax, points[:, 0], labels, edges)
        anchors = _bells(ax, mixture.weights_, means[:, 0], covariances[:, 0, 0], edges)
        ax.autoscale_view()
        ax.set(ylabel="density", ylim=(0, None))
    else:
        _dots(ax, points, labels)
        _ellipses(ax, means, covariances)
        anchors = means
        ax.set_ylim(low[1], high[1])
        ax.set_ylabel(names[1], **_canvas.LITERAL)
    ax.set_xlim(low[0], high[0])
    ax.set_xlabel(names[0], **_canvas.LITERAL)
    halo = [withStroke(linewidth=3, foreground=ax.get_facecolor())]
    for k, (x, y) in enumerate(anchors[:MOST_NUMBERED]):
        ax.annotate(str(k), (x, y), ha="center", va="center", weight="bold", path_effects=halo)
    note = f" ({_canvas.counted(outside, 'row')} out of view)" if outside else ""
    ax.set_title(_canvas.counted(mixture.n_clusters_, "cluster") + note, size="medium")
    _posterior(_beside(ax), mixture.n_clusters_posterior_)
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


def _view(
    points: Floats, is_major: NDArray[np.bool_], means: Floats, covariances: Floats
) -> tuple[Floats, Floats]:
    """The corners of a box around the major clusters, and any stray that is near them."""
    reach = 2.5 * np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    kept = np.concatenate([means - reach, means + reach, points[is_major]])
    low, high = kept.min(axis=0), kept.max(axis=0)
    strays = points[~is_major]
    near = strays[((strays > 2 * low - high) & (strays < 2 * high - low)).all(axis=1)]
    kept = np.vstack([low, high, near])
    low, high = kept.min(axis=0), kept.max(axis=0)
    margin = np.where(high - low > 1e-12 * abs(high), 0.03 * (high - low), 0.05 * abs(high) + 0.5)
    return low - margin, high + margin


def _dots(ax: Axes, points: Floats, labels: NDArray[np.intp]) -> None:
    if len(points) > MOST_DOTS:
        # A rare cluster keeps about 100 rows, where an even share might leave it none.
        chances = np.maximum(MOST_DOTS / len(points), 100 / np.bincount(labels).clip(1))
        kept = np.random.default_rng(0).random(len(points)) < chances[labels]
        points, labels = points[kept], labels[kept]
    area = np.clip(8000 / max(len(points), 1), 2, 18)
    colours, is_many = _canvas.colours(labels), len(points) > 2000
    ax.scatter(points[:, 0], points[:, 1], area, colours, alpha=0.7, lw=0, rasterized=is_many)


def _ellipses(ax: Axes, means: Floats, covariances: Floats) -> None:
    variances, turns = np.linalg.eigh(covariances)
    angles = np.linspace(0, 2 * np.pi, 101)
    circle = 2 * np.array([np.cos(angles), np.sin(angles)])
    rims = means[..., None] + (turns * np.sqrt(variances.clip(0))[:, None]) @ circle
    colours = _canvas.colours(range(len(means)))
    ax.add_collection(LineCollection(list(rims.mT), colors=colours, linewidths=1.2))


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


def _bells(ax: Axes, weights: Floats, means: Floats, variances: Floats, edges: Floats) -> Floats:
    """Draw each cluster's weighted density, and return a point under each for its label."""
    # A bell far narrower than a bar would tower over the histogram that it describes.
    deviations = np.maximum(np.sqrt(variances), (edges[1] - edges[0]) / 4)
    z, peaks = np.linspace(-4, 4, 101), weights / (deviations * np.sqrt(2 * np.pi))
    curves = np.dstack(
        [means[:, None] + np.outer(deviations, z), np.outer(peaks, np.exp(-z * z / 2))]
    )
    ax.add_collection(LineCollection(list(curves), colors=_canvas.colours(range(len(means)))))
    return np.column_stack([means, np.maximum(peaks / 2, peaks.max() / 20)])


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
    _canvas.count_ticks(ax.xaxis, 5)
