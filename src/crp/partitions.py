"""Whole seatings at once, without state or caps."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core, _threads
from crp._core import CData, lib

BLOCK: int = lib.CRP_PARTITION_BLOCK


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
    threads = _threads.count(workers)
    labels = np.empty((*_checks.shape(size, n), n), np.int32)
    twister = _core.twister(rng)
    if n > BLOCK:
        for row in labels.reshape(-1, n):
            _fill_long_row(process, twister, row, threads)
    elif labels.size:
        _fill_short_rows(process, twister, labels.reshape(-1, n), threads)
    return labels


def _fill_long_row(process: CData, twister: CData, row: NDArray[np.int32], threads: int) -> None:
    state = _core.owned("crp_partition", lib.crp_partition_free)
    lib.crp_partition_plan(state, process, len(row))
    _core.call(lib.crp_partition_start, state, twister, _core.target(row))
    _threads.share(
        lambda error, _owned=(row, twister): lib.crp_partition_run(state, error), threads
    )
    _core.call(lib.crp_partition_run, state)


def _fill_short_rows(process: CData, twister: CData, rows: NDArray[np.int32], threads: int) -> None:
    """The threads take blocks of rows, each with its own twister."""

    def fill(part: slice, twister: CData) -> None:
        count, n = rows[part].shape
        _core.call(lib.crp_partition_rows, process, twister, _core.target(rows[part]), n, count)

    if rows.size <= BLOCK:
        return fill(slice(0, len(rows)), twister)
    twisters = _core.split(twister)
    blocks = deque(enumerate(_core.chunks(len(rows), BLOCK // rows.shape[1])))

    def fill_next(_: CData) -> int:
        try:
            number, part = blocks.popleft()
        except IndexError:
            return int(lib.CRP_OK)
        fill(part, twisters(number))
        return int(lib.CRP_PAUSED)

    _threads.share(fill_next, threads)
