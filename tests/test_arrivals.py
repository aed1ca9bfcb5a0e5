import numpy as np
import pytest
from exact import LEVEL, p_value
from scipy import stats

import crp


def poisson(mean):
    return {k: stats.poisson.pmf(k, mean) for k in range(60)}


def test_counts_are_poisson_in_each_slice():
    rng = np.random.default_rng(0)
    draws = [crp.poisson_arrivals([2, 0, 0.5, 0], 8, rng=rng) for _ in range(5000)]
    counts = np.array([np.bincount((times // 2).astype(int), minlength=4) for times in draws])
    assert p_value(counts[:, 0], poisson(4)) > LEVEL > p_value(counts[:, 0], poisson(4.3))
    assert p_value(counts[:, 2], poisson(1)) > LEVEL
    assert not counts[:, [1, 3]].any()
    assert stats.pearsonr(counts[:, 0], counts[:, 2]).pvalue > LEVEL
    assert stats.kstest(np.concatenate(draws) % 2, "uniform", (0, 2)).pvalue > LEVEL


def test_a_constant_rate_gives_poisson_counts_at_uniform_times():
    rng = np.random.default_rng(1)
    draws = [crp.poisson_arrivals(0.5, 4, rng=rng) for _ in range(10_000)]
    assert p_value(map(len, draws), poisson(2)) > LEVEL
    assert stats.kstest(np.concatenate(draws), "uniform", (0, 4)).pvalue > LEVEL


@pytest.mark.parametrize("rate", [40, [40], [40] * 7])
def test_gaps_are_exponential(rate):
    times = crp.poisson_arrivals(rate, 1e4, rng=2)
    gaps = np.diff(times, prepend=0)
    assert gaps.min() >= 0
    assert times[-1] < 1e4
    assert stats.kstest(gaps, "expon", (0, 1 / 40)).pvalue > LEVEL
    assert stats.kstest(gaps, "expon", (0, 1 / 41)).pvalue < LEVEL


@pytest.mark.parametrize(("rate", "duration"), [(0, 5), (5, 0), ([0, 0], 5)])
def test_nobody_comes(rate, duration):
    assert crp.poisson_arrivals(rate, duration).shape == (0,)


@pytest.mark.parametrize(
    ("rate", "duration", "message"),
    [
        (-1, 1, "rate .* not -1"),
        ([1, np.nan], 1, "rate .* not nan"),
        (np.inf, 0, "rate .* not inf"),
        ([], 1, "rate must be a number or a sequence"),
        ([[1]], 1, "rate must be a number or a sequence"),
        (1, -1, "duration .* not -1"),
        (1, np.nan, "duration .* not nan"),
        (1e6, 1e6, "past the limit"),
    ],
)
def test_bad_input_is_named(rate, duration, message):
    with pytest.raises(ValueError, match=message):
        crp.poisson_arrivals(rate, duration)
