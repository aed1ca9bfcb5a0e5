"""Point estimates and predictions, against published values and plain optimisation."""

import math

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import gammaln

import crp

# Expressed sequence tags of tomato flowers: Lijoi, Mena and Prünster (2007), Biometrika 94(4).
TOMATO = {1: 1434, 2: 253, 3: 71, 4: 33, 5: 11, 6: 6, 7: 2, 8: 3, 9: 1, 10: 2, 11: 2, 12: 1}
TOMATO |= {13: 1, 14: 1, 16: 2, 23: 1, 27: 1}


def plain_log_likelihood(sizes, c, d):
    joinings = (gammaln(sizes - d) - gammaln(1 - d)).sum()
    openings = np.log(c + d * np.arange(1, len(sizes))).sum()
    return openings + joinings - gammaln(c + sizes.sum()) + gammaln(c + 1)


def test_tomato_flowers():
    fit = crp.fit(spectrum=TOMATO, forecast="process")
    assert (fit.n_customers, fit.n_tables, fit.at_boundary) == (2586, 1825, False)
    assert (round(fit.concentration), round(fit.discount, 3)) == (741, 0.612)
    published = [55.84, 52.80, 50.28, 48.14, 46.30, 44.68]
    discovery = fit.discovery([0, 517, 1034, 1552, 2069, 2586])
    assert 100 * discovery == pytest.approx(published, abs=0.02)
    assert fit.coverage == pytest.approx(1 - fit.discovery(0))
    assert fit.spectrum == TOMATO


def test_repr():
    assert repr(crp.fit([10], discount=0)).splitlines() == [
        "Fit to 10 customers at 1 table",
        "  coverage       100.00%",
        "  doubling finds 0 new tables (95% interval 0 to 1, from the process)",
        "  concentration  0 (95% interval 0 to 0.8076)",
        "  discount       0 (fixed)",
        "  log-likelihood 0.00",
        "  The best fit is on a boundary of the parameters' range.",
    ]


def test_concentration_far_above_the_customers():
    assert crp.fit([2] + [1] * 8, discount=0).concentration == pytest.approx(38.7784653, rel=2e-9)
    # One tie among n customers gives n (n - 1) / 2, less about 2n / 3.
    fit = crp.fit(spectrum={1: 10**6 - 2, 2: 1}, discount=0)
    assert fit.concentration == pytest.approx(10**12 / 2 - 7 * 10**6 / 6, rel=1e-8)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("fixed", [{}, {"concentration": 3}, {"discount": 0.3}])
def test_no_other_parameters_are_more_likely(seed, fixed):
    sizes = crp.table_sizes(30 * 2**seed, concentration=2, discount=seed % 4 / 5, rng=seed)
    fit = crp.fit(sizes, **fixed)
    best = plain_log_likelihood(sizes, fit.concentration, fit.discount)
    assert fit.log_likelihood == pytest.approx(best, rel=1e-11)
    assert all(getattr(fit, name) == value for name, value in fixed.items())

    def loss(x):
        d = fixed.get("discount", x[1])
        return -plain_log_likelihood(sizes, fixed.get("concentration", math.exp(x[0]) - d), d)

    for start in ([0, 0.1], [3, 0.9]):
        assert -minimize(loss, start, bounds=[(-9, 12), (0, 0.999)]).fun < best + 1e-7


@pytest.mark.parametrize(
    "spectrum",
    [TOMATO, {1: 6 * 10**6, 2: 10**6, 7: 10**6, 400: 2 * 10**6}, {1: 50, 9: 9, 10**14: 3}],
)
def test_estimates_solve_the_likelihood_equations(spectrum):
    fit = crp.fit(spectrum=spectrum)
    n, k = fit.n_customers, fit.n_tables

    def slopes(c, d):
        reciprocals = (mp.psi(0, c / d + k) - mp.psi(0, c / d + 1)) / d
        joinings = sum(m * (mp.psi(0, j - d) - mp.psi(0, 1 - d)) for j, m in spectrum.items())
        by_concentration = reciprocals - mp.psi(0, c + n) + mp.psi(0, c + 1)
        return by_concentration, (k - 1 - c * reciprocals) / d - joinings

    with mp.workdps(40):
        exact = mp.findroot(slopes, (fit.concentration, fit.discount))
    assert (fit.concentration, fit.discount) == pytest.approx(list(map(float, exact)), rel=1e-9)


@pytest.mark.parametrize("m", [1, 50, 10**6, 10**12])
def test_predictions(m):
    fit = crp.fit(spectrum=TOMATO, forecast="process")
    with mp.workdps(40):
        c, d, n, k = mp.mpf(fit.concentration), mp.mpf(fit.discount), 2586, 1825
        new = (k + c / d) * (mp.rf(c + n + d, m) / mp.rf(c + n, m) - 1)
        discovery = (c + d * (k + new)) / (c + n + m)
    assert fit.new_tables(m) == pytest.approx(float(new), rel=1e-12)
    assert fit.discovery(m) == pytest.approx(float(discovery), rel=1e-12)
    assert fit.new_tables([[0, m]]).tolist() == [[0, fit.new_tables(m)]]


@pytest.mark.parametrize(
    ("sizes", "fixed", "limit"),
    [
        ([10], {}, (0, 0)),
        ([10], {"discount": 0}, (0, 0)),
        ([10], {"discount": 0.5}, (-0.5, 0.5)),
        ([10], {"concentration": -0.5}, (-0.5, 0.5)),
        ([1], {}, (0, 0)),
        ([1] * 10, {}, (math.inf, 0)),
        ([1] * 10, {"discount": 0}, (math.inf, 0)),
        ([1] * 10, {"concentration": 2}, (2, 1)),
    ],
)
def test_limiting_values(sizes, fixed, limit):
    fit = crp.fit(sizes, **fixed, forecast="process")
    assert (fit.concentration, fit.discount) == limit
    assert fit.at_boundary
    assert fit.log_likelihood == 0
    opens = len(sizes) > 1
    assert (fit.new_tables(7), fit.discovery(7), fit.coverage) == (7 * opens, opens, 1 - opens)
    low, high = fit.new_tables_interval(1000)
    assert low < high
    assert high == 1000 if opens else low == 0
    assert fit.goodness_of_fit() == 1


def test_discount_zero_is_a_boundary_only_if_fitted():
    assert crp.fit([20] * 50).at_boundary
    assert not crp.fit([20] * 50, discount=0).at_boundary
