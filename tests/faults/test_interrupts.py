"""A real SIGINT stops every long call promptly, and leaves its object usable."""

import os
import signal
import subprocess
import sys
import time

import pytest

SETUP = """
import itertools, signal, time
import numpy as np
import crp

signal.signal(signal.SIGINT, signal.default_int_handler)
r = crp.Restaurant(concentration=10, discount=0.8, rng=0)
H = crp.DirichletProcessSample(itertools.count().__next__, discount=0.78, rng=0)
{prepare}
print(flush=True)
try:
    {call}
except KeyboardInterrupt:
    print(time.monotonic(), flush=True)
    assert r.counts.sum() == r.n_customers and r.seat() > 0
    assert len(H.atoms) == len(H.weights)
"""

TIMES = "times = np.random.default_rng(0).random(20_000_000)"
CALLS = [
    ("", "r.seat(2e8)"),
    ("", "r.trace(25_000)"),
    (TIMES, "r.serve(times, times)"),
    (TIMES + "; times.sort()", "r.serve(times)"),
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
    words = [sys.executable, "-c", SETUP.format(prepare=prepare, call=call)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        time.sleep(0.1)
        sent, queued = time.monotonic(), time_queued(child.pid)
        os.kill(child.pid, signal.SIGINT)
        heard = float(child.stdout.readline())
        queued = time_queued(child.pid) - queued
        assert child.wait(60) == 0
    assert heard - sent - queued < 0.2


def time_queued(pid):
    """Seconds that a process has waited for a processor: a busy machine's share of the delay."""
    if sys.platform != "linux":
        return 0
    with open(f"/proc/{pid}/schedstat") as statistics:
        return int(statistics.read().split()[1]) / 1e9
