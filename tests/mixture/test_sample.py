"""Drawing new rows."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from crp.mixture import DirichletProcessMixture

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def fit(X, **parameters):
    return DirichletProcessMixture(random_state=0, n_iter=24, n_chains=2, **parameters).fit(X)


@pytest.mark.parametrize("kind", ["full", "diag"])
def test_draws_follow_the_fitted_density(kind):
    """Given the rest of a row, `score_samples` on a grid gives the law of one column."""
    rng, side = np.random.default_rng(0), np.arange(3000) % 3 == 0
    base = rng.normal(size=3000)
    X = np.c_[np.exp(0.6 * base + 3 * side), base + rng.normal(size=3000) + 8 * side]
    mixture = fit(X, covariance_type=kind)
    drawn, labels = mixture.sample(20_000)
    for j in range(2):
        grid = np.full((20_000, 2), np.nan)
        grid[:, j] = np.linspace(X[:, j].min(), X[:, j].max(), len(grid))
        below = np.exp(mixture.score_samples(grid)).cumsum()
        shares = np.interp(drawn[:, j], grid[:, j], below / below[-1])
        assert stats.kstest(shares, "uniform").pvalue > 1e-3
        slightly_wrong = np.interp(1.05 * drawn[:, j], grid[:, j], below / below[-1])
        assert stats.kstest(slightly_wrong, "uniform").pvalue < 1e-3
    assert (mixture.predict(drawn) == labels).mean() > 0.97
    assert_allclose(np.bincount(labels[:2000]) / 2000, mixture.weights_, atol=0.04)
    if kind == "full":
        own = stats.spearmanr(drawn[labels == 0])[0]
        assert own == pytest.approx(stats.spearmanr(X[~side])[0], abs=0.03)


@pytest.fixture(scope="module")
def loans():
    rng, n = np.random.default_rng(0), 2000
    rich = rng.random(n) < 0.4
    homes = np.where(
        rng.random(n) < np.where(rich, 0.9, 0.2), "own", rng.choice(["rent", "share"], n)
    )
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(3 + 3 * rich, 0.5),
            "debt": rng.lognormal(5, 1, n) * (rng.random(n) < np.where(rich, 0.7, 0.2)),
            "children": rng.poisson(1 + 2 * rich).astype(np.int16),
            "home": pd.Categorical(homes),
            "town": np.where(rich, rng.choice(["Ayr", "Ely"], n), "Ely"),
            "insured": rng.random(n) < 0.1 + 0.8 * rich,
            "since": pd.Timestamp("2020-01-01", tz="Europe/Oslo")
            + pd.to_timedelta(rng.normal(900 * rich, 100).round(), "D"),
            "noise": rng.random(n).astype(np.float32),
        }
    )
    mixture = fit(frame)
    return frame, mixture, mixture.sample(20_000)[0]


def test_rows_could_have_been_in_the_data(loans):
    frame, _, drawn = loans
    pd.testing.assert_series_equal(drawn.dtypes, frame.dtypes)
    for name in ["home", "town", "insured"]:
        ours, true = (
            table[name].value_counts(normalize=True).to_dict() for table in (drawn, frame)
        )
        assert ours == pytest.approx(true, abs=0.03)
    for name in ["income", "debt", "children", "since", "noise"]:
        assert drawn[name].between(frame[name].min(), frame[name].max()).all()
    assert (drawn["noise"] == drawn["noise"].max()).mean() < 1e-3


def test_skew_zeros_and_dependence_survive(loans):
    frame, _, drawn = loans
    for name in ["income", "debt", "children"]:
        assert stats.ks_2samp(drawn[name], frame[name], method="asymp").statistic < 0.05

    def by_wealth(table):
        facts = {"no debt": table["debt"] == 0, "owner": table["home"] == "own"}
        return pd.DataFrame(facts).groupby(table["income"] > 90).mean()

    assert_allclose(by_wealth(drawn), by_wealth(frame), atol=0.08)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_libraries_get_their_own_types(loans, convert):
    table = convert(loans[0][:200])
    drawn = fit(table).sample(5)[0]
    assert type(drawn) is type(table)
    assert pl.DataFrame(drawn).schema == pl.DataFrame(table).schema


def test_totals_and_indicators_hold():
    rng = np.random.default_rng(0)
    a, b = rng.poisson([[20], [50]], (2, 300))
    drawn = fit(np.c_[a, b, a + b, np.eye(3, dtype=int)[rng.integers(3, size=300)]]).sample(500)[0]
    assert drawn.dtype == int
    assert_array_equal(drawn[:, 0] + drawn[:, 1], drawn[:, 2])
    assert_array_equal(drawn[:, 3:].sum(axis=1), 1)


def test_shares_of_a_whole_are_never_negative():
    X = np.random.default_rng(0).dirichlet([3, 2, 0.7], 300)
    mixture = fit(X)
    X[np.random.default_rng(1).random(X.shape) < 0.5] = np.nan
    for rows in mixture.sample(2000)[0], mixture.impute(X):
        assert rows.min() > 0
        assert_allclose(rows.sum(axis=1), 1, atol=1e-4)


def test_seeds(loans):
    frame, mixture, _ = loans
    assert mixture.sample(5)[0].equals(mixture.sample(5)[0])
    assert mixture.sample(5, random_state=1)[0].equals(mixture.sample(5, random_state=1)[0])
    assert not mixture.sample(5, random_state=1)[0].equals(mixture.sample(5, random_state=2)[0])
    rng = np.random.default_rng(0)
    assert not mixture.sample(5, rng)[0].equals(mixture.sample(5, rng)[0])
    assert mixture.sample(0)[0].shape == (0, frame.shape[1])


def test_many_levels_stay_with_their_clusters_and_keep_their_shares():
    rng, groups = np.random.default_rng(0), np.arange(300) % 3
    table = pd.DataFrame(
        {
            "size": rng.normal(10 * groups),
            "town": [f"town {20 * g + rng.integers(20)}" for g in groups],
            "month": [f"month {m}" for m in rng.integers(12, size=300)],
        }
    )
    mixture = DirichletProcessMixture(random_state=0, n_iter=20).fit(table)
    rows, labels = mixture.sample(20_000, random_state=0)
    seen = set(zip(mixture.labels_, table["town"], strict=True))
    assert np.mean([pair in seen for pair in zip(labels, rows["town"], strict=True)]) > 0.99
    for name in ("town", "month"):
        drawn, real = (frame[name].value_counts(normalize=True) for frame in (rows, table))
        assert drawn.sub(real, fill_value=0).abs().sum() / 2 < 0.04
