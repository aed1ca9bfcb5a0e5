"""A restaurant with state: one customer at a time, by the dice roll."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core, _floor, visits
from crp._core import ffi, lib
from crp._seatings import refuse_seating
from crp.handle import Handle, lend
from crp.table import Table

MOST_STEPS = 10**6
MOST_TRACED_VALUES = 2 * 10**8

_SEATED_BETWEEN_PAUSES = 2**17  # some 20 ms at the slowest, with caps and millions of tables

_seat_one = lib.crp_restaurant_seat_one


class Step(NamedTuple):
    """One customer's dice roll, from `Restaurant.trace`."""

    customer: int  #: counting from 1, among those present
    cumulative: NDArray[np.float64]  #: the line before the roll
    roll: float  #: in [0, 1)
    table: int  #: the real table, never 0
    opened: bool  #: whether the roll fell on the notional table


class Restaurant:
    """The Chinese restaurant process, seated one customer at a time.

    With K tables occupied, a table of n customers has weight ``n - discount``. The notional
    table 0 stands for a new table, and has weight ``concentration + discount * K``.

    Parameters
    ----------
    concentration, discount
        ``0 <= discount < 1`` with ``concentration >= -discount``; or a negative discount with
        ``concentration = m * |discount|``, which allows m tables.
    max_tables
        No table opens while this many are occupied.
    capacity
        The seats at every table; or a sequence, for a floor of just those tables.
    rng
        A seed or a NumPy generator. An int below 2**32 gives the same seating everywhere.

    Raises
    ------
    ValueError
        If the parameters are no valid pair, or a cap is below 1.

    See Also
    --------
    partition : A finished seating, faster and without state.

    References
    ----------
    Aldous (1985) describes the process, and Pitman (1995) its two-parameter form.

    Examples
    --------
    >>> r = Restaurant(concentration=1.0, rng=42)
    >>> r.seat(5)
    array([1, 1, 1, 1, 2], dtype=int32)
    >>> r.counts
    array([0, 4, 1])
    """

    def __init__(
        self,
        *,
        concentration: float = 1.0,
        discount: float = 0.0,
        max_tables: int | None = None,
        capacity: ArrayLike | None = None,
        rng: _core.Seed = None,
    ) -> None:
        self._own(_floor.build(_core.process(concentration, discount), max_tables, capacity, rng))

    @classmethod
    def from_sizes(
        cls,
        sizes: ArrayLike,
        *,
        concentration: float = 1.0,
        discount: float = 0.0,
        max_tables: int | None = None,
        capacity: ArrayLike | None = None,
        rng: _core.Seed = None,
    ) -> Self:
        """Make a restaurant whose tables 1, 2, ... are already occupied.

        With ``max_tables=len(sizes)`` it is Pólya's urn.

        Parameters
        ----------
        sizes
            The customers at each table, none of them 0.
        concentration, discount, max_tables, capacity, rng
            As for `Restaurant`.

        Returns
        -------
        Restaurant
            With those tables.

        Raises
        ------
        ValueError
            If the parameters or caps do not allow these tables, or `sizes` is plainly a seating.

        See Also
        --------
        from_labels : Takes the table of each customer.
        """
        process = _core.process(concentration, discount)
        seated = _checks.wholes("sizes", sizes, 1, _floor.UNLIMITED, ndim=1)
        refuse_seating(seated)
        return cls.__new__(cls)._own(_floor.build(process, max_tables, capacity, rng, seated))

    @classmethod
    def from_labels(
        cls,
        tables: ArrayLike,
        *,
        concentration: float = 1.0,
        discount: float = 0.0,
        max_tables: int | None = None,
        capacity: ArrayLike | None = None,
        rng: _core.Seed = None,
    ) -> Self:
        """Make a restaurant in which each customer already sits at a given table.

        Parameters
        ----------
        tables
            The table of each customer, from 1. The numbers are kept, and unused ones are free.
        concentration, discount, max_tables, capacity, rng
            As for `Restaurant`.

        Returns
        -------
        Restaurant
            Whose `counts` is ``np.bincount(tables)``.

        Raises
        ------
        ValueError
            If a number is below 1 or beyond the caps, or the parameters allow fewer tables.

        Examples
        --------
        >>> Restaurant.from_labels([3, 1, 3]).counts
        array([0, 1, 0, 2])
        """
        process, seated = _core.process(concentration, discount), _floor.sizes_of(tables)
        return cls.__new__(cls)._own(_floor.build(process, max_tables, capacity, rng, seated))

    def _own(self, c: _core.CData) -> Self:
        self._c = c
        # cffi lets other threads run during every C call.
        self._lock = threading.RLock()
        return self

    @overload
    def seat(self, n: None = None) -> int: ...
    @overload
    def seat(self, n: float) -> NDArray[np.int32]: ...
    def seat(self, n: float | None = None) -> int | NDArray[np.int32]:
        """Seat customers by the dice roll. How the calls are split never changes the seating.

        Parameters
        ----------
        n
            How many, up to 2**31 - 1. By default one.

        Returns
        -------
        int or ndarray of int32
            The table of the one customer; or, if `n` is given, of each.

        Raises
        ------
        RestaurantFull
            Unless all of them fit. Then nobody is seated.
        ValueError
            If `n` is no whole number within the limit.
        """
        if n is None:
            with self._lock:
                # Where the quick call fails, the long way round raises the reason.
                return _seat_one(self._c) or int(self.seat(1)[0])
        tables = np.empty(_checks.whole("n", n, most=_checks.MOST_SEATED), np.int32)
        first = _core.target(tables)
        with self._lock:
            _core.call(lib.crp_restaurant_prepare, self._c, len(tables))
            for part in _core.chunks(len(tables), _SEATED_BETWEEN_PAUSES):
                count = part.stop - part.start
                _core.call(lib.crp_restaurant_seat, self._c, first + part.start, ffi.NULL, count)
        return tables

    def seat_given(self, log_liks: ArrayLike) -> int:
        """Seat one customer by the tables' weights times their likelihoods: a Gibbs step.

        Parameters
        ----------
        log_liks
            The customer's log-likelihood at each table, indexed like `counts`, so with the new
            table first. ``-inf`` rules a table out. Values at empty or closed tables are ignored.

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

        See Also
        --------
        compiled : The same step for Numba.
        """
        values = _core.source(_checks.reals("log_liks", log_liks, ndim=1))
        table = ffi.new("int64_t *")
        with self._lock:
            _core.call(lib.crp_restaurant_seat_given, self._c, values, len(values), table)
        return int(table[0])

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
        number = _floor.table_number(table)
        with self._lock:
            _core.call(lib.crp_restaurant_seat_at, self._c, number)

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
        table = ffi.new("int64_t *", 0)
        with self._lock:
            _core.call(lib.crp_restaurant_place, self._c, table)
        return int(table[0])

    def leave(self, table: int) -> int:
        """Let one customer leave a table.

        Parameters
        ----------
        table
            Its number.

        Returns
        -------
        int
            How many remain there. At 0, the number is free for a new table.

        Raises
        ------
        ValueError
            If nobody sits there.
        """
        number = _floor.table_number(table)
        with self._lock:
            _core.call(lib.crp_restaurant_leave, self._c, number)
            return int(self._c.tables[number].size)

    def trace(self, n: float = 1) -> list[Step]:
        """Seat customers just as `seat` would, and show the dice.

        Parameters
        ----------
        n
            How many, up to 10**6.

        Returns
        -------
        list of Step
            Each customer's line, roll and table.

        Raises
        ------
        RestaurantFull
            Unless all of them fit. Then nobody is seated.
        ValueError
            If `n` is past its limit, or the lines would hold over 2 * 10**8 values.
        """
        count = _checks.whole("n", n, most=MOST_STEPS)
        table, roll, steps = ffi.new("int32_t *"), ffi.new("double *"), []
        with self._lock:
            c = self._c
            _core.call(lib.crp_restaurant_prepare, c, count)
            width = c.highest + lib.crp_restaurant_forecast(c, count)
            if count * width > MOST_TRACED_VALUES:
                raise ValueError(
                    f"n = {count} would trace lines of up to about {width:.0f} tables, "
                    f"past the limit of {MOST_TRACED_VALUES:,} values in all"
                )
            for _ in range(count):
                line, before = self.cumulative, c.n_tables
                _core.call(lib.crp_restaurant_seat, c, table, roll, 1)
                steps.append(Step(c.n_customers, line, roll[0], table[0], c.n_tables > before))
        return steps

    def serve(self, arrivals: ArrayLike, departures: ArrayLike | None = None) -> visits.Visits:
        """Replay customers' arrival and departure times, in time order, from the present state.

        At a tie departures go first, except a customer's own. Whoever finds no seat is turned away.

        Parameters
        ----------
        arrivals
            The times, as plain numbers in any order.
        departures
            One for each arrival; ``inf`` for a customer who stays. By default everyone stays.

        Returns
        -------
        Visits
            Each customer's table, in the order given.

        Raises
        ------
        ValueError
            If a time is missing, a departure precedes its arrival, or the lengths differ.
        TypeError
            If the times are not numbers. Turn timestamps into seconds or hours first.
        """
        with self._lock:
            return visits.serve(self._c, arrivals, departures)

    @contextlib.contextmanager
    def compiled(self) -> Iterator[Handle]:
        """Lend the restaurant to functions compiled with ``numba.njit``, for a ``with`` block.

        This thread may go on using the restaurant meanwhile, and other threads wait.

        Yields
        ------
        Handle
            An argument for such functions, cached ones too.

        Raises
        ------
        ModuleNotFoundError
            If Numba is not installed.

        Examples
        --------
        >>> import numba
        >>> @numba.njit
        ... def customers_until(handle, n_tables):
        ...     customers = 0
        ...     while handle.n_tables < n_tables:
        ...         handle.seat()
        ...         customers += 1
        ...     return customers
        >>> with Restaurant(rng=42).compiled() as handle:
        ...     customers_until(handle, 2)
        5
        """
        try:
            import crp._numba  # noqa: F401
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"compiled() needs Numba ({error}): pip install 'crp-sampler[numba]'",
                name=error.name,
            ) from None
        with self._lock, lend(self._c) as handle:
            yield handle

    def set_parameters(
        self, *, concentration: float | None = None, discount: float | None = None
    ) -> None:
        """Change both parameters at once, so that only the new pair need be valid.

        Parameters
        ----------
        concentration, discount
            The new values. One that is left out stays as it is.

        Raises
        ------
        ValueError
            If they are no valid pair, or allow fewer tables than are occupied. Neither changes.
        """
        with self._lock:
            self._set_process(
                self.concentration if concentration is None else concentration,
                self.discount if discount is None else discount,
            )

    def _set_process(self, concentration: float, discount: float) -> None:
        _core.call(lib.crp_restaurant_set_process, self._c, _core.process(concentration, discount))

    def reseed(self, rng: _core.Seed = None) -> None:
        """Roll from now on as a new restaurant with this `rng` would. Everyone stays seated.

        A copy, or a forked process, inherits the generator and repeats the original's rolls until
        it is reseeded.

        Parameters
        ----------
        rng
            A seed or a NumPy generator. By default, fresh randomness from the system.

        Raises
        ------
        TypeError, ValueError
            If `rng` is neither.
        """
        twister = _core.twister(rng)
        with self._lock:
            self._c.twister = twister[0]

    @property
    def n_customers(self) -> int:
        """How many customers are present."""
        with self._lock:
            return int(self._c.n_customers)

    @property
    def n_tables(self) -> int:
        """How many tables are occupied."""
        with self._lock:
            return int(self._c.n_tables)

    @property
    def concentration(self) -> float:
        """The concentration. Setting it is as `set_parameters` with that alone."""
        return float(self._c.process.concentration)

    @concentration.setter
    def concentration(self, value: float) -> None:
        with self._lock:
            self._set_process(value, self.discount)

    @property
    def discount(self) -> float:
        """The discount. Setting it is as `set_parameters` with that alone."""
        return float(self._c.process.discount)

    @discount.setter
    def discount(self, value: float) -> None:
        with self._lock:
            self._set_process(self.concentration, value)

    @property
    def max_tables(self) -> int | None:
        """The most tables that may be occupied, or None. To stop new ones, close `notional`."""
        most: int = self._c.max_tables
        return None if most == lib.CRP_MOST_TABLES else most

    @property
    def capacity(self) -> int | None:
        """The one capacity given for all tables, or None. Set a table's own on ``r[k]``."""
        return _floor.capacity_shown(self._c.capacity)

    @property
    def counts(self) -> NDArray[np.int64]:
        """The customers at each table number up to the highest in use; ``counts[0]`` is 0."""
        with self._lock:
            counts = np.empty(self._c.highest + 1, np.int64)
            lib.crp_restaurant_read(self._c, _core.target(counts), ffi.NULL, ffi.NULL, len(counts))
        return counts

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The customers at each occupied table, in order of number."""
        counts = self.counts
        return counts[counts > 0]

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """The next customer's chances, indexed like `counts`; all 0 in a full restaurant."""
        return self._by_table(lib.crp_restaurant_probabilities)

    @property
    def cumulative(self) -> NDArray[np.float64]:
        """The running sum of `probabilities`: the line that the dice are rolled on."""
        return self._by_table(lib.crp_restaurant_cumulative)

    def _by_table(self, fill: Callable[..., None]) -> NDArray[np.float64]:
        with self._lock:
            values = np.empty(self._c.highest + 1)
            fill(self._c, _core.target(values), len(values))
        return values

    @property
    def notional(self) -> Table:
        """The notional table 0, which stands for a new table."""
        return Table(self, 0)

    def __getitem__(self, table: int) -> Table:
        """The table of that number. One that has never been used is an `IndexError`."""
        view = Table(self, _floor.table_number(table))
        view._c()
        return view

    def __iter__(self) -> Iterator[Table]:
        """The occupied tables."""
        return (Table(self, number) for number in np.flatnonzero(self.counts).tolist())

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return _floor.save(self._c) | _core.save_extras(self, ("_c", "_lock"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._own(_floor.load(state))
        vars(self).update(state.get("extras", {}))

    def __repr__(self) -> str:
        with self._lock:
            c, sizes = self._c, self.sizes
            facts = [f"concentration={self.concentration:g}", f"discount={self.discount:g}"]
            caps = {"max_tables": self.max_tables, "capacity": self.capacity}
            facts += [f"{name}={cap}" for name, cap in caps.items() if cap]
            shown = ", ".join(map(str, sizes[:8])) + (", ..." if len(sizes) > 8 else "")
            facts += [f"n_customers={c.n_customers}", f"n_tables={c.n_tables}", f"sizes=[{shown}]"]
        return f"<Restaurant: {', '.join(facts)}>"
