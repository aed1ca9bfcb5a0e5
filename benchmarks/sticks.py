"""Stick-breaking, process draws and the buffet, against the best ways in NumPy."""

import timeit
from functools import partial

import numpy as np
from scipy import stats

import crp
from benchmarks import plain
from benchmarks.harness import peak_memory, race

NORMAL = stats.norm()


def numpy_sample(n, concentration, rng):
    """Not exact: it drops a remainder of about 1e-6, and rescales the rest."""
    weights = plain.sticks((int(14 * concentration) + 1,), concentration, 0, rng)
    return rng.choice(rng.standard_normal(len(weights)), n, p=weights / weights.sum())


def sample(n, concentration, rng):
    return crp.DirichletProcessSample(NORMAL, concentration=concentration, rng=rng).sample(n)


def run(report):
    report.section("Sticks, process draws and the buffet")
    rng = np.random.default_rng()
    for c in (1, 10, 100, 1000):
        times = race(partial(sample, 10**6, c, rng), partial(numpy_sample, 10**6, c, rng))
        report.faster(f"`H.sample(1e6)` at ({c}, 0) against truncated sticks", *times, 3)

    names = {"H": crp.DirichletProcessSample(NORMAL, concentration=10), "rng": rng}
    names["H"].extend(1 - 1e-12)
    loops = [timeit.Timer(call, globals=names) for call in ("H()", "rng.random()")]
    times = race(*(partial(loop.timeit, 10**5) for loop in loops))
    report.within("`H()` against `Generator.random()`", *(t / 10**5 for t in times), 2)

    for c, d, target in [(1, 0, 2), (10, 0, 2), (1, 0.5, 1), (10, 0.5, 1)]:
        times = race(
            partial(crp.stick_breaking, 1000, size=1000, concentration=c, discount=d, rng=rng),
            partial(plain.sticks, (1000, 1000), c, d, rng),
        )
        case = f"`stick_breaking(1000, size=1000)` at {c, d} against `beta` and `cumprod`"
        report.faster(case, *times, target)

    times = race(
        partial(crp.indian_buffet, 10**5, mass=10, rng=rng),
        partial(plain.buffet_rows, 10**5, 10, 1, 0, rng),
        rounds=5,
    )
    report.faster("`indian_buffet(1e5, mass=10)` against a loop over customers", *times, 10)
    job = "crp.indian_buffet(1e6, mass=10, discount=0.5, rng=0)"
    dishes = eval(job)
    result = dishes.data.nbytes + dishes.indices.nbytes + dishes.indptr.nbytes
    ratio = peak_memory("import crp, scipy.sparse", job) / result
    report.at_most("`indian_buffet(1e6, mass=10, discount=0.5)`, peak memory over result", ratio, 3)
