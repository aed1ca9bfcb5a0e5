"""One Markov chain: the border with the C sampler."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from crp import _core
from crp._chains import Monitor
from crp._core import ffi, lib
from crp.mixture._families import Family, State
from crp.mixture._types import Codes, Floats, Labels, blocks


@dataclass(frozen=True)
class Position:
    """A chain between two legs of its run, as plain data that can travel to another process."""

    twister: tuple[list[int], int]
    concentration: float
    discount: float
    labels: Codes | None = None
    states: list[State] | None = None


class Chain:
    """A seating of the families' rows, at tables numbered from 1."""

    def __init__(self, families: Sequence[Family], start: Position, monitor: Monitor) -> None:
        self.families = families
        self.process = _core.process(start.concentration, start.discount)
        self.twister = _core.load_twister(start.twister)
        self.labels = np.zeros(len(families[0].rows), np.int32)
        self.monitor = monitor
        # C works in place, and what came from another process may be read-only.
        self.states = [
            {name: np.array(value) if np.ndim(value) else value for name, value in state.items()}
            for state in start.states or [family.start() for family in families]
        ]
        # C borrows all of these, so they must live as long as the chain.
        attached = [f.attach(s, self.twister) for f, s in zip(families, self.states, strict=True)]
        self._groups, self.models, self._loans = zip(*attached, strict=True)
        self._lent = ffi.new("crp_group *[]", self._groups), _core.target(self.labels)
        made = ffi.new("crp_seating **")
        groups, labels = self._lent
        _core.call(
            lib.crp_seating_new,
            *(made, groups, len(groups), labels, len(labels), self.process, self.twister),
        )
        self._seating = ffi.gc(made[0], lib.crp_seating_free)
        self.n_seated = 0
        if start.labels is not None:
            self.seat(start.labels)

    def position(self) -> Position:
        states = [
            {name: value if np.ndim(value) else getattr(model, name) for name, value in s.items()}
            for s, model in zip(self.states, self.models, strict=True)
        ]
        process, twister = self.process, _core.save_twister(self.twister)
        return Position(twister, process.concentration, process.discount, self.labels, states)

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        self.monitor.call(function, self._seating, *arguments)

    def _count(self, n_rows: int) -> None:
        self._call(lib.crp_seating_count, n_rows)
        self.n_seated = n_rows

    @property
    def n_tables(self) -> int:
        return int(lib.crp_seating_tables(self._seating))

    def seat(self, labels: Labels) -> None:
        """Seat the first rows at these tables, and count them afresh."""
        self.labels[: len(labels)] = labels
        self._count(len(labels))

    def run(
        self,
        iterations: int,
        *,
        proposals: int = 0,
        sweep: bool = True,
        learn_shared: bool = True,
        learn_concentration: bool = False,
    ) -> None:
        """Iterate the exact moves."""
        moves = ffi.new("crp_moves *", [proposals, sweep, learn_shared, learn_concentration])
        self._call(lib.crp_chain_run, moves, iterations)

    def scatter(self, n_rows: int, tables: int, rounds: int) -> None:
        """Seat the first rows by k-means, and set what the tables share to suit that."""
        self._call(lib.crp_search_seed, n_rows, tables)
        self._count(n_rows)
        for _ in range(rounds):
            self._call(lib.crp_search_nearest)
            self._count(n_rows)
        self.guess()

    def guess(self) -> None:
        self._call(lib.crp_search_guess)
        self._count(self.n_seated)

    def admit(self, n_rows: int) -> None:
        self._call(lib.crp_search_admit, n_rows)
        self._count(n_rows)

    def merge(self) -> None:
        self._call(lib.crp_search_merge)

    def split(self, largest: int, most_doubt: float = math.inf) -> None:
        self._call(lib.crp_search_split, largest, most_doubt)

    def summaries(self) -> list[Floats]:
        """For each family, a line for each table: the predictive distribution of a new row."""
        lengths = map(lib.crp_group_summary_length, self._groups)
        summaries = [np.empty((self.n_tables, length)) for length in lengths]
        for g, lines in enumerate(summaries):
            for table, line in enumerate(lines, 1):
                self.monitor.advance()
                lib.crp_seating_summarise(self._seating, g, table, _core.target(line))
        return summaries

    def predict(self, table: int, rows: Codes, held: bool) -> Floats:
        """The log predictive density of these rows at a table, which may hold them all."""
        scores = np.empty(len(rows))
        for block in blocks(len(rows), sum(family.cost for family in self.families) // 64):
            self.monitor.advance()
            given, out = _core.source(rows[block]), _core.target(scores[block])
            lib.crp_seating_predict(self._seating, table, given, len(given), held, out)
        return scores
