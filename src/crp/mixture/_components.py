"""Numbers seen by their leading principal components.

A table pays several nats for its mean in each column, so where there are few rows for each column,
no group can afford one. But groups mostly differ along the few directions in which the rows spread
most. So the tables model those alone, and share one Gaussian for all the others: that of
probabilistic principal components (Tipping and Bishop, 1999).
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from crp.mixture._groups import HORIZON, Numbers
from crp.mixture._numbers import FARTHEST, Units
from crp.mixture._types import Floats, Indices

#: The shared Gaussian has an axis for so many rows, up to so many axes.
ROWS_AN_AXIS, MOST_AXES = 3, 64

#: In finding the axes, a cell counts as at most so many standard deviations out, unless so many
#: rows are out there, which may be a cluster.
TAME, FEWEST_ROWS = 6, 4

#: In standard deviations, the least spread in any direction.
THINNEST = 1e-4

#: Gaps are filled so many times, by ever more axes, before the axes are final.
REFILLS = 10

#: A component is a gap itself if a row's gaps leave more than this share of its variance in doubt.
MOST_DOUBT = 0.25


@dataclass(frozen=True)
class Axes:
    """A Gaussian with its own spread along each of some axes, and one spread across them all."""

    mean: Floats
    directions: Floats  #: a line for each axis, the widest first
    spreads: Floats
    across: float

    @classmethod
    def of(cls, rows: Floats, rng: np.random.Generator) -> Axes:
        """Fitted to rows in standard units, of two columns or more."""
        shared = (np.abs(rows) > TAME).sum(axis=0) >= FEWEST_ROWS
        rows = np.where(shared, rows, rows.clip(-TAME, TAME))
        (n, d), whole, known = rows.shape, np.nan_to_num(rows), float(np.mean(~np.isnan(rows)))
        count = max(min(n // ROWS_AN_AXIS, d - 1, MOST_AXES), 1)
        # Many axes at once would learn the first filling by heart, and with it the gaps' pattern.
        for fewer in np.geomspace(1, count, REFILLS if known < 1 else 0).astype(int):
            axes = cls._of_whole(whole, fewer, known, rng)
            whole = axes.complete(rows)[0] + axes.mean
        return cls._of_whole(whole, count, known, rng)

    @classmethod
    def _of_whole(cls, rows: Floats, count: int, known: float, rng: np.random.Generator) -> Axes:
        """Only the `known` share of the cells has any spread across the axes."""
        (n, d), mean = rows.shape, rows.mean(axis=0)
        offsets = rows - mean
        _, lengths, directions = randomized_svd(offsets, count, random_state=rng.integers(2**32))
        left = np.square(offsets - offsets @ directions.T @ directions).sum() / known
        across = max(math.sqrt(left / max(n - 1 - count, 1) / (d - count)), THINNEST)
        return cls(mean, directions, np.maximum(lengths / math.sqrt(n), 1.01 * across), across)

    def complete(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """The rows' offsets from the mean, with each gap at its expected value.

        Also the share of each component's variance that is left in doubt, and the log density of
        those expected values given the rest of the row.
        """
        offsets, gaps = rows - self.mean, np.isnan(rows)
        offsets[gaps] = 0
        doubts, peaks = np.zeros((len(rows), len(self.spreads))), np.zeros(len(rows))
        excess = self.spreads**2 / self.across**2 - 1
        # The precision is the identity less the square of these, over the variance across.
        loadings = self.directions * np.sqrt(excess / (1 + excess))[:, None]
        for i in np.flatnonzero(gaps.any(axis=1)):
            lacking = loadings[:, gaps[i]]
            inverse = np.linalg.inv(np.eye(len(excess)) - lacking @ lacking.T)
            offsets[i, gaps[i]] = loadings @ offsets[i] @ inverse @ lacking
            doubts[i], peaks[i] = (inverse.diagonal() - 1) / excess, -np.linalg.slogdet(inverse)[1]
        return offsets, doubts, (peaks - gaps.sum(axis=1) * math.log(math.tau * self.across**2)) / 2

    def log_density(self, offsets: Floats) -> Floats:
        along = offsets @ self.directions.T
        rest = (offsets - along @ self.directions) / self.across
        d, count = offsets.shape[1], len(self.spreads)
        squares = np.square(along / self.spreads).sum(axis=1) + np.square(rest).sum(axis=1)
        log_volume = np.log(self.spreads).sum() + (d - count) * math.log(self.across)
        return np.asarray(-(squares + d * math.log(math.tau)) / 2 - log_volume)


@dataclass(frozen=True)
class Components:
    """A group of columns whose tables differ in the first `count` components alone."""

    numbers: Numbers
    axes: Axes
    count: int

    @property
    def columns(self) -> Indices:
        return self.numbers.columns

    @property
    def _leading(self) -> Numbers:
        """The components, as if they were columns."""
        ones = np.ones(self.count)
        return Numbers(np.arange(self.count), Units(ones, ones, 0 * ones, ones), self.count, {})

    def _scores(self, offsets: Floats, doubts: Floats) -> Floats:
        first = slice(self.count)
        scores = offsets @ self.axes.directions[first].T / self.axes.spreads[first]
        return np.where(doubts[:, first] > MOST_DOUBT, np.nan, scores)

    def project(self, rows: Floats, farthest: float = FARTHEST) -> Floats:
        """The leading components of rows in standard units, each with a variance of 1."""
        return np.asarray(self._scores(*self.axes.complete(rows)[:2]).clip(-farthest, farthest))

    def encode(self, values: Floats, farthest: float) -> Floats:
        return self.project(self.numbers.encode(values, farthest), farthest)

    def unseen(self) -> Floats:
        return self._leading.unseen()

    def add_log_density(self, summaries: Floats, rows: Floats, scores: Floats) -> None:
        self._leading.add_log_density(summaries, rows, scores)

    def log_shared(self, values: Floats) -> Floats:
        offsets, doubts, peaks = self.axes.complete(self.numbers.encode(values, HORIZON))
        scores = self._scores(offsets, doubts)
        leading = -np.nansum(scores**2 + math.log(math.tau), axis=1) / 2
        # The tables' density replaces the Gaussian's for the leading components.
        return np.asarray(self.axes.log_density(offsets) - peaks - leading)

    def log_slope(self, values: Floats) -> Floats:
        return self.numbers.log_slope(values)

    def fill(self, summaries: Floats, shares: Floats, values: Floats) -> None:
        rows = self.numbers.encode(values, FARTHEST)
        expected = self.numbers.units.decode(self.axes.complete(rows)[0] + self.axes.mean)
        values[:, self.columns] = np.where(np.isnan(rows), expected, values[:, self.columns])

    def sample(
        self, summaries: Floats, counts: Indices, rng: np.random.Generator, values: Floats
    ) -> None:
        axes, n = self.axes, len(values)
        scores = rng.standard_normal((n, len(axes.spreads)))
        self._leading.sample(summaries, counts, rng, scores)
        rows = axes.across * rng.standard_normal((n, len(axes.mean)))
        rows += (scores * axes.spreads - rows @ axes.directions.T) @ axes.directions + axes.mean
        values[:, self.columns] = self.numbers.sharpened(rows)
