"""The best ways to seat customers without crp: Numba loops on NumPy's default generator."""

import heapq

import numba
import numpy as np

# Unsigned indices spare Numba its test for negative ones.
index = numba.uint64


@numba.njit
def _scan(tables, weights, concentration, discount, rng):
    n_tables = 0
    for i in range(len(tables)):
        left = rng.random() * (i + concentration) - (concentration + discount * n_tables)
        if left < 0 or i == 0:
            weights[index(n_tables)] = 1 - discount
            tables[i] = n_tables = n_tables + 1
            continue
        k = 0
        while k < n_tables - 1 and left >= weights[index(k)]:
            left -= weights[index(k)]
            k += 1
        weights[index(k)] += 1
        tables[i] = k + 1


def scan(n, concentration, discount, rng):
    """The dice roll: subtract table weights until the roll is spent. Early tables are large."""
    tables = np.empty(n, np.int32)
    _scan(tables, np.empty(n), float(concentration), float(discount), rng)
    return tables


@numba.njit
def _fenwick(tables, tree, concentration, discount, rng):
    n_tables, top = 0, 1
    for i in range(len(tables)):
        left = rng.random() * (i + concentration) - (concentration + discount * n_tables)
        if left < 0 or i == 0:
            tables[i] = n_tables = n_tables + 1
            weight, step = 1 - discount, 1
            while not n_tables & step:
                weight += tree[index(n_tables - step)]
                step *= 2
            tree[index(n_tables)] = weight
            if n_tables == 2 * top:
                top = n_tables
            continue
        passed, step = 0, top
        while step:
            if passed + step <= n_tables:
                weight = tree[index(passed + step)]
                if weight <= left:
                    left -= weight
                    passed += step
                else:
                    tree[index(passed + step)] = weight + 1
            step >>= 1
        tables[i] = min(passed + 1, n_tables)


def fenwick(n, concentration, discount, rng):
    """The dice roll on a tree of partial sums (Fenwick, 1994), only as deep as the tables need.

    A new table appends its node, and a joiner is counted during the search. That beat both a
    separate update and a search without branches.
    """
    tables = np.empty(n, np.int32)
    _fenwick(tables, np.empty(n + 1), float(concentration), float(discount), rng)
    return tables


@numba.njit
def _copy_undiscounted(rows, concentration, rng):
    for row in range(len(rows)):
        tables = rows[row]
        tables[0] = n_tables = 1
        for i in range(1, len(tables)):
            point = rng.random() * (i + concentration)
            if point < i:
                tables[i] = tables[index(int(point))]
            else:
                n_tables += 1
                tables[i] = n_tables


@numba.njit
def _copy(rows, joined, concentration, discount, rng):
    for row in range(len(rows)):
        tables = rows[row]
        tables[0] = n_tables = 1
        for i in range(1, len(tables)):
            point = rng.random() * (i + concentration)
            n_joined = i - n_tables
            if point < n_joined:
                table = joined[index(int(point))]
            elif point < i - discount * n_tables:
                table = min(int((point - n_joined) / (1 - discount)) + 1, n_tables)
            else:
                n_tables += 1
                tables[i] = n_tables
                continue
            tables[i] = joined[index(n_joined)] = table


def copy(n, concentration, discount, rng, size=1):
    """Copy a customer who joined a table, or pick a table uniformly, or open one: constant time."""
    rows = np.empty((size, n), np.int32)
    if discount == 0:
        _copy_undiscounted(rows, float(concentration), rng)
    else:
        _copy(rows, np.empty(n, np.int32), float(concentration), float(discount), rng)
    return rows


@numba.njit
def _serve(arrivals, departures, by_departure, concentration, rng):
    n = len(arrivals)
    tables, present, places = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
    sizes, vacant, highest, gone = np.zeros(n + 1, np.int32), [0][:0], 0, 0
    for i in range(n):
        while gone < i and departures[index(by_departure[gone])] <= arrivals[i]:
            leaver = index(by_departure[gone])
            gone += 1
            last = present[index(places[leaver])] = present[index(i - gone)]
            places[index(last)] = places[leaver]
            sizes[index(tables[leaver])] -= 1
            if sizes[index(tables[leaver])] == 0:
                heapq.heappush(vacant, np.int64(tables[leaver]))
        point = rng.random() * (i - gone + concentration)
        if point < i - gone:
            table = tables[index(present[index(int(point))])]
        elif vacant:
            table = heapq.heappop(vacant)
        else:
            table = highest = highest + 1
        tables[i], present[index(i - gone)], places[i] = table, i, i - gone
        sizes[index(table)] += 1
    return tables


def serve(arrivals, departures, concentration, rng):
    """Copy someone present, in constant time. It takes sorted arrivals, no discount and no caps."""
    return _serve(arrivals, departures, departures.argsort(), float(concentration), rng)
