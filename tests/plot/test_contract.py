"""What holds for every plot."""

import io
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import crp


def mixture_of(scale):
    mixture = crp.mixture.DirichletProcessMixture(random_state=0)
    return mixture.fit(np.random.default_rng(0).normal(0, scale, (30, 2)))


def topics_of(documents, repeats):
    model = crp.topics.HierarchicalDirichletProcess(random_state=0)
    return model.fit(np.repeat(documents, repeats, axis=0))


def mixture_with(clusters):
    X = np.random.default_rng(0).normal(size=(30 * clusters, clusters))
    mixture = crp.mixture.DirichletProcessMixture(n_chains=1, n_iter=20, random_state=0)
    return mixture.fit(X + 20 * np.eye(clusters).repeat(30, axis=0))


SUBJECTS = {
    "buffet": lambda: crp.indian_buffet(10, mass=3, rng=0),
    "clusters": lambda: mixture_of(scale=1),
    "fit": lambda: crp.fit([5, 2, 1, 1]),
    "measure": lambda: crp.DirichletProcessSample(stats.norm(), rng=0),
    "occupancy": lambda: crp.Restaurant(rng=0).serve([1, 2, 3]),
    "profiles": lambda: mixture_with(clusters=2),
    "tables": lambda: [3, 1],
    "topics": lambda: topics_of([[5, 2, 0, 0], [0, 0, 5, 2]], 20),
    "trace": lambda: crp.Restaurant(rng=0).trace(3),
}

# Each reaches further, along one axis or both, than its like above.
LARGER = {
    "buffet": lambda: crp.indian_buffet(30, mass=9, rng=0),
    "clusters": lambda: mixture_of(scale=10),
    "fit": lambda: crp.fit([50, 20, 10, 5, 1, 1]),
    "measure": lambda: crp.DirichletProcessSample(stats.norm(0, 10), concentration=0, rng=0),
    "occupancy": lambda: crp.Restaurant(rng=0).serve(range(20)),
    "profiles": lambda: mixture_with(clusters=3),
    "tables": lambda: [30] * 10,
    "topics": lambda: topics_of(7 * np.eye(4, dtype=int), [70, 10, 10, 10]),
    "trace": lambda: crp.Restaurant(rng=0).trace(9),
}

every_plot = pytest.mark.parametrize("name", crp.plot.__all__)


@every_plot
def test_draws_on_the_given_axes_without_pyplot(name):
    ax = Figure().add_subplot()
    assert getattr(crp.plot, name)(SUBJECTS[name](), ax=ax) is ax
    assert ax.has_data() and ax.get_xlabel() and ax.get_ylabel() and not plt.get_fignums()
    ax.figure.savefig(io.BytesIO(), format="svg")


@every_plot
def test_makes_its_own_figure_and_does_not_show_it(name, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: pytest.fail("it called show"))
    other = plt.gca()
    ax = getattr(crp.plot, name)(SUBJECTS[name]())
    assert ax.figure is not other.figure and ax.has_data() and not other.has_data()


@every_plot
@pytest.mark.parametrize("wrong", [None, "tables", crp.Restaurant().notional])
def test_the_wrong_object_is_refused_before_a_figure_opens(name, wrong):
    with pytest.raises(TypeError, match=r"^\w+ must be .*, not "):
        getattr(crp.plot, name)(wrong)
    assert not plt.get_fignums()


@every_plot
@pytest.mark.parametrize("order", [1, -1])
def test_shared_axes_cut_nothing_off(name, order):
    plot, subjects = getattr(crp.plot, name), [SUBJECTS[name](), LARGER[name]()][::order]
    shared = Figure().subplots(1, 2, sharex=True, sharey=True)
    for subject, ax in zip(subjects, shared, strict=True):
        plot(subject, ax=ax)
    for subject, ax in zip(subjects, shared, strict=True):
        alone = plot(subject, ax=Figure().add_subplot())
        assert ax.yaxis_inverted() == alone.yaxis_inverted()
        assert np.all(ax.viewLim.min <= alone.viewLim.min + 1e-9)
        assert np.all(ax.viewLim.max >= alone.viewLim.max - 1e-9)


@every_plot
def test_wrong_axes(name):
    with pytest.raises(TypeError, match=r"ax must be one matplotlib Axes or None, not .* Figure"):
        getattr(crp.plot, name)(SUBJECTS[name](), ax=Figure())


def test_matplotlib_is_needed_only_for_plots():
    script = "import sys; sys.modules['matplotlib'] = None; import crp; print('ok'); crp.plot"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "ok\n"
    assert "pip install 'crp-sampler[plot]'" in result.stderr.splitlines()[-1]
