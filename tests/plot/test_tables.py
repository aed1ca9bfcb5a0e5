import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from plot import drawn

import crp


@pytest.mark.parametrize(
    "sizes",
    [
        [2, 9, 1, 4, 1],
        [0, 2.0, 9.0, 0, 1, 4, 1],
        pd.Series([2, 9, 1, 4, 1], index=list("abcde")),
        pl.Series([2, 9, 1, 4, 1]),
        pa.array([2, 9, 1, 4, 1]),
        pa.chunked_array([[2, 9], [1, 4, 1]]),
        np.array([2, 9, 1, 4, 1], np.int32),
        {"a": 2, "b": 9, "c": 1, "d": 4, "e": 1}.values(),
        crp.Restaurant.from_sizes([2, 9, 1, 4, 1]),
    ],
)
def test_few_tables_are_bars_by_rank(sizes):
    ax = crp.plot.tables(sizes)
    left, right, bottom, top = drawn.boxes(*ax.collections).T
    assert (left + right) / 2 == pytest.approx([1, 2, 3, 4, 5])
    assert top.tolist() == [9, 4, 2, 1, 1]
    assert not bottom.any() and ax.get_ylim()[0] == 0 and ax.get_ylim()[1] > 9
    assert drawn.legend(ax) == ["17 customers at 5 tables"]


def test_many_tables_are_one_short_line_through_every_size():
    sizes = crp.table_sizes(1e6, concentration=10, discount=0.75, rng=1)
    ax = crp.plot.tables(sizes)
    (line,) = ax.lines
    ranks = np.arange(1, len(sizes) + 1)
    assert np.array_equal(np.interp(ranks, *line.get_data()), np.sort(sizes)[::-1])
    assert len(line.get_xdata()) < 2000 and len(sizes) > 30_000
    assert ax.get_xscale() == ax.get_yscale() == "log"


def test_a_wide_range_of_sizes_is_logarithmic_unless_told_otherwise():
    assert crp.plot.tables([10**9, 1]).get_yscale() == "log"
    assert crp.plot.tables([10**9, 1], log=False).get_yscale() == "linear"
    assert crp.plot.tables([1] * 100, log=False).lines[0].get_xydata().tolist() == [
        [1, 1],
        [100, 1],
    ]


def test_seatings_share_logarithmic_axes():
    ax = crp.plot.tables([3, 1], log=True)
    crp.plot.tables([5, 2, 1], ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[3, 1], [5, 2, 1]]
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert drawn.legend(ax) == ["4 customers at 2 tables", "8 customers at 3 tables"]


def test_a_second_seating_is_a_line_over_the_bars():
    ax = crp.plot.tables([5, 2, 1], crp.plot.tables([3, 3]))
    (bars,), (line,) = ax.collections, ax.lines
    assert line.get_ydata().tolist() == [5, 2, 1] and line.get_zorder() > bars.get_zorder()


def test_a_full_restaurant_has_ticks_to_read():
    restaurant = crp.Restaurant(capacity=4, max_tables=100, rng=0)
    restaurant.seat(400)
    ax = crp.plot.tables(restaurant)
    assert ax.lines[0].get_xydata().tolist() == [[1, 4], [100, 4]]
    assert drawn.ticks(ax.yaxis) == ["1", "2", "5", "10"]


@pytest.mark.parametrize("sizes", [[], [0, 0], crp.Restaurant()])
def test_no_customers(sizes):
    assert drawn.texts(crp.plot.tables(sizes)) == ["no customers"]


def test_empty_axes_can_still_be_drawn_on():
    ax = crp.plot.tables([2, 1], crp.plot.tables([]))
    assert drawn.texts(ax) == [] and drawn.ticks(ax.yaxis) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([3, -1], "sizes must be at least 0"),
        ([0.5, 0.5], "sizes must be a whole number"),
        ([[1, 2], [3, 4]], "sizes must be one count for each table"),
        (crp.partition(1000, concentration=5, rng=0), "table of each customer"),
    ],
)
def test_wrong_sizes(sizes, message):
    with pytest.raises(ValueError, match=message):
        crp.plot.tables(sizes)


def test_labels_and_mappings_are_told_what_to_pass():
    with pytest.raises(TypeError, match=r"pass its \.values\(\)"):
        crp.plot.tables({"a": 2, "b": 1})
    with pytest.raises(TypeError, match="not 'a': pass how many"):
        crp.plot.tables(pd.Series(["a", "a", "b"]))
