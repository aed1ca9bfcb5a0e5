"""A restaurant's C state: built from a user's arguments, saved, and loaded again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core
from crp._core import CData, ffi, lib

FORMAT = 1
UNLIMITED: int = lib.CRP_MOST_CUSTOMERS

# Every number up to the highest takes memory, used or not.
MOST_GAPS = 10**7

_NOBODY = np.zeros(0, np.int64)


def table_number(table: object) -> int:
    """Any whole number. C says whether there is such a table."""
    return _checks.whole("table", table, least=-_checks.INT64_MAX)


def capacity_from(value: object) -> int:
    return UNLIMITED if value is None else _checks.whole("capacity", value, 1, UNLIMITED)


def capacity_shown(capacity: int) -> int | None:
    return None if capacity == UNLIMITED else capacity


def sizes_of(tables: object) -> NDArray[np.int64]:
    """The customers at tables 1, 2, ..., from the table of each."""
    numbers = _checks.wholes("tables", tables, -_checks.INT64_MAX, ndim=1)
    if numbers.min(initial=1) < 1:
        raise ValueError(
            f"tables must be numbered from 1, not {numbers.min()}: add 1 to labels that count from "
            "0, and drop any that stand for no table"
        )
    if (highest := int(numbers.max(initial=0))) > len(numbers) + MOST_GAPS:
        raise ValueError(
            f"tables run to number {highest:,}, past the limit of {MOST_GAPS:,} more than "
            "there are customers: renumber them with np.unique(tables, return_inverse=True)[1] + 1"
        )
    counts = np.zeros(highest + 1, np.int64)
    for part in _core.chunks(len(numbers), 2**20):
        np.add.at(counts, numbers[part], 1)
    return counts[1:]


def _empty(process: CData, max_tables: int, capacity: int, twister: CData) -> CData:
    c = _core.owned("crp_restaurant", lib.crp_restaurant_free)
    _core.call(lib.crp_restaurant_init, c, process, max_tables, capacity)
    c.twister = twister[0]
    return c


def _furnish(c: CData, sizes: NDArray[np.int64], capacities: NDArray[np.int64] | None) -> None:
    # Some spare room saves moving a large array for the first table that opens.
    _core.call(lib.crp_restaurant_allocate, c, len(sizes) + len(sizes) // 20)
    for part in _core.chunks(len(sizes), 2**14):
        seats = ffi.NULL if capacities is None else _core.source(capacities[part])
        count = part.stop - part.start
        _core.call(lib.crp_restaurant_furnish, c, _core.source(sizes[part]), seats, count)


def build(
    process: CData,
    max_tables: object,
    capacity: object,
    rng: _core.Seed,
    seated: NDArray[np.int64] = _NOBODY,
) -> CData:
    """A ``crp_restaurant *`` from a user's arguments, with `seated` at tables 1, 2, ..."""
    most = lib.CRP_MOST_TABLES
    if max_tables is not None:
        most = _checks.whole("max_tables", max_tables, 1, most)
    if isinstance(capacity, Iterable) and getattr(capacity, "ndim", 1) > 0:
        each, plan = UNLIMITED, _checks.wholes("capacity", capacity, 1, UNLIMITED, ndim=1)[:most]
        if len(plan) == 0:
            raise ValueError("capacity must list at least one table, not []")
        most = len(plan)
    else:
        each, plan = capacity_from(capacity), None
    if len(seated) > most:
        raise ValueError(
            f"the tables run to number {len(seated)}, but max_tables and capacity allow only {most}"
        )
    c = _empty(process, most, each, _core.twister(rng))
    if plan is not None:
        _furnish(c, np.concatenate([seated, np.zeros(most - len(seated), np.int64)]), plan)
    elif len(seated):
        _furnish(c, seated, None)
    return c


def save(c: CData) -> dict[str, Any]:
    """Everything that decides the restaurant's future. The line is rebuilt from the tables."""
    n = c.known + 1
    sizes, capacities, closed = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, bool)
    lib.crp_restaurant_read(c, *map(_core.target, (sizes, capacities, closed)), n)
    return {
        "format": FORMAT,
        "concentration": c.process.concentration,
        "discount": c.process.discount,
        "max_tables": c.max_tables,
        "capacity": c.capacity,
        "sizes": sizes[1:],
        "capacities": capacities[1:],
        "closed": np.flatnonzero(closed),
        "generator": _core.save_twister(c.twister),
    }


def load(state: object) -> CData:
    """The restaurant that `save` saw."""
    with _checks.loading("Restaurant", state, FORMAT) as saved:
        sizes = _checks.wholes("sizes", saved["sizes"], 0, UNLIMITED, ndim=1)
        capacities = _checks.wholes("capacities", saved["capacities"], 1, UNLIMITED, ndim=1)
        if len(sizes) != len(capacities):
            raise ValueError(f"it has {len(sizes)} sizes and {len(capacities)} capacities")
        c = _empty(
            _core.process(saved["concentration"], saved["discount"]),
            _checks.whole("max_tables", saved["max_tables"], 1, lib.CRP_MOST_TABLES),
            capacity_from(saved["capacity"]),
            _core.load_twister(saved["generator"]),
        )
        _furnish(c, sizes, capacities)
        for table in _checks.wholes("closed", saved["closed"], ndim=1).tolist():
            _core.call(lib.crp_restaurant_set_closed, c, table, True)
        return c
