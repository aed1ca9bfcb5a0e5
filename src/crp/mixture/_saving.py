"""The pickled form of an estimator. It holds only plain values and arrays, so it outlives the
private classes; and it is checked on the way in, because C trusts the shapes that it is given."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crp import _checks
from crp.mixture._frame import Frame
from crp.mixture._model import Clusters, Prior
from crp.mixture._posterior import Posterior

_FORMAT = 1


def _pack_clusters(clusters: Clusters) -> dict[str, Any]:
    return {name: value for name, value in vars(clusters).items() if name != "prior"}


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    public = dict(attributes)
    posterior: Posterior | None = public.pop("_posterior", None)
    state = {"format": _FORMAT, "attributes": public}
    if posterior is not None:
        loadings = posterior.frame.loadings.tocoo()
        state["posterior"] = {
            "frame": vars(posterior.frame) | {"loadings": (loadings.data, *loadings.coords)},
            "prior": asdict(posterior.consensus.prior),
            "consensus": _pack_clusters(posterior.consensus),
            "draws": [_pack_clusters(draw) for draw in posterior.draws],
            "seatings": posterior.seatings,
        }
    return state


def _require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"its {name} cannot be right")


def _array(
    saved: dict[str, Any], name: str, shape: tuple[int, ...], least: float = -np.inf
) -> NDArray[np.float64]:
    array = _checks.reals(name, saved[name])
    _require(array.shape == shape and np.isfinite(array).all() and (array >= least).all(), name)
    return array


def _unpack_clusters(saved: dict[str, Any], prior: Prior) -> Clusters:
    sizes = _checks.wholes("sizes", saved["sizes"], most=2**31, ndim=1)
    clusters = Clusters(
        prior,
        _array(saved, "shared", (prior.n_shared,)),
        _array(saved, "weights", sizes.shape, least=0),
        sizes,
        _array(saved, "breadths", sizes.shape, least=1),
        _array(saved, "statistics", (len(sizes), prior.n_statistics)),
    )
    _require(abs(clusters.weights.sum() - 1) < 1e-6, "weights")
    _require((clusters.shared[:: prior.columns + 1 if prior.full else 1] > 0).all(), "shared")
    return clusters


def _unpack_frame(saved: dict[str, Any], d: int, k: int) -> Frame:
    tiny = float(np.finfo(float).smallest_subnormal)
    kept = _checks.wholes("kept", saved["kept"], most=d - 1, ndim=1)
    values, *places = saved["loadings"]
    _require(len(kept) == k and (np.diff(kept) > 0).all() and np.isfinite(values).all(), "columns")
    return Frame(
        _array(saved, "centre", (d,)),
        _array(saved, "scale", (d,), least=tiny),
        kept,
        sparse.coo_array((values, tuple(places)), shape=(k, d)).tocsr(),
        _array(saved, "blur", (k,), least=tiny),
    )


def _unpack_posterior(saved: dict[str, Any], public: dict[str, Any]) -> Posterior:
    prior, d, seatings = Prior(**saved["prior"]), public["n_features_in_"], saved["seatings"]
    _require(type(prior.columns) is int and 1 <= prior.columns <= d, "columns")
    _require(0 < prior.mean_rows < np.inf and prior.width < prior.degrees < 1e15, "prior")
    _require(seatings.shape[1:] == public["labels_"].shape, "seatings")
    _require(len(seatings) and len(saved["draws"]), "draws")
    consensus = _unpack_clusters(saved["consensus"], prior)
    k = len(consensus.sizes)
    _require(public["n_clusters_"] == k, "n_clusters_")
    _checks.wholes("labels_", public["labels_"], most=k - 1, ndim=1)
    _array(public, "weights_", (k,), least=0)
    _array(public, "means_", (k, d))
    _array(public, "covariances_", (k, d, d) if prior.full else (k, d))
    draws = [_unpack_clusters(draw, prior) for draw in saved["draws"]]
    return Posterior(_unpack_frame(saved["frame"], d, prior.columns), consensus, draws, seatings)


def unpack(state: object) -> dict[str, Any]:
    saved = _checks.saved_format("mixture", state, _FORMAT)
    try:
        attributes = dict(saved["attributes"])
        if "labels_" in attributes:
            attributes["_posterior"] = _unpack_posterior(saved["posterior"], attributes)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"this saved mixture is inconsistent: {error}") from error
    return attributes
