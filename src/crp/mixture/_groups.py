"""Groups of columns in a fitted model: how each is encoded, and what it does with the summaries
that its family wrote for the tables. The C headers in csrc/families give their form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.linalg import lapack

from crp import _core
from crp._core import CData, ffi, lib
from crp.mixture._categories import Variable
from crp.mixture._numbers import FARTHEST, Units
from crp.mixture._types import Codes, Floats, Indices

#: In standard deviations, the farthest row whose density C can work out without overflow.
HORIZON = 1e25

#: The numbers at a table not yet seen follow Student's t with these degrees and this scale. The
#: sampler's flat prior has no density of its own to offer.
UNSEEN_DEGREES, UNSEEN_SCALE = 2.0, 5.0

#: A table with less than this share of a row has no say in filling its gaps.
LEAST_SHARE = 1e-3

#: Among more levels than this, the prior's share of a table is large, and pairs levels with rows
#: that they never go with. So a table's draws keep to the levels that it has seen.
MANY_LEVELS = 10


class Group(Protocol):
    @property
    def columns(self) -> Indices: ...

    def encode(self, values: Floats, farthest: float) -> Any:
        """These columns of some rows, as the family takes them."""

    def unseen(self) -> Floats:
        """The summary of a table not yet seen."""

    def add_log_density(self, summaries: Floats, rows: Any, scores: Floats) -> None:
        """Add each encoded row's log density at each table to `scores`, a line a table."""

    def log_shared(self, values: Floats) -> Floats | float:
        """What each row's log density has on top of that, alike at all tables."""

    def log_slope(self, values: Floats) -> Floats | float:
        """What turns their sum into a density in the data's units."""

    def fill(self, summaries: Floats, shares: Floats, values: Floats) -> None:
        """Fill the gaps, given each table's share of each row."""

    def sample(
        self, summaries: Floats, counts: Indices, rng: np.random.Generator, values: Floats
    ) -> None:
        """Fill these columns with so many draws from each table in turn."""


@dataclass(frozen=True)
class Numbers:
    columns: Indices
    units: Units
    width: int
    #: For each column whose commonest value was spread: that value, and the quantiles of the column
    #: in standard units with the noise and without. They take the noise out of a draw again.
    atoms: dict[int, tuple[float, Floats, Floats]]

    def encode(self, values: Floats, farthest: float) -> Floats:
        whole = len(self.columns) == values.shape[1]
        return self.units.encode(values if whole else values[:, self.columns], farthest)

    def sharpened(self, rows: Floats) -> Floats:
        """Draws in the data's units, with each column's commonest value as common as it was."""
        for j, (_, noisy, sharp) in self.atoms.items():
            rows[:, j] = np.interp(rows[:, j], noisy, sharp)
        values = self.units.decode(rows)
        for j, (atom, _, _) in self.atoms.items():
            at_atom = rows[:, j] == self.units.take(np.array([j])).encode(np.array([[atom]]))[0]
            values[at_atom, j] = atom
        return values

    def summary(self, degrees: float, centre: Floats, root: Floats) -> Floats:
        return np.concatenate([[degrees], centre, root.ravel()])

    def unseen(self) -> Floats:
        d, width = len(self.columns), self.width
        root = np.tile(np.eye(width), (d // width, 1)) / UNSEEN_SCALE / np.sqrt(UNSEEN_DEGREES)
        return self.summary(UNSEEN_DEGREES, np.zeros(d), root)

    def _students(self, summaries: CData, count: int) -> CData:
        return ffi.new("crp_students *", [len(self.columns), self.width, count, summaries])

    def add_log_density(self, summaries: Floats, rows: Floats, scores: Floats) -> None:
        lent = _core.source(summaries)
        students, out = self._students(lent, len(summaries)), _core.target(scores)
        _core.call(
            lib.crp_students_predict,
            students,
            _core.source(rows),
            len(rows),
            out,
            lib.crp_cpu_path(),
        )

    def log_shared(self, values: Floats) -> float:
        return 0.0

    def log_slope(self, values: Floats) -> Floats:
        return self.units.log_slope(values[:, self.columns])

    def fill(self, summaries: Floats, shares: Floats, values: Floats) -> None:
        rows = self.encode(values, FARTHEST)
        gaps = np.isnan(rows)
        least = np.where(gaps.any(axis=1), LEAST_SHARE * shares.max(axis=0), np.inf)
        total, weight = np.zeros(rows.shape), np.zeros(len(rows))
        for summary, share in zip(summaries, shares, strict=True):
            if len(members := np.flatnonzero(share >= least)):
                lent, filled = _core.source(summary), rows.take(members, axis=0)
                students = self._students(lent, 1)
                _core.call(lib.crp_students_fill, students, _core.target(filled), len(filled))
                total[members] += share[members, None] * filled
                weight[members] += share[members]
        expected = self.units.decode(total / np.maximum(weight, 1e-300)[:, None])
        values[:, self.columns] = np.where(gaps, expected, values[:, self.columns])

    def sample(
        self, summaries: Floats, counts: Indices, rng: np.random.Generator, values: Floats
    ) -> None:
        d = len(self.columns)
        degrees, centres, roots = summaries[:, :1], summaries[:, 1 : 1 + d], summaries[:, 1 + d :]
        rows = rng.standard_normal((len(values), d))
        rows /= np.sqrt(rng.chisquare(degrees.repeat(counts, axis=0), (len(rows), d // self.width)))
        if self.width == 1:
            rows /= roots.repeat(counts, axis=0)
        else:
            ends = counts.cumsum()
            for table in np.flatnonzero(counts):
                own = slice(ends[table] - counts[table], ends[table])
                rows[own] = rows[own] @ lapack.dtrtri(roots[table].reshape(d, d).T)[0]
        rows += centres.repeat(counts, axis=0)
        values[:, self.columns] = self.sharpened(rows)


def _seen(chances: Floats) -> Floats:
    """Each table's chances of many levels, without the prior's share."""
    if chances.shape[1] <= MANY_LEVELS:
        return chances
    # If a table lacks a level, that has the prior's share alone, and the rest have multiples of it.
    counts = chances / chances.min(axis=1, keepdims=True) - 1
    lacks = (np.abs(counts - counts.round()) < 1e-6).all(axis=1) & counts.any(axis=1)
    kept = np.where(lacks[:, None], counts, chances)
    return np.asarray(kept / kept.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Categories:
    variables: list[Variable]

    @property
    def columns(self) -> Indices:
        return np.concatenate([np.empty(0, np.intp), *(v.columns for v in self.variables)])

    @property
    def levels(self) -> Codes:
        return np.array([len(variable.levels) for variable in self.variables], np.int32)

    def split(self, summaries: Floats) -> list[Floats]:
        """For each variable, the probability of each level at each table."""
        return np.split(summaries, self.levels.cumsum(), axis=-1)[:-1]

    def encode(self, values: Floats, farthest: float = HORIZON) -> Codes:
        rows = np.empty((len(values), len(self.variables)), np.int32)
        for j, variable in enumerate(self.variables):
            rows[:, j] = variable.encode(values)
        return rows

    def unseen(self) -> Floats:
        return np.asarray(np.repeat(1 / self.levels, self.levels), np.float64)

    def add_log_density(self, summaries: Floats, rows: Codes, scores: Floats) -> None:
        # A gap looks up the last line, which is 0.
        logs = np.vstack([np.log(summaries.T), np.zeros(len(summaries))])
        places = np.where(rows < 0, -1, rows + self.levels.cumsum() - self.levels)
        total = np.zeros(scores.T.shape)
        for column in places.T:
            total += logs.take(column, axis=0)
        scores += total.T

    def log_shared(self, values: Floats) -> float:
        return 0.0

    def log_slope(self, values: Floats) -> float:
        return 0.0

    def fill(self, summaries: Floats, shares: Floats, values: Floats) -> None:
        for variable, chances in zip(self.variables, self.split(summaries), strict=True):
            rows = np.flatnonzero(np.isnan(values[:, variable.columns]).any(axis=1))
            place = np.ix_(rows, variable.columns)
            values[place] = variable.likeliest(shares[:, rows].T @ chances, values[place])

    def sample(
        self, summaries: Floats, counts: Indices, rng: np.random.Generator, values: Floats
    ) -> None:
        tables = np.repeat(np.arange(len(counts)), counts)
        for variable, chances in zip(self.variables, self.split(summaries), strict=True):
            # Table t's levels share the stretch from t to t + 1, so one search serves all tables.
            ends = _seen(chances).cumsum(axis=1)[:, :-1] + np.arange(len(counts))[:, None]
            places = np.searchsorted(ends.ravel(), tables + rng.random(len(tables)), side="right")
            levels = (places - tables * ends.shape[1]).clip(0, ends.shape[1])
            values[:, variable.columns] = variable.levels[levels]
