"""Every sampler and the binary, over a wide grid of parameters, against the plain way."""

import io
import pickle
import subprocess
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import crp
from benchmarks import baselines, plain
from benchmarks.harness import BINARY
from benchmarks.sweep import GRID, Sweep

sweep = Sweep("Samplers and the binary against the plain way plus 10 µs: the worst cell of each")
case, run = sweep.case, sweep.run
NORMAL = stats.norm()
rng = np.random.default_rng()


def ours(function, *arguments, c, d, **options):
    return partial(function, *arguments, concentration=c, discount=d, rng=rng, **options)


def dice_rolls(n, c, d):
    """A scan is the faster while tables are few, and hopeless otherwise."""
    few = crp.laws.expected_tables(n, concentration=c, discount=d) < 300
    return [partial(way, n, c, d, rng) for way in [plain.fenwick, baselines.scan][: 1 + few]]


@case("partition")
def _(n, c, d):
    return ours(crp.partition, n, c=c, d=d), partial(baselines.copy, n, c, d, rng)


@case("partition(10, size=n)", sizes=(10, 10**4, 10**5))
def _(n, c, d):
    return ours(crp.partition, 10, size=n, c=c, d=d), partial(baselines.copy, 10, c, d, rng, n)


@case("table_sizes")
def _(n, c, d):
    return ours(crp.table_sizes, n, c=c, d=d), lambda: np.bincount(baselines.copy(n, c, d, rng)[0])


@case("table_count")
def _(n, c, d):
    return ours(crp.table_count, n, c=c, d=d), partial(plain.count, n, c, d, rng)


@case("Restaurant.seat")
def _(n, c, d):
    return lambda: ours(crp.Restaurant, c=c, d=d)().seat(n), *dice_rolls(n, c, d)


@case("Restaurant.seat, capacity 6", grid=[(c, d) for c, d in GRID if d >= 0])
def _(n, c, d):
    new = ours(crp.Restaurant, capacity=6, c=c, d=d)
    return lambda: new().seat(n), partial(plain.fenwick, n, c, d, rng, 6)


@case("Restaurant.trace", sizes=(10, 300, 3000), power=2)
def _(n, c, d):
    return lambda: ours(crp.Restaurant, c=c, d=d)().trace(n), partial(plain.trace, n, c, d, rng)


@case("Restaurant.serve")
def _(n, c, d):
    come = np.sort(rng.random(n))
    go = come + rng.exponential(0.01, n)
    new = ours(crp.Restaurant, c=c, d=d)
    return lambda: new().serve(come, go), partial(plain.serve, come, go, c, d, rng)


@case("Visits.occupancy", grid=[(3.0, 0.25)])
def _(n, c, d):
    come = np.sort(rng.random(n))
    go = come + rng.exponential(0.01, n)
    visits = ours(crp.Restaurant, c=c, d=d)().serve(come, go)
    return visits.occupancy, partial(plain.occupancy, come, go, visits.opened, visits.opened)


def occupied(tables, c, d):
    return crp.Restaurant.from_sizes(rng.integers(1, 9, tables), concentration=c, discount=d)


@case("Restaurant.from_sizes, then seat", grid=[(3.0, 0.25)])
def _(n, c, d):
    sizes = rng.integers(1, 9, n)
    new = ours(crp.Restaurant.from_sizes, sizes, c=c, d=d)
    return lambda: new().seat(), lambda: plain.fenwick_of(sizes, d)


@case("Restaurant.seat_given, then leave", grid=[(3.0, 0.25)])
def _(n, c, d):
    r, log_liks = occupied(n, c, d), rng.normal(size=n + 1)
    step = partial(plain.gibbs_step, r.counts, log_liks, c, d, rng)
    return lambda: r.leave(r.seat_given(log_liks)), step


@case("Restaurant.probabilities and cumulative", grid=[(3.0, 0.25)])
def _(n, c, d):
    r = occupied(n, c, d)
    chances = partial(plain.probabilities, r.counts, c, d)
    return lambda: (r.probabilities, r.cumulative), lambda: chances().cumsum()


@case("open_table, seat_at, leave and a Table view", grid=[(3.0, 0.25)], power=0)
def _(n, c, d):
    r = occupied(n, c, d)
    return lambda: (r.leave(r.open_table()), r.seat_at(1), r.leave(1), r[1].probability), list


@case("Restaurant, pickled and loaded", grid=[(3.0, 0.25)])
def _(n, c, d):
    r = occupied(n, c, d)
    return [lambda: pickle.loads(pickle.dumps(r))]


@case("poisson_arrivals", grid=[(1, 0)])
def _(n, c, d):
    return partial(crp.poisson_arrivals, n, 1, rng=rng), partial(plain.arrivals, n, 1, rng)


@case("stick_breaking")
def _(n, c, d):
    return ours(crp.stick_breaking, n, c=c, d=d), partial(plain.sticks, (n,), c, d, rng)


@case("DirichletProcessSample.sample")
def _(n, c, d):
    def lazily():
        picks, sticks = plain.lazy_sticks(n, c, d, rng)
        return NORMAL.rvs(sticks, random_state=rng)[picks]

    return lambda: ours(crp.DirichletProcessSample, NORMAL, c=c, d=d)().sample(n), lazily


@case("DirichletProcessSample.extend to about n atoms", grid=[(1, 0)])
def _(n, c, d):
    def by_batches():
        weights = plain.sticks((int(n + 4 * n**0.5),), n, d, rng)
        return NORMAL.rvs(weights.cumsum().searchsorted(0.632) + 1, random_state=rng)

    return lambda: ours(crp.DirichletProcessSample, NORMAL, c=n, d=d)().extend(0.632), by_batches


@case("memoize, one call among n keys", sizes=(10, 1000, 10**4), grid=[(3.0, 0.25)], power=0)
def _(n, c, d):
    dish = ours(crp.memoize, c=c, d=d)()(lambda key: rng.random())
    for key in range(n):
        dish(key)
    return partial(dish, 5), list


@case("indian_buffet", sizes=(10, 500, 5000), grid=[(c, d) for c, d in GRID if d >= 0])
def _(n, c, d):
    return ours(crp.indian_buffet, n, mass=4, c=c, d=d), partial(plain.buffet, n, 4, c, d, rng)


def binary_jobs(n, c, d, options, plain_ways):
    """The plain way is charged for starting a process too, since ours cannot avoid that."""
    start = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    words = [BINARY, "1", str(c), str(d), str(n), *options]
    charged = [lambda way=way: (start([BINARY, "--version"]), way()) for way in plain_ways]
    return partial(start, words), *charged


@case("the binary")
def _(n, c, d):
    def listing(seat):
        return "".join(f"T{k:02d}:{size}|" for k, size in enumerate(np.bincount(seat()).tolist()))

    return binary_jobs(n, c, d, [], [partial(listing, seat) for seat in dice_rolls(n, c, d)])


@case("the binary, CSV", sizes=(10, 10**4, 10**5))
def _(n, c, d):
    def csv():
        tables = plain.fenwick(n, c, d, rng)
        opened = np.diff(np.maximum.accumulate(tables), prepend=0)
        pd.DataFrame({"t": tables, "r": rng.random(n), "o": opened}).to_csv(io.StringIO())

    return binary_jobs(n, c, d, ["--format=csv"], [csv])


@case("the binary, trace", sizes=(10, 100, 1000), power=2)
def _(n, c, d):
    def lines():
        return [("{:.6f} " * len(s[1])).format(*s[1].tolist()) for s in plain.trace(n, c, d, rng)]

    return binary_jobs(n, c, d, ["--trace"], [lines])
