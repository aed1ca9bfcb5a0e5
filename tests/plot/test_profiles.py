import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from plot import drawn

import crp
from crp.mixture import DirichletProcessMixture

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

COST = r"cost in $\oops{$"


def fitted(X):
    return DirichletProcessMixture(n_chains=1, n_iter=20, random_state=0).fit(X)


@pytest.fixture(scope="module")
def shop():
    rng, is_small = np.random.default_rng(0), np.repeat([False, True], [101, 50])
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=151),
            COST: np.rint(rng.normal(500 + 300 * is_small, 20)),
            "member": np.where(is_small & (np.arange(151) < 141), "no", "yes"),
        }
    )
    return fitted(X), X


def test_cells_hold_medians_and_shares_and_are_coloured_by_them(shop):
    mixture, X = shop
    ax = drawn.rendered(crp.plot.profiles(mixture))
    assert drawn.ticks(ax.yaxis) == [COST, "member = yes"]
    assert drawn.ticks(ax.xaxis) == ["0\n(101)", "1\n(50)", "all\n(151)"]
    costs = [X[COST][:101], X[COST][101:], X[COST]]
    medians = [f"{cost.quantile(interpolation='lower'):.0f}" for cost in costs]
    assert drawn.texts(ax) == [*medians, "100%", "20%", "74%"]
    red, _, blue, _ = ax.collections[0].get_facecolors().T
    assert (red > blue).tolist() == [False, True, True, False]


def test_max_columns(shop):
    assert drawn.ticks(crp.plot.profiles(shop[0], max_columns=1).yaxis) == [COST]
    plt.close("all")
    with pytest.raises(ValueError, match="max_columns"):
        crp.plot.profiles(shop[0], max_columns=0)
    assert not plt.get_fignums()


def test_many_clusters_are_cut_and_small_axes_get_no_text():
    X = np.random.default_rng(0).normal(size=(1250, 2))
    mixture = fitted(X + 40 * np.indices((5, 5)).reshape(2, -1).T.repeat(50, axis=0))
    ax = drawn.rendered(crp.plot.profiles(mixture))
    assert ax.get_title() == "medians in the 20 largest of 25 clusters"
    extents = [text.get_window_extent() for text in ax.texts]
    assert len(extents) == 42 and all(box.count_overlaps(extents) == 1 for box in extents)
    assert not crp.plot.profiles(mixture, plt.figure(figsize=(4, 3)).add_subplot()).texts


def test_one_cluster_says_so():
    ax = crp.plot.profiles(fitted(np.random.default_rng(0).normal(size=(60, 2))))
    assert drawn.texts(ax) == ["one cluster, so no column tells clusters apart"]
