"""Threads that share an object lose nothing, and forked children do not share a stream."""

import itertools
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import crp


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
    both_inside, local, results = threading.Barrier(2, timeout=30), threading.local(), []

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
        thread.join(30)
    assert results == [1, 1]


def test_forked_children_get_different_streams():
    code = """
import itertools, os, crp
crp.partition(5)
serial = itertools.count()
dish = crp.memoize(concentration=5)(lambda: next(serial))
for _ in range(3):
    if os.fork() == 0:
        print(crp.Restaurant().trace()[0].roll, *crp.stick_breaking(1), flush=True)
        print(crp.poisson_arrivals(100, 1)[0], hash(tuple(dish() for _ in range(99))), flush=True)
        os._exit(0)
    os.wait()
"""
    assert len(set(subprocess.check_output([sys.executable, "-c", code]).split())) == 12
