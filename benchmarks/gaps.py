"""What follows the mixture's fit, against the fit itself and against scikit-learn."""

from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.impute import KNNImputer
from sklearn.mixture import GaussianMixture

from benchmarks.harness import clock, duration, race, same_answer
from crp.mixture import DirichletProcessMixture, _summary


def hidden(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)


def mixed(X, groups):
    """A frame of these numbers and four columns of text, with a tenth of the cells missing."""
    rng, frame = np.random.default_rng(0), pd.DataFrame(X).rename(columns=str)
    for j in range(4):
        levels = np.where(rng.random(len(X)) < 0.8, groups + j, rng.integers(5, size=len(X))) % 5
        frame[f"text {j}"] = np.array(list("abcde"))[levels]
    return frame.mask(rng.random(frame.shape) < 0.1)


def timed_fit(X):
    """The fitted mixture, its seconds, and those of the stages that sum up the rows."""
    spent = {}

    def watched(name, stage):
        def call(*arguments):
            start = clock()
            result = stage(*arguments)
            spent[name] = clock() - start
            return result

        return call

    stages = {name: watched(name, vars(_summary)[name]) for name in ["label", "bounds", "moments"]}
    with mock.patch.multiple(_summary, **stages):
        start = clock()
        mixture = DirichletProcessMixture(random_state=0).fit(X)
        return mixture, clock() - start, spent


def against_the_fit(report, name, X):
    mixture, fit, spent = timed_fit(X)
    report.within(f"{name}: labels and outlier scores against the fit", spent["label"], fit, 1)
    for method, argument in [("impute", X), ("predict", X), ("sample", len(X))]:
        job = partial(getattr(mixture, method), argument)
        report.within(f"{name}: `{method}` against the fit", *race(job, rounds=3), fit, 1)


def against_neighbours(report, X):
    gappy = hidden(X)
    mixture, fit, _ = timed_fit(gappy)
    start = clock()
    theirs = KNNImputer().fit_transform(gappy)
    neighbours = clock() - start
    assert np.square(mixture.impute(gappy) - X).sum() < np.square(theirs - X).sum()
    (ours,) = race(partial(mixture.impute, gappy), rounds=3)
    report.faster("2e4 rows: `impute` against `KNNImputer`", ours, neighbours, 20)
    report.figure("The same with the fit", neighbours / (fit + ours), duration(fit + ours))


def against_one_mixture(report, X, fitted):
    """Ours averages several draws, and the baseline is one mixture that was told K."""
    ours = DirichletProcessMixture(random_state=0).fit(X[:fitted])
    theirs = GaussianMixture(ours.n_clusters_, means_init=ours.means_, random_state=0)
    theirs.fit(X[:fitted])
    same_answer("mean score", ours.score(X), theirs.score(X), atol=0.1)
    same_answer("labels", np.mean(ours.predict(X) == theirs.predict(X)), 1.0, atol=0.01)
    for method in ["score_samples", "predict", "predict_proba"]:
        jobs = [partial(getattr(mixture, method), X) for mixture in (ours, theirs)]
        case = f"`{method}` of 1e5 rows, fitted on {fitted:,}, against `GaussianMixture`"
        report.within(case, *race(*jobs, rounds=3), 2)


def run(report):
    report.section("After the mixture's fit: 8 columns, 20 clusters")
    X, groups = make_blobs(10**6, 8, centers=20, random_state=0)
    head = X[: 10**5]
    against_the_fit(report, "1e5 rows, 10% missing", hidden(head))
    against_the_fit(report, "With 4 columns of text", mixed(head, groups[: len(head)]))
    against_neighbours(report, X[:20_000] / X.std(axis=0))
    for fitted in (5000, 10**5):
        against_one_mixture(report, head, fitted)
    _, fit, spent = timed_fit(X)
    case = "1e6 rows: labels, outlier scores, bounds and moments against the whole fit"
    report.within(case, sum(spent.values()), fit, 0.25)
