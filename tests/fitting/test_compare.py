"""`compare` gives for each site what `fit` does, from any kind of table."""

import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import crp

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(RNG.lognormal(0, 1.5, (4, 60)) * [[0.4], [3], [0], [1]])
NAMES = ["bog", "wood", "car park", "field"]
FRAME = pd.DataFrame(COUNTS, pd.Index(NAMES, name="site")).add_prefix("species ")
PLAIN = crp.compare(COUNTS)


def assert_same(found):
    for name in PLAIN.dtype.names:
        np.testing.assert_array_equal(np.asarray(found[name]), PLAIN[name])


@pytest.mark.parametrize("at", [{}, {"size": 200.5}, {"coverage": 0.7}, {"coverage": 0.99}])
def test_each_row_is_that_of_its_fit(at):
    rows = crp.compare(COUNTS, **at, level=0.8)
    for i in (0, 1, 3):
        fit = crp.fit(COUNTS[i])
        n = (
            fit.customers_for(at["coverage"])
            if "coverage" in at
            else at.get("size", COUNTS[0].sum())
        )
        n = int(n)
        own = [fit.n_customers, fit.n_tables, fit.coverage, *map(fit.diversity, range(3))]
        slope = fit.tables_at(n + 1) - fit.tables_at(n)
        common = [n, 1 - slope, fit.tables_at(n), *fit.tables_at_interval(n, 0.8)]
        assert rows[i].tolist() == pytest.approx(own + common, rel=1e-9)


def test_empty_sites_stop_nothing():
    size, tables, *estimates = PLAIN[2].tolist()
    assert size == tables == 0 and np.isnan(estimates).all()
    assert np.isnan(crp.compare(np.zeros((2, 3)))["common_tables"]).all()
    assert crp.compare(np.zeros((0, 3))).shape == (0,)
    assert crp.compare(np.zeros((2, 0)))["size"].tolist() == [0, 0]


def test_a_coverage_out_of_reach_stops_nothing():
    rows = crp.compare([[1] * 5000, [5, 3] + [0] * 4998], coverage=1 - 1e-9)
    assert np.isnan(rows["common_tables"]).tolist() == [True, False]
    assert np.isfinite(rows["coverage"]).all()


def one_entry_a_customer(counts):
    sites, species = np.repeat(np.argwhere(counts), counts[counts > 0], axis=0).T
    return sparse.coo_array((np.ones(len(sites)), (sites, species)), counts.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.float32,
        np.asfortranarray,
        sparse.csr_matrix,
        sparse.csc_array,
        one_entry_a_customer,
        lambda counts: sparse.csr_matrix(counts).todense(),
    ],
)
def test_arrays_give_a_structured_array(form):
    assert_same(found := crp.compare(form(COUNTS)))
    assert found.dtype == PLAIN.dtype


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype("Int64"),
        FRAME.astype(pd.SparseDtype(int, 0)),
        FRAME.set_axis(range(60), axis=1),
        dd.from_pandas(FRAME, 2, sort=False),
    ],
)
def test_pandas_keeps_its_index(frame):
    assert_same(found := crp.compare(frame))
    assert found.index.tolist() == NAMES and found.index.name == "site"


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_leading_text_names_the_sites(library):
    columns = {"site": NAMES, "soil": ["wet", "dry", None, "dry"], **FRAME.to_dict("list")}
    assert_same(found := crp.compare(library(columns)))
    assert type(found) is type((pl.DataFrame if library is pl.LazyFrame else library)(columns))
    assert np.asarray(found["site"]).tolist() == NAMES and len(found["soil"]) == 4


@pytest.mark.parametrize("heading", ["site", "Plot_ID", "id", "Year", "Unnamed: 0", ""])
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_numbered_sites_are_not_a_species(library, heading):
    assert_same(found := crp.compare(library({heading: [7, 8, 9, 10], **FRAME.to_dict("list")})))
    assert np.asarray(found[heading]).tolist() == [7, 8, 9, 10]


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_run_of_numbers_names_the_sites_under_any_heading(library):
    counts = pd.concat([FRAME, FRAME]).to_dict("list")
    found = crp.compare(library({"Jahr": np.arange(2001, 2009), **counts}))
    assert np.asarray(found["size"]).tolist() == 2 * PLAIN["size"].tolist()
    shuffled = crp.compare(library({"Jahr": [1, 2, 3, 4, 5, 6, 8, 7], **counts}))
    assert np.asarray(shuffled["size"])[0] == PLAIN["size"][0] + 1


@pytest.mark.parametrize(("heading", "place"), [("All", 60), ("Grand Total", 60), ("sum", 0)])
def test_a_column_of_totals_is_not_a_species(heading, place):
    table = FRAME.copy()
    table.insert(place, heading, FRAME.sum(axis=1))
    assert_same(crp.compare(table))
    table[heading] = 3
    assert crp.compare(table)["size"].tolist() == (PLAIN["size"] + 3).tolist()


def test_a_sparse_table_stays_sparse_and_unchanged():
    table = sparse.csr_array(([1, 1, 5, 2], [7, 7, 10**9, 3], [0, 3, 4]), (2, 2 * 10**9))
    tracemalloc.start()
    rows = crp.compare(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows["tables"].tolist() == [2, 1] and peak < 10**7 and table.nnz == 4


def test_trimmed_sites_get_one_warning():
    sizes = crp.table_sizes(20_000, concentration=50, discount=0.4, rng=0)
    with pytest.warns(UserWarning, match="at 2 of 3 sites, the rarest") as caught:
        crp.compare([sizes, sizes * (sizes > 1), sizes * (sizes > 2)])
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("table", "settings", "error", "words"),
    [
        (COUNTS, {"size": 5, "coverage": 0.5}, TypeError, "at most one of"),
        (COUNTS, {"size": 0}, ValueError, "size must be at least 1"),
        (COUNTS, {"size": np.nan}, ValueError, "size must be"),
        (COUNTS, {"coverage": 95}, ValueError, "such as 0.95"),
        (COUNTS, {"level": 95}, ValueError, "such as 0.95"),
        (COUNTS[0], {}, ValueError, "use crp.fit"),
        (COUNTS / 7, {}, ValueError, "row 0 of table.*not proportions"),
        (sparse.csr_array(-COUNTS), {}, ValueError, "raw counts"),
        (COUNTS > 0, {}, TypeError, "not bool"),
        (pl.DataFrame({"a": [1, None], "b": [1, 2]}), {}, ValueError, "row 1 of table.*pass 0"),
        (FRAME.assign(last="1,200"), {}, TypeError, "'last'"),
        (pa.table({"size": ["big"], "a": [1]}), {}, ValueError, "own column 'size'"),
        (FRAME.stack().reset_index(name="n"), {}, ValueError, "only 'n' holds counts: pivot"),
        (None, {}, TypeError, "table must"),
    ],
)
def test_refusals(table, settings, error, words):
    with pytest.raises(error, match=words):
        crp.compare(table, **settings)
