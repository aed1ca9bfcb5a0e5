"""Preparing columns of numbers: the units in which one prior suits all data, and the noise that
hides ties. Gaussians need rows that fill their space: on a lattice, or at a value that many rows
share, ever thinner tables would gain without bound."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from crp.mixture._types import Flags, Floats, Indices

#: In standard deviations, the farthest that a row counts as lying. The sampler's scatter matrices
#: hold the square of this beside ordinary values, in 16 digits.
FARTHEST = 1e6

#: In standard deviations, the least noise, and the least gap that is not a rounding error.
FINEST = 1e-11

#: The Box-Cox powers that a skewed column may take: as it is, the square root, the logarithm.
POWERS = (1.0, 0.5, 0.0)

#: A column keeps its power of 1 unless it has more values than this, and another power gains this
#: many nats a row and this many in all. Transforming only some of several columns that grow
#: together would bend their relation, so a slight gain is not worth taking.
FEWEST_VALUES, LEAST_GAIN, LEAST_TOTAL_GAIN = 20, 0.05, 3.0

#: A heap is a value that this share of the rows have, and this many times as many as have a usual
#: value, such as 0 among debts or round sums among expenses. A column has at most so many.
HEAP_SHARE, HEAP_RATIO, MOST_HEAPS = 0.03, 3, 6


@dataclass(frozen=True)
class Units:
    """For each column, a bijection of the real line onto the sampler's standard scale.

    A column whose power is not 1 first goes through the modulus transform of John and Draper
    (1980): Box and Cox's of ``1 + |x| / knee``, with the sign of x.
    """

    power: Floats
    knee: Floats
    centre: Floats
    scale: Floats

    def take(self, columns: Indices) -> Units:
        return Units(*(field[columns] for field in vars(self).values()))

    def encode(self, values: Floats, farthest: float = FARTHEST) -> Floats:
        rows = np.array(values, order="C")
        with np.errstate(over="ignore"):
            if len(bent := np.flatnonzero(self.power != 1)):
                rows[:, bent] = _modulus(rows[:, bent], self.power[bent], self.knee[bent])
            rows -= self.centre
            rows /= self.scale
        return np.asarray(rows.clip(-farthest, farthest, out=rows))

    def decode(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore"):
            values = self.centre + self.scale * rows
            bent = np.flatnonzero(self.power != 1)
            size = special.inv_boxcox1p(np.abs(values[:, bent]), self.power[bent])
            values[:, bent] = np.copysign(size * self.knee[bent], values[:, bent])
        return values

    def log_slope(self, values: Floats) -> Floats:
        """For each row, the log Jacobian of `encode` over its observed cells."""
        bent, gaps = np.flatnonzero(self.power != 1), np.isnan(values)
        constants = np.log(self.scale) + self.power * np.log(self.knee)
        slopes = (self.power[bent] - 1) * np.log(self.knee[bent] + np.abs(values[:, bent]))
        return np.asarray(np.nansum(slopes, axis=1) - ~gaps @ constants)


@dataclass(frozen=True)
class Dither:
    """The normal noise that the sampler's rows get."""

    rounding: Floats  #: its standard deviation for every row, in the data's units
    heaps: Floats  #: for each column, its heaps from the largest, and then NaN
    heap_spreads: Floats  #: its standard deviation for the rows at each, in standard units

    def take(self, columns: Indices) -> Dither:
        return Dither(*(field[columns] for field in vars(self).values()))

    def apply(self, values: Floats, units: Units, rng: np.random.Generator) -> Floats:
        """Rows in the sampler's units, with their noise."""
        noisy = values.copy()
        rounded = np.flatnonzero(self.rounding)
        noisy[:, rounded] += self.rounding[rounded] * rng.standard_normal(
            (len(values), len(rounded))
        )
        rows = units.encode(noisy)
        for heap, spreads in zip(self.heaps.T, self.heap_spreads.T, strict=True):
            heaped = np.flatnonzero(spreads)
            places, j = np.nonzero(values[:, heaped] == heap[heaped])
            rows[places, heaped[j]] += spreads[heaped[j]] * rng.standard_normal(len(j))
        return rows


def _modulus(values: Floats, power: Floats | float, knee: Floats) -> Floats:
    return np.asarray(np.copysign(special.boxcox1p(np.abs(values) / knee, power), values))


def quantile(ordered: Floats, share: Floats | float) -> Floats:
    """Of each sorted column, whose NaN come last."""
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    return np.asarray(ordered[np.rint(share * last).astype(int), np.arange(ordered.shape[1])])


def wild(values: Floats, ordered: Floats) -> Flags:
    """The values that lie far outside what is left of a column without its tails."""
    found = np.zeros(values.shape, bool)
    for tail, widths in [(0.05, 3), (0.25, 100)]:
        low, high = quantile(ordered, tail), quantile(ordered, 1 - tail)
        reach = np.where(high > low, widths * (high - low), np.inf)
        found |= (values < low - reach) | (values > high + reach)
    return found


def spread(values: Floats, counted: Flags) -> Floats:
    """The standard deviation of the counted values in each column, whatever their magnitude."""
    n = np.maximum(counted.sum(axis=0), 1)
    offsets = np.where(counted, values - values[counted.argmax(axis=0), np.arange(len(n))], 0)
    extent = np.abs(offsets).max(axis=0)
    offsets /= np.where(extent > 0, extent, 1)
    return np.asarray(
        extent * np.sqrt(((offsets - offsets.sum(axis=0) / n) ** 2 * counted).sum(0) / n)
    )


def _powers(ordered: Floats, n_values: Indices) -> tuple[Floats, Floats]:
    """The power and knee under which each column's positive values are most like one Gaussian."""
    power, knee = np.ones((2, ordered.shape[1]))
    may = np.flatnonzero((ordered[0] >= 0) & (n_values > FEWEST_VALUES))
    positive = np.sort(np.where(ordered[:, may] > 0, ordered[:, may], np.nan), axis=0)
    counted = ~np.isnan(positive) & ~wild(positive, positive)
    n = counted.sum(axis=0)
    # Zeros then lie just below the small values. Without any, the knee hardly bends the curve.
    knees = quantile(positive, 0.05) / np.where(ordered[0, may] == 0, 1, 10)
    with np.errstate(all="ignore"):
        logs = np.where(counted, np.log1p(positive / knees), 0).sum(axis=0)
        fits = np.array(
            [
                (p - 1) * logs - n * np.log(spread(_modulus(positive, p, knees), counted))
                for p in POWERS
            ]
        )
    fits[0] += np.maximum(LEAST_GAIN * n, LEAST_TOTAL_GAIN)
    power[may] = np.take(POWERS, np.where(np.isfinite(fits).all(axis=0), fits.argmax(axis=0), 0))
    knee[may] = np.where(power[may] != 1, knees, 1)
    return power, knee


def _rounding(gaps: Floats, n_known: Indices, n_rows: int) -> Floats:
    """The noise that hides each column's lattice, from the gaps between its distinct values."""
    n_values = (~np.isnan(gaps)).sum(axis=0) + 1
    # A low quantile of the gaps, since a few values may be off the lattice.
    step = np.where((n_values > 1) & (n_values < n_known), quantile(np.sort(gaps, axis=0), 0.25), 0)
    # Noise of c steps leaves ripples worth exp(-(2 pi c)^2) nats a row. Following them takes a
    # table for each value, so the more values a column has, the more nats can be left.
    harmless = n_values * np.minimum(n_values / 16, 1)
    return np.asarray(step * np.sqrt(np.log(np.maximum(n_rows / harmless, 5))) / math.tau)


def _heaps(ordered: Floats) -> tuple[Floats, Floats]:
    """Each column's heaps, and the share of rows that each has beyond what makes it one."""
    place = np.arange(len(ordered))[:, None]
    fresh = np.diff(ordered, axis=0, prepend=np.nan) != 0
    runs = place + 1 - np.maximum.accumulate(np.where(fresh, place, 0), axis=0)
    counts = np.where(np.roll(fresh, -1, axis=0) & ~np.isnan(ordered), runs, np.nan)
    usual = quantile(np.sort(counts, axis=0), 0.5)
    largest = np.argsort(-counts, axis=0)[:MOST_HEAPS]
    excess = np.take_along_axis(counts, largest, axis=0) - HEAP_RATIO * usual
    shares = excess / np.maximum((~np.isnan(ordered)).sum(axis=0), 1)
    found = shares >= HEAP_SHARE
    heaps = np.take_along_axis(ordered, largest, axis=0)
    return np.where(found, heaps, np.nan).T, np.where(found, shares, 0).T


def linear(sample: Floats) -> Units:
    """Units that only centre and scale each column, by its values other than wild ones."""
    ordered = np.sort(sample, axis=0)
    # The median, since a far group drags a mean.
    centre = np.nan_to_num(quantile(ordered, 0.5))
    scale = spread(ordered, ~np.isnan(ordered) & ~wild(ordered, ordered))
    scale = np.where(scale > 0, scale, np.where(centre, np.abs(centre), 1))
    return Units(np.ones_like(scale), np.ones_like(scale), centre, scale)


def measure(sample: Floats, n_rows: int) -> tuple[Units, Dither]:
    """The units and the noise for columns that vary, from a sample of their `n_rows` rows."""
    ordered = np.sort(sample, axis=0)
    known = ~np.isnan(ordered)
    gaps = np.diff(ordered, axis=0, append=ordered[-1:])
    gaps[~(gaps > FINEST * spread(ordered, known & ~wild(ordered, ordered)))] = np.nan
    rounding = _rounding(gaps, known.sum(axis=0), n_rows)
    power, knee = _powers(ordered, (~np.isnan(gaps)).sum(axis=0) + 1)

    bent = Units(power, knee, np.zeros_like(knee), np.ones_like(knee)).encode(ordered, np.inf)
    straight = linear(bent)
    scale = np.hypot(straight.scale, np.where(power == 1, rounding, 0))
    # A heap is spread about as widely as its share of the rows would lie among the others.
    heaps, shares = _heaps(ordered)
    others = spread(bent, known & ~wild(bent, bent) & (ordered != heaps[:, 0])) / scale
    units = Units(power, knee, straight.centre, scale)
    return units, Dither(rounding, heaps, shares * others[:, None])
