"""The C sampler's arithmetic, against SciPy and against fresh counts."""

import math

import numpy as np
import pytest
from mixture import oracle
from mixture.chains import both_types, breadth_of, categories, chain_of, numbers, shared

from crp import _core
from crp.mixture._families import Gaussian
from crp.mixture._groups import Numbers
from crp.mixture._numbers import Units


def with_gaps(rows, share, rng):
    return np.where(rng.random(rows.shape) < share, np.nan, rows)


def students_at(chain, table, weight=1.0, without=-1):
    """The oracle's predictive at a table of a chain whose first family is of numbers."""
    family, state, own = chain.families[0], chain.position().states[0], chain.labels == table
    rows, weights, scale = state.get("filled", family.rows), state["weights"], state["scale"]
    summary = chain.summaries()[0][table - 1]
    breadth = breadth_of(family, scale, state["tails"], rows, weights * own, summary)
    own &= np.arange(len(rows)) != without
    return list(oracle.predictive(family, breadth * scale, rows[own], weights[own], weight))


def check_predictions(chain, table, rows):
    """Rows of the table are left out in turn, and other rows are strangers to it."""
    family, weights = chain.families[0], chain.states[0]["weights"]
    for held in {False, np.count_nonzero(chain.labels == table) > 1}:
        chosen = rows[(chain.labels[rows] == table) == held].astype(np.int32)
        expected = [
            oracle.log_students(family.rows[i], students_at(chain, table, weights[i], i))
            for i in chosen
        ]
        np.testing.assert_allclose(chain.predict(table, chosen, held), expected, 1e-8, 1e-8)


def three_tables(full, columns, tails, gaps):
    rng = np.random.default_rng(columns)
    rows, labels = rng.normal(1, 2, (40, columns)), np.repeat([1, 2, 3], [34, 5, 1])
    rows[labels == 2] *= 30
    family = numbers(with_gaps(rows, gaps, rng), full, reach=300)
    chain = chain_of([family], labels=labels, states=[shared(family, tails)])
    chain.run(3, sweep=False, learn_shared=False)
    return chain


@both_types
@pytest.mark.parametrize("columns", [1, 3, 11])
@pytest.mark.parametrize(("tails", "gaps"), [(math.inf, 0), (4, 0), (math.inf, 0.3), (4, 0.3)])
def test_the_predictive_is_students_t(full, columns, tails, gaps):
    chain = three_tables(full, columns, tails, gaps)
    for table in [1, 2, 3]:
        check_predictions(chain, table, np.arange(31, 40))


@both_types
@pytest.mark.parametrize("columns", [1, 3, 11])
def test_a_fitted_model_scores_new_rows_by_the_same_t(full, columns):
    chain, rng = three_tables(full, columns, math.inf, 0.1), np.random.default_rng(0)
    points = rng.normal(size=(35, columns)) * np.logspace(-1, 6, 35)[:, None]
    points[::2] = with_gaps(points[::2], 0.4, rng)
    ones, scores = np.ones(columns), np.zeros((3, len(points)))
    group = Numbers(
        np.arange(columns), Units(ones, ones, 0 * ones, ones), chain.models[0].width, {}
    )
    group.add_log_density(chain.summaries()[0], points, scores)
    for table, found in enumerate(scores, 1):
        students = students_at(chain, table)
        expected = [oracle.log_students(point, students) for point in points]
        np.testing.assert_allclose(found, expected, 1e-9, 1e-9)


def test_the_predictive_of_categories_is_polyas_urn():
    rng, levels = np.random.default_rng(0), np.arange(20) % 4 + 2
    family = categories(rng.integers(-1, levels, (50, 20)), levels)
    switches, labels = rng.random(20) < 0.8, np.repeat([1, 2], [40, 10])
    chain = chain_of([family], labels=labels, states=[{"switches": switches}])
    for held, rows in [(True, range(40)), (False, range(40, 50))]:
        expected = [
            sum(
                oracle.log_urn(family, j, [*mates, i]) - oracle.log_urn(family, j, mates)
                for j in np.flatnonzero(switches)
            )
            for i in rows
            for mates in [[mate for mate in range(40) if mate != i]]
        ]
        np.testing.assert_allclose(chain.predict(1, np.array(rows, np.int32), held), expected)

    chain.run(1, sweep=False, learn_shared=False)
    expected = []
    for j, on in enumerate(switches):
        counts = np.bincount(family.rows[40 * on :, j] + 1, minlength=levels[j] + 1)[1:] + 0.5
        expected += list(counts / counts.sum())
    np.testing.assert_allclose(chain.summaries()[0][1], expected)


@both_types
@pytest.mark.parametrize("columns", [3, 17])
def test_statistics_and_roots_kept_through_a_sweep_equal_a_fresh_count(full, columns):
    rng = np.random.default_rng(0)
    rows = with_gaps(rng.normal(size=(300, columns)), 0.05, rng)
    family, labels = numbers(rows, full, reach=5), rng.integers(1, 7, 300)
    chain = chain_of([family], (5, 0), labels, [shared(family, tails=8)])
    chain.run(1, learn_shared=False)
    assert chain.n_tables > 3
    assert np.count_nonzero(chain.labels != labels) > 100
    for table, summary in enumerate(chain.summaries()[0], 1):
        means, spreads, (degrees, *_) = zip(*students_at(chain, table), strict=True)
        roots = summary[1 + columns :].reshape(-1, family.width, family.width)
        np.testing.assert_allclose(1 / summary[0], 1 / degrees + 1 / 8)
        np.testing.assert_allclose(summary[1 : 1 + columns], np.concatenate(means), atol=1e-9)
        found = np.linalg.inv(roots.mT @ roots) / summary[0]
        np.testing.assert_allclose(found, spreads, 1e-8, 1e-12)
        check_predictions(chain, table, np.arange(0, 300, 60))


@both_types
def test_every_vector_path_gives_the_same_bits(full):
    rng, states = np.random.default_rng(0), set()
    rows = with_gaps(rng.standard_t(3, (150, 11)), 0.05, rng)
    families = [numbers(rows, full), categories(rng.integers(-1, 3, (150, 18)), [3] * 18)]
    for path in range(_core.lib.crp_cpu_path() + 1):
        chain = chain_of(families, (50, 0))
        chain.twister.path = path
        chain.scatter(100, 8, 2)
        chain.admit(150)
        chain.split(150)
        chain.merge()
        chain.run(5, proposals=3)
        scores = chain.predict(1, np.arange(150, dtype=np.int32), held=False)
        arrays = [chain.labels, scores, *chain.summaries(), *chain.position().states[0].values()]
        states.add(b"".join(np.asarray(array).tobytes() for array in arrays))
    assert len(states) == 1


def test_the_search_alone_finds_a_rare_cluster_that_a_large_table_hides():
    rows = np.random.default_rng(0).normal(size=(20_000, 4))
    rows[::1000, 0] += 10
    chain = chain_of([Gaussian.default(rows, True, 0)], labels=np.ones(len(rows), int))
    chain.run(5, sweep=False, learn_shared=False)
    chain.split(0)
    assert np.flatnonzero(chain.labels == chain.labels[0]).tolist() == list(range(0, 20_000, 1000))
