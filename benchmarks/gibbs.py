"""A collapsed Gibbs sweep of a beta-Bernoulli mixture: through the handle, and in pure Numba."""

import itertools
from functools import partial

import numba
import numpy as np

import crp
from benchmarks.harness import race, same_answer

ROWS = 10_000


@numba.njit(inline="always")
def _count(row, table, change, size, ones, log_chances, logs):
    """Adds or removes a row, and refreshes the table's log predictive under Beta(1, 1)."""
    for j in range(len(row)):
        ones[table, j] += change * row[j]
        log_chances[j, 0, table] = logs[1 + size - ones[table, j]] - logs[2 + size]
        log_chances[j, 1, table] = logs[1 + ones[table, j]] - logs[2 + size]


@numba.njit(inline="always")
def _log_liks(row, width, log_chances, out):
    out[:width] = 0
    for j in range(len(row)):
        of_value = log_chances[j, row[j]]
        for k in range(width):
            out[k] += of_value[k]


@numba.njit
def through_handle(handle, rows, tables, ones, log_chances, logs):
    log_liks = np.empty(len(ones))
    for i, row in enumerate(rows):
        _count(row, tables[i], -1, handle.leave(tables[i]), ones, log_chances, logs)
        width = handle.width
        _log_liks(row, width, log_chances, log_liks)
        tables[i] = table = handle.seat_given(log_liks[:width])
        _count(row, table, 1, handle.size(table), ones, log_chances, logs)


@numba.njit
def in_pure_numba(sizes, rolls, rows, tables, ones, log_chances, logs):
    """It keeps its own sizes, at concentration 1, and its rolls are drawn beforehand."""
    sums, width = np.empty(len(ones)), tables.max() + 1
    for i, row in enumerate(rows):
        sizes[tables[i]] -= 1
        _count(row, tables[i], -1, sizes[tables[i]], ones, log_chances, logs)
        while width > 1 and sizes[width - 1] == 0:
            width -= 1
        _log_liks(row, width, log_chances, sums)
        peak = sums[0]
        for k in range(1, width):
            peak = max(peak, sums[k])
        sums[0] = total = np.exp(sums[0] - peak)
        for k in range(1, width):
            total += sizes[k] * np.exp(sums[k] - peak)
            sums[k] = total
        table = np.searchsorted(sums[:width], rolls[i] * total, side="right")
        if table == 0:
            table = 1
            while sizes[table]:
                table += 1
            width = max(width, table + 1)
        tables[i] = table
        sizes[table] += 1
        _count(row, table, 1, sizes[table], ones, log_chances, logs)


def _start(n_tables, features, rng):
    """Rows that differ from their table's pattern in a fiftieth of the cells, and their state."""
    tables = rng.permutation(np.arange(ROWS) % n_tables + 1)
    patterns = rng.random((n_tables + 1, features)) < 0.5
    rows = (patterns[tables] ^ (rng.random((ROWS, features)) < 0.02)).astype(np.uint8)
    room = 2 * n_tables + 50
    sizes, ones = np.bincount(tables, minlength=room), np.zeros((room, features), np.int64)
    np.add.at(ones, tables, rows)
    chances = np.stack([1 + sizes - ones.T, 1 + ones.T], axis=1) / (2 + sizes)
    logs = np.log(np.arange(ROWS + 3).clip(1))
    return rows, tables, sizes, ones, np.ascontiguousarray(np.log(chances)), logs


def _ours(rows, tables, sizes, ones, log_chances, logs):
    r, tables = crp.Restaurant.from_sizes(sizes[1 : tables.max() + 1], rng=0), tables.copy()
    with r.compiled() as handle:
        through_handle(handle, rows, tables, ones.copy(), log_chances.copy(), logs)
    return tables


def _theirs(rolls, rows, tables, sizes, ones, log_chances, logs):
    tables = tables.copy()
    in_pure_numba(sizes.copy(), rolls, rows, tables, ones.copy(), log_chances.copy(), logs)
    return tables


def run(report):
    report.section("Gibbs sweeps")
    rolls = np.random.RandomState(0).random_sample(ROWS)
    # Both sides work out the same likelihoods, so the more features, the closer their times.
    for features, (n_tables, target) in itertools.product((8, 24), [(10, 1), (1000, 1.5)]):
        start = _start(n_tables, features, np.random.default_rng())
        jobs = partial(_ours, *start), partial(_theirs, rolls, *start)
        case = f"{ROWS:,} rows of {features} features at {n_tables:,} tables, against pure Numba"
        same_answer(case, *(job() for job in jobs))
        report.faster(case, *race(*jobs, rounds=15), target)
