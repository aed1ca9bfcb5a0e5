"""The mixture at its default settings, against scikit-learn's and StepMix."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from stepmix import StepMix
from stepmix.utils import get_mixed_descriptor

from benchmarks.harness import peak_memory, race, same_answer
from benchmarks.mixture_quality import best_by_bic
from crp.mixture import DirichletProcessMixture


def ours(X, **parameters):
    return DirichletProcessMixture(random_state=0, **parameters).fit(X).labels_


def theirs(peer, X):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return peer.fit(X).predict(X[:20_000])


def timed(case, groups, *jobs, rounds=3, slack=0.01, pieces=False):
    """A time counts only if the job finds the groups: ours all but exactly, a peer within `slack`.

    Each job is timed in turn, and `groups` has the truth for each. With `pieces`, a peer may cut a
    group up, and each piece counts as the group that most of its rows are in.
    """
    found = {}
    kept = [lambda i=i, job=job: found.update({i: job()}) for i, job in enumerate(jobs)]
    seconds = race(*kept, rounds=rounds, warm=False)
    for i, truth in enumerate(groups):
        truth, labels = truth[: len(found[i])], found[i]
        if i and pieces:
            labels = pd.crosstab(labels, truth).idxmax(axis=1)[labels]
        same_answer(case, adjusted_rand_score(truth, labels), 1, atol=slack if i else 0.01)
    return seconds


def mixed_frame(n, k=5):
    """Ten columns of numbers and ten of categories, and the rows' groups."""
    rng = np.random.default_rng(0)
    groups = rng.integers(k, size=n)
    centres, chances = rng.normal(0, 3, (10, k)), rng.dirichlet(np.ones(4), (10, k)).cumsum(axis=2)
    columns = {f"x{j}": rng.normal(centres[j, groups]) for j in range(10)}
    for j in range(10):
        codes = (rng.random((n, 1)) > chances[j, groups, :3]).sum(axis=1)
        columns[f"c{j}"] = pd.Categorical.from_codes(codes, list("abcd"))
    return pd.DataFrame(columns), groups


def against_scikit_learn(report, X, groups):
    # From its one start, scikit-learn may unite two blobs, which costs it 0.07, and it cuts some.
    for rows, name, peer, target, rounds in [
        (10**5, "1e5", BayesianGaussianMixture(n_components=40, random_state=0), 50, 1),
        (10**6, "1e6", GaussianMixture(n_components=20, random_state=0), 3, 2),
    ]:
        against = f"`{type(peer).__name__}({peer.n_components})`"
        case = f"{name} rows, 8 columns, 20 clusters against {against}"
        jobs = partial(ours, X[:rows]), partial(theirs, peer, X[:rows])
        seconds = timed(case, [groups] * 2, *jobs, rounds=rounds, slack=0.15, pieces=True)
        ending = "converged" if peer.converged_ else "stopped unconverged"
        report.faster(f"{case}, which {ending} after {peer.n_iter_} iterations", *seconds, target)


def against_clean_data(report, n=10**5):
    rng = np.random.default_rng(0)
    for k in (3, 20):
        groups = rng.integers(k, size=n)
        centres = rng.uniform(-20, 20, (k, 8))[groups]
        clean = centres + rng.normal(size=(n, 8))
        tables = {
            "lognormal groups": centres + rng.lognormal(0, 0.75, (n, 8)),
            "10% missing": np.where(rng.random((n, 8)) < 0.1, np.nan, clean),
        }
        jobs = [partial(ours, table) for table in (clean, *tables.values())]
        plain, *others = timed("untidy rows", [groups] * 3, *jobs, rounds=2)
        for name, seconds in zip(tables, others, strict=True):
            report.within(f"1e5 rows, {k} clusters, {name} against Gaussian", seconds, plain, 5)


def against_stepmix(report):
    frame, groups = mixed_frame(10**5)
    numbers, categories = list(frame.columns[:10]), list(frame.columns[10:])
    coded = frame.assign(**{name: frame[name].cat.codes for name in categories})
    coded, model = get_mixed_descriptor(coded, continuous=numbers, categorical=categories)
    # From its own random start, to its own tolerance, it takes far longer and misses a group.
    expert = {"init_params": "kmeans", "abs_tol": 1e-3, "verbose": 0, "progress_bar": 0}
    peer = partial(StepMix, measurement=model, random_state=0, **expert)

    def by_bic():
        return best_by_bic(peer, coded)[2].predict(coded[:20_000])

    case = "1e5 rows, 10 columns of numbers and 10 of categories against `StepMix(5)`"
    jobs = partial(ours, frame), partial(theirs, peer(5), coded), by_bic
    mine, told, searching = timed(case, [groups] * 3, *jobs, rounds=2)
    report.faster(case, mine, told, 5)
    report.faster("The same against StepMix with its count chosen by BIC", mine, searching, 2)

    setup = """
        from benchmarks.mixture import mixed_frame, ours
        frame = mixed_frame(10**5)[0]
        ours(frame[:300])
    """
    peak = peak_memory(setup, "ours(frame)")
    report.at_most("That frame, peak memory over its own", peak / frame.memory_usage().sum(), 4)


def run(report):
    report.section("The mixture")
    against_scikit_learn(report, *make_blobs(10**6, 8, centers=20, random_state=0))
    against_clean_data(report)
    against_stepmix(report)

    setup = """
        from sklearn.datasets import make_blobs
        from crp.mixture import DirichletProcessMixture
        X = make_blobs(10**6, 8, centers=20, random_state=0)[0]
    """
    peak = peak_memory(setup, "DirichletProcessMixture(random_state=0).fit(X)")
    report.at_most("1e6 rows, peak memory over the data's", peak / (10**6 * 8 * 8), 4)

    report.at_most("Iris, seconds", *race(partial(ours, load_iris().data), rounds=3), 0.5)
    for n, d, target in [(100, 500, 2), (3000, 256, 5)]:
        X, groups = make_blobs(n, d, random_state=0)
        case = f"{n:,} rows, {d} columns, seconds"
        report.at_most(case, *timed(case, [groups], partial(ours, X), rounds=1), target)
