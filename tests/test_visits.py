import math
from collections import defaultdict

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from exact import LEVEL, Z_LIMIT, p_value, renumbered, seating_law, z_of_mean
from scipy import stats
from twin import Twin

import crp


@pytest.mark.parametrize(
    "spoil",
    [
        lambda times: times,
        np.round,
        lambda times: 1e9 + np.round(times) * 2e-7,  # apart only in their last bits
        lambda times: (times - 60) * 1.5e306,  # their differences overflow
    ],
)
def test_serving_equals_the_twin_whatever_the_order_and_ties(spoil):
    rng = np.random.default_rng(0)
    arrivals = rng.uniform(0, 100, 1500)
    departures = spoil(arrivals + rng.uniform(0, 5, 1500))
    arrivals = spoil(arrivals)
    departures[::100] = np.inf
    options = {"concentration": 3, "discount": 0.2, "max_tables": 20, "capacity": 3}
    tables, history = Twin(1, **options).serve(arrivals, departures)
    visits = crp.Restaurant(**options, rng=1).serve(pd.Series(arrivals), departures.tolist())
    assert visits.tables.tolist() == tables
    assert 0 in tables
    assert list(zip(*visits.occupancy(), strict=True)) == history
    assert (visits.arrivals == arrivals).all()
    assert (visits.departures == departures).all()


def test_without_departures_it_is_seat_in_time_order():
    r, other = (crp.Restaurant.from_sizes([4, 1], concentration=9, rng=2) for _ in range(2))
    visits = r.serve(np.arange(200_000)[::-1])
    tables = other.seat(200_000)
    assert (visits.tables[::-1] == tables).all()
    assert tables[visits.opened[::-1]].tolist() == list(range(3, r.n_tables + 1))
    _, customers, occupied = visits.occupancy()
    assert (customers[0], customers[-1], occupied[-1]) == (6, 200_005, r.n_tables)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_columns_make_a_frame_in_any_library(frame):
    visits = crp.Restaurant(capacity=[1]).serve([1, 0], [np.inf, 2])
    assert pa.table(frame(visits.columns())).to_pylist() == [
        {"arrivals": 1, "departures": np.inf, "tables": 0, "opened": False},
        {"arrivals": 0, "departures": 2, "tables": 1, "opened": True},
    ]


def test_nobody_comes():
    visits = crp.Restaurant().serve([], [])
    assert [len(part) for part in (visits, visits.tables, *visits.occupancy())] == [0] * 5


def test_those_present_late_are_poisson_and_seated_by_the_process():
    rng = np.random.default_rng(4)
    arrivals = crp.poisson_arrivals(2, 400_000, rng=rng)
    departures = arrivals + rng.uniform(0, 4, len(arrivals))
    tables = crp.Restaurant(discount=0.4, rng=rng).serve(arrivals, departures).tables
    counts, seatings = [], defaultdict(list)
    for now in range(20, 400_000, 20):
        recent = slice(*np.searchsorted(arrivals, [now - 4, now]))
        present = tables[recent][departures[recent] > now]
        counts.append(len(present))
        seatings[len(present)].append(renumbered(present.tolist()))
    assert p_value(counts, {k: stats.poisson.pmf(k, 4) for k in range(40)}) > LEVEL
    for n in (3, 4, 5):
        assert p_value(seatings[n], seating_law(n, 1, 0.4)) > LEVEL
    assert p_value(seatings[4], seating_law(4, 1, 0.3)) < LEVEL


@pytest.mark.parametrize(("load", "tables"), [(3, 4), (20, 18)])
def test_the_share_turned_away_is_erlangs(load, tables):
    def erlang_b(m):
        terms = [load**k / math.factorial(k) for k in range(m + 1)]
        return terms[-1] / sum(terms)

    rng = np.random.default_rng(5)
    arrivals = crp.poisson_arrivals(load, 400_000 / load, rng=rng)
    departures = arrivals + rng.gamma(2, 0.5, len(arrivals))
    visits = crp.Restaurant(capacity=1, max_tables=tables, rng=rng).serve(arrivals, departures)
    shares = [batch.mean() for batch in np.array_split(visits.tables == 0, 100)]
    assert abs(z_of_mean(shares, erlang_b(tables))) < Z_LIMIT
    assert abs(z_of_mean(shares, erlang_b(tables + 1))) > Z_LIMIT
    assert visits.occupancy()[2].max() == tables
