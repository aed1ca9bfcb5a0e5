"""The tables among fewer customers than the data hold, picked from them at random."""

from __future__ import annotations

import numpy as np

from crp import _core
from crp._core import lib
from crp.fitting import _counts
from crp.fitting._counts import BoundedCount, Floats, Wholes
from crp.laws._spectrum import Spectrum

# So many pairs of a size and a subsample take some 20 ms.
_WORK_AT_ONCE = 200_000


class Rarefaction:
    """Each method takes the subsamples' sizes, all below the data's."""

    def __init__(self, spectrum: Spectrum, customers: int, tables: int) -> None:
        self._spectrum, self._customers, self._tables = spectrum, customers, tables

    def _moments(self, n: Wholes) -> Floats:
        data = (*map(_core.source, self._spectrum), len(self._spectrum.sizes), self._customers)
        values = np.empty((len(n), 3))
        for piece in _core.chunks(len(n), 1 + _WORK_AT_ONCE // len(self._spectrum.sizes)):
            lib.crp_rarefy(
                *data, _core.source(n[piece]), len(n[piece]), _core.target(values[piece])
            )
        return values.T

    def tables(self, n: Wholes) -> Floats:
        """The exact mean."""
        return np.asarray(self._moments(n)[0])

    def discovery(self, n: Wholes) -> Floats:
        """The slope of `tables`, which is 1 less the coverage (Chao and Jost 2012)."""
        return np.asarray(self._moments(n)[2])

    def interval(self, n: Wholes, deviate: float) -> Wholes:
        """Central quantiles of the tables in such a subsample."""
        ends = np.empty((2, len(n)), np.int64)
        for piece in _core.chunks(len(n), 256):
            ends[:, piece] = self._interval(n[piece], deviate)
        return ends

    def _interval(self, n: Wholes, deviate: float) -> Wholes:
        mean, variance, _ = self._moments(n)
        most = np.minimum(n, self._tables)
        # The variance is rough in a subsample of a few, and must vanish where nothing can vary.
        law = BoundedCount(mean, most - mean, np.minimum(variance, 2 * (most - mean)), most)
        # Each customer who is left out takes at most one table along.
        least = np.maximum(self._tables - (self._customers - n), np.minimum(n, 1))
        return np.maximum(_counts.central(law.cdf, most, deviate), least)
