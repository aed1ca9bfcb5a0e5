"""Data frames and columns of any library, into NumPy and out again, through narwhals.

Narwhals is imported on first use, so that neither `import crp` nor a call on an array waits for it.
"""

from __future__ import annotations

import reprlib
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeGuard, cast

import numpy as np

if TYPE_CHECKING:
    from narwhals import DataFrame, Series
    from numpy.typing import ArrayLike, NDArray

Frame: TypeAlias = "DataFrame[Any]"
Column: TypeAlias = "Series[Any]"
Kind: TypeAlias = Literal["integer", "real", "boolean", "time", "text", "category", "object"]

_PLAIN = (np.ndarray, list, tuple, dict, range, str, int, float, type(None))


def wrap(data: Any) -> Frame | Column | None:
    """`data` as an eager frame or a column, or None if it is neither. A lazy one is computed."""
    if isinstance(data, _PLAIN):
        return None
    import narwhals.stable.v2 as nw

    # Narwhals reads Dask only through a plug-in.
    if hasattr(type(data), "__dask_graph__") and hasattr(data, "index"):
        data = data.compute()
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, (nw.DataFrame, nw.Series)):
        return wrapped
    if isinstance(wrapped, nw.LazyFrame):
        return wrapped.collect()
    # Of Arrow, it takes as it is only what comes in chunks: no record batch, and no plain array.
    if not hasattr(data, "__arrow_c_array__"):
        return None
    if hasattr(data, "schema"):
        return nw.from_arrow(data, backend="pyarrow")
    return nw.new_series("", data, backend="pyarrow")


def as_frame(data: object) -> Frame | None:
    """`data` as an eager frame, or None if it is no frame. Repeated names raise ValueError."""
    wrapped: Any = wrap(data)
    return wrapped if hasattr(wrapped, "iter_columns") else None


def as_column(data: object) -> Column | None:
    """`data` as a column, or None if it is no Series or Arrow array."""
    wrapped: Any = wrap(data)
    return None if hasattr(wrapped, "iter_columns") else wrapped


def kind(column: Column) -> Kind:
    """What a column is declared to hold. "time" is dates or durations, "object" anything else."""
    import narwhals.stable.v2 as nw

    dtype = column.dtype
    if dtype.is_numeric():
        return "integer" if dtype.is_integer() else "real"
    kinds: dict[type, Kind] = {
        nw.Boolean: "boolean",
        nw.Date: "time",
        nw.Datetime: "time",
        nw.Duration: "time",
        nw.String: "text",
        nw.Categorical: "category",
        nw.Enum: "category",
    }
    return kinds.get(type(dtype), "object")


def values(column: Column) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """A column as an array, which may share its memory, and which cells are null, NaN or NaT.

    Integers and booleans keep their type, with 0 in the gaps. Other gaps hold NaN, NaT or None.
    Times with a zone are given in UTC, and categories as their values.
    """
    known, missing = _known(column)
    if known.dtype.is_nested():
        array = np.fromiter(known.to_list(), object, len(known))
    else:
        array = known.to_numpy()
    if array.dtype.kind == "U":
        array = array.astype(object)
    elif array.dtype == object and kind(known) in ("real", "time"):
        array = array.astype(np.float64 if kind(known) == "real" else "datetime64[D]")
    if not missing.any():
        return array, missing
    whole = np.full(len(missing), 0 if array.dtype.kind in "biu" else None, array.dtype)
    whole[~missing] = array
    return whole, missing


def codes(column: Column) -> tuple[NDArray[np.int64], list[Any]]:
    """Each cell's place among the distinct values (-1 if missing), and those as they first appear.

    Text and categories are hashed by their own library, with no Python object for each cell.
    """
    import narwhals.stable.v2 as nw

    known, missing = _known(column)
    places = np.full(len(missing), -1, np.int64)
    if kind(known) in ("time", "object") or not len(known):
        seen: dict[Any, int] = {}
        places[~missing] = [seen.setdefault(cell, len(seen)) for cell in known.to_list()]
        return places, list(seen)
    distinct = known.unique(maintain_order=True).to_list()
    numbered = known.replace_strict(distinct, range(len(distinct)), return_dtype=nw.Int64)
    places[~missing] = numbered.to_numpy()
    return places, distinct


def declared(column: Column) -> tuple[list[Any] | None, bool]:
    """The levels that a categorical's type lists, if it does; and whether they are ordered."""
    import narwhals.stable.v2 as nw

    if column.implementation.is_polars() and column.dtype != nw.Enum:
        return None, False
    return column.cat.get_categories().to_list(), nw.is_ordered_categorical(column)


def _known(column: Column) -> tuple[Column, NDArray[np.bool_]]:
    """The cells that are not missing, and where the others are."""
    column = _without_views(column)
    missing = np.asarray(column.is_null().to_numpy(), bool)
    if column.dtype.is_float():
        missing = missing | np.isnan(column.to_numpy())
    if missing.any():
        column = column[np.flatnonzero(~missing)]
    return column, missing


def _without_views(column: Column) -> Column:
    """Arrow can neither filter nor write to its string views, in which polars exports text."""
    is_arrow_text = column.implementation.is_pyarrow() and kind(column) == "text"
    return column.cast(column.dtype) if is_arrow_text else column


def matrix(name: str, frame: Frame) -> NDArray[Any]:
    """A frame of numbers or booleans as one array: of floats, with NaN, if any cell is missing."""
    # The library converts all columns at once, which counts where there are thousands.
    is_numeric = all(dtype.is_numeric() or dtype.is_boolean() for dtype in frame.schema.values())
    if is_numeric and (array := np.asarray(frame.to_native())).dtype.kind in "biuf":
        return array
    array = np.empty(frame.shape)
    for target, column in zip(array.T, frame.iter_columns(), strict=True):
        cells, missing = values(column)
        known = cells[~missing]
        if known.dtype == object:
            known = np.array(known.tolist())
        if known.dtype.kind not in "biuf" or known.ndim != 1:
            raise TypeError(
                f"{name} must hold only numbers, but its column {column.name!r} has "
                f"{reprlib.repr(column[int(missing.argmin())])}"
            )
        target[~missing], target[missing] = known, np.nan
    return array


def index(data: Frame | Column) -> Any:
    """The index of a pandas object, or None for libraries that have none."""
    return data.to_native().index if data.implementation.is_pandas_like() else None


def library(data: Frame | Column) -> str:
    """The name of the library that holds the data: plain text, which a fitted model can keep."""
    return str(data.implementation.value)


def build(
    columns: Mapping[Any, ArrayLike],
    library: str,
    index: Any = None,
    *,
    categories: Mapping[Any, Sequence[Any]] | None = None,
    ordered: Collection[Any] = (),
    zones: Mapping[Any, str] | None = None,
) -> Any:
    """A native frame of this library. An `index`, as that function gives it, names the rows.

    The columns named in `categories` become categorical, with those levels, which have their order
    if the column is among the `ordered`. Those in `zones` hold times in UTC, and get those zones.
    """
    import narwhals.stable.v2 as nw

    backend: Any = library
    made = {}
    for name, cells in columns.items():
        if categories and name in categories:
            labels = np.asarray(cells, object).tolist()
            made[name] = _categorical(labels, categories[name], name in ordered, backend)
            continue
        # Polars would keep an array of objects as objects, although they are all text.
        given: Any = cells.tolist() if _holds_objects(cells) else cells
        made[name] = nw.new_series("", given, backend=backend)
        if zones and name in zones:
            made[name] = _in_zone(made[name], zones[name])
    natives = {name: column.to_native() for name, column in made.items()}
    native = nw.from_dict(natives, backend=backend).to_native()
    if index is not None:
        native.index = index
    return native


def _holds_objects(cells: object) -> TypeGuard[NDArray[np.object_]]:
    return isinstance(cells, np.ndarray) and cells.dtype == object


def _categorical(cells: list[Any], levels: Sequence[Any], ordered: bool, backend: Any) -> Column:
    """The levels go in first and are then cut off, so that the type has them all."""
    import narwhals.stable.v2 as nw

    column = nw.new_series("", [*levels, *cells], backend=backend)
    # Narwhals' casts would sort the levels of pandas, and take only text to Arrow.
    if column.implementation.is_pyarrow():
        arrow, native = nw.get_native_namespace(column), column.to_native().dictionary_encode()
        native = native.cast(arrow.dictionary(arrow.int32(), native.type.value_type, ordered))
    elif column.implementation.is_pandas_like():
        native = column.to_native().astype("category").cat.set_categories(levels, ordered=ordered)
    else:
        native = column.cast(nw.Enum(levels) if ordered else nw.Categorical).to_native()
    return nw.maybe_reset_index(_column(native)[len(levels) :])


def _column(native: object) -> Column:
    return cast("Column", wrap(native))


def _in_zone(times: Column, zone: str) -> Column:
    """Times in UTC without a zone, as the same instants with one."""
    if times.implementation.is_pyarrow():
        # Arrow's other ways look the zone up, in a database that Windows does not come with.
        dtype: Any = times.dtype
        return times.cast(type(dtype)(dtype.time_unit, zone))
    return times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


def filled(column: Column, rows: ArrayLike, cells: Sequence[Any] | NDArray[Any]) -> Column:
    """A copy of a column, of the same type, with these cells (as `values` gives them) in rows."""
    import narwhals.stable.v2 as nw

    new: Any = cells
    if hasattr(native := column.to_native(), "sparse"):  # Pandas cannot write to a sparse column.
        dense = native.sparse.to_dense().copy()
        dense.iloc[rows] = np.asarray(cells, dense.dtype)
        return _column(dense.astype(native.dtype))
    if zone := getattr(column.dtype, "time_zone", None):
        times = nw.new_series("", cells, backend=column.implementation)
        new = _in_zone(times, zone).cast(column.dtype)
    result = _without_views(column).scatter(np.asarray(rows).tolist(), new)
    if not column.implementation.is_pyarrow():
        return result
    # Arrow has three types of text, which are all one to narwhals.
    return _column(result.to_native().cast(native.type)).alias(column.name)
