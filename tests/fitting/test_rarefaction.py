"""Rarefaction, the sample size for a coverage, and the diversities, against plain computations."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

import crp

SIZES = crp.table_sizes(600, concentration=8, discount=0.4, rng=0)


def exact_tables(spectrum, n):
    total = sum(size * count for size, count in spectrum.items())
    return sum(
        count * (1 - Fraction(math.perm(total - n, size), math.perm(total, size)))
        for size, count in spectrum.items()
    )


def test_rarefaction_is_the_mean_over_all_subsamples():
    labels = "aaaabbcd"
    means = [np.mean([len(set(s)) for s in itertools.combinations(labels, n)]) for n in range(9)]
    assert crp.fit(labels=list(labels)).tables_at(range(9)) == pytest.approx(means, rel=1e-14)


@pytest.mark.parametrize("scale", [1, 10**3, 10**10])
def test_rarefaction_keeps_its_digits(scale):
    spectrum, total = {1: 40 * scale, 2: 9 * scale, 50: scale, 700: scale}, 808 * scale
    ns = [0, 1, 2, 30, total // 100, total // 2, total - 700, total - 2, total - 1, total]
    exact = [float(exact_tables(spectrum, n)) for n in ns]
    assert crp.fit(spectrum=spectrum).tables_at(ns) == pytest.approx(exact, rel=1e-13)


def test_the_forecast_joins_the_rarefaction_curve():
    fit = crp.fit(SIZES)
    before, at, after = fit.tables_at([599, 600, 601])
    assert at == len(SIZES) and after - at == pytest.approx(at - before, rel=0.1)
    assert fit.tables_at_interval(600) == (at, at)
    assert fit.tables_at(900) == at + fit.new_tables(300)
    assert fit.tables_at_interval(900) == tuple(at + np.array(fit.new_tables_interval(300)))


@pytest.mark.parametrize("sizes", [SIZES, [20] * 30, [590, 5, 3, 1, 1], [1] * 560 + [2] * 20])
@pytest.mark.parametrize("n", [1, 2, 10, 60, 300, 590, 599])
def test_interval_against_random_subsamples(sizes, n):
    draws = np.random.default_rng(0).multivariate_hypergeometric(sizes, n, 4000, method="count")
    tables = np.count_nonzero(draws, axis=1)
    ends = crp.fit(sizes).tables_at_interval(n)
    assert ends == pytest.approx(np.quantile(tables, [0.025, 0.975], method="nearest"), abs=1)
    assert np.mean((ends[0] <= tables) & (tables <= ends[1])) > 0.935


@pytest.mark.parametrize("forecast", ["rare", "process"])
def test_customers_for_is_the_least_size_that_reaches_a_coverage(forecast):
    fit, targets = crp.fit(SIZES, forecast=forecast), np.array([0.3, 0.8, 0.97, 0.999])
    ns = fit.customers_for(targets)
    assert ns[1] < 600 < ns[2] and ns.tolist() == [fit.customers_for(x) for x in targets]
    for n, target in zip(ns[:2].tolist(), targets, strict=False):
        before, at, after = (exact_tables(fit.spectrum, n + step) for step in (-1, 0, 1))
        assert 1 - (at - before) < target <= 1 - (after - at)
    assert (1 - fit.discovery(ns[2:] - 601) < targets[2:]).all()
    assert (1 - fit.discovery(ns[2:] - 600) >= targets[2:]).all()
    assert fit.customers_for(fit.coverage) == 600


def test_a_coverage_out_of_reach():
    with pytest.raises(ValueError, match="out of reach"):
        crp.fit([1] * 10, forecast="process").customers_for(0.5)


def test_diversities_match_inext():
    """Spiders in a girdled forest (Sackett and others 2011), and iNEXT 3.0.2's estimates."""
    spiders = crp.fit([46, 22, 17, 15, 15, 9, 8, 6, 6, 4, *[2] * 4, *[1] * 12])
    found = [spiders.diversity(q) for q in range(3)]
    assert found == pytest.approx([43.89285714286, 13.82625344841, 8.17482517483], rel=1e-11)
    assert spiders.tables_at(100) == pytest.approx(20.4594261593, rel=1e-11)
    no_pairs = [crp.fit([5, 3, 1, 1, 1]).diversity(q) for q in range(3)]
    assert no_pairs == pytest.approx([7.72727272727, 5.62771429462, 4.23076923077], rel=1e-11)


@pytest.mark.parametrize(
    "spectrum", [Counter(SIZES.tolist()), {1: 900, 2: 1}, {1: 1, 2: 8, 30: 9}, {1: 2}]
)
def test_entropy_against_the_published_formula(spectrum):
    n, f1, f2 = sum(j * k for j, k in spectrum.items()), spectrum[1], spectrum.get(2, 0)
    with mp.workdps(60):
        ratio = (
            mp.mpf(2 * f2) / ((n - 1) * f1 + 2 * f2) if f2 else mp.mpf(2) / (n * f1 - n - f1 + 3)
        )
        seen = sum(k * j * (mp.harmonic(n - 1) - mp.harmonic(j - 1)) for j, k in spectrum.items())
        tail = -mp.log(ratio) - mp.fsum((1 - ratio) ** r / r for r in range(1, n))
        exact = mp.exp((seen + f1 * (1 - ratio) ** (1 - n) * tail) / n)
    assert crp.fit(spectrum=spectrum).diversity(1) == pytest.approx(float(exact), rel=1e-12)


def test_diversities_at_the_ends():
    assert [crp.fit([10]).diversity(q) for q in range(3)] == [1, 1, 1]
    assert crp.fit([1] * 5).diversity(2) == math.inf
    # 5e11 pairs of customers, of which 100 share a table: 5e9 equally likely tables.
    sparse = crp.fit(spectrum={1: 10**6 - 200, 2: 100})
    assert [sparse.diversity(q) for q in range(3)] == pytest.approx([5e9] * 3, rel=0.01)
