"""The plain NumPy or Numba way to do each job that `baselines` does not cover."""

import heapq

import numba
import numpy as np
from scipy import sparse


@numba.njit(inline="always")
def _add(tree, table, weight):
    while table < len(tree):
        tree[table] += weight
        table += table & -table


@numba.njit(inline="always")
def _find(tree, point, highest):
    table, step = 0, 1
    while 2 * step <= highest:
        step *= 2
    while step:
        if table + step < highest and tree[table + step] <= point:
            table += step
            point -= tree[table]
        step //= 2
    return table + 1


@numba.njit
def _replay(events, n, concentration, discount, capacity, rng):
    tree, sizes, tables = np.zeros(n + 1), np.zeros(n + 1, np.int64), np.zeros(n, np.int32)
    vacant, total, occupied, highest = [0][:0], 0.0, 0, 0
    for event in events:
        if event < n:
            notional = concentration + discount * occupied if occupied else 1.0
            point = rng.random() * (notional + total) - notional
            if point >= 0:
                table = _find(tree, point, highest)
            elif vacant:
                table = heapq.heappop(vacant)
            else:
                table = highest = highest + 1
            tables[event], step = table, 1
        else:
            table, step = tables[event - n], -1
        before, after = sizes[table], sizes[table] + step
        sizes[table] = after
        change = (0 < after < capacity) * (after - discount)
        change -= (0 < before < capacity) * (before - discount)
        _add(tree, table, change)
        total += change
        occupied += (after > 0) - (before > 0)
        if after == 0:
            heapq.heappush(vacant, np.int64(table))
    return tables


def fenwick(n, concentration, discount, rng, capacity=2**62):
    """The dice roll on a Fenwick tree of weights."""
    return _replay(np.arange(n), n, concentration, discount, capacity, rng)


def serve(arrivals, departures, concentration, discount, rng):
    events = np.concatenate([arrivals, departures]).argsort()
    return _replay(events, len(arrivals), concentration, discount, 2**62, rng)


def occupancy(arrivals, departures, opened, emptied):
    times = np.concatenate([arrivals, departures])
    order = times.argsort()
    tables = np.concatenate([opened, -emptied.astype(np.int8)])[order].cumsum()
    return times[order], np.where(order < len(arrivals), 1, -1).cumsum(), tables


@numba.njit
def count(n, concentration, discount, rng):
    tables = 1
    for i in range(1, n):
        tables += rng.random() * (i + concentration) < concentration + discount * tables
    return tables


def probabilities(counts, concentration, discount):
    weights = counts - discount
    weights[0] = concentration + discount * (len(counts) - 1)
    return weights / weights.sum()


def trace(n, concentration, discount, rng):
    counts, steps = np.zeros(n + 2), []
    counts[1] = tables = 1
    for customer in range(n):
        line = probabilities(counts[: tables + 1], concentration, discount).cumsum()
        roll = rng.random()
        table = line.searchsorted(roll) or (tables := tables + 1)
        counts[table] += 1
        steps.append((customer, line, roll, table))
    return steps


def gibbs_step(counts, log_liks, concentration, discount, rng):
    weights = probabilities(counts, concentration, discount) * np.exp(log_liks - log_liks.max())
    line = weights.cumsum()
    return line.searchsorted(rng.random() * line[-1])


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
    return np.sort(rng.uniform(0, duration, rng.poisson(rate * duration)))


@numba.njit
def fenwick_of(sizes, discount):
    """The state that a restaurant with these tables needs: checked sizes, and their tree."""
    tree = np.zeros(len(sizes) + 1)
    for table in range(1, len(tree)):
        if sizes[table - 1] < 1:
            raise ValueError
        tree[table] += sizes[table - 1] - discount
        parent = table + (table & -table)
        if parent < len(tree):
            tree[parent] += tree[table]
    return sizes.copy(), tree
