"""A fit from end to end: frame the rows, run the chains, and sum up their draws."""

from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel
from scipy import sparse

from crp import _core
from crp.mixture import _sampling, _summary
from crp.mixture._background import Stop, blocks
from crp.mixture._frame import Frame, framed
from crp.mixture._model import Clusters, Floats, Indices, Labels, Prior
from crp.mixture._posterior import Posterior
from crp.mixture._summary import Draw

#: The density averages so many draws at most. More would slow it and gain next to nothing.
_DENSITY_DRAWS = 32


@dataclass(frozen=True)
class Fit:
    posterior: Posterior
    labels: Indices
    means: Floats
    covariances: Floats
    n_clusters_posterior: Floats
    concentration: float
    r_hat: float
    n_iter: int


def _seatings(draws: list[Draw], order: Labels, stop: Stop) -> Labels:
    """The draws' labels, with the rows back in their own order."""
    seatings = np.empty((len(draws), len(order)), np.result_type(*{d.labels.dtype for d in draws}))
    for seating, draw in zip(seatings, draws, strict=True):
        for block in blocks(len(order), 1, stop):
            seating[order[block]] = draw.labels[block]
    return seatings


def _shuffled(n: int, rng: np.random.Generator, stop: Stop) -> Labels:
    """A permutation. NumPy's own cannot be interrupted."""
    order = np.arange(n, dtype=np.int32)
    _core.lib.crp_shuffle(_core.target(order), n, _core.twister(rng), stop.flag)
    return order


def _largest_first(clusters: Clusters, labels: Indices) -> tuple[Clusters, Indices]:
    """Renumber the clusters by size, without any that is no row's likeliest."""
    sizes = np.bincount(labels, minlength=len(clusters.sizes))
    ranking = np.argsort(-sizes, kind="stable")
    kept = ranking[: np.count_nonzero(sizes)]
    ranked = replace(
        clusters,
        weights=clusters.weights[kept] / clusters.weights[kept].sum(),
        sizes=clusters.sizes[kept],
        breadths=clusters.breadths[kept],
        statistics=clusters.statistics[kept],
    )
    return ranked, np.argsort(ranking)[labels]


def _distortion(
    X: Floats, order: Labels, rows: Floats, frame: Frame, labels: Indices, stop: Stop
) -> Floats:
    """How far each cluster's rows lie, on average, from where the sampler saw them.

    It saw them blurred, and the wildest nearer than they are.
    """
    sizes = np.bincount(labels)
    total = np.zeros((len(sizes), X.shape[1]))
    for block in blocks(len(X), X.shape[1], stop):
        errors, n = X[order[block]] - frame.restore_means(rows[block]), len(order[block])
        places = labels[order[block]], np.arange(n)
        total += np.asarray(sparse.coo_array((np.ones(n), places), (len(sizes), n)) @ errors)
    return total / sizes[:, None]


def fit(
    X: Floats,
    full: bool,
    settings: _sampling.Settings,
    parallel: Parallel,
    rng: np.random.Generator,
    stop: Stop,
) -> Fit:
    order = _shuffled(len(X), rng, stop)
    frame, rows = framed(X, order, full, rng, stop)
    run = _sampling.sample(rows, Prior.default(full, rows.shape[1]), settings, parallel, rng, stop)

    thinned = run.draws[:: -(-len(run.draws) // _DENSITY_DRAWS)]
    posterior = Posterior(
        frame,
        _summary.consensus(run.draws, run.distances, stop),
        [draw.clusters for draw in thinned],
        _seatings(run.draws, order, stop),
    )
    clusters, labels = _largest_first(posterior.consensus, posterior.labels(X, stop))

    covariances = []
    for covariance in clusters.covariances():
        stop.check()
        covariances.append(frame.restore_covariance(covariance))
    return Fit(
        replace(posterior, consensus=clusters),
        labels,
        frame.restore_means(clusters.means) + _distortion(X, order, rows, frame, labels, stop),
        np.array(covariances),
        np.bincount(run.table_counts) / len(run.table_counts),
        float(np.median([draw.concentration for draw in run.draws])),
        run.r_hat,
        run.n_iter,
    )
