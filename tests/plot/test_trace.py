import matplotlib.pyplot as plt
import numpy as np
import pytest
from plot import drawn

import crp


def test_lines_rolls_and_winners():
    # Seed 42 seats these at 1, 1, 1, 1, 2; customer i + 1 then opens a table with chance 1/(i + 1).
    steps = crp.Restaurant(rng=42).trace(6)
    ax = crp.plot.trace(steps)
    real, notional = ax.collections
    assert notional.get_hatch() and not real.get_hatch()
    assert drawn.boxes(notional)[:, :2] == pytest.approx(
        np.array([[0, 1 / i] for i in range(1, 7)])
    )
    expected = [[1 / 2, 1], [1 / 3, 1], [1 / 4, 1], [1 / 5, 1], [1 / 6, 5 / 6], [5 / 6, 1]]
    assert drawn.boxes(real)[:, :2] == pytest.approx(np.array(expected))
    assert np.array_equal(ax.lines[0].get_xdata(), np.random.RandomState(42).random_sample(6))
    outcomes = ["opens 1", "joins 1", "joins 1", "joins 1", "opens 2", "opens 3"]
    assert drawn.texts(ax) == [*"111112", *outcomes]
    assert drawn.ticks(ax.yaxis) == list("123456") and ax.yaxis_inverted()


def test_the_piece_in_full_colour_is_the_one_under_the_roll():
    steps = crp.Restaurant(concentration=3, discount=0.3, capacity=4, rng=0).trace(40)
    collections = crp.plot.trace(steps).collections
    strong = np.vstack([drawn.boxes(c)[c.get_facecolors()[:, 3] > 0.5] for c in collections])
    left, right, *_ = strong[strong[:, 2].argsort()].T
    rolls = np.array([step.roll for step in steps])
    assert len(left) == 40 and np.all((left <= rolls) & (rolls < right))


def test_closed_tables_take_no_room():
    real, notional = crp.plot.trace(crp.Restaurant(capacity=[3], rng=0).trace(3)).collections
    assert drawn.boxes(notional)[:, :2].tolist() == [[0, 1]]
    assert drawn.boxes(real)[:, :2].tolist() == [[0, 1], [0, 1]]


def test_narrow_tables_merge_and_leave_no_gap():
    restaurant = crp.Restaurant.from_sizes([1] * 25_000 + [50_000] + [1] * 25_000, rng=0)
    ax = crp.plot.trace(restaurant.trace(1)[0])
    ends = (1 + np.array([0, 25_000, 75_000, 100_000])) / 100_001
    pieces = drawn.boxes(ax.collections[0])
    assert pieces[:, 0] == pytest.approx(ends[:-1]) and pieces[:, 1] == pytest.approx(ends[1:])
    assert drawn.texts(ax)[0] == "25001" and "many narrow tables" in drawn.legend(ax)


def test_a_long_trace_is_thinned_and_says_so():
    steps = crp.Restaurant(rng=0).trace(5000)
    ax = crp.plot.trace(iter(steps))
    assert ax.lines[0].get_xdata().tolist() == [s.roll for s in steps if s.customer % 50 == 0]
    assert ax.get_ylabel() == "customer (1 in 50)"
    assert ax.lines[0].get_ydata().tolist() == list(range(50, 5001, 50))
    assert drawn.ticks(ax.yaxis)[-1] == "5,000"


def test_chosen_steps_keep_their_customers_numbers():
    steps = [step for step in crp.Restaurant(rng=42).trace(6) if step.opened]
    assert drawn.ticks(crp.plot.trace(steps).yaxis) == ["1", "5", "6"]


@pytest.mark.parametrize(("size", "n"), [((2.5, 2), 8), ((2.5, 2), 20), ((2, 6), 20)])
def test_text_never_overlaps_on_small_axes(size, n):
    steps = crp.Restaurant(concentration=10, rng=0).trace(n)
    ax = drawn.rendered(crp.plot.trace(steps, plt.figure(figsize=size).add_subplot()))
    boxes = [text.get_window_extent() for text in ax.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert bool(boxes) == (n / size[1] < 5)


def test_the_legend_leaves_out_a_closed_notional_table():
    urn = crp.Restaurant.from_sizes([3, 2], max_tables=2, rng=0)
    assert drawn.legend(crp.plot.trace(urn.trace(3))) == ["roll"]


def test_no_steps():
    assert drawn.texts(crp.plot.trace([])) == ["no customers"]


def test_a_restaurant_is_not_traced_behind_its_owners_back():
    restaurant = crp.Restaurant()
    with pytest.raises(TypeError, match=r"restaurant.trace\(n\).*Restaurant"):
        crp.plot.trace(restaurant)
    assert restaurant.n_customers == 0
