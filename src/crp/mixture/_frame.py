"""The units in which the sampler works: columns centred, scaled, and rid of redundancy.

One prior suits all data only in such units. Gaussians also need rows that fill their space: on a
plane or a lattice, ever thinner clusters gain without bound.
"""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from crp.mixture._background import Stop, blocks
from crp.mixture._model import Floats, Indices, Labels
from crp.mixture._redundancy import Relations, combinations, copies, loadings

#: In standard deviations, the farthest that a row counts as lying. A scatter matrix holds the
#: square of this beside ordinary values, in 16 digits.
FARTHEST = 1e6

#: In standard deviations, the spread of what does not vary at all.
THINNEST = 1e-5


@dataclass(frozen=True)
class Frame:
    """A standardised row is its `kept` columns times `loadings`, give or take `THINNEST`."""

    centre: Floats
    scale: Floats
    kept: Indices
    loadings: sparse.csr_array[np.float64]
    blur: Floats  #: the noise that hides the rounding of each kept column

    def standardise(self, X: Floats, farthest: float) -> Floats:
        with np.errstate(over="ignore"):
            rows = np.subtract(X, self.centre, order="C")
            rows /= self.scale
        return np.asarray(rows.clip(-farthest, farthest, out=rows))

    def keep(self, rows: Floats) -> Floats:
        return rows if len(self.kept) == len(self.centre) else rows.take(self.kept, axis=1)

    def misfit(self, rows: Floats) -> Floats:
        return np.asarray(rows - self.keep(rows) @ self.loadings)

    def log_remainder(self, rows: Floats) -> Floats | float:
        """What turns a log density of the kept columns into one of whole rows in their units."""
        dropped = len(self.centre) - len(self.kept)
        constant = -np.log(self.scale).sum() - dropped * math.log(THINNEST * 8 / 3)
        if not dropped:
            return float(constant)
        # Student's t with 4 degrees: one row that breaks a relation must not swamp a mean score.
        tails = np.log1p((self.misfit(rows) / THINNEST) ** 2 / 4)
        return np.asarray(constant - 2.5 * tails.sum(axis=1))

    def restore_means(self, means: Floats) -> Floats:
        return np.asarray(self.centre + self.scale * (means @ self.loadings))

    def restore_covariance(self, covariance: Floats) -> Floats:
        """A covariance (or its diagonal) in the data's units, with the blur taken out again."""
        noise = np.full(len(self.centre), THINNEST**2)
        noise[self.kept] = 0
        # A cluster that is nearly all blur keeps a tenth of it, and so stays positive definite.
        if covariance.ndim == 1:
            sharp = np.maximum(covariance - self.blur**2, covariance / 10)
            return np.asarray((sharp @ self.loadings.power(2) + noise) * self.scale**2)
        room = linalg.eigvalsh(covariance / np.outer(self.blur, self.blur))[0]
        sharp = covariance - np.clip(0.9 * room, 0, 1) * np.diag(self.blur**2)
        whole = self.loadings.T @ sharp @ self.loadings + np.diag(noise)
        return np.asarray((whole + whole.T) / 2 * np.outer(self.scale, self.scale))


def _beyond(sample: Floats, ordered: Floats, tail: float, widths: float) -> NDArray[np.bool_]:
    """The values that lie so many widths outside what is left of a column without its tails."""
    cut = min(math.ceil(len(ordered) * tail), (len(ordered) - 1) // 2)
    low, high = ordered[[cut, -1 - cut]]
    reach = np.where(high > low, widths * (high - low), np.inf)
    return np.asarray((sample < low - reach) | (sample > high + reach))


def _measure(sample: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Each column's centre, spread, step of rounding (or 0) and number of values; the wild rows."""
    ordered = np.sort(sample, axis=0)
    n = len(ordered)
    middle = ordered[n // 2]
    wild = _beyond(sample, ordered, 0.05, 3) | _beyond(sample, ordered, 0.25, 100)
    offsets = np.where(wild, 0, sample - middle)
    extent = np.abs(offsets).max(axis=0)
    spread = extent * (offsets / np.where(extent > 0, extent, 1)).std(axis=0)

    # A low quantile of the gaps between values, since a few may be off the lattice.
    gaps = np.diff(ordered, axis=0, append=ordered[-1:])
    distinct = gaps > THINNEST / 10 * spread
    n_gaps = distinct.sum(axis=0)
    gaps = np.sort(np.where(distinct, gaps, np.inf), axis=0)
    step = gaps[np.maximum(n_gaps - 1, 0) // 4, np.arange(len(n_gaps))]
    step[(n_gaps == 0) | (n_gaps == n - 1)] = 0
    # The median, since the prior blurs clusters far from the centre, and a far group drags a mean.
    return np.array([middle, spread, step, n_gaps + 1]), np.asarray(wild.any(axis=1))


def _blur(sample: Floats, step: Floats, values: Floats, n_rows: int) -> Floats:
    """The standard deviation of the noise that hides each column's rounding."""
    # A rounded bell has rare values at its rim. Without those, the rows are points repeated.
    repeats = Counter((row + 0.0).tobytes() for row in sample).values()
    if min(repeats) >= 10 and (len(repeats) <= 2 or max(repeats) <= 2 * min(repeats)):
        return step / 100
    # Noise of c steps leaves ripples worth exp(-(2 pi c)^2) nats a row. Following them takes a
    # cluster for each value, so the more values a column has, the more nats can be left.
    harmless = values * np.minimum(values / 16, 1)
    return np.asarray(step * np.sqrt(np.log(np.maximum(n_rows / harmless, 5))) / math.tau)


def _fit_frame(X: Floats, sample: Floats, full: bool, stop: Stop) -> Frame:
    n, d = X.shape
    parts = [_measure(sample[:, block]) for block in blocks(d, len(sample), stop)]
    centre, spread, step, values = np.hstack([measures for measures, _ in parts])
    tame = sample[~np.any([wild for _, wild in parts], axis=0)]
    flat = np.flatnonzero(spread == 0)
    for block in blocks(n, d, stop) if len(flat) else []:
        step[flat] = np.maximum(step[flat], np.abs(X[block, flat] - centre[flat]).max(axis=0))
    blur = _blur(sample, step, values, n)
    scale = np.hypot(spread, blur)
    constant = np.flatnonzero(scale == 0)
    scale[constant] = np.where(centre[constant], np.abs(centre[constant]), 1)

    stop.check()
    tame -= centre
    tame /= scale
    shift = tame.sum(axis=0) / max(len(tame), 1)
    tame -= shift
    dropped = (combinations if full else copies)(tame, THINNEST, stop)
    dropped |= dict.fromkeys(constant.tolist(), ([], np.empty(0)))

    def without(dropped: Relations) -> Frame:
        kept, matrix = loadings(d, dropped)
        moved = centre + scale * (shift - shift[kept] @ matrix)
        return Frame(moved, scale, kept, matrix, np.maximum(blur / scale, THINNEST)[kept])

    # A relation found in the sample must hold in every row.
    frame, holds = without(dropped), np.ones(d, bool)
    for block in blocks(n, d, stop) if dropped else []:
        rows = frame.standardise(X[block], np.inf)
        with np.errstate(invalid="ignore", over="ignore"):
            holds &= (np.abs(frame.misfit(rows)) <= 10 * THINNEST * (1 + np.abs(rows))).all(axis=0)
    dropped = {j: relation for j, relation in dropped.items() if holds[j]}
    if len(dropped) == d:
        del dropped[0]  # The sampler needs a column.
    return without(dropped)


def framed(
    X: Floats, order: Labels, full: bool, rng: np.random.Generator, stop: Stop
) -> tuple[Frame, Floats]:
    """The frame for `X`, and its rows as the sampler sees them, in this random order."""
    n, d = X.shape
    frame = _fit_frame(X, X[order[: max(2**17 // d, 3 * d if full else 0, 200)]], full, stop)
    rows = np.empty((n, len(frame.kept)))
    for block in blocks(n, d, stop):
        rows[block] = frame.keep(frame.standardise(X[order[block]], FARTHEST))
        rows[block] += frame.blur * rng.standard_normal(rows[block].shape)
    return frame, rows
