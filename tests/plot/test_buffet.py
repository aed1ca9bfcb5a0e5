import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from plot import drawn
from scipy import sparse

import crp

TAKEN = [[1, 1, 0], [0, 1, 1]]


def cells(ax):
    return ax.collections[0].get_array().filled(0)


@pytest.mark.parametrize(
    "dishes",
    [
        TAKEN,
        np.array(TAKEN, float),
        pd.DataFrame(TAKEN),
        sparse.coo_matrix(TAKEN),
        sparse.csr_array(([1, 1, 0, 1, 1], [0, 1, 2, 1, 2], [0, 3, 5])),
    ],
)
def test_a_cell_for_each_customer_and_dish(dishes):
    ax = crp.plot.buffet(dishes)
    assert cells(ax).tolist() == TAKEN
    assert ax.get_xlim() == (0.5, 3.5) and ax.get_ylim() == (2.5, 0.5)
    assert len(ax.figure.axes) == 1


def test_pooled_cells_hold_the_share_taken():
    dishes = crp.indian_buffet(733, mass=10, discount=0.6, rng=0)
    ax = crp.plot.buffet(dishes)
    corners = (ax.collections[0].get_coordinates() - 0.5).astype(int)
    columns, rows = corners[0, :, 0], corners[:, 0, 1]
    assert (rows[-1], columns[-1]) == dishes.shape and cells(ax).shape == (200, 200)
    sums = np.add.reduceat(np.add.reduceat(dishes.toarray(), rows[:-1]), columns[:-1], axis=1)
    assert np.allclose(cells(ax), sums / np.outer(np.diff(rows), np.diff(columns)))
    assert ax.figure.axes[1].get_ylabel() == "share taken"


def test_a_million_customers_lose_no_dish():
    dishes = crp.indian_buffet(1e6, mass=3, rng=0)
    assert cells(crp.plot.buffet(dishes)).sum(axis=0) * 5000 == pytest.approx(dishes.sum(axis=0))


def test_names_stay_text():
    names = [r"$\oops{$", "_soup", "$5 or $6"]
    ax = drawn.rendered(crp.plot.buffet(pd.DataFrame(TAKEN, names[:2], names)))
    assert drawn.ticks(ax.xaxis) == names and drawn.ticks(ax.yaxis) == names[:2]


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pa.table, dd.from_pandas])
def test_frames_of_any_library_are_drawn_as_pandas_is(make):
    columns = {"rice": [1, 0], "tea": [True, True], "index": [0.0, 1.0]}
    ax = crp.plot.buffet(make(pd.DataFrame(columns)))
    assert cells(ax).tolist() == TAKEN
    assert drawn.ticks(ax.xaxis) == list(columns) and drawn.ticks(ax.yaxis) == ["1", "2"]
    with pytest.raises(ValueError, match="zeros and ones, not nan"):
        crp.plot.buffet(make(pd.DataFrame({"rice": [1, None]}, dtype="Int64")))
    with pytest.raises(TypeError, match="its column 'guest' has 'Ann'"):
        crp.plot.buffet(make(pd.DataFrame({"guest": ["Ann"], "rice": [1]})))


def test_a_frame_without_names_counts_from_one():
    ax = crp.plot.buffet(pd.DataFrame(TAKEN))
    assert drawn.ticks(ax.xaxis) == ["1", "2", "3"] and drawn.ticks(ax.yaxis) == ["1", "2"]


@pytest.mark.parametrize("dishes", [crp.indian_buffet(0), np.zeros((5, 0)), np.zeros((5, 3))])
def test_nothing_taken(dishes):
    assert drawn.texts(crp.plot.buffet(dishes)) == ["no dishes taken"]


@pytest.mark.parametrize(
    ("dishes", "message"),
    [
        ([1, 0], r"not shape \(2,\)"),
        ([[1, 0], [1]], "dishes must be a matrix"),
        ([[0, 2]], "zeros and ones, not 2"),
        ([[0, np.nan]], "zeros and ones, not nan"),
        ([["a"]], "zeros and ones, not 'a'"),
        (pd.DataFrame({"a": [1, None], "b": [0, 1]}, dtype="Int64"), "zeros and ones"),
    ],
)
def test_wrong_matrices(dishes, message):
    with pytest.raises(ValueError, match=message):
        crp.plot.buffet(dishes)
