"""What a fit keeps, and the questions about rows that it answers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crp.mixture._groups import HORIZON, Group
from crp.mixture._numbers import FARTHEST
from crp.mixture._redundancy import Relations
from crp.mixture._types import Flags, Floats, Indices, Labels, blocks, members_of


def normalise(scores: Floats) -> Floats:
    """The log of the sum of the exponentials down each column. Leaves their shares in `scores`.

    SciPy's logsumexp and softmax would each take three times as long, which is most of a call.
    """
    top = scores.max(axis=0)
    scores -= top
    # Underflow is slow, and makes no difference to the sum.
    total = np.exp(scores.clip(-700, 0, out=scores), out=scores).sum(axis=0)
    scores /= total
    return np.asarray(top + np.log(total))


@dataclass(frozen=True)
class Tables:
    """The tables of one draw, as a mixture."""

    weights: Floats
    summaries: list[Floats]  #: for each group of columns, a line for each table
    votes: Floats  #: a line for each cluster, with its share of each table; a stray table has none

    def log_joint(self, groups: Sequence[Group], rows: Sequence[Any], n_rows: int) -> Floats:
        """Log weight plus log density, by table and then by row."""
        scores = np.empty((len(self.weights), n_rows))
        scores[:] = np.log(np.maximum(self.weights, 1e-300))[:, None]
        for group, summaries, encoded in zip(groups, self.summaries, rows, strict=True):
            group.add_log_density(summaries, encoded, scores)
        return scores

    def vote(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each cluster's share of each row, and the row's chance of being in none."""
        seated = self.votes.any(axis=0)
        if not seated.any():
            return np.full((len(self.votes), 1), 1 / len(self.votes)), np.ones(1)
        inside, outside = scores[seated], scores[~seated]
        total = normalise(inside)
        odds = np.exp((outside - total).clip(-700, 50)).sum(axis=0)
        return self.votes[:, seated] @ inside, odds / (1 + odds)


@dataclass(frozen=True)
class Bounds:
    """What each column of numbers can hold."""

    least: Floats  #: that a draw or a filled gap may have
    most: Floats
    whole: Flags
    low_fence: Floats  #: a row beyond a fence is a stray
    high_fence: Floats

    def crossed(self, values: Floats) -> Flags:
        return np.asarray(((values < self.low_fence) | (values > self.high_fence)).any(axis=1))

    def confine(self, values: Floats) -> Floats:
        values = values.clip(self.least, self.most)
        return np.where(self.whole, np.rint(values), values)


@dataclass(frozen=True)
class Posterior:
    groups: list[Group]  #: the columns that tell tables apart
    draws: list[Tables]  #: whose average is the density
    voters: list[Tables]  #: whose average gives the clusters; as a rule the same draws
    background_groups: list[Group]  #: the other columns, which are independent
    background: Tables  #: one table for those
    relations: Relations
    bounds: Bounds
    seatings: Labels  #: the group of each fitted row, a line for each of many draws

    @property
    def n_clusters(self) -> int:
        return len(self.voters[0].votes)

    def encoded(self, values: Floats, farthest: float) -> Iterator[tuple[slice, list[Any], int]]:
        """Blocks of rows, each with its encoding by the groups and its length."""
        tables = max(len(draw.weights) for draw in self.draws)
        size = sum(summaries.size for summaries in self.draws[0].summaries)
        for block in blocks(len(values), max(min(values.shape[1], 256) + tables, size // 256)):
            rows = [group.encode(values[block], farthest) for group in self.groups]
            yield block, rows, block.stop - block.start

    def classify(self, values: Floats, joints: Iterator[Floats]) -> tuple[Floats, Indices]:
        """Each cluster's share of each row, and its label, from each voter's `log_joint`."""
        shares, stray = np.zeros((self.n_clusters, len(values))), np.zeros(len(values))
        for voter, scores in zip(self.voters, joints, strict=True):
            own_shares, own_stray = voter.vote(scores)
            shares += own_shares
            stray += own_stray
        is_stray = (2 * stray > len(self.voters)) | self.bounds.crossed(values)
        return shares / len(self.voters), np.where(is_stray, -1, shares.argmax(axis=0))

    def _classified(self, values: Floats) -> Iterator[tuple[slice, Floats, Indices]]:
        for block, rows, n in self.encoded(values, FARTHEST):
            joints = (voter.log_joint(self.groups, rows, n) for voter in self.voters)
            yield block, *self.classify(values[block], joints)

    def labels(self, values: Floats) -> Indices:
        return np.concatenate([labels for _, _, labels in self._classified(values)])

    def probabilities(self, values: Floats) -> Floats:
        probabilities = np.empty((len(values), self.n_clusters))
        for block, shares, _ in self._classified(values):
            probabilities[block] = shares.T
        return probabilities

    def log_background(self, values: Floats) -> Floats:
        """The log density of the columns that have no say, in standard units."""
        rows = [group.encode(values, HORIZON) for group in self.background_groups]
        return np.asarray(self.background.log_joint(self.background_groups, rows, len(values))[0])

    def log_density(self, values: Floats) -> Floats:
        densities = np.empty(len(values))
        for block, rows, n in self.encoded(values, HORIZON):
            each = np.array([normalise(d.log_joint(self.groups, rows, n)) for d in self.draws])
            total = normalise(each) - math.log(len(self.draws)) + self.log_background(values[block])
            for group in self.groups + self.background_groups:
                total += group.log_slope(values[block])
            densities[block] = total + self.relations.log_density(values[block])
        return densities

    def fill(self, values: Floats) -> Floats:
        """The values with their gaps filled, where the column has a model."""
        filled = values.copy()
        lacking = np.flatnonzero(np.isnan(values).any(axis=1))
        pooled = [
            np.vstack(lines) for lines in zip(*(d.summaries for d in self.draws), strict=True)
        ]
        for block, rows, n in self.encoded(values[lacking], FARTHEST):
            cells, shares = values[lacking[block]], []
            for draw in self.draws:
                # A stray table is a poor guide to other rows.
                scores = draw.log_joint(self.groups, rows, n)
                scores[~draw.votes.any(axis=0) & draw.votes.any()] = -np.inf
                normalise(scores)
                shares.append(scores)
            for group, summaries in zip(self.groups, pooled, strict=True):
                group.fill(summaries, np.vstack(shares), cells)
            for group, lines in zip(self.background_groups, self.background.summaries, strict=True):
                group.fill(lines, np.ones((1, n)), cells)
            self.relations.fill(cells)
            filled[lacking[block]] = self.bounds.confine(cells)
        return np.where(np.isnan(values), filled, values)

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Indices]:
        """New rows from the clusters, and the cluster of each."""
        chances = np.hstack([voter.votes * voter.weights for voter in self.voters])
        tables = [lines for voter in self.voters for lines in zip(*voter.summaries, strict=True)]
        values, labels = np.full((n, len(self.bounds.whole)), np.nan), np.empty(n, np.intp)
        for block in blocks(n, values.shape[1] // 4):
            picks = rng.choice(chances.size, len(labels[block]), p=chances.ravel() / chances.sum())
            labels[block], chosen = np.divmod(picks, len(tables))
            for summaries, members in zip(tables, members_of(chosen), strict=False):
                cells = values[block][members]
                for group, summary in (
                    zip(self.groups, summaries, strict=True) if len(cells) else []
                ):
                    group.sample(summary, rng, cells)
                values[block][members] = cells
            for group, lines in zip(self.background_groups, self.background.summaries, strict=True):
                group.sample(lines[0], rng, values[block])
            values[block] = self.bounds.confine(values[block])
            self.relations.fill(values[block])
            values[block] = np.where(self.bounds.whole, np.rint(values[block]), values[block])
        return values, labels

    def coclustering(self, rows: Indices) -> Floats:
        seatings = self.seatings.take(rows, axis=1)  # Indexing would leave each line strided.
        together = np.empty((len(rows), len(rows)))
        for block in blocks(len(rows), len(rows) + 1):
            counts = np.zeros(together[block].shape, np.uint16)
            for labels in seatings:
                counts += labels[block, None] == labels
            together[block] = counts / len(seatings)
        return together
