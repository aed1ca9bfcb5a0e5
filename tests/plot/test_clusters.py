import copy
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from plot import drawn
from sklearn.pipeline import make_pipeline

import crp
from crp.mixture import DirichletProcessMixture

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def blobs(centres, rows=60):
    X = np.repeat(np.array(centres, float), rows, axis=0)
    return X + np.random.default_rng(0).normal(size=X.shape)


def fitted(X, **settings):
    return DirichletProcessMixture(n_chains=1, n_iter=20, random_state=0, **settings).fit(X)


@pytest.fixture(scope="module")
def plane():
    X = blobs([[0, 0], [12, 0], [0, 12]])
    return fitted(X), X


def test_rows_by_cluster_and_the_posterior(plane):
    mixture, X = plane
    ax = crp.plot.clusters(mixture, X)
    dots = ax.collections[0]
    assert np.array_equal(dots.get_offsets(), X)
    colours = dots.get_facecolors().reshape(3, 60, 4)
    assert np.all(colours == colours[:, :1]) and len(np.unique(colours[:, 0], axis=0)) == 3
    assert drawn.texts(ax) == ["0", "1", "2"] and ax.get_title() == "3 clusters"
    assert np.allclose([text.get_position() for text in ax.texts], mixture.means_)
    left, right, _, top = drawn.boxes(ax.figure.axes[-1].collections[0]).T
    counts = np.rint((left + right) / 2).astype(int)
    assert np.array_equal(top, mixture.n_clusters_posterior_[counts])
    assert top.sum() == pytest.approx(1)


def test_ellipses_lie_at_two_deviations_even_without_rows(plane):
    mixture, _ = plane
    dots, rims = crp.plot.clusters(mixture).collections
    assert len(dots.get_offsets()) == 0
    for k, rim in enumerate(rims.get_segments()):
        offsets = rim - mixture.means_[k]
        squares = (offsets @ np.linalg.inv(mixture.covariances_[k]) * offsets).sum(axis=1)
        assert squares == pytest.approx(4)


def test_one_column_is_a_histogram_of_area_one():
    X = blobs([[0], [15]])
    ax = crp.plot.clusters(fitted(X), X)
    left, right, bottom, top = drawn.boxes(ax.collections[0]).T
    areas = (right - left) * (top - bottom)
    assert [areas[left < 7].sum(), areas[left > 7].sum()] == pytest.approx([0.5, 0.5])
    for curve in ax.collections[1].get_segments():
        assert np.trapezoid(curve[:, 1], curve[:, 0]) == pytest.approx(0.5, abs=0.02)
    assert ax.get_ylim()[1] > top.max()


def test_telling_columns_are_chosen_and_their_names_stay_text():
    names = ["noise", r"$\oops{$", "constant", "_cost in $ or $"]
    X = pd.DataFrame(blobs([[0, 0, 0, 0], [0, 12, 0, 0], [0, 0, 0, 12]]), columns=names)
    X["noise"] *= 1000
    X["constant"] = 7.0
    mixture = fitted(X)
    ax = drawn.rendered(crp.plot.clusters(mixture, X))
    assert [ax.get_xlabel(), ax.get_ylabel()] == names[1::2]
    assert np.array_equal(ax.collections[0].get_offsets(), X[names[1::2]])

    ax = crp.plot.clusters(mixture, X, columns=[-1, "noise"])
    assert np.array_equal(ax.collections[0].get_offsets(), X.iloc[:, [3, 0]])
    assert crp.plot.clusters(mixture, X, columns="noise").get_ylabel() == "density"


@pytest.mark.parametrize("kind", ["full", "diag"])
@pytest.mark.parametrize("k", [2, 3])
def test_thirty_columns_are_seen_along_discriminants(kind, k):
    # No one column parts the clusters by more than 2 deviations.
    X = blobs(np.kron(np.eye(3), np.full(10, 2))[:k], 300) * np.geomspace(1e-3, 1e3, 30)
    X = np.column_stack([X, X[:, 0], np.ones(len(X))])
    ax = crp.plot.clusters(fitted(X, covariance_type=kind), X)
    points = np.asarray(ax.collections[0].get_offsets()).reshape(k, 300, 2)[..., : k - 1]
    gaps = np.linalg.norm(np.diff(points.mean(axis=1), axis=0), axis=1)
    assert gaps.min() > 6 * points.std(axis=1).max()
    assert ax.get_xlabel().startswith("discriminant 1 (column ")


def test_one_cluster_in_many_columns_is_drawn_on_two_of_them():
    X = blobs([np.zeros(12)])
    ax = crp.plot.clusters(fitted(X), X)
    assert ax.get_title() == "1 cluster"
    assert np.array_equal(ax.collections[0].get_offsets(), X[:, :2])


@pytest.mark.parametrize(("wild", "note"), [(1, "1 row"), (5, "5 rows")])
def test_wild_rows_do_not_squash_the_rest(plane, wild, note):
    X = np.vstack([plane[1], [[9999, 0]] * wild])
    ax = crp.plot.clusters(fitted(X), X)
    assert ax.get_xlim()[1] < 30 and ax.get_title().endswith(f"({note} out of view)")


def test_a_rare_cluster_that_stands_apart_is_in_view():
    X = blobs([[0, 0], [40, 0]], [200, 10])
    ax = crp.plot.clusters(fitted(X), X)
    assert ax.get_xlim()[1] > X.max() and ax.get_title() == "2 clusters"


def test_labels_hide_neither_small_clusters_nor_each_other():
    X = blobs([[0, 0], [12, 0], [900, 0], [0, 900]], [80, 70, 60, 50])
    ax = drawn.rendered(crp.plot.clusters(fitted(X), X))
    assert drawn.texts(ax) == ["0", "2", "3"] and ax.get_title() == "4 clusters"
    dots = ax.transData.transform(X)
    assert all(text.get_window_extent().count_contains(dots) == 0 for text in ax.texts)


def test_a_constant_column_is_not_magnified():
    X = np.column_stack([blobs([[0], [15]]), np.full(120, 7.0)])
    assert np.ptp(crp.plot.clusters(fitted(X), X).get_ylim()) > 1


def test_a_narrow_posterior_names_its_likeliest_number(plane):
    mixture, figure = copy.copy(plane[0]), plt.figure(figsize=(2.5, 2))
    mixture.n_clusters_posterior_ = np.array([0, 0, 0.1, 0.6, 0.1, 0.1, 0.1])
    crp.plot.clusters(mixture, ax=figure.add_subplot())
    ticks = drawn.ticks(figure.axes[-1].xaxis)
    assert "3" in ticks and len(ticks) <= 2


def test_thinning_keeps_a_rare_cluster(plane):
    X = blobs([[0, 0], [12, 0]], [300_000, 30])
    points = crp.plot.clusters(plane[0], X).collections[0].get_offsets()
    assert 19_000 < len(points) < 21_000 and np.sum(points[:, 0] > 7) == 30


@pytest.mark.parametrize("layout", [None, "constrained", "tight", "by hand"])
def test_the_posterior_stays_within_the_place_of_the_axes(plane, layout):
    figure = plt.figure(figsize=(12, 4), layout=None if layout == "by hand" else layout)
    if layout == "by hand":
        ax, neighbour = figure.add_axes((0.1, 0.1, 0.4, 0.8)), figure.add_axes((0.6, 0.1, 0.3, 0.8))
    else:
        ax, neighbour = figure.subplots(1, 2)
    drawn.rendered(crp.plot.clusters(*plane, ax))
    side = figure.axes[-1].get_tightbbox()
    assert ax.bbox.x1 < side.x0 < side.x1 < neighbour.bbox.x0


def test_the_two_columns_complement_each_other():
    X = blobs([[0, 0, 0], [20, 20, 0], [20, 20, 9]])
    ax = crp.plot.clusters(fitted(X), X)
    assert ax.get_xlabel() in ("column 0", "column 1") and ax.get_ylabel() == "column 2"


def test_a_near_copy_is_not_the_second_column():
    X = blobs([[0, 0, 0], [6, 0, 4]], 200)
    X[:, 1] = X[:, 0] + X[:, 1] / 50
    assert crp.plot.clusters(fitted(X), X).get_ylabel() == "column 2"


def test_a_mixture_saved_in_format_1_is_drawn():
    saved = pickle.loads((Path(__file__).parents[1] / "saved/mixture-format-1.pickle").read_bytes())
    mixture = saved[0]
    rims = drawn.rendered(crp.plot.clusters(mixture)).collections[1]
    assert len(rims.get_segments()) == mixture.n_clusters_
    assert drawn.rendered(crp.plot.profiles(mixture)).has_data()


def test_sizes_and_strays_are_shown(plane):
    mixture, X = plane
    ax = crp.plot.clusters(mixture, np.vstack([X[10:], [[0, -1e4]]]))
    panel = ax.figure.axes[-2]
    assert [bar.get_width() for bar in panel.patches] == [
        *np.bincount(mixture.labels_[10:]),
        1,
    ]
    assert drawn.ticks(panel.yaxis)[-1].startswith("strays")
    assert ax.collections[-1].get_offsets().tolist()[0] == pytest.approx(
        [0, ax.get_ylim()[0]], abs=0.5
    )

    X = blobs([[0, 0, 0], [12, 0, 12], [0, 12, 0]])
    X[5, 2] = 1e4
    (crosses,) = crp.plot.clusters(fitted(X), X, columns=[0, 1]).lines
    assert X[5, :2].tolist() in crosses.get_xydata().tolist()


def test_a_skewed_column_is_logarithmic_and_keeps_its_units():
    X = blobs([[0, 0], [7, 9]], [200, 100])
    X[:, 0] = np.exp(X[:, 0])
    ax = drawn.rendered(crp.plot.clusters(fitted(X), X))
    assert (ax.get_xscale(), ax.get_yscale()) == ("asinh", "linear")
    assert np.allclose(ax.collections[0].get_offsets(), X) and "1,000" in drawn.ticks(ax.xaxis)
    assert np.log([text.get_position()[0] for text in ax.texts]) == pytest.approx([0, 7], abs=0.3)


def test_a_few_new_rows_get_the_view_of_the_model():
    X = blobs([[0, 0, 0], [0, 12, 0], [0, 0, 12]])
    ax = crp.plot.clusters(fitted(X), X[:1])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("column 1", "column 2")
    assert np.array_equal(ax.collections[0].get_offsets(), X[:1, 1:]) and ax.get_xlim()[1] > 13


@pytest.mark.parametrize("with_rows", [True, False])
def test_a_table_of_categories_alone(with_rows):
    rng, group = np.random.default_rng(0), np.repeat([0, 1, 2], 100)
    is_set = (group[:, None] == np.arange(18) % 3) ^ (rng.random((300, 18)) < 0.1)
    X = pd.DataFrame(np.where(is_set, "yes", "no")).add_prefix("q")
    X = X.mask(rng.random(X.shape) < 0.05)
    mixture = fitted(X)
    ax = drawn.rendered(crp.plot.clusters(mixture, X if with_rows else None))
    assert sorted(drawn.texts(ax)) == ["0", "1", "2"]
    if with_rows:
        points = np.asarray(ax.collections[0].get_offsets()).reshape(3, 100, 2)
        gaps = np.linalg.norm(np.diff(points.mean(axis=1), axis=0), axis=1)
        assert gaps.min() > 5 * points.std(axis=1).max()


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_frames_with_gaps_dates_and_a_column_named_figure(library):
    numbers = blobs([[0, 0], [12, 12]])
    cells = {
        "figure": [None, *numbers[1:, 0]],
        "day": np.datetime64("2020-01-01", "ms") + (numbers[:, 1] * 1e9).astype(int),
        "kind": [r"$\oops{$"] * 60 + ["b"] * 60,
        "note": [f"note {i}" for i in range(120)],
    }
    module = pytest.importorskip(library)
    X = module.table(cells) if library == "pyarrow" else module.DataFrame(cells)
    mixture = fitted(X)
    ax = drawn.rendered(crp.plot.clusters(mixture, X))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("figure", "day")
    assert ax.get_title() == "2 clusters (1 row with gaps not drawn)"
    assert "Mar" in drawn.ticks(ax.yaxis)

    ax = drawn.rendered(crp.plot.clusters(mixture, X, columns=["kind", "day"]))
    assert drawn.ticks(ax.xaxis) == [r"$\oops{$", "b"]
    assert np.rint(ax.collections[0].get_offsets()[:, 0]).tolist() == [0] * 60 + [1] * 60
    bars = drawn.boxes(crp.plot.clusters(mixture, X, columns="kind").collections[0])
    assert bars[:, 3].tolist() == [0.5, 0.5]
    with pytest.raises(ValueError, match="'note' cannot be drawn"):
        crp.plot.clusters(mixture, X, columns="note")


def test_wrong_arguments(plane):
    mixture, X = plane
    for arguments, settings, error, message in [
        ([DirichletProcessMixture(), X], {}, ValueError, r"call mixture.fit\(X\)"),
        ([make_pipeline(mixture), X], {}, TypeError, r"pipeline\[-1\]"),
        ([mixture, X[:, :1]], {}, ValueError, "expecting 2 features"),
        ([mixture, X], {"columns": [0, 2]}, ValueError, "columns must be at most 1"),
        ([mixture, X], {"columns": [0, 1, 1]}, ValueError, "one or two"),
        ([mixture, X], {"columns": "age"}, ValueError, "X had no names"),
    ]:
        with pytest.raises(error, match=message):
            crp.plot.clusters(*arguments, **settings)
    assert not plt.get_fignums()
    with pytest.raises(TypeError, match="pass those as ax="):
        crp.plot.clusters(mixture, plt.gca())
