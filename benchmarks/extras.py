"""The mixture's methods against scikit-learn's or plain NumPy, and each plot, rendered."""

import io
from functools import cache, partial

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture

import crp
from benchmarks.sweep import Sweep
from crp.mixture import DirichletProcessMixture

sweep = Sweep("The mixture's methods and the plots: the worst cell of each", rounds=3)
case = partial(sweep.case, sizes=(10, 10**4, 10**5), grid=[(3.0, 0.25)])
run = sweep.run
ROWS = make_blobs(10**5, 5, centers=6, random_state=1)[0]


@cache
def fitted():
    """Ours, and a `GaussianMixture` that is told K."""
    ours = DirichletProcessMixture(random_state=0).fit(ROWS[:5000])
    return ours, GaussianMixture(ours.n_clusters_, random_state=0).fit(ROWS[:5000])


@case("mixture.fit", sizes=(100, 10**4, 10**5))
def _(n, c, d):
    return [partial(DirichletProcessMixture(random_state=0).fit, ROWS[:n])]


@case("mixture.predict")
def _(n, c, d):
    return [partial(mixture.predict, ROWS[:n]) for mixture in fitted()]


@case("mixture.predict_proba")
def _(n, c, d):
    return [partial(mixture.predict_proba, ROWS[:n]) for mixture in fitted()]


@case("mixture.score_samples")
def _(n, c, d):
    ours, theirs = fitted()
    draws = ours._posterior.draws  # Each is one mixture's density.
    return partial(ours.score_samples, ROWS[:n]), lambda: [theirs.score(ROWS[:n]) for _ in draws]


@case("mixture.sample")
def _(n, c, d):
    return [partial(mixture.sample, n) for mixture in fitted()]


@case("mixture.coclustering", sizes=(10, 300, 3000), power=2)
def _(n, c, d):
    ours = fitted()[0]
    seatings = ours._posterior.seatings[:, :n]
    return (
        partial(ours.coclustering, np.arange(n)),
        lambda: sum(labels[:, None] == labels for labels in seatings) / len(seatings),
    )


def rendered(plot, *arguments):
    def job():
        plot(*arguments, ax=Figure().subplots()).figure.savefig(io.BytesIO(), format="raw")

    return [job]


@case("plot.tables")
def _(n, c, d):
    return rendered(crp.plot.tables, np.random.default_rng(0).zipf(1.8, n))


@case("plot.trace", sizes=(10, 100, 1000), power=2)
def _(n, c, d):
    return rendered(crp.plot.trace, crp.Restaurant(concentration=c, discount=d).trace(n))


@case("plot.occupancy")
def _(n, c, d):
    come = crp.poisson_arrivals(n, 1, rng=0)
    return rendered(crp.plot.occupancy, crp.Restaurant().serve(come, come + 0.1))


@case("plot.measure")
def _(n, c, d):
    H = crp.DirichletProcessSample(stats.norm(), concentration=n)
    H.extend(0.63)
    return rendered(crp.plot.measure, H)


@case("plot.buffet")
def _(n, c, d):
    return rendered(crp.plot.buffet, crp.indian_buffet(n, mass=5, concentration=c, discount=d))


@case("plot.fit")
def _(n, c, d):
    return rendered(crp.plot.fit, crp.fit(np.random.default_rng(0).zipf(1.8, n)))


@case("plot.clusters")
def _(n, c, d):
    return rendered(crp.plot.clusters, fitted()[0], ROWS[:n])
