"""Extreme and ill-typed arguments give a sound result or a clear error: never a crash or NaN."""

import math
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import crp
from crp.handle import lend

ODD = [
    *(None, True, "", "3", b"3", 1j, object(), {}, {1: 2}, {3}, (), [], [[]], [[1], [2, 3]]),
    *(math.nan, math.inf, -math.inf, -0.0, 5e-324, 1e-300, 1e300, 1.7e308, -1, 0.5, 2**63),
    *(10**400, Fraction(1, 3), Decimal("NaN"), Decimal(2), np.float16(2), np.uint64(2**64 - 1)),
    *(np.array(2), np.ones((2, 2)), np.ones(0), np.array(["1"]), np.arange(1, 9)[::-3], pd.NA),
    *(np.array([1, 2], ">i4"), np.ma.masked_array([1, 2], [0, 1]), np.datetime64("2020")),
    *([1, None], [math.nan], [math.inf], [1e308, 1e308], pd.Series([1, pd.NA], dtype="Int64")),
]
odd = st.sampled_from(ODD)


def usually(sound):
    """Mostly sound, so that one odd argument is not always hidden behind another's error."""
    return st.integers(0, 5).flatmap(lambda die: sound if die else odd)


counts = usually(st.integers(0, 40) | st.sampled_from([700, 5000]))
small = usually(st.integers(1, 4))
times = usually(
    st.lists(st.floats(), max_size=4) | st.lists(st.floats(-9, 9), min_size=3, max_size=3)
)
edges = st.sampled_from([0, 5e-324, 1e-300, 1e-17, 1 - 1e-16, 0.5])
PROCESS = {
    "concentration": usually(st.floats(-1, 9) | edges | st.sampled_from([1, 1e17, 1e300])),
    "discount": usually(st.floats(0, 1) | edges | st.sampled_from([-1, -0.5, -1e-300, -1e300])),
    "rng": usually(st.integers(0, 2**70)),
}
CAPS = {"max_tables": small, "capacity": small | st.lists(small, max_size=3)}


def use_restaurant(start, values, method, value, **options):
    r = start(values, **options)
    before = pickle.dumps(r)
    try:
        if method in ("concentration", "discount"):
            setattr(r, method, value)
        elif method == "capacity":
            r[1].capacity = value
        elif method == "set_parameters":
            r.set_parameters(concentration=value, discount=0.25)
        elif method.startswith("handle."):
            with lend(r._c) as handle:  # As compiled() does, but without the need for Numba.
                getattr(handle, method.removeprefix("handle."))(value)
        else:
            getattr(r, method)(value)
    except Exception:
        assert pickle.dumps(r) == before
        raise
    assert r.counts.sum() == r.n_customers
    assert r.probabilities.sum() == pytest.approx(1) or not r.probabilities.any()
    return r.cumulative


def use_draw(n, until, **options):
    H = crp.DirichletProcessSample(float, **options)
    values = [H(), H.sample(n)]
    if isinstance(until, float) and 0.01 < until < 1:
        until = 0.01  # More could be a sound request for millions of atoms.
    H.extend(until)
    assert H.weights.sum() + H.remaining == pytest.approx(1)
    return [*values, pickle.loads(pickle.dumps(H)).weights]


METHODS = """seat seat_at seat_given leave trace serve __getitem__ concentration discount capacity
set_parameters reseed handle.seat_given handle.seat_at handle.leave handle.size"""
JOBS = [
    (crp.partition, {"n": counts}, {"size": small, "workers": small, **PROCESS}),
    (crp.table_sizes, {"n": counts}, {"size": small, **PROCESS}),
    (crp.table_count, {"n": counts}, {"size": small, **PROCESS}),
    (crp.stick_breaking, {"n": counts}, {"size": small, **PROCESS}),
    (crp.stick_breaking, {"until": usually(st.floats(0, 0.1))}, {"size": small, **PROCESS}),
    (crp.indian_buffet, {"n": counts}, {"mass": usually(st.floats(0, 9)), **PROCESS}),
    (crp.poisson_arrivals, {"rate": small | times, "duration": small}, {"rng": PROCESS["rng"]}),
    (lambda **options: crp.memoize(**options)(lambda: 1.0)(), {}, PROCESS),
    (use_draw, {"n": counts, "until": usually(st.just(0.0))}, PROCESS),
    (
        use_restaurant,
        {
            "start": st.sampled_from([crp.Restaurant.from_sizes, crp.Restaurant.from_labels]),
            "values": usually(st.lists(st.integers(1, 3), max_size=2)),
            "method": st.sampled_from(METHODS.split()),
            "value": odd | small | times,
        },
        {**CAPS, **PROCESS},
    ),
    (
        lambda come, go: crp.Restaurant().serve(come, go).occupancy(),
        {"come": times, "go": times},
        {},
    ),
]


def assert_finite(result):
    if isinstance(result, (list, tuple)):
        for part in result:
            assert_finite(part)
    else:
        assert np.isfinite(result.data if sparse.issparse(result) else result).all()


@pytest.mark.parametrize(("job", "required", "optional"), JOBS, ids=range(len(JOBS)))
@settings(max_examples=400)
@given(data=st.data())
def test_a_sound_result_or_a_clear_error(job, required, optional, data):
    arguments = data.draw(st.fixed_dictionaries(required, optional=optional))
    try:
        result = job(**arguments)
    except (TypeError, ValueError, IndexError, MemoryError, crp.RestaurantFull) as error:
        # Our own messages, not one that slipped through from NumPy or cffi.
        clues = ("must", "limit", "full", "closed", "table", "exactly one", "arrivals[")
        assert any(clue in str(error) for clue in clues), repr(error)
    else:
        assert_finite(result)
