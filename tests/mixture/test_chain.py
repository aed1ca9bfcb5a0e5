"""The C sampler against laws worked out independently."""

import dataclasses
from collections import Counter

import numpy as np
import pytest
from mixture import oracle
from mixture.sets import repetitive
from scipy import integrate, stats

from crp import _core
from crp.mixture._background import Stop
from crp.mixture._chain import Chain
from crp.mixture._model import Prior

ROWS = np.array([[-1.2, 0.3], [-0.9, 0.8], [0.1, -0.2], [0.4, 0.5], [1.3, -1.1], [1.6, -0.4]])
MOVES = {
    "gibbs": {"sweep": True, "proposals": 0},
    "split-merge": {"sweep": False, "proposals": 8},
    "both": {"sweep": True, "proposals": 2},
}
both_families = pytest.mark.parametrize("full", [True, False], ids=["full", "diag"])


def small_prior(full, columns=2):
    return Prior(
        full,
        columns,
        mean_rows=0.4,
        degrees=5.0,
        scale_degrees=7.0,
        scale_mean=1.5,
        broad_chance=0.5,
    )


def scale_of(clusters):
    prior = clusters.prior
    return clusters.shared.reshape(prior.columns, -1) if prior.full else clusters.shared


def seated(rows, prior, concentration=1.0, discount=0.0, labels=None):
    chain = Chain(rows, prior, _core.process(concentration, discount), _core.twister(1), Stop())
    chain.seat(np.ones(len(rows), int) if labels is None else labels)
    return chain


def p_value(full, moves, sampled, scored):
    chain = seated(ROWS, small_prior(full), *sampled)
    chain.run(3)  # so that the scale is no multiple of the identity
    law = oracle.posterior(ROWS, chain.prior, scale_of(chain.clusters()), *scored)
    n, counts = 20_000, Counter()
    for _ in range(n):
        chain.run(4, learn_shared=False, **MOVES[moves])
        counts[oracle.canonical(chain.labels.tolist())] += 1
    assert all(law[labels] > 0 for labels in counts)
    observed = np.array([counts[labels] for labels in law])
    expected = n * np.array(list(law.values()))
    cells = np.where(expected >= 8, np.arange(len(law)), expected.argmax())
    used = np.unique(cells)
    pooled = np.bincount(cells, observed)[used], np.bincount(cells, expected)[used]
    return stats.chisquare(*pooled).pvalue


@repetitive
@pytest.mark.parametrize("moves", MOVES)
@pytest.mark.parametrize(
    ("full", "process"), [(True, (1.3, 0)), (False, (0.4, 0.35)), (True, (1.5, -0.5))]
)
def test_six_rows_follow_the_enumerated_posterior(full, process, moves):
    assert p_value(full, moves, process, process) > 1e-3


@repetitive
@pytest.mark.parametrize("moves", ["gibbs", "split-merge"])
def test_the_enumeration_rejects_a_slightly_wrong_concentration(moves):
    assert p_value(True, moves, (1.55, 0), (1.3, 0)) < 1e-6


def expected_tables(n, concentration, discount):
    tables = 1.0
    for i in range(1, n):
        tables += (concentration + discount * tables) / (concentration + i)
    return tables


def geweke(prior, believed, discount):
    """Alternate new rows with one iteration; the state must then follow the prior. In errors."""
    n, rng = 36, np.random.default_rng(0)  # more rows than one block holds
    rows, trace = np.zeros((n, 2)), []
    chain = seated(rows, believed, discount=discount)
    for _ in range(12_000):
        clusters = chain.clusters()
        scale, breadths = scale_of(clusters), clusters.breadths[chain.labels]
        first, last = scale.flat[0], scale.flat[-1]
        cross = scale[0, 1] ** 2 if prior.full else (first - 1.5) ** 2 / 2
        c = chain.concentration
        trace.append([first, last, np.log(last), cross, c, c > 1, chain.n_tables, breadths[-1] > 1])
        rows[:] = oracle.simulate(chain.labels, prior, scale, rng) * np.sqrt(breadths)[:, None]
        chain.seat(chain.labels)
        chain.run(2, proposals=2, learn_concentration=True)
    mean, degrees = prior.scale_mean, prior.scale_degrees
    log_scale = stats.chi2(degrees, scale=mean / degrees).expect(np.log)
    tables = integrate.quad(lambda c: np.exp(-c) * expected_tables(n, c, discount), 0, 50)[0]
    truth = [mean, mean, log_scale, mean**2 / degrees, 1, np.exp(-1), tables, prior.broad_chance]
    batches = np.array(trace).reshape(40, 300, -1).mean(axis=1)
    return np.abs(batches.mean(axis=0) - truth) / stats.sem(batches)


@repetitive
@pytest.mark.parametrize(("full", "discount"), [(True, 0), (False, 0.2)])
def test_all_the_updates_keep_the_joint_distribution(full, discount):
    assert geweke(small_prior(full), small_prior(full), discount).max() < 3.5


@repetitive
def test_the_joint_distribution_rejects_slightly_wrong_degrees():
    prior = small_prior(True)
    assert geweke(prior, dataclasses.replace(prior, degrees=5.25), 0).max() > 5


@both_families
@pytest.mark.parametrize("columns", [1, 3, 11])
def test_the_predictive_is_students_t(full, columns):
    rng = np.random.default_rng(columns)
    rows, labels = rng.normal(1, 2, (30, columns)), np.repeat([1, 2, 3], [24, 5, 1])
    rows[labels == 2] *= 30
    chain = seated(rows, Prior.default(full, columns), 2.0, 0.25, labels)
    chain.run(2, sweep=False)
    clusters = chain.clusters()
    assert clusters.breadths[2] > 1
    points = rng.normal(size=(19, columns)) * np.logspace(-1, 6, 19)[:, None]
    expected = [
        [
            oracle.log_predictive(x, rows[labels == k], chain.prior, breadth * scale_of(clusters))
            for x in points
        ]
        for k, breadth in enumerate(clusters.breadths)
    ] + np.log(np.array([[2.75], [23.75], [4.75], [0.75]]) / 32)
    np.testing.assert_allclose(clusters.log_joint(points, Stop()), expected, rtol=1e-10)


@both_families
def test_statistics_kept_through_moves_equal_a_fresh_count(full):
    rows = np.random.default_rng(0).normal(size=(200, 3))
    chain = seated(rows, small_prior(full, 3), concentration=5)
    chain.run(200, proposals=5)
    clusters = chain.clusters()
    assert chain.n_tables > 3
    assert clusters.sizes.tolist() == np.bincount(chain.labels).tolist()
    for k in range(1, chain.n_tables + 1):
        members = rows[chain.labels == k]
        scatter = np.cov(members.T, bias=True) * len(members)
        expected = np.append(members.mean(axis=0), scatter if full else scatter.diagonal())
        np.testing.assert_allclose(clusters.statistics[k], expected, atol=1e-9)


@both_families
def test_every_vector_path_gives_the_same_bits(full):
    rows, states = np.random.default_rng(0).normal(size=(150, 11)), []
    for path in range(_core.lib.crp_cpu_path() + 1):
        twister = _core.twister(3)
        twister.path = path
        chain = Chain(rows, Prior.default(full, 11), _core.process(50, 0), twister, Stop())
        chain.scatter(100, 8)
        chain.admit(150)
        chain.split()
        chain.run(5, proposals=3)
        states.append((chain.labels.tobytes(), chain.clusters().shared.tobytes()))
    assert len(set(states)) == 1


def test_the_search_alone_finds_a_rare_cluster_that_a_large_table_hides():
    rows = np.random.default_rng(0).normal(size=(20_000, 4))
    rows[::1000, 0] += 10
    chain = seated(rows, Prior.default(True, 4))
    chain.run(5, sweep=False)
    chain.split()
    assert np.flatnonzero(chain.labels == chain.labels[0]).tolist() == list(range(0, 20_000, 1000))
