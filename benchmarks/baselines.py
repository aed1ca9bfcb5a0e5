"""The best ways to seat customers without crp: Numba loops on NumPy's default generator."""

import numba
import numpy as np

# Unsigned indices spare Numba its test for negative ones.
index = numba.uint64


@numba.njit
def _scan(tables, weights, concentration, discount, rng):
    tables[0] = n_tables = 1
    weights[0] = 1 - discount
    for i in range(1, len(tables)):
        left = rng.random() * (i + concentration)
        for k in range(n_tables):
            left -= weights[k]
            if left < 0:
                weights[k] += 1
                tables[i] = k + 1
                break
        else:
            weights[n_tables] = 1 - discount
            n_tables += 1
            tables[i] = n_tables


def scan(n, concentration, discount, rng):
    """Subtract table weights from the roll until it turns negative. Early tables are large."""
    tables = np.empty(n, np.int32)
    _scan(tables, np.empty(n), float(concentration), float(discount), rng)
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
