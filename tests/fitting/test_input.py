"""Data as people hold it, refusals, extremes and saving."""

import copy
import math
import pickle
from collections import Counter
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import crp

SIZES = [9, 4, 2, 1, 1, 1]
LABELS = np.repeat(range(6), SIZES)
WORDS = [f"species {label}" for label in LABELS]
HISTOGRAM = {"size": [9, 1, 4, 2], "tables": [1, 3, 1, 1]}
SEATING = crp.partition(1000, concentration=5, rng=0)
COLUMNS = [pd.Series, pl.Series, pa.array, lambda values: pa.chunked_array([values])]
ODDITIES = [0, "0", None, (1, 2), frozenset(), 2.5]


@pytest.mark.parametrize(
    "data",
    [
        {"sizes": (0, *reversed(SIZES), 0)},
        {"sizes": iter(SIZES)},
        {"sizes": Counter(WORDS).values()},
        *({"sizes": np.array(SIZES, dtype)} for dtype in ("uint8", "float32", ">i4", object)),
        {"sizes": np.repeat(SIZES, 2)[::2]},
        {"sizes": pd.Series(SIZES, list("abcdef"), "Int64")},
        {"sizes": pd.Series(WORDS).value_counts()},
        *({"labels": labels} for labels in (LABELS, LABELS / 2, list(LABELS), WORDS, iter(WORDS))),
        {"labels": np.array(WORDS)},
        {"labels": pd.Series(WORDS)},
        {"labels": pd.Categorical(WORDS, ["unused", *sorted(set(WORDS))])},
        {"labels": pd.Series(pd.to_datetime(LABELS))},
        {"labels": [ODDITIES[label] for label in LABELS]},
        {"spectrum": {9: 1, 1.0: 3.0, 4: 1, 2: 1, 0: 7, 5: 0}},
        {"spectrum": pd.Series(SIZES).value_counts()},
        *({"sizes": column(SIZES)} for column in COLUMNS),
        *({"labels": column(labels)} for column in COLUMNS for labels in (WORDS, LABELS / 2)),
        {"sizes": dd.from_pandas(pd.Series(SIZES), 2)},
        {"sizes": sparse.coo_array([0, *SIZES])},
        {"labels": dd.from_pandas(pd.Series(WORDS), 2)},
        {"labels": pl.Series(WORDS, dtype=pl.Categorical)},
        {"labels": pa.array(WORDS).dictionary_encode()},
        {"labels": pd.Series([(label, "x") for label in LABELS])},
        *({"spectrum": frame(HISTOGRAM)} for frame in (pd.DataFrame, pl.DataFrame, pa.table)),
        {"spectrum": pl.Series(SIZES).value_counts()},
        {"spectrum": np.column_stack(list(HISTOGRAM.values())) / 1},
        {"spectrum": Counter(SIZES).most_common()},
    ],
)
def test_every_form_gives_the_same_fit(data):
    fit, plain = crp.fit(**data), crp.fit(SIZES)
    assert fit.spectrum == {1: 3, 2: 1, 4: 1, 9: 1}
    assert (fit.concentration, fit.discount) == (plain.concentration, plain.discount)


@pytest.mark.parametrize(
    "sizes", [[1], [1] * 500, [1, 2, 3], [1] * 90 + [2] * 9 + [3], [1, 1, 1, 2, 1, 1, 3, 1, 2, 1]]
)
def test_int32_sizes_are_not_taken_for_a_seating(sizes):
    assert crp.fit(np.array(sizes, np.int32)).n_customers == sum(sizes)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({}, TypeError, "exactly one of"),
        ({"sizes": SIZES, "labels": WORDS}, TypeError, "exactly one of"),
        ({"sizes": [0.5, 0.3, 0.2]}, ValueError, "raw counts, not proportions"),
        ({"sizes": [3, -1]}, ValueError, "not -1: pass the raw counts"),
        ({"sizes": [3, math.nan]}, ValueError, "leave out the missing counts"),
        ({"sizes": [3, None]}, TypeError, "leaving out any missing count"),
        ({"sizes": pd.Series([3, None], dtype="Int64")}, ValueError, "missing count"),
        ({"sizes": []}, ValueError, "at least one count above 0"),
        ({"sizes": [0, 0]}, ValueError, "at least one count above 0"),
        ({"labels": np.array([])}, ValueError, "no customers"),
        ({"spectrum": {}}, ValueError, "no customers"),
        ({"sizes": pd.DataFrame({"a": SIZES, "b": SIZES})}, ValueError, "one row or column"),
        ({"sizes": pd.DataFrame({"name": ["x"], "count": [3]})}, ValueError, "one row or column"),
        ({"sizes": WORDS}, TypeError, "labels="),
        ({"sizes": {1: 3}}, TypeError, r"\.values\(\).*spectrum="),
        *(({"sizes": form(SEATING)}, ValueError, "labels=") for form in (list, iter, *COLUMNS)),
        *(({"sizes": z}, ValueError, "labels=") for z in (SEATING, SEATING - 1, SEATING / 1)),
        *(({"sizes": column([3, None])}, ValueError, "missing count") for column in COLUMNS),
        *(
            ({"sizes": table}, ValueError, "crp.compare")
            for table in ([SIZES] * 2, np.eye(3), sparse.eye_array(3), pl.DataFrame(HISTOGRAM))
        ),
        ({"sizes": pa.table(HISTOGRAM)}, ValueError, "spectrum="),
        *(
            ({"labels": column([label, label, None])}, ValueError, "missing, as that in row 2")
            for column in COLUMNS
            for label in ("a", 1, 0.5, True)
        ),
        ({"labels": pl.Series([0.5, math.nan])}, ValueError, "missing"),
        ({"labels": [(1, float("nan")), (1, float("nan"))]}, ValueError, "missing"),
        ({"labels": pd.Series([("a", (1, pd.NA))])}, ValueError, "missing"),
        ({"labels": pl.DataFrame(HISTOGRAM)}, ValueError, "one column"),
        ({"spectrum": np.eye(3)}, TypeError, "two columns"),
        ({"spectrum": pl.Series(SIZES)}, TypeError, "two columns"),
        ({"spectrum": pl.DataFrame({"name": ["x"], "count": [3]})}, TypeError, "'name'"),
        ({"sizes": SIZES, "forecast": "best"}, ValueError, '"rare" or "process"'),
        ({"sizes": crp.Restaurant.from_sizes(SIZES)}, TypeError, r"\.sizes"),
        ({"labels": crp.Restaurant.from_sizes(SIZES)}, TypeError, r"\.sizes"),
        ({"spectrum": Counter(WORDS)}, TypeError, "named tables as sizes"),
        ({"spectrum": pd.Series(1, range(4_000_001))}, ValueError, "different sizes"),
        ({"labels": "abc"}, TypeError, "a label for each customer"),
        ({"labels": [[1], [2]]}, TypeError, "hashable"),
        ({"labels": np.eye(2)}, ValueError, "one column"),
        ({"labels": [1, math.nan]}, ValueError, "missing"),
        ({"labels": np.array([math.nan, 1])}, ValueError, "missing"),
        ({"labels": pd.Series(["a", None], dtype="string")}, ValueError, "missing"),
        ({"labels": np.ma.masked_equal([1, 2], 2)}, ValueError, "missing"),
        ({"spectrum": [3, 1]}, TypeError, "dict or Series"),
        ({"spectrum": {1: 0.5}}, ValueError, "each count in spectrum"),
        ({"spectrum": pd.Series([1, 2], [3, 3])}, ValueError, "repeats 3"),
        ({"spectrum": {10**15: 10**15}}, ValueError, "customers in all"),
        ({"spectrum": {1: 10**13}}, ValueError, "at most 1,000,000,000,000 tables"),
        ({"sizes": SIZES, "discount": -0.5}, ValueError, "at least 0 in a fit"),
        ({"sizes": SIZES, "discount": 1}, ValueError, "discount must be below 1"),
        ({"sizes": SIZES, "discount": "0"}, TypeError, "discount must be a number"),
        ({"sizes": SIZES, "concentration": -1}, ValueError, "above -1"),
        ({"sizes": SIZES, "concentration": math.nextafter(-1, 0)}, ValueError, "above -1"),
        ({"sizes": SIZES, "concentration": math.nan}, ValueError, "concentration must be finite"),
        ({"sizes": SIZES, "concentration": 0, "discount": 0}, ValueError, "at one table"),
    ],
)
def test_refusals(arguments, error, words):
    with pytest.raises(error, match=words):
        crp.fit(**arguments)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda fit: fit.interval("alpha"), '"concentration" or "discount"'),
        (lambda fit: fit.interval("discount", level=95), "such as 0.95"),
        (lambda fit: fit.new_tables_interval(5, level=math.nan), "such as 0.95"),
        (lambda fit: fit.new_tables(-1), "m must be at least 0"),
        (lambda fit: fit.discovery([math.nan]), "m must be at least 0"),
        (lambda fit: fit.tables_at(math.inf), "n must be at most"),
        (lambda fit: fit.tables_at_interval(-1), "n must be at least 0"),
        (lambda fit: fit.customers_for(99), "such as 0.95"),
        (lambda fit: fit.diversity(3), "q must be at most 2"),
        (lambda fit: fit.new_tables_interval(1e16), "m must be at most"),
        (lambda fit: fit.goodness_of_fit(simulations=0), "simulations must be at least 1"),
    ],
)
def test_refusals_of_a_fit(call, words):
    with pytest.raises(ValueError, match=words):
        call(crp.fit(SIZES))


def test_goodness_of_fit_states_its_limit():
    for spectrum in ({10**13: 1, 1: 5}, {1: 10**9, 2: 10**8}, {1: 500, 2: 20, 10**10: 1}):
        with pytest.raises(ValueError, match="goodness_of_fit simulates at most"):
            crp.fit(spectrum=spectrum).goodness_of_fit()


@pytest.mark.filterwarnings("ignore:the rarest tables")
@settings(max_examples=80)
@given(
    st.dictionaries(
        st.one_of(st.integers(1, 3), st.integers(1, 10**4)),
        st.one_of(st.integers(1, 3), st.integers(1, 10**10)),
        min_size=1,
        max_size=4,
    )
    | st.lists(st.integers(1, 10**14), min_size=1, max_size=5).map(Counter),
    st.none() | st.floats(-1 + 1e-15, 10) | st.floats(0, 1e300),
    st.none() | st.floats(0, 1, exclude_max=True),
    st.integers(0, 10**15),
    st.just(0.95) | st.floats(0, 1, exclude_min=True, exclude_max=True),
    st.sampled_from(["rare", "process"]),
)
def test_extremes_stay_in_range(spectrum, c, d, m, level, forecast):
    if c is not None and d is not None and c + d <= 0:
        c = None
    fit = crp.fit(spectrum=spectrum, concentration=c, discount=d, forecast=forecast)
    assert -math.inf < fit.log_likelihood <= 0
    assert 0 <= fit.coverage <= 1
    assert 0 <= fit.discovery(m) <= 1
    assert 0 <= fit.new_tables(m) <= m
    low, high = fit.new_tables_interval(m, level)
    assert 0 <= low <= high <= m
    for n in (m, m % fit.n_customers):
        low, high = fit.tables_at_interval(n, level)
        assert min(n, 1) <= low <= high <= n
        assert min(n, 1) * (1 - 1e-12) <= fit.tables_at(n) <= n
    assert all(fit.diversity(q) >= 1 for q in range(3))
    for name in ("concentration", "discount"):
        low, high = fit.interval(name, level)
        assert low <= getattr(fit, name) <= high


@pytest.mark.parametrize(
    "fixed",
    [{}, {"discount": 0}, {"concentration": 2, "forecast": "RARE"}, {"forecast": "process"}],
)
def test_pickles_and_copies(fixed):
    fit = crp.fit(SIZES, **fixed)
    for again in (pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)):
        assert repr(again) == repr(fit)
        assert (again.concentration, again.discount) == (fit.concentration, fit.discount)


def test_format_1_still_opens():
    saved = pickle.loads(Path(__file__).with_name("fit-format-1.pickle").read_bytes())
    assert repr(saved) == repr(crp.fit(SIZES, discount=0.25))


def test_format_1_keeps_its_forecasts():
    """Saved by 0.1.0 with both parameters free; the values are those that it gave."""
    saved = pickle.loads(Path(__file__).with_name("free-fit-format-1.pickle").read_bytes())
    assert saved.forecast == "process"
    assert saved.new_tables(100) == pytest.approx(4.867855985997453, rel=1e-12)
    assert saved.new_tables_interval(100) == (0, 34)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 3}, "upgrade"),
        ({"forecast": "best"}, "inconsistent"),
        ({"spectrum": {1: -1}}, "inconsistent"),
        ({"spectrum": None}, "inconsistent"),
        ({"discount": 1.5}, "inconsistent"),
    ],
)
def test_bad_state_is_refused(change, words):
    fit = crp.fit(SIZES)
    with pytest.raises(ValueError, match=words):
        fit.__setstate__(fit.__getstate__() | change)
    assert repr(fit) == repr(crp.fit(SIZES))
