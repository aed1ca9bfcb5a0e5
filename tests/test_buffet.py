import itertools
import math
from collections import Counter

import numpy as np
import pytest
from exact import LEVEL, Z_LIMIT, p_value, z_of_mean
from scipy import sparse, stats

import crp

PARAMETERS = [(1, 0), (3, 0.5), (-0.25, 0.5)]


def new_dish_rates(n, mass, c, d):
    return [mass * math.prod((c + d + j) / (c + 1 + j) for j in range(i)) for i in range(n)]


def poisson(mean):
    return {k: stats.poisson.pmf(k, mean) for k in range(int(10 * mean) + 30)}


def matrix_law(n, mass, c, d, most=7):
    """The law of the sorted columns, customer by customer; None stands for over `most` dishes."""
    law = {(): 1.0}
    for i, rate in enumerate(new_dish_rates(n, mass, c, d)):
        longer, new_counts = Counter(), poisson(rate)
        for columns, chance in law.items():
            odds = [(sum(column) - d) / (i + c) for column in columns]
            for row in itertools.product([0, 1], repeat=len(columns)):
                taking = math.prod(p if x else 1 - p for p, x in zip(odds, row, strict=True))
                old = [(*column, x) for column, x in zip(columns, row, strict=True)]
                for new in range(most - len(columns) + 1):
                    outcome = tuple(sorted(old + [(0,) * i + (1,)] * new))
                    longer[outcome] += chance * taking * new_counts[new]
        law = longer
    return {**law, None: 1 - sum(law.values())}


@pytest.mark.parametrize(("c", "d"), PARAMETERS)
def test_three_customers_follow_the_enumerated_law(c, d):
    rng, draws = np.random.default_rng(0), []
    for _ in range(8000):
        columns = crp.indian_buffet(3, mass=0.8, concentration=c, discount=d, rng=rng).toarray().T
        draws.append(tuple(sorted(map(tuple, columns.tolist()))) if len(columns) <= 7 else None)
    assert p_value(draws, matrix_law(3, 0.8, c, d)) > LEVEL
    assert p_value(draws, matrix_law(3, 0.8, c + 0.2, d + 0.15)) < LEVEL


@pytest.mark.parametrize(("c", "d"), PARAMETERS)
def test_each_customer_and_the_total_are_poisson(c, d):
    rng, options = np.random.default_rng(1), {"mass": 2, "concentration": c, "discount": d}
    draws = [crp.indian_buffet(200, **options, rng=rng) for _ in range(4000)]
    taken = np.array([np.diff(dishes.indptr) for dishes in draws])
    assert all(p_value(taken[:, i], poisson(2)) > LEVEL for i in (0, 1, 100, 199))
    totals, mean = [dishes.shape[1] for dishes in draws], sum(new_dish_rates(200, 2, c, d))
    assert p_value(totals, poisson(mean)) > LEVEL > p_value(totals, poisson(mean * 1.05))


def test_the_mean_number_of_dishes_is_the_known_one():
    rng = np.random.default_rng(2)
    totals = [crp.indian_buffet(10, mass=2, rng=rng).shape[1] for _ in range(5000)]
    assert abs(z_of_mean(totals, 5.857936508)) < Z_LIMIT


def test_a_large_buffet_is_a_tidy_matrix_in_order_of_first_taste():
    dishes = crp.indian_buffet(1e5, mass=10, discount=0.5, rng=3)
    assert isinstance(dishes, sparse.csr_array)
    assert dishes.dtype == bool
    assert dishes.has_canonical_format
    by_dish = dishes.tocsc()
    assert np.diff(by_dish.indptr).min() > 0
    assert (np.diff(by_dish.indices[by_dish.indptr[:-1]]) >= 0).all()
    assert (dishes != crp.indian_buffet(1e5, mass=10, discount=0.5, rng=3)).nnz == 0


def test_edges():
    assert crp.indian_buffet(0).shape == (0, 0)
    assert crp.indian_buffet(5, mass=0).shape == (5, 0)
    assert crp.indian_buffet(5, mass=20, concentration=0, rng=0).toarray().all()
    assert (crp.indian_buffet(5, mass=20, concentration=1e300, rng=0).sum(axis=0) == 1).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mass": -1}, "mass .* not -1"),
        ({"mass": np.nan}, "mass .* not nan"),
        ({"mass": 1e12}, "past the limit"),
        ({"discount": -0.5}, "discount must be at least 0"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        crp.indian_buffet(10, **options)
