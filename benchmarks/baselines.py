"""The best ways to seat customers without crp: Numba loops on NumPy's default generator."""

import numba
import numpy as np


@numba.njit
def _scan(tables, sizes, concentration, discount, rng):
    tables[0] = sizes[0] = n_tables = 1
    for i in range(1, len(tables)):
        left = rng.random() * (i + concentration)
        k = 0
        while k < n_tables:
            left -= sizes[k] - discount
            if left < 0:
                break
            k += 1
        if k == n_tables:
            sizes[k] = 0
            n_tables += 1
        sizes[k] += 1
        tables[i] = k + 1


def scan(n, concentration, discount, rng):
    """Subtract table weights from the roll until it turns negative. Early tables are large."""
    tables = np.empty(n, np.int32)
    _scan(tables, np.empty(n), float(concentration), float(discount), rng)
    return tables


@numba.njit
def _copy(rows, joined, concentration, discount, rng):
    for tables in rows:
        tables[0] = n_tables = 1
        for i in range(1, len(tables)):
            point = rng.random() * (i + concentration)
            n_joined = i - n_tables
            if point < n_joined:
                table = joined[int(point)]
            elif point < i - discount * n_tables:
                table = min(int((point - n_joined) / (1 - discount)) + 1, n_tables)
            else:
                n_tables += 1
                tables[i] = n_tables
                continue
            tables[i] = joined[n_joined] = table


def copy(n, concentration, discount, rng, size=1):
    """Copy a customer who joined a table, or pick a table uniformly, or open one: constant time."""
    rows = np.empty((size, n), np.int32)
    _copy(rows, np.empty(n, np.int32), float(concentration), float(discount), rng)
    return rows
