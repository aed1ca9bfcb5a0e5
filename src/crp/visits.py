"""Customers who come and go: NumPy orders the events, and C seats them."""

from __future__ import annotations

import dataclasses
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core
from crp._core import ffi, lib

FORMAT = 1
MOST_VISITS = 2 * 10**8

# What each crp_event does to the numbers of customers and of tables.
_CHANGES = np.zeros((2, 5), np.int64)
_CHANGES[:, lib.CRP_JOINED] = 1, 0
_CHANGES[:, lib.CRP_OPENED] = 1, 1
_CHANGES[:, lib.CRP_LEFT] = -1, 0
_CHANGES[:, lib.CRP_EMPTIED] = -1, -1


@dataclasses.dataclass(eq=False, repr=False)
class Visits:
    """What `Restaurant.serve` did with each customer, in the order in which they were given.

    Attributes
    ----------
    arrivals, departures
        The times; ``inf`` for a customer who stays.
    tables
        The table of each, or 0 for one who was turned away.
    opened
        Whether each opened that table.

    Examples
    --------
    >>> import crp
    >>> visits = crp.Restaurant(capacity=[1]).serve([0, 1, 2], [2, 3, 4])
    >>> visits.tables
    array([1, 0, 1], dtype=int32)
    >>> times, customers, tables = visits.occupancy()
    >>> times, customers
    (array([0., 1., 2., 2., 4.]), array([1, 1, 0, 1, 0]))
    """

    arrivals: NDArray[np.float64]
    departures: NDArray[np.float64]
    tables: NDArray[np.int32]
    opened: NDArray[np.bool_]
    _events: NDArray[np.uint8]  # each crp_event, in time order
    _start: tuple[int, int]  # the customers and tables before the first

    def columns(self) -> dict[str, NDArray[np.float64 | np.int32 | np.bool_]]:
        """The four arrays by name, from which any library makes a frame with a row for each visit.

        Returns
        -------
        dict
            `arrivals`, `departures`, `tables` and `opened`. They are not copies.

        Examples
        --------
        >>> import crp, pandas as pd
        >>> pd.DataFrame(crp.Restaurant(capacity=[1]).serve([0, 1], [2, 3]).columns())
           arrivals  departures  tables  opened
        0       0.0         2.0       1    True
        1       1.0         3.0       0   False
        """
        names = ("arrivals", "departures", "tables", "opened")
        return {name: getattr(self, name) for name in names}

    def occupancy(self) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64]]:
        """The time of each event, and the customers and occupied tables just after it.

        Every arrival is an event, and so is the departure of each customer who was seated.

        Returns
        -------
        times : ndarray of float64
            In order, with one entry for each of the events at a tie.
        customers, tables : ndarray of int64
            Both include those from before the call of `Restaurant.serve`.
        """

        def running(row: int) -> NDArray[np.int64]:
            totals, last = np.empty(len(self._events), np.int64), self._start[row]
            for part in _core.chunks(len(totals), 2**16):
                totals[part] = last + _CHANGES[row].take(self._events[part]).cumsum()
                last = totals[part.stop - 1]
            return totals

        times = np.concatenate([self.arrivals, self.departures[self.tables > 0]])
        times.sort()
        return times[: len(self._events)], running(0), running(1)

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT} | {name.lstrip("_"): value for name, value in vars(self).items()}

    def __setstate__(self, state: object) -> None:
        with _checks.loading("Visits", state, FORMAT) as saved:
            self.arrivals, self.departures = _checked(saved["arrivals"], saved["departures"])
            self.tables = _checks.wholes("tables", saved["tables"], ndim=1).astype(np.int32)
            self.opened = np.asarray(saved["opened"], bool)
            if not self.arrivals.shape == self.tables.shape == self.opened.shape:
                raise ValueError("its arrays differ in length")
            events = _checks.wholes("events", saved["events"], most=lib.CRP_EMPTIED, ndim=1)
            self._events = events.astype(np.uint8)
            customers, tables = _checks.wholes("start", saved["start"], ndim=1).tolist()
            self._start = customers, tables

    def __len__(self) -> int:
        return len(self.tables)

    def __repr__(self) -> str:
        seated = np.count_nonzero(self.tables)
        return f"<Visits: {len(self)} arrived, {seated} seated, {len(self) - seated} turned away>"


def _times(name: str, values: object) -> NDArray[np.float64]:
    given = _checks.numeric(name, values, ndim=1)
    if given.dtype.kind != "f" and given.size and max(-int(given.min()), given.max()) > 2**53:
        raise ValueError(
            f"{name} must be at most 2**53 if they are integers, or rounding could reorder them: "
            "subtract the earliest time, or use a coarser unit"
        )
    return given.astype(np.float64)


def _checked(
    arrivals: object, departures: object
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Copies of the times, which nobody else can change while C reads them."""
    come = _times("arrivals", arrivals)
    if np.count_nonzero(np.isfinite(come)) < len(come):
        i = np.isfinite(come).argmin()
        raise ValueError(f"arrivals must be finite, but arrivals[{i}] is {come[i]}")
    if departures is None:
        return come, np.full(len(come), np.inf)
    go = _times("departures", departures)
    if len(go) != len(come):
        raise ValueError(f"departures must have {len(come)} times, one an arrival, not {len(go)}")
    if np.count_nonzero(go >= come) < len(go):
        i = (go >= come).argmin()
        raise ValueError(
            f"departures[{i}] must be no earlier than its arrival at {come[i]}, "
            f"or inf for a customer who stays, not {go[i]}"
        )
    return come, go


def _order(times: NDArray[np.float64]) -> _core.CData:
    """A stable argsort for C, so that ties fall alike on every machine; NULL if it is in order."""
    if (times[1:] >= times[:-1]).all():
        return ffi.NULL
    order = np.arange(len(times))
    # NumPy sorts values several times as fast as it argsorts them. Floats from 0 up are in the
    # order of their bits, so sort those, with the index written over the lowest.
    index_bits = 2 ** len(times).bit_length() - 1
    with np.errstate(over="ignore"):
        keys = (times - times.min()).view(np.int64)
    keys &= _checks.INT64_MAX ^ index_bits
    keys |= order
    keys.sort()
    np.bitwise_and(keys, index_bits, out=order)
    # Only times that differ in the lost bits alone can be out of order.
    keys |= index_bits
    same = np.flatnonzero(keys[1:] == keys[:-1])
    if len(same):
        close = np.zeros(len(times), bool)
        close[same] = close[same + 1] = True
        suspects = order[close]
        order[close] = suspects[times[suspects].argsort(stable=True)]
    return _core.source(order)


def serve(c: _core.CData, arrivals: object, departures: object) -> Visits:
    """`Restaurant.serve`, for a ``crp_restaurant *`` whose lock is held."""
    count = operator.length_hint(arrivals) if np.iterable(arrivals) else 0
    _checks.whole("the number of arrivals", count, most=MOST_VISITS)
    come, go = _checked(arrivals, departures)
    start, n = (c.n_customers, c.n_tables), len(come)
    tables, opened, events = np.zeros(n, np.int32), np.zeros(n, bool), np.empty(2 * n, np.uint8)
    buffers = {
        "arrivals": _core.source(come),
        "departures": _core.source(go),
        "by_arrival": _order(come),
        "by_departure": _order(go),
        "tables": _core.target(tables),
        "opened": _core.target(opened),
        "events": _core.target(events),
    }
    service = ffi.new("crp_service *", {"n": n, **buffers})
    _core.call(lib.crp_serve, c, service)
    return Visits(come, go, tables, opened, events[: service.n_events], start)
