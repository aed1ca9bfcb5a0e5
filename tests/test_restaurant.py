import copy
import pickle
import zlib

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from exact import GRID, LEVEL, Z_LIMIT, p_value, seating_law, surprises
from twin import Twin

import crp


def six_at_a_time(draws, **options):
    rng = np.random.default_rng(1)
    return np.array([crp.Restaurant(**options, rng=rng).seat(6) for _ in range(draws)])


def rigged(restaurant, word):
    """Makes the next roll the one that two of this word give."""
    twister = restaurant._c.twister
    twister.used = 0
    twister.words[0] = twister.words[1] = word
    return restaurant


@pytest.mark.parametrize(
    ("c", "d"), [*GRID, (100, 0), (2000, 0.1), (-0.5, 0.5), (20, -0.5), (3e4, 0.5), (1e4, -0.5)]
)
def test_it_equals_the_twin_on_every_path(c, d, on_each_path):
    twin = Twin(7, c, d)
    expected = [twin.seat() for _ in range(2500)]
    for got in on_each_path(lambda: crp.Restaurant(concentration=c, discount=d, rng=7).seat(2500)):
        assert got.tolist() == expected


@pytest.mark.parametrize("tables", [16, 17, 256, 257, 4096, 4097])
@pytest.mark.parametrize("head", [1, 10**5, 2**40])
def test_it_equals_the_twin_at_each_depth_and_with_huge_counts(tables, head):
    sizes = [head] * 3 + [5] * (tables - 3)
    twin = Twin(3, 2, 0.3)
    twin.sizes = dict(enumerate(sizes, 1))
    r = crp.Restaurant.from_sizes(sizes, concentration=2, discount=0.3, rng=3)
    assert r.seat(100).tolist() == [twin.seat() for _ in range(100)]
    assert r.counts.tolist() == twin.counts()


@pytest.mark.parametrize("capacity", [None, 1, 4, 2000])
@pytest.mark.parametrize(("c", "d"), [(1, 0), (100, 0), (1, 0.5), (10, 0.8), (1e6, 0.9)])
def test_splitting_the_calls_changes_nothing(c, d, capacity, on_each_path):
    def new():
        return crp.Restaurant(concentration=c, discount=d, capacity=capacity, rng=5)

    r = new()
    parts = [r.seat(7), [step.table for step in r.trace(3)], r.seat(0), r.seat(313)]
    parts.append([r.seat() for _ in range(140_000)])
    for whole in on_each_path(lambda: new().seat(140_323)):
        assert (whole == np.concatenate(parts)).all()


@pytest.mark.parametrize(("c", "d"), [(1, 0), (40, 0), (2, 0.6), (3e3, 0.3), (300, -0.5)])
@pytest.mark.parametrize("max_tables", [None, 500])
def test_a_party_sits_as_single_customers_would_among_closed_and_vacant_tables(
    c, d, max_tables, on_each_path
):
    def history(seat):
        r = crp.Restaurant(concentration=c, discount=d, max_tables=max_tables, rng=2)
        tables = []
        for stage in range(5):
            tables += seat(r, 4000)
            for table in list(r)[:-1]:
                # Closing all the early tables lowers the tree's root away from its first node.
                if (stage == 1 and table.number < r.n_tables * 0.95) or stage == 2:
                    (table.close if stage == 1 else table.reopen)()
                elif stage == 3 and table.size == 1 and table.number % 3:
                    r.leave(table.number)
        return tables, r.cumulative.tolist(), r.counts.tolist()

    expected = history(lambda r, n: [r.seat() for _ in range(n)])
    for got in on_each_path(lambda: history(lambda r, n: r.seat(n).tolist())):
        assert got == expected


def test_large_seatings_are_those_of_the_first_release(on_each_path):
    def checksums():
        pairs = [(1, 0), (10, 0.8), (3e4, 0.3), (2e6, 0)]
        rs = [crp.Restaurant(concentration=c, discount=d, rng=1) for c, d in pairs]
        return [zlib.crc32(r.seat(2e6).astype("<i4")) for r in rs]

    for got in on_each_path(checksums):
        assert got == [648785637, 1991642817, 1155379587, 636953922]


@pytest.mark.parametrize(("c", "d"), GRID)
def test_six_customers_follow_the_enumerated_law(c, d):
    draws = six_at_a_time(20_000, concentration=c, discount=d)
    assert p_value(draws, seating_law(6, c, d)) > LEVEL


def test_the_enumerated_law_rejects_a_slightly_wrong_sampler():
    assert p_value(six_at_a_time(20_000, discount=0.03), seating_law(6, 1, 0)) < LEVEL


@pytest.mark.parametrize(("c", "d"), [(100, 0), (1, 0.5), (10, 0.8)])
def test_a_million_customers_are_all_there_and_unsurprising(c, d):
    r = crp.Restaurant(concentration=c, discount=d, rng=0)
    tables = r.seat(1e6)
    assert tables.dtype == np.int32
    assert r.counts.dtype == np.int64
    assert r.counts.sum() == r.n_customers == 10**6
    assert (np.bincount(tables) == r.counts).all()
    assert surprises(tables, c, d).max() < Z_LIMIT


def test_extreme_rolls_land_on_the_first_and_last_table_with_weight():
    def new():
        r = crp.Restaurant.from_sizes([2] * 40, discount=0.1, max_tables=40)
        r[1].close()
        r[40].close()
        return r

    assert rigged(new(), 0).seat() == 2
    assert rigged(new(), 2**32 - 1).seat() == 39
    assert rigged(new(), 0).seat_given(np.zeros(41)) == 2
    assert rigged(new(), 2**32 - 1).seat_given(np.zeros(41)) == 39
    assert rigged(crp.Restaurant.from_sizes([5]), 0).seat() == 2
    assert rigged(crp.Restaurant.from_sizes([5], concentration=0), 0).seat() == 1
    subnormal = crp.Restaurant.from_sizes([1], concentration=5e-324, capacity=1)
    assert rigged(subnormal, 2**32 - 1).seat() == 2


def test_a_roll_on_a_boundary_belongs_to_the_later_table():
    r = crp.Restaurant.from_sizes([1, 2])
    twister = r._c.twister
    twister.used, twister.words[0], twister.words[1] = 0, 2**31, 0
    [step] = r.trace(1)
    assert (step.roll, step.cumulative[1], step.table) == (0.5, 0.5, 2)


def test_arrays_describe_the_next_customer_and_are_copies():
    r = crp.Restaurant.from_sizes([3, 1, 2], concentration=2, discount=0.5)
    r.leave(2)
    assert r.counts.tolist() == [0, 3, 0, 2]
    assert r.sizes.tolist() == [table.size for table in r] == [3, 2]
    assert r.probabilities == pytest.approx(np.array([3, 2.5, 0, 1.5]) / 7)
    assert r.cumulative == pytest.approx(np.array([3, 5.5, 5.5, 7]) / 7)
    assert r.cumulative[-1] == 1
    r.counts[1] = r.sizes[0] = r.probabilities[1] = 9
    assert (r[1].number, r[1].size, r[1].probability, r[1].capacity) == (1, 3, 2.5 / 7, None)
    assert r.notional == r[0] != r[1]
    assert (r.notional.size, r.notional.probability) == (0, 3 / 7)


def test_an_empty_restaurant():
    r = crp.Restaurant(concentration=-0.2, discount=0.5)
    assert (r.seat(0).shape, r.trace(0), r.n_tables, r.sizes.size) == ((0,), [], 0, 0)
    assert (r.counts.tolist(), r.probabilities.tolist()) == ([0], [1])
    assert r.seat() == 1


def test_a_trace_explains_each_seat():
    r = crp.Restaurant.from_sizes([2], concentration=3, rng=9)
    steps = r.trace(50)
    assert [step.customer for step in steps] == list(range(3, 53))
    assert [step.roll for step in steps] == np.random.RandomState(9).random_sample(50).tolist()
    for step in steps:
        winner = np.searchsorted(step.cumulative, step.roll, side="right")
        assert step.opened == (winner == 0)
        assert step.table == (winner or len(step.cumulative))


def test_seating_by_hand_takes_no_roll():
    r = crp.Restaurant(rng=4)
    assert [r.open_table(), r.open_table(), r.seat_at(2)] == [1, 2, None]
    assert (r.seat(99) == crp.Restaurant.from_sizes([1, 2], rng=4).seat(99)).all()


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda r: pickle.loads(pickle.dumps(r))]
)
def test_a_copy_resumes_on_its_own(clone):
    r = crp.Restaurant(concentration=30, discount=0.2, capacity=50, rng=1)
    r.seat(1001)
    r.name = "bistro"
    other = clone(r)
    assert (other.name, other.capacity, other.max_tables) == ("bistro", 50, None)
    assert (other.seat(1000) == r.seat(1000)).all()
    other.seat()
    assert r.n_customers == 2001


def test_repr_is_short_and_informative():
    r = crp.Restaurant.from_sizes([1] * 1000, discount=0.5, max_tables=2000, capacity=4)
    assert repr(r) == (
        "<Restaurant: concentration=1, discount=0.5, max_tables=2000, capacity=4, "
        "n_customers=1000, n_tables=1000, sizes=[1, 1, 1, 1, 1, 1, 1, 1, ...]>"
    )


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda r: r.seat(-1), ValueError, "n must be at least 0"),
        (lambda r: r.seat("3"), TypeError, "n must be a whole number"),
        (lambda r: r.seat_at(0), ValueError, "open_table"),
        (lambda r: r.seat_at(2), ValueError, "nobody sits at table 2"),
        (lambda r: r.seat_at(99), ValueError, "table 99"),
        (lambda r: r.leave(0), ValueError, "table 0"),
        (lambda r: r.leave(2), ValueError, "table 2"),
        (lambda r: r[4], IndexError, "no table 4"),
        (lambda r: r[-1], IndexError, "no table -1"),
        (lambda r: r[2].close(), ValueError, "table 2"),
        (lambda r: r.trace(10**7), ValueError, "n must be at most"),
        (lambda r: setattr(r, "discount", 1.5), ValueError, "discount must be below 1"),
        (lambda r: setattr(r, "discount", -1), ValueError, "allows 1 tables, not 2"),
        (lambda r: setattr(r, "concentration", np.nan), ValueError, "concentration"),
        (lambda r: setattr(r, "concentration", None), TypeError, "concentration"),
        (lambda r: r.set_parameters(concentration=2, discount=1), ValueError, "below 1"),
        (lambda r: r.set_parameters(concentration=3, discount=-3), ValueError, "allows 1 tables"),
        (lambda r: r.reseed("7"), TypeError, "rng must"),
        (lambda r: setattr(r[1], "capacity", 0), ValueError, "capacity must be at least 1"),
        (lambda r: setattr(r[1], "capacity", 2), ValueError, "at least the 3 customers"),
        (lambda r: setattr(r[0], "capacity", 2), ValueError, "table 0"),
        (lambda r: r.seat_given([0, 0, 0]), ValueError, "must have 4 values"),
        (lambda r: r.seat_given([-np.inf, -np.inf, 0, -np.inf]), ValueError, "-inf at every"),
        (lambda r: r.seat_given([0, np.nan, 0, 0]), ValueError, r"log_liks\[1\] .* nan"),
        (lambda r: r.seat_given([0, 0, 0, np.inf]), ValueError, r"log_liks\[3\] .* inf"),
        (lambda r: r.serve([0, np.nan]), ValueError, r"arrivals\[1\] is nan"),
        (lambda r: r.serve([0, 2], [1, 1]), ValueError, r"departures\[1\] .* not 1"),
        (lambda r: r.serve([0, 2], [1, np.nan]), ValueError, r"departures\[1\] .* not nan"),
        (lambda r: r.serve([0, 2], [1]), ValueError, "must have 2 times"),
        (lambda r: r.serve([2**60 + 1, 2**60]), ValueError, "subtract the earliest"),
        (lambda r: r.serve(np.zeros(2, "M8[s]")), TypeError, "timedelta64"),
        (lambda r: setattr(r, "max_tables", 3), AttributeError, "max_tables"),
        (lambda r: setattr(r, "capacity", 3), AttributeError, "capacity"),
        (lambda r: r.serve([[0, 2]]), ValueError, "1-dimensional"),
    ],
)
def test_bad_input_changes_nothing(act, error, message):
    r = crp.Restaurant.from_sizes([3, 1, 2], rng=0)
    r.leave(2)
    before = pickle.dumps(r)
    with pytest.raises(error, match=message):
        act(r)
    assert pickle.dumps(r) == before


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([3, 0], {}, "sizes must be at least 1, not 0"),
        ([1.5], {}, "sizes must be a whole number, not 1.5"),
        ([2**53, 1], {}, "limit of 2\\^53"),
        ([3, 2], {"max_tables": 1}, "run to number 2, but .* only 1"),
        ([3, 2], {"capacity": [4]}, "run to number 2, but .* only 1"),
        ([3, 2], {"capacity": 2}, "at least the 3 customers"),
        ([3, 2], {"discount": -1}, "allows 1 tables"),
        ([], {"max_tables": 0}, "max_tables must be at least 1, not 0"),
        ([], {"capacity": 0}, "capacity must be at least 1, not 0"),
        ([], {"capacity": [2, 0]}, "capacity must be at least 1, not 0"),
        ([], {"capacity": []}, "at least one table"),
    ],
)
def test_an_impossible_start_is_refused(sizes, options, message):
    with pytest.raises(ValueError, match=message):
        crp.Restaurant.from_sizes(sizes, **options)


def test_the_customer_limit_holds_for_every_way_in():
    r = crp.Restaurant.from_sizes([2**53 - 1])
    r.seat()
    for act in (r.seat, r.open_table, lambda: r.seat(1), lambda: r.serve([0])):
        with pytest.raises(ValueError, match="limit of 2\\^53"):
            act()
    assert r.n_customers == 2**53


def test_a_seating_is_not_taken_for_sizes():
    with pytest.raises(ValueError, match="labels"):
        crp.Restaurant.from_sizes(crp.Restaurant(concentration=5, rng=0).seat(1000))


def test_labels_keep_their_numbers_and_gaps():
    r = crp.Restaurant.from_labels([5, 2, 5.0], concentration=3, discount=0.5, rng=8)
    assert (r.counts.tolist(), r.n_tables) == ([0, 0, 1, 0, 0, 2], 2)
    twin = Twin(8, 3, 0.5)
    twin.sizes = {2: 1, 5: 2}
    assert r.seat(300).tolist() == [twin.seat() for _ in range(300)]
    assert crp.Restaurant.from_labels([]).counts.tolist() == [0]
    assert crp.Restaurant.from_labels([9, 1], concentration=2, discount=-1).n_tables == 2
    floor = crp.Restaurant.from_labels([2, 2], capacity=[1, 2, 3])
    assert sorted(floor.seat(4)) == [1, 3, 3, 3]


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ([0, 1, 1], {}, "from 1, not 0: add 1"),
        ([1, -1], {}, "from 1, not -1"),
        ([1.5], {}, "tables must be a whole number"),
        ([[1]], {}, "1-dimensional"),
        ([90210, 2_000_000_000], {}, "limit .* renumber"),
        ([1, 3], {"max_tables": 2}, "run to number 3, but .* only 2"),
        ([1, 1], {"capacity": 1}, "at least the 2 customers"),
    ],
)
def test_impossible_labels_are_refused(tables, options, message):
    with pytest.raises(ValueError, match=message):
        crp.Restaurant.from_labels(tables, **options)


def test_both_parameters_change_at_once():
    r = crp.Restaurant.from_sizes([3, 1], concentration=-0.4, discount=0.5)
    r.set_parameters(
        concentration=0.9, discount=-0.3
    )  # Neither is valid with the other's old value.
    assert r.probabilities == pytest.approx(np.array([0.3, 3.3, 1.3]) / 4.9)
    r.set_parameters(discount=0)
    assert (r.concentration, r.discount) == (0.9, 0)
    r.set_parameters(concentration=0)
    assert (r.concentration, r.discount) == (0, 0)


@pytest.mark.parametrize("make", [lambda: 7, lambda: np.random.default_rng(7)])
def test_a_reseeded_restaurant_rolls_as_a_new_one(make):
    r = crp.Restaurant(concentration=9, rng=0)
    tables = r.seat(501)
    r.reseed(make())
    fresh = crp.Restaurant.from_labels(tables, concentration=9, rng=make())
    assert (r.seat(999) == fresh.seat(999)).all()
    r.reseed()
    assert r.trace()[0].roll != fresh.trace()[0].roll


COLUMNS = {
    "pandas": lambda values: pd.Series(values, index=np.arange(len(values))[::-1]),
    "pandas, nullable": lambda values: pd.Series(values).convert_dtypes(),
    "pandas on Arrow": lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.Series,
    "Arrow": pa.array,
    "Arrow, chunked": lambda values: pa.chunked_array([pa.array(values)[:1], pa.array(values)[1:]]),
}
TAKING_A_COLUMN = {
    "sizes": lambda column: crp.Restaurant.from_sizes(column).counts,
    "tables": lambda column: crp.Restaurant.from_labels(column).counts,
    "capacity": lambda column: crp.Restaurant(capacity=column, rng=0).seat(10),
    "log_liks": lambda column: crp.Restaurant.from_sizes([1, 1], rng=0).seat_given(column),
    "arrivals": lambda column: crp.Restaurant(rng=0).serve(column).occupancy(),
    "departures": lambda column: crp.Restaurant(rng=0).serve([0, 0, 0], column).occupancy(),
    "rate": lambda column: crp.poisson_arrivals(column, 3, rng=0),
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("name", TAKING_A_COLUMN)
def test_a_column_of_any_library_is_read_as_a_list_is(name, kind):
    job, column = TAKING_A_COLUMN[name], COLUMNS[kind]
    for values in ([5, 2, 3], [5.0, 2.0, 3.0]):
        np.testing.assert_array_equal(job(column(values)), job(values))
    for spoilt in ([5, None, 3], ["5", "2", "3"]):
        with pytest.raises((TypeError, ValueError), match=name):
            job(column(spoilt))
