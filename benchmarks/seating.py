"""Seating: `partition`, `Restaurant.seat`, the table samplers, the binary and the import."""

import compileall
import itertools
import re
import subprocess
import sys
import timeit
from functools import partial

import numpy as np

import crp
from benchmarks import baselines
from benchmarks.harness import BINARY, peak_memory, race, same_answer, same_law

PARAMETERS = [(1, 0), (100, 0), (1, 0.5), (10, 0.8)]
PARTITION_TARGETS = {10**7: [8, 5, 6, 2], 10**6: [4, 2, 2, 1.3], 10**4: [1.5, 1.2, 1.2, 1]}
SEAT_TARGETS = {
    baselines.fenwick: {
        (1, 0): 3,
        (100, 0): 2,
        (1, 0.5): 2,
        (10, 0.8): 3,
        (3e4, 0.3): 3,
        (2e6, 0): 3,
    },
    baselines.scan: {(1, 0): 1.5, (1, 0.5): 2},  # where few tables, or a few large ones, favour it
}


def partition(n, concentration, discount, rng, **options):
    return crp.partition(n, concentration=concentration, discount=discount, rng=rng, **options)


def seat(n, concentration, discount, rng):
    return crp.Restaurant(concentration=concentration, discount=discount, rng=rng).seat(n)


def summary(tables):
    """The number of tables, the first and the largest size, and the last customer's table."""
    sizes = np.bincount(tables.ravel())
    return len(sizes), sizes[1], sizes.max(), tables.flat[-1]


def against_copying(report, rng):
    for pair in PARAMETERS:
        for n in (100, 10**5):
            sides = [partial(way, n, *pair, rng) for way in (partition, baselines.copy)]
            same_law(f"partition at {pair}", *(lambda side=side: summary(side()) for side in sides))
    for n, targets in PARTITION_TARGETS.items():
        for pair, target in zip(PARAMETERS, targets, strict=True):
            times = race(partial(partition, n, *pair, rng), partial(baselines.copy, n, *pair, rng))
            report.faster(f"`partition({n:_})` at {pair} against copy", *times, target)
    for pair in PARAMETERS:
        times = race(
            partial(partition, 100, *pair, rng, size=10**5),
            partial(baselines.copy, 100, *pair, rng, size=10**5),
        )
        report.faster(f"`partition(100, size=100_000)` at {pair} against copy", *times, 1)
    for pair in [(10, 0.8), (40, 0.7)]:
        times = race(partial(partition, 10**7, *pair, rng), partial(np.full, 10**7, 1, np.int32))
        report.within(f"`partition(1e7)` at {pair} against `np.full` of its output", *times, 8)


def against_dice(report, rng):
    n = 2 * 10**6
    for baseline, targets in SEAT_TARGETS.items():
        for pair, target in targets.items():
            case = f"`Restaurant.seat(2e6)` at ({pair[0]:g}, {pair[1]}) against {baseline.__name__}"
            # From the same rolls, the same seating. In the race it has NumPy's faster generator.
            twister = np.random.MT19937()
            twister.state = np.random.RandomState(0).get_state(legacy=False)
            same_answer(case, seat(n, *pair, 0), baseline(n, *pair, np.random.Generator(twister)))
            # Where tables are few, the time swings widely from one seating to the next.
            jobs = partial(seat, n, *pair, rng), partial(baseline, n, *pair, rng)
            report.faster(case, *race(*jobs, rounds=31 if pair[0] == 1 else 7), target)


def at_scale(report, rng):
    for c, d in PARAMETERS:
        times = race(*(partial(partition, 10**8, c, d, 1, workers=w) for w in (2, 1)), rounds=9)
        report.faster(f"`partition(1e8)` at {c, d}, two workers against one", *times, 1.6)
    for c, d in PARAMETERS[:3]:
        job = f"crp.partition(1e8, concentration={c}, discount={d}, workers=2)"
        ratio = peak_memory("import crp", job) / 4e8
        report.at_most(f"`partition(1e8)` at {c, d}, peak memory over output", ratio, 1.1)
    for sampler in (crp.table_sizes, crp.table_count):
        [seconds] = race(partial(sampler, 1e12, rng=rng))
        report.at_most(f"`{sampler.__name__}(1e12)` at (1, 0), µs", seconds * 1e6, 50)


def overheads(report, rng):
    names = {"r": crp.Restaurant(rng=rng), "rng": rng}
    loops = [timeit.Timer(call, globals=names) for call in ("r.seat()", "rng.random()")]
    times = race(*(partial(loop.timeit, 10**5) for loop in loops), rounds=21)
    report.within("`r.seat()` against `Generator.random()`", *(t / 10**5 for t in times), 1.5)

    def binary(pair, seeds):
        words = [BINARY, *map(str, (next(seeds), *pair, 10**7))]
        subprocess.run(words, stdout=subprocess.DEVNULL, check=True)

    def library(pair, seeds):
        seat(10**7, *pair, next(seeds))

    for pair in PARAMETERS:
        jobs = [partial(job, pair, itertools.count()) for job in (binary, library)]
        case = f"the binary at {pair} against `Restaurant.seat`, 1e7 customers"
        listing = subprocess.check_output([BINARY, *map(str, (0, *pair, 10**5))], text=True)
        sizes = [int(size) for size in re.findall(r":(\d+)\|", listing)]
        same_answer(case, sizes, np.bincount(seat(10**5, *pair, 0))[1:])
        report.within(case, *race(*jobs, rounds=5), 1.2)

    # As pip does, and did for NumPy. An editable install may have no bytecode.
    compileall.compile_dir(crp.__path__[0], quiet=1)
    imports = [[sys.executable, "-c", f"import {name}"] for name in ("crp", "numpy")]
    times = race(*(partial(subprocess.run, words, check=True) for words in imports), rounds=15)
    report.within("`import crp` against `import numpy`", *times, 1.3)


def run(report):
    report.section("Seating")
    for part in (against_copying, against_dice, at_scale, overheads):
        part(report, np.random.default_rng())
