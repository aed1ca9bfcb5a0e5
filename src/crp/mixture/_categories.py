"""Preparing categories: which columns make one variable, and the levels that it has."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crp.mixture._types import Codes, Flags, Floats, Indices

#: Yes-or-no columns are one variable's indicators if no row has two of them set, although this
#: many rows would, were they independent.
LEAST_EXPECTED_CLASHES = 4


def _keys(values: Floats) -> Floats:
    """One number for each row, which differs if the rows do: no sum of the weights cancels."""
    keys = np.zeros(len(values))
    for j, column in enumerate(values.T):
        keys += column * (1 + np.sin(j) / 2)
    return keys


@dataclass(frozen=True)
class Variable:
    """A category, held in one column or spelt out in several."""

    columns: Indices
    levels: Floats  #: for each level, what those columns hold
    ordered: bool  #: whether the levels are numbers on a scale

    @classmethod
    def of(cls, values: Floats, columns: list[int], numeric: Flags) -> Variable:
        cells = values[:, columns]
        keys, firsts = np.unique(_keys(cells), return_index=True)
        return cls(
            np.array(columns),
            cells[firsts[~np.isnan(keys)]],
            bool(numeric[columns].all()) and len(columns) == 1,
        )

    def encode(self, values: Floats) -> Codes:
        """Each row's level, or -1 for a gap and for a level that was not seen."""
        known, keys = _keys(self.levels), _keys(values[:, self.columns])
        places = np.searchsorted(known, keys).clip(max=len(known) - 1)
        return np.where(known[places] == keys, places, -1).astype(np.int32)

    def likeliest(self, chances: Floats, cells: Floats) -> Floats:
        """The cells with their gaps filled, given each row's chance of each level."""
        if self.ordered:
            means = chances @ self.levels / chances.sum(axis=1, keepdims=True)
            return np.asarray(self.levels[np.abs(means - self.levels.T).argmin(axis=1)])
        for known, column in zip(cells.T, self.levels.T, strict=True):
            chances = chances * (np.isnan(known[:, None]) | (known[:, None] == column))
        return np.where(np.isnan(cells), self.levels[chances.argmax(axis=1)], cells)


def _indicator_runs(values: Floats, columns: list[int]) -> list[list[int]]:
    """Neighbouring columns that one-hot coding made of one variable, less a level or not."""
    runs: list[list[int]] = []
    taken = None  # the rows in which a column of the last run is set
    for j in columns:
        ones = values[:, j] == 1
        if not (ones | (values[:, j] == 0)).all():
            runs.append([j])
            taken = None
        elif taken is not None and not (taken & ones).any():
            runs[-1].append(j)
            taken |= ones
        else:
            runs.append([j])
            taken = ones
    sure = []
    for run in runs:
        counts = values[:, run].sum(axis=0)
        clashes = (counts.sum() ** 2 - counts @ counts) / 2 / len(values)
        sure += [run] if clashes >= LEAST_EXPECTED_CLASHES else [[j] for j in run]
    return sure


def variables(values: Floats, columns: list[int], numeric: Flags) -> list[Variable]:
    """The variables in these columns. Columns that say the same, such as a code and its name, are
    one: counted twice, they would look like clusters."""
    same: dict[bytes, list[int]] = {}
    for run in _indicator_runs(values, columns):
        keys = _keys(values[:, run])
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        pattern = np.where(np.isnan(keys), -1, firsts[codes]).astype(np.int32)
        same.setdefault(pattern.tobytes(), []).extend(run)
    return [Variable.of(values, run, numeric) for run in same.values()]
