"""A real SIGINT stops every long call promptly, and leaves its object usable."""

import pytest
from faults.stopwatch import seconds_to_stop

SETUP = """
import itertools
import numpy as np
from scipy import stats
import crp
from crp import laws

spectrum = {size: 1 + 1000 // size for size in range(1, 5000)}
fit = crp.fit(spectrum=spectrum)
interval = crp.fit(spectrum=spectrum).tables_at_interval(10**8)

def check():
    assert r.counts.sum() == r.n_customers and r.seat() > 0
    assert len(H.atoms) == len(H.weights)
    assert fit.tables_at_interval(10**8) == interval
"""

AFRESH = """
r = crp.Restaurant(concentration=10, discount=0.8, rng=0)
H = crp.DirichletProcessSample(itertools.count().__next__, discount=0.78, rng=0)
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
    ("", "crp.table_sizes(1e9, given=np.full(10**6, 2), size=50)"),
    ("", "crp.table_count(1e12, given=[5, 3], discount=0.6, size=1000)"),
    ("", "crp.partition(1e4, discount=np.linspace(0, 0.9, 20_000), workers=2)"),
    ("", "crp.stick_breaking(until=0.9, concentration=np.linspace(1, 1e5, 2000))"),
    (
        "G = crp.DirichletProcessSample(stats.norm(), discount=0.5, rng=0)",
        "G.cdf(0, tolerance=1e-11)",
    ),
    ("", "crp.resample_parameters(np.arange(2, 10**6))"),
    ("", "laws.tables_logpmf(1e6)"),
    ("", "laws.tables_variance(np.full(10**6, 10**15), discount=1 - 1e-9)"),
    ("", "laws.log_prob(np.arange(10**5), discount=np.linspace(0, 0.9, 10**5))"),
    ("", "laws.log_prob([range(10**4)] * 9, discount=np.linspace(0, 0.9, 10**4)[:, None])"),
    ("", "fit.new_tables(np.arange(5_000_000))"),
    ("", "fit.new_tables_interval(np.arange(100_000))"),
    ("", "fit.tables_at(np.ones(100_000))"),
    ("", "crp.compare(np.ones((20_000, 3)))"),
    ("f = crp.fit(crp.table_sizes(1e9, discount=0.7, rng=0))", "f.goodness_of_fit()"),
]


@pytest.mark.native_speed
def test_ctrl_c_is_heard_within_a_fifth_of_a_second():
    spent = seconds_to_stop(SETUP, [(AFRESH + prepare, call, 0.1) for prepare, call in CALLS])
    late = {
        call: seconds
        for (_, call), seconds in zip(CALLS, spent, strict=True)
        if seconds / (2 if "workers=2" in call else 1) >= 0.2
    }
    assert not late
