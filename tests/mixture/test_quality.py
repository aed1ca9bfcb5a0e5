"""What the defaults find."""

import numpy as np
import pandas as pd
import pytest
from mixture.cases import CASES
from mixture.sets import gaussians, public, repetitive
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture

from crp.mixture import DirichletProcessMixture

pytestmark = repetitive

IRIS, SPECIES = public("iris")
SYNTHETIC = {
    "line": (1000, 1, [1, 1, 1], 5),
    "overlapping": (3000, 2, [1, 2, 3], 3),
    "many": (2400, 3, [1] * 15, 5),
    "unequal": (1500, 5, [50, 10, 3, 1], 6),
    "wide": (600, 20, [1, 1, 1, 1], 8),
    "staged": (12_000, 6, [1] * 8, 4),
    "one broad": (200, 10, [1] * 4, 200, [1, 1, 1, 30]),
    "one tight": (600, 8, [1] * 4, 7, [1, 1, 1, 0.01]),
}


def fit(X, seed=0, **parameters):
    return DirichletProcessMixture(random_state=seed, **parameters).fit(X)


@pytest.mark.parametrize(("name", "least"), [("iris", 0.88), ("wine", 0.90), ("penguins", 0.93)])
@pytest.mark.study
def test_three_kinds_in_public_data(name, least):
    X, kinds = public(name)
    fits = [fit(X, seed) for seed in range(10)]
    assert sum(mixture.n_clusters_ == 3 for mixture in fits) >= 9
    assert np.mean([adjusted_rand_score(kinds, mixture.labels_) for mixture in fits]) >= least


@pytest.mark.parametrize("d", [1, 2, 3, 8, 24, 48])
@pytest.mark.parametrize("kind", ["full", "diag"])
@pytest.mark.study
def test_one_blob_is_one_cluster(d, kind):
    rng = np.random.default_rng(d)
    X = rng.normal(size=(400, d))
    mixture = fit(X @ rng.normal(size=(d, d)) if kind == "full" else X, covariance_type=kind)
    assert mixture.n_clusters_ == mixture.n_clusters_posterior_.argmax() == 1


@pytest.mark.parametrize("name", SYNTHETIC)
def test_synthetic_mixtures_are_recovered(name):
    X, groups, best = gaussians(*SYNTHETIC[name])
    mixture = fit(X)
    assert mixture.n_clusters_ == groups.max() + 1
    assert adjusted_rand_score(groups, mixture.labels_) > adjusted_rand_score(groups, best) - 0.01


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["iris", "wine", "penguins", "line", "unequal", "wide"])
def test_held_out_density_beats_the_variational_mixture(name):
    X = gaussians(*SYNTHETIC[name])[0] if name in SYNTHETIC else public(name)[0]
    held = np.arange(len(X)) % 3 == 0
    peer = BayesianGaussianMixture(n_components=10, random_state=0).fit(X[~held])
    assert fit(X[~held]).score(X[held]) > peer.score(X[held])


@pytest.mark.parametrize(
    "X",
    [
        IRIS * 1e-6,
        IRIS + 1e9,
        IRIS * [1e-200, 1, 1e100, -1],
        np.c_[IRIS, np.full(150, 7.3)],
        np.c_[IRIS, IRIS[:, 2]],
        np.c_[IRIS, IRIS.sum(axis=1)].astype(np.float32),
    ],
    ids=["scaled", "shifted", "uneven", "constant", "duplicated", "total"],
)
def test_iris_in_disguise(X):
    mixture = fit(X)
    assert mixture.n_clusters_ == 3
    assert adjusted_rand_score(SPECIES, mixture.labels_) > 0.88
    np.testing.assert_allclose(mixture.means_[mixture.labels_[0]], X[:50].mean(axis=0), rtol=0.06)


@pytest.mark.parametrize(
    ("row", "columns", "value"),
    [(7, 0, 999), (60, 1, 999), (120, 2, -999), (149, 3, 999), (75, ..., 999), (3, ..., 1e30)],
)
def test_a_wild_row_is_a_stray(row, columns, value):
    X = IRIS.copy()
    X[row, columns] = value
    mixture, others = fit(X), np.arange(150) != row
    assert mixture.n_clusters_ == 3
    assert np.flatnonzero(mixture.labels_ == -1).tolist() == [row]
    assert adjusted_rand_score(SPECIES[others], mixture.labels_[others]) > 0.88
    assert np.abs(mixture.means_).max() < 7


def test_scattered_outliers_share_one_cluster_or_stray():
    X, groups, _ = gaussians(600, 4, [1, 1, 1], 10)
    X[:40], groups[:40] = np.random.default_rng(0).uniform(-60, 60, (40, 4)), 3
    labels = fit(X).labels_
    assert adjusted_rand_score(groups[40:], labels[40:]) == 1
    assert set(labels[:40]) - {-1} == {3} == set(labels) - set(labels[40:]) - {-1}


@pytest.mark.parametrize("code", [-99_999, 1e9])
def test_a_common_code_for_missing_values_leaves_the_other_clusters_whole(code):
    groups = np.arange(300) % 3
    X = np.random.default_rng(0).normal(size=(300, 2)) + np.outer(groups, [8, 0])
    X[:45, 0] = code
    labels = fit(X).labels_
    assert adjusted_rand_score(groups[45:], labels[45:]) == 1
    assert set(labels[:45]).isdisjoint(labels[45:])


@pytest.mark.parametrize(("n", "d", "spread"), [(500, 2, 1), (2000, 4, 0.6), (20_000, 1, 1.5)])
def test_a_rounded_blob_stays_one(n, d, spread):
    X = np.random.default_rng(0).normal(0, spread, (n, d)).round()
    mixture = fit(X)
    assert mixture.n_clusters_ == 1
    np.testing.assert_allclose(mixture.covariances_[0].diagonal(), X.var(axis=0), rtol=0.15)


@pytest.mark.parametrize("kind", ["full", "diag"])
@pytest.mark.parametrize(
    "points", [[[0], [1]], [[1.5, 2, 3], [4, -1, 3]], [[0, 0], [1, 1], [2, 0]]]
)
def test_repeated_points_are_a_cluster_each(points, kind):
    mixture = fit(np.repeat(points, 500, axis=0), covariance_type=kind)
    assert mixture.n_clusters_ == len(points)
    np.testing.assert_allclose(mixture.means_[mixture.labels_[::500]], points, atol=1e-9)


@pytest.mark.parametrize(("d", "gap"), [(2, 9), (8, 12)])
def test_fifty_rows_among_a_hundred_thousand(d, gap):
    rng = np.random.default_rng(d)
    X = rng.normal(size=(100_000, d))
    X[:50_000, 1] += 10
    X[-50:, 0] += gap
    mixture = fit(X)
    assert mixture.n_clusters_ == 3
    assert np.flatnonzero(mixture.labels_ == 2).tolist() == list(range(99_950, 100_000))


def test_diagonal_blobs_with_more_columns_than_rows():
    rng, groups = np.random.default_rng(0), np.arange(150) % 3
    X = rng.normal(0, 2, (3, 300))[groups] + rng.normal(size=(150, 300))
    assert adjusted_rand_score(groups, fit(X, covariance_type="diag").labels_) == 1


@pytest.mark.parametrize("name", CASES)
@pytest.mark.study
def test_tables_as_people_hold_them(name):
    make, clusters, least = CASES[name]
    X, groups = make(np.random.default_rng(100))
    mixture = fit(X, 100)
    assert mixture.n_clusters_ == mixture.n_clusters_posterior_.argmax() == clusters
    assert adjusted_rand_score(groups, mixture.labels_) >= least
    assert np.mean(mixture.labels_ == -1) < 0.02


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")  # tiles come and go
def test_a_skewed_group_is_several_tables_and_one_cluster():
    X = np.random.default_rng(0).exponential(size=(1500, 2)) - 1
    merged, unmerged = fit(X), fit(X, merge=False)
    assert merged.n_clusters_ == 1 < merged.n_components_
    assert merged.converged_
    assert unmerged.n_clusters_ > 2


def test_a_spread_does_not_depend_on_the_distance_from_the_centre():
    b = np.linspace(-1.5, 1.5, 10)
    mixture = fit(np.r_[b, b + 1000][:, None])
    np.testing.assert_allclose(np.sqrt(mixture.covariances_.ravel()), [1, 1], atol=0.05)
    near, far = mixture.score_samples(np.c_[[2.0, 1002.0]])
    assert near == pytest.approx(far, abs=0.1)


def test_mirror_images_share_the_point_between_them():
    half = np.random.default_rng(0).normal(20, 1, 100)
    np.testing.assert_allclose(fit(np.c_[np.r_[half, -half]]).predict_proba([[0]]), 0.5, atol=0.02)


def test_the_count_is_the_posteriors_mode_where_groups_blur():
    rng = np.random.default_rng(0)
    mixture = fit(np.c_[np.r_[rng.normal(1000, 500, 1000), rng.normal(2000, 600, 1000)]])
    assert mixture.n_clusters_ == mixture.n_clusters_posterior_.argmax()


def test_how_columns_are_read():
    rng, groups = np.random.default_rng(0), np.arange(300) % 3
    table = pd.DataFrame(
        {
            "size": rng.normal(8 * groups),
            "zip": rng.choice(["02134", "10001", "60601", "94110", "73301", "98101"], 300),
            "member": rng.integers(2, size=300),
            "row": rng.permutation(300) + 1000,
            "note": [f"note {i}" for i in range(300)],
        }
    )
    mixture = fit(table)
    expected = ["numeric", "categorical", "categorical", "ignored", "ignored"]
    assert mixture.feature_types_.tolist() == expected
    assert adjusted_rand_score(groups, mixture.labels_) == 1


def test_round_sums_make_no_clusters():
    rng = np.random.default_rng(0)
    X = rng.multivariate_normal([60, 0], [[400, 10], [10, 1]], 2000)
    rounded = rng.random(2000) < 0.6
    X[rounded, 0] = 15 * np.round(X[rounded, 0] / 15)
    assert fit(X).n_clusters_ == 1


@pytest.mark.parametrize(
    ("n", "d", "mixed", "kind"),
    [(200, 40, False, "diag"), (200, 40, True, "full"), (20, 24, True, "diag")],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")  # so few iterations
def test_the_covariance_type_suits_the_data(n, d, mixed, kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)) + 3 * mixed * rng.normal(size=(n, 1))
    assert fit(X + 10 * (np.arange(n)[:, None] % 2), n_iter=8).covariance_type_ == kind


def test_correlated_noise_has_no_say_and_still_fills_its_gaps():
    rng, groups = np.random.default_rng(0), np.arange(300) % 2
    noise = rng.normal(size=(300, 1)) + 0.1 * rng.normal(size=(300, 3))
    X = np.c_[rng.normal(size=(300, 2)) + 6 * groups[:, None], noise]
    mixture = fit(X, n_iter=24)
    assert mixture.feature_importances_[2:].tolist() == [0, 0, 0]
    gappy = np.where(np.arange(5) == 4, np.nan, X)
    assert (mixture.impute(gappy) - X)[:, 4].std() < 0.15
    assert np.corrcoef(mixture.sample(1000)[0][:, 2:].T).min() > 0.95
