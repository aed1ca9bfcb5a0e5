"""What a fit keeps, and the questions about rows that it answers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crp import _core
from crp._core import lib
from crp.mixture._bounds import Bounds, overshoots, reconciled
from crp.mixture._groups import HORIZON, Group
from crp.mixture._numbers import FARTHEST
from crp.mixture._redundancy import Relations
from crp.mixture._types import Floats, Indices, Labels, blocks

#: Voters are sure of a row if they give less than this share of a vote to other answers.
DOUBT = 1e-3

#: A drawn row is drawn again up to so many times, while a total or a remainder is out of its range.
REDRAWS = 50


def _softmax(scores: Floats, share: bool) -> Floats:
    totals = np.empty(scores.shape[1])
    given, out = _core.target(scores), _core.target(totals)
    lib.crp_softmax(given, len(scores), len(totals), out, share, lib.crp_cpu_path())
    return totals


def log_sum(scores: Floats) -> Floats:
    """The log of the sum of the exponentials down each column.

    SciPy's logsumexp and softmax take several times as long, which would be most of a call.
    """
    return _softmax(scores, share=False)


def normalise(scores: Floats) -> Floats:
    """As `log_sum`, and leaves each term's share of the sum in `scores`."""
    return _softmax(scores, share=True)


@dataclass(frozen=True)
class Tables:
    """The tables of one draw, as a mixture."""

    weights: Floats
    summaries: list[Floats]  #: for each group of columns, a line for each table
    votes: Floats  #: a line for each cluster, with its share of each table; a stray table has none

    def log_joint(self, groups: Sequence[Group], rows: Sequence[Any], n_rows: int) -> Floats:
        """Log weight plus log density, by table and then by row."""
        scores = np.empty((len(self.weights), n_rows))
        with np.errstate(divide="ignore"):  # A full restaurant opens no table.
            scores[:] = np.log(self.weights)[:, None]
        for group, summaries, encoded in zip(groups, self.summaries, rows, strict=True):
            group.add_log_density(summaries, encoded, scores)
        return scores

    def seat(self, scores: Floats) -> Floats:
        """Turn `log_joint` into each table's share of each row, given that the row is in a cluster.

        Returns the chance that it is in none. If no table is in a cluster, all keep their shares.
        """
        strays = ~self.votes.any(axis=0)
        if strays.all():
            normalise(scores)
            return np.ones(scores.shape[1])
        outside = log_sum(scores[strays])
        scores[strays] = -np.inf
        odds = np.exp((outside - normalise(scores)).clip(-50, 50))
        return np.asarray(odds / (1 + odds))


def _pooled(draws: Sequence[Tables]) -> list[Floats]:
    """For each group, the summaries of all the tables of all these draws."""
    return [np.vstack(lines) for lines in zip(*(draw.summaries for draw in draws), strict=True)]


def _poll(voters: Sequence[Tables], joints: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Summed over the voters, each cluster's share of each row, and its chance of being in none."""
    shares: Any = 0.0
    stray: Any = 0.0
    for voter, scores in zip(voters, joints, strict=True):
        stray += voter.seat(scores)
        shares += voter.votes @ scores
    return shares, stray


@dataclass(frozen=True)
class Posterior:
    groups: list[Group]  #: the columns that tell tables apart
    draws: list[Tables]  #: whose average is the density
    voters: list[Tables]  #: whose average gives the clusters; as a rule the same draws
    background_groups: list[Group]  #: the other columns
    background: Tables  #: one table for those
    relations: Relations
    bounds: Bounds
    seatings: Labels  #: the group of each fitted row, a line for each of many draws

    @property
    def n_clusters(self) -> int:
        return len(self.voters[0].votes)

    @property
    def quorum(self) -> list[Tables]:
        """The first half of the voters. If they are sure of a row, the rest cannot outvote them."""
        return self.voters[: (len(self.voters) + 1) // 2]

    def blocks(self, n_rows: int) -> Iterable[slice]:
        """Runs of rows that fit the cache, yet repay the reading of large summaries."""
        tables = max(len(draw.weights) for draw in self.draws)
        size = sum(summaries.size for summaries in self.draws[0].summaries)
        return blocks(n_rows, max(min(len(self.bounds.whole), 256) + tables, size // 256))

    def joints(
        self, draws: Sequence[Tables], values: Floats, farthest: float = FARTHEST
    ) -> Iterator[Floats]:
        """The `log_joint` of some rows in each of the draws."""
        rows = [group.encode(values, farthest) for group in self.groups]
        return (draw.log_joint(self.groups, rows, len(values)) for draw in draws)

    def decide(self, values: Floats, joints: Iterable[Floats]) -> Indices:
        """The label of each row, given the quorum's `joints`, which this uses up."""
        shares, stray = _poll(self.quorum, joints)
        rest = self.voters[len(self.quorum) :]
        unsure = np.flatnonzero(shares.max(axis=0) - stray < len(self.quorum) - DOUBT)
        if rest and len(unsure):
            more_shares, more_stray = _poll(rest, self.joints(rest, values[unsure]))
            shares[:, unsure] += more_shares
            stray[unsure] += more_stray
        labels: Indices = shares.argmax(axis=0)
        labels[2 * stray > len(self.voters)] = labels[self.bounds.crossed(values)] = -1
        return labels

    def labels(self, values: Floats) -> Indices:
        parts = (values[block] for block in self.blocks(len(values)))
        return np.concatenate([self.decide(v, self.joints(self.quorum, v)) for v in parts])

    def probabilities(self, values: Floats) -> Floats:
        probabilities = np.empty((len(values), self.n_clusters))
        for block in self.blocks(len(values)):
            shares, _ = _poll(self.voters, self.joints(self.voters, values[block]))
            probabilities[block] = (shares / shares.sum(axis=0)).T
        return probabilities

    def log_background(self, values: Floats) -> Floats:
        """The log density of all that has no say in the tables, in standard units."""
        rows = [group.encode(values, HORIZON) for group in self.background_groups]
        rest = self.background.log_joint(self.background_groups, rows, len(values))[0]
        return np.asarray(rest + sum(group.log_shared(values) for group in self.groups))

    def log_density(self, values: Floats) -> Floats:
        densities = np.empty(len(values))
        for block in self.blocks(len(values)):
            cells = values[block]
            each = np.array([log_sum(scores) for scores in self.joints(self.draws, cells, HORIZON)])
            total = log_sum(each) - math.log(len(self.draws)) + self.log_background(cells)
            for group in self.groups + self.background_groups:
                total += group.log_slope(cells)
            densities[block] = total + self.relations.log_density(cells)
        return densities

    def fill(self, values: Floats) -> Floats:
        """The values with their gaps filled, where the column has a model."""
        filled, lacking = values.copy(), np.flatnonzero(np.isnan(values).any(axis=1))
        pooled = _pooled(self.draws)
        for block in self.blocks(len(lacking)):
            cells = values[lacking[block]]
            gaps, joints = np.isnan(cells), list(self.joints(self.draws, cells))
            for draw, scores in zip(self.draws, joints, strict=True):
                draw.seat(scores)  # A stray table is a poor guide to other rows.
            shares = np.vstack(joints)
            for group, summaries in zip(self.groups, pooled, strict=True):
                group.fill(summaries, shares, cells)
            for group, lines in zip(self.background_groups, self.background.summaries, strict=True):
                group.fill(lines, np.ones((1, len(cells))), cells)
            filled[lacking[block]] = reconciled(cells, gaps, self.bounds, self.relations)
        return filled

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Floats, Indices]:
        """Each table's rows are drawn together, and then all are shuffled."""
        chances = np.vstack([(voter.votes * voter.weights).T for voter in self.voters])
        counts = rng.multinomial(n, chances.ravel() / chances.sum()).reshape(chances.shape)
        values, order = np.full((n, len(self.bounds.whole)), np.nan), rng.permutation(n)
        for group, summaries in zip(self.groups, _pooled(self.voters), strict=True):
            group.sample(summaries, counts.sum(axis=1), rng, values)
        for group, lines in zip(self.background_groups, self.background.summaries, strict=True):
            group.sample(lines, np.array([n]), rng, values)
        self.bounds.reflect(values)
        if len(self.relations.columns):
            self.relations.fill(values)
        labels = np.repeat(np.indices(counts.shape)[1], counts.ravel())
        return values.take(order, axis=0), labels[order]

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Floats, Indices]:
        """New rows from the clusters, and the cluster of each."""
        d = len(self.bounds.whole)
        values, labels = np.empty((n, d)), np.empty(n, np.intp)
        # Wide rows come in runs too long for the cache, since each run inverts the tables' roots.
        for block in blocks(n, min(d, 16 + d // 16)):
            values[block], labels[block] = self._draw(block.stop - block.start, rng)
            if not len(self.relations.columns):
                continue
            rows = np.arange(block.start, block.stop)
            for _ in range(REDRAWS):
                rows = rows[overshoots(values[rows], self.bounds, self.relations)]
                if not len(rows):
                    break
                values[rows], labels[rows] = self._draw(len(rows), rng)
            self.bounds.confine(values[block])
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
