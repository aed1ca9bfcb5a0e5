"""The one or two directions along which a mixture's clusters are best seen."""

from __future__ import annotations

from typing import Any

import numpy as np

from crp import _checks
from crp.plot import _canvas
from crp.plot._canvas import Floats

# Beyond this many columns, two of them seldom show what the mixture saw.
MOST_PLAIN_COLUMNS = 8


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
