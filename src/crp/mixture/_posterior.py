"""What a fit keeps, and the questions about rows that it answers."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from crp.mixture._background import Stop, blocks
from crp.mixture._frame import FARTHEST, Frame
from crp.mixture._model import Clusters, Floats, Indices, Labels

#: In standard deviations, the farthest row whose density C can work out without overflow.
_HORIZON = 1e25


def _log_sum(scores: Floats) -> Floats:
    """Sum the exponentials down each column, and leave their shares in `scores`."""
    top = scores.max(axis=0)
    scores -= top
    # Underflow is slow, and makes no difference to the sum.
    total = np.exp(scores.clip(-700, 0, out=scores), out=scores).sum(axis=0)
    scores /= total
    return np.asarray(top + np.log(total))


@dataclass(frozen=True)
class Posterior:
    frame: Frame
    consensus: Clusters  #: the clusters that labels name
    draws: list[Clusters]  #: whose average is the density
    seatings: Labels  #: a line for each draw, a column for each fitted row

    def _log_joint(self, X: Floats, stop: Stop) -> Floats:
        return self.consensus.log_joint(self.frame.keep(self.frame.standardise(X, FARTHEST)), stop)

    def _blocks(self, X: Floats, stop: Stop) -> list[slice]:
        return list(blocks(len(X), min(X.shape[1], 256) + len(self.consensus.sizes), stop))

    def labels(self, X: Floats, stop: Stop) -> Indices:
        labels = np.empty(len(X), np.intp)
        for block in self._blocks(X, stop):
            labels[block] = self._log_joint(X[block], stop).argmax(axis=0)
        return labels

    def probabilities(self, X: Floats, stop: Stop) -> Floats:
        shares = np.empty((len(X), len(self.consensus.sizes)))
        for block in self._blocks(X, stop):
            _log_sum(scores := self._log_joint(X[block], stop))
            shares[block] = scores.T
        return shares

    def log_density(self, X: Floats, stop: Stop) -> Floats:
        densities = np.empty(len(X))
        for block in self._blocks(X, stop):
            rows = self.frame.standardise(X[block], _HORIZON)
            kept = self.frame.keep(rows)
            each = np.array([_log_sum(draw.log_joint(kept, stop)) for draw in self.draws])
            densities[block] = _log_sum(each) + self.frame.log_remainder(rows)
        return densities - math.log(len(self.draws))

    def coclustering(self, rows: Indices) -> Floats:
        seatings = self.seatings.take(rows, axis=1)  # Indexing would leave each line strided.
        together = np.empty((len(rows), len(rows)))
        for block in blocks(len(rows), len(rows) + 1, Stop()):
            counts = np.zeros(together[block].shape, np.uint16)
            for labels in seatings:
                counts += labels[block, None] == labels
            together[block] = counts / len(seatings)
        return together
