"""Times a case at three sizes over a grid of parameters, and reports its worst cell.

A case takes a size, a concentration and a discount. It returns our job and then the plain ones, of
which the fastest counts; with no plain one, only its growth is judged. With CRP_CASE set, only the
cases whose names contain it run.
"""

import os

from benchmarks.harness import ALLOWANCE, duration, race

GRID = [(c, d) for c in (0.01, 3.0, 1e3, 1e7) for d in (0.0, 0.25, 0.95)]
GRID += [(c, -0.5) for c in (3.0, 1e3, 1e7)]
SIZES = 10, 10**5, 10**6


class Sweep:
    def __init__(self, title, rounds=7):
        self.title, self.rounds, self.cases = title, rounds, {}

    def case(self, name, sizes=SIZES, grid=GRID, power=1):
        """`power` is that of the size with which the job itself can grow."""
        return lambda make: self.cases.setdefault(name, (make, sizes, grid, power))

    def run(self, report):
        report.section(self.title)
        for name, details in self.cases.items():
            if os.environ.get("CRP_CASE", "") in name:
                self._measure(report, name, *details)

    def _measure(self, report, name, make, sizes, grid, power):
        against_plain, growth = [], []
        for c, d in grid:
            process = f", ({c:g}, {d:g})" if len(grid) > 1 else ""
            times, plain_times = [], []
            for n in sizes:
                ours, *plain = race(*make(n, c, d), rounds=self.rounds)
                times.append(ours)
                if plain:
                    plain_times.append(min(plain))
                    where = f"{duration(ours)} against {duration(min(plain))}, n = {n:,}{process}"
                    against_plain.append((ours / (min(plain) + ALLOWANCE), where))
            steps = (f"{duration(time)} at {n:,}" for time, n in zip(times, sizes, strict=True))
            theirs = f"; the plain way: {plain_times[2] / plain_times[1]:.3g}" if plain else ""
            growth.append((times[2] / times[1], ", ".join(steps) + process + theirs))
        if against_plain:
            ratio, where = max(against_plain)
            report.at_most(f"{name}: times as long", ratio, 1, where)
        ratio, where = max(growth)
        # Twice the job's own growth leaves room for log K and for outgrowing a cache.
        report.at_most(f"{name}: growth at ten times n", ratio, 2 * 10**power, where)
