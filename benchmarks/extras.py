"""The applications' methods against scikit-learn's or plain SciPy, and each plot, rendered."""

import io
import pickle
from functools import cache, partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture

import crp
from benchmarks import fitting
from benchmarks.sweep import Sweep
from crp.mixture import DirichletProcessMixture

sweep = Sweep("The applications and the plots: the worst cell of each", rounds=3)
case = partial(sweep.case, size=10**4, grid=[(3.0, 0.25)])
ROWS = make_blobs(10**5, 5, centers=6, random_state=1)[0]


def run(report):
    sweep.run(report)


def counts(tables):
    return fitting.sizes_at(20 * tables, tables, 0.4)


@case("fit, both parameters", answer=np.log, atol=0.01)
def _(n, c, d):
    return [partial(way, counts(n)) for way in (fitting.our_fit, fitting.plain_fit)]


@case("Fit.tables_at, 100 points", answer=np.log, atol=1e-4)
def _(n, c, d):
    sizes, kept = counts(n), np.linspace(1, 20 * n - 1, 100).round()
    return lambda: crp.fit(sizes).tables_at(kept), partial(fitting.plain_rarefaction, sizes, kept)


@case("Fit.diversity and customers_for")
def _(n, c, d):
    def job(sizes):
        f = crp.fit(sizes)
        return [f.diversity(q) for q in (0, 1, 2)], f.customers_for(0.99)

    return [partial(job, counts(n))]


@case("Fit.new_tables and its interval, n values", size=10)
def _(n, c, d):
    f, m = crp.fit(counts(1000)), np.geomspace(100, 1e6, n)
    return [lambda: (f.new_tables(m), f.new_tables_interval(m))]


@case("Fit.interval and goodness_of_fit", size=1000)
def _(n, c, d):
    def job(sizes):
        f = crp.fit(sizes)
        return (
            f.interval("discount"),
            f.interval("concentration"),
            f.goodness_of_fit(simulations=19),
        )

    return [partial(job, counts(n))]


@case("compare, n sites", size=20)
def _(n, c, d):
    return [partial(crp.compare, fitting.sites(n, 200))]


@cache
def fitted():
    """Ours, and a `GaussianMixture` that is told K, with its clusters in our order."""
    ours = DirichletProcessMixture(random_state=0).fit(ROWS[:5000])
    theirs = GaussianMixture(ours.n_clusters_, means_init=ours.means_, random_state=0)
    return ours, theirs.fit(ROWS[:5000])


def table(n):
    """Numbers and text, with a tenth of the cells missing."""
    frame = pd.DataFrame(ROWS[:n]).rename(columns=str)
    frame["side"] = np.where(ROWS[:n, 0] > -5, "left", "right")
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.1)


@case("mixture.fit")
def _(n, c, d):
    return [partial(DirichletProcessMixture(random_state=0).fit, ROWS[:n])]


@case("mixture.fit of a frame with text and gaps, then describe")
def _(n, c, d):
    frame = table(n)
    return [lambda: DirichletProcessMixture(random_state=0).fit(frame).describe()]


@case("mixture.impute")
def _(n, c, d):
    return [partial(DirichletProcessMixture(random_state=0).fit(table(5000)).impute, table(n))]


# The two models are close, not equal: each check is on shares or means, to within `atol`.
@case("mixture.predict", answer=lambda z: np.bincount(z[z >= 0]) / len(z), atol=0.005)
def _(n, c, d):
    return [partial(mixture.predict, ROWS[:n]) for mixture in fitted()]


@case("mixture.predict_proba", answer=lambda chances: chances.mean(axis=0), atol=0.005)
def _(n, c, d):
    return [partial(mixture.predict_proba, ROWS[:n]) for mixture in fitted()]


@case("mixture.score_samples", answer=np.mean, atol=0.05)
def _(n, c, d):
    return [partial(mixture.score_samples, ROWS[:n]) for mixture in fitted()]


@case("mixture.sample", answer=lambda drawn: drawn[0].std(axis=0), atol=0.2)
def _(n, c, d):
    return [partial(mixture.sample, n) for mixture in fitted()]


@case("mixture.coclustering", size=300, power=2)
def _(n, c, d):
    return [partial(fitted()[0].coclustering, np.arange(n))]


@case("mixture, pickled and loaded")
def _(n, c, d):
    mixture = DirichletProcessMixture(random_state=0).fit(ROWS[:n])
    return [lambda: pickle.loads(pickle.dumps(mixture))]


def rendered(plot, *arguments):
    def job():
        plot(*arguments, ax=Figure().subplots()).figure.savefig(io.BytesIO(), format="raw")

    return [job]


@case("plot.tables")
def _(n, c, d):
    return rendered(crp.plot.tables, counts(n))


@case("plot.trace", size=100, power=2)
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
    return rendered(crp.plot.fit, crp.fit(counts(n)))


@case("plot.clusters")
def _(n, c, d):
    return rendered(crp.plot.clusters, fitted()[0], ROWS[:n])


@case("plot.profiles", power=0)
def _(n, c, d):
    return rendered(crp.plot.profiles, DirichletProcessMixture(random_state=0).fit(table(n)))
