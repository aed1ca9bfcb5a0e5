"""Every library's frames and columns give the same arrays."""

import datetime
import decimal
import subprocess
import sys

import dask.dataframe as dd
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from crp import _frames

COLUMNS = {
    "pandas": lambda cells: pd.Series(cells, index=[7] * len(cells)).convert_dtypes(),
    "pandas on Arrow": lambda cells: pa.table({"x": cells}).to_pandas(types_mapper=pd.ArrowDtype).x,
    "polars": pl.Series,
    "narwhals": lambda cells: nw.from_native(pl.Series(cells), series_only=True),
    "Arrow": pa.array,
    "chunked Arrow": lambda cells: pa.chunked_array([pa.array(cells)[:1], pa.array(cells)[1:]]),
    "Arrow from polars": lambda cells: pa.chunked_array(pl.Series(cells)),
}
FRAMES = [
    pd.DataFrame,
    pl.DataFrame,
    pl.LazyFrame,
    pa.table,
    pa.record_batch,
    lambda columns: nw.from_native(pl.LazyFrame(columns)),
    lambda columns: dd.from_pandas(pd.DataFrame(columns), npartitions=2),
]
NOON = datetime.datetime(2020, 1, 2, 12)
TOKYO = pd.Timestamp("2020-01-02 21:00", tz="Asia/Tokyo").to_pydatetime()
HOUR = datetime.timedelta(hours=1)


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize(
    ("a", "b", "kind", "expected"),
    [
        (2**60 + 1, 3, "integer", np.array([2**60 + 1, 0, 3])),
        (2.5, 0.5, "real", np.array([2.5, np.nan, 0.5])),
        (True, False, "boolean", np.array([True, False, False])),
        ("z", "a", "text", np.array(["z", None, "a"])),
        (NOON, NOON + HOUR, "time", np.array([NOON, None, NOON + HOUR], "M8[us]")),
        (TOKYO, TOKYO + HOUR, "time", np.array([NOON, None, NOON + HOUR], "M8[us]")),
    ],
)
def test_a_column_with_a_gap(make, a, b, kind, expected):
    if kind == "integer" and make is COLUMNS["pandas"]:
        native = pd.Series([a, None, b, a], dtype="Int64")
    else:
        native = make([a, None, b, a])
    column = _frames.as_column(native)
    assert _frames.as_frame(native) is None
    assert _frames.kind(column) == kind

    values, missing = _frames.values(column)
    assert_array_equal(values[:3], expected, strict=True)
    assert missing.tolist() == [False, True, False, False]
    codes, distinct = _frames.codes(column)
    assert (codes.tolist(), distinct) == ([0, -1, 1, 0], [a, b])

    filled = _frames.filled(column, [1], values[2:3])
    assert (filled.to_list(), filled.dtype) == ([a, b, b, a], column.dtype)
    assert column.null_count() == 1


@pytest.mark.parametrize(
    "native",
    [
        pd.Series(["z", None, "a", "z"], dtype="category"),
        pd.Series(["z", np.nan, "a", "z"], dtype=object),
        pl.Series(["z", None, "a", "z"], dtype=pl.Categorical),
        pl.Series(["z", None, "a", "z"], dtype=pl.Enum(["a", "unused", "z"])),
        pa.array(["z", None, "a", "z"]).dictionary_encode(),
        dd.from_pandas(pd.Series(["z", None, "a", "z"]), npartitions=2),
    ],
)
def test_categories_are_numbered_as_they_appear(native):
    codes, distinct = _frames.codes(_frames.as_column(native))
    assert (codes.tolist(), distinct) == ([0, -1, 1, 0], ["z", "a"])


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_nan_is_missing(make):
    column = _frames.as_column(make([1.5, np.nan, None]))
    assert _frames.values(column)[1].tolist() == [False, True, True]
    assert _frames.codes(column)[0].tolist() == [0, -1, -1]


@pytest.mark.parametrize("make", FRAMES)
def test_a_frame_as_a_matrix(make):
    def matrix(**columns):
        return _frames.matrix("table", _frames.as_frame(make(columns)))

    assert_array_equal(matrix(a=[1, 2], b=[3, 4]), np.array([[1, 3], [2, 4]]), strict=True)
    assert_array_equal(matrix(a=[1, None], b=[True, False]), [[1, 1], [np.nan, 0]])
    for wrong in ["1", NOON, NOON.date()]:
        with pytest.raises(TypeError, match="table must hold only numbers, but its column 'b'"):
            matrix(a=[1, 2], b=[wrong, wrong])


def test_decimals_are_reals():
    values, _ = _frames.values(_frames.as_column(pl.Series([decimal.Decimal("1.5"), None])))
    assert_array_equal(values, np.array([1.5, np.nan]), strict=True)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_built_in_the_library_that_came_in(make):
    columns = {"name": np.array(["x", "y"], object), "n": np.array([1, 2])}
    frame = _frames.as_frame(make(columns))
    assert _frames.build(columns, _frames.library(frame), _frames.index(frame)).equals(
        make(columns)
    )


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_built_frame_has_its_categories_and_zones(library):
    text, noon = np.array(["b", "a"], object), np.array(["2020-01-01T12"] * 2, "M8[us]")
    columns = {"kind": text, "name": text, "time": noon}
    built = _frames.build(
        columns, library, categories={"kind": ["a", "b", "c"]}, zones={"time": "Asia/Tokyo"}
    )
    frame = _frames.as_frame(built)
    assert [_frames.kind(column) for column in frame.iter_columns()] == ["category", "text", "time"]
    assert frame["time"].dtype.time_zone == "Asia/Tokyo"
    if library != "polars":  # whose categoricals have no levels of their own
        assert list(frame["kind"].cat.get_categories()) == ["a", "b", "c"]
    for name, cells in columns.items():
        assert_array_equal(_frames.values(frame[name])[0], cells)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_levels_keep_their_order(library, ordered):
    levels, cells = ["low", "middle", "high"], np.array(["high", "low"], object)
    built = _frames.build({"x": cells}, library, categories={"x": levels}, ordered=["x"] * ordered)
    listed = levels if ordered or library != "polars" else None
    assert _frames.declared(_frames.as_frame(built)["x"]) == (listed, ordered)


def test_the_names_of_pandas_survive():
    native = pd.DataFrame({0: [1, 2], ("a", 1): [3, 4]}, index=pd.Index(["x", "y"], name="site"))
    frame = _frames.as_frame(native)
    columns = {column.name: _frames.values(column)[0] for column in frame.iter_columns()}
    pd.testing.assert_frame_equal(_frames.build(columns, "pandas", _frames.index(frame)), native)


def test_arrays_do_not_load_narwhals():
    code = (
        "import sys, numpy; from crp import _frames\n"
        "assert _frames.wrap([1]) is _frames.wrap(numpy.ones(2)) is None\n"
        "assert 'narwhals' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
