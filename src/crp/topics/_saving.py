"""The pickled form of an estimator: its attributes, all plain, under a format number."""

from typing import Any

import numpy as np

from crp import _checks

_FORMAT = 1


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    return {"format": _FORMAT, "attributes": dict(attributes)}


def unpack(state: object) -> dict[str, Any]:
    with _checks.loading("topic model", state, _FORMAT) as saved:
        attributes = dict(saved["attributes"])
        if {"components_", "n_components_"} & set(attributes):
            _check_fit(attributes)
    return attributes


def _check_fit(fitted: dict[str, Any]) -> None:
    n_topics = _checks.whole("n_components_", fitted["n_components_"], 1)
    n_words = _checks.whole("n_features_in_", fitted["n_features_in_"], 1)
    shapes = {"components_": (n_topics, n_words)}
    shapes_by_topic = dict.fromkeys(["weights_", "doc_topic_prior_"], (n_topics,))
    for name, shape in [*shapes.items(), *shapes_by_topic.items()]:
        array = fitted[name] = _checks.numeric(name, fitted[name], len(shape))
        if array.shape != shape or not 0 < array.min() <= array.max() < np.inf:
            raise ValueError(f"{name} must be positive numbers of shape {shape}")
    if abs(fitted["weights_"].sum() - 1) > 1e-6:
        raise ValueError("weights_ must sum to 1")
    if len(fitted.get("feature_names_in_", range(n_words))) != n_words:
        raise ValueError(f"feature_names_in_ must name {n_words:,} columns")
