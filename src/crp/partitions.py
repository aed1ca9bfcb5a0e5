"""Whole seatings at once, without state or caps."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from crp import _checks, _core
from crp._core import CData, lib

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Each block of this many labels has its own twister, so the workers cannot change the result.
BLOCK = 10**6


def partition(
    n: float,
    *,
    concentration: float = 1.0,
    discount: float = 0.0,
    size: float | Sequence[int] | None = None,
    workers: int = 1,
    rng: _core.Seed = None,
) -> NDArray[np.int32]:
    """The table of each of n customers, numbered from 1 in order of opening.

    It has the law of ``Restaurant().seat(n)``, on another random stream.

    Parameters
    ----------
    n
        The number of customers, below 2**31.
    concentration, discount
        As for `Restaurant`.
    size
        How many independent seatings; the result has shape ``(*size, n)``.
    workers
        How many threads, or -1 for one on each processor. It never changes the result.
    rng
        A seed or a NumPy generator.

    Examples
    --------
    >>> partition(8, concentration=2, rng=1)
    array([1, ...], dtype=int32)
    >>> partition(100, size=3).shape
    (3, 100)
    """
    n = _checks.whole("n", n, most=_checks.MOST_SEATED)
    process = _core.process(concentration, discount)
    threads = _threads(workers)
    labels = np.empty((*_checks.shape(size, n), n), np.int32)
    twister = _core.twister(rng)
    if labels.size <= BLOCK:
        _fill_rows(process, twister, labels)
    elif n > BLOCK:
        for row in labels.reshape(-1, n):
            _fill_long_row(process, twister, row, threads)
    else:
        rows, twisters = labels.reshape(-1, n), _core.split(twister)
        blocks = list(_core.chunks(len(rows), BLOCK // n))
        _run(lambda i, _: _fill_rows(process, twisters(i), rows[blocks[i]]), len(blocks), threads)
    return labels


def _threads(workers: object) -> int:
    asked = _checks.whole("workers", workers, least=-1)
    if asked == 0:
        raise ValueError("workers must be at least 1, or -1 for every processor, not 0")
    if asked == 1:
        return 1
    processors = os.cpu_count() or 1
    return processors if asked == -1 else min(asked, 4 * processors)


def _fill_rows(process: CData, twister: CData, rows: NDArray[np.int32]) -> None:
    if rows.size:
        n = rows.shape[-1]
        _core.call(lib.crp_partition_rows, process, twister, _core.target(rows), n, rows.size // n)


def _fill_long_row(process: CData, twister: CData, row: NDArray[np.int32], threads: int) -> None:
    state, labels = _core.owned("crp_partition", lib.crp_partition_free), _core.target(row)
    lib.crp_partition_init(state, process, len(row))
    _core.call(lib.crp_partition_start, state, twister, labels)
    twisters = _core.split(twister)
    starts = range(state.head, len(row), BLOCK)

    def fill_block(i: int, wait_for_previous: Callable[[], object]) -> None:
        n = min(BLOCK, len(row) - starts[i])
        strays = _core.target(np.empty(n, np.int32))
        n_strays = lib.crp_partition_roll(state, twisters(i), starts[i], n, strays)
        wait_for_previous()
        _core.call(lib.crp_partition_finish, state, starts[i], n, strays, n_strays)

    _run(fill_block, len(starts), threads if state.is_frozen else 1)
    if not state.is_frozen:
        for part in _core.chunks(len(row), 16 * BLOCK):
            lib.crp_copier_unmark(twister.path, labels + part.start, part.stop - part.start)


def _run(task: Callable[[int, Callable[[], object]], None], count: int, threads: int) -> None:
    """Run ``task(i, wait_for_previous)`` for each i below `count`, started in that order."""
    wait: Callable[[], object] = lambda: None  # noqa: E731
    if threads == 1:
        for i in range(count):
            task(i, wait)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    try:
        waits = [wait := pool.submit(task, i, wait).result for i in range(count)]
        for wait in waits:
            wait()
    finally:
        pool.shutdown(cancel_futures=True)
