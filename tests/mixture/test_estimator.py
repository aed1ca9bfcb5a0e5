"""The estimator as users meet it."""

import itertools
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from mixture.chains import brief
from mixture.sets import gaussians, public, repetitive
from scipy import integrate, sparse
from sklearn import config_context, get_config
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from crp.mixture import DirichletProcessMixture, _columns

IRIS, SPECIES = public("iris")

unconverged = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def fit(X=IRIS, **parameters):
    return DirichletProcessMixture(**{"random_state": 0} | parameters).fit(X)


@pytest.fixture(scope="module")
def iris():
    return fit()


@unconverged
@pytest.mark.parametrize(("kind", "n_iter"), [("auto", None), ("diag", 8)])
@brief()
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
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")  # 2 groups or 3
def test_the_density_integrates_to_one_across_a_redundant_column(slope):
    mixture = fit(np.c_[IRIS[:, 2], 2 + slope * IRIS[:, 2]])
    xs, offsets = 3 + np.sinh(np.linspace(-8, 8, 200)), np.linspace(-4e-4, 4e-4, 201)
    grid = np.array([[x, 2 + slope * x + offset] for x in xs for offset in offsets])
    density = np.exp(mixture.score_samples(grid)).reshape(200, 201)
    total = integrate.trapezoid(integrate.trapezoid(density, offsets), xs)
    assert total == pytest.approx(1, abs=0.005)


def widening(centre, unit, count):
    return centre + unit * np.sinh(np.linspace(-9, 9, count))


def test_the_density_integrates_to_one_through_a_transform():
    rng = np.random.default_rng(0)
    incomes = rng.lognormal(8 + 3 * (np.arange(300) % 2), 0.6)
    mixture = fit(incomes[:, None])
    assert mixture._posterior.groups[0].units.power[0] != 1
    # The tails of a table not yet seen reach far, and below zero too.
    xs = np.sinh(np.linspace(-300, 300, 40_001))
    total = integrate.trapezoid(np.exp(mixture.score_samples(xs[:, None])), xs)
    assert total == pytest.approx(1, abs=0.002)


def test_the_density_sums_to_one_over_columns_of_every_kind():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "petal": IRIS[:, 2] * 100,
            "noise": rng.normal(50, 0.01, 150),
            "kind": np.array(list("abc"))[np.where(rng.random(150) < 0.9, SPECIES, 0)],
            "coin": rng.random(150) < 0.3,
            "name": [f"plant {i}" for i in range(150)],
        }
    )
    mixture = fit(table)
    assert mixture.feature_importances_.astype(bool).tolist() == [True, False, True, False, False]
    xs, ys = widening(300, 50, 300), widening(50, 0.01, 100)
    grid = pd.DataFrame(
        itertools.product(xs, ys, "abc", [False, True], ["new"]), columns=table.columns
    )
    density = np.exp(mixture.score_samples(grid)).reshape(300, 100, -1).sum(axis=2)
    assert integrate.trapezoid(integrate.trapezoid(density, ys), xs) == pytest.approx(1, abs=0.01)


def test_the_density_sums_to_one_over_one_hot_columns():
    answers = np.eye(3)[SPECIES]
    mixture = fit(np.c_[IRIS[:, 2], answers])
    xs = widening(3, 0.5, 400)
    rows = np.array([[x, *answer] for x in xs for answer in np.eye(3)])
    density = np.exp(mixture.score_samples(rows)).reshape(400, 3).sum(axis=1)
    assert integrate.trapezoid(density, xs) == pytest.approx(1, abs=0.005)


def test_the_density_of_a_row_with_a_gap_is_the_integral_over_it(iris):
    xs = widening(3, 0.2, 600)
    rows = np.tile(IRIS[60], (601, 1))
    rows[:, 1] = [np.nan, *xs]
    with_gap, *whole = np.exp(iris.score_samples(rows))
    assert with_gap == pytest.approx(integrate.trapezoid(whole, xs), rel=1e-3)
    assert iris.score_samples(np.full((1, 4), np.nan)) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("kind", ["full", "diag"])
def test_samples_follow_the_fitted_clusters(kind):
    X = gaussians(2000, 4, [5, 3, 2], 10, spreads=0.4)[0]
    mixture = fit(np.c_[X, -X[:, 0], np.ones(2000)], covariance_type=kind, n_iter=8)
    rows, labels = mixture.sample(1e5)
    np.testing.assert_allclose(np.bincount(labels) / 1e5, mixture.weights_, atol=0.01)
    spread = np.cov(rows[labels == 0].T)
    np.testing.assert_allclose(rows[:, 4], -rows[:, 0], atol=1e-4)
    np.testing.assert_allclose(rows[labels == 0].mean(axis=0), mixture.means_[0], atol=0.02)
    np.testing.assert_allclose(
        spread if kind == "full" else spread.diagonal(), mixture.covariances_[0], atol=0.02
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
@unconverged
@brief()
def test_kinds_of_seed(make):
    one, other = (fit(IRIS[::3], random_state=make(5)) for _ in range(2))
    assert (one.means_ == other.means_).all()


@unconverged
@brief()
def test_without_a_seed_it_follows_numpys():
    def densities(seed):
        np.random.seed(seed)  # noqa: NPY002
        return fit(IRIS[::3], random_state=None).score_samples(IRIS)

    assert (densities(0) == densities(0)).all()
    assert (densities(0) != densities(1)).any()


@unconverged
def test_scikit_learns_configuration_reaches_the_checks_of_large_data(monkeypatch):
    seen, check = [], _columns.check_array

    def spy(*arguments, **options):
        seen.append(get_config()["working_memory"])
        return check(*arguments, **options)

    monkeypatch.setattr(_columns, "check_array", spy)
    with config_context(working_memory=77), pytest.raises(ValueError, match="infinity"):
        fit(np.full((2**20, 2), np.inf))
    assert seen == [77]


@repetitive
@unconverged
@brief()
def test_very_many_chains():
    assert np.isfinite(fit(IRIS[::10], n_chains=725, n_iter=4, merge=False).r_hat_)


@unconverged
@brief()
def test_a_fixed_process():
    assert fit(IRIS[::3], concentration=2.5, n_chains=1).concentration_ == 2.5
    assert fit(concentration=0).n_clusters_posterior_.tolist() == [0, 1]
    assert fit(concentration=1, discount=-0.5).n_clusters_posterior_.tolist() == [0, 0, 1]
    assert fit(discount=0.3).n_clusters_ == 3


@brief()
def test_chains_that_disagree_give_a_warning():
    with pytest.warns(ConvergenceWarning, match="R-hat"):
        assert not fit(n_iter=1).converged_


@unconverged
@brief()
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
        ({"merge": "no"}, TypeError, "merge must be True or False"),
        ({"categorical_features": "all"}, ValueError, "'auto', 'from_dtype' or a list"),
        ({"categorical_features": [4]}, ValueError, "categorical_features must be at most 3"),
        ({"categorical_features": [0.5]}, ValueError, "categorical_features"),
        ({"categorical_features": [True]}, ValueError, "must have 4 values"),
        ({"categorical_features": ["petal"]}, ValueError, "'petal', which is no column"),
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
        ([[1, np.inf]], "infinity in column 'x1'"),
        (pd.DataFrame({"a": [1, 2], "b": [0, -np.inf]}), "infinity in column 'b'"),
        (np.full((3, 2), np.nan), "no column that can be used"),
        (pd.DataFrame({"a": [[1], [2]]}), "no column that can be used"),
        (pd.DataFrame({"a": []}), "a row and a column at least"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "unique column names"),
        ([[1, 2], [3]], "rows of one length"),
        ([[10**400], [1]], "too large"),
        ([[1j], [2]], "Complex data"),
        (np.empty((0, 3)), "0 sample"),
        ([1, 2, 3], "Expected 2D array"),
        (sparse.eye_array(3), "dense data is required"),
        ([[1e200], [0]], "at most 1e"),
        (np.broadcast_to(0, (2, 10**6 + 1)), "at most 1,000,000 columns"),
        (np.broadcast_to(np.int8(0), (2 * 10**9, 2)), "at most 1,000,000,000 rows"),
    ],
)
def test_bad_data_is_refused_and_changes_nothing(iris, X, cause):
    before = dict(vars(iris))
    with pytest.raises((ValueError, TypeError), match=cause):
        iris.fit(X)
    assert vars(iris).keys() == before.keys()
    assert all(vars(iris)[name] is value for name, value in before.items())


def test_full_covariances_have_a_limit_of_their_own():
    with pytest.raises(ValueError, match="covariance_type='diag'"):
        fit(np.zeros((2, 1001)), covariance_type="full")


def test_before_a_fit():
    for method in ["sample", "coclustering", "describe"]:
        with pytest.raises(NotFittedError):
            getattr(DirichletProcessMixture(), method)()


@unconverged
@pytest.mark.parametrize("seed", range(80))
@brief()
def test_extreme_input_gives_finite_results(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.choice([1, 2, 3, 7, 40]), rng.choice([1, 2, 5, 12])
    X = rng.standard_cauchy((n, d)).round(rng.choice([0, 9])) * (rng.random((n, d)) < rng.random())
    X *= 10.0 ** rng.choice([-320, -100, 0, 0, 0, 0, 100], rng.choice([1, d]))
    X[rng.integers(n)] += rng.choice([0, 1e9, -1e149])
    if seed % 2:
        X[1:][rng.random((n - 1, d)) < rng.random()] = np.nan
    mixture = fit(
        X,
        covariance_type=rng.choice(["full", "Diag", "auto"]),
        concentration=rng.choice([None, 1e-300, 1.0, 1e300]),
        discount=rng.choice([0, 1e-300, 0.999999]),
        n_chains=2,
    )
    # A row of gaps can be tied between two clusters of one size.
    shares, labels, every = mixture.predict_proba(X), mixture.predict(X), np.arange(n)
    assert ((labels < 0) == (mixture.labels_ < 0)).all()
    np.testing.assert_allclose(shares[every, labels], shares[every, mixture.labels_], rtol=1e-12)
    # Only where every row sits alone may a cluster be left with none.
    assert mixture.weights_.all() or mixture.n_components_ == n
    results = {
        "means_": 0 if np.isnan(X).any() else mixture.means_[mixture.weights_ > 0],
        "covariances_": mixture.covariances_,
        "outlier_scores_": mixture.outlier_scores_,
        "feature_importances_": mixture.feature_importances_,
        "sample": mixture.sample(5)[0],
        "impute": mixture.impute(X),
        "predict_proba": shares,
        "score_samples": mixture.score_samples(X + 1),
    }
    assert not [name for name, result in results.items() if not np.isfinite(result).all()]
    assert str(mixture.describe())


def test_without_the_extra_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import crp.mixture"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'crp-sampler[cluster]'" in result.stderr
