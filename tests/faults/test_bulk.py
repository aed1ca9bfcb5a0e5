"""Batches, given tables, posterior draws and resampling under odd arguments, threads and a
memory cap."""

import itertools
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import crp
from crp import DirichletProcessSample as Draw

ODD = [
    *(True, "", "3", b"3", 1j, object(), {}, {1: 2}, {3}, (), [], [[]], [[1], [2, 3]], [[[1]]], 0),
    *(math.nan, math.inf, -0.0, 5e-324, 1e300, -1, 0.5, 2**63, 10**400, Decimal(2), pd.NA, None),
    *(np.array(2), np.ones((2, 2)), np.ones(0), np.ones((0, 3)), np.ones((3, 0)), np.array(["1"])),
    *(np.arange(1, 9)[::-3], np.array([1, 2], ">i4"), np.ma.masked_array([1, 2], [0, 1])),
    *([1, None], [math.nan], [1e308, 1e308], [2**62] * 4, [np.array(1), np.ones(2)], ["ab", "c"]),
    *([np.ones(2), np.array(["a"])], [np.ones(2, np.uint64), np.ones(1, int)], [{1: 2}], [None]),
]
JOBS = [
    lambda x: crp.table_sizes(x, given=[2, 1]),
    lambda x: crp.table_sizes(9, given=x),
    lambda x: crp.table_count(9, given=x, discount=-0.5),
    lambda x: crp.table_sizes(9, concentration=x, size=x),
    lambda x: crp.partition(9, concentration=x, discount=[0, 0.5]),
    lambda x: crp.stick_breaking(9, discount=x),
    lambda x: crp.laws.log_prob(x),
    lambda x: crp.laws.log_prob([x, x]),
    lambda x: crp.resample_parameters(x),
    lambda x: crp.resample_parameters([2], concentration=x),
    lambda x: crp.resample_parameters([2], discount=x, fixed="concentration"),
    lambda x: crp.resample_parameters([2], fixed=x),
    lambda x: crp.resample_parameters([2], discount_prior=x),
    lambda x: Draw(stats.norm(), given=x, discount=0.5).sample(9),
    lambda x: Draw(float, given=x).weights,
    lambda x: np.nan_to_num(Draw(stats.norm()).cdf(x)),
    lambda x: Draw(stats.norm()).cdf(0, tolerance=x),
]


def is_finite(result):
    return all(map(is_finite, result)) if isinstance(result, list) else np.isfinite(result).all()


@pytest.mark.parametrize("job", JOBS, ids=range(len(JOBS)))
def test_a_sound_result_or_a_clear_error(job):
    for value in ODD:
        try:
            result = job(value)
        except (TypeError, ValueError) as error:
            # Our own messages, not one that slipped through from NumPy or cffi.
            assert " must " in str(error), (value, error)
        else:
            assert is_finite(result), value


def test_threads_may_share_a_posterior_draw():
    H = Draw(stats.norm(), discount=0.5, given=[0, 0, 1], rng=0)
    jobs = itertools.cycle([lambda: H.cdf(0), lambda: H.sample(200_000) <= 0])
    with ThreadPoolExecutor(4) as pool:
        shares = [np.mean(job.result()) for job in [pool.submit(next(jobs)) for _ in range(12)]]
    assert shares == pytest.approx([H.cdf(0)] * 12, abs=0.006)
    assert H.weights.sum() + H.remaining == pytest.approx(1)


REFUSALS = {
    "crp.table_sizes(1e12, given=[5], discount=0.8)": "ValueError",
    "crp.table_sizes(1, given=np.ones(10**5), size=1e5)": "ValueError",
    "crp.table_sizes(1e12, discount=np.linspace(0.5, 0.6, 10**4))": "ValueError",
    "crp.table_sizes(5, size=(1e4, 1e4))": "ValueError",
    "crp.table_sizes(5, size=(1e9, 0))": "ValueError",
    "crp.table_sizes(1, given=np.ones(10**5), size=5e3)": "MemoryError",
    "crp.partition(1e9, concentration=np.ones(1000))": "MemoryError",
    "crp.partition(1, concentration=np.ones((10**5, 1)), discount=np.zeros(10**5))": "MemoryError",
    "crp.stick_breaking(until=0.5, concentration=np.geomspace(1, 1e7, 10**5))": "ValueError",
    "crp.laws.log_prob([np.ones(4_000_001, int)] * 2)": "ValueError",
    "crp.DirichletProcessSample(float, discount=0.9, rng=0).cdf(0)": "ValueError",
}


@pytest.mark.native_speed
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_each_limit_refuses_under_a_memory_cap():
    code = """
import os, resource, sys, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import crp, numpy as np
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 2**30 - 2**27
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for call in sys.argv[1:]:
    start = time.process_time()
    try:
        eval(call)
        print("accepted")
    except Exception as error:
        kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
        print(kind, time.process_time() - start < 2)
"""
    answers = subprocess.check_output([sys.executable, "-c", code, *REFUSALS], text=True)
    expected = {call: f"{error} True" for call, error in REFUSALS.items()}
    assert dict(zip(REFUSALS, answers.splitlines(), strict=True)) == expected
