"""Where a mixture's clusters are best seen: along which directions, and within what box."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _checks
from crp.plot import _canvas
from crp.plot._canvas import Floats

# Beyond this many columns, two of them seldom show what the mixture saw.
MOST_PLAIN_COLUMNS = 8

FEWEST_ROWS = 3

# The bulk is the largest clusters, with this share of the rows. Far is so many times its width.
BULK, FAR = 0.9, 20


def _reach(spreads: Floats) -> Floats:
    """How far each cluster extends from its mean, by its covariance or the diagonal of that."""
    return 2.5 * np.sqrt(spreads.diagonal(axis1=1, axis2=2) if spreads.ndim == 3 else spreads)


def major(mixture: Any) -> NDArray[np.bool_]:
    """Which clusters decide the view: not a row or two, nor a few that lie far from the bulk."""
    means, reach, weights = mixture.means_, _reach(mixture.covariances_), mixture.weights_
    is_bulk = weights.cumsum() - weights < BULK
    low, high = (means - reach)[is_bulk].min(axis=0), (means + reach)[is_bulk].max(axis=0)
    is_near = (abs(means - (low + high) / 2) <= FAR * (high - low)).all(axis=1)
    is_major = is_near & (np.bincount(mixture.labels_, minlength=len(means)) >= FEWEST_ROWS)
    return np.asarray(is_major | (not is_major.any()))


def choose(mixture: Any, major: Any, columns: Any) -> tuple[Floats, list[str]]:
    """A matrix of columns by directions, and the directions' names.

    Only the clusters in the mask `major` have a say, so that one wild row does not choose the view.
    """
    d = mixture.n_features_in_
    names = list(getattr(mixture, "feature_names_in_", []))
    discriminants = np.empty((0, d))
    if columns is not None:
        picks = _positions(columns, names, d)
    elif d <= 2:
        picks = list(range(d))
    else:
        between, within = _spreads(mixture, major)
        variances = within if within.ndim == 1 else within.diagonal()
        # A constant column has no spread to divide by, and nothing to show.
        scales = np.sqrt(np.where(variances > 0, variances, np.inf))
        merit = np.where(variances > 0, ((between / scales) ** 2).sum(axis=0), -1)
        if d > MOST_PLAIN_COLUMNS:
            discriminants = _discriminants(between, within, scales)
        picks = sorted((-merit).argsort(stable=True)[: 2 - len(discriminants)].tolist())
    directions = np.vstack([discriminants, np.arange(d) == np.array(picks, int)[:, None]])
    labels = [f"discriminant {i + 1} (from {d:,} columns)" for i in range(len(discriminants))]
    labels += [_canvas.name(names[i], 60) if names else f"column {i}" for i in picks]
    return directions.T, labels


def view(
    points: Floats, is_major: NDArray[np.bool_], means: Floats, covariances: Floats
) -> tuple[Floats, Floats]:
    """The corners of a box around the major clusters, and any other row that is near them."""
    reach = _reach(covariances)
    kept = np.concatenate([means - reach, means + reach, points[is_major]])
    low, high = kept.min(axis=0), kept.max(axis=0)
    strays = points[~is_major]
    near = strays[((strays > 2 * low - high) & (strays < 2 * high - low)).all(axis=1)]
    kept = np.vstack([low, high, near])
    low, high = kept.min(axis=0), kept.max(axis=0)
    is_flat = high - low <= 1e-12 * abs(high)
    if len(points) > 1:
        # The mixture gives a constant column a token width, which is nothing to zoom in on.
        is_flat |= np.ptp(points, axis=0) == 0
    margin = np.where(is_flat, 0.05 * abs(high) + 0.5, 0.04 * (high - low))
    return low - margin, high + margin


def _positions(columns: Any, names: list[str], d: int) -> list[int]:
    listed = [columns] if np.ndim(columns) == 0 else list(columns)
    if len(listed) not in (1, 2):
        raise ValueError(f"columns must be one or two columns, not {_checks.shown(columns)}")
    for column in listed:
        if isinstance(column, str) and column not in names:
            known = f"among {_checks.shown(names)}" if names else "positions, as X had no names"
            raise ValueError(f"columns must be {known}, not {column!r}")
    return [
        names.index(c) if isinstance(c, str) else _checks.whole("columns", c, -d, d - 1) % d
        for c in listed
    ]


def _spreads(mixture: Any, major: Any) -> tuple[Floats, Floats]:
    """A square root of the covariance between clusters, and the mean covariance within them."""
    weights, means = mixture.weights_[major] / mixture.weights_[major].sum(), mixture.means_[major]
    between = np.sqrt(weights)[:, None] * (means - weights @ means)
    return between, np.tensordot(weights, mixture.covariances_[major], 1)


def _discriminants(between: Floats, within: Floats, scales: Floats) -> Floats:
    """Fisher's directions, as rows: up to two, and one fewer than the clusters."""
    count = min(len(between) - 1, 2)
    if within.ndim == 1:
        return np.asarray(np.linalg.svd(between / scales, full_matrices=False).Vh[:count] / scales)
    # The ridge stands in for the spread that duplicated columns lack.
    root = np.linalg.cholesky(within / scales / scales[:, None] + 1e-6 * np.eye(len(scales)))
    whiten = np.linalg.inv(root) / scales
    return np.asarray(np.linalg.svd(between @ whiten.T, full_matrices=False).Vh[:count] @ whiten)
