"""Table sizes, checked and tallied into a frequency spectrum."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping, ValuesView
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core, _frames
from crp._seatings import refuse_seating
from crp.laws._formulas import MOST_CUSTOMERS, customers
from crp.restaurant import Restaurant

#: A pass over this many different sizes takes a tenth of a second, in which Ctrl-C must wait.
MOST_SIZES = 4_000_000

_PIECE = 1 << 19

# Sizes below this are counted directly; the rare larger ones are sorted.
_COMMON = 1 << 16


class Spectrum(NamedTuple):
    """``counts[i]`` tables hold ``sizes[i]`` customers each. Sizes rise, and all are above 0."""

    sizes: NDArray[np.int64]
    counts: NDArray[np.int64]


def as_counts(name: str, values: Any, advice: str = "") -> NDArray[np.int64]:
    """A one-dimensional array of counts, or an error that says what to pass instead."""
    if isinstance(values, Mapping):
        raise TypeError(f"{name} must be counts, not a mapping: pass its .values(){advice}")
    if (data := _frames.wrap(values)) is not None:
        # Before the values are read, since a data frame may have a column of names.
        _check_flat(name, data.shape)
        values = _checks.unwrapped(name, data)
    try:
        counts = customers(name, values)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error}: {_remedy(values, advice)}") from None
    if counts.ndim == 0:
        raise ValueError(f"{name} must be a count for each table, such as [{counts}], not {counts}")
    _check_flat(name, counts.shape)
    return counts


def as_sizes(sizes: object, advice: str = "", name: str = "sizes") -> NDArray[np.int64]:
    """`as_counts` for an argument that holds the size of each table."""
    refuse_restaurant(name, sizes)
    counts = as_counts(name, sizes, advice)
    refuse_seating(counts)
    return counts


class Seatings(NamedTuple):
    """Seating i has the sizes ``sizes[starts[i]:stops[i]]``. For a lone one, those have no axis."""

    sizes: NDArray[np.int64]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]

    def histograms(self) -> tuple[Spectrum, Spectrum, Spectrum]:
        """Those of the seatings' customers, of their tables, and of all the sizes."""
        sizes, lengths = tally(self.sizes), np.atleast_1d(self.stops - self.starts)
        starts, tables = np.atleast_1d(self.starts)[lengths > 0], lengths
        if sizes.counts.sum() < len(self.sizes):
            tables = np.add.reduceat(self.sizes > 0, starts)
        return tally(np.add.reduceat(self.sizes, starts)), tally(tables), sizes


def as_seatings(given: Any, name: str) -> Seatings:
    """The sizes of one seating, or of each in a list or in the rows of an array."""
    if (data := _frames.wrap(given)) is not None:
        _check_flat(name, data.shape)
        given = _checks.unwrapped(name, data)
    elif isinstance(given, (Iterator, ValuesView)) and not isinstance(given, Restaurant):
        given = list(given)
    is_array = isinstance(given, np.ndarray)
    is_list = isinstance(given, (list, tuple)) or (is_array and given.ndim == 1)
    # One column is far likelier to be one seating than many seatings of one table.
    if is_array and given.ndim == 2 and given.shape[1] != 1:
        sizes, lengths = as_counts(name, given.ravel()), np.full(len(given), given.shape[1])
    elif is_list and len(given) and np.iterable(given[0]) and not isinstance(given[0], str):
        sizes, lengths = _joined(name, given)
    else:
        sizes = as_sizes(given, name=name)
        check_total(sizes.sum(dtype=np.float64))
        return Seatings(sizes, np.array(0), np.array(len(sizes)))
    check_total(sizes.sum(dtype=np.float64))
    stops = lengths.cumsum()
    if len(lengths):  # They are all of one kind, so the longest speaks for the rest.
        longest = lengths.argmax()
        if lengths[longest] > MOST_SIZES:
            raise ValueError(f"each of several seatings must have at most {MOST_SIZES:,} tables")
        refuse_seating(sizes[stops[longest] - lengths[longest] : stops[longest]])
    return Seatings(sizes, stops - lengths, stops)


def _joined(name: str, rows: Any) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The sizes of many seatings end to end, and how many each has."""
    kinds = set(map(type, rows))
    sizes: Any = None
    if kinds <= {list, tuple}:
        sizes = list(itertools.chain.from_iterable(rows))
    elif kinds == {np.ndarray} and rows[0].ndim == 1:
        with contextlib.suppress(TypeError, ValueError):  # The long way names what is wrong.
            sizes = np.concatenate(rows)
    if sizes is None:
        for row in rows:
            refuse_restaurant(f"each of {name}", row)
        rows = [as_counts(f"each of {name}", row) for row in rows]
        sizes = np.concatenate(rows)
    return as_counts(name, sizes), np.fromiter(map(len, rows), np.int64, len(rows))


def refuse_restaurant(name: str, values: object) -> None:
    """It is iterable, so it would pass for a sequence of tables."""
    if isinstance(values, Restaurant):
        raise TypeError(f"{name} must not be a Restaurant: pass its .sizes as the sizes")


def _check_flat(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) > 1:
        raise ValueError(
            f"{name} must be one count for each table, not an array of shape {shape}: "
            'pass one row or column, such as table["count"] or array[0], or sums over the samples'
        )


def _remedy(values: Any, advice: str) -> str:
    general = f"pass how many customers sit at each table, leaving out any missing count{advice}"
    try:
        numbers = _checks.reals("values", values)
    except (TypeError, ValueError):
        return general
    if np.isnan(numbers).any():
        return "leave out the missing counts, or pass 0 for them"
    if (numbers < 0).any():
        return f"pass the raw counts, with 0 for what was not seen{advice}"
    if (numbers != np.floor(numbers)).any():
        return "pass the raw counts, not proportions or normalised values"
    return general


def check_total(total: float) -> None:
    """Refuse more customers in all than the laws take."""
    if total > MOST_CUSTOMERS:
        raise ValueError(
            f"the tables must hold at most {MOST_CUSTOMERS:,} customers in all, not {total:,.0f}"
        )


def check_different(sizes: int) -> None:
    """Refuse more different sizes than the laws take."""
    if sizes > MOST_SIZES:
        raise ValueError(
            f"the tables must have at most {MOST_SIZES:,} different sizes, not {sizes:,}"
        )


def checked(sizes: NDArray[np.int64], counts: NDArray[np.int64]) -> Spectrum:
    """The spectrum of different, rising sizes, without its zeros and within the limits."""
    used = (sizes > 0) & (counts > 0)
    spectrum = Spectrum(sizes[used], counts[used])
    check_different(len(spectrum.sizes))
    check_total(float(spectrum.sizes.astype(np.float64) @ spectrum.counts))
    return spectrum


def tally(sizes: NDArray[np.int64]) -> Spectrum:
    """The spectrum of tables of these sizes."""
    if len(sizes) < _COMMON:
        return checked(*count_distinct(sizes))
    common = np.zeros(_COMMON + 1, np.int64)
    rare = [sizes[:0]]
    for piece in _core.chunks(len(sizes), _PIECE):
        part = sizes[piece]
        if part.max() >= _COMMON:
            rare.append(part[part >= _COMMON])
            part = np.minimum(part, _COMMON)
        found = np.bincount(part)
        common[: len(found)] += found
    small = np.flatnonzero(common[:_COMMON] > 0)
    large, counts = count_distinct(np.concatenate(rare))
    return checked(np.append(small, large), np.append(common[small], counts))


def count_distinct(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The different numbers, rising, and how often each occurs."""
    return np.unique(values, return_counts=True)
