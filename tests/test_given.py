"""Going on from tables that are already occupied."""

import numpy as np
import pytest
from exact import GRID, LEVEL, Z_LIMIT, continuation_law, law_of, p_value, z_of_mean
from scipy import stats

import crp


# Up to as many regulars as there are given tables sit one by one, and more sit table by table.
@pytest.mark.parametrize(("given", "n"), [((3, 1), 5), ((1, 4, 1), 3), ((1,), 4)])
@pytest.mark.parametrize(("c", "d"), [*GRID, (0, 0), (-0.5, 0.5), (1, 0.999)])
def test_a_small_seating_goes_on_by_the_enumerated_law(given, n, c, d):
    law = continuation_law(given, n, c, d)
    options = {"concentration": c, "discount": d, "given": given, "size": 20_000}
    sizes = [tuple(row.tolist()) for row in crp.table_sizes(n, **options, rng=0)]
    assert p_value(sizes, law) > LEVEL
    assert p_value(crp.table_count(n, **options, rng=1), law_of(len, law)) > LEVEL


@pytest.mark.parametrize("n", [2, 6])
def test_the_enumerated_law_rejects_a_slightly_wrong_sampler(n):
    rows = crp.table_sizes(n, discount=0.53, given=[3, 1], size=40_000, rng=0)
    assert (
        p_value((tuple(row.tolist()) for row in rows), continuation_law((3, 1), n, 1, 0.5)) < LEVEL
    )


@pytest.mark.parametrize("n", [700, 50_000])
@pytest.mark.parametrize(("c", "d"), [(100, 0), (20, 0.5), (1000, -0.5)])
def test_many_tables_take_their_shares_and_new_ones_open_at_the_mean_rate(n, c, d):
    given = np.tile([1, 0, 2, 9], 250)
    options = {"concentration": c, "discount": d, "given": given, "size": 2000}
    rows = crp.table_sizes(n, **options, rng=2)
    assert all(row.sum() == 3000 + n and row[1000:].all() for row in rows)
    gains = np.array([row[:1000] for row in rows]) - given
    assert not gains[:, 1::4].any()
    for places in (slice(0, None, 4), slice(3, 400, 4), slice(999, None)):
        weight = (given[places] - d).sum()
        pmf = stats.betabinom.pmf(np.arange(n + 1), n, weight, 3000 + c - weight)
        assert p_value(gains[:, places].sum(axis=1), dict(enumerate(pmf))) > LEVEL
    tables = 750
    for seated in range(3000, 3000 + n):
        tables += (c + d * tables) / (c + seated)
    assert abs(z_of_mean([np.count_nonzero(row) for row in rows], tables)) < Z_LIMIT
    assert abs(z_of_mean(crp.table_count(n, **options, rng=3), tables)) < Z_LIMIT


def test_each_draw_goes_on_with_its_own_parameters():
    rows = crp.table_sizes([4, 2], concentration=[0, 1e300], given=[5])
    assert [row.tolist() for row in rows] == [[9], [5, 1, 1]]


def test_edges():
    assert crp.table_sizes(0, given=[2, 0, 1]).tolist() == [2, 0, 1]
    assert crp.table_count(0, given=[2, 0, 1]) == 2
    plain = crp.table_sizes(999, rng=0).tolist()
    assert crp.table_sizes(999, given=[], rng=0).tolist() == plain
    assert crp.table_sizes(999, given=[0], rng=0).tolist() == [0, *plain]
    assert crp.table_sizes(1e12, given=[1e14, 1], discount=0.2, rng=0).sum() == 101 * 10**12 + 1


@pytest.mark.parametrize("sampler", [crp.table_sizes, crp.table_count])
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"given": [1, -1]}, ValueError, "given must be at least 0"),
        ({"given": [[1], [2]]}, ValueError, "given must be one count for each table"),
        (
            {"given": crp.Restaurant()},
            TypeError,
            r"given must not be a Restaurant: pass its \.sizes",
        ),
        ({"given": crp.partition(1000, concentration=5, rng=0)}, ValueError, "each customer"),
        ({"given": [1e15, 1]}, ValueError, "customers in all"),
        ({"given": [1, 1, 1], "discount": -0.5}, ValueError, "at most 2 tables .* not 3"),
    ],
)
def test_wrong_tables_are_named(sampler, options, error, words):
    with pytest.raises(error, match=words):
        sampler(5, **options)
