"""Intervals and the goodness of fit: their construction, accuracy and error rates."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

import crp
from crp import laws
from crp.fitting._process import new_tables_law

SIZES = crp.table_sizes(2000, concentration=5, discount=0.4, rng=0)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.9999])
@pytest.mark.parametrize(
    ("name", "fixed"), [("concentration", {"discount": 0.4}), ("discount", {"concentration": 5})]
)
def test_ends_lie_at_the_chi_square_drop(name, fixed, level):
    fit = crp.fit(SIZES, **fixed)
    for end in fit.interval(name, level):
        drop = fit.log_likelihood - laws.log_prob(SIZES, **fixed, **{name: end})
        assert 2 * drop == pytest.approx(stats.chi2.ppf(level, 1))
    ((other, value),) = fixed.items()
    assert fit.interval(other.upper()) == (value, value)


def test_concentration_is_profiled_over_the_discount():
    fit = crp.fit(SIZES)
    for end in fit.interval("concentration"):
        drop = fit.log_likelihood - crp.fit(SIZES, concentration=end).log_likelihood
        assert 2 * drop == pytest.approx(stats.chi2.ppf(0.95, 1))


@pytest.mark.parametrize(
    ("sizes", "error"),
    [(SIZES, 0.003), ([1990, 7, 2, 1], 0.03), ([1500, 450, 30, 15, 3, 1, 1], 0.03)],
)
def test_discount_interval_is_close_to_that_of_the_exact_conditional_likelihood(sizes, error):
    def height(d):
        return laws.log_prob(sizes, discount=d) - laws.tables_logpmf(2000, discount=d)[len(sizes)]

    top = -optimize.minimize_scalar(lambda d: -height(d), bounds=(0, 0.9)).fun
    for end in crp.fit(sizes).interval("discount"):
        level = stats.chi2.cdf(2 * (top - height(end)), 1)
        assert level == pytest.approx(0.95, abs=error) or (end == 0 and level < 0.95)


def test_one_sided_intervals():
    low, high = crp.fit([10], discount=0).interval("concentration")
    assert (low, laws.log_prob([10], concentration=high)) == (0, pytest.approx(-1.920729))
    low, high = crp.fit([1] * 10, discount=0).interval("concentration")
    assert (laws.log_prob([1] * 10, concentration=low), high) == (
        pytest.approx(-1.920729),
        math.inf,
    )
    assert crp.fit([1] * 10).interval("discount") == crp.fit([10]).interval("discount") == (0, 1)


def exact_new_tables(n, k, m, c, d):
    pmf, opening = np.eye(1, m + 1)[0], c + d * (k + np.arange(m + 1))
    for i in range(m):
        moved = pmf * opening / (c + n + i)
        pmf = pmf - moved + np.roll(moved, 1)
    return pmf


@pytest.mark.parametrize("m", [1, 10, 300, 3000])
@pytest.mark.parametrize(
    ("n", "k", "c", "d"),
    [
        (200, 6, 1, 0),
        (200, 3, 1, 0.5),
        (200, 90, 1, 0.8),
        (200, 190, 2000, 0),
        (9000, 5000, 50, 0.9),
    ],
)
def test_law_of_new_tables_is_close_to_the_exact_one(n, k, c, d, m):
    exact = exact_new_tables(n, k, m, c, d).cumsum()
    law = new_tables_law(np.array([c]), np.array([d]), (n, k), m)
    for x in np.searchsorted(exact, [0.005, 0.025, 0.1, 0.5, 0.9, 0.975, 0.995]).clip(max=m - 1):
        tail = min(exact[x], 1 - exact[x])
        assert law.cdf(x)[0] == pytest.approx(exact[x], abs=0.004 if tail < 0.03 else 0.01)


@pytest.mark.parametrize("m", [5, 2000])
def test_fixed_parameters_leave_only_the_seating_to_chance(m):
    exact = exact_new_tables(2000, len(SIZES), m, 5, 0.4).cumsum()
    fit = crp.fit(SIZES, concentration=5, discount=0.4)
    assert fit.new_tables_interval(m) == tuple(np.searchsorted(exact, [0.025, 0.975]))


def test_interval_for_a_vast_m_against_simulation():
    m, rng, opening = 10**12, np.random.default_rng(1), 1 + 0.2 * 4
    strangers = rng.binomial(m, rng.beta(opening, 100 - 0.2 * 4, 4000))
    new = crp.table_count(strangers, concentration=opening, discount=0.2, rng=rng)
    low, high = crp.fit([70, 25, 4, 1], concentration=1, discount=0.2).new_tables_interval(m)
    assert ((new < low).mean(), (new > high).mean()) == pytest.approx((0.025, 0.025), abs=0.008)


@pytest.mark.parametrize("forecast", ["rare", "process"])
def test_prediction_intervals_repeat_nest_and_broadcast(forecast):
    fit, ms = crp.fit(SIZES, forecast=forecast), [0, 100, 1e12]
    low, high = fit.new_tables_interval(ms)
    again = crp.fit(SIZES, forecast=forecast)
    assert [again.new_tables_interval(m) for m in ms] == list(zip(low, high, strict=True))
    assert (low[0], high[0]) == (0, 0)
    inner = fit.new_tables_interval(1e12, level=0.5)
    assert low[2] < inner[0] < fit.new_tables(1e12) < inner[1] < high[2]


@pytest.mark.parametrize("sizes", [[111, 1], [10**6, 1, 1, 1, 1, 2, 5]])
@pytest.mark.parametrize("forecast", ["rare", "process"])
def test_prediction_interval_holds_the_prediction_when_tables_are_few(sizes, forecast):
    fit = crp.fit(sizes, forecast=forecast)
    low, high = fit.new_tables_interval(10**12)
    assert low <= fit.new_tables(10**12) <= high


@pytest.mark.study
@pytest.mark.parametrize(("n", "c", "d"), [(200, 1, 0.5), (1000, 20, 0)])
def test_coverage(n, c, d):
    """Sampling error is 1.3 points here; benchmarks/coverage.py measures more closely."""
    covered = []
    for labels in crp.partition(101 * n, concentration=c, discount=d, size=300, rng=0):
        fit = crp.fit(labels=labels[:n], forecast="process")
        intervals = fit.interval("concentration"), fit.interval("discount")
        intervals += (fit.new_tables_interval(100 * n),)
        truths = c, d, labels.max() - fit.n_tables
        covered.append([a <= x <= b for x, (a, b) in zip(truths, intervals, strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.035)


@pytest.mark.study
@pytest.mark.parametrize(("c", "d", "fixed"), [(1, 0.5, {}), (20, 0, {"discount": 0})])
def test_goodness_of_fit_keeps_its_level(c, d, fixed):
    samples = crp.table_sizes(500, concentration=c, discount=d, size=400, rng=0)
    rejected = [
        crp.fit(sizes, **fixed).goodness_of_fit(simulations=19, rng=seed) <= 0.05
        for seed, sizes in enumerate(samples, 1)
    ]
    assert np.mean(rejected) == pytest.approx(0.05, abs=0.03)


def test_goodness_of_fit_rejects_other_laws():
    assert crp.fit([20] * 50).goodness_of_fit() == 0.001
    assert crp.fit([20] * 50, concentration=-0.5).goodness_of_fit(simulations=99) == 0.01
    assert crp.fit(SIZES, discount=0).goodness_of_fit(simulations=99) == 0.01
    rng = np.random.default_rng(0)
    lognormal = rng.poisson(rng.lognormal(1.5, 1, 500))
    assert crp.fit(lognormal).goodness_of_fit(simulations=99) == 0.01


def test_goodness_of_fit_repeats_for_a_seed():
    fit = crp.fit(SIZES)
    first, again, *others = (
        fit.goodness_of_fit(simulations=199, rng=seed) for seed in (0, 0, 1, 2)
    )
    assert first == again
    assert len({first, *others}) > 1
