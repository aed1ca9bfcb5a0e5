"""The mixture at its default settings, against scikit-learn's."""

import warnings
from functools import partial

from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from benchmarks.harness import peak_memory, race
from crp.mixture import DirichletProcessMixture


def fit(X, clusters, **parameters):
    """A fast answer counts only if it is right."""
    mixture = DirichletProcessMixture(random_state=0, **parameters).fit(X)
    assert mixture.n_clusters_ == clusters and mixture.converged_


def fit_peer(peer, X):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        peer.fit(X)


def run(report):
    report.section("The mixture")
    X = make_blobs(10**6, 8, centers=20, random_state=0)[0]
    for rows, name, peer, target, rounds in [
        (10**5, "1e5", BayesianGaussianMixture(n_components=40, random_state=0), 20, 1),
        (10**6, "1e6", GaussianMixture(n_components=20, random_state=0), 2, 3),
    ]:
        jobs = partial(fit, X[:rows], 20), partial(fit_peer, peer, X[:rows])
        against = f"`{type(peer).__name__}({peer.n_components})`"
        case = f"{name} rows, 8 columns, 20 clusters against {against}"
        report.faster(case, *race(*jobs, rounds=rounds, warm=False), target)

    setup = """
        from sklearn.datasets import make_blobs
        from crp.mixture import DirichletProcessMixture
        X = make_blobs(10**6, 8, centers=20, random_state=0)[0]
    """
    peak = peak_memory(setup, "DirichletProcessMixture(random_state=0).fit(X)")
    report.at_most("1e6 rows, peak memory over the data's", peak / X.nbytes, 4)

    report.at_most("Iris, seconds", *race(partial(fit, load_iris().data, 3), rounds=5), 0.5)
    wide = partial(fit, make_blobs(3000, 256, random_state=0)[0], 3, covariance_type="diag")
    report.at_most(
        "3,000 rows, 256 columns, diagonal, seconds", *race(wide, rounds=3, warm=False), 5
    )
