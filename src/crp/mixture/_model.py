"""The prior on a cluster, and sets of clusters that score rows. All in the frame's units."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crp import _core
from crp._core import ffi, lib
from crp.mixture._background import Stop

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Labels = NDArray[np.integer]


@dataclass(frozen=True)
class Prior:
    """The fields of C's ``crp_prior``, which gives their meaning."""

    full: bool
    columns: int
    mean_rows: float
    degrees: float
    scale_degrees: float
    scale_mean: float
    broad_chance: float

    @classmethod
    def default(cls, full: bool, columns: int) -> Prior:
        """The clusters' covariances are loosely alike, about a scale that the data decide.

        The vague mean is what a new cluster pays for, and keeps slight bumps from being clusters.
        Few clusters are far broader than the rest, or two that touch would too readily be one.
        """
        width = columns if full else 1
        degrees = 3.0 * width + 1
        return cls(full, columns, 0.001, degrees, width + 1.0, 0.3 * degrees, broad_chance=0.1)

    def struct(self) -> _core.CData:
        family = lib.CRP_FULL_GAUSSIAN if self.full else lib.CRP_DIAGONAL_GAUSSIAN
        numbers = [self.mean_rows, self.degrees, self.scale_degrees, self.scale_mean]
        return ffi.new("crp_prior *", [family, self.columns, *numbers, self.broad_chance])

    @property
    def width(self) -> int:
        """How many columns vary together."""
        return self.columns if self.full else 1

    @property
    def n_statistics(self) -> int:
        return int(lib.crp_prior_statistics(self.struct()))

    @property
    def n_shared(self) -> int:
        return int(lib.crp_prior_shared(self.struct()))


@dataclass(frozen=True)
class Clusters:
    """Weighted clusters. Each line of `statistics` is a mean and then the scatter about it."""

    prior: Prior
    shared: Floats
    weights: Floats
    sizes: NDArray[np.int64]
    breadths: Floats
    statistics: Floats

    @property
    def means(self) -> Floats:
        return self.statistics[:, : self.prior.columns]

    @property
    def scatters(self) -> Floats:
        return self.statistics[:, self.prior.columns :]

    def covariances(self) -> Floats:
        """Each cluster's expected covariance, given its scatter."""
        width = self.prior.width
        degrees = self.prior.degrees + self.sizes - width - 1
        flat: Floats = (np.outer(self.breadths, self.shared) + self.scatters) / degrees[:, None]
        return flat.reshape(-1, width, width) if self.prior.full else flat

    def guess_shared(self) -> Floats:
        """A scale for the prior that suits the rows' spread within these clusters."""
        prior, d = self.prior, self.prior.columns
        spare = self.sizes.sum() - np.count_nonzero(self.sizes)
        pooled = self.scatters.sum(axis=0)
        # Few rows say little about correlations, and none may differ at all.
        diagonal = pooled[:: d + 1 if prior.full else 1]
        diagonal += prior.width * (diagonal + 1e-6) / max(spare, 1)
        return np.asarray(pooled * prior.degrees / (spare + prior.width))

    def log_joint(self, rows: Floats, stop: Stop) -> Floats:
        """Log weight plus log predictive density, by cluster and then by row."""
        scores = np.empty((len(self.sizes), len(rows)))
        _core.call(
            lib.crp_prior_predict,
            self.prior.struct(),
            *map(_core.source, (self.shared, self.sizes, self.breadths, self.statistics)),
            len(self.sizes),
            _core.source(rows),
            len(rows),
            _core.target(scores),
            lib.crp_cpu_path(),
            stop.flag,
        )
        stop.check()
        with np.errstate(divide="ignore"):
            scores += np.log(self.weights)[:, None]
        return scores
