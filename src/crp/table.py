"""A view of one table in a restaurant."""

from __future__ import annotations

import crp
from crp import _core, _floor
from crp._core import lib


class Table:
    """A live view of one table number, from ``restaurant[number]`` or ``restaurant.notional``.

    It follows the number: after its table empties, it shows the next one to open there.

    Parameters
    ----------
    restaurant
        Where the table stands.
    number
        Its number; 0 for the notional table.

    Examples
    --------
    >>> import crp
    >>> r = crp.Restaurant.from_sizes([3, 1])
    >>> r[1]
    <Table 1: size 3, probability 0.6>
    >>> r[1].close()
    >>> r.notional
    <Table 0 (notional): probability 0.5>
    """

    __slots__ = ("_number", "_restaurant")

    def __init__(self, restaurant: crp.Restaurant, number: int) -> None:
        self._restaurant = restaurant
        self._number = number

    def _c(self) -> _core.CData:
        c = self._restaurant._c
        _core.call(lib.crp_restaurant_check_known, c, self._number)
        return c

    @property
    def number(self) -> int:
        """Its number; 0 is the notional table."""
        return self._number

    @property
    def size(self) -> int:
        """How many customers sit there."""
        with self._restaurant._lock:
            return int(self._c().tables[self._number].size)

    @property
    def probability(self) -> float:
        """The chance that the next customer picks it."""
        with self._restaurant._lock:
            return float(lib.crp_restaurant_probability(self._c(), self._number))

    @property
    def is_open(self) -> bool:
        """Whether it can take a customer: it is not empty, full or closed by hand.

        The notional table is open while it is not closed by hand and another table is allowed.
        """
        with self._restaurant._lock:
            return bool(lib.crp_restaurant_is_open(self._c(), self._number))

    @property
    def capacity(self) -> int | None:
        """The most that it holds, or None.

        It can be set, and then stays with the number. A capacity below the table's size, or for the
        notional table, is a `ValueError`.
        """
        with self._restaurant._lock:
            return _floor.capacity_shown(self._c().tables[self._number].capacity)

    @capacity.setter
    def capacity(self, capacity: int | None) -> None:
        seats = _floor.capacity_from(capacity)
        with self._restaurant._lock:
            _core.call(lib.crp_restaurant_set_capacity, self._c(), self._number, seats)

    def close(self) -> None:
        """Give it weight 0, until it is reopened or its last customer leaves.

        Raises
        ------
        ValueError
            If nobody sits there, unless it is the notional table.
        """
        with self._restaurant._lock:
            _core.call(lib.crp_restaurant_set_closed, self._c(), self._number, True)

    def reopen(self) -> None:
        """Undo `close`. Caps still hold.

        Raises
        ------
        ValueError
            If nobody sits there, unless it is the notional table.
        """
        with self._restaurant._lock:
            _core.call(lib.crp_restaurant_set_closed, self._c(), self._number, False)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        return self._restaurant is other._restaurant and self._number == other._number

    def __hash__(self) -> int:
        return hash((self._restaurant, self._number))

    def __repr__(self) -> str:
        odds = f"probability {self.probability:.4g}" if self.is_open else "closed"
        if self._number == 0:
            return f"<Table 0 (notional): {odds}>"
        seats = "" if self.capacity is None else f" of {self.capacity}"
        return f"<Table {self._number}: size {self.size}{seats}, {odds if self.size else 'empty'}>"
