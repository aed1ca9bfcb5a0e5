"""A column or a table of any library gives what the same numbers give as a list."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import crp
from crp import DirichletProcessSample as Draw
from crp import laws

COLUMNS = {
    "pandas": lambda values: pd.Series(values, index=range(7, 7 + len(values))),
    "nullable": lambda values: pd.Series(values, dtype="Int64"),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked": lambda values: pa.chunked_array([values[:1], values[1:]]),
    "dask": lambda values: dd.from_pandas(pd.Series(values), npartitions=2),
}
TABLES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}

CALLS = [
    lambda x: crp.table_count(x, concentration=x, rng=0),
    lambda x: crp.table_sizes(x, concentration=x, given=x, rng=0),
    lambda x: crp.table_count(9, given=x, rng=0),
    lambda x: crp.partition(9, concentration=x, rng=0),
    lambda x: crp.stick_breaking(9, concentration=x, rng=0),
    lambda x: crp.resample_parameters(x, rng=0),
    lambda x: Draw(stats.norm(), given=x, rng=0).sample(9),
    lambda x: Draw(int, given=x, rng=0).sample(9),
    lambda x: laws.log_prob([x, x]),
    lambda x: laws.log_prob(x),
    lambda x: laws.log_prob([2, 1], concentration=x),
    lambda x: laws.expected_tables(x, concentration=x),
    lambda x: laws.tables_variance(x, concentration=x),
    lambda x: laws.expected_spectrum(9, x),
    lambda x: laws.tables_pmf(x, concentration=x),
    lambda x: laws.tables_logpmf(x),
    lambda x: laws.concentration_for(x, 20),
    lambda x: laws.expected_dishes(x, mass=x),
    lambda x: laws.buffet_log_prob([[1]], mass=x),
]


@pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("call", CALLS, ids=range(len(CALLS)))
def test_a_column(call, column):
    np.testing.assert_equal(call(column([5, 2, 9])), call([5, 2, 9]))
    with pytest.raises(ValueError, match="nan"):
        call(column([5, None, 9]))


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array])
def test_columns_of_lists_and_of_text(column):
    np.testing.assert_equal(laws.log_prob(column([[3, 1], [2]])), laws.log_prob([[3, 1], [2]]))
    assert Draw(str, given=column(["b", "a", "b"])).atoms.tolist() == ["b", "a"]
    H = Draw(stats.norm(), rng=0)
    np.testing.assert_equal(H.cdf(column([0.5, None])), H.cdf([0.5, np.nan]))


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table(table):
    dishes = table({"a": [1, 0, 1], "b": [True, True, False]})
    assert laws.buffet_log_prob(dishes) == laws.buffet_log_prob([[1, 1], [0, 1], [1, 0]])
    grid = laws.expected_tables(table({"a": [1, 2], "b": [3.0, 4.0]}))
    np.testing.assert_equal(grid, laws.expected_tables([[1, 3], [2, 4]]))
    for base in (stats.multivariate_normal([0, 0]), float):
        H = Draw(base, given=table({"a": [1, 1], "b": [2.5, 2.5]}))
        assert H.atoms.tolist() == [[1, 2.5]]
    with pytest.raises(ValueError, match="zeros and ones, not nan"):
        laws.buffet_log_prob(table({"a": [1, None]}))
    with pytest.raises(TypeError, match="column 'name'"):
        laws.buffet_log_prob(table({"name": ["x"], "a": [1]}))
    with pytest.raises(ValueError, match="one row or column"):
        laws.log_prob(table({"name": ["x"], "count": [3]}))
