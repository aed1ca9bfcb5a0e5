"""Stick-breaking, process draws and the buffet, against the best ways in NumPy and Numba."""

import timeit
from functools import partial

import numba
import numpy as np
from scipy import sparse, stats

import crp
from benchmarks import plain
from benchmarks.harness import peak_memory, race, same_law

NORMAL = stats.norm()
GRID = np.linspace(-3, 3, 101)


def truncated_sticks(concentration, rng):
    """Not exact: it drops a remainder of about 1e-6, and rescales the rest."""
    weights = plain.sticks((int(14 * concentration) + 10,), concentration, 0, rng)
    return weights / weights.sum()


@numba.njit
def pick(atoms, weights, n, rng):
    """Inversion with a guide table, which takes constant time a value."""
    ends = np.cumsum(weights)
    ends[-1], cells = 1, 8 * len(ends)
    guide, values = np.searchsorted(ends, np.arange(cells) / cells), np.empty(n)
    for i in range(n):
        roll = rng.random()
        k = guide[int(roll * cells)]
        while ends[k] <= roll:
            k += 1
        values[i] = atoms[k]
    return values


def plain_sample(n, concentration, rng):
    weights = truncated_sticks(concentration, rng)
    return pick(rng.standard_normal(len(weights)), weights, n, rng)


def sample(n, concentration, rng):
    return crp.DirichletProcessSample(NORMAL, concentration=concentration, rng=rng).sample(n)


def plain_posterior_cdf(data, concentration, rng):
    """Gamma weights for the data and for the prior's cells: exact on this grid, at discount 0."""
    prior = concentration * np.diff(NORMAL.cdf(GRID), prepend=0, append=1)
    weights = rng.gamma(prior + np.bincount(GRID.searchsorted(data), minlength=len(prior)))
    return weights.cumsum()[:-1] / weights.sum()


def posterior_cdf(data, concentration, rng):
    H = crp.DirichletProcessSample(NORMAL, concentration=concentration, given=data, rng=rng)
    return H.cdf(GRID)


@numba.njit
def customers_at_the_buffet(n, mass, concentration, discount, rng):
    tasted, starts, dishes, rate = [0.0][:0], np.zeros(n + 1, np.int32), [np.int32(0)][:0], mass
    for i in range(n):
        for dish in range(len(tasted)):
            if rng.random() * (i + concentration) < tasted[dish]:
                tasted[dish] += 1
                dishes.append(np.int32(dish))
        for _ in range(rng.poisson(rate)):
            dishes.append(np.int32(len(tasted)))
            tasted.append(1 - discount)
        starts[i + 1] = len(dishes)
        rate *= (concentration + discount + i) / (concentration + 1 + i)
    return np.array(dishes), starts, len(tasted)


def plain_buffet(n, discount, rng):
    dishes, starts, width = customers_at_the_buffet(n, 10.0, 1.0, float(discount), rng)
    return sparse.csr_array((np.ones(len(dishes), bool), dishes, starts), shape=(n, width))


def buffet(n, discount, rng):
    return crp.indian_buffet(n, mass=10, discount=discount, rng=rng)


def check(case, statistic, ways, *arguments):
    same_law(case, *(lambda way=way: statistic(way(*arguments)) for way in ways))


def draws(report, rng):
    for c in (1, 10, 100, 1000):
        case, ways = f"`H.sample(1e6)` at ({c}, 0) against truncated sticks", (sample, plain_sample)
        check(case, lambda values: (len(np.unique(values)), values.mean()), ways, 2000, c, rng)
        report.faster(case, *race(*(partial(way, 10**6, c, rng) for way in ways)), 2)

    names = {"H": crp.DirichletProcessSample(NORMAL, concentration=10), "rng": rng}
    names["H"].extend(1 - 1e-12)
    loops = [timeit.Timer(call, globals=names) for call in ("H()", "rng.random()")]
    times = race(*(partial(loop.timeit, 10**5) for loop in loops))
    report.within("`H()` against `Generator.random()`", *(t / 10**5 for t in times), 2)

    case = "A posterior `H.cdf` given 1,000 values, against a Dirichlet on one fixed grid"
    ways, data = (posterior_cdf, plain_posterior_cdf), rng.normal(size=1000)
    check(case, lambda cdf: cdf[[30, 50]], ways, data, 10, rng)
    ours, theirs = race(*(partial(way, data, 10, rng) for way in ways))
    report.figure(f"{case}, times as long", ours / theirs, f"{ours * 1e6:.0f} µs")

    job = "f = crp.memoize(float)\nfor key in range(100_000): f(key)"
    report.at_most("`memoize` on 100,000 keys, MB", peak_memory("import crp", job) / 1e6, 100)


def sticks(report, rng):
    def ours(shape, c, d, rng):
        return crp.stick_breaking(shape[1], size=shape[0], concentration=c, discount=d, rng=rng)

    for c, d, target in [(1, 0, 2), (10, 0, 2), (1, 0.5, 1), (10, 0.5, 1)]:
        case = f"`stick_breaking(1000, size=1000)` at {c, d} against `beta` and `cumprod`"
        ways = ours, plain.sticks
        check(case, lambda weights: weights[0, [0, 9]], ways, (1, 10), c, d, rng)
        report.faster(case, *race(*(partial(way, (1000, 1000), c, d, rng) for way in ways)), target)


def buffets(report, rng):
    for n, d in [(10**5, 0), (10**4, 0.5)]:
        case, ways = (
            f"`indian_buffet({n:_}, mass=10)` at (1, {d}) against Numba",
            (buffet, plain_buffet),
        )
        check(case, lambda dishes: (dishes.nnz, dishes.shape[1]), ways, 100, d, rng)
        report.faster(case, *race(*(partial(way, n, d, rng) for way in ways), rounds=5), 2)
    job = "crp.indian_buffet(1e6, mass=10, discount=0.5, rng=0)"
    dishes = eval(job)
    result = dishes.data.nbytes + dishes.indices.nbytes + dishes.indptr.nbytes
    ratio = peak_memory("import crp, scipy.sparse", job) / result
    report.at_most("`indian_buffet(1e6, mass=10, discount=0.5)`, peak memory over result", ratio, 3)


def run(report):
    report.section("Sticks, process draws and the buffet")
    for part in (draws, sticks, buffets):
        part(report, np.random.default_rng())
