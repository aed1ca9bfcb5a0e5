"""Each example is run, and what it prints is checked against something that it did not use."""

import math
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]


def numbers(text):
    """The numbers on each line that has any."""
    rows = [re.findall(r"\d+(?:\.\d+)?", line) for line in text.splitlines()]
    return [[float(number) for number in row] for row in rows if row]


@pytest.fixture
def run(capsys, monkeypatch):
    """Run an example, and return what it printed and its variables."""
    plt.switch_backend("agg")
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(plt.gcf()))

    def run(name):
        variables = runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        (figure,) = shown
        figure.draw_without_rendering()
        assert all(ax.has_data() for ax in figure.axes)
        return capsys.readouterr().out, variables

    yield run
    plt.close("all")


def test_every_example_has_a_test_and_a_picture_in_the_manual():
    page = (ROOT / "docs" / "examples.md").read_text(encoding="utf-8")
    for script in (ROOT / "examples").glob("*.py"):
        assert f"test_{script.stem}" in globals()
        assert f"(../examples/{script.name})" in page and f"(images/{script.stem}.png)" in page
        assert (ROOT / "docs" / "images" / f"{script.stem}.png").exists()


def test_new_chef(run):
    printed, variables = run("new_chef")
    *chefs, [shared] = numbers(printed)
    menus = []
    for (dishes, early, _, late, _), orders in zip(
        chefs, variables["orders"].values(), strict=True
    ):
        menus.append(set(orders))
        assert dishes == len(set(orders)) and early == len(set(orders[:200]))
        assert late == len(set(orders) - set(orders[:-200])) < early / 3
    assert shared == len(menus[0] & menus[1]) > min(map(len, menus)) / 3
    assert menus[0] | menus[1] <= set(variables["cuisine"].atoms)


def test_dirichlet_to_process(run):
    rows = numbers(run("dirichlet_to_process")[0])[1:]
    assert [row[0] for row in rows] == [1, 10, 100, 1000]
    for c, distinct, variance, theory in rows:
        opens = c / (c + np.arange(10_000))
        assert abs(distinct - opens.sum()) < 4 * math.sqrt(opens @ (1 - opens))
        assert theory == pytest.approx(0.25 / (c + 1), abs=5e-6)
        # Four standard errors of a variance from 300 draws.
        assert variance == pytest.approx(theory, rel=4 * math.sqrt(2 / 300))


def test_three_ways(run):
    _, *ways, exact, limit = numbers(run("three_ways")[0])
    c, n = 5, 1000
    opens = c / (c + np.arange(n))
    singles = c * n / (c + n - 1)
    means = [opens.sum(), singles, singles / 2 * (n - 1) / (c + n - 2)]
    assert exact == pytest.approx(means, abs=0.005)
    assert limit == pytest.approx([c * math.log(n), c, c / 2], abs=0.005) and limit[0] > exact[0]
    # The small tables are nearly Poisson in number.
    errors = np.sqrt(np.array([opens @ (1 - opens), *means[1:]]) / 300)
    assert len(ways) == 3 and np.all(abs(np.array(ways) - means) < 4 * errors)


def test_busy_evening(run):
    printed, variables = run("busy_evening")
    # Whatever the seating, someone is turned away just when all 48 seats are taken.
    present, refused = [], 0
    for arrival, departure in zip(variables["arrivals"], variables["departures"], strict=True):
        present = [end for end in present if end > arrival]
        if len(present) < 48:
            present.append(departure)
        else:
            refused += 1
    assert refused > 0
    assert numbers(printed) == [[len(variables["arrivals"]), refused], [48, 48, 12]]


def test_tomato_genes(run):
    totals, parameters, _, *rows = numbers(run("tomato_genes")[0])
    assert totals == [2586, 1825] and parameters == pytest.approx([0.612, 741], rel=0.002)
    # The chances are those of Lijoi, Mena and Prünster; the genes follow from them step by step.
    for (reads, genes, low, high, chance), published in zip(
        rows, [52.8, 50.28, 44.68], strict=True
    ):
        assert chance == pytest.approx(published, abs=0.07)
        expected = 1825
        for n in range(2586, 2586 + int(reads)):
            expected += (741 + 0.612 * expected) / (741 + n)
        assert low < genes < high and genes == pytest.approx(expected - 1825, abs=1.5)


def test_desert_plots(run):
    text, variables = run("desert_plots")
    control, rng = variables["sites"].loc["Control"].to_numpy(), np.random.default_rng(0)
    [[common], [size, tables, _, _, mean, low, high], *_] = [r for r in numbers(text) if r != [1]]
    found = np.count_nonzero(rng.multivariate_hypergeometric(control, int(common), 2000), axis=1)
    assert (common, size, tables) == (3918, 15611, 39)
    assert mean == pytest.approx(found.mean(), abs=0.15)
    assert [low, high] == pytest.approx(np.quantile(found, [0.025, 0.975]), abs=1)


def test_iris(run):
    (clusters, probability), *species = numbers(run("iris")[0])[:4]
    assert clusters == 3 and probability > 0.5
    assert np.sum(species, axis=1).tolist() == [50, 50, 50] and max(species[0]) == 50
    assert sorted(np.argmax(species, axis=1)) == [0, 1, 2] and np.max(species, axis=1).sum() >= 140


@pytest.mark.native_speed
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # lda leaves its files open.
def test_reuters_topics(run):
    printed, _ = run("reuters_topics")
    coarse, fine = map(int, re.findall(r"(\d+) topics", printed))
    assert 5 <= coarse < fine / 2 < 60
    # A topic about the Pope is named beside a story whose title, which the model never saw, is too.
    assert re.search(r"^  pope, .*\n.*Pope", printed, re.M)


def test_hawks(run):
    printed, variables = run("hawks")
    hawks, notes, filled = variables["hawks"], variables["notes"], variables["filled"]
    species = hawks.groupby(variables["mixture"].labels_).Species
    assert species.value_counts().groupby(level=0).max().sum() > 0.85 * len(hawks)
    assert "Numbers are medians" in printed and filled.notna().all(axis=None)
    # The species was not seen, and the three weigh about 150, 420 and 1,100 grams.
    typical = hawks.groupby("Species").Weight.transform("median")
    assert np.median(abs(np.log(filled.Weight / typical)[notes.Weight.isna()])) < 0.3
    sizes = hawks.loc[:, "Wing":"Tarsus"].groupby(hawks.Species)
    offsets = abs(sizes.rank(pct=True) - 0.5).max(axis=1)
    assert offsets[variables["oddest"].index].median() > 0.48


@pytest.mark.study
def test_dask_replicates(tmp_path):
    # In a process of its own, since the workers import the main script.
    result = subprocess.run(
        [sys.executable, ROOT / "examples" / "dask_replicates.py"],
        env={**os.environ, "MPLBACKEND": "agg", "DASK_TEMPORARY_DIRECTORY": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=500,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[:4] == [
        "worker processes: 2",
        "180 replicates, the same as in one process: True",
        "chains ran on the workers: True",
        "their result, the same as in one process: True",
    ]
    [probability], *floors = numbers(result.stdout)[-10:]
    assert probability > 0.5 and len(floors) == 9
    for tables, per_cent in floors:
        # Erlang's loss formula, for a load of 40. Starting empty lowers the share by up to 0.3.
        loss = 1
        for seats in range(1, 4 * int(tables) + 1):
            loss = 40 * loss / (seats + 40 * loss)
        assert per_cent == pytest.approx(100 * loss, abs=1)
