import mpmath
import numpy as np
import pytest
from exact import GRID, LEVEL, Z_LIMIT, law_of, p_value, seating_law, sizes_of, table_count_law
from exact import z_of_mean as z
from scipy import stats

import crp


def expected_tables(n, c, d):
    with mpmath.workdps(50):
        c, d = mpmath.mpf(c), mpmath.mpf(d)
        if d == 0:
            return float(c * (mpmath.digamma(c + n) - mpmath.digamma(c)))
        return float(c / d * (mpmath.rf(c + d, n) / mpmath.rf(c, n) - 1))


@pytest.mark.parametrize(("c", "d"), GRID)
def test_six_customers_follow_the_enumerated_law(c, d):
    law, options = seating_law(6, c, d), {"concentration": c, "discount": d, "size": 50_000}
    sizes = [tuple(row.tolist()) for row in crp.table_sizes(6, **options, rng=0)]
    assert p_value(sizes, law_of(sizes_of, law)) > LEVEL
    assert p_value(crp.table_count(6, **options, rng=1), law_of(max, law)) > LEVEL


# At (1, 0), whole tables are drawn from 49 customers on for sizes, and from 97 for counts.
@pytest.mark.parametrize("n", [48, 49, 96, 97, 3000])
@pytest.mark.parametrize(("c", "d"), [(1, 0), (1, 0.5), (-0.25, 0.5), (4, -0.5)])
def test_both_sides_of_the_switch_from_tables_to_customers(n, c, d):
    law, options = table_count_law(n, c, d), {"concentration": c, "discount": d, "size": 20_000}
    rows = crp.table_sizes(n, **options, rng=2)
    assert (np.add.reduceat(np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])])) == n).all()
    assert p_value(map(len, rows), law) > LEVEL
    assert p_value(crp.table_count(n, **options, rng=3), law) > LEVEL
    first = dict(enumerate(stats.betabinom.pmf(np.arange(n), n - 1, 1 - d, c + d), 1))
    assert p_value((row[0] for row in rows), first) > LEVEL


def test_the_law_of_the_count_rejects_a_slightly_wrong_sampler():
    draws = crp.table_count(3000, concentration=1.03, size=20_000, rng=3)
    assert p_value(draws, table_count_law(3000, 1, 0)) < LEVEL


@pytest.mark.parametrize(("n", "c", "d"), [(10**12, 1, 0), (10**12, 2, 0.1), (10**5, 500, 0.25)])
def test_large_restaurants_have_the_exact_mean_tables_and_singletons(n, c, d):
    options = {"concentration": c, "discount": d, "size": 1000}
    rows, tables = crp.table_sizes(n, **options, rng=4), expected_tables(n, c, d)
    assert all(row.sum() == n and row.min() > 0 and row.dtype == np.int64 for row in rows)
    assert abs(z([len(row) for row in rows], tables)) < Z_LIMIT
    assert abs(z(crp.table_count(n, **options, rng=5), tables)) < Z_LIMIT
    # By symmetry, n times the chance that the last customer opens a table.
    singletons = n * (c + d * expected_tables(n - 1, c, d)) / (n - 1 + c)
    assert abs(z([(row == 1).sum() for row in rows], singletons)) < Z_LIMIT


def test_counts_broadcast():
    n, c = np.array([[10], [1000]]), [0.5, 5, 50]
    counts = crp.table_count(n, concentration=c, discount=0.2, size=(2000, 2, 3), rng=6)
    for i, j in np.ndindex(2, 3):
        assert abs(z(counts[:, i, j], expected_tables(n[i].item(), c[j], 0.2))) < Z_LIMIT
    assert type(crp.table_count(np.int64(5))) is type(crp.table_count(5)) is int
    assert crp.table_count(n, concentration=c).shape == (2, 3)
    assert crp.table_count([5]).shape == (1,)
    assert crp.table_count([]).shape == crp.table_count(5, size=0).shape == (0,)
    with pytest.raises(ValueError, match="broadcast to size"):
        crp.table_count(n, concentration=c, size=3)
    with pytest.raises(ValueError, match="broadcast together"):
        crp.table_count([1, 2], concentration=c)
    with pytest.raises(ValueError, match=r"discount must be below 1, not 2"):
        crp.table_count(5, discount=[0, 2])


def test_edges():
    assert (crp.table_sizes(0).tolist(), crp.table_sizes(1).tolist()) == ([], [1])
    assert (crp.table_count(0), crp.table_count(1), crp.table_sizes(5, size=0)) == (0, 1, [])
    for c, d in [(0, 0), (1e-300, 0), (-0.5, 0.5), (2, -2)]:
        assert crp.table_sizes(1e12, concentration=c, discount=d, rng=0).tolist() == [10**12]
    assert crp.table_count(1e12, concentration=0.9, discount=-0.3, rng=0) == 3
    assert crp.table_count(1e5, concentration=1e300) == 10**5
