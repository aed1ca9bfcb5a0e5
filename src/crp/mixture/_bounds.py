"""Keeping filled cells and drawn rows valid: within range, whole, and true to any totals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from crp.mixture._redundancy import THINNEST, Relations
from crp.mixture._types import Flags, Floats, Indices

#: So many times are filled cells fitted to each relation in turn, if some share a source.
RELATION_ROUNDS = 20


@dataclass(frozen=True)
class Bounds:
    """What each column of numbers can hold."""

    least: Floats  #: that a draw or a filled gap may have
    most: Floats
    whole: Flags
    low_fence: Floats  #: a row beyond a fence is a stray
    high_fence: Floats

    def crossed(self, values: Floats) -> Indices:
        """The rows that lie beyond a fence."""
        beyond = (values < self.low_fence) | (values > self.high_fence)
        return np.flatnonzero(beyond) // len(self.whole)

    def confine(self, values: Floats) -> None:
        """Move each value to the nearest that its column can hold."""
        values.clip(self.least, self.most, out=values)
        self._round(values)

    def _round(self, values: Floats) -> None:
        values[:, self.whole] = np.rint(values[:, self.whole])

    def reflect(self, values: Floats) -> None:
        """As `confine`, but mirror the values outside the range, lest they pile up at its ends."""
        low, high = self.least - self.whole / 2, self.most + self.whole / 2
        outside = np.flatnonzero((values < low) | (values > high))
        rows, columns = np.divmod(outside, values.shape[1])
        cells = values[rows, columns]
        mirrored = 2 * cells.clip(low[columns], high[columns]) - cells
        values[rows, columns] = mirrored.clip(self.least[columns], self.most[columns])
        self._round(values)


def _honour(relations: Relations, values: Floats, movable: Flags) -> None:
    """Where a total or a copy is known, move its sources as little as will make it hold.

    This is the method of Kaczmarz (1937), in standard units.
    """
    free, unknown = movable[:, relations.sources], np.isnan(values[:, relations.columns])
    rows = np.flatnonzero(free.any(axis=1) & ~unknown.all(axis=1))
    if not len(rows):
        return
    free, misfits = free[rows].T, relations.misfit(values[rows]).T
    moves, matrix = np.zeros(free.shape), relations.coefficients.T.tocsr()
    shared = np.bincount(matrix.indices).max() > 1
    for _ in range(RELATION_ROUNDS if shared else 1):
        for misfit, first, end in zip(misfits, matrix.indptr, matrix.indptr[1:], strict=False):
            sources, coefficients = matrix.indices[first:end], matrix.data[first:end]
            slopes = coefficients[:, None] * free[sources]
            left = np.nan_to_num(misfit - coefficients @ moves[sources])
            # A source that counts for next to nothing would be moved by rounding errors.
            squares = np.square(slopes).sum(axis=0)
            moves[sources] += slopes * (left / np.where(squares > THINNEST, squares, np.inf))
    values[np.ix_(rows, relations.sources)] += moves.T * relations.source_units.scale


def reconciled(values: Floats, gaps: Flags, bounds: Bounds, relations: Relations) -> Floats:
    """The values with valid cells in the `gaps`, where they now have the model's guesses.

    A cell that the known ones determine gets its value, even one out of range.
    """
    values = np.where(gaps, values.clip(bounds.least, bounds.most), values)
    if len(relations.columns):
        _honour(relations, values, gaps)
        unknown = np.isnan(values)
        relations.fill(values)
        # Cells that this took out of range are held at its end, if other cells can make up for it.
        held = gaps & ((values < bounds.least) | (values > bounds.most))
        values = np.where(held, values.clip(bounds.least, bounds.most), values)
        values[unknown & ~held] = np.nan
        _honour(relations, values, gaps & ~held)
        _honour(relations, values, gaps)
        values[unknown] = np.nan
        relations.fill(values)
    return np.where(gaps & bounds.whole, np.rint(values), values)


def overshoots(values: Floats, bounds: Bounds, relations: Relations) -> Flags:
    """The rows in which a column that others determine is out of range, by more than rounding."""
    columns = relations.columns
    cells = values[:, columns]
    excess = np.abs(cells - cells.clip(bounds.least[columns], bounds.most[columns]))
    return np.asarray((excess > 10 * THINNEST * relations.units.scale).any(axis=1))
