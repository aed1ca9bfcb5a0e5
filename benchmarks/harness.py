"""Interleaved timing, and a report of each figure beside its target."""

import statistics
import subprocess
import sys
import sysconfig
import textwrap
import time
from collections.abc import Callable
from pathlib import Path

BINARY = Path(sysconfig.get_path("scripts"), "crp")

# Shorter stretches are lost in the clock's own cost and in scheduling noise.
SHORTEST_STRETCH = 0.01

# What a call may cost beyond the plain way, which checks nothing.
ALLOWANCE = 10e-6


def _stretch(job: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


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
