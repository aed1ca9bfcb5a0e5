"""The compiled handle against the restaurant's own methods, and its misuse."""

import copy
import gc
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import crp

numba = pytest.importorskip("numba")

SEAT, SEAT_GIVEN, SEAT_AT, OPEN_TABLE, LEAVE, SIZE, N_TABLES, WIDTH = range(8)
NOTHING = np.zeros(0)


@numba.njit(nogil=True)
def ask(handle, request, table, log_liks):
    if request == SEAT:
        return handle.seat()
    if request == SEAT_GIVEN:
        return handle.seat_given(log_liks)
    if request == SEAT_AT:
        handle.seat_at(table)
        return 0
    if request == OPEN_TABLE:
        return handle.open_table()
    if request == LEAVE:
        return handle.leave(table)
    if request == SIZE:
        return handle.size(table)
    return handle.n_tables if request == N_TABLES else handle.width


def ask_restaurant(r, request, table, log_liks):
    return [
        r.seat,
        lambda: r.seat_given(log_liks),
        lambda: r.seat_at(table) or 0,
        r.open_table,
        lambda: r.leave(table),
        lambda: r[table].size,
        lambda: r.n_tables,
        lambda: len(r.counts),
    ][request]()


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ValueError, IndexError, crp.RestaurantFull) as error:
        return type(error), str(error)


@pytest.mark.parametrize("function", [ask, ask.py_func], ids=["compiled", "plain"])
@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({"concentration": 500, "discount": 0.3}, {ValueError, IndexError}),
        ({"capacity": [1, 2, 3, 4]}, {ValueError, IndexError, crp.RestaurantFull}),
    ],
)
def test_answers_and_errors_are_the_restaurants_own(function, options, errors):
    r, other = (crp.Restaurant(**options, rng=1) for _ in range(2))
    rng, seen = np.random.default_rng(0), set()
    with r.compiled() as handle:
        for request in rng.choice([*range(8), LEAVE], 2500).tolist():
            width = len(other.counts)
            table = int(rng.choice([-1, 2**62, *rng.integers(0, width + 1, 20)]))
            log_liks = rng.normal(size=width + (rng.random() < 0.05))
            log_liks[rng.integers(width)] = rng.choice([0, 0, 0, np.nan, np.inf, -np.inf])
            expected = outcome(ask_restaurant, other, request, table, log_liks)
            kept = log_liks.copy()
            assert outcome(function, handle, request, table, log_liks) == expected
            np.testing.assert_array_equal(log_liks, kept)
            seen |= {expected[0]} if isinstance(expected, tuple) else set()
    assert seen == errors
    assert pickle.dumps(r) == pickle.dumps(other)


@numba.njit
def seat_given(handle, log_liks):
    return handle.seat_given(log_liks)


def test_any_row_of_numbers_will_do_and_nothing_else_compiles():
    matrix = np.array([[-999, 5], [-999, 5], [0, -999]], np.float64)
    with crp.Restaurant.from_sizes([1, 1]).compiled() as handle:
        assert seat_given(handle, matrix[:, 0]) == 2
        assert seat_given(handle, matrix[:, 0].astype(np.float32)) == 2
        for wrong in (matrix, matrix[:, 0].astype(complex)):
            with pytest.raises(numba.TypingError):
                seat_given(handle, wrong)
        with pytest.raises(numba.TypingError):
            ask(handle, LEAVE, 1.5, NOTHING)


def test_compiled_code_can_catch_an_error():
    @numba.njit
    def fill(handle):
        for seated in range(99):
            try:
                handle.seat()
            except Exception:
                return seated
        return -1

    with crp.Restaurant(capacity=[2, 3]).compiled() as handle:
        assert fill(handle) == 5


def test_a_handle_is_dead_after_its_block_even_inside_a_generator():
    @numba.njit
    def stream(handle):
        while True:
            yield handle.seat()

    with crp.Restaurant().compiled() as handle:
        tables = stream(handle)
        assert next(tables) == 1
    with pytest.raises(ValueError, match="inside its block"):
        handle.seat()
    del handle
    gc.collect()
    r = crp.Restaurant()
    with r.compiled(), pytest.raises(ValueError, match="inside its block"):
        next(tables)  # The new block has taken over the old one's loan.
    assert r.n_customers == 0


def test_an_error_ends_the_block_and_blocks_nest():
    r = crp.Restaurant()
    with r.compiled() as outer:
        with pytest.raises(ValueError, match="nobody sits"), r.compiled() as inner:
            ask(inner, LEAVE, 1, NOTHING)
        for request in range(8):
            with pytest.raises(ValueError, match="inside its block"):
                ask(inner, request, 1, NOTHING)
        r.seat(9)
        r.set_parameters(concentration=1e300)
        assert ask(outer, SEAT, 0, NOTHING) == r.n_tables
        r.__init__()  # The handle keeps alive the state that it was given.
        assert outer.size(1) > 0
        with pytest.raises(TypeError, match="stay in its block"):
            copy.copy(outer)


def test_other_threads_wait_for_the_restaurant_and_cannot_use_the_handle():
    r, started = crp.Restaurant(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        with r.compiled() as handle:
            with pytest.raises(ValueError, match="on the thread"):
                pool.submit(ask, handle, SEAT, 0, NOTHING).result()
            waiting = pool.submit(lambda: started.set() or r.n_customers)
            started.wait()
            for _ in range(5000):
                ask(handle, SEAT, 0, NOTHING)
        assert waiting.result() == 5000


CACHED = """
import numba, crp

@numba.njit(cache=True)
def seat_and_leave(handle, table):
    for _ in range(5):
        handle.seat()
    return handle.leave(table)

with crp.Restaurant(rng=42).compiled() as handle:
    print(seat_and_leave(handle, 1), len(seat_and_leave.stats.cache_hits))
    try:
        seat_and_leave(handle, 77)
    except ValueError as error:
        print(str(error).split()[-1])
"""


@pytest.mark.native_speed
def test_a_cached_function_runs_in_another_process(tmp_path):
    (tmp_path / "sampler.py").write_text(CACHED)
    words = [sys.executable, tmp_path / "sampler.py"]
    for hits in "01":
        assert subprocess.check_output(words, text=True).split() == ["3", hits, "77"]


def test_without_numba_the_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "crp._numba", raising=False)
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    with pytest.raises(ModuleNotFoundError, match=r"\[numba\]"), crp.Restaurant().compiled():
        pass
