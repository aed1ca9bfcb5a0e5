"""Caps, closed tables, departures and Gibbs steps."""

import pickle

import numpy as np
import pytest
from exact import LEVEL, law_of, p_value, renumbered, seating_law, sizes_of
from scipy import stats
from twin import Twin

import crp

CAPPED = [
    (1, 0, {"max_tables": 2}, {"max_tables": 2}),
    (1, 0.5, {"capacity": 2}, {"capacities": [2] * 6}),
    (3, 0.2, {"capacity": 3, "max_tables": 3}, {"capacities": [3] * 3, "max_tables": 3}),
    (-0.25, 0.5, {"capacity": [2, 1, 4]}, {"capacities": [2, 1, 4], "max_tables": 3}),
    (1.5, -0.5, {"capacity": 3}, {"capacities": [3] * 6}),
]


@pytest.mark.parametrize(("c", "d", "caps", "rules"), CAPPED)
def test_capped_seatings_follow_the_enumerated_law(c, d, caps, rules):
    rng = np.random.default_rng(2)
    options = {"concentration": c, "discount": d, "rng": rng, **caps}
    draws = np.array([crp.Restaurant(**options).seat(6) for _ in range(10_000)])
    assert p_value(draws, seating_law(6, c, d, **rules)) > LEVEL
    wrong = (c + 0.2, d) if d >= 0 else (c * 2, d * 2)
    assert p_value(draws, seating_law(6, wrong[0] * 1.2, wrong[1] * 1.2, **rules)) < LEVEL


@pytest.mark.parametrize("d", [0, 0.5])
def test_a_closed_notional_table_makes_an_urn(d):
    urn, draws = crp.Restaurant.from_sizes([3, 2, 1], discount=d, rng=3), []
    urn.notional.close()
    for _ in range(50_000):
        colours = urn.seat(8).tolist()
        draws.append(tuple(map(colours.count, (1, 2, 3))))
        for colour in colours:
            urn.leave(colour)

    def law(shift):
        exact = stats.dirichlet_multinomial(np.array([3, 2, 1]) - shift, 8)
        splits = [(a, b, 8 - a - b) for a in range(9) for b in range(9 - a)]
        return {split: exact.pmf(split) for split in splits}

    assert p_value(draws, law(d)) > LEVEL > p_value(draws, law(d + 0.1))


@pytest.mark.parametrize(("c", "d"), [(1, 0), (100, 0), (5, 0.5)])
def test_a_capped_restaurant_equals_the_twin_as_its_root_moves(c, d):
    r, twin = crp.Restaurant(concentration=c, discount=d, capacity=2, rng=1), Twin(1, c, d, None, 2)
    for table in (3, 200, 17):
        assert r.seat(700).tolist() == [twin.seat() for _ in range(700)]
        assert r.leave(table) == twin.leave(table)


def test_no_cap_is_exceeded_down_to_the_last_seat():
    r = crp.Restaurant(concentration=0.01, capacity=4, max_tables=50_000, rng=0)
    r.seat(199_999)
    before = pickle.dumps(r)
    with pytest.raises(crp.RestaurantFull, match="room for 1 more, not 2"):
        r.seat(2)
    assert pickle.dumps(r) == before
    r.seat()
    assert (r.sizes == 4).all()
    assert not r.probabilities.any()
    for act in (r.seat, r.open_table, r.trace, lambda: r.seat_at(1)):
        with pytest.raises(crp.RestaurantFull):
            act()
    with pytest.raises(crp.RestaurantFull):
        r.seat_given(np.zeros(50_001))
    r.leave(123)
    assert r.seat() == 123


@pytest.mark.parametrize(
    ("options", "room"),
    [
        ({"capacity": [2, 4, 8]}, 14),
        ({"capacity": [2, 4, 8], "max_tables": 2}, 6),
        ({"capacity": 5, "concentration": 0}, 5),
        ({"capacity": 5, "concentration": -0.5, "discount": 0.5}, 5),
        ({"capacity": 5, "concentration": 0.9, "discount": -0.3}, 15),
        ({"capacity": [1, 2, 3], "concentration": 2, "discount": -1}, 3),
    ],
)
def test_room_is_counted_exactly(options, room):
    r = crp.Restaurant(**options)
    with pytest.raises(crp.RestaurantFull, match=f"room for {room} more"):
        r.seat(room + 1)
    assert len(r.seat(room)) == room


def test_a_capacity_stays_with_the_number_and_a_closure_with_the_party():
    r = crp.Restaurant.from_sizes([1, 1, 1])
    r[2].capacity = 2
    r[2].close()
    assert (r.leave(2), r.leave(1)) == (0, 0)
    assert [r.open_table(), r.open_table(), r.open_table()] == [1, 2, 4]
    assert (r[2].is_open, r[2].capacity) == (True, 2)
    r.seat_at(2)
    assert not r[2].is_open
    r[2].capacity = None
    assert r[2].is_open


def test_a_gibbs_step_weighs_tables_by_likelihood():
    r = crp.Restaurant.from_sizes([3, 1, 2], concentration=2, discount=0.5, rng=0)
    r.leave(2)
    log_liks = np.array([0, -1, np.nan, 1]) - 5000
    kept, draws = log_liks.copy(), []
    for _ in range(20_000):
        draws.append(r.seat_given(log_liks))
        r.leave(draws[-1])
    weights = {2: 3, 1: 2.5 / np.e, 3: 1.5 * np.e}
    assert p_value(draws, {k: w / sum(weights.values()) for k, w in weights.items()}) > LEVEL
    np.testing.assert_array_equal(log_liks, kept)


@pytest.mark.parametrize("tables", [3, 40, 700])
@pytest.mark.parametrize("ignored", [0, 600, 1e300, np.inf, -np.inf, np.nan])
def test_a_gibbs_step_equals_the_twin_whatever_stands_at_weightless_tables(
    tables, ignored, on_each_path
):
    log_liks = np.random.default_rng(0).normal(size=tables + 1) * 3
    twin = Twin(1, 2, 0.3)
    twin.sizes, twin.closed = dict.fromkeys(range(1, tables + 1), 2), {0, 2}
    expected = [twin.seat(np.exp(log_liks)) for _ in range(50)]
    log_liks -= 100
    log_liks[[0, 2]] = ignored

    def seating():
        r = crp.Restaurant.from_sizes([2] * tables, concentration=2, discount=0.3, rng=1)
        r[0].close()
        r[2].close()
        return [r.seat_given(log_liks) for _ in range(50)]

    assert all(got == expected for got in on_each_path(seating))


def test_leaving_and_sitting_again_keeps_the_law_and_the_numbers_small():
    r = crp.Restaurant(concentration=1, discount=0.3, rng=0)
    seats, draws = r.seat(5).tolist(), []
    for _ in range(20_000):
        for i in [0, 1, 2, 3, 4] * 3:
            r.leave(seats[i])
            seats[i] = r.seat()
        draws.append(tuple(sorted(sizes_of(renumbered(seats)))))
    law = law_of(lambda seating: tuple(sorted(sizes_of(seating))), seating_law(5, 1, 0.3))
    assert p_value(draws, law) > LEVEL
    assert r._c.known == 5
