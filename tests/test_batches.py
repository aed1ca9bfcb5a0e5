"""Arrays of parameters, and shapes of draws, in the samplers that share them."""

import numpy as np
import pytest
from exact import GRID, LEVEL, Z_LIMIT, law_of, p_value, seating_law, sizes_of, surprises
from scipy import stats

import crp
from crp import laws
from crp.partitions import BLOCK

C, D = np.transpose(GRID)
SAMPLERS = [
    lambda **options: crp.partition(4, **options),
    lambda **options: crp.table_sizes(4, **options),
    lambda **options: crp.table_count(4, **options),
    lambda **options: crp.stick_breaking(4, **options),
    lambda **options: crp.stick_breaking(until=0.5, **options),
]


def test_each_seating_follows_its_own_parameters():
    options = {"concentration": C, "discount": D, "size": (30_000, len(GRID)), "rng": 0}
    seatings, sizes = crp.partition(5, **options), crp.table_sizes(5, **options)
    assert seatings.size > BLOCK  # so a later block must find its own parameters
    for i, (c, d) in enumerate(GRID):
        law, wrong = seating_law(5, c, d), seating_law(5, 1.2 * c + 0.1, max(d, 0))
        assert p_value(seatings[:, i], law) > LEVEL > p_value(seatings[:, i], wrong)
        assert p_value([tuple(row[i].tolist()) for row in sizes], law_of(sizes_of, law)) > LEVEL


@pytest.mark.parametrize("n", [300_000, BLOCK + 1])
def test_each_long_seating_follows_its_own_parameters(n):
    pairs = [(1, 0), (1, 0.95), (200, 0.3), (500, -0.5)]
    c, d = np.transpose(pairs)
    rows = crp.partition(n, concentration=c, discount=d, workers=2, rng=1)
    assert (rows == crp.partition(n, concentration=c, discount=d, rng=1)).all()
    for row, pair in zip(rows, pairs, strict=True):
        assert surprises(row[:300_000], *pair).max() < Z_LIMIT


def test_each_draw_of_sticks_follows_its_own_parameters():
    c, d = np.array([1, 30, 2]), np.array([0, 0, 0.5])
    # Rows of 7 straddle the chunks in which the sticks are broken.
    options = {"concentration": c, "discount": d, "size": (15_000, 3), "rng": 2}
    first = crp.stick_breaking(7, **options)[..., 0]
    until = [[row[0] for row in rows] for rows in crp.stick_breaking(until=0.1, **options)]
    for breaks in (first, until):
        for column in stats.beta.cdf(breaks, 1 - d, c + d).T:
            assert stats.kstest(column, "uniform").pvalue > LEVEL


def test_the_customers_broadcast_in_table_sizes():
    rows = crp.table_sizes([[3], [1e9]], concentration=[0, 1, 2])
    assert [[row.sum() for row in group] for group in rows] == [[3] * 3, [10**9] * 3]


def shape_of(draws, axes):
    return (len(draws), *shape_of(draws[0], axes - 1)) if axes else ()


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_shapes_and_errors_are_alike_in_all(sampler):
    np.testing.assert_equal(sampler(size=(2,), rng=0), sampler(size=2, rng=0))
    np.testing.assert_equal(sampler(size=(), rng=0), sampler(rng=0))
    np.testing.assert_equal(
        sampler(concentration=np.float32(2), rng=0), sampler(concentration=2, rng=0)
    )
    assert shape_of(sampler(size=(2, 3)), 2) == (2, 3)
    assert shape_of(sampler(size=(2, 0)), 1) == (2,)
    assert shape_of(sampler(concentration=[[1], [2]], discount=[0, 0.1, 0.2]), 2) == (2, 3)
    assert (len(sampler(concentration=[1])), len(sampler(concentration=[]))) == (1, 0)
    with pytest.raises(ValueError, match=r"together, unlike concentration \(2,\), discount \(3,\)"):
        sampler(concentration=[1, 2], discount=[0, 0, 0])
    with pytest.raises(ValueError, match=r"broadcast to size \(3,\)"):
        sampler(concentration=[1, 2], size=3)
    with pytest.raises(ValueError, match="discount must be below 1, not 1"):
        sampler(discount=[0, 1])


def test_log_prob_of_several_seatings_is_that_of_each():
    seatings = [*crp.table_sizes(200, discount=0.5, size=20, rng=3), [], [0, 4], np.ones(900, int)]
    each = [laws.log_prob(sizes, discount=0.3) for sizes in seatings]
    padded = np.array([np.pad(sizes, (0, 900 - len(sizes))) for sizes in seatings])
    lists = [list(sizes) for sizes in seatings]
    for form in (seatings, lists, iter(lists), dict(enumerate(lists)).values(), padded):
        np.testing.assert_allclose(laws.log_prob(form, discount=0.3), each, rtol=1e-12)


def test_the_axis_of_the_seatings_broadcasts_with_the_parameters():
    seatings, c = [[3, 1], [2, 2], [7]], [0.5, 1, 2]
    grid = laws.log_prob(seatings, concentration=np.c_[c])
    assert grid.tolist() == [[laws.log_prob(s, concentration=x) for s in seatings] for x in c]
    assert (laws.log_prob(seatings, concentration=c) == grid.diagonal()).all()
    assert laws.log_prob([[3]]).shape == (1,)


@pytest.mark.parametrize(
    ("seatings", "error", "words"),
    [
        ([[1], [2.5]], ValueError, "whole number"),
        ([[1], [-1]], ValueError, "at least 0"),
        ([[1], 2], ValueError, "a count for each table"),
        ([np.ones(2), np.ones((2, 2))], ValueError, "one row or column"),
        (np.ones((3, 1)), ValueError, "one row or column"),
        ([[1e15], [1]], ValueError, "customers in all"),
        ([crp.Restaurant(), crp.Restaurant()], TypeError, r"\.sizes"),
        (crp.partition(1000, concentration=5, size=3, rng=0), ValueError, "table of each customer"),
    ],
)
def test_wrong_seatings_are_named(seatings, error, words):
    with pytest.raises(error, match=words):
        laws.log_prob(seatings)
