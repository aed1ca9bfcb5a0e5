"""A restaurant lent to compiled code. `_numba` teaches Numba the same methods."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from numpy.typing import ArrayLike

from crp import _checks, _core, _floor
from crp._core import ffi, lib

# Compiled code can keep a loan's address for ever, in a generator, say. So none is ever freed.
_spare_loans: list[_core.CData] = []


class Handle:
    """What `Restaurant.compiled` gives: a restaurant for functions compiled with Numba.

    Each method does what the restaurant's own does, roll for roll, and raises the same errors. They
    work in plain Python too, so a function can be debugged uncompiled. Outside its ``with`` block,
    or on another thread, each raises `ValueError`.
    """

    def __init__(self, loan: _core.CData) -> None:
        self._loan = loan
        self._address = int(ffi.cast("intptr_t", loan))
        self._serial: int = loan.serial

    def _ask(self, request: int, number: int = 0, log_liks: _core.CData = ffi.NULL) -> int:
        answer = ffi.new("int64_t *")
        _core.call(lib.crp_handle_ask, self._loan, self._serial, request, number, log_liks, answer)
        return int(answer[0])

    def seat(self) -> int:
        """Seat one customer by the dice roll.

        Returns
        -------
        int
            The table.

        Raises
        ------
        RestaurantFull
            If no seat is left.
        """
        return self._ask(lib.CRP_ASK_SEAT)

    def seat_given(self, log_liks: ArrayLike) -> int:
        """Seat one customer by weights times likelihoods, as `Restaurant.seat_given` does.

        Parameters
        ----------
        log_liks
            `width` values, the new table's first. In compiled code it must be a one-dimensional
            array, and contiguous float64 is read without a copy.

        Returns
        -------
        int
            The table.

        Raises
        ------
        ValueError
            If the length is wrong, an open table has NaN or ``inf``, or all have ``-inf``.
        RestaurantFull
            If no seat is left.
        """
        values = _core.source(_checks.reals("log_liks", log_liks, ndim=1))
        return self._ask(lib.CRP_ASK_SEAT_GIVEN, len(values), values)

    def seat_at(self, table: int) -> None:
        """Seat one customer at an occupied table, without a roll.

        Parameters
        ----------
        table
            Its number.

        Raises
        ------
        ValueError
            If nobody sits there.
        RestaurantFull
            If it is full or closed.
        """
        self._ask(lib.CRP_ASK_SEAT_AT, _floor.table_number(table))

    def open_table(self) -> int:
        """Seat one customer at a new table, without a roll.

        Returns
        -------
        int
            Its number, the lowest that is free.

        Raises
        ------
        RestaurantFull
            If no table may open.
        """
        return self._ask(lib.CRP_ASK_OPEN_TABLE)

    def leave(self, table: int) -> int:
        """Let one customer leave a table.

        Parameters
        ----------
        table
            Its number.

        Returns
        -------
        int
            How many remain there.

        Raises
        ------
        ValueError
            If nobody sits there.
        """
        return self._ask(lib.CRP_ASK_LEAVE, _floor.table_number(table))

    def size(self, table: int) -> int:
        """Count the customers at a table.

        Parameters
        ----------
        table
            Its number. Any below `width` is valid.

        Returns
        -------
        int
            0 for an empty table, and for the notional one.

        Raises
        ------
        IndexError
            If no table has ever had that number.
        """
        return self._ask(lib.CRP_ASK_SIZE, _floor.table_number(table))

    @property
    def n_tables(self) -> int:
        """How many tables are occupied."""
        return self._ask(lib.CRP_ASK_N_TABLES)

    @property
    def width(self) -> int:
        """The length of `Restaurant.counts`: one more than the highest number in use."""
        return self._ask(lib.CRP_ASK_WIDTH)

    def __reduce__(self) -> str:
        raise TypeError("a handle must stay in its block: copy or send the Restaurant instead")


@contextlib.contextmanager
def lend(c: _core.CData) -> Iterator[Handle]:
    """A handle on a ``crp_restaurant *`` whose lock is held."""
    try:
        loan = _spare_loans.pop()
    except IndexError:
        loan = ffi.new("crp_loan *")
    try:
        lib.crp_loan_begin(loan, c)
        yield Handle(loan)
    finally:
        lib.crp_loan_end(loan)
        _spare_loans.append(loan)
