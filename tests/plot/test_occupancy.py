import numpy as np
from plot import drawn

import crp


def test_counts_and_refusals():
    ax = crp.plot.occupancy(crp.Restaurant(capacity=[2]).serve([0, 1, 2], [3, 50, 4]))
    customers, tables, refused = ax.lines
    assert customers.get_xdata().tolist() == [0, 1, 2, 3, 50, 51]
    assert customers.get_ydata().tolist() == [1, 2, 2, 1, 0, 0]
    assert tables.get_ydata().tolist() == [1, 1, 1, 1, 0, 0]
    assert customers.get_drawstyle() == tables.get_drawstyle() == "steps-post"
    assert refused.get_xdata().tolist() == [2]
    assert drawn.legend(ax) == ["customers", "occupied tables", "turned away (1 of 3)"]


def test_a_restaurant_that_is_full_from_the_start():
    ax = crp.plot.occupancy(crp.Restaurant.from_sizes([2], capacity=[2]).serve([5]))
    assert ax.lines[0].get_xydata().tolist() == [[5, 2], [6, 2]]
    assert drawn.legend(ax)[-1] == "turned away (1 of 1)"


def test_a_million_events_keep_a_brief_peak_in_few_points():
    arrivals = np.append(np.arange(500_000.0), np.full(1000, 123_456.1))
    stays = np.append(np.full(500_000, 2.5), np.full(1000, 0.1))
    ax = crp.plot.occupancy(crp.Restaurant(rng=0).serve(arrivals, arrivals + stays))
    x, y = ax.lines[0].get_data()
    assert len(x) < 10_000 and np.all(np.diff(x) >= 0)
    assert y.max() == 1003 and abs(x[y.argmax()] - 123_456) < 500 and y[-1] == 0
    assert set(y[(x > 1000) & (x < 100_000)]) == {2, 3}
    assert ax.get_yscale() == "symlog" and ax.get_ylim()[1] > 1003


def test_no_arrivals():
    assert drawn.texts(crp.plot.occupancy(crp.Restaurant().serve([]))) == ["no arrivals"]
