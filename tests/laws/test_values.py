"""Known values, and agreement with enumeration on small cases."""

import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from crp import laws
from crp._core import lib
from crp.laws import _spectrum, _tables_pmf


def test_known_values():
    def near(value):
        return pytest.approx(value, rel=3e-9)

    assert laws.log_prob([1, 1, 1, 1], concentration=0.5) == near(-4.653960350)
    assert laws.log_prob([3], concentration=1, discount=0.5) == near(math.log(0.125))
    assert laws.tables_pmf(25)[5] == near(0.172617310)
    assert laws.tables_pmf(1000)[7] == near(0.165676657)
    assert laws.tables_pmf(500, concentration=1.2, discount=0.8)[10] == near(2.562372640654159e-5)
    assert laws.expected_tables(100) == near(5.187377518)
    assert laws.expected_spectrum(10, 1, concentration=-0.25, discount=0.5) == near(1.126413509)
    assert laws.concentration_for(500, 1000) == near(397.2913994)
    assert laws.expected_dishes(10, mass=2) == near(5.857936508)


def seatings(n, c, d):
    """Every labelled partition's sizes, with its chance by the seating rule."""
    if n == 1:
        yield [1], 1.0
        return
    for sizes, chance in seatings(n - 1, c, d):
        yield [*sizes, 1], chance * max(c + d * len(sizes), 0) / (c + n - 1)
        for k, size in enumerate(sizes):
            yield [*sizes[:k], size + 1, *sizes[k + 1 :]], chance * (size - d) / (c + n - 1)


@pytest.mark.parametrize(
    ("c", "d"), [(1, 0), (2.5, 0.3), (-0.5, 0.5), (0, 0), (1.5, -0.5), (2, -2)]
)
def test_enumeration(c, d):
    n, process = 6, {"concentration": c, "discount": d}
    pmf, spectrum = np.zeros(n + 1), np.zeros(n + 2)
    for sizes, chance in seatings(n, c, d):
        assert math.exp(laws.log_prob(sizes, **process)) == pytest.approx(chance, abs=1e-15)
        pmf[len(sizes)] += chance
        np.add.at(spectrum, sizes, chance)
    mean = pmf @ np.arange(n + 1)
    assert laws.tables_pmf(n, **process) == pytest.approx(pmf)
    assert np.exp(laws.tables_logpmf(n, **process)) == pytest.approx(pmf)
    assert laws.expected_tables(n, **process) == pytest.approx(mean)
    assert laws.tables_variance(n, **process) == pytest.approx(pmf @ (np.arange(n + 1) - mean) ** 2)
    assert laws.expected_spectrum(n, range(n + 2), **process) == pytest.approx(spectrum)


def test_no_customers():
    assert laws.expected_tables(0) == laws.tables_variance(0) == laws.expected_dishes(0) == 0
    assert laws.expected_spectrum(0, 0) == laws.log_prob([]) == laws.log_prob([0, 0]) == 0
    assert laws.tables_pmf(0).tolist() == [1]
    assert laws.tables_logpmf(1).tolist() == [-math.inf, 0]


def test_negative_discount_counts_whole_tables():
    process = {"concentration": 0.9, "discount": -0.3}
    assert laws.log_prob([1, 1, 1, 1], **process) == -math.inf
    assert laws.tables_pmf(40, **process)[4:].max() == 0
    assert laws.expected_tables(10**15, **process) <= 3
    tables = laws.expected_tables(50, **process)
    assert laws.concentration_for(tables, 50, discount=-0.3) == pytest.approx(0.9)


@pytest.mark.parametrize("law", [laws.tables_pmf, laws.tables_logpmf])
@pytest.mark.parametrize("discount", [0.6, np.linspace(0, 0.9, 33)[:, None]], ids=["one", "many"])
def test_vector_paths_give_the_same_bits(law, discount, monkeypatch):
    results = set()
    for path in range(lib.crp_cpu_path() + 1):
        monkeypatch.setattr(_tables_pmf, "PATH", path)
        results.add(np.array(law(1001, concentration=20, discount=discount)).tobytes())
    assert len(results) == 1


def test_tally_in_pieces(monkeypatch):
    monkeypatch.setattr(_spectrum, "_PIECE", 1000)
    sizes = np.random.default_rng(0).integers(0, 100_000, 80_000)
    tallied = dict(zip(*_spectrum.tally(sizes), strict=True))
    assert tallied == Counter(sizes[sizes > 0].tolist())


def buffet_classes(n, mass, c, d, most):
    """The chance of each multiset of up to `most` columns, by following the customers' rule."""
    chances = {(): 1.0}
    for i in range(n):
        rate = mass * math.prod((c + d + j) / (c + 1 + j) for j in range(i))
        fresh = stats.poisson.pmf(range(most + 1), rate)
        after = Counter()
        for columns, chance in chances.items():
            odds = [(sum(column) - d) / (i + c) for column in columns]
            for row in itertools.product((0, 1), repeat=len(columns)):
                taking = math.prod(p if z else 1 - p for p, z in zip(odds, row, strict=True))
                old = [(*column, z) for column, z in zip(columns, row, strict=True)]
                for new in range(most + 1 - len(columns)):
                    key = tuple(sorted(old + [(0,) * i + (1,)] * new))
                    after[key] += chance * taking * fresh[new]
        chances = after
    return chances


@pytest.mark.parametrize(("mass", "c", "d"), [(2, 1, 0), (0.7, -0.2, 0.4), (1, 0, 0), (0, 1, 0)])
def test_buffet_against_the_customers_rule(mass, c, d):
    process = {"mass": mass, "concentration": c, "discount": d}
    for columns, chance in buffet_classes(3, mass, c, d, most=3).items():
        Z = np.array([(0, 0, 0), *columns]).T
        for matrix in (Z, sparse.csr_array(Z.astype(bool))):
            assert math.exp(laws.buffet_log_prob(matrix, **process)) == pytest.approx(chance)


def test_buffet_ignores_stored_zeros_and_leaves_its_input_alone():
    stored = sparse.csc_array(([1, 0, 1, 0], [0, 1, 0, 1], [0, 2, 3, 4]), shape=(2, 3))
    assert laws.buffet_log_prob(stored) == laws.buffet_log_prob([[1, 1], [0, 0]])
    assert stored.nnz == 4


@pytest.mark.parametrize("dtypes", [int, "boolean", "Int64", {0: bool}])
def test_buffet_takes_data_frames(dtypes):
    Z = [[1, 0, 1], [1, 1, 0]]
    assert laws.buffet_log_prob(pd.DataFrame(Z).astype(dtypes)) == laws.buffet_log_prob(Z)
