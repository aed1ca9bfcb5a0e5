"""Opening a mixture that was saved in format 1, so that it answers as it did.

That format kept each table's statistics under a normal-inverse-Wishart prior, over standardised
columns. Their predictive distributions are Student's t, which is what a fitted model keeps now.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from crp import _checks
from crp.mixture import _profile
from crp.mixture._bounds import Bounds
from crp.mixture._columns import Layout
from crp.mixture._groups import Numbers
from crp.mixture._numbers import Units
from crp.mixture._posterior import Posterior, Tables
from crp.mixture._redundancy import Relations
from crp.mixture._types import Floats


def _summaries(saved: dict[str, Any], prior: dict[str, Any], group: Numbers) -> Floats:
    d, width = len(group.columns), group.width
    shared, lines = np.reshape(saved["shared"], (-1, width, width)), []
    sizes = _checks.wholes("sizes", saved["sizes"], ndim=1)
    if not (saved["breadths"] >= 1).all():
        raise ValueError("its breadths must be at least 1")
    for size, breadth, numbers in zip(sizes, saved["breadths"], saved["statistics"], strict=True):
        mean, scatter = numbers[:d].reshape(-1, width, 1), numbers[d:].reshape(shared.shape)
        rows = prior["mean_rows"] + size
        scale = breadth * shared + scatter + prior["mean_rows"] * size / rows * mean * mean.mT
        root = np.tril(np.linalg.inv(np.linalg.cholesky(scale * (rows + 1) / rows)))
        degrees = prior["degrees"] + size - width + 1
        lines.append(group.summary(degrees, size / rows * numbers[:d], root))
    return np.array(lines)


def from_format_1(attributes: dict[str, Any], saved: Any) -> dict[str, Any]:
    defaults: dict[str, Any] = {"categorical_features": "auto", "merge": True}
    attributes = defaults | attributes
    if "labels_" not in attributes:
        return attributes
    d, k = attributes["n_features_in_"], attributes["n_clusters_"]
    frame, prior = saved["frame"], saved["prior"]
    means, covariances = attributes["means_"], attributes["covariances_"]
    labels = _checks.wholes("labels_", attributes["labels_"], most=k - 1, ndim=1)
    if not (np.isfinite(means).all() and np.isfinite(covariances).all()):
        raise ValueError("its means_ and covariances_ must be finite")
    kept = _checks.wholes("kept", frame["kept"], most=d - 1, ndim=1)
    dropped = np.setdiff1d(np.arange(d), kept)
    units = Units(np.ones(d), np.ones(d), frame["centre"], frame["scale"])
    group = Numbers(kept, units.take(kept), len(kept) if prior["full"] else 1, {})
    values, *places = frame["loadings"]
    loadings = sparse.coo_array((values, tuple(places)), (prior["columns"], d)).tocsr()

    def tables(clusters: dict[str, Any], votes: Floats) -> Tables:
        return Tables(clusters["weights"], [_summaries(clusters, prior, group)], votes)

    endless = np.full(d, np.inf)
    posterior = Posterior(
        groups=[group],
        draws=[tables(draw, np.zeros((k, len(draw["sizes"])))) for draw in saved["draws"]],
        voters=[tables(saved["consensus"], np.eye(k))],
        background_groups=[],
        background=Tables(np.ones(1), [], np.ones((1, 1))),
        relations=Relations(dropped, units.take(dropped), kept, group.units, loadings[:, dropped]),
        bounds=Bounds(-endless, endless, np.zeros(d, bool), -endless, endless),
        seatings=saved["seatings"],
    )
    importances, profile = _profile.of_gaussians(means, covariances, labels)
    names = attributes.get("feature_names_in_")
    return attributes | {
        "_posterior": posterior,
        "_layout": Layout(d, {}, None if names is None else list(names)),
        "_profile": profile,
        "feature_importances_": importances,
        "n_components_": k,
        "covariance_type_": "full" if prior["full"] else "diag",
        "numeric_features_": np.ones(d, bool),
        "feature_types_": np.full(d, "numeric", object),
    }
