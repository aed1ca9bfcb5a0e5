"""Caps, departures and arrivals."""

import heapq
import random
from functools import partial

import numpy as np
import simpy

import crp
from benchmarks import baselines
from benchmarks.harness import peak_memory, race, same_law


def seat(n, concentration, capacity=None):
    return crp.Restaurant(concentration=concentration, capacity=capacity).seat(n)


def serve_in_simpy(arrivals, departures, concentration):
    """The same model: a process for each customer, who copies someone present or opens a table."""
    env = simpy.Environment()
    present, places, sizes, vacant = [], {}, [0], []
    tables = [0] * len(arrivals)

    def customer(i):
        point = random.random() * (len(present) + concentration)
        if point < len(present):
            table = tables[present[int(point)]]
        elif vacant:
            table = heapq.heappop(vacant)
        else:
            table = len(sizes)
            sizes.append(0)
        tables[i], places[i] = table, len(present)
        present.append(i)
        sizes[table] += 1
        yield env.timeout(departures[i] - env.now)
        last, place = present.pop(), places.pop(i)
        if last != i:
            present[place], places[last] = last, place
        sizes[table] -= 1
        if sizes[table] == 0:
            heapq.heappush(vacant, table)

    def door():
        for i, time in enumerate(arrivals):
            yield env.timeout(max(time - env.now, 0))
            env.process(customer(i))

    env.process(door())
    env.run()
    return tables


def serve(arrivals, departures, concentration):
    return crp.Restaurant(concentration=concentration).serve(arrivals, departures).tables


def times_of(duration, rng):
    """About a thousand customers are present at a time."""
    arrivals = crp.poisson_arrivals(1000, duration, rng=rng)
    return arrivals, arrivals + rng.exponential(1, len(arrivals))


def check_law(rng, baseline):
    times = times_of(2, rng)

    def summary(way):
        tables = np.asarray(way(*times, 10))
        return tables.max(), tables.mean(), np.bincount(tables).max()

    same_law("serve", partial(summary, serve), partial(summary, baseline), draws=100)


def run(report):
    report.section("Caps and arrivals")
    for c in (1, 100):
        capped, uncapped, larger = race(
            partial(seat, 10**6, c, 4), partial(seat, 10**6, 100), partial(seat, 10**7, c, 4)
        )
        case = f"`capacity=4` at ({c}, 0)"
        report.within(f"{case} against no cap at (100, 0), 1e6 customers", capped, uncapped, 4)
        report.within(f"{case}, 1e7 customers against 1e6", larger, capped, 15)

    rng = np.random.default_rng()
    in_numba = partial(baselines.serve, rng=rng)
    check_law(rng, in_numba)
    check_law(rng, serve_in_simpy)
    arrivals, departures = times_of(1000, rng)
    ours, copying, argsort = race(
        partial(serve, arrivals, departures, 10),
        partial(in_numba, arrivals, departures, 10),
        np.concatenate([arrivals, departures]).argsort,
    )
    report.within("`serve`, 1e6 visits, against `np.argsort` of their times", ours, argsort, 2)
    report.within(
        "`serve`, 1e6 visits, against copying in Numba, which has no caps", ours, copying, 2
    )
    lists = arrivals.tolist(), departures.tolist()
    [in_simpy] = race(partial(serve_in_simpy, *lists, 10), rounds=1, warm=False)
    report.faster("`serve`, 1e6 visits, against SimPy", ours, in_simpy, 30)

    growth = peak_memory(
        """
        import crp
        r = crp.Restaurant(concentration=100)
        seats = r.seat(1000).tolist()
        """,
        """
        for move in range(3 * 10**6):
            r.leave(seats[move % 1000])
            seats[move % 1000] = r.seat()
        """,
    )
    report.at_most("3e6 leave-and-seat moves, growth of peak memory in MB", growth / 1e6, 1)
