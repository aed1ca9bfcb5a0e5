"""The schedule of a fit: how chains start, how long they run, and when they have run enough."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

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

#: Chains count as agreeing when R-hat is at most this.
AGREEMENT = 1.1

#: A chain starts on so many rows, and takes in so many times more at each stage.
FIRST_STAGE, GROWTH = 2000, 6

#: Left to itself, a fit doubles its run up to so many times while the chains disagree.
DOUBLINGS = 2


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, checked. None leaves a number to the size of the data."""

    process: _core.CData
    learn_concentration: bool
    n_chains: int | None
    n_iter: int | None
    n_jobs: int | None
    verbose: bool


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
    return [round(n_rows * (FIRST_STAGE / n_rows) ** (i / steps)) for i in range(steps, 0, -1)] + [
        n_rows
    ]


class _Walker:
    """A chain on its schedule."""

    def __init__(self, chain: Chain, learn_concentration: bool) -> None:
        self.chain = chain
        self.learn_concentration = learn_concentration
        self.proposals = 0

    def iterate(self, iterations: int) -> NDArray[np.int32]:
        return self.chain.run(
            iterations, proposals=self.proposals, learn_concentration=self.learn_concentration
        )

    def _recount(self, n_rows: int) -> None:
        # A wild row that leaves a table takes most digits of its scatter along.
        self.chain.seat(self.chain.labels[:n_rows])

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
        self._recount(n_rows)

    def warm_up(self, tick: Callable[[int], object]) -> None:
        chain = self.chain
        for stage, n_rows in enumerate(_stages(len(chain.labels))):
            if stage:
                chain.admit(n_rows)
            else:
                self._start(n_rows)
            chain.run(3, sweep=False)
            chain.split()
            # Two anchors share a table once in K times, and then cost a Kth of a sweep. The number
            # is fixed before the draws begin, as one that followed the state would bias them.
            self.proposals = 3 + min(chain.n_tables**2, n_rows) // 8
            before = chain.labels[: min(n_rows, FIRST_STAGE)].copy()
            self.iterate(1)
            # Where clusters overlap, many rows move, yet the clusters shed the errors of the last
            # stage only slowly.
            moved = np.mean(before != chain.labels[: len(before)]) if stage else 0
            effort = 1 + min(50 * moved, 8)
            self.iterate(int(effort * _affordable(n_rows, chain.prior) / 3) - 1)
            tick(1)

    def walk(
        self, iterations: int, n_draws: int, tick: Callable[[int], object]
    ) -> tuple[list[Draw], NDArray[np.int32]]:
        chain, draws, counts = self.chain, [], []
        for step in np.diff(np.arange(n_draws + 1) * iterations // n_draws).tolist():
            counts.append(self.iterate(step))
            labels = chain.labels.astype(np.min_scalar_type(chain.n_tables))
            draws.append(Draw(labels, chain.clusters(), chain.concentration))
            tick(step)
        return draws, np.concatenate(counts)


def sample(
    rows: Floats, prior: Prior, settings: Settings, rng: np.random.Generator, stop: Stop
) -> Run:
    """Run the chains. Each has its own stream, so the threads make no difference."""
    n_rows = len(rows)
    n_chains = settings.n_chains or (4 if n_rows <= 50_000 else 2)
    iterations = settings.n_iter or _affordable(n_rows, prior)
    walkers = [
        _Walker(Chain(rows, prior, settings.process, twister, stop), settings.learn_concentration)
        for twister in [_core.twister(rng) for _ in range(n_chains)]
    ]
    # C releases the interpreter lock, so threads run side by side on one copy of the rows.
    parallel = Parallel(settings.n_jobs, require="sharedmem")
    total = n_chains * (len(_stages(n_rows)) + iterations)
    with tqdm(total=total, desc="Sampling", disable=not settings.verbose) as bar:
        parallel(delayed(walker.warm_up)(bar.update) for walker in walkers)
        n_iter = 0
        for doubling in range(DOUBLINGS + 1):
            each = n_rows + 8 * prior.n_statistics * max(w.chain.n_tables + 1 for w in walkers)
            n_draws = min(iterations, max(min(128, 2**26 // each) // n_chains, 4))
            walks = parallel(delayed(w.walk)(iterations, n_draws, bar.update) for w in walkers)
            n_iter += iterations
            draws = [draw for kept, _ in walks for draw in kept]
            distances = _summary.distances(draws, stop)
            r_hat = _summary.r_hat(draws, distances, n_chains)
            if r_hat <= AGREEMENT or settings.n_iter or doubling == DOUBLINGS:
                break
            iterations *= 2
            bar.reset(n_chains * iterations)
    return Run(draws, np.concatenate([counts for _, counts in walks]), distances, r_hat, n_iter)
