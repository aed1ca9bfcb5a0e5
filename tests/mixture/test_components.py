"""Tables with few rows for each column, which are seated by their leading components."""

import pickle

import numpy as np
import pytest
from mixture.sets import public, repetitive
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from crp.mixture import DirichletProcessMixture, _fitting
from crp.mixture._components import Axes, Components


def factor_groups(n, d, k, seed=0):
    """Groups apart in three factors, on which all the columns load."""
    rng, groups = np.random.default_rng(seed), np.arange(n) % k
    factors = 9 * np.eye(3)[groups] + rng.normal(size=(n, 3))
    return factors @ rng.normal(size=(3, d)) + rng.normal(size=(n, d)), groups


@pytest.fixture(scope="module")
def wide():
    X, groups = factor_groups(300, 60, 3)
    mixture = DirichletProcessMixture(random_state=0, n_iter=20).fit(X[:75])
    assert isinstance(mixture._posterior.groups[0], Components)
    return mixture, X, groups


def test_the_shared_gaussian_is_the_one_that_its_axes_state():
    rng = np.random.default_rng(0)
    axes = Axes.of(rng.normal(size=(12, 7)) @ rng.normal(size=(7, 7)) / 3, rng)
    excess = np.diag(axes.spreads**2 - axes.across**2)
    covariance = axes.directions.T @ excess @ axes.directions + axes.across**2 * np.eye(7)
    for gaps in ([], [2], [0, 3, 6], [0, 1, 2, 3, 4, 5]):
        row, seen = rng.normal(size=7), np.setdiff1d(range(7), gaps)
        row[gaps] = np.nan
        offsets, doubts, peaks = axes.complete(row[None])
        slopes = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
        np.testing.assert_allclose(offsets[0], slopes @ (row - axes.mean)[seen])
        left = axes.directions @ (covariance - slopes @ covariance[seen]) @ axes.directions.T
        np.testing.assert_allclose(doubts[0], left.diagonal() / axes.spreads**2, atol=1e-10)
        law = stats.multivariate_normal(axes.mean[seen], covariance[np.ix_(seen, seen)])
        assert axes.log_density(offsets) - peaks == pytest.approx(law.logpdf(row[seen]))


def test_the_density_integrates_to_one(monkeypatch):
    monkeypatch.setattr(_fitting, "COMPONENTS_MARGIN", -10)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(34, 3)) * [1, 2, 3] + np.outer(np.arange(34) % 2, [-6, 9, -12])
    mixture = DirichletProcessMixture(random_state=0, n_iter=20).fit(X)
    assert mixture._posterior.groups[0].count == 2
    proposal = stats.multivariate_t(X.mean(axis=0), np.cov(X.T), df=1, seed=0)
    points = proposal.rvs(200_000)
    ratios = np.exp(mixture.score_samples(points) - proposal.logpdf(points))
    assert ratios.mean() == pytest.approx(1, abs=0.02)
    assert mixture.score_samples([[np.nan] * 3]) == pytest.approx(0, abs=1e-9)


def test_new_rows_go_to_their_groups_even_with_gaps(wide):
    mixture, X, groups = wide
    gappy = np.where(np.random.default_rng(0).random(X.shape) < 0.3, np.nan, X)
    assert mixture.n_clusters_ == 3
    np.testing.assert_array_equal(mixture.predict(X[:75]), mixture.labels_)
    for rows in (X, gappy):
        assert adjusted_rand_score(groups[75:], mixture.predict(rows[75:])) > 0.97
    errors = (mixture.impute(gappy) - X)[np.isnan(gappy)]
    assert errors.std() < 1.3  # The noise alone has 1, and a column about 7.


def test_draws_have_the_clusters_moments(wide):
    mixture, X, _ = wide
    rows, labels = mixture.sample(3000, random_state=0)
    assert np.mean(mixture.predict(rows) == labels) > 0.97
    for cluster, own in enumerate(mixture.means_):
        assert np.abs(rows[labels == cluster].mean(axis=0) - own).mean() < 0.3
    np.testing.assert_allclose(rows.std(axis=0), X[:75].std(axis=0), rtol=0.25)


def test_a_pickle_answers_alike_and_is_checked(wide):
    mixture, X, _ = wide
    copy = pickle.loads(pickle.dumps(mixture))
    np.testing.assert_array_equal(copy.score_samples(X), mixture.score_samples(X))
    state = mixture.__getstate__()
    state["posterior"]["groups"][0]["count"] += 1
    with pytest.raises(ValueError, match="inconsistent"):
        DirichletProcessMixture().__setstate__(state)


@repetitive
def test_gaps_and_a_typo_in_the_fitted_rows():
    X, groups = factor_groups(120, 80, 3)
    X[5, 7] += 15
    X[6:][np.random.default_rng(0).random((114, 80)) < 0.1] = np.nan
    X[100:, 10:] = np.nan
    mixture = DirichletProcessMixture(random_state=0).fit(X)
    assert mixture.n_clusters_ == 3
    assert adjusted_rand_score(groups[:100], mixture.labels_[:100]) > 0.95
    assert 5 in np.argsort(-mixture.outlier_scores_)[:3]


@repetitive
@pytest.mark.parametrize(("n", "d"), [(100, 300), (300, 40), (40, 30)])
def test_a_blob_along_one_factor_is_one_cluster(n, d):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
    assert DirichletProcessMixture(random_state=0).fit(X).n_clusters_ == 1


@repetitive
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_few_hundred_digits_are_no_blob():
    X, digits = public("digits")
    mixture = DirichletProcessMixture(random_state=0).fit(X[:300])
    assert adjusted_rand_score(digits[:300], mixture.labels_) > 0.5


@repetitive
def test_rows_that_are_each_extreme_in_some_column_are_no_strays():
    rng, groups = np.random.default_rng(0), np.arange(200) % 2
    X = rng.normal(size=(200, 400)) + 2 * groups[:, None]
    X[np.arange(60), np.arange(60)] += rng.uniform(10, 14, 60)
    labels = DirichletProcessMixture(random_state=0).fit(X).labels_
    assert np.mean(labels == -1) < 0.03
    assert adjusted_rand_score(groups, labels) > 0.9


@repetitive
def test_a_far_cluster_is_filled_and_drawn_where_it_lies():
    X, _ = factor_groups(150, 200, 1)
    X[:15] += 1000
    mixture = DirichletProcessMixture(random_state=0, n_iter=20).fit(X)
    gappy = X[:15].copy()
    gappy[:, :20] = np.nan
    assert np.abs(mixture.impute(gappy) - X[:15]).max() < 5
    assert mixture.predict(gappy).tolist() == [1] * 15
    rows, labels = mixture.sample(1000, random_state=0)
    assert rows[labels == 1].mean() == pytest.approx(X[:15].mean(), abs=10)


@repetitive
def test_two_sources_with_some_columns_in_common_make_no_clusters():
    X, groups = factor_groups(150, 200, 3)
    X[:75, :80] = X[75:, 120:] = np.nan
    assert adjusted_rand_score(groups, DirichletProcessMixture(random_state=0).fit_predict(X)) == 1
