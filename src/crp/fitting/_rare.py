"""The forecast from the rare tables.

Large tables say little about unseen ones, yet they drive the process's likelihood. So this fits a
law to the small sizes alone (see csrc/laws/rare.h), and trusts each size less the further it lies
from 1. No law holds exactly as the sample grows, so the interval also lets the law drift.

The constants were chosen on random subsamples of 38 real spectra and on simulated communities.
`python -m benchmarks.forecasts` scores them, and each is there because the scores fall without it.
"""

from __future__ import annotations

import numpy as np

from crp import _core
from crp._core import ffi, lib
from crp.fitting import _counts
from crp.fitting._counts import Count, Floats, Wholes
from crp.laws._spectrum import Spectrum

# The bins' largest sizes. Tables above the last add nothing to the accuracy.
_TOPS = np.array([1, 2, 3, 4, 8, 16, 32, 64], np.int64)

# The relative error allowed to the law in each bin: 0.06 (log size)^3, at the bin's geometric
# middle. That is none for singletons, 2% for pairs, 16% at size 4 and 100% near size 13.
_MISFIT = 0.06 * np.log(np.sqrt(_TOPS * (np.append(0, _TOPS[:-1]) + 1))) ** 3

# Nodes of the posterior with a smaller share of its mass are dropped.
_NEGLIGIBLE = 1e-7

# The law drifts in proportion to a standard normal deviate z, which is positive for fewer tables.
# Real communities run out sooner than their rare tables suggest more often than later.
# - Log x falls by the first times z > 0, or the second times z < 0. That bends the curve a little
#   near the data, and more the further it goes.
_TAIL_DRIFTS = 0.29, 0.15
# - For z > 0, a rises by this times z (1 - x) of itself, so even communities can end early too.
_EVENNESS_DRIFT = 0.07
# - For z > 0, no sample reaches further than t = 1 / (this z^2), so that any supply can run out.
_EXHAUSTION = 0.0008

# The relative error in the number of new tables that no size of sample removes.
_LEAST_ERROR = 0.01

# So many m at a time fit the cache, and take a few milliseconds.
_POINTS_AT_ONCE, _INTERVALS_AT_ONCE = 128, 16


def _normal_grid(reach: float, step: float) -> tuple[Floats, Floats]:
    """Evenly spaced standard normal deviates, and their shares of the mass."""
    deviates = np.arange(-reach, reach + step / 2, step)
    density = np.exp(-(deviates**2) / 2)
    return deviates, density / density.sum()


_DRIFTS, _DRIFT_MASSES = _normal_grid(3, 0.25)
_RANKS, _RANK_MASSES = _normal_grid(4, 0.1)


class RareForecast:
    """The tables that further customers open, over the posterior of the rare tables' law.

    At each node of the posterior, the share of customers who open a table starts as that of the
    singletons in the data. After t times as many again, it has fallen by (1 + x t)^(-a/x).
    """

    def __init__(self, spectrum: Spectrum, customers: int) -> None:
        rare = slice(spectrum.sizes.searchsorted(_TOPS[-1], "right"))
        bins = _TOPS.searchsorted(spectrum.sizes[rare])
        tables = np.bincount(bins, spectrum.counts[rare], len(_TOPS)).astype(np.float64)
        # A count's variance is its mean, plus the square of its misfit.
        trust = 1 / (1 + _MISFIT**2 * (tables + 1))
        arrays = [_core.source(array) for array in (_TOPS, tables, trust)]
        grid = np.empty((4, lib.CRP_RARE_NODES))
        lib.crp_rare_posterior(
            ffi.new("crp_rare_bins *", (*arrays, len(_TOPS))), *map(_core.target, grid)
        )
        mass = np.exp(grid[3] - grid[3].max())
        kept = mass > _NEGLIGIBLE * mass.sum()
        self._a, self._x, singletons, _ = grid[:, kept]
        self._mass = mass[kept] / mass[kept].sum()
        self._singletons, self._customers = np.minimum(singletons, customers), customers
        # The level of the whole curve is known as well as a Poisson mean is from so many events.
        self._evidence = trust @ tables + 0.5
        self._opening = tables[0] / (customers + 2)

    def new_tables(self, m: Wholes) -> Floats:
        """The geometric mean of the nodes' means.

        It is close to their median, and unlike the median it is smooth and concave, as they are.
        """
        values = np.empty(len(m))
        for piece in _core.chunks(len(m), _POINTS_AT_ONCE):
            values[piece] = self._typical(self._means(np.maximum(m[piece], 1)))
        return np.minimum(values, m)

    def discovery(self, m: Wholes) -> Floats:
        """``new_tables(m + 1) - new_tables(m)``, without the subtraction."""
        a, x, values = self._a, self._x, np.empty(len(m))
        for piece in _core.chunks(len(m), _POINTS_AT_ONCE):
            stretch = 1 + x * (m[piece, None] / self._customers)
            step = stretch ** (1 - a / x) * _growth(a, x, 1 / (self._customers * stretch))
            after = self._means(m[piece] + 1)
            # The log of each node's mean before the step, over its mean after. It is -inf at m = 0.
            with np.errstate(divide="ignore"):
                before = np.log1p(-np.minimum(self._singletons * step / after, 1))
            before[m[piece] == 0] = -np.inf
            values[piece] = self._typical(after) * -np.expm1((before * self._mass).sum(axis=1))
        return np.minimum(values, 1)

    def _means(self, m: Wholes) -> Floats:
        means: Floats = self._singletons * _growth(self._a, self._x, m[:, None] / self._customers)
        return means

    def _typical(self, means: Floats) -> Floats:
        # Not a matrix product, whose rounding would depend on the other m in the call.
        typical: Floats = np.exp((np.log(means) * self._mass).sum(axis=1))
        return typical

    def interval(self, m: Wholes, deviate: float) -> Wholes:
        """Central quantiles of the new tables, over the posterior, the drift and chance."""
        ends = np.empty((2, len(m)), np.int64)
        for piece in _core.chunks(len(m), _INTERVALS_AT_ONCE):
            ends[:, piece] = self._interval(m[piece], deviate)
        return ends

    def _interval(self, m: Wholes, deviate: float) -> Wholes:
        means = self._ranked_means(m)
        # The data's size is fixed, so both chance and the level vary less where most customers
        # open a table.
        variance_over_mean = (1 - self._opening) * (1 + means / self._evidence)
        law = Count(means, variance_over_mean + means * _LEAST_ERROR**2 - 1)
        return _counts.central(
            lambda x: 1 - (law.above(x[..., None]) * _RANK_MASSES).sum(axis=-1), m, deviate
        )

    def _ranked_means(self, m: Wholes) -> Floats:
        """For each m, the quantiles at `_RANKS` of the mean, over all nodes and drifts.

        Each drift is a whole curve that rises with m, so the interval's ends rise too.
        """
        from scipy.special import ndtr

        z = _DRIFTS[:, None]
        fewer = np.maximum(z, 0)
        a = self._a * (1 + _EVENNESS_DRIFT * fewer * (1 - self._x))
        x = self._x * np.exp(-np.where(z > 0, *_TAIL_DRIFTS) * z)
        masses, chances = np.outer(_DRIFT_MASSES, self._mass).ravel(), ndtr(_RANKS)
        ranked = np.empty((len(m), len(_RANKS)))
        for row, t in zip(ranked, (m / self._customers).tolist(), strict=True):
            reach = t / (1 + t * _EXHAUSTION * fewer**2)
            means = (self._singletons * _growth(a, x, reach)).ravel()
            order = means.argsort()
            row[:] = means[order[masses[order].cumsum().searchsorted(chances)]]
        return ranked


def _growth(a: Floats, x: Floats, t: Floats) -> Floats:
    """The integral of (1 + x u)^(-a/x) over u from 0 to t: the new tables for each singleton."""
    gap = np.where(x == a, 1e-100, x - a)
    growth: Floats = np.expm1(gap / x * np.log1p(x * t)) / gap
    return growth
