"""The twister, seeding and argument checks: what every sampler shares."""

import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from exact import LEVEL
from scipy import stats

import crp
from crp import _core
from crp._core import lib


def words(twister, n):
    out = np.empty(n, np.uint32)
    lib.crp_twister_words(twister, _core.target(out), n)
    return out


def rolls(twister, n):
    out = np.empty(n)
    lib.crp_twister_rolls(twister, _core.target(out), n)
    return out


def test_the_ten_thousandth_word_is_the_standard_one(on_each_path):
    assert set(on_each_path(lambda: words(_core.twister(5489), 10_000)[-1])) == {4123659995}


@pytest.mark.parametrize("seed", [0, 1, 42, 2**32 - 1])
@pytest.mark.parametrize("skipped", [0, 1])
def test_rolls_are_those_of_numpys_twister(seed, skipped, on_each_path):
    def ours():
        twister = _core.twister(seed)
        words(twister, skipped)  # An odd word makes rolls straddle the blocks.
        return np.concatenate([rolls(twister, n) for n in (1, 310, 2, 1687)])

    reference = np.random.RandomState(seed)
    reference.randint(2**32, size=skipped, dtype=np.uint32)
    expected = reference.random_sample(2000)
    assert all((got == expected).all() for got in on_each_path(ours))


@pytest.mark.parametrize(
    "make",
    [
        lambda: 2**32,
        lambda: 10**40,
        lambda: [1, 2],
        lambda: np.random.SeedSequence(1),
        lambda: np.random.MT19937(1),
        lambda: np.random.default_rng(1),
        lambda: np.random.RandomState(1),
    ],
)
def test_other_seeds_repeat_and_differ_from_small_ints(make):
    first, again = (rolls(_core.twister(make()), 5) for _ in range(2))
    assert (first == again).all()
    assert not np.isin(first, [rolls(_core.twister(seed), 5) for seed in (0, 1)]).any()


def test_a_generator_advances_and_none_is_fresh():
    for rng in (np.random.default_rng(0), None):
        assert rolls(_core.twister(rng), 1) != rolls(_core.twister(rng), 1)


def test_a_large_seed_keeps_its_stream():
    assert words(_core.twister(2**32), 3).tolist() == [412254808, 2157055914, 1876335170]


def test_numbered_twisters_are_unrelated():
    twisters = _core.split(_core.twister(0))
    streams = np.array([rolls(twisters(i), 400) for i in range(2000)])
    assert stats.kstest(streams[:, 0], "uniform").pvalue > LEVEL
    assert stats.kstest(((streams[1:] - streams[:-1]) % 1).ravel(), "uniform").pvalue > LEVEL


@pytest.mark.parametrize("rng", ["7", -1, 1.5, float("nan"), True, [1, -2], object()])
@pytest.mark.parametrize("use", [crp.Restaurant, lambda rng: crp.poisson_arrivals(1, 1, rng=rng)])
def test_a_wrong_rng_is_named(rng, use):
    with pytest.raises((TypeError, ValueError), match="rng must"):
        use(rng=rng)


@pytest.mark.parametrize("n", [1e2, np.int8(100), np.float32(100), np.array(100), Fraction(100)])
def test_whole_numbers_come_in_any_type(n):
    assert (crp.partition(n, rng=7.0) == crp.partition(100, rng=np.uint8(7))).all()
    assert crp.Restaurant(concentration=Decimal("2.5"), discount=n / 200).discount == 0.5


@pytest.mark.parametrize(
    "sizes",
    [(3, 2), [3.0, 2.0], range(3, 1, -1), pd.Series([3, 2], index=[9, 4], dtype="Int64")],
)
def test_sequences_come_in_any_type(sizes):
    assert crp.Restaurant.from_sizes(sizes).sizes.tolist() == [3, 2]


SAMPLERS = [
    lambda n, **options: crp.Restaurant(**options).seat(n),
    lambda n, **options: crp.DirichletProcessSample(float, **options).sample(n),
    crp.partition,
    crp.table_sizes,
    crp.table_count,
    crp.stick_breaking,
    crp.indian_buffet,
]


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"concentration": np.nan}, "concentration .* not nan"),
        ({"concentration": np.inf}, "concentration .* not inf"),
        ({"concentration": -0.1}, "concentration must be at least 0 .* not -0.1"),
        ({"concentration": -0.6, "discount": 0.5}, "at least -0.5 .* not -0.6"),
        ({"concentration": "1"}, "concentration must be .* not '1'"),
        ({"discount": 1}, r"discount must be below 1, not 1 .*crp\.c"),
        ({"discount": np.nan}, "discount .* not nan"),
        ({"discount": -0.3}, "discount.* -0.3"),
        ({"n": -1}, "n must be at least 0, not -1"),
        ({"n": 2.5}, "n must be a whole number, not 2.5"),
        ({"n": np.nan}, "n must be a whole number, not nan"),
        ({"n": 1e13}, "n must be at most"),
    ],
)
def test_bad_arguments_are_named(sampler, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sampler(**{"n": 5, **arguments})


def test_importing_loads_nothing_heavy():
    code = "import sys, crp; print({'scipy', 'sklearn', 'matplotlib', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_c_never_reads_a_misaligned_array():
    misaligned = np.frombuffer(b"\0" + np.array([3.0, 2.0]).tobytes(), offset=1)
    seen = _core.source(misaligned)
    assert int(_core.ffi.cast("uintptr_t", seen)) % 8 == 0
    assert list(seen) == [3, 2]
