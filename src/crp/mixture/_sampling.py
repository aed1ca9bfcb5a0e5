"""The schedule of a fit: how chains start, how long they run, and when they have run enough."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from tqdm.auto import tqdm

from crp import _core
from crp.mixture import _summary
from crp.mixture._background import Stop
from crp.mixture._chain import Chain
from crp.mixture._model import Floats, Prior
from crp.mixture._summary import Draw

_Result = TypeVar("_Result")

#: Chains count as agreeing when R-hat is at most this.
AGREEMENT = 1.1

#: A chain starts on so many rows, and takes in so many times more at each stage.
FIRST_STAGE, GROWTH = 2000, 6

#: Left to itself, a fit doubles its run up to so many times while the chains disagree.
DOUBLINGS = 2


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, checked. None leaves a number to the size of the data."""

    concentration: float  #: where it starts, if it is learned
    discount: float
    learn_concentration: bool
    n_chains: int | None
    n_iter: int | None
    verbose: bool


@dataclass(frozen=True)
class _Position:
    """A chain between two legs of its run, as plain data that can travel to another process."""

    twister: tuple[list[int], int]
    concentration: float
    labels: NDArray[np.int32] | None = None
    shared: Floats | None = None
    n_tables: int = 0
    proposals: int = 0


class _Progress:
    """Counts on a progress bar. A copy in another process has none, and counts nothing."""

    def __init__(self, update: Callable[[int], object] = bool) -> None:
        self.update = update

    def __reduce__(self) -> tuple[type[_Progress], tuple[()]]:
        return _Progress, ()


@dataclass(frozen=True)
class Run:
    draws: list[Draw]  #: chain after chain
    table_counts: NDArray[np.int32]  #: after every iteration, kept as a draw or not
    distances: Floats
    r_hat: float
    n_iter: int


def _affordable(n_rows: int, prior: Prior) -> int:
    """A number of iterations that takes about the same time whatever the data, within reason."""
    cost = (n_rows + 4 * prior.columns * prior.full) * (1 + prior.n_statistics / 256)
    return int(np.clip(4e5 / cost, np.clip(8e5 / n_rows, 4, 20), 800))


def _stages(n_rows: int) -> list[int]:
    """Numbers of rows that grow by equal factors, up to all."""
    steps = max(math.ceil(math.log(n_rows / FIRST_STAGE, GROWTH) - 0.2), 0)
    return [round(n) for n in np.geomspace(n_rows, FIRST_STAGE, steps + 1)[::-1]]


class _Walker:
    """A chain on one leg of its schedule. Every leg starts from a position, wherever it runs."""

    def __init__(
        self, rows: Floats, start: _Position, prior: Prior, settings: Settings, stop: Stop
    ) -> None:
        process = _core.process(start.concentration, settings.discount)
        self.twister = _core.load_twister(start.twister)
        self.chain = Chain(rows, prior, process, self.twister, stop)
        self.learn_concentration = settings.learn_concentration
        self.proposals = start.proposals
        if start.labels is not None and start.shared is not None:
            self.chain.seat(start.labels)
            self.chain.share(start.shared)

    def position(self) -> _Position:
        chain, twister = self.chain, _core.save_twister(self.twister)
        shared = chain.clusters().shared
        return _Position(
            twister, chain.concentration, chain.labels, shared, chain.n_tables, self.proposals
        )

    def iterate(self, iterations: int) -> NDArray[np.int32]:
        return self.chain.run(
            iterations, proposals=self.proposals, learn_concentration=self.learn_concentration
        )

    def _start(self, n_rows: int) -> None:
        """Begin with too many tables and merge them: a merge is far easier to find than a split."""
        chain = self.chain
        tables = min(math.isqrt(n_rows), 2 + 4 * n_rows // chain.prior.width, chain.most_tables)
        chain.scatter(n_rows, int(tables))
        chain.share(chain.clusters().guess_shared())
        chain.run(3, sweep=False)
        before = math.inf
        while chain.n_tables < before:
            before = chain.n_tables
            self.iterate(2)
            chain.merge()
            chain.run(3, sweep=False)
        # A wild row that leaves a table takes most digits of its scatter along, so count afresh.
        chain.seat(chain.labels[:n_rows])

    def _settle(self, n_rows: int, iterations: int) -> None:
        # Two anchors share a table once in K times, and then cost a Kth of a sweep. The number of
        # proposals stays put once the draws begin, as one that followed the state would bias them.
        for _ in range(iterations):
            self.proposals = 3 + min(self.chain.n_tables**2, n_rows) // 8
            self.iterate(1)

    def warm_up(self, progress: _Progress) -> None:
        chain = self.chain
        for stage, n_rows in enumerate(_stages(len(chain.labels))):
            if stage:
                chain.admit(n_rows)
            else:
                self._start(n_rows)
            chain.run(3, sweep=False)
            chain.split()
            before = chain.labels[: min(n_rows, FIRST_STAGE)].copy()
            self._settle(n_rows, 1)
            # Where clusters overlap, many rows move, yet the clusters shed the errors of the last
            # stage only slowly.
            moved = np.mean(before != chain.labels[: len(before)]) if stage else 0
            effort = 1 + min(50 * moved, 8)
            self._settle(n_rows, int(effort * _affordable(n_rows, chain.prior) / 3) - 1)
            progress.update(1)

    def walk(
        self, iterations: int, n_draws: int, progress: _Progress
    ) -> tuple[list[Draw], NDArray[np.int32]]:
        chain, draws, counts = self.chain, [], []
        for step in np.diff(np.arange(n_draws + 1) * iterations // n_draws).tolist():
            counts.append(self.iterate(step))
            labels = chain.labels.astype(np.min_scalar_type(chain.n_tables))
            draws.append(Draw(labels, chain.clusters(), chain.concentration))
            progress.update(step)
        return draws, np.concatenate(counts)


def _leg(
    rows: Floats,
    start: _Position,
    context: tuple[Prior, Settings, Stop],
    work: Callable[[_Walker], _Result],
) -> tuple[_Position, _Result]:
    walker = _Walker(rows, start, *context)
    result = work(walker)
    return walker.position(), result


def sample(
    rows: Floats,
    prior: Prior,
    settings: Settings,
    parallel: Parallel,
    rng: np.random.Generator,
    stop: Stop,
) -> Run:
    """Run the chains. Each has its own stream, so it makes no difference where they run."""
    n_rows = len(rows)
    n_chains = settings.n_chains or (4 if n_rows <= 50_000 else 2)
    iterations = settings.n_iter or _affordable(n_rows, prior)
    positions = [
        _Position(_core.save_twister(_core.twister(rng)), settings.concentration)
        for _ in range(n_chains)
    ]

    def advance(work: Callable[[_Walker], _Result], steps: int) -> list[_Result]:
        goal, context = bar.n + n_chains * steps, (prior, settings, stop)
        legs = parallel(delayed(_leg)(rows, start, context, work) for start in positions)
        bar.update(goal - bar.n)
        positions[:] = [position for position, _ in legs]
        return [result for _, result in legs]

    stages = len(_stages(n_rows))
    total = n_chains * (stages + iterations)
    with tqdm(total=total, desc="Sampling", disable=not settings.verbose) as bar:
        progress = _Progress(bar.update)
        advance(methodcaller("warm_up", progress), stages)
        n_iter = 0
        for doubling in range(DOUBLINGS + 1):
            each = n_rows + 8 * prior.n_statistics * max(p.n_tables + 1 for p in positions)
            n_draws = min(iterations, max(min(128, 2**26 // each) // n_chains, 4))
            walks = advance(methodcaller("walk", iterations, n_draws, progress), iterations)
            n_iter += iterations
            draws = [draw for kept, _ in walks for draw in kept]
            distances = _summary.distances(draws, stop)
            r_hat = _summary.r_hat(draws, distances, n_chains)
            if r_hat <= AGREEMENT or settings.n_iter or doubling == DOUBLINGS:
                break
            iterations *= 2
            bar.reset(n_chains * iterations)
    return Run(draws, np.concatenate([counts for _, counts in walks]), distances, r_hat, n_iter)
