"""The plain NumPy or Numba way to do each job that `baselines` does not cover."""

import collections
import heapq

import numba
import numpy as np
from scipy import sparse

from benchmarks.baselines import copy, index


@numba.njit(inline="always")
def _add(tree, width, table, weight):
    while table <= width:
        tree[index(table)] += weight
        table += table & -table


@numba.njit(inline="always")
def _find(tree, width, point):
    table, step = 0, width >> 1
    while step:
        below = tree[index(table + step)]
        passed = below <= point
        table += step * passed
        point -= below * passed
        step >>= 1
    return table + 1


@numba.njit
def _replay(events, tables, concentration, discount, capacity, rng):
    """The dice roll on a Fenwick tree of weights, which doubles as the tables outgrow it."""
    n, width = len(tables), 16
    tree, sizes = np.zeros(width + 1), np.zeros(width + 1, np.int32)
    vacant, occupied, highest = [0][:0], 0, 0
    for i in range(n if events is None else len(events)):
        event = i if events is None else events[i]
        if event < n:
            notional = concentration + discount * occupied if occupied else 1.0
            point = rng.random() * (notional + tree[width]) - notional
            if point >= 0:
                table = _find(tree, width, point)
            elif vacant:
                table = heapq.heappop(vacant)
            else:
                table = highest = highest + 1
                if highest > width:
                    tree = np.concatenate((tree, np.zeros(width)))
                    sizes = np.concatenate((sizes, np.zeros(width, np.int32)))
                    tree[2 * width] = tree[width]
                    width *= 2
            tables[event], step = table, 1
        else:
            table, step = tables[event - n], -1
        before, after = sizes[table], sizes[table] + step
        sizes[table] = after
        change = (0 < after < capacity) * (after - discount)
        change -= (0 < before < capacity) * (before - discount)
        _add(tree, width, table, change)
        occupied += (after > 0) - (before > 0)
        if after == 0:
            heapq.heappush(vacant, np.int64(table))
    return tables


def capped(n, concentration, discount, rng, capacity):
    return _replay(None, np.empty(n, np.int32), concentration, discount, capacity, rng)


def serve(arrivals, departures, concentration, discount, rng):
    events = np.concatenate([arrivals, departures]).argsort()
    return _replay(events, np.empty(len(arrivals), np.int32), concentration, discount, 2**62, rng)


@numba.njit
def _occupancy(order, tables):
    sizes, counts = np.zeros(tables.max() + 1, np.int32), np.empty((2, len(order)), np.int64)
    customers = occupied = 0
    for i, event in enumerate(order):
        step = 1 if event < len(tables) else -1
        table = tables[event if step > 0 else event - len(tables)]
        occupied += (sizes[table] + step > 0) - (sizes[table] > 0)
        sizes[table] += step
        customers += step
        counts[0, i], counts[1, i] = customers, occupied
    return counts


def occupancy(arrivals, departures, tables):
    times = np.concatenate([arrivals, departures])
    order = times.argsort()
    return times[order], *_occupancy(order, tables)


@numba.njit
def count(n, concentration, discount, rng):
    tables = 1
    for i in range(1, n):
        tables += rng.random() * (i + concentration) < concentration + discount * tables
    return tables


def sizes_after(m, sizes, concentration, discount, rng):
    """A Dirichlet-multinomial for the old tables, and a restaurant of its own for the rest."""
    notional = concentration + discount * len(sizes)
    shares = rng.multinomial(m, rng.dirichlet(np.append(sizes - discount, notional)))
    new = (
        np.bincount(copy(shares[-1], notional, discount, rng)[0])[1:] if shares[-1] else shares[:0]
    )
    return np.concatenate([sizes + shares[:-1], new])


def probabilities(counts, concentration, discount):
    weights = counts - discount
    weights[0] = concentration + discount * (len(counts) - 1)
    return weights / weights.sum()


def trace(n, concentration, discount, rng):
    weights, tables, steps = np.full(n + 1, -float(discount)), 0, []
    for customer in range(1, n + 1):
        weights[0] = concentration + discount * tables
        line = weights[: tables + 1].cumsum()
        line /= customer - 1 + concentration
        roll = rng.random()
        joined = line.searchsorted(roll)
        table = joined or (tables := tables + 1)
        weights[table] += 1
        steps.append((customer, line, roll, table, not joined))
    return steps


def gibbs_step(weights, log_liks, rng):
    line = (weights * np.exp(log_liks - log_liks.max())).cumsum()
    return line.searchsorted(rng.random() * line[-1]) or len(weights)


def memoize(function, concentration, discount, rng):
    """A restaurant for each key, seated by copying an earlier customer."""
    restaurants = collections.defaultdict(lambda: ([], []))

    def memoized(key):
        dishes, joined = restaurants[key]
        n = len(dishes) + len(joined)
        point = rng.random() * (n + concentration)
        if point < len(joined):
            dish = joined[int(point)]
        elif point < n - discount * len(dishes):
            dish = dishes[int((point - len(joined)) / (1 - discount))]
        else:
            dishes.append(function(key))
            return dishes[-1]
        joined.append(dish)
        return dish

    return memoized


def sticks(shape, concentration, discount, rng):
    later = concentration + discount * np.arange(1, shape[-1] + 1) if discount else concentration
    weights = rng.beta(1 - discount, np.maximum(later, 1e-300), shape)
    weights[..., 1:] *= np.cumprod(1 - weights[..., :-1], axis=-1)
    return weights


@numba.njit
def lazy_sticks(n, concentration, discount, rng):
    """Values from one draw: a search of the sticks so far, and a new stick for a miss."""
    ends, picks, sticks = np.zeros(n + 1), np.empty(n, np.int32), 0
    for i in range(n):
        roll = rng.random()
        if roll < ends[sticks]:
            picks[i] = np.searchsorted(ends[: sticks + 1], roll) - 1
        else:
            later = concentration + discount * (sticks + 1)
            share = rng.beta(1 - discount, later) if later > 0 else 1.0
            ends[sticks + 1] = ends[sticks] + share * (1 - ends[sticks])
            picks[i] = sticks
            sticks += 1
    return picks, sticks


def buffet_rows(n, mass, concentration, discount, rng):
    """Each customer's dishes, by a loop over customers."""
    tasted, rate, rows = np.zeros(0), mass, []
    for i in range(n):
        chances = tasted - discount if discount else tasted
        taken = (rng.random(len(tasted)) * (i + concentration) < chances).nonzero()[0]
        tasted[taken] += 1
        if new := rng.poisson(rate):
            taken = np.concatenate([taken, np.arange(len(tasted), len(tasted) + new)])
            tasted = np.concatenate([tasted, np.ones(new)])
        rate *= (concentration + discount + i) / (concentration + 1 + i)
        rows.append(taken)
    return rows


def buffet(n, mass, concentration, discount, rng):
    rows = buffet_rows(n, mass, concentration, discount, rng)
    dishes, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    shape = n, dishes.max(initial=0) + 1
    return sparse.csr_array((np.ones(len(dishes), bool), dishes, starts), shape)


def arrivals(rate, duration, rng):
    """Sums of exponential gaps are uniform order statistics, with no sort."""
    times = rng.standard_exponential(rng.poisson(rate * duration) + 1).cumsum()
    return times[:-1] * (duration / times[-1])


@numba.njit
def seat_after(sizes, concentration, discount, rng):
    """Builds what seating on from these tables needs, checked sizes and their tree; seats one."""
    width = 16
    while width < len(sizes):
        width *= 2
    tree, counts = np.zeros(width + 1), sizes.copy()
    for table in range(1, width):
        if table <= len(counts):
            if counts[table - 1] < 1:
                raise ValueError
            tree[table] += counts[table - 1] - discount
        tree[table + (table & -table)] += tree[table]
    if width == len(counts):
        tree[width] += counts[-1] - discount
    notional = concentration + discount * len(counts)
    point = rng.random() * (notional + tree[width]) - notional
    return _find(tree, width, point) if point >= 0 else len(counts) + 1
