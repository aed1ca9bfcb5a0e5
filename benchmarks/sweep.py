"""Times a case at a usual size and ten times that, over a grid of parameters: the worst cell.

A case takes a size, a concentration and a discount. It returns our job and then the plain ones, of
which the fastest counts; with no plain one, only its growth is judged. With CRP_CASE set, only the
cases whose names contain it run.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.harness import duration, race, same_answer, same_law

GRID = [(c, d) for c in (0.01, 3.0, 1e3, 1e7) for d in (0.0, 0.25, 0.95)]
GRID += [(c, -0.5) for c in (3.0, 1e3, 1e7)]

# Laws are compared at this size, where hundreds of draws take no time.
CHECKED_SIZE = 100


@dataclass
class Case:
    name: str
    make: Callable
    size: int = 10**5
    grid: Sequence[tuple[float, float]] = tuple(GRID)
    power: float = 1  #: that of the size with which the job itself can grow
    law: Callable | None = None  #: statistics of a random result, on which the sides must agree
    answer: Callable | None = None  #: or the numbers in a fixed one
    atol: float = 0

    def check(self, c, d):
        """Stop unless each plain way does our job."""
        ours, *plain = self.make(CHECKED_SIZE if self.law else self.size, c, d)
        where = f"{self.name} at {c, d}"
        for theirs in plain:
            if self.law:
                same_law(where, *(lambda job=job: self.law(job()) for job in (ours, theirs)), 100)
            else:
                same_answer(where, self.answer(ours()), self.answer(theirs()), atol=self.atol)


class Sweep:
    def __init__(self, title, rounds=5):
        self.title, self.rounds, self.cases = title, rounds, []

    def case(self, name, **options):
        return lambda make: self.cases.append(Case(name, make, **options))

    def run(self, report):
        report.section(self.title)
        for case in self.cases:
            if os.environ.get("CRP_CASE", "") in case.name:
                self._measure(report, case)

    def _measure(self, report, case):
        against_plain, growth = [], []
        sizes = case.size, 10 * case.size
        for c, d in case.grid:
            case.check(c, d)
            process = f", ({c:g}, {d:g})" if len(case.grid) > 1 else ""
            small, large = times = [race(*case.make(n, c, d), rounds=self.rounds) for n in sizes]
            for n, (ours, *plain) in zip(sizes, times, strict=True):
                if plain:
                    where = f"{duration(ours)} against {duration(min(plain))}, n = {n:,}{process}"
                    against_plain.append((ours / min(plain), where))
            where = f"{duration(small[0])} at {sizes[0]:,}, then {duration(large[0])}{process}"
            theirs = f"; the plain way: {min(large[1:]) / min(small[1:]):.3g}" if plain else ""
            growth.append((large[0] / small[0], where + theirs))
        if against_plain:
            ratio, where = max(against_plain)
            report.at_most(f"{case.name}: times as long", ratio, 2, where)
        ratio, where = max(growth)
        # Twice the job's own growth leaves room for log K and for outgrowing a cache.
        report.at_most(f"{case.name}: growth at ten times n", ratio, 2 * 10**case.power, where)
