"""Draws of H given observations, and H's distribution function."""

import itertools
import pickle

import numpy as np
import pytest
from exact import LEVEL, continuation_law, p_value, sizes_of
from scipy import stats

from crp import DirichletProcessSample as Draw


@pytest.mark.parametrize(("c", "d"), [(1, 0), (1, 0.5), (-0.25, 0.5), (1.5, -0.5)])
def test_later_values_tie_as_customers_who_come_later_do(c, d):
    rng, given, draws = np.random.default_rng(0), ["a", "b", "a"], []
    for _ in range(2500):
        H = Draw(itertools.count().__next__, concentration=c, discount=d, given=given, rng=rng)
        draws.append(sizes_of([*given, H(), *H.sample(100)[[0, 99]]]))
    wrong = continuation_law((2, 1), 3, c + 0.5, max(d, 0) + 0.05)
    assert p_value(draws, continuation_law((2, 1), 3, c, d)) > LEVEL > p_value(draws, wrong)


@pytest.mark.parametrize(("c", "d"), [(2, 0), (1, 0.5), (-0.25, 0.5), (2.5, -0.5)])
def test_the_observed_values_have_dirichlet_weights(c, d):
    rng, options = np.random.default_rng(1), {"concentration": c, "discount": d}
    draws = [Draw(float, **options, given=[7, 7, 7, 8, 9, 9], rng=rng) for _ in range(4000)]
    shares = np.array([[*H.weights, H.remaining] for H in draws]).T
    for share, weight in zip(shares, [3 - d, 1 - d, 2 - d, c + 3 * d], strict=True):
        assert stats.kstest(share, "beta", (weight, 6 + c - weight)).pvalue > LEVEL
        assert stats.kstest(share, "beta", (1.15 * weight, 6 + c - weight)).pvalue < LEVEL
    assert stats.kstest(shares[0] / (shares[0] + shares[1]), "beta", (3 - d, 1 - d)).pvalue > LEVEL


@pytest.mark.native_speed
@pytest.mark.parametrize("kind", ["continuous", "discrete", "callable"])
def test_the_posterior_distribution_function_is_beta(kind):
    rng, given, c = np.random.default_rng(2), [0, 1, 1, 3], 5
    law = stats.poisson(2) if kind == "discrete" else stats.expon()
    base = rng.exponential if kind == "callable" else law
    values = [Draw(base, concentration=c, given=given, rng=rng).cdf(1) for _ in range(1000)]
    below = 3 + c * law.cdf(1)
    assert stats.kstest(values, "beta", (below, 4 + c - below)).pvalue > LEVEL
    assert stats.kstest(values, "beta", (below - 0.4, 4.4 + c - below)).pvalue < LEVEL


@pytest.mark.parametrize(("c", "d"), [(1, 0), (300, 0), (1, 0.5), (1, 0.8), (500, -0.5)])
def test_the_tolerance_bounds_the_error_and_is_not_far_above_it(c, d):
    rng, base, errors = np.random.default_rng(3), stats.uniform(), []
    for _ in range(150):
        H = Draw(base, concentration=c, discount=d, rng=rng)
        errors.append(H.cdf(0.5, tolerance=0.005) - H.cdf(0.5, tolerance=0.0005))
    assert 0.002 < np.sqrt(np.mean(np.square(errors))) < 0.006


@pytest.mark.parametrize(
    "base", [stats.norm(), stats.Normal(), Draw(stats.norm(), concentration=20, rng=0)]
)
def test_the_distribution_function_is_that_of_the_samples(base):
    H, x = Draw(base, concentration=3, discount=0.6, rng=4), np.linspace(-2, 2, 9)
    cdf = H.cdf(x)
    assert cdf == pytest.approx((H.sample(400_000)[:, None] <= x).mean(axis=0), abs=0.003)
    np.testing.assert_equal(H.cdf([[-np.inf, np.inf, np.nan]]), [[0, 1, np.nan]])
    assert type(H.cdf(0)) is float


def test_an_atom_counts_at_its_own_place():
    H = Draw(stats.norm(), concentration=0, given=[2.0])
    assert H.cdf([np.nextafter(2, 0), 2]).tolist() == [0, 1]


def test_whole_observations_and_fractions_do_not_round_each_other():
    H = Draw(stats.uniform(), concentration=500, given=[3, 2, 3], rng=0)
    assert H.atoms.tolist() == [2, 3]
    assert len(np.unique(H.sample(5000))) == len(H.atoms) > 500
    H = Draw(stats.poisson(3), concentration=500, given=[0.5], rng=0)
    H.sample(5000)
    assert H.atoms[0] == 0.5


@pytest.mark.parametrize(
    "base", [stats.multivariate_normal([0, 0]), np.random.default_rng(0).random]
)
def test_rows_are_observations(base):
    given = np.array([[1.0, 2], [3, 4], [1, 2]])
    H = Draw(base, given=given, rng=0)
    given[:] = 0
    assert H.atoms.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("base", [stats.norm(), itertools.repeat(0.5).__next__])
def test_no_observations_are_the_prior(base):
    assert (Draw(base, given=[], rng=0).sample(99) == Draw(base, rng=0).sample(99)).all()


def test_a_posterior_draw_resumes_from_a_pickle():
    H = Draw(stats.norm(), discount=0.5, given=[1, 1, 2], rng=0)
    assert (pickle.loads(pickle.dumps(H)).sample(999) == H.sample(999)).all()


@pytest.mark.parametrize(
    ("base", "options", "error", "words"),
    [
        (stats.norm(), {"given": 3}, TypeError, "sequence of observations"),
        (float, {"given": "abc"}, TypeError, "sequence of observations"),
        (float, {"given": {"a": 3}}, TypeError, "sequence of observations"),
        (float, {"given": [[1]]}, TypeError, "hashable"),
        (stats.norm(), {"given": ["a"]}, TypeError, "given must hold real numbers"),
        (stats.norm(), {"given": [1, np.nan]}, ValueError, "leave out"),
        (float, {"given": [1, np.nan]}, ValueError, "missing"),
        (float, {"given": np.ma.masked_equal([1, 2], 2)}, ValueError, "masked"),
        (stats.norm(), {"given": [[1, 2]]}, ValueError, "shaped like the base's"),
        (stats.norm(), {"given": [1, 2, 3], "discount": -0.5}, ValueError, "at most 2 tables"),
        (stats.poisson(2), {"given": [1, 1], "discount": 0.5}, ValueError, "discrete base"),
        (
            stats.multinomial(1, [0.5] * 2),
            {"given": [[0, 1]] * 2, "discount": 0.5},
            ValueError,
            "ties",
        ),
        (Draw(float), {"given": [0.0, 0.0], "discount": 0.5}, ValueError, "discrete base"),
    ],
)
def test_wrong_observations_are_named(base, options, error, words):
    with pytest.raises(error, match=words):
        Draw(base, **options)


def test_a_distribution_function_that_cannot_be_had_is_refused():
    for base in (stats.dirichlet([1, 2]), stats.multivariate_normal([0, 0]), str):
        with pytest.raises(ValueError, match="atoms that are real numbers"):
            Draw(base).cdf(0)
    H = Draw(stats.norm(), discount=0.9, rng=0)
    H()
    before = pickle.dumps(H)
    for tolerance in (1e-9, 0, np.nan):
        with pytest.raises(ValueError, match="tolerance"):
            H.cdf(0, tolerance=tolerance)
    assert pickle.dumps(H) == before
