"""What the bulk samplers offer to other people's samplers."""

import itertools
from functools import partial

import numba
import numpy as np

import crp
from benchmarks.harness import duration, race, same_law


@numba.njit
def sizes_by_customer(n, concentrations, discounts, rng):
    """Copy a customer who joined a table, or pick a table uniformly, or open one."""
    sizes, ends = np.empty(n * len(discounts), np.int64), np.zeros(len(discounts) + 1, np.int64)
    joined = np.empty(n, np.int64)
    for draw, (c, d) in enumerate(zip(concentrations, discounts)):  # noqa: B905
        own, tables = sizes[ends[draw] :], 1
        own[0] = 1
        for i in range(1, n):
            point, joiners = rng.random() * (i + c), i - tables
            if point >= i - d * tables:
                own[tables] = 1
                tables += 1
                continue
            table = (
                joined[int(point)]
                if point < joiners
                else min(int((point - joiners) / (1 - d)), tables - 1)
            )
            joined[joiners] = table
            own[table] += 1
        ends[draw + 1] = ends[draw] + tables
    return sizes, ends


def plain_sizes(concentrations, discounts, rng):
    sizes, ends = sizes_by_customer(100, concentrations, discounts, rng)
    return [sizes[start:end] for start, end in itertools.pairwise(ends.tolist())]


def own_sizes(concentrations, discounts, rng):
    return crp.table_sizes(100, concentration=concentrations, discount=discounts, rng=rng)


def go_on(n, given, rng):
    return crp.table_sizes(n, concentration=5, given=given, rng=rng)


def go_on_seating(n, given, rng):
    restaurant = crp.Restaurant.from_sizes(given, concentration=5, rng=rng)
    restaurant.seat(n)
    return restaurant.sizes


def go_on_in_numpy(n, given, rng):
    """A Dirichlet-multinomial for the old tables, then a beta-binomial for each new one."""
    *joiners, standing = rng.multinomial(n, rng.dirichlet([*given, 5])).tolist()
    new = []
    while standing:
        new.append(1 + rng.binomial(standing - 1, rng.beta(1, 5)))
        standing -= new[-1]
    return np.concatenate([given + joiners, new])


def summary(sizes):
    return len(sizes), sizes[0], sizes.max()


def run(report):
    report.section("Building blocks in bulk")
    rng = np.random.default_rng()

    case, ways = "100,000 `table_sizes(100)` with their own parameters", (own_sizes, plain_sizes)
    c, d = rng.gamma(2, 2, 10**5), rng.uniform(0, 0.8, 10**5)
    same_law(case, *(lambda way=way: summary(way(c[:2], d[:2], rng)[1]) for way in ways))
    report.faster(f"{case} against Numba", *race(*(partial(way, c, d, rng) for way in ways)), 1)

    case, given = "A million more customers after 45 tables", np.geomspace(2000, 1, 45).astype(int)
    ways = go_on, go_on_seating, go_on_in_numpy
    for plain in ways[1:]:
        same_law(case, *(lambda way=way: summary(way(10**4, given, rng)) for way in (go_on, plain)))
    ours, seating, numpy = race(*(partial(way, 10**6, given, rng) for way in ways))
    report.faster(f"{case} against `from_sizes` and `seat`", ours, seating, 100)
    report.within(f"{case} against NumPy", ours, numpy, 2)
    [many] = race(partial(crp.table_sizes, 10**6, concentration=5, given=given, size=1000, rng=rng))
    report.faster(f"{case}, 1,000 times, against a loop of NumPy", many, 1000 * numpy, 2)

    for n in (10, 100):
        seatings = crp.table_sizes(n, concentration=5, discount=0.5, size=25_000, rng=rng)
        update = partial(crp.resample_parameters, seatings, concentration=5, discount=0.5, rng=rng)
        ours, joining = race(update, partial(np.concatenate, seatings))
        case = f"`resample_parameters` over 25,000 seatings of {n}, ms"
        report.at_most(case, ours * 1e3, 10, f"`np.concatenate` of them takes {duration(joining)}")
