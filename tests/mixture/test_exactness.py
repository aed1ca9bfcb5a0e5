"""The chain samples its stated model: on a few rows against the enumerated posterior, and with all
its updates against draws from the joint distribution."""

import dataclasses
import functools
import itertools
import math
from types import SimpleNamespace

import exact
import numpy as np
import pytest
from mixture import oracle
from mixture.chains import breadth_of, categories, chain_of, numbers, shared

pytestmark = pytest.mark.native_speed  # under a sanitizer, minutes spent on no new code

NAN = math.nan
ROWS = np.array([[-1.2, 0.3], [-0.9, 0.8], [0.1, -0.2], [0.4, 0.5], [1.3, -1.1], [1.6, -0.4]])
GAPPY = np.array([[-1.2, 0.3], [NAN, 1.4], [0.1, -0.2], [2.2, NAN], [NAN, NAN]])
THREE = np.array([[-1.2, 0.3, 1], [NAN, 1.4, NAN], [0.1, NAN, 0.4], [1.5, 0.2, -0.9]])
CODES = [[0, 0], [0, 1], [1, -1], [1, 2], [-1, 2]]
MOVES = {
    "gibbs": {"sweep": True, "proposals": 0},
    "split-merge": {"sweep": False, "proposals": 6},
    "both": {"sweep": True, "proposals": 2},
}
ALONE = ["gibbs", "split-merge"]

# The switches are learned along with the scale and the tails, which this prior holds still.
PINNED = {"scale_degrees": 1e12, "heavy_chance": 0}
MODELS = {
    "full": {"process": (1.3, 0), "numbers": numbers(ROWS, True)},
    "diag, discount": {"process": (0.4, 0.35), "numbers": numbers(ROWS, False)},
    "three tables at most": {"process": (1.5, -0.5), "numbers": numbers(ROWS, True)},
    "full, gaps": {"process": (1, 0), "numbers": numbers(THREE, True)},
    "diag, gaps": {"process": (1, 0.2), "numbers": numbers(GAPPY, False)},
    "full, gaps, tails": {"process": (1, 0), "numbers": numbers(GAPPY, True), "tails": 2.8},
    "diag, tails": {"process": (1, 0), "numbers": numbers(2 * ROWS[1:], False), "tails": 2},
    "categories": {"process": (1, 0.2), "categories": categories(CODES, [2, 4])},
    "mixed, gaps": {
        "process": (1, 0),
        "numbers": numbers(GAPPY, True, **PINNED),
        "categories": categories(CODES, [2, 3]),
    },
}


def posterior(model):
    if "numbers" not in model:
        return oracle.posterior(**model)
    family = model["numbers"]
    state = family.start() if "categories" in model else shared(family)
    return oracle.posterior(**model, scale=state["scale"])


@functools.cache
def law_of(name):
    return posterior(MODELS[name])


@functools.cache
def draws_of(name, moves):
    model = MODELS[name]
    families = [model[kind] for kind in ("numbers", "categories") if kind in model]
    switched = "categories" in model
    states = None if switched else [shared(families[0], model.get("tails", math.inf))]
    chain = chain_of(families, model["process"], np.ones(len(families[0].rows), int), states)
    switches, draws = chain.states[-1].get("switches", np.empty(0)), []
    for _ in range(8000):
        chain.run(4, learn_shared=switched, **MOVES[moves])
        draws.append((exact.renumbered(chain.labels.tolist()), tuple(switches.tolist())))
    return draws


@pytest.mark.parametrize(
    ("name", "moves"),
    [*itertools.product(MODELS, ALONE), ("full", "both"), ("mixed, gaps", "both")],
)
def test_a_few_rows_follow_the_enumerated_posterior(name, moves):
    assert exact.p_value(draws_of(name, moves), law_of(name)) > 1e-3


@pytest.mark.parametrize("moves", ["gibbs", "split-merge"])
def test_a_toll_on_each_table_is_a_smaller_concentration(moves):
    family = categories(CODES, [2, 4])
    chain = chain_of([dataclasses.replace(family, toll=0.7)], (2, 0), np.ones(5, int), None)
    draws, switches = [], chain.states[0]["switches"]
    for _ in range(8000):
        chain.run(4, **MOVES[moves])
        draws.append((exact.renumbered(chain.labels.tolist()), tuple(switches.tolist())))
    right, wrong = ({"process": (2 / math.exp(t), 0), "categories": family} for t in (0.7, 0.55))
    assert exact.p_value(draws, posterior(right)) > 1e-3
    assert exact.p_value(draws, posterior(wrong)) < exact.LEVEL


@pytest.mark.parametrize(
    ("name", "field", "wrong"),
    [
        ("full", "process", (1.55, 0)),
        ("diag, discount", "process", (0.4, 0.4)),
        ("full", "numbers", {"broad_chance": 0.35}),
        ("diag, gaps", "numbers", {"high": np.array([3, 3.0])}),
        ("diag, tails", "tails", 4),
        ("categories", "categories", {"pseudo_count": 0.8}),
        ("mixed, gaps", "categories", {"switch_chance": 0.55}),
    ],
)
def test_the_enumeration_tells_a_slightly_different_model(name, field, wrong):
    model = MODELS[name]
    value = dataclasses.replace(model[field], **wrong) if isinstance(wrong, dict) else wrong
    law = posterior(model | {field: value})
    for moves in ALONE:
        assert exact.p_value(draws_of(name, moves), law) < exact.LEVEL


def statistics(draws):
    """Functions of the state, and of how it fits the rows. Cells 0 to 2 have gaps."""
    labels, rows, weights, codes = draws.labels, draws.filled, draws.weights, draws.codes
    with_first, with_next = labels == labels[:, :1], labels[:, 1:] == labels[:, :-1]
    steps = np.diff(rows, axis=1)
    nearness = np.exp(-(steps**2).sum(axis=2)) * with_next
    alike = (codes[:, 1:] == codes[:, :-1]) * with_next[..., None]
    first, last = draws.scale[:, 0, 0], draws.scale[:, -1, -1]
    found = {
        "concentration": np.log(draws.concentration),
        "tables": labels.max(axis=1),
        "tables and concentration": labels.max(axis=1) * draws.concentration,
        "first table": with_first.sum(axis=1),
        "last rows together": with_next[:, -1],
        "nearness": nearness.sum(axis=1),
        "scale": first,
        "log scale": np.log(last),
        "scale squared": (draws.scale[:, 1, 0] - draws.scale[:, 1, 0].mean()) ** 2,
        "scale and rows": draws.scale[:, 1, 0] * np.tanh(steps.prod(axis=2) * with_next).sum(1),
        "broad": draws.breadth > 1,
        "breadth": np.log(draws.breadth),
        "heavy": np.isfinite(draws.tails),
        "tails": 1 / draws.tails,
        "weights": weights.mean(axis=1),
        "log weights": np.log(weights).mean(axis=1),
        "weights and rows": (weights[:, 1:] * nearness).sum(axis=1),
        "gap": rows[:, 0, 0],
        "gap squared": rows[:, 1, 1] ** 2,
        "gaps and table": nearness[:, :3].sum(axis=1),
        "gaps together": np.tanh(steps[:, 2].prod(axis=1)) * with_next[:, 2] * draws.scale[:, 1, 0],
        "switches": draws.switches.sum(axis=1),
        "switches and rows": (alike.sum(axis=1) * draws.switches).sum(axis=1),
    }
    return {name: values.astype(float) for name, values in found.items()}


def drifts(full, discount, n, attempts, told_numbers=(), told_categories=()):
    """How far the chain moves each statistic of exact draws, in standard errors (Geweke, 2004).

    The chain may be told of changes to the priors that made the draws.
    """
    rows, codes = np.zeros((n, 2)), np.zeros((n, 2))
    gaussian, categorical = numbers(rows, full, reach=7), categories(codes, [2, 3])
    before = oracle.simulate(gaussian, categorical, discount, attempts, np.random.default_rng(0))
    before.codes[:, ::3, 1] = -1
    observed = before.filled.copy()
    observed[:, [0, 1, 2, 2, -1], [0, 1, 0, 1, 0]] = NAN
    gaussian = dataclasses.replace(gaussian, **dict(told_numbers))
    categorical = dataclasses.replace(categorical, **dict(told_categories))

    ends = []
    for i, labels in enumerate(before.labels):
        gaussian.rows, categorical.rows = observed[i], before.codes[i]
        states = [
            {name: getattr(before, name)[i] for name in ("weights", "scale", "tails", "filled")},
            {"switches": before.switches[i]},
        ]
        process = before.concentration[i], discount
        chain = chain_of([gaussian, categorical], process, labels, states, seed=i)
        chain.run(4, proposals=2, learn_concentration=True)
        state = chain.states[0] | chain.states[1] | {"tails": chain.models[0].tails}
        state["summary"] = chain.summaries()[0][chain.labels[0] - 1]
        ends.append(state | {"labels": chain.labels, "concentration": chain.process.concentration})

    after = SimpleNamespace(**{name: np.array([end[name] for end in ends]) for name in ends[0]})
    own = after.weights * (after.labels == after.labels[:, :1])
    after.breadth = breadth_of(gaussian, after.scale, after.tails, after.filled, own, after.summary)
    after.codes = before.codes
    assert (after.filled == observed)[~np.isnan(observed)].all()
    was, now = statistics(before), statistics(after)
    return {name: abs(exact.z_of_mean(now[name] - was[name], 0)) for name in was}


@pytest.mark.parametrize(
    ("full", "discount", "n", "attempts"),
    [(True, 0, 8, 16_000), (False, 0.2, 8, 16_000), (True, 0.1, 40, 20_000)],  # 40: two blocks
)
def test_all_the_updates_keep_the_joint_distribution(full, discount, n, attempts):
    found = drifts(full, discount, n, attempts)
    assert max(found.values()) < exact.Z_LIMIT, found


def test_the_joint_distribution_tells_slightly_wrong_priors():
    found = drifts(
        True, 0, 8, 16_000, {"scale_mean": 0.66, "heavy_chance": 0.67}, {"switch_chance": 0.65}
    )
    assert min(found["scale"], found["heavy"], found["switches"]) > exact.Z_LIMIT, found


def test_the_joint_distribution_tells_slightly_wrong_tables():
    volume = numbers(ROWS, False, reach=7).log_volume + 0.2
    found = drifts(False, 0, 8, 16_000, {"log_volume": volume, "broad_chance": 0.6})
    assert min(found["tables"], found["broad"]) > exact.Z_LIMIT, found
