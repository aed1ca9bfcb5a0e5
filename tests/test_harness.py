"""The benchmarks refuse to race two sides that do different jobs."""

import numpy as np
import pytest

import crp
from benchmarks.harness import Disagreement, same_answer, same_law


def test_another_answer_stops_a_benchmark():
    same_answer("fit", [1.0, 2.0], (1, 2 + 1e-12))
    for other in ([1.0, 2.001], [1.0], [1.0, np.nan]):
        with pytest.raises(Disagreement, match="fit: the two sides give different answers"):
            same_answer("fit", [1.0, 2.0], other)


def test_another_law_stops_a_benchmark():
    rng = np.random.default_rng(0)

    def tables(concentration):
        return lambda: crp.table_count(1000, concentration=concentration, rng=rng)

    same_law("count", tables(100), lambda: crp.partition(1000, concentration=100, rng=rng).max())
    with pytest.raises(Disagreement, match="count: the two sides follow different laws"):
        same_law("count", tables(100), tables(110))
