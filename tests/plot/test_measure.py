import copy
import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from plot import drawn
from scipy import stats

import crp


def draw_from(base, concentration=5):
    draw = crp.DirichletProcessSample(base, concentration=concentration, rng=0)
    draw.extend(0.99)
    return draw


def spikes(ax):
    """Their places and heights."""
    return np.array(ax.collections[0].get_segments())[:, 1].T


@pytest.mark.parametrize("base", [stats.norm, stats.norm(), stats.Normal()])
def test_spikes_over_a_density_with_its_own_scale(base):
    draw = draw_from(base)
    ax = drawn.rendered(crp.plot.measure(draw))
    order = draw.atoms.argsort()
    assert np.array_equal(spikes(ax), [draw.atoms[order], draw.weights[order]])
    x, y = ax.lines[-1].get_data()
    read_off = y / ax.get_ylim()[1] * ax.child_axes[0].get_ylim()[1]
    assert read_off == pytest.approx(np.exp(-x * x / 2) / np.sqrt(2 * np.pi))
    assert x[0] < -2.5 and x[-1] > 2.5
    share = f"{len(order)} atoms, {1 - draw.remaining:.1%} of the weight"
    assert drawn.legend(ax) == [share, "base density"]


@pytest.mark.parametrize(
    ("base", "density"),
    [
        (stats.truncate(stats.Normal(), 0, 1), stats.truncnorm(0, 1).pdf),
        (stats.exp(stats.Normal() / 4), stats.lognorm(0.25).pdf),
        (stats.abs(stats.Normal()), stats.halfnorm.pdf),
        (stats.order_statistic(stats.Uniform(a=0, b=1), r=2, n=4), stats.beta(2, 3).pdf),
    ],
)
def test_a_transformed_base_has_its_density(base, density):
    ax = drawn.rendered(crp.plot.measure(draw_from(base)))
    x, y = ax.lines[-1].get_data()
    read_off = y / ax.get_ylim()[1] * ax.child_axes[0].get_ylim()[1]
    assert read_off == pytest.approx(density(x))


@pytest.mark.parametrize(
    "base", [stats.dirichlet([1]), stats.multinomial(3, [1.0]), stats.matrix_normal([[0.0]])]
)
def test_vectors_of_one_entry_are_spikes(base):
    draw = draw_from(base)
    assert np.array_equal(spikes(crp.plot.measure(draw))[0], np.unique(draw.atoms))


def test_an_unbounded_density_is_cut_off_and_not_flattened():
    base = stats.gamma(0.2)
    ax = drawn.rendered(crp.plot.measure(draw_from(base)))
    x, y = ax.lines[-1].get_data()
    read_off = y / ax.get_ylim()[1] * ax.child_axes[0].get_ylim()[1]
    assert np.isnan(y[0]) and read_off[5:] == pytest.approx(base.pdf(x[5:]))
    assert spikes(ax)[1].max() > 0.8 * ax.get_ylim()[1]


def test_a_draw_in_use_is_left_as_it_is():
    draw = draw_from(stats.norm())
    twin = copy.deepcopy(draw)
    crp.plot.measure(draw)
    assert np.array_equal(draw.sample(10_000), twin.sample(10_000))


@pytest.mark.parametrize("discount", [0, 0.95])
def test_a_fresh_draw_shows_its_own_atoms(discount):
    draw = crp.DirichletProcessSample(stats.uniform(), discount=discount, rng=0)
    x, heights = spikes(crp.plot.measure(draw))
    assert len(x) > 1 and np.isin(x, draw.atoms).all() and heights.max() == draw.weights.max()


@pytest.mark.parametrize("base", [stats.binom(2, 0.5), stats.Binomial(n=2, p=0.5)])
def test_equal_atoms_add_up_beside_a_discrete_base(base):
    draw = draw_from(base, 20)
    ax = crp.plot.measure(draw)
    x, heights = spikes(ax)
    assert x.tolist() == [0, 1, 2]
    assert heights == pytest.approx([draw.weights[draw.atoms == k].sum() for k in range(3)])
    assert ax.lines[-1].get_ydata() == pytest.approx([0.25, 0.5, 0.25])


def test_a_callable_base_has_no_density_and_is_not_called():
    calls = itertools.count()
    draw = draw_from(lambda: next(calls))
    ax = crp.plot.measure(draw)
    assert next(calls) == len(draw.atoms)
    assert np.array_equal(spikes(ax)[1], draw.weights) and len(drawn.legend(ax)) == 1


def test_a_parent_draw_is_the_base():
    parent = draw_from(stats.uniform(), 2)
    ax = crp.plot.measure(draw_from(parent, 50))
    rings = dict(ax.lines[-1].get_xydata().tolist())
    assert rings.items() <= dict(zip(parent.atoms, parent.weights, strict=True)).items()
    assert set(spikes(ax)[0]) <= set(rings)


def test_many_spikes_are_thinned_to_the_tallest():
    draw = draw_from(stats.norm(), 20_000)
    x, heights = spikes(crp.plot.measure(draw))
    tallest = draw.weights.argmax()
    assert len(x) <= 2000 and len(draw.atoms) > 50_000
    assert heights.max() == draw.weights[tallest]
    assert x[heights.argmax()] == pytest.approx(draw.atoms[tallest], abs=0.01)


def test_a_heavy_tail_does_not_squash_the_rest():
    draw = draw_from(stats.cauchy(), 400)
    ax = crp.plot.measure(draw)
    assert np.ptp(ax.get_xlim()) < 200 < np.ptp(draw.atoms)
    assert f"{spikes(ax)[1].sum():.1%} of the weight" in drawn.legend(ax)[0]


def test_a_positive_heavy_tail_is_logarithmic_with_its_density_per_decade():
    ax = drawn.rendered(crp.plot.measure(draw_from(stats.lognorm(np.log(10)), 1000)))
    x, y = ax.lines[-1].get_data()
    read_off = y / ax.get_ylim()[1] * ax.child_axes[0].get_ylim()[1]
    assert ax.get_xscale() == "log" and read_off == pytest.approx(stats.norm.pdf(np.log10(x)))
    assert np.sum(spikes(ax)[0] < 1) > 300
    assert crp.plot.measure(draw_from(stats.expon())).get_xscale() == "linear"


def test_a_heavy_tail_does_not_squash_the_discs():
    draw = draw_from(stats.multivariate_t([0, 0], df=1), 400)
    ax = crp.plot.measure(draw)
    assert np.ptp([ax.get_xlim(), ax.get_ylim()]) < 200 < np.ptp(draw.atoms)


def test_vectors_are_discs_with_area_by_weight():
    draw = draw_from(stats.multivariate_normal(np.zeros(3)))
    ax = crp.plot.measure(draw)
    discs, order = ax.collections[0], draw.weights.argsort()[::-1]
    assert np.array_equal(discs.get_offsets(), draw.atoms[order, :2])
    assert discs.get_sizes() / discs.get_sizes()[0] == pytest.approx(
        draw.weights[order] / draw.weights.max()
    )
    assert ax.get_xlabel() == "coordinate 1 of 3"


@pytest.mark.parametrize(
    "dishes",
    [
        [r"$\oops{$", "_soup", "$5 or $6"],
        [["rice"], {"tea": 1}, None],
        [True, False],
        [1.5, np.inf],
        [1j, 2j],
    ],
)
def test_other_objects_are_named_bars(dishes):
    menu = itertools.cycle(dishes)
    draw = draw_from(lambda: next(menu))
    ax = drawn.rendered(crp.plot.measure(draw))
    lengths = drawn.boxes(ax.collections[0])[:, 1]
    expected = {str(dish): draw.weights[i :: len(dishes)].sum() for i, dish in enumerate(dishes)}
    assert dict(zip(drawn.ticks(ax.yaxis), lengths, strict=True)) == pytest.approx(expected)
    assert np.all(np.diff(lengths) <= 0)


def test_only_the_heaviest_are_named():
    calls = itertools.count()
    draw = draw_from(lambda: f"dish {next(calls)}", 100)
    ax = crp.plot.measure(draw)
    assert drawn.ticks(ax.yaxis) == [f"dish {i}" for i in draw.weights.argsort()[::-1][:20]]


def test_shared_rows_keep_each_bar_beside_its_own_name():
    _, axes = plt.subplots(1, 2, sharey=True)
    menus = [itertools.cycle(dishes) for dishes in (["rice", "tea"], [r"$\oops{$", "rice"])]
    draws = [draw_from(menu.__next__) for menu in menus]
    for draw, ax in zip(draws, axes, strict=True):
        crp.plot.measure(draw, ax)
    names = drawn.ticks(drawn.rendered(axes[0]).yaxis)
    assert sorted(names) == [r"$\oops{$", "rice", "tea"]
    for draw, ax in zip(draws, axes, strict=True):
        for _, length, bottom, top in drawn.boxes(ax.collections[0]):
            name = names[round((bottom + top) / 2)]
            assert length == pytest.approx(draw.weights[draw.atoms == name].sum())


def test_the_legend_wraps_on_narrow_axes():
    ax = crp.plot.measure(draw_from(stats.norm(), 100), plt.figure(figsize=(2, 2)).add_subplot())
    assert drawn.rendered(ax).get_legend().get_window_extent().width < 1.15 * ax.bbox.width
