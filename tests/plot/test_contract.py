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

SUBJECTS = {
    "buffet": lambda: crp.indian_buffet(10, mass=3, rng=0),
    "clusters": lambda: crp.mixture.DirichletProcessMixture(random_state=0).fit(
        np.random.default_rng(0).normal(size=(30, 2))
    ),
    "fit": lambda: crp.fit([5, 2, 1, 1]),
    "measure": lambda: crp.DirichletProcessSample(stats.norm(), rng=0),
    "occupancy": lambda: crp.Restaurant(rng=0).serve([1, 2, 3]),
    "tables": lambda: [3, 1],
    "trace": lambda: crp.Restaurant(rng=0).trace(3),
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
def test_wrong_axes(name):
    with pytest.raises(TypeError, match=r"ax must be one matplotlib Axes or None, not .* Figure"):
        getattr(crp.plot, name)(SUBJECTS[name](), ax=Figure())


def test_matplotlib_is_needed_only_for_plots():
    script = "import sys; sys.modules['matplotlib'] = None; import crp; print('ok'); crp.plot"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "ok\n"
    assert "pip install 'crp-sampler[plot]'" in result.stderr.splitlines()[-1]
