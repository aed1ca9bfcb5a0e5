"""What a picture of a mixture holds: the rows and the clusters on its axes, and its box."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from crp.mixture import _contrasts
from crp.mixture._types import Flags, Floats, Indices, members_of
from crp.plot import _projection
from crp.plot._projection import Axis, Levels, Plain, Rows

if TYPE_CHECKING:
    from crp.mixture import DirichletProcessMixture

#: The given rows choose the view if they have so many of each cluster, or all that it had. If not,
#: so many rows are drawn from the model to do it, or fewer of about so many cells.
FEWEST_GUIDING, DRAWN_ROWS, DRAWN_CELLS = 20, 20_000, 2**21

#: A cluster of fewer rows does not widen the view.
FEWEST_ROWS = 3

#: The bulk is the largest clusters, with this share of the rows. Far is so many times its width.
BULK, FAR = 0.9, 20


@dataclass(frozen=True)
class Scene:
    """Places are as on paper: on a logarithmic axis, they are not yet in the data's units."""

    axes: list[Axis]
    points: Floats  #: the given rows, with NaN in their gaps
    labels: Indices
    means: Floats  #: NaN for a cluster that has no rows to show
    covariances: Floats
    low: Floats  #: the corners of the view
    high: Floats

    def holds(self, points: Floats) -> Flags:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))

    def in_units(self, places: Floats) -> Floats:
        """The last dimension has a place along each axis."""
        values = np.array(places)
        for i, axis in enumerate(self.axes):
            if isinstance(axis, Plain) and axis.knee:
                values[..., i] = axis.knee * np.sinh(values[..., i])
        return values


def _guide(mixture: DirichletProcessMixture, rows: Rows, sizes: Indices) -> Rows:
    """Some rows of each cluster."""
    k, d = len(sizes), mixture.n_features_in_
    if (np.bincount(rows.labels + 1, minlength=k + 1)[1:] < sizes.clip(1, FEWEST_GUIDING)).any():
        n = int(np.clip(DRAWN_CELLS // d, 200, DRAWN_ROWS))
        rows = Rows(*mixture._posterior.sample(n, np.random.default_rng(0)))
    kept = _contrasts.sample(rows.labels, k, min(d, 32))
    return Rows(rows.values[kept], rows.labels[kept])


def _own_moments(
    mixture: DirichletProcessMixture, axes: list[Axis]
) -> tuple[Floats, Floats] | None:
    """The mixture's own means and covariances, if it has them for these axes."""
    columns = [axis.column for axis in axes if isinstance(axis, Plain) and not axis.knee]
    if len(columns) < len(axes) or not mixture.numeric_features_[columns].all():
        return None
    j, spreads = mixture.numeric_features_.cumsum()[columns] - 1, mixture.covariances_
    if spreads.ndim == 3:
        return mixture.means_[:, j], spreads[:, j[:, None], j]
    return mixture.means_[:, j], spreads[:, j, None] * (j[:, None] == j)


def _extents(points: Floats, labels: Indices, k: int) -> tuple[Floats, Floats, Floats]:
    """The mean, covariance and two corners of each cluster's rows, without its own wild ones."""
    d = points.shape[1]
    means, covariances = np.full((k, d), np.nan), np.zeros((k, d, d))
    corners = np.full((2, k, d), np.nan)
    for c, members in enumerate(members_of(labels, k)):
        own = points[members][np.isfinite(points[members]).all(axis=1)]
        if len(own):
            low, high = np.quantile(own, [0.05, 0.95], axis=0, method="nearest")
            reach = np.where(high > low, 2 * (high - low), np.inf)
            own = own[((own >= low - reach) & (own <= high + reach)).all(axis=1)]
            means[c], corners[:, c] = own.mean(axis=0), (own.min(axis=0), own.max(axis=0))
            covariances[c] = np.cov(own.T, ddof=int(len(own) > 1))
    return means, covariances, corners


def _box(corners: Floats, sizes: Indices, points: Floats) -> tuple[Floats, Floats]:
    """Around the clusters, but for tiny ones and a few far from the bulk; and the rows nearby."""
    known = np.isfinite(corners).all(axis=(0, 2))
    if not known.any():
        raise ValueError("no row has both of these columns: choose others with columns=")
    (lows, highs), sizes = corners[:, known], sizes[known]
    is_bulk = sizes.cumsum() - sizes <= BULK * sizes.sum()
    low, high = lows[is_bulk].min(axis=0), highs[is_bulk].max(axis=0)
    reach = np.where(high > low, FAR * (high - low), np.inf)
    is_near = ((highs >= low - reach) & (lows <= high + reach)).all(axis=1)
    is_major = is_near & (sizes >= min(FEWEST_ROWS, sizes[0]))
    low, high = lows[is_major].min(axis=0), highs[is_major].max(axis=0)
    reach = (high - low) / 3
    near = points[((points >= low - reach) & (points <= high + reach)).all(axis=1)]
    low, high = np.vstack([low, near]).min(axis=0), np.vstack([high, near]).max(axis=0)
    is_flat = high - low <= 1e-12 * abs(high)
    margin = np.where(is_flat, 0.05 * abs(high) + 0.5, 0.04 * (high - low))
    return low - margin, high + margin


def compose(mixture: DirichletProcessMixture, X: object, columns: Any) -> Scene:
    rows = Rows(np.empty((0, mixture.n_features_in_)), np.empty(0, np.intp))
    if X is not None:
        values = mixture._read(X)[1]
        rows = Rows(values, mixture._posterior.labels(values))
    k = mixture.n_clusters_
    sizes = np.bincount(mixture.labels_ + 1, minlength=k + 1)[1:]
    guide = _guide(mixture, rows, sizes)
    axes = _projection.choose(mixture, guide, columns)

    def placed(values: Floats) -> Floats:
        places = [axis.places(values) for axis in axes] if len(values) else []
        return np.reshape(places, (len(axes), len(values))).T

    points = placed(rows.values)
    means, covariances, corners = _extents(placed(guide.values), guide.labels, k)
    if own := _own_moments(mixture, axes):
        # A wild cell widens the mixture's covariance, until its outline says nothing of the rest.
        spreads = [each.diagonal(axis1=1, axis2=2) for each in (own[1], covariances)]
        tame = (spreads[0] <= 1.5 * spreads[1]).all(axis=1) | np.isnan(means).any(axis=1)
        means[tame], covariances[tame] = own[0][tame], own[1][tame]
    reach = 2 * np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    corners = np.array([np.fmin(corners[0], means - reach), np.fmax(corners[1], means + reach)])
    low, high = _box(corners, sizes, points)
    for i, axis in enumerate(axes):
        if isinstance(axis, Levels):
            low[i], high[i] = -0.5, len(axis.ticks) - 0.5
    return Scene(axes, points, rows.labels, means, covariances, low, high)
