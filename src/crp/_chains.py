"""Running an estimator's Markov chains: their seeds, joblib, progress and Ctrl-C."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils import check_random_state
from tqdm import tqdm

from crp import _checks, _core

_Start = TypeVar("_Start")
_Result = TypeVar("_Result")

MOST_CHAINS = 1000
MOST_ITERATIONS = 10**8


def generator(random_state: _core.Seed) -> np.random.Generator:
    """NumPy's generator for a ``random_state``. As in scikit-learn, None follows NumPy's seed."""
    if random_state is None:
        random_state = check_random_state(None).randint(2**32, size=4, dtype=np.uint32)
    try:
        return _core.generator(random_state)
    except (TypeError, ValueError) as error:
        raise type(error)(str(error).replace("rng", "random_state", 1)) from None


def optional_count(name: str, value: object, most: int) -> int | None:
    """A parameter such as ``n_iter``, which None leaves to the data."""
    return None if value is None else _checks.whole(name, value, 1, most)


class Monitor:
    """What a running chain reports to, every few milliseconds.

    Only the main thread hears Ctrl-C, so this is where a chain on another thread learns that
    nobody waits for it. A copy in another process counts nothing, and lets its chain finish.
    """

    def __init__(self, count: Callable[[int], object] | None = None) -> None:
        self._count = count
        self.abandoned = False

    def __reduce__(self) -> tuple[type[Monitor], tuple[()]]:
        return Monitor, ()

    def advance(self, steps: int = 0) -> None:
        if self.abandoned:
            raise CancelledError
        if steps and self._count:
            self._count(steps)

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        """`_core.call`, reporting whenever the function pauses."""

        def resume(*given: object) -> int:
            self.advance()
            return function(*given)

        _core.call(resume, *arguments)


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # or tqdm starts a thread that stays for good, even for a hidden bar

    def refresh(self, nolock: bool = False, lock_args: object = None) -> None:
        """tqdm's own keeps the lock that all bars share if Ctrl-C comes while it draws."""
        with self.get_lock():  # type: ignore[no-untyped-call]
            super().refresh(nolock=True)


@dataclass(frozen=True)
class Runner:
    """Runs one leg of every chain. Starts and results are plain data, so that they can travel."""

    parallel: Parallel
    monitor: Monitor
    bar: _Bar

    def run(
        self, leg: Callable[[_Start, Monitor], _Result], starts: Iterable[_Start], steps: int
    ) -> list[_Result]:
        """The result of `leg` from each start. Each leg advances the monitor by `steps`."""
        jobs = [delayed(leg)(start, self.monitor) for start in starts]
        self.bar.total = goal = self.bar.n + len(jobs) * steps
        results: list[_Result] = self.parallel(jobs)
        self.bar.update(goal - self.bar.n)
        return results


@contextlib.contextmanager
def running(n_jobs: object, verbose: object) -> Iterator[Runner]:
    """A runner for the length of one fit. Chains that outlast it stop."""
    jobs = None if n_jobs is None else _checks.whole("n_jobs", n_jobs, -(10**6), 10**6)
    with _Bar(total=0, desc="Sampling", miniters=1, disable=not verbose) as bar:
        monitor = Monitor(bar.update)
        try:
            # C releases the interpreter lock, so threads run side by side on one copy of the data.
            yield Runner(Parallel(jobs, prefer="threads"), monitor, bar)
        finally:
            monitor.abandoned = True
