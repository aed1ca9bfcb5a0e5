"""Columns of numbers that the others determine: constants, copies and sums.

Rows on a plane would let ever thinner tables gain without bound, so the sampler does not see these.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from crp.mixture._numbers import Units, wild
from crp.mixture._types import Floats, Indices, blocks

#: In standard deviations, the most by which a relation may miss: a little above float32's rounding.
THINNEST = 1e-5


@dataclass(frozen=True)
class Relations:
    """In these units, each of the `columns` is a sum of the `sources`, to within `THINNEST`."""

    columns: Indices
    units: Units
    sources: Indices
    source_units: Units
    coefficients: sparse.csr_array[np.float64]  #: a line for each source

    def _expected(self, values: Floats) -> Floats:
        sources = self.source_units.encode(values[:, self.sources], 1e25)
        return np.asarray(sources @ self.coefficients)

    def misfit(self, values: Floats) -> Floats:
        return self.units.encode(values[:, self.columns], 1e25) - self._expected(values)

    def log_density(self, values: Floats) -> Floats:
        """Student's t with 4 degrees, so that a row which breaks a relation swamps no mean."""
        tails = 2.5 * np.log1p((self.misfit(values) / THINNEST) ** 2 / 4)
        widths = np.log(self.units.scale) + math.log(THINNEST * 8 / 3)
        return np.asarray(-np.nansum(tails + widths, axis=1))

    def fill(self, values: Floats) -> None:
        cells = values[:, self.columns]
        expected = self.units.decode(self._expected(values))
        values[:, self.columns] = np.where(np.isnan(cells), expected, cells)

    def take(self, which: Indices) -> Relations:
        coefficients = self.coefficients[:, which]
        used = np.flatnonzero(np.diff(coefficients.indptr))
        return Relations(
            self.columns[which],
            self.units.take(which),
            self.sources[used],
            self.source_units.take(used),
            coefficients[used],
        )


def _sums(rows: Floats) -> tuple[Indices, sparse.csr_array[np.float64]]:
    """The columns that are linear in others, by a pivoted QR, and their coefficients."""
    n, d = rows.shape
    # Of equal columns the first stays, and so does a part rather than a total that follows it.
    favour = np.linspace(1, 0.5, d)
    triangle, order = linalg.qr(rows * favour, mode="r", pivoting=True)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > THINNEST * math.sqrt(n))
    kept, found = order[:rank], order[rank:].astype(np.intp)
    coefficients = np.zeros((d, len(found)))
    coefficients[kept] = linalg.solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:])
    coefficients *= favour[:, None] / favour[found]
    return found, sparse.csr_array(coefficients * (np.abs(coefficients) > THINNEST / 100))


def _copies(rows: Floats) -> tuple[Indices, sparse.csr_array[np.float64]]:
    """The columns that are constant or multiples of an earlier one. This needs no square matrix."""
    d, norms = rows.shape[1], np.linalg.norm(rows, axis=0)
    # Equal columns have equal projections on any direction, and others all but never.
    projections = np.sin(np.arange(len(rows)) ** 2.0) @ rows
    sizes = np.abs(projections) / np.where(norms > 0, norms, 1)
    order = np.argsort(sizes)
    fresh = np.diff(sizes[order], prepend=-1) > THINNEST / 10
    firsts = np.minimum.reduceat(order, np.flatnonzero(fresh))[fresh.cumsum() - 1]
    suspects = (order != firsts) | (sizes[firsts] == 0)
    found, firsts = order[suspects], firsts[suspects]
    ratios = projections[found] / np.where(projections[firsts], projections[firsts], np.inf)
    matrix = sparse.coo_array((ratios, (firsts, np.arange(len(found)))), (d, len(found))).tocsr()
    matrix.eliminate_zeros()
    return found, matrix


def find(values: Floats, sample: Floats, columns: Indices, units: Units, sums: bool) -> Relations:
    """The relations among these columns that hold in every row. The units must be linear."""
    cells = sample[:, columns]
    rows = units.encode(cells[~(np.isnan(cells) | wild(cells, np.sort(cells, axis=0))).any(axis=1)])
    # With too few rows, any column would fit.
    if len(rows) < 5 or not len(columns):
        rows = np.nan_to_num(units.encode(cells))
    shift = rows.sum(axis=0) / len(rows)
    enough = sums and len(rows) > len(columns) + 2 > 2
    found, coefficients = (_sums if enough else _copies)(rows - shift)
    moved = Units(units.power, units.knee, units.centre + units.scale * shift, units.scale)
    relations = Relations(columns[found], moved.take(found), columns, moved, coefficients)
    relations = relations.take(np.arange(len(found)))

    holds = np.ones(len(found), bool)
    for block in blocks(len(values), len(columns)) if len(found) else []:
        misfit = np.abs(relations.misfit(values[block]))
        size = np.abs(relations.units.encode(values[block, relations.columns], 1e25))
        holds &= ~(misfit > 10 * THINNEST * (1 + size)).any(axis=0)
    return relations.take(np.flatnonzero(holds))
