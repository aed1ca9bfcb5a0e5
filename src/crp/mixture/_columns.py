"""Reading a table: any array or data frame becomes one matrix of floats, and back."""

from __future__ import annotations

from collections.abc import Iterator, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from crp import _frames
from crp.mixture._cells import NUMBER as NUMBER
from crp.mixture._cells import Column, Form
from crp.mixture._cells import Reading as Reading
from crp.mixture._types import Flags, Floats


@dataclass(frozen=True)
class Layout:
    """How a table is read. `readings` leaves out the columns that are plain floats."""

    n_columns: int
    readings: dict[int, Reading]
    names: list[Any] | None = None
    library: str | None = None  #: of a data frame
    dtype: str = "float64"  #: of an array

    def __getitem__(self, column: int) -> Reading:
        return self.readings.get(column, NUMBER)

    def have(self, *forms: Form) -> Flags:
        """Which columns have one of these forms."""
        found = np.full(self.n_columns, "number" in forms)
        found[list(self.readings)] = [reading.form in forms for reading in self.readings.values()]
        return found

    def name(self, column: int) -> str:
        return str(self.names[column]) if self.names else f"x{column}"


def accept(X: Any) -> Any:
    """A narwhals frame, or else a two-dimensional array, of floats if it can be."""
    if (frame := _frames.as_frame(X)) is not None:
        if not all(frame.shape):
            raise ValueError(f"X must have a row and a column at least, not shape {frame.shape}")
        return frame
    mask = np.ma.getmask(X)
    if isinstance(X, (list, tuple)):
        X = _from_rows(X)
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if not mask.any():
        return array
    if array.dtype.kind in "mM":
        return np.where(mask, np.array("NaT", array.dtype), array)
    return np.where(mask, np.nan if _is_plain(array) else np.array(None), array)


def _from_rows(rows: Any) -> NDArray[Any]:
    try:
        array = np.asarray(rows)
    except ValueError:  # Some cells are lists, or some rows are short.
        if len(lengths := {len(row) if isinstance(row, Sized) else 1 for row in rows}) > 1:
            raise ValueError(
                f"X must have rows of one length, not of {min(lengths)} to {max(lengths)} cells"
            ) from None
        return np.array(rows, object)
    # Beside text, NumPy has turned the numbers into text too.
    return np.array(rows, object) if array.dtype.kind in "SU" else array


def _each(table: Any) -> Iterator[Column]:
    if isinstance(table, np.ndarray):
        return (Column(cells, f"x{j}") for j, cells in enumerate(table.T))
    return (Column(series, str(series.name)) for series in table.iter_columns())


def _is_plain(table: Any) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.kind in "biuf"


def _are_times(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "mM"


def _finite(values: Floats, layout: Layout) -> Floats:
    if np.isinf([np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)]).any():
        column = int(np.isinf(values).any(axis=0).argmax())
        raise ValueError(
            f"X contains infinity in column {layout.name(column)!r}: use NaN for a missing value"
        )
    return values


def learn(table: Any, declared: Flags) -> tuple[Layout, Floats]:
    """How to read a table from `accept`, and its values. The `declared` columns are categories."""
    d = table.shape[1]
    if _is_plain(table):
        layout = Layout(d, {}, dtype=table.dtype.name)
        return layout, _finite(np.asarray(table, np.float64), layout)
    values, readings = np.empty(table.shape), {}
    for j, column in enumerate(_each(table)):
        readings[j], values[:, j] = column.learn(bool(declared[j]))
    readings = {j: reading for j, reading in readings.items() if reading != NUMBER}
    if isinstance(table, np.ndarray):
        layout = Layout(d, readings, dtype=table.dtype.name if _are_times(table) else "object")
    else:
        layout = Layout(d, readings, list(table.columns), _frames.library(table))
    return layout, _finite(values, layout)


def read(table: Any, layout: Layout) -> Floats:
    """The values of a table from `accept` that has the fitted columns."""
    if _is_plain(table) and layout.have("number").all():
        return _finite(np.asarray(table, np.float64), layout)
    values = np.empty(table.shape)
    for j, column in enumerate(_each(table)):
        values[:, j] = column.read(layout[j])
    return _finite(values, layout)


def _held(array: NDArray[Any], reading: Reading, values: Floats) -> NDArray[Any]:
    if reading.form == "unusable":
        return np.full(len(values), None, array.dtype)
    return reading.objects(values) if array.dtype == object else reading.restore(values)


def build(values: Floats, layout: Layout) -> Any:
    """A table of the type that was fitted."""
    if layout.library is None or layout.names is None:
        if not layout.readings:
            return values.astype(layout.dtype, copy=False)
        array = np.empty(values.shape, layout.dtype)
        for j, column in enumerate(values.T):
            array[:, j] = _held(array, layout[j], column)
        return array
    columns = {name: layout[j].restore(values[:, j]) for j, name in enumerate(layout.names)}
    named = {layout.names[j]: reading for j, reading in layout.readings.items()}
    categories = {name: r.levels for name, r in named.items() if r.dtype == "category"}
    zones = {name: r.zone for name, r in named.items() if r.zone}
    ordered = [name for name, r in named.items() if r.ordered]
    return _frames.build(
        columns, layout.library, categories=categories, ordered=ordered, zones=zones
    )


def patch(table: Any, layout: Layout, values: Floats, new: Flags) -> Any:
    """A copy of a table from `accept`, of the type that came in, with the `new` values put in."""
    columns = [(int(j), np.flatnonzero(new[:, j])) for j in np.flatnonzero(new.any(axis=0))]
    if isinstance(table, np.ndarray):
        # Text of a fixed width would cut the new cells short.
        array = table.astype(object if table.dtype.kind in "SU" else table.dtype)
        for j, rows in columns:
            array[rows, j] = _held(array, layout[j], values[rows, j])
        return array.astype(table.dtype.kind) if table.dtype.kind in "SU" else array
    filled = []
    for j, rows in columns:
        column = Column(series := table.get_column(table.columns[j]), layout.name(j))
        filled.append(_frames.filled(series, rows, column.like(layout[j], values[rows, j])))
    return (table.with_columns(*filled) if filled else table.clone()).to_native()
