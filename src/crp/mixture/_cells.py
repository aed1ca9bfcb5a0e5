"""Reading one column: its cells become floats, with NaN in the gaps, and back.

A number stands for itself, a time is in seconds, and a label is its place among the levels.
"""

from __future__ import annotations

import datetime
import decimal
import numbers
import warnings
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _frames
from crp.mixture import _text
from crp.mixture._types import Floats

#: Text with more different values than this share of its cells is names or prose, not a category,
#: unless they are no more than this many.
MOST_DISTINCT_SHARE, FEW_LEVELS = 0.5, 10

DAY = 86_400.0

Form = Literal["number", "time", "label", "unusable"]


@dataclass(frozen=True)
class Reading:
    """How one column is read."""

    form: Form
    dtype: str = "float64"  #: NumPy's, in which its cells come back; or "category"
    levels: list[Any] = field(default_factory=list)
    ordered: bool = False  #: whether a categorical type declared an order for its levels
    zone: str | None = None
    step: float = 0.0  #: in seconds, what all its times are multiples of

    def restore(self, values: Floats) -> NDArray[Any]:
        """Cells as the column would hold them."""
        if self.form == "unusable":
            return np.full(len(values), None if self.dtype == "object" else np.nan)
        if self.form == "label":
            return np.fromiter(self.levels, object, len(self.levels))[values.astype(np.intp)]
        if self.form == "time":
            tick = _seconds(np.ones(1, np.int64).astype(self.dtype))
            whole = np.rint(values / self.step) * self.step if self.step else values
            return np.rint(whole / tick).astype(np.int64).astype(self.dtype)
        return values.astype(self.dtype)

    def objects(self, values: Floats) -> NDArray[np.object_]:
        """Cells as a column of Python's own objects would hold them."""
        cells = self.restore(values)
        if self.dtype.endswith("[ns]"):  # which Python's times cannot hold
            cells = cells.astype(self.dtype.replace("[ns]", "[us]"))
        if self.zone:
            return np.array([time.replace(tzinfo=datetime.UTC) for time in cells.tolist()], object)
        return cells.astype(object)


NUMBER, UNUSABLE = Reading("number"), Reading("unusable", "object")


def _is_missing(cell: Any) -> bool:
    """None, and whatever does not equal itself: NaN, NaT and pandas' NA."""
    same = cell == cell
    return cell is None or (not same if isinstance(same, (bool, np.bool_)) else same is cell)


def _all_are(cells: NDArray[Any], *kinds: type) -> bool:
    return all(issubclass(kind, kinds) for kind in set(map(type, cells)))


def _narrowed(cells: NDArray[np.object_], name: str) -> tuple[NDArray[Any], str | None]:
    """Python's objects in the NumPy type that fits them all, if one does; and their time zone."""
    if _all_are(cells, bool, np.bool_):
        return cells.astype(bool), None
    if _all_are(cells, datetime.timedelta, np.timedelta64):
        return cells.astype("timedelta64[us]"), None
    if _all_are(cells, numbers.Real, decimal.Decimal, np.bool_):
        try:
            floats = cells.astype(np.float64)
        except OverflowError:
            raise ValueError(f"column {name!r} has a number too large for a float") from None
        whole = _all_are(cells, numbers.Integral) and np.abs(floats).max() < 2**53
        return floats.astype(np.int64) if whole else floats, None
    if not _all_are(cells, datetime.date, np.datetime64):
        return cells, None
    if any(getattr(cell, "tzinfo", None) for cell in cells):
        if not all(getattr(cell, "tzinfo", None) for cell in cells):
            raise ValueError(f"column {name!r} has times both with a zone and without")
        naive = [cell.astimezone(datetime.UTC).replace(tzinfo=None) for cell in cells]
        return np.array(naive, "datetime64[us]"), "UTC"
    has_hours = any(isinstance(cell, (datetime.datetime, np.datetime64)) for cell in cells)
    return cells.astype("datetime64[us]" if has_hours else "datetime64[D]"), None


def _seconds(cells: NDArray[Any]) -> Floats:
    """Numbers as floats, and times as seconds."""
    if cells.dtype.kind == "M":
        cells = cells - np.datetime64(0, "s")
    return np.asarray(cells / np.timedelta64(1, "s") if cells.dtype.kind == "m" else cells, float)


def _sort(dtype: str) -> str:
    kind = "O" if dtype == "category" else np.dtype(dtype).kind
    return "numbers" if kind in "biuf" else {"M": "times", "m": "durations"}.get(kind, "labels")


class Column:
    """The cells of one column, of a frame or an array, in whichever form is asked for."""

    def __init__(self, cells: Any, name: str) -> None:
        self.series = None if isinstance(cells, np.ndarray) else cells
        self.kind = "object" if self.series is None else _frames.kind(self.series)
        self.name, self._cells = name, cells

    def quantities(self) -> tuple[Reading, Floats] | None:
        """The column's reading and values, if it holds numbers or times as such."""
        if self.kind == "text":
            return None
        if self.series is not None:
            cells, gaps = _frames.values(self.series)
        elif (cells := self._cells).dtype == object:
            gaps = np.fromiter(map(_is_missing, cells), bool)
        else:
            gaps = cells != cells
        cells = cells[~gaps] if gaps.any() else cells
        zone = getattr(getattr(self.series, "dtype", None), "time_zone", None)
        if cells.dtype == object:
            cells, zone = _narrowed(cells, self.name)
        if cells.dtype.kind not in "biufmM":
            return None
        values = np.full(len(gaps), np.nan)
        values[~gaps] = _seconds(cells)
        return _reading(cells.dtype, values, zone), values

    def codes(self) -> tuple[NDArray[np.int64], list[Any]]:
        """Each cell's place among the different values, or -1; and those values."""
        if self.series is not None:
            return _frames.codes(self.series)
        seen: dict[Any, int] = {}
        places = [
            -1 if _is_missing(c) else seen.setdefault(c, len(seen)) for c in self._cells.tolist()
        ]
        return np.array(places), list(seen)

    def learn(self, is_declared: bool) -> tuple[Reading, Floats | float]:
        if self.kind != "category" and (found := self.quantities()):
            if np.isnan(found[1]).all():
                return Reading("unusable", "float64" if self.kind == "real" else "object"), np.nan
            return found
        try:
            codes, cells = self.codes()
        except TypeError:  # lists and the like, which cannot be hashed
            return UNUSABLE, np.nan
        levels = [cell for cell in cells if not _text.is_blank(cell)]
        most = max(MOST_DISTINCT_SHARE * np.count_nonzero(codes >= 0), FEW_LEVELS)
        too_many = len(levels) > most and not is_declared
        if self.kind != "category" and not is_declared:
            if (parsed := _text.parse(cells)) is None:
                self._warn_if_misspelt(levels, too_many)
            elif not _text.are_codes(cells, too_many):
                values = np.r_[_seconds(parsed), np.nan]
                return _reading(parsed.dtype, values), values[codes]
        if too_many or not levels:
            return UNUSABLE, np.nan
        if self.series is None or self.kind != "category":
            return Reading("label", "object", levels), _places(cells, levels)[codes]
        listed, ordered = _frames.declared(self.series)
        levels = [level for level in listed or levels if not _text.is_blank(level)]
        return Reading("label", "category", levels, ordered), _places(cells, levels)[codes]

    def _warn_if_misspelt(self, levels: list[Any], is_ignored: bool) -> None:
        if len(levels) > FEW_LEVELS and _text.look_like_quantities(levels):
            warnings.warn(
                f"column {self.name!r} is {'ignored' if is_ignored else 'read as a category'} "
                f"because of text such as {_checks.shown(_text.obstacle(levels))}, although it "
                "looks like numbers or dates: convert it, or list it in categorical_features",
                stacklevel=5,
            )

    def read(self, reading: Reading) -> Floats | float:
        if reading.form == "unusable":
            return np.nan
        if reading.form != "label" and (found := self.quantities()):
            now, values = _sort(found[0].dtype), found[1]
            if now != _sort(reading.dtype) and not np.isnan(values).all():
                raise self._changed(_sort(reading.dtype), now)
            return values
        try:
            codes, cells = self.codes()
        except TypeError:
            raise self._changed(_sort(reading.dtype), "an unhashable value") from None
        if reading.form == "label":
            # Codes that were text and now are numbers would all pass for levels never seen.
            was_text = {isinstance(level, str) for level in reading.levels}
            if cells and was_text.isdisjoint(isinstance(cell, str) for cell in cells):
                held = f"labels such as {_checks.shown(reading.levels[0])}"
                raise self._changed(held, _checks.shown(cells[0]))
            return _places(cells, reading.levels)[codes]
        parsed = _text.parse(cells)
        if parsed is None or (
            _sort(parsed.dtype.name) != _sort(reading.dtype) and not np.isnan(parsed).all()
        ):
            raise self._changed(_sort(reading.dtype), _checks.shown(_text.obstacle(cells)))
        return np.asarray(np.r_[_seconds(parsed), np.nan][codes])

    def _changed(self, held: str, has: str) -> ValueError:
        return ValueError(f"column {self.name!r} held {held} in fit, but now has {has}")

    def like(self, reading: Reading, values: Floats) -> NDArray[Any]:
        """New cells for this column of a frame."""
        if self.kind == "text" and reading.form != "label":
            return np.array([str(cell) for cell in reading.objects(values)], object)
        return reading.objects(values) if self.kind == "object" else reading.restore(values)


def _reading(dtype: np.dtype[Any], values: Floats, zone: str | None = None) -> Reading:
    if dtype.kind not in "mM":
        return Reading("number", dtype.name)
    return Reading("time", dtype.name, zone=zone, step=0.0 if (values % DAY > 0).any() else DAY)


def _places(cells: list[Any], levels: list[Any]) -> Floats:
    """Each cell's place among the levels, and a last NaN for the code of a gap."""
    places = {level: place for place, level in enumerate(levels)}
    # A level that was not seen is no gap, so it gets a place that no level has.
    found = [np.nan if _text.is_blank(cell) else places.get(cell, -1) for cell in cells]
    return np.array([*found, np.nan])
