"""The closed forms against the textbook formulas, in enough digits to outlast cancellation."""

import itertools
from collections import Counter
from functools import partial

import mpmath as mp
import numpy as np
import pytest

from crp import laws
from crp._core import lib
from crp.laws import _formulas

CUSTOMERS = [1, 2, 3, 9, 12, 37, 1000, 10**6, 10**9, 10**12, 10**15]
CONCENTRATIONS = [1e-8, 0.01, 1.0, 7.5, 300.0, 1e5, 1e9, 1e12]
PARAMETERS = [
    *itertools.product(CONCENTRATIONS, [0.0, 1e-12, 0.05, 0.5, 0.999]),
    *[(-0.25, 0.5), (-0.4999999, 0.5), (-0.99, 0.999), (-5e-13, 1e-12), (0.0, 0.5)],
    *[
        (tables * -discount, discount)
        for discount in (-(2.0**-40), -0.5, -3.0, -1024.0)
        for tables in (2, 3, 50, 10**4, 10**9)
    ],
]
each_process = pytest.mark.parametrize(("c", "d"), PARAMETERS)


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(130):
        yield


def close(exact):
    return pytest.approx(float(exact), rel=1e-9, abs=1e-300)


def log_rising(x, n):
    return mp.loggamma(x + n) - mp.loggamma(x)


def moments(n, c, d):
    c, d = mp.mpf(c), mp.mpf(d)
    if d == 0:
        mean = c * (mp.psi(0, c + n) - mp.psi(0, c))
        return mean, (mean + c**2 * (mp.psi(1, c + n) - mp.psi(1, c))) * (n > 1)
    once, twice = (
        mp.exp(log_rising(c + 1 + j * d, n - 1) - log_rising(c + 1, n - 1)) for j in (1, 2)
    )
    weight = (c + d) * once
    variance = ((c + d) * (c + 2 * d) * twice - d * weight - weight**2) / d**2
    return (weight - c) / d, variance * (n > 1)


def eppf(sizes, c, d):
    c, d = mp.mpf(c), mp.mpf(d)
    weights = [c + k * d for k in range(1, len(sizes))]
    if min(weights, default=1) <= 0:
        return -mp.inf
    joinings = sum(count * log_rising(1 - d, size - 1) for size, count in Counter(sizes).items())
    return mp.log(mp.fprod(weights)) + joinings - log_rising(c + 1, sum(sizes) - 1)


@each_process
def test_mean_and_variance(c, d):
    means = laws.expected_tables(CUSTOMERS, concentration=c, discount=d)
    variances = laws.tables_variance(CUSTOMERS, concentration=c, discount=d)
    for n, mean, variance in zip(CUSTOMERS, means, variances, strict=True):
        assert (mean, variance) == tuple(map(close, moments(n, c, d))), n


@pytest.mark.parametrize("d", [1 - 1e-6, 1 - 1e-12])
@pytest.mark.parametrize("c", [-0.5, 1.0, 1e6])
def test_variance_next_to_discount_one(c, d):
    for n in CUSTOMERS:
        assert laws.tables_variance(n, concentration=c, discount=d) == close(moments(n, c, d)[1])


@each_process
def test_spectrum(c, d):
    for n in CUSTOMERS:
        for m in {1, 2, 11, n // 1000, n // 3, n - 1, n} - {0}:
            if m > n:
                continue
            exact = mp.exp(
                log_rising(mp.mpf(n - m + 1), m)
                - mp.loggamma(m + 1)
                + log_rising(1 - mp.mpf(d), m - 1)
                + log_rising(mp.mpf(c) + d, n - m)
                - log_rising(mp.mpf(c) + 1, n - 1)
            )
            assert laws.expected_spectrum(n, m, concentration=c, discount=d) == close(exact), (n, m)


@pytest.mark.parametrize(
    ("c", "d"), [*PARAMETERS, (150, 0.9), (0, 0), (1e-300, 0), (1e300, 0.5), (2, -2), (3e5, -1e5)]
)
def test_long_arrays_agree_with_scalars(c, d):
    n = np.r_[np.geomspace(1e15, 1, 500).round(), 0:300, 1e4 - np.r_[0:300]].astype(int)
    for law in (
        laws.expected_tables,
        laws.tables_variance,
        partial(laws.expected_spectrum, m=2),
        partial(laws.expected_spectrum, m=200),
        partial(laws.expected_spectrum, 10**4),
        partial(laws.expected_spectrum, 10**15),
        partial(_formulas.evaluate, lib.CRP_LAW_DISCOVERY),
    ):
        alone = np.concatenate([law(few, concentration=c, discount=d) for few in np.split(n, 44)])
        for concentration in (c, np.full(len(n), c)):
            together = law(n, concentration=concentration, discount=d)
            np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize(
    "law",
    [
        *(partial(laws.expected_tables, n) for n in (0, 1, 50, 10**15)),
        *(partial(laws.tables_variance, n) for n in (1, 50, 10**15)),
        *(partial(laws.expected_spectrum, 5000, m) for m in (0, 1, 40, 5000, 5001)),
        *(partial(laws.log_prob, sizes) for sizes in ([], [7], [1] * 9, [*range(70), 10**14])),
    ],
)
def test_each_value_has_its_own_parameters(law):
    pairs = [*PARAMETERS, (0, 0), (1e-310, 0), (1e300, 0.5), (2, -2), (1, -0.0), (-0.5, 0.5)] * 2
    alone = [law(concentration=c, discount=d) for c, d in pairs]
    c, d = np.transpose(pairs)
    np.testing.assert_array_equal(law(concentration=c, discount=d), alone)


@each_process
def test_log_prob(c, d):
    cases = [[2], [1, 1], [1] * 40, [2] + [1] * 30, [5, 1, 17, 3], [10**15], [10**15 - 1, 1]]
    cases.append([32, 33, 34, 35, 35])
    for sizes in [*cases, [10**9, 3, 1, 1], [4 * 10**14, 5 * 10**14, 7], [1] * 600 + [3]]:
        assert laws.log_prob(sizes, concentration=c, discount=d) == close(eppf(sizes, c, d)), sizes


@each_process
def test_concentration_for(c, d):
    for n in CUSTOMERS[1::2]:
        tables = float(moments(n, c, d)[0])
        found = laws.concentration_for(tables, n, discount=d)
        if tables in (1, n):
            assert found == (-d if tables == 1 else np.inf)
            continue
        # The exact inverse of the rounded mean lies within 1e-9 of the answer, or within one table.
        margin = max(1e-9 * max(abs(found), found + d), -d * 0.51)
        assert moments(n, found + margin, d)[0] > tables, n
        assert found - margin <= -d or moments(n, found - margin, d)[0] < tables, n


def pmf_by_alternating_sum(n, k, c, d):
    """P(K = k) by the explicit sum for generalised Stirling numbers, which cancels wildly."""
    with mp.workdps(60 + 20 * k + n):
        c, d = mp.mpf(c), mp.mpf(d) or mp.mpf(10) ** -18
        terms = ((-1) ** j * mp.binomial(k, j) * mp.rf(-j * d, n) for j in range(1, k + 1))
        stirling = mp.fsum(terms) / (d**k * mp.factorial(k))
        return stirling * mp.fprod(c + j * d for j in range(1, k)) / mp.rf(c + 1, n - 1)


def pmf_by_recurrence(n, c, d):
    c, d = mp.mpf(c), mp.mpf(d)
    row = [0, mp.mpf(1)]
    for i in range(1, n):
        row = [0] + [
            (same * (i - d * k) + fewer * max(c + d * (k - 1), 0)) / (c + i)
            for k, (same, fewer) in enumerate(zip([*row[1:], 0], row, strict=True), 1)
        ]
    return row


@pytest.mark.parametrize(
    ("c", "d"), [*PARAMETERS[::3], (1e300, 0.5), (1e-300, 0), (1, 1 - 1e-15), (3e6, -1e6)]
)
def test_whole_pmf(c, d):
    exact = pmf_by_recurrence(53, c, d)
    assert list(laws.tables_pmf(53, concentration=c, discount=d)) == list(map(close, exact))
    logs = [close(mp.log(p) if p < 0.5 else mp.log1p(-mp.fsum(sorted(exact)[:-1]))) for p in exact]
    assert list(laws.tables_logpmf(53, concentration=c, discount=d)) == logs


@pytest.mark.parametrize(("c", "d"), [(1, 0), (1.2, 0.8), (1e12, 0.5), (1e-8, 0.999), (3000, -3)])
def test_logpmf_far_into_both_tails(c, d):
    n = 10_000
    logs = laws.tables_logpmf(n, concentration=c, discount=d)
    assert logs[1] == close(eppf([n], c, d))
    assert logs[n] == close(eppf([1] * n, c, d) if d >= 0 else -mp.inf)
    if d >= 0:
        one_pair = mp.log((1 - d) * mp.binomial(n, 2) / (c + (n - 1) * mp.mpf(d)))
        assert logs[n - 1] == close(logs[n] + one_pair)
    pmf = laws.tables_pmf(n, concentration=c, discount=d)
    np.testing.assert_allclose(pmf, np.exp(logs), rtol=1e-10, atol=1e-320)


@pytest.mark.parametrize(("c", "d"), [(1, 0.5), (1000, -0.5)])
def test_logpmf_across_tiles(c, d):
    n = 600
    logs = laws.tables_logpmf(n, concentration=c, discount=d)
    for k in (2, 30, 104, 105):
        assert logs[k] == close(mp.log(pmf_by_alternating_sum(n, k, c, d)))


@pytest.mark.parametrize(
    ("n", "c", "d"), [(10**6, 1, 0), (10**5, 1, 0.5), (10**5, 1e5, 0), (10**5, 500, -0.5)]
)
def test_long_pmf_has_the_exact_moments(n, c, d):
    pmf = laws.tables_pmf(n, concentration=c, discount=d)
    tables = np.arange(n + 1)
    mean = pmf @ tables
    assert pmf.sum() == pytest.approx(1, abs=1e-13)
    assert (mean, pmf @ (tables - mean) ** 2) == tuple(map(close, moments(n, c, d)))
    assert pmf[1] == close(mp.exp(eppf([n], c, d)))
