"""The estimator as users meet it."""

import os
import signal
import subprocess
import sys
import threading
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from mixture.sets import gaussians, public, repetitive
from scipy import integrate, sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from crp.mixture import DirichletProcessMixture

IRIS = public("iris")[0]


def fit(X=IRIS, **parameters):
    return DirichletProcessMixture(**{"random_state": 0} | parameters).fit(X)


@pytest.fixture(scope="module")
def iris():
    return fit()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("kind", "n_iter"), [("full", None), ("diag", 20)])
def test_scikit_learns_checks(kind, n_iter):
    mixture = DirichletProcessMixture(covariance_type=kind, n_iter=n_iter, n_chains=1)
    check_estimator(mixture, on_skip=None)


def test_the_attributes_describe_the_labelled_rows(iris):
    assert iris.converged_
    assert iris.n_clusters_posterior_.argmax() == 3
    assert iris.n_clusters_posterior_.sum() == pytest.approx(1)
    sizes = np.bincount(iris.labels_)
    assert sizes.tolist() == sorted(sizes, reverse=True)
    np.testing.assert_allclose(iris.weights_, sizes / 150, atol=0.02)
    for k in range(3):
        members = IRIS[iris.labels_ == k]
        np.testing.assert_allclose(iris.means_[k], members.mean(axis=0), atol=0.05)
        np.testing.assert_allclose(iris.covariances_[k], np.cov(members.T), atol=0.06)


def test_predictions_agree_with_the_labels(iris):
    shares = iris.predict_proba(IRIS)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert iris.predict(IRIS).tolist() == shares.argmax(axis=1).tolist() == iris.labels_.tolist()


def test_constant_data_is_its_own_mean():
    np.testing.assert_allclose(fit(np.full((50, 3), 7.3)).means_, [[7.3] * 3], rtol=1e-14)


def test_far_rows_get_finite_answers(iris):
    far = np.array([[1e308, -1e308, 0, 1], [1e9] * 4])
    assert np.isfinite(iris.predict_proba(far)).all()
    assert (np.isfinite(scores := iris.score_samples(far)) & (scores < -100)).all()


@pytest.mark.parametrize("kind", ["full", "diag"])
def test_the_density_integrates_to_one_in_the_datas_units(kind):
    mixture = fit(IRIS[:, 2:] * [1000, 0.01] + [5, -7], covariance_type=kind)
    steps = np.sinh(np.linspace(-8, 8, 200))  # ever wider, for the tails of unseen clusters
    xs, ys = 3000 + 1000 * steps, -6.992 + 0.004 * steps
    grid = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    density = np.exp(mixture.score_samples(grid)).reshape(200, 200)
    assert integrate.trapezoid(integrate.trapezoid(density, xs), ys) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("slope", [0, -3])
def test_the_density_integrates_to_one_across_a_redundant_column(slope):
    mixture = fit(np.c_[IRIS[:, 2], 2 + slope * IRIS[:, 2]])
    xs, offsets = 3 + np.sinh(np.linspace(-8, 8, 200)), np.linspace(-4e-4, 4e-4, 201)
    grid = np.array([[x, 2 + slope * x + offset] for x in xs for offset in offsets])
    density = np.exp(mixture.score_samples(grid)).reshape(200, 201)
    total = integrate.trapezoid(integrate.trapezoid(density, offsets), xs)
    assert total == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("kind", ["full", "diag"])
def test_samples_follow_the_fitted_gaussians(kind):
    mixture = fit(np.c_[IRIS, -IRIS[:, 0], np.ones(150)], covariance_type=kind)
    rows, labels = mixture.sample(1e5)
    np.testing.assert_allclose(np.bincount(labels) / 1e5, mixture.weights_, atol=0.01)
    spread = np.cov(rows[labels == 0].T)
    np.testing.assert_allclose(rows[labels == 0].mean(axis=0), mixture.means_[0], atol=0.02)
    np.testing.assert_allclose(
        spread if kind == "full" else spread.diagonal(), mixture.covariances_[0], atol=0.01
    )
    assert mixture.sample(0)[0].shape == (0, 6)


def test_coclustering(iris):
    whole = iris.coclustering()
    assert (whole.diagonal() == 1).all()
    assert (whole == whole.T).all()
    assert whole[:50, :50].mean() > 0.98
    assert whole[:50, 50:].mean() < 0.01
    assert ((whole > 0.2) & (whole < 0.8)).any()
    assert (iris.coclustering([70, -1]) == whole[np.ix_([70, 149], [70, 149])]).all()
    assert (iris.coclustering(pd.Series(np.arange(150) < 9)) == whole[:9, :9]).all()
    assert iris.coclustering([]).shape == (0, 0)
    for rows, cause in [([150], "at most 149"), ([True], "150 values"), ([0] * 50_001, "50,000")]:
        with pytest.raises(ValueError, match=cause):
            iris.coclustering(rows)


def test_threads_and_layout_change_nothing(iris):
    for other in [fit(n_jobs=3), fit(np.asfortranarray(IRIS)), fit(IRIS.tolist(), n_jobs=-1)]:
        assert (other.coclustering() == iris.coclustering()).all()
        assert (other.score_samples(IRIS) == iris.score_samples(IRIS)).all()


@repetitive
def test_chains_in_other_processes_change_nothing(iris, capsys):
    with joblib.parallel_config(backend="loky"):
        other = fit(n_jobs=2, verbose=True)
    assert (other.coclustering() == iris.coclustering()).all()
    assert "100%" in capsys.readouterr().err


def test_data_frames_and_pipelines(iris):
    table = pd.DataFrame(IRIS, columns=list("abcd"))
    mixture = fit(table)
    assert mixture.feature_names_in_.tolist() == list("abcd")
    assert (mixture.predict(table) == iris.labels_).all()
    with pytest.raises(ValueError, match="feature names"):
        mixture.predict(table[list("dcba")])
    assert not hasattr(mixture.fit(IRIS), "feature_names_in_")
    pipeline = make_pipeline(StandardScaler(), DirichletProcessMixture(random_state=0))
    assert pipeline.fit_predict(table).max() == 2


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng, float])
def test_kinds_of_seed(make):
    one, other = (fit(IRIS[::3], random_state=make(5)) for _ in range(2))
    assert (one.means_ == other.means_).all()


def test_a_fixed_process():
    assert fit(concentration=2.5).concentration_ == 2.5
    assert fit(concentration=0).n_clusters_posterior_.tolist() == [0, 1]
    assert fit(concentration=1, discount=-0.5).n_clusters_posterior_.tolist() == [0, 0, 1]
    assert fit(discount=0.3).n_clusters_ == 3


def test_chains_that_disagree_give_a_warning():
    with pytest.warns(ConvergenceWarning, match="R-hat"):
        mixture = fit(public("breast_cancer")[0], n_iter=12)
    assert not mixture.converged_
    assert 1.1 < mixture.r_hat_ < np.inf
    with pytest.warns(ConvergenceWarning):
        assert not fit(n_iter=1).converged_


def test_the_progress_bar(capsys):
    fit()
    assert capsys.readouterr() == ("", "")
    fit(verbose=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parameters", "error", "cause"),
    [
        ({"covariance_type": "tied"}, ValueError, "covariance_type must be 'full' or 'diag'"),
        ({"concentration": -1}, ValueError, "concentration"),
        ({"concentration": "1"}, TypeError, "concentration"),
        ({"discount": 1}, ValueError, "discount"),
        ({"discount": np.nan}, ValueError, "discount"),
        ({"discount": -0.5}, ValueError, "needs a fixed concentration"),
        ({"n_chains": 0}, ValueError, "n_chains must be at least 1"),
        ({"n_iter": 1e30}, ValueError, "n_iter must be at most"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"random_state": -1}, ValueError, "random_state"),
        ({"random_state": "x"}, TypeError, "random_state"),
    ],
)
def test_bad_parameters(parameters, error, cause):
    with pytest.raises(error, match=cause):
        fit(**parameters)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[1, np.nan]], "contains NaN"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), "could not convert string"),
        (np.empty((0, 3)), "0 sample"),
        ([1, 2, 3], "Expected 2D array"),
        (sparse.eye_array(3), "dense data is required"),
        ([[1e200], [0]], "at most 1e"),
        (np.zeros((2, 1001)), "covariance_type='diag'"),
        (np.broadcast_to(np.int8(0), (2 * 10**9, 2)), "at most 1,000,000,000 rows"),
    ],
)
def test_bad_data_is_refused_and_changes_nothing(iris, X, cause):
    before = dict(vars(iris))
    with pytest.raises((ValueError, TypeError), match=cause):
        iris.fit(X)
    assert vars(iris).keys() == before.keys()
    assert all(vars(iris)[name] is value for name, value in before.items())


def test_before_a_fit():
    for method in ["sample", "coclustering"]:
        with pytest.raises(NotFittedError):
            getattr(DirichletProcessMixture(), method)()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(60))
def test_extreme_input_gives_finite_results(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.choice([1, 2, 3, 7, 40]), rng.choice([1, 2, 5, 12])
    X = rng.standard_cauchy((n, d)).round(rng.choice([0, 9])) * (rng.random((n, d)) < rng.random())
    X *= 10.0 ** rng.choice([-320, -100, 0, 0, 0, 0, 100], rng.choice([1, d]))
    X[rng.integers(n)] += rng.choice([0, 1e9, -1e149])
    mixture = fit(
        X,
        covariance_type=rng.choice(["full", "Diag"]),
        concentration=rng.choice([None, 1e-300, 1.0, 1e300]),
        discount=rng.choice([0, 1e-300, 0.999999]),
        n_iter=20,
    )
    assert (mixture.predict(X) == mixture.labels_).all()
    results = [mixture.means_, mixture.covariances_, mixture.sample(5)[0], mixture.predict_proba(X)]
    assert all(np.isfinite(result).all() for result in [*results, mixture.score_samples(X + 1)])


def seconds_to_stop(job, after):
    sent = []
    timer = threading.Timer(
        after, lambda: (sent.append(time.monotonic()), os.kill(os.getpid(), signal.SIGINT))
    )
    threads = threading.active_count()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        job()
    waited = time.monotonic() - sent[0]
    timer.join()
    deadline = time.monotonic() + 1
    while threading.active_count() > threads and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threading.active_count() <= threads
    return waited


@pytest.mark.native_speed
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit(n_jobs):
    X = gaussians(5000, 8, [1] * 5, 3)[0]
    mixture = DirichletProcessMixture(n_iter=10**7, n_jobs=n_jobs)
    assert seconds_to_stop(lambda: mixture.fit(X), after=0.5) < 0.2
    assert not hasattr(mixture, "n_features_in_")


@pytest.mark.native_speed
def test_ctrl_c_stops_scoring(iris):
    X = np.broadcast_to(IRIS[0], (5_000_000, 4))
    assert seconds_to_stop(lambda: iris.score_samples(X), after=0.3) < 0.2


def test_without_the_extra_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import crp.mixture"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'crp-sampler[cluster]'" in result.stderr
