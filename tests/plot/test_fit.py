import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from plot import drawn

import crp


def band(ax, x):
    corners = ax.collections[0].get_paths()[0].vertices
    heights = corners[corners[:, 0] == x, 1]
    return heights.min(), heights.max()


def test_the_observed_curve_is_the_mean_over_all_orders():
    labels = "aaaabbcd"
    x, y = crp.plot.fit(crp.fit(labels=list(labels))).lines[0].get_data()
    means = [np.mean([len(set(some)) for some in itertools.combinations(labels, j)]) for j in x]
    assert x.tolist() == [1, 2, 3, 4, 5, 6, 7, 8] and y == pytest.approx(means)


def test_the_prediction_goes_on_from_the_data():
    fit = crp.fit(crp.table_sizes(500, concentration=5, discount=0.4, rng=0))
    ax = crp.plot.fit(fit, m=1e3, level=0.8)
    observed, predicted = (line.get_xydata() for line in ax.lines)
    assert observed[-1].tolist() == predicted[0].tolist() == [500, fit.n_tables]
    assert predicted[:, 1] == pytest.approx(fit.n_tables + fit.new_tables(predicted[:, 0] - 500))
    assert band(ax, observed[50, 0]) == fit.tables_at_interval(observed[50, 0], 0.8)
    assert band(ax, 500) == (fit.n_tables, fit.n_tables)
    assert np.subtract(band(ax, 1500), fit.n_tables).tolist() == [
        *fit.new_tables_interval(1e3, 0.8)
    ]
    assert drawn.legend(ax) == ["observed", "predicted", "80% interval"]
    assert ax.get_xlim()[0] == ax.get_ylim()[0] == 0


def test_a_far_prediction_is_logarithmic():
    ax = crp.plot.fit(crp.fit([5, 2, 1, 1]), m=1e9)
    assert ax.get_xscale() == ax.get_yscale() == "log"
    assert ax.lines[1].get_xdata()[-1] == 10**9 + 9


@pytest.mark.parametrize(("sizes", "end"), [([1], 2), ([10], 1), ([1] * 10, 20)])
def test_fits_on_a_boundary(sizes, end):
    ax = drawn.rendered(crp.plot.fit(crp.fit(sizes)))
    n = sum(sizes)
    low, high = band(ax, 2 * n)
    assert ax.lines[0].get_xydata()[-1].tolist() == [n, len(sizes)]
    assert len(sizes) <= low <= end <= high <= len(sizes) + n


def test_wrong_settings_open_no_figure():
    fit = crp.fit([5, 2, 1, 1])
    with pytest.raises(ValueError, match="m must be at least 1"):
        crp.plot.fit(fit, m=0)
    with pytest.raises(ValueError, match="level must be"):
        crp.plot.fit(fit, level=95)
    with pytest.raises(TypeError, match="or a dict of those, not 3"):
        crp.plot.fit({"a": fit, "b": 3})
    with pytest.raises(ValueError, match="from 1 to 18 fits"):
        crp.plot.fit({})
    assert not plt.get_fignums()


def test_several_fits_are_named_and_run_to_one_end():
    fits = {
        "$5^ or 6^$": crp.fit([40, 12, 7, 1]),
        "_wood": crp.fit([5, 2, 1, 1]),
        3: crp.fit([4, 1]),
    }
    ax = drawn.rendered(crp.plot.fit(fits))
    assert drawn.legend(ax) == ["$5^ or 6^$", "_wood", "3"]
    assert len({tuple(line.get_color()) for line in ax.lines}) == 3
    for fit, predicted in zip(fits.values(), ax.lines[1::2], strict=True):
        ends = predicted.get_xydata()[[0, -1]].tolist()
        assert ends == [[fit.n_customers, fit.n_tables], [120, fit.tables_at(120)]]
