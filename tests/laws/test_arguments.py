"""Broadcasting, input as people hold it, limits and extremes."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crp
from crp import laws

OF_N = [laws.expected_tables, laws.tables_variance, laws.expected_dishes]


@pytest.mark.parametrize(
    ("law", "first"),
    [
        *[(law, (9,)) for law in (*OF_N, laws.tables_pmf, laws.tables_logpmf)],
        (laws.expected_spectrum, (9, 2)),
        (laws.log_prob, ([4, 1, 2],)),
        (laws.buffet_log_prob, ([[1, 0], [1, 1]],)),
    ],
)
def test_parameters_broadcast(law, first):
    concentrations, discounts = [0.5, 30], [0, 0.25, 0.995]
    grid = law(*first, concentration=np.c_[concentrations], discount=pd.Series(discounts))
    each = [[law(*first, concentration=c, discount=d) for d in discounts] for c in concentrations]
    np.testing.assert_allclose(grid, each, rtol=1e-14)
    assert type(each[0][0]) in (float, np.ndarray)
    assert law(*first, concentration=[]).shape[0] == 0


@pytest.mark.parametrize("law", OF_N)
def test_customers_broadcast(law):
    n = np.arange(40_000).reshape(200, 200).T
    assert law(n)[7, 199] == law(n[7, 199]) == law(np.float32(39_807))
    assert type(law(np.array(5))) is float


def test_pmf_is_padded_to_the_largest_n():
    assert laws.tables_pmf([1, 2]).tolist() == [[0, 1, 0], [0, 0.5, 0.5]]
    assert laws.tables_logpmf([1, 2])[0].tolist() == [-math.inf, 0, -math.inf]


def test_concentration_for_broadcasts():
    found = laws.concentration_for([1, 5, 10], 10, discount=[[0], [0.5]])
    assert found[:, ::2].tolist() == [[0, math.inf], [-0.5, math.inf]]
    assert laws.expected_tables(10, concentration=found[1, 1], discount=0.5) == pytest.approx(5)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: laws.expected_tables(-1), ValueError, "n must be at least 0"),
        (lambda: laws.expected_tables([2.5]), ValueError, "n must be a whole number"),
        (lambda: laws.expected_tables(1e16), ValueError, "n must be at most"),
        (lambda: laws.expected_tables("9"), TypeError, "n must"),
        (lambda: laws.expected_tables(True), TypeError, "n must"),
        (lambda: laws.expected_tables(0, discount=1), ValueError, "discount must be below 1"),
        (lambda: laws.tables_variance(5, concentration=[1, math.nan]), ValueError, "concentration"),
        (lambda: laws.tables_variance(5, concentration=1e7, discount=-1e7), ValueError, "-1e.06"),
        (lambda: laws.expected_spectrum([1, 2], [1, 2, 3]), ValueError, r"n \(2,\), m \(3,\)"),
        (lambda: laws.expected_spectrum(np.ones((10**5, 1)), np.ones(10**5)), MemoryError, "limit"),
        (lambda: laws.concentration_for(11, 10), ValueError, "tables must be from 1 to n"),
        (lambda: laws.concentration_for(math.nan, 10), ValueError, "tables must be from 1 to n"),
        (lambda: laws.concentration_for(2, 10, discount=math.nan), ValueError, "discount must"),
        (lambda: laws.log_prob([1e15, 1]), ValueError, "customers in all"),
        (lambda: laws.log_prob([0.2, 0.8]), ValueError, "not proportions"),
        (lambda: laws.log_prob(crp.partition(1000, concentration=5, rng=0)), ValueError, "labels="),
        (lambda: laws.log_prob([2], discount=[0] * 40 + [1]), ValueError, "must be below 1"),
        (lambda: laws.buffet_log_prob(np.ma.masked_equal([[1, 0]], 0)), ValueError, "masked"),
        (lambda: laws.log_prob(3), ValueError, r"such as \[3\]"),
        (lambda: laws.tables_logpmf(10**6, discount=[0, 1]), ValueError, "must be below 1"),
        (lambda: laws.tables_logpmf(10**6 + 1), ValueError, "at most 1,000,000"),
        (lambda: laws.tables_pmf(10**7 + 1), ValueError, "at most 10,000,000"),
        (lambda: laws.tables_pmf(10**7, discount=[0, 0.9]), ValueError, "standard deviation"),
        (lambda: laws.tables_pmf(10**7, discount=0.9), ValueError, "standard deviation"),
        (lambda: laws.expected_dishes(3, mass=[1, -1]), ValueError, "mass must"),
        (lambda: laws.expected_dishes(3, discount=-1), ValueError, "at least 0 in a buffet"),
        (
            lambda: laws.buffet_log_prob([[1]], mass=[1, 2], concentration=[1, 2, 3]),
            ValueError,
            r"unlike mass \(2,\), concentration \(3,\)$",
        ),
        (lambda: laws.buffet_log_prob([[2]]), ValueError, "only zeros and ones"),
        (lambda: laws.buffet_log_prob([[math.nan]]), ValueError, "only zeros and ones"),
        (lambda: laws.buffet_log_prob([1, 0]), ValueError, "customers by dishes"),
        (lambda: laws.buffet_log_prob([[1], [1, 0]]), ValueError, "rows of one length"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()


COUNTS = st.one_of(st.integers(0, 30), st.integers(0, 10**15))
WEIGHTS = st.one_of(st.floats(0, 1e300), st.floats(-330, 300).map(lambda power: 10**power))
PROCESSES = st.one_of(
    st.builds(lambda w, d: (w - d, d), WEIGHTS, st.floats(-0.0, 1, exclude_max=True)),
    st.builds(
        lambda tables, d: (tables * -d, d),
        st.one_of(st.integers(1, 9), st.integers(1, 10**200)),
        st.floats(-1e6, -5e-324),
    ),
)


@settings(max_examples=600)
@given(COUNTS, COUNTS, PROCESSES)
def test_extremes_stay_in_range(n, m, parameters):
    c, d = parameters
    process = {"concentration": c, "discount": d}
    mean = laws.expected_tables(n, **process)
    assert min(n, 1) <= mean <= n
    assert 0 <= laws.tables_variance(n, **process) <= n * n / 4
    assert 0 <= laws.expected_spectrum(n, m, **process) <= mean * (1 + 1e-7)
    assert laws.log_prob([n // 3, m // 3, 1, 1], **process) <= 0
    pmf = laws.tables_pmf(n % 70, **process)
    assert pmf @ np.arange(len(pmf)) == pytest.approx(laws.expected_tables(n % 70, **process))
    assert np.exp(laws.tables_logpmf(n % 70, **process)) == pytest.approx(pmf)
    if n:
        assert laws.concentration_for(mean, n, discount=d) >= -d
    if d >= 0:
        assert laws.buffet_log_prob([[1, 0, 1], [1, 1, 1]], **process) <= 0
