"""Every sampler and the binary, over a wide grid of parameters, against the plain way."""

import io
import pickle
import random
import subprocess
from functools import partial

import numpy as np
import polars as pl
from scipy import stats

import crp
from benchmarks import baselines, plain
from benchmarks.bulk import plain_sizes
from benchmarks.harness import BINARY
from benchmarks.laws import plain_log_probs
from benchmarks.sweep import GRID, Sweep

sweep = Sweep("Samplers and the binary against the plain way: the worst cell of each")
case = sweep.case
ONE = [(3.0, 0.25)]
UNBOUNDED = [(c, d) for c, d in GRID if d >= 0]
NORMAL = stats.norm()
rng = np.random.default_rng()


def run(report):
    sweep.run(report)


def ours(function, *arguments, c, d, **options):
    return partial(function, *arguments, concentration=c, discount=d, rng=rng, **options)


def of_seating(tables):
    """The highest table, the first one's size, and the last customer's table."""
    tables = np.ravel(tables)
    return tables.max(), np.sum(tables == 1), tables[-1]


def dice_rolls(n, c, d):
    """A scan is the faster while tables are few, and hopeless otherwise."""
    few = crp.laws.expected_tables(n, concentration=c, discount=d) < 300
    return [partial(way, n, c, d, rng) for way in [baselines.fenwick, baselines.scan][: 1 + few]]


def stays(n):
    """Arrivals and departures, of whom a hundredth or five are present at a time."""
    come = np.sort(rng.random(n))
    return come, come + rng.exponential(max(0.01, 5 / n), n)


def occupied(tables, c, d):
    return crp.Restaurant.from_sizes(rng.integers(1, 9, tables), concentration=c, discount=d)


@case("partition", law=of_seating)
def _(n, c, d):
    return ours(crp.partition, n, c=c, d=d), partial(baselines.copy, n, c, d, rng)


@case("partition(10, size=n)", size=10**4, law=of_seating)
def _(n, c, d):
    return ours(crp.partition, 10, size=n, c=c, d=d), partial(baselines.copy, 10, c, d, rng, n)


@case("table_sizes", law=lambda sizes: (len(sizes), max(sizes)))
def _(n, c, d):
    seat = partial(baselines.copy, n, c, d, rng)
    return ours(crp.table_sizes, n, c=c, d=d), lambda: np.bincount(seat()[0])[1:]


@case("table_sizes(100) at n concentrations", size=1000, grid=ONE, law=lambda x: sum(map(len, x)))
def _(n, c, d):
    each = c * rng.lognormal(size=n)
    return ours(crp.table_sizes, 100, c=each, d=d), partial(plain_sizes, each, np.full(n, d), rng)


@case("table_sizes, given n customers", grid=UNBOUNDED, law=lambda sizes: (len(sizes), sizes[0]))
def _(n, c, d):
    sizes = ours(crp.table_sizes, n, c=c, d=d)()
    theirs = partial(plain.sizes_after, n, sizes, c, d, rng)
    return ours(crp.table_sizes, n, given=sizes, c=c, d=d), theirs


@case("laws.log_prob of n seatings", size=1000, grid=ONE, answer=np.array)
def _(n, c, d):
    seatings = ours(crp.table_sizes, 100, size=n, c=c, d=d)()
    law = partial(crp.laws.log_prob, seatings, concentration=c, discount=d)
    return law, partial(plain_log_probs, seatings, c, d)


@case("resample_parameters of n seatings", size=1000, grid=ONE)
def _(n, c, d):
    seatings = ours(crp.table_sizes, 100, size=n, c=c, d=d)()
    return [ours(crp.resample_parameters, seatings, c=c, d=d)]


@case("table_count", law=int)
def _(n, c, d):
    return ours(crp.table_count, n, c=c, d=d), partial(plain.count, n, c, d, rng)


@case("Restaurant.seat", law=of_seating)
def _(n, c, d):
    return lambda: ours(crp.Restaurant, c=c, d=d)().seat(n), *dice_rolls(n, c, d)


@case("Restaurant.seat, capacity 6", grid=UNBOUNDED, law=of_seating)
def _(n, c, d):
    new = ours(crp.Restaurant, capacity=6, c=c, d=d)
    return lambda: new().seat(n), partial(plain.capped, n, c, d, rng, 6)


@case("Restaurant.trace", size=300, power=2, law=lambda steps: of_seating([s[3] for s in steps]))
def _(n, c, d):
    return lambda: ours(crp.Restaurant, c=c, d=d)().trace(n), partial(plain.trace, n, c, d, rng)


@case("Restaurant.serve", law=of_seating)
def _(n, c, d):
    times, new = stays(n), ours(crp.Restaurant, c=c, d=d)
    copying = [partial(baselines.serve, *times, c, rng)] if d == 0 else []
    return lambda: new().serve(*times).tables, partial(plain.serve, *times, c, d, rng), *copying


@case("Visits.occupancy", grid=ONE, answer=np.array)
def _(n, c, d):
    times = stays(n)
    visits = ours(crp.Restaurant, c=c, d=d)().serve(*times)
    return visits.occupancy, partial(plain.occupancy, *times, visits.tables)


@case("Restaurant.from_sizes, then seat", grid=ONE, law=int)
def _(n, c, d):
    sizes = rng.zipf(2, n)
    new = ours(crp.Restaurant.from_sizes, sizes, c=c, d=d)
    return lambda: new().seat(), partial(plain.seat_after, sizes, c, d, rng)


@case("Restaurant.from_labels, then seat", grid=ONE, law=int)
def _(n, c, d):
    labels = ours(crp.partition, n, c=c, d=d)()
    new = ours(crp.Restaurant.from_labels, labels, c=c, d=d)
    return lambda: new().seat(), lambda: plain.seat_after(np.bincount(labels)[1:], c, d, rng)


@case("Restaurant.set_parameters, reseed and compiled", grid=ONE, power=0)
def _(n, c, d):
    r = occupied(n, c, d)

    def between_sweeps():
        r.set_parameters(concentration=c + rng.random(), discount=d * rng.random())
        r.reseed(0)
        with r.compiled():
            pass

    return [between_sweeps]


@case("Restaurant.seat_given, then leave", size=1000, grid=ONE, law=int)
def _(n, c, d):
    r, log_liks = occupied(n, c, d), 3 * rng.normal(size=n + 1)

    def step():
        r.leave(table := r.seat_given(log_liks))
        return table

    return step, partial(plain.gibbs_step, r.probabilities, log_liks, rng)


@case("Restaurant.cumulative", grid=ONE, answer=np.array)
def _(n, c, d):
    r = occupied(n, c, d)
    chances = partial(plain.probabilities, r.counts, c, d)
    return lambda: r.cumulative, lambda: chances().cumsum()


@case("open_table, seat_at, leave and a Table view", grid=ONE, power=0)
def _(n, c, d):
    r = occupied(n, c, d)
    return [lambda: (r.leave(r.open_table()), r.seat_at(1), r.leave(1), r[1].probability)]


@case("Restaurant, pickled and loaded", grid=ONE)
def _(n, c, d):
    r = occupied(n, c, d)
    return [lambda: pickle.loads(pickle.dumps(r))]


@case("poisson_arrivals", grid=ONE, law=lambda times: (len(times), times[0], times[-1]))
def _(n, c, d):
    return partial(crp.poisson_arrivals, n, 1, rng=rng), partial(plain.arrivals, n, 1, rng)


# Sticks too short for a double may be 0 on one side and 1e-300 on the other.
@case("stick_breaking", law=lambda weights: weights[:3].round(12))
def _(n, c, d):
    return ours(crp.stick_breaking, n, c=c, d=d), partial(plain.sticks, (n,), c, d, rng)


@case("DirichletProcessSample.sample", law=lambda values: (len(set(values)), values[0]))
def _(n, c, d):
    def lazily():
        picks, sticks = plain.lazy_sticks(n, c, d, rng)
        return NORMAL.rvs(sticks, random_state=rng)[picks]

    return lambda: ours(crp.DirichletProcessSample, NORMAL, c=c, d=d)().sample(n), lazily


@case("DirichletProcessSample.extend to about n atoms", grid=[(1, 0)], law=len)
def _(n, c, d):
    def extended():
        draw = ours(crp.DirichletProcessSample, NORMAL, c=n, d=d)()
        draw.extend(0.632)
        return draw.atoms

    def by_batches():
        weights = plain.sticks((int(n + 6 * n**0.5),), n, d, rng)
        return NORMAL.rvs(weights.cumsum().searchsorted(0.632) + 1, random_state=rng)

    return extended, by_batches


@case("DirichletProcessSample given n values, then cdf", size=10**4, grid=[(3.0, 0.0)])
def _(n, c, d):
    new = ours(crp.DirichletProcessSample, NORMAL, given=rng.normal(size=n), c=c, d=d)
    return [lambda: new().cdf(np.linspace(-3, 3, n))]


@case("memoize, 10 calls for each of n keys", size=1000, grid=ONE, law=lambda x: len(set(x)))
def _(n, c, d):
    def calls(memoize):
        dish = memoize(lambda key: random.random())
        return [dish(key) for _ in range(10) for key in range(n)]

    theirs = partial(plain.memoize, concentration=c, discount=d, rng=random)
    return partial(calls, ours(crp.memoize, c=c, d=d)), partial(calls, theirs)


@case("indian_buffet", size=500, grid=UNBOUNDED, law=lambda Z: (Z.shape[1], Z.nnz))
def _(n, c, d):
    return ours(crp.indian_buffet, n, mass=4, c=c, d=d), partial(plain.buffet, n, 4, c, d, rng)


def binary_jobs(n, c, d, options, plain_ways):
    """The plain way is charged for starting a process too, since ours cannot avoid that."""

    def binary():
        words = [BINARY, *map(str, (rng.integers(2**32), c, d, n)), *options]
        return subprocess.check_output(words)

    def charged(way):
        subprocess.check_output([BINARY, "--version"])
        return way()

    return binary, *(partial(charged, way) for way in plain_ways)


@case("the binary", law=lambda text: text.count(b"|"))
def _(n, c, d):
    def listing(seat):
        sizes = np.bincount(seat())[1:].tolist()
        return "".join([f"T{k:02d}:{size}|" for k, size in enumerate(sizes, 1)]).encode()

    return binary_jobs(n, c, d, [], [partial(listing, seat) for seat in dice_rolls(n, c, d)])


@case("the binary, CSV", size=10**4, law=lambda text: (text.count(b"\n"), text.count(b",1\n")))
def _(n, c, d):
    def csv():
        tables = baselines.fenwick(n, c, d, rng)
        opened = np.diff(np.maximum.accumulate(tables), prepend=0)
        columns = {"customer": np.arange(1, n + 1), "table": tables, "roll": rng.random(n)}
        pl.DataFrame(columns | {"opened": opened}).write_csv(text := io.BytesIO())
        return text.getvalue()

    return binary_jobs(n, c, d, ["--format=csv"], [csv])


@case("the binary, trace", size=100, power=2, law=lambda text: text.count(b"opens"))
def _(n, c, d):
    def lines():
        text, pattern = [], "new:%.6f"
        for customer, line, roll, table, opened in plain.trace(n, c, d, rng):
            outcome = f"roll {roll:.6f}, {'opens' if opened else 'joins'} T{table:02d}"
            text.append(f"customer {customer}: line {pattern % tuple(line.tolist())}, {outcome}\n")
            pattern += f" T{table:02d}:%.6f" * opened
        return "".join(text).encode()

    return binary_jobs(n, c, d, ["--trace"], [lines])
