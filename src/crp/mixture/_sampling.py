"""Sampling the seating: how a chain starts, how long it runs, and which of its states are kept."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crp import _core
from crp._chains import Monitor
from crp.mixture._chain import Chain, Position
from crp.mixture._families import Family
from crp.mixture._types import Floats, Indices, Labels, members_of

#: A chain starts on so many rows, and takes in about so many times more at each stage.
FIRST_STAGE, GROWTH = 2000, 7

#: Rounds of k-means for the first seating.
KMEANS_ROUNDS = 3

#: A far larger table than this was already tried in halves at an earlier stage.
LARGEST_HALVED = 2**15

#: After the first stage, a split whose sides are more in doubt than this, in nats for each row of
#: the smaller, is left to the sampler. Its halves would be one cluster, and on skewed data such
#: splits would double the tables at every stage. Gaussians 3 standard deviations apart have 0.34.
MOST_DOUBT = 0.3

#: By default a chain visits about so many rows, or fewer where scoring one at a table takes many
#: times `LIGHT_ROW` operations, or the tables are many times `FEW_TABLES`. That is about a tenth
#: of a second, and enough for the labels.
ROW_VISITS, LIGHT_ROW, FEW_TABLES = 1e5, 256, 16

#: A chain that only tries a model out makes this share of those visits.
TRIAL_EFFORT = 0.1

#: Whatever the data, it makes this many iterations at least and at most. It makes the third number
#: if that takes no more than the fourth number of visits, since a few thousand rows mix slowly.
FEWEST_ITERATIONS, MOST_ITERATIONS, USUAL_ITERATIONS, MOST_VISITS = 2, 200, 24, 2e5

#: A visit that takes more operations than this, at all the tables together, counts as several.
HEAVY_ROW = 10_000

#: In so few columns, groups of this many rows stand out, and so the first seating has that many.
FEW_COLUMNS, FEW_ROWS = 3, 8

#: Small data gets as many more split-merge proposals as cost about this load, up to so many.
SPARE_LOAD, SPARE_PROPOSALS = 3000, 10


@dataclass(frozen=True)
class Draw:
    """One state of a chain. Its arrays have a place for table 0, which stands for a new table."""

    labels: Labels
    sizes: Indices
    weights: Floats  #: each table's chance of the next row
    summaries: list[Floats]  #: for each family, a line for each table from 1
    concentration: float
    #: For each row, what its table's log weight and density lose when the row is left out.
    losses: NDArray[np.float32] | None


@dataclass(frozen=True)
class Sampler:
    """The legs of a chain's run. Each starts from a position, wherever it runs."""

    families: Sequence[Family]
    learn_concentration: bool
    merge: bool  #: whether the tables will be grouped into clusters
    fixed: Indices | None = None  #: a seating to keep, by labels from 0
    effort: float = 1  #: the share of `ROW_VISITS` and `MOST_VISITS` to make

    @property
    def n_rows(self) -> int:
        return len(self.families[0].rows)

    @property
    def cost(self) -> int:
        return sum(family.cost for family in self.families)

    def load(self, n_rows: int) -> float:
        """The work of an iteration at a few tables, in light rows."""
        # Factoring a table's covariance costs as much as scoring a few rows for each column.
        rows = n_rows + 4 * max(family.width for family in self.families)
        return rows * (1 + self.cost / LIGHT_ROW)

    def affordable(self, n_rows: int, n_tables: int) -> int:
        """A number of iterations that takes about the same time whatever the data."""
        visits = n_rows * max(n_tables * self.cost / HEAVY_ROW, 1)
        least = np.clip(self.effort * MOST_VISITS / visits, FEWEST_ITERATIONS, USUAL_ITERATIONS)
        load = self.load(n_rows) * max(n_tables / FEW_TABLES, 1)
        return int(np.clip(self.effort * ROW_VISITS / load, least, MOST_ITERATIONS))

    def stages(self) -> list[int]:
        """Numbers of rows that grow by equal factors, up to all."""
        steps = max(math.ceil(math.log(self.n_rows / FIRST_STAGE, GROWTH) - 0.2), 0)
        return [round(n) for n in np.geomspace(self.n_rows, FIRST_STAGE, steps + 1)[::-1]]

    def proposals(self, n_tables: int, n_rows: int) -> int:
        """Two anchors share a table once in K times, and then cost a Kth of a sweep."""
        spare = min(int(SPARE_LOAD / self.load(n_rows)), SPARE_PROPOSALS)
        return 1 + spare + min(n_tables**2, n_rows) // 8

    def _iterate(self, chain: Chain, iterations: int, proposals: int) -> None:
        moving = self.fixed is None
        chain.run(
            iterations,
            proposals=proposals * moving,
            sweep=moving,
            learn_concentration=self.learn_concentration,
        )

    def _settle(self, chain: Chain, iterations: int) -> None:
        for _ in range(iterations):
            self._iterate(chain, 1, self.proposals(chain.n_tables, chain.n_seated))

    def _start(self, chain: Chain, n_rows: int) -> None:
        """Begin with too many tables and merge them: a merge is far easier to find than a split."""
        width = max(family.width for family in self.families)
        tables = min(math.isqrt(n_rows), 2 + 4 * n_rows // width)
        if sum(family.rows.shape[1] for family in self.families) <= FEW_COLUMNS:
            tables = max(tables, n_rows // FEW_ROWS)
        chain.scatter(n_rows, int(min(tables, chain.process.most_tables)), KMEANS_ROUNDS)
        chain.run(2, sweep=False, learn_shared=False)
        before = math.inf
        while chain.n_tables < before:
            before = chain.n_tables
            chain.run(2, learn_shared=False)
            chain.merge()
            chain.guess()
        chain.run(2, sweep=False)

    def warm_up(self, start: Position, monitor: Monitor) -> Position:
        """Look for a good start, first on a few rows. This climbs, so none of it is kept."""
        chain = Chain(self.families, start, monitor)
        for stage, n_rows in enumerate(self.stages()):
            if self.fixed is not None:
                chain.seat(self.fixed + 1)
                chain.guess()
                break
            if stage:
                chain.admit(n_rows)
            else:
                self._start(chain, n_rows)
            chain.split(LARGEST_HALVED, MOST_DOUBT if stage and self.merge else math.inf)
            self._settle(chain, self.affordable(n_rows, chain.n_tables) // (4 if stage else 1))
            monitor.advance(1)
        return chain.position()

    def walk(
        self, iterations: int, n_draws: int, n_scoring: int, start: Position, monitor: Monitor
    ) -> tuple[Position, list[Draw]]:
        """Keep `n_draws` evenly spaced states, of which `n_scoring` have their losses."""
        chain, draws = Chain(self.families, start, monitor), []
        # The number of proposals stays put, as one that followed the state would bias the draws.
        proposals = self.proposals(chain.n_tables, self.n_rows)
        for i, step in enumerate(np.diff(np.arange(n_draws + 1) * iterations // n_draws).tolist()):
            self._iterate(chain, step, proposals)
            draws.append(draw(chain, (i + 1) * n_scoring // n_draws > i * n_scoring // n_draws))
            monitor.advance(step)
        return chain.position(), draws


def draw(chain: Chain, scoring: bool) -> Draw:
    process, k = chain.process, chain.n_tables
    labels = chain.labels.astype(np.min_scalar_type(k))
    sizes = np.bincount(labels)
    weights = sizes - process.discount
    weights[0] = max(process.concentration + process.discount * k, 0)
    losses = None
    if scoring:
        losses = np.full(len(labels), np.inf, np.float32)
        for table, rows in enumerate(members_of(labels)):
            if len(rows) > 1:
                own = rows.astype(np.int32)
                loss = chain.predict(table, own, held=False) - chain.predict(table, own, held=True)
                losses[rows] = loss - math.log1p(-1 / weights[table])
    weights /= weights.sum()
    return Draw(labels, sizes, weights, chain.summaries(), process.concentration, losses)


def start(concentration: float, discount: float, rng: np.random.Generator) -> Position:
    """Each chain has its own stream, so it makes no difference where it runs."""
    return Position(_core.save_twister(_core.twister(rng)), concentration, discount)
