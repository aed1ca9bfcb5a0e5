"""The three ways of giving data to a fit, each turned into a spectrum."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from crp import _checks, _frames
from crp.laws import _spectrum
from crp.laws._formulas import MOST_CUSTOMERS
from crp.laws._spectrum import Spectrum

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: Rounding errors in the likelihood grow with the tables, and reach about 0.01 here.
MOST_TABLES = 10**12

TRIMMED = (
    "the rarest tables seem to have been trimmed, as by a filter on singletons. Forecasts, "
    "coverage and diversity rest on those tables, and will be far off: use the unfiltered counts"
)

_PIECE = 1 << 16

_ROWS = (list, tuple, np.ndarray)


def read(sizes: object, labels: object, spectrum: object) -> Spectrum:
    """The spectrum of whichever argument was given."""
    if (sizes is None) + (labels is None) + (spectrum is None) != 2:
        raise TypeError(
            "pass exactly one of sizes (a count for each table), labels= (a label for each "
            "customer) and spectrum= ({size: how many tables})"
        )
    if spectrum is not None:
        found = _from_histogram(spectrum)
    elif labels is not None:
        found = _spectrum.tally(_count_labels(labels))
    else:
        found = _from_sizes(sizes)
    if not len(found.sizes):
        raise ValueError("there are no customers to fit: pass at least one count above 0")
    if (tables := int(found.counts.sum())) > MOST_TABLES:
        raise ValueError(f"a fit takes at most {MOST_TABLES:,} tables, not {tables:,}")
    return found


def looks_trimmed(spectrum: Spectrum) -> bool:
    """Whether the smallest tables stop too abruptly for a random sample.

    Sampling blurs a size s over about sqrt(s). So, whatever the population, the band of that width
    below s holds at least about 2/3 A^2 / B tables, where A and B are in the two bands from s up.
    """
    sizes, counts = spectrum
    singletons = int(counts[0]) if sizes[0] == 1 else 0
    size = max(int(sizes[0]), 2)
    width = round(math.sqrt(size))
    start, middle, end = sizes.searchsorted([size, size + width, size + 2 * width])
    near, far = int(counts[start:middle].sum()), int(counts[middle:end].sum())
    implied = 2 / 3 * near * min(near / (far + 1), 1)
    # Equal sizes above 2 come from a design, such as a quota. The margins make a false alarm rarer
    # than one in a thousand, even in the worst population.
    return singletons < implied / 4 - 2 and (size == 2 or far > 0)


def _from_sizes(sizes: Any) -> Spectrum:
    if (wrapped := _frames.wrap(sizes)) is not None:
        # A lazy frame or column has no length until it is computed.
        sizes = wrapped.to_native()
    elif hasattr(sizes, "toarray") and sizes.ndim == 1:
        sizes = sizes.toarray()
    is_nested = isinstance(sizes, (list, tuple)) and sizes and isinstance(sizes[0], _ROWS)
    if is_nested or len(getattr(sizes, "shape", ())) > 1:
        raise ValueError(
            "sizes must be one count for each table, not a two-dimensional table: pass one row or "
            "column, or give sites by species to crp.compare, or rows of (size, how many) as "
            "spectrum="
        )
    advice = ", or use labels= for a label a customer, or spectrum= for {size: how many}"
    return _spectrum.tally(_spectrum.as_sizes(sizes, advice))


def _columns(spectrum: Any) -> tuple[Any, Any]:
    """A histogram's sizes, and how many tables have each."""
    if isinstance(spectrum, Mapping):
        return list(spectrum), spectrum.values()
    if (frame := _frames.as_frame(spectrum)) is not None:
        spectrum = _frames.matrix("spectrum", frame)
    elif (column := _frames.as_column(spectrum)) is not None and _frames.index(column) is not None:
        return _frames.index(column), column.to_native()
    rows = _checks.numeric("spectrum", spectrum, None)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise TypeError(
            "spectrum must be a dict or Series from a size to how many tables have it, such as "
            f"{{1: 40, 2: 9}}, or a table of those two columns, not {_checks.shown(spectrum)}"
        )
    return rows[:, 0], rows[:, 1]


def _from_histogram(spectrum: object) -> Spectrum:
    keys, values = _columns(spectrum)
    _spectrum.check_different(len(keys))
    try:
        sizes = _checks.wholes("each size in spectrum", keys, most=MOST_CUSTOMERS, ndim=1)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"{error}: pass {{size: how many tables}}, or the counts of named tables as sizes"
        ) from None
    counts = _spectrum.as_counts("each count in spectrum", values)
    order = sizes.argsort()
    sizes, counts = sizes[order], counts[order]
    if len(repeated := sizes[1:][sizes[1:] == sizes[:-1]]):
        raise ValueError(f"spectrum must list each size once, but it repeats {repeated[0]}")
    return _spectrum.checked(sizes, counts)


def _count_labels(labels: Any) -> NDArray[np.int64]:
    _spectrum.refuse_restaurant("labels", labels)
    if (column := _frames.as_column(labels)) is not None:
        return _count_column(column)
    if isinstance(labels, (str, bytes, Mapping, Set)) or not isinstance(labels, Iterable):
        raise TypeError(
            f"labels must be a sequence with a label for each customer, not {_checks.shown(labels)}"
        )
    if hasattr(labels, "__array__"):
        if np.ma.is_masked(labels):
            raise _missing(np.ma.masked)
        labels = np.asarray(labels)
        if labels.ndim != 1:
            raise ValueError(
                f"labels must be one label for each customer, not an array of shape "
                f"{labels.shape}: pass one column"
            )
        if labels.dtype.kind in "biufmM":
            distinct, counts = _spectrum.count_distinct(labels)
            # NaN and NaT sort last.
            if len(distinct) and distinct[-1] != distinct[-1]:
                raise _missing(distinct[-1])
            return counts
    return _count_hashables(labels)


def _count_column(column: _frames.Column) -> NDArray[np.int64]:
    if _frames.kind(column) in ("text", "category"):
        cells = _frames.codes(column)[0]
        missing = cells < 0
    else:
        cells, missing = _frames.values(column)
    if missing.any():
        raise _missing(f"that in row {missing.argmax()}")
    return _count_labels(cells)


def _count_hashables(labels: Iterable[Any]) -> NDArray[np.int64]:
    counter: Counter[Any] = Counter()
    remaining = iter(labels)
    while piece := list(islice(remaining, _PIECE)):
        try:
            counter.update(piece)
        except TypeError as error:
            raise TypeError(
                f"labels must be hashable, such as numbers, strings or tuples ({error})"
            ) from None
    for label in counter:
        if _is_missing(label):
            raise _missing(label)
    return np.fromiter(counter.values(), np.int64, len(counter))


def _is_missing(label: object) -> bool:
    # A tuple equals itself even if it holds NaN, but not an equal tuple with another NaN.
    if isinstance(label, (tuple, frozenset)):
        return any(map(_is_missing, label))
    # NaN and NaT differ from themselves, and pandas' NA cannot tell.
    same: object = label == label
    return same is not True and same is not np.True_


def _missing(label: object) -> ValueError:
    return ValueError(
        f"labels must not be missing, as {label} is: leave those customers out, or label them"
    )
