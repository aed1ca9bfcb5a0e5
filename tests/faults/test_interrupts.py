"""A real SIGINT stops every long call promptly, and leaves its object usable."""

import os
import subprocess
import sys

import pytest

DELAY = 0.1

# The child interrupts itself, which works on Windows too. It counts processor time, which a busy
# machine does not add to, from before the delay, in case the call keeps the timer from running.
SETUP = """
import itertools, os, signal, threading, time
import numpy as np
import crp

signal.signal(signal.SIGINT, signal.default_int_handler)
r = crp.Restaurant(concentration=10, discount=0.8, rng=0)
H = crp.DirichletProcessSample(itertools.count().__next__, discount=0.78, rng=0)
{prepare}
start = time.process_time()
try:
    threading.Timer({delay}, signal.raise_signal, [signal.SIGINT]).start()
    {call}
except KeyboardInterrupt:
    print(time.process_time() - start, flush=True)
    assert r.counts.sum() == r.n_customers and r.seat() > 0
    assert len(H.atoms) == len(H.weights)
    os._exit(0)  # CPython dies of an interrupt that once passed through an exec, as imports have.
"""

CALLS = [
    ("", "r.seat(2e8)"),
    ("", "r.trace(25_000)"),
    ("r = crp.Restaurant(concentration=1e6, capacity=50)", "r.seat(2e8)"),
    ("times = np.arange(6e6); ends = times + 3e6", "r.serve(times, ends)"),
    ("tables = np.arange(1, 20_000_000)", "crp.Restaurant.from_labels(tables)"),
    ("sizes = np.ones(30_000_000, int)", "crp.Restaurant.from_sizes(sizes)"),
    ("", "crp.partition(5e8, discount=0.99)"),
    ("", "crp.partition(5e8, discount=0.8, workers=2)"),
    ("", "crp.partition(100, size=5e6, workers=2)"),
    ("", "crp.table_sizes(1e12, discount=0.6, size=20)"),
    ("", "crp.table_count(1e12, discount=0.6, size=1000)"),
    ("", "crp.table_count(5, size=2e8)"),
    ("", "crp.stick_breaking(1e8, discount=0.5)"),
    ("", "crp.stick_breaking(until=0.5, concentration=1e8)"),
    ("", "H.sample(2e8)"),
    ("", "H.extend(0.99)"),
    ("", "crp.indian_buffet(1e7, mass=50)"),
    ("", "crp.poisson_arrivals(1e3, 3e5)"),
    ("", "crp.laws.tables_logpmf(1e6)"),
    ("f = crp.fit(crp.table_sizes(1e9, discount=0.7, rng=0))", "f.goodness_of_fit()"),
]


@pytest.mark.native_speed
@pytest.mark.parametrize(("prepare", "call"), CALLS, ids=[call for _, call in CALLS])
def test_ctrl_c_is_heard_within_a_fifth_of_a_second(prepare, call):
    code = SETUP.format(prepare=prepare, call=call, delay=DELAY)
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Its idle threads would count.
    spent = float(subprocess.check_output([sys.executable, "-c", code], env=environment))
    assert spent / (2 if "workers=2" in call else 1) < DELAY + 0.2
