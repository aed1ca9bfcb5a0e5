import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from exact import (
    GRID,
    LEVEL,
    Z_LIMIT,
    p_value,
    renumbered,
    seating_law,
    surprises,
    table_count_law,
    z_of_mean,
)

import crp
from crp import _core, _threads
from crp.partitions import BLOCK


def head(n, c, d):
    """How many customers sit before the line is frozen; 0 if it never is."""
    state = _core.owned("crp_partition", _core.lib.crp_partition_free)
    _core.lib.crp_partition_plan(state, _core.process(c, d), n)
    return state.head


def expected_singletons(n, c, d):
    tables = singletons = 1
    for i in range(1, n):
        opening = (c + d * tables) / (i + c)
        singletons += opening - singletons * (1 - d) / (i + c)
        tables += opening
    return singletons


@pytest.mark.parametrize(("c", "d"), GRID)
def test_six_customers_follow_the_enumerated_law(c, d):
    draws = crp.partition(6, concentration=c, discount=d, size=200_000, rng=1)
    assert p_value(draws, seating_law(6, c, d)) > LEVEL


def test_the_enumerated_law_rejects_a_slightly_wrong_sampler():
    draws = crp.partition(6, discount=0.01, size=200_000, rng=1)
    assert p_value(draws, seating_law(6, 1, 0)) < LEVEL


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(("c", "d"), [(1, 0), (8, 0), (1, 0.3), (-0.25, 0.5), (4, -0.5)])
def test_both_sides_of_the_switch_to_a_frozen_line(c, d, frozen):
    n = next(n for n in range(10**4) if head(n, c, d)) - (not frozen)
    rows = crp.partition(n, concentration=c, discount=d, size=10_000, rng=2)
    far_apart = [renumbered(row) for row in rows[:, [0, 127, 128, n // 2, n - 1]].tolist()]
    assert p_value(far_apart, seating_law(5, c, d)) > LEVEL
    assert p_value(rows.max(axis=1), table_count_law(n, c, d)) > LEVEL
    singletons = [np.count_nonzero(np.bincount(row) == 1) for row in rows]
    assert abs(z_of_mean(singletons, expected_singletons(n, c, d))) < Z_LIMIT
    wrong = (c + 0.1, d + 0.01) if d >= 0 else (c * 1.25, d * 1.25)
    assert p_value(rows.max(axis=1), table_count_law(n, *wrong)) < LEVEL


@pytest.mark.parametrize(
    ("n", "c", "d", "frozen"),
    [
        (BLOCK, 100, 0, True),
        (BLOCK + 1, 100, 0, True),
        (2 * BLOCK + 77, 3, 0.5, True),
        (5 * BLOCK, 10, 0.7, True),
        (BLOCK + 999, 500, -0.25, True),
        (BLOCK + 999, 1e5, 0, False),
        (BLOCK + 999, 1, 0.95, False),
        (BLOCK + 999, 1e5, -0.5, False),
    ],
)
def test_one_long_seating_is_unsurprising(n, c, d, frozen):
    assert bool(head(n, c, d)) == frozen
    tables = crp.partition(n, concentration=c, discount=d, workers=2, rng=3)
    assert surprises(tables, c, d).max() < Z_LIMIT


@pytest.mark.parametrize(("c", "d"), [(1, 0.5), (10, 0.8)])
def test_early_singletons_go_on_to_their_share(c, d):
    """Their weight is the one that the discount changes most, on either side of the freezing."""
    rows = crp.partition(20_000, concentration=c, discount=d, size=1000, rng=9)
    for seen in (128, 512, 2048):
        surpluses = []
        for row in rows:
            alone = np.bincount(row[:seen], minlength=row.max() + 1) == 1
            surpluses.append(alone[row[seen:]].mean() - alone.sum() * (1 - d) / (seen + c))
        assert abs(z_of_mean(surpluses, 0)) < Z_LIMIT


def test_a_slightly_wrong_long_seating_is_surprising():
    assert surprises(crp.partition(BLOCK, discount=0.72, rng=3), 1, 0.7).max() > Z_LIMIT


def test_blocks_and_rows_do_not_repeat_each_other():
    row = crp.partition(3 * BLOCK, concentration=100, rng=4)
    rows = crp.partition(BLOCK, concentration=100, size=2, rng=4)
    long_rows = crp.partition(BLOCK + 1, concentration=100, size=2, rng=4)
    for first, second in [(row[:-BLOCK], row[BLOCK:]), rows, long_rows]:
        assert np.mean(first == second) < 0.02


@pytest.mark.parametrize(
    ("n", "size", "d"), [(3e6, None, 0), (3e6, None, 0.6), (3e6, None, 0.95), (50, 5e4, 0.5)]
)
def test_workers_and_vector_paths_change_nothing(n, size, d, on_each_path):
    def draw(workers=1):
        return crp.partition(n, discount=d, size=size, workers=workers, rng=5)

    first, *others = draw(2), draw(3), draw(-1), *on_each_path(draw)
    assert all((other == first).all() for other in others)


@pytest.mark.parametrize("n", [0, 1, 2, 5000, BLOCK + 5])
def test_limits_of_the_parameters(n):
    for c, d in [(0, 0), (1e-300, 0), (-0.5, 0.5), (2, -2), (1e300, -1e300)]:
        assert (crp.partition(n, concentration=c, discount=d, rng=0) == np.ones(n)).all()
    for c, d in [(1e300, 0), (1, 1 - 1e-16), (1e300, -1)]:
        assert (crp.partition(n, concentration=c, discount=d, rng=0) == np.arange(n) + 1).all()


@pytest.mark.parametrize(
    "start",
    [
        "atexit.register(work)",
        "threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()",
    ],
)
def test_workers_serve_after_the_main_thread_has_ended(start):
    code = f"""
import atexit, threading, crp
def work():
    print(crp.partition(3e6, workers=2, rng=0).sum())
    print(crp.partition(9, size=3e5, workers=2, rng=0).sum())
{start}"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    sums = crp.partition(3e6, rng=0).sum(), crp.partition(9, size=3e5, rng=0).sum()
    assert (ended.stdout.split(), ended.stderr) == (list(map(str, sums)), "")


def test_workers_that_cannot_start_are_done_without(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert (crp.partition(3e6, workers=2, rng=0) == crp.partition(3e6, rng=0)).all()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no affinity masks")
def test_all_workers_means_the_processors_allowed():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert _threads.count(-1) == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert _threads.count(-1) == len(allowed)


def test_a_second_customer_keeps_a_tiny_chance_exactly():
    d = 1 - 2**-53
    assert crp.partition(2, concentration=-d, discount=d, size=1000, rng=0).max() == 1


def test_shapes():
    assert crp.partition(5).dtype == np.int32
    for n, size, shape in [(0, 3, (3, 0)), (4, 0, (0, 4)), (4, (2, 3), (2, 3, 4)), (4, 1, (1, 4))]:
        assert crp.partition(n, size=size).shape == shape


def test_bad_options_are_named():
    for options in ({"workers": 0}, {"workers": 1.5}, {"size": -1}, {"size": 0.5}):
        with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
            crp.partition(5, **options)
    with pytest.raises(MemoryError):
        crp.partition(1e9, size=1e9)
