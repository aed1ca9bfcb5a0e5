"""Reading the columns: any table becomes one matrix of floats, with NaN in the gaps, and back.

A number stands for itself, a time is in seconds, and a label is its place among the column's levels.
"""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from crp import _checks, _frames
from crp.mixture._types import Flags, Floats

#: Text with more different values than this share of its cells is names or prose, not a category,
#: unless they are no more than this many.
MOST_DISTINCT_SHARE, FEW_LEVELS = 0.5, 10

Form = Literal["number", "time", "label", "unusable"]


@dataclass(frozen=True)
class Reading:
    """How one column is read."""

    form: Form
    dtype: str = "float64"  #: NumPy's, in which its cells come back; or "category"
    levels: list[Any] = field(default_factory=list)
    zone: str | None = None

    def restore(self, values: Floats) -> NDArray[Any]:
        """Cells as the column would hold them."""
        if self.form == "unusable":
            return np.full(len(values), None if self.dtype == "object" else np.nan)
        if self.form == "label":
            return np.fromiter(self.levels, object, len(self.levels))[values.astype(np.intp)]
        if self.form == "time":
            unit = np.timedelta64(1, np.datetime_data(self.dtype)[0]) / np.timedelta64(1, "s")  # type: ignore[call-overload]
            return np.rint(values / unit).astype(np.int64).astype(self.dtype)
        return values.astype(self.dtype)


NUMBER = Reading("number")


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
    if isinstance(X, (list, tuple)) and np.asarray(X).dtype.kind in "SU":
        X = np.array(X, object)  # or NumPy would turn the numbers into text too
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if array.dtype.kind in "biuf":
        return np.where(mask, np.nan, array) if mask.any() else array
    return np.where(mask, None, array) if mask.any() else array


def _is_missing(cell: Any) -> bool:
    """None, and whatever does not equal itself: NaN, NaT and pandas' NA."""
    same = cell == cell
    return cell is None or (not same if isinstance(same, (bool, np.bool_)) else same is cell)


class _Column:
    """The cells of one column, of a frame or an array, in whichever form is asked for."""

    def __init__(self, cells: Any) -> None:
        self.series = None if isinstance(cells, np.ndarray) else cells
        self.kind = "object" if self.series is None else _frames.kind(self.series)
        self._cells = cells

    def known(self) -> tuple[NDArray[Any], Flags]:
        """The cells that are not missing, in the narrowest type that fits; and the gaps."""
        if self.series is None:
            cells, gaps = self._cells, np.fromiter(map(_is_missing, self._cells), bool)
        else:
            cells, gaps = _frames.values(self.series)
        cells = cells[~gaps]
        for kinds, dtype in [
            ((bool, np.bool_), "bool"),
            (numbers.Number, "float64"),
            ((datetime.date, np.datetime64), "datetime64[us]"),
        ]:
            if cells.dtype == object and all(isinstance(cell, kinds) for cell in cells):
                cells = cells.astype(dtype)
        return cells, gaps

    def codes(self) -> tuple[NDArray[np.int64], list[Any]]:
        if self.series is not None:
            return _frames.codes(self.series)
        seen: dict[Any, int] = {}
        places = [
            -1 if _is_missing(c) else seen.setdefault(c, len(seen)) for c in self._cells.tolist()
        ]
        return np.array(places), list(seen)

    def learn(self, is_category: bool) -> tuple[Reading, Floats | float]:
        if self.kind not in ("text", "category"):
            cells, gaps = self.known()
            if cells.dtype.kind in "biufmM":
                zone = getattr(getattr(self.series, "dtype", None), "time_zone", None)
                form: Form = "time" if cells.dtype.kind in "mM" else "number"
                return Reading(form, cells.dtype.name, zone=zone), _floats(cells, gaps)
        try:
            codes, levels = self.codes()
        except TypeError:  # lists and the like, which cannot be hashed
            return Reading("unusable", "object"), np.nan
        most = max(MOST_DISTINCT_SHARE * np.count_nonzero(codes >= 0), FEW_LEVELS)
        if not levels or (len(levels) > most and not is_category):
            return Reading("unusable", "object"), np.nan
        dtype = "category" if self.kind == "category" else "object"
        return Reading("label", dtype, levels), np.where(codes < 0, np.nan, codes)

    def read(self, reading: Reading, name: str) -> Floats | float:
        if reading.form == "unusable":
            return np.nan
        if reading.form == "label":
            codes, levels = self.codes()
            places = {level: place for place, level in enumerate(reading.levels)}
            # A level that was not seen is no gap, so it gets a place that no level has.
            return np.array([*(places.get(level, -1) for level in levels), np.nan])[codes]
        cells, gaps = self.known()
        if len(cells) and cells.dtype.kind not in ("mM" if reading.form == "time" else "biuf"):
            raise ValueError(
                f"column {name!r} held {reading.form}s in fit, but now has {_checks.shown(cells[0])}"
            )
        return _floats(cells, gaps)


def _floats(cells: NDArray[Any], gaps: Flags) -> Floats:
    values = np.full(len(gaps), np.nan)
    if cells.dtype.kind == "M":
        cells = cells - np.datetime64(0, "s")
    values[~gaps] = cells / np.timedelta64(1, "s") if cells.dtype.kind == "m" else cells
    return values


def _each(table: Any) -> Iterator[_Column]:
    return map(_Column, table.T if isinstance(table, np.ndarray) else table.iter_columns())


def _is_plain(table: Any) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.kind in "biuf"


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
        layout = Layout(
            d, readings, dtype="object" if table.dtype.kind in "SU" else table.dtype.name
        )
    else:
        layout = Layout(d, readings, list(table.columns), _frames.library(table))
    return layout, _finite(values, layout)


def read(table: Any, layout: Layout) -> Floats:
    """The values of a table from `accept` that has the fitted columns."""
    if _is_plain(table) and layout.have("number").all():
        return _finite(np.asarray(table, np.float64), layout)
    values = np.empty(table.shape)
    for j, column in enumerate(_each(table)):
        values[:, j] = column.read(layout[j], layout.name(j))
    return _finite(values, layout)


def build(values: Floats, layout: Layout) -> Any:
    """A table of the type that was fitted."""
    if layout.library is None or layout.names is None:
        if not layout.readings:
            return values.astype(layout.dtype, copy=False)
        array = np.empty(values.shape, layout.dtype)
        for j, column in enumerate(values.T):
            array[:, j] = layout[j].restore(column)
        return array
    columns = {name: layout[j].restore(values[:, j]) for j, name in enumerate(layout.names)}
    named = {layout.names[j]: reading for j, reading in layout.readings.items()}
    categories = {name: r.levels for name, r in named.items() if r.dtype == "category"}
    zones = {name: r.zone for name, r in named.items() if r.zone}
    return _frames.build(columns, layout.library, categories=categories, zones=zones)


def patch(table: Any, layout: Layout, values: Floats, new: Flags) -> Any:
    """A copy of a table from `accept`, of the type that came in, with the `new` values put in."""
    columns = [(int(j), np.flatnonzero(new[:, j])) for j in np.flatnonzero(new.any(axis=0))]
    if isinstance(table, np.ndarray):
        array = table.copy()
        for j, rows in columns:
            array[rows, j] = layout[j].restore(values[rows, j])
        return array
    filled = [
        _frames.filled(table.get_column(table.columns[j]), rows, layout[j].restore(values[rows, j]))
        for j, rows in columns
    ]
    return (table.with_columns(*filled) if filled else table.clone()).to_native()
