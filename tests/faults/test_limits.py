"""Under a 2 GiB memory cap, each stated limit refuses within a second of processor time."""

import subprocess
import sys

import pytest

pytestmark = [
    pytest.mark.native_speed,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS"),
]

SETUP = """
import os, resource, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np
import scipy.optimize, scipy.stats  # Loading them on first use is no part of a refusal.
import crp
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
r = crp.Restaurant(discount=0.9, rng=0)
H = crp.DirichletProcessSample(float, discount=0.9, rng=0)
"""

ATTEMPT = """
start = time.process_time()
try:
    {call}
    print("accepted")
except Exception as error:
    print(type(error).__name__, time.process_time() - start < 1)
"""

REFUSALS = {
    "r.seat(2**31)": "ValueError",
    "r.seat(1e9)": "MemoryError",
    "r.trace(10**6 + 1)": "ValueError",
    "r.trace(10**6)": "ValueError",
    "r.serve(np.broadcast_to(0.0, 200_000_001))": "ValueError",
    "crp.Restaurant.from_labels([10**7 + 2])": "ValueError",
    "crp.Restaurant(max_tables=2**31)": "ValueError",
    "crp.Restaurant(capacity=2**53 + 1)": "ValueError",
    "crp.Restaurant(concentration=1e301)": "ValueError",
    "crp.partition(2**31)": "ValueError",
    "crp.partition(1e9)": "MemoryError",
    "crp.partition(1e6, size=1e6)": "MemoryError",
    "crp.table_sizes(1e12 + 1)": "ValueError",
    "crp.table_sizes(1e12, discount=0.8)": "ValueError",
    "crp.table_sizes(5, size=1e7 + 1)": "ValueError",
    "crp.table_sizes(1e12, discount=0.5, size=1e4)": "ValueError",
    "crp.table_count([5, 1e12], concentration=1e9)": "ValueError",
    "crp.table_count([5, 6], size=(1e9, 2))": "MemoryError",
    "crp.stick_breaking(1e8 + 1)": "ValueError",
    "crp.stick_breaking(until=0.99, discount=0.9, rng=0)": "ValueError",
    "crp.stick_breaking(1e6, size=1e6)": "MemoryError",
    "H.extend(0.99)": "ValueError",
    "H.sample(2e9)": "ValueError",
    "crp.indian_buffet(1e8 + 1)": "ValueError",
    "crp.indian_buffet(1e6, mass=1e4)": "ValueError",
    "crp.poisson_arrivals(1e5, 1e5)": "ValueError",
    "crp.poisson_arrivals(1e5, 9e3)": "MemoryError",
    "crp.laws.tables_pmf(1e7, discount=0.9)": "ValueError",
    "crp.laws.tables_pmf(1e7 + 1)": "ValueError",
    "crp.laws.tables_logpmf(1e6 + 1)": "ValueError",
    "crp.laws.expected_tables(1e15 + 1)": "ValueError",
    "crp.laws.expected_tables(np.ones(100_000), discount=np.zeros((100_000, 1)))": "MemoryError",
    "crp.fit([1e15, 1])": "ValueError",
    "crp.fit(spectrum={1: 1e12 + 1})": "ValueError",
    "crp.fit([3, 1]).new_tables(1e15 + 1)": "ValueError",
    "crp.fit(spectrum={1: 1e9, 2: 1e8}).goodness_of_fit()": "ValueError",
}


def run(code):
    return subprocess.check_output([sys.executable, "-c", SETUP + code], text=True)


def test_each_limit_refuses_at_once():
    answers = run("".join(ATTEMPT.format(call=call) for call in REFUSALS)).splitlines()
    expected = {call: f"{error} True" for call, error in REFUSALS.items()}
    assert dict(zip(REFUSALS, answers, strict=True)) == expected


def test_a_restaurant_that_runs_out_of_memory_stays_usable():
    code = """
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**27, 2**31))
r.concentration = 1e12
for n in (1e7, 1e5):
    try:
        while True:
            r.seat(n)
    except MemoryError:
        print(r.n_customers > 0)
print(r.leave(1), r.seat())
"""
    assert run(code).split() == ["False", "True", "0", "1"]
