"""The sums that end a fit, against NumPy, SciPy and pandas."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from crp.mixture import _posterior, _summary


@pytest.mark.parametrize("shape", [(1, 1), (3, 127), (40, 1000)])
def test_sums_of_exponentials(shape):
    scores = np.random.default_rng(0).normal(-1e4, 300, shape)
    scores[1:, ::2] = -np.inf
    shares = scores.copy()
    assert_allclose(_posterior.log_sum(shares), special.logsumexp(scores, axis=0), rtol=1e-14)
    assert_array_equal(shares, scores)
    assert_allclose(_posterior.normalise(shares), special.logsumexp(scores, axis=0), rtol=1e-14)
    assert_allclose(shares, special.softmax(scores, axis=0), rtol=1e-13, atol=1e-200)


@pytest.mark.parametrize("lines", [0, 2])
def test_a_sum_of_nothing(lines):
    assert_array_equal(_posterior.log_sum(np.full((lines, 3), -np.inf)), -np.inf)


@pytest.mark.parametrize("full", [True, False])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_moments_far_from_the_origin(full, missing):
    rng = np.random.default_rng(0)
    labels, columns = rng.integers(-1, 2, 150_000), np.array([True, False, True, True])
    near = rng.normal(size=(len(labels), 4)) @ (np.eye(4) + 0.3)
    near[rng.random(near.shape) < missing] = np.nan
    means, covariances = _summary.moments(near + 1e9 * labels[:, None], labels, 2, columns, full)
    for k in range(2):
        rows = pd.DataFrame(near[labels == k][:, columns])
        assert_allclose(means[k] - 1e9 * k, rows.mean(), atol=1e-6)
        assert_allclose(covariances[k], rows.cov() if full else rows.var(), rtol=1e-6)


def test_the_range_of_each_column_over_many_blocks():
    rng = np.random.default_rng(0)
    values = np.c_[rng.normal(size=10**5), rng.poisson(3, 10**5), np.arange(10**5) / 2]
    values[rng.random(values.shape) < [0.99, 0.1, 0]] = np.nan
    bounds = _summary.bounds(values, [])
    assert_array_equal(bounds.least, np.nanmin(values, axis=0))
    assert_array_equal(bounds.most, np.nanmax(values, axis=0))
    assert_array_equal(bounds.whole, [False, True, False])
