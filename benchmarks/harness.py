"""Interleaved timing, and a report of each figure beside its target."""

import os
import statistics
import subprocess
import sys
import sysconfig
import textwrap
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

BINARY = Path(os.environ.get("CRP_BINARY") or Path(sysconfig.get_path("scripts"), "crp"))

# Shorter stretches are lost in the clock's own cost and in scheduling noise.
SHORTEST_STRETCH = 0.01

#: On a busy machine, CRP_CLOCK=cpu times this process's CPU instead of the wall.
clock = time.process_time if os.environ.get("CRP_CLOCK") == "cpu" else time.perf_counter


def _stretch(job: Callable[[], object], calls: int) -> float:
    start = clock()
    for _ in range(calls):
        job()
    return (clock() - start) / calls


def race(*jobs: Callable[[], object], rounds: int = 9, warm: bool = True) -> list[float]:
    """The median seconds a call for each job. They take turns, so that noise falls on all alike.

    A first call of each job is thrown away, unless `warm` is false (for jobs of many seconds).
    """
    calls = [1] * len(jobs)
    if warm:
        for i, job in enumerate(jobs):
            job()
            while _stretch(job, calls[i]) * calls[i] < SHORTEST_STRETCH / 2:
                calls[i] *= 4
    times = [[_stretch(*pair) for pair in zip(jobs, calls, strict=True)] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


class Disagreement(AssertionError):
    """The two sides of a race do different jobs, so their ratio would mean nothing."""


def same_answer(
    case: str, ours: ArrayLike, baseline: ArrayLike, rtol: float = 1e-9, atol: float = 0
) -> None:
    """Stop unless both sides give the same numbers, in the same shape."""
    try:
        np.testing.assert_allclose(
            np.asarray(ours, float), np.asarray(baseline, float), rtol, atol, strict=True
        )
    except AssertionError as error:
        raise Disagreement(f"{case}: the two sides give different answers{error}") from None


def same_law(
    case: str, ours: Callable[[], ArrayLike], baseline: Callable[[], ArrayLike], draws: int = 200
) -> None:
    """Stop unless two samplers' statistics have the same distribution.

    Each side is called `draws` times, and returns a fresh draw's statistic, or several of them.
    Samplers of one law fail each Kolmogorov-Smirnov test at most once in a million runs, and it
    takes 15 draws for any to fail.
    """
    sides = [np.array([np.ravel(side()) for _ in range(draws)], float) for side in (ours, baseline)]
    for i, (a, b) in enumerate(zip(sides[0].T, sides[1].T, strict=True)):
        if not stats.ks_2samp(a, b).pvalue > 1e-6:
            raise Disagreement(
                f"{case}: the two sides follow different laws: statistic {i} is "
                f"{a.mean():.6g} ± {a.std():.3g} against {b.mean():.6g} ± {b.std():.3g}"
            )


def peak_memory(setup: str, job: str) -> int:
    """The bytes by which the code `job` raises a fresh interpreter's peak memory (Linux only)."""
    script = [
        "def _status(field):",
        "    return 1024 * int(open('/proc/self/status').read().split(field)[1].split()[0])",
        textwrap.dedent(setup),
        "open('/proc/self/clear_refs', 'w').write('5')",
        "_before = _status('VmRSS:')",
        textwrap.dedent(job),
        "print(_status('VmHWM:') - _before)",
    ]
    return int(subprocess.check_output([sys.executable, "-c", "\n".join(script)]))


def duration(seconds: float) -> str:
    for unit, scale in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        if seconds >= scale * 0.9995:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


class Report:
    """Prints Markdown tables, a row a figure, and counts the missed targets."""

    def __init__(self) -> None:
        self.missed = 0

    def section(self, title: str) -> None:
        print(f"\n### {title}\n\n| Case | Figure | Target | Measured |\n|---|---|---|---|")

    def _row(self, case: str, figure: float, target: str, met: bool, detail: str) -> None:
        self.missed += not met
        shown = f"{figure:,.0f}" if figure >= 999.5 else f"{figure:.3g}"
        print(f"| {case} | {shown} | {target}{'' if met else ' MISSED'} | {detail} |", flush=True)

    def figure(self, case: str, figure: float, detail: str = "") -> None:
        """A figure that has no target."""
        self._row(case, figure, "", True, detail)

    def at_least(self, case: str, figure: float, target: float, detail: str = "") -> None:
        self._row(case, figure, f"≥ {target:g}", figure >= target, detail)

    def at_most(self, case: str, figure: float, target: float, detail: str = "") -> None:
        self._row(case, figure, f"≤ {target:g}", figure <= target, detail)

    def faster(self, case: str, ours: float, baseline: float, target: float) -> None:
        """`ours` should be `target` times as fast as `baseline`; both are in seconds."""
        detail = f"{duration(ours)} against {duration(baseline)}"
        self.at_least(f"{case}, times as fast", baseline / ours, target, detail)

    def within(self, case: str, ours: float, baseline: float, target: float) -> None:
        """`ours` may take `target` times as long as `baseline`; both are in seconds."""
        detail = f"{duration(ours)} against {duration(baseline)}"
        self.at_most(f"{case}, times as long", ours / baseline, target, detail)
