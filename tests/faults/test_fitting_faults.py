"""Fits and comparisons under wild arguments, threads and sizes past their limits."""

import math
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import crp

ODD = [
    *(None, True, "", "3", b"3", 1j, object(), {}, {1: 2}, {3}, (), [], [[]], [[1], [2, 3]]),
    *(math.nan, math.inf, -0.0, 5e-324, 1 - 1e-16, 1e15, 1e300, -1, 0.5, 2**63, 10**400),
    *(Decimal(2), np.float16(2), np.uint64(2**64 - 1), np.array(2), np.ones((2, 2)), pd.NA),
    *(np.ones((1, 1, 1)), np.array([[1, 2]], ">i4"), np.ma.masked_array([1, 2], [0, 1])),
    *([1, None], [[1e15, 1e15]], np.datetime64("2020"), sparse.csr_array((2, 2))),
    *(pd.DataFrame(), pl.DataFrame(), pa.table({}), pd.Series([], dtype=float), pl.Series([None])),
    *(pd.DataFrame({"site": ["a"]}), pl.DataFrame({"site": ["a"]}), pa.array([[1], [2]])),
]
FITS = crp.fit([9, 4, 2, 1, 1, 1]), crp.fit([9, 4, 2, 1, 1, 1], forecast="process")
METHODS = "new_tables new_tables_interval discovery tables_at tables_at_interval customers_for"
JOBS = {
    **{
        f"{fit.forecast} {name}": getattr(fit, name)
        for fit in FITS
        for name in (*METHODS.split(), "diversity")
    },
    **{
        name: lambda value, name=name: crp.fit(**{name: value}).new_tables_interval(9)
        for name in ("sizes", "labels", "spectrum")
    },
    "forecast": lambda value: crp.fit([3, 1], forecast=value).coverage,
    "level": lambda value: FITS[0].tables_at_interval([5, 50], value),
    "table": lambda value: np.asarray(crp.compare(value)["tables"]),
    **{
        f"compare {name}": lambda value, name=name: crp.compare([[3, 1]], **{name: value})["tables"]
        for name in ("size", "coverage", "level")
    },
}


@pytest.mark.parametrize("name", JOBS)
def test_a_sound_result_or_a_clear_error(name):
    for value in ODD:
        try:
            result = JOBS[name](value)
        except (TypeError, ValueError) as error:
            clues = "must", "exactly one", "no customers", "out of reach"
            assert any(clue in str(error) for clue in clues), value
        else:
            assert np.isfinite(result).all() and np.all(np.asarray(result) >= 0), value


def test_threads_share_a_fit_that_has_yet_to_forecast():
    def answers(fit):
        return fit.new_tables_interval(10**4), fit.customers_for(0.99), fit.interval("discount")

    sizes = crp.table_sizes(2000, concentration=5, discount=0.4, rng=0)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(answers, [crp.fit(sizes)] * 4)) == {answers(crp.fit(sizes))}


def test_the_largest_fit_answers_everything():
    fit = crp.fit(spectrum={1: 5 * 10**11, 2: 10**11, 9993 * 10**11: 1})
    assert fit.n_customers == 10**15 and "doubling finds" in repr(fit)
    assert fit.tables_at(5e14) == pytest.approx(3.25e11)
    assert fit.customers_for(0.5) == 1
    with pytest.raises(ValueError, match="customers in all"):
        crp.compare([[1, 1], [1e15, 1]])
