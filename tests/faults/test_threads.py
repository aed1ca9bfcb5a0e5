"""Threads that share an object lose nothing, and forked children do not share a stream."""

import itertools
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import crp

#: Seconds after which a wait has hung, however busy the machine.
HUNG = 500


def together(job):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(job, range(4)))


def test_threads_seat_the_customers_that_one_thread_would():
    r, alone = (crp.Restaurant(concentration=500, rng=1) for _ in range(2))

    def seat(_):
        tables = []
        for _ in range(100):
            tables += [r.seat(), *r.seat(98), r.trace(1)[0].table]
            assert r.probabilities.sum() == pytest.approx(1)
        return tables

    assert sorted(itertools.chain(*together(seat))) == sorted(alone.seat(40_000))
    assert pickle.dumps(r) == pickle.dumps(alone)


def test_threads_that_come_and_go_leave_it_empty():
    r = crp.Restaurant(concentration=5, capacity=3)

    def churn(_):
        for _ in range(300):
            for table in [r.seat(), r.open_table(), *r.seat(3)]:
                r.leave(table)
            r.serve([0, 1], [2, 3])

    together(churn)
    assert (r.n_customers, r.n_tables, r.cumulative.tolist()) == (0, 0, [1])


def test_threads_see_both_parameters_change_at_once():
    r = crp.Restaurant.from_sizes([3, 1], concentration=-0.4, discount=0.5)
    pairs = [(-0.4, 0.5), (0.9, -0.3)]  # Either mixture of the two is invalid.

    def meddle(thread):
        for turn in range(300):
            concentration, discount = pairs[(thread + turn) % 2]
            r.set_parameters(concentration=concentration, discount=discount)
            r.reseed(turn)
            r.seat_at(1)
            r.leave(1)
            copied = pickle.loads(pickle.dumps(r))
            assert (copied.concentration, copied.discount) in pairs

    together(meddle)
    assert r.counts.tolist() == [0, 3, 1]


def test_threads_take_turns_with_handles():
    pytest.importorskip("numba")
    r, alone = (crp.Restaurant(concentration=500, rng=1) for _ in range(2))

    def seat(_):
        for _ in range(200):
            with r.compiled() as handle:
                for _ in range(5):
                    assert handle.size(handle.seat()) > 0

    together(seat)
    alone.seat(4000)
    assert pickle.dumps(r) == pickle.dumps(alone)


def test_threads_reveal_each_atom_once():
    H = crp.DirichletProcessSample(itertools.count().__next__, concentration=1000, rng=2)
    values = together(lambda _: [[H(), *H.sample(99)] for _ in range(100)])
    assert np.unique(values).tolist() == sorted(H.atoms) == list(range(len(H.weights)))
    assert H.weights.sum() + H.remaining == pytest.approx(1)


def test_threads_share_one_memo():
    thing = crp.memoize(concentration=0)(lambda key: object())
    first, *others = together(lambda _: [thing(key) for key in range(300)])
    assert all(other == first for other in others)


def test_threads_in_mutually_recursive_functions_do_not_deadlock():
    both_inside, local, results = threading.Barrier(2, timeout=HUNG), threading.local(), []

    @crp.memoize(concentration=1e12)
    def rule(name):
        if getattr(local, "inside", False):
            return name
        local.inside = True
        both_inside.wait()
        return name + rule(1 - name)

    threads = [
        threading.Thread(target=lambda name=name: results.append(rule(name)), daemon=True)
        for name in (0, 1)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(HUNG)
    assert results == [1, 1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_children_get_different_streams():
    code = """
import itertools, os, crp
crp.partition(5)
serial = itertools.count()
dish = crp.memoize(concentration=5)(lambda: next(serial))
used = crp.memoize(concentration=5)(lambda: next(serial))
used()
r = crp.Restaurant()
for _ in range(3):
    if os.fork() == 0:
        print(crp.Restaurant().trace()[0].roll, *crp.stick_breaking(1), flush=True)
        print(crp.poisson_arrivals(100, 1)[0], hash(tuple(dish() for _ in range(99))), flush=True)
        print(hash(tuple(used() for _ in range(99))), flush=True)
        inherited = r.trace()[0].roll
        r.reseed()
        print(inherited, r.trace()[0].roll, flush=True)
        os._exit(0)
    os.wait()
"""
    # Six values of each child's own, and the one roll that all inherit, as the manual says.
    assert len(set(subprocess.check_output([sys.executable, "-c", code]).split())) == 3 * 6 + 1


LATE = """
import atexit, threading
import numpy as np
import crp

def work():
    times = np.random.default_rng(0).random(2**20 + 1)
    visits = crp.Restaurant(rng=0).serve(times, times + 0.01)
    sizes = np.random.default_rng(0).zipf(2.5, 2**20 + 1)
    seating = crp.partition(2**23, workers=2, rng=0)
    print(len(visits.occupancy()[0]), 0 < crp.fit(sizes).discount < 1, len(seating))

def outlive():
    threading.main_thread().join()
    work()
"""


@pytest.mark.parametrize(
    "when", ["threading.Thread(target=outlive).start()", "atexit.register(work)"]
)
def test_large_jobs_run_after_the_main_thread_has_ended(when):
    result = subprocess.run([sys.executable, "-c", LATE + when], capture_output=True, text=True)
    assert (result.stderr, result.stdout.split()) == ("", [str(2**21 + 2), "True", str(2**23)])
