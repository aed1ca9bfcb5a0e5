"""Stored pickles open in every later release, and damaged state never reaches C."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import crp

SAVED = Path(__file__).parents[1] / "saved"


def stored(name):
    return pickle.loads((SAVED / f"{name}.pickle").read_bytes())


def test_a_restaurant_of_format_1_resumes():
    r, following = stored("restaurant-format-1")
    assert (r.concentration, r.discount, r[3].capacity, r[2].is_open) == (5, 0.25, 7, False)
    assert r.seat(len(following)).tolist() == following


def test_a_restaurant_saved_inside_a_block_or_with_gaps_resumes():
    pytest.importorskip("numba")
    r = crp.Restaurant.from_labels([7, 2, 7], concentration=5, rng=0)
    with r.compiled() as handle:
        handle.seat()
        resumed = pickle.loads(pickle.dumps(r))
        assert resumed.seat(50).tolist() == [handle.seat() for _ in range(50)]


def test_a_draw_of_format_1_resumes():
    H, atoms, weights, following = stored("draw-format-1")
    assert (H.atoms.tolist(), H.weights.tolist()) == (atoms, weights)
    assert [H() for _ in following] == following


def test_visits_of_format_1_open():
    visits = stored("visits-format-1")
    assert (visits.tables.tolist(), visits.opened.tolist()) == ([1, 0, 1], [True, False, True])
    assert visits.occupancy()[1].tolist() == [1, 1, 0, 1, 0]


def restaurant():
    r = crp.Restaurant(concentration=5, max_tables=50, rng=0)
    r.seat(100)
    return r


def draw():
    H = crp.DirichletProcessSample(stats.norm(), concentration=5, rng=0)
    H.sample(100)
    return H


def visits():
    return restaurant().serve([0, 1], [2, 3])


def load(thing, state):
    type(thing).__new__(type(thing)).__setstate__(state)


@pytest.mark.parametrize("make", [restaurant, draw, visits])
def test_a_newer_format_and_a_missing_or_mistyped_part_are_refused(make):
    state = make().__getstate__()
    with pytest.raises(ValueError, match=r"format 2.*upgrade"):
        load(make(), state | {"format": 2})
    for key in state:
        for damaged in ({k: v for k, v in state.items() if k != key}, state | {key: "?"}):
            with pytest.raises(ValueError, match="saved"):
                load(make(), damaged)


@pytest.mark.parametrize(
    ("make", "key", "spoil"),
    [
        (restaurant, "sizes", lambda sizes: -sizes),
        (restaurant, "sizes", lambda sizes: sizes[1:]),
        (restaurant, "sizes", lambda sizes: sizes * 0 + 2**53),
        (restaurant, "capacities", np.ones_like),
        (restaurant, "max_tables", lambda _: 2),
        (restaurant, "closed", lambda _: [999]),
        (restaurant, "discount", lambda _: -2.5),
        (restaurant, "generator", lambda saved: (saved[0], 625)),
        (restaurant, "generator", lambda saved: (saved[0][1:], 0)),
        (restaurant, "generator", lambda _: ([0] * 624, 624)),
        (draw, "weights", lambda weights: weights * 1.01),
        (draw, "weights", lambda weights: weights[1:]),
        (draw, "left", lambda left: left[::-1]),
        (draw, "left", lambda left: left * np.nan),
        (draw, "discount", lambda _: -2.5),
        (visits, "events", lambda events: events + 9),
        (visits, "tables", lambda tables: tables[1:]),
    ],
)
def test_inconsistent_state_is_refused(make, key, spoil):
    state = make().__getstate__()
    with pytest.raises(ValueError, match="inconsistent"):
        load(make(), state | {key: spoil(state[key])})
