"""Whole seatings at once, without state or caps."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core, _threads
from crp._batch import Batch
from crp._core import CData, lib

BLOCK: int = lib.CRP_PARTITION_BLOCK


def partition(
    n: float,
    *,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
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
        As for `Restaurant`. Arrays broadcast together, and give a seating for each pair.
    size
        The shape of the independent seatings, to which the parameters must broadcast.
    workers
        How many threads, or -1 for one on each processor that this process may use. It never
        changes the result.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    ndarray
        The int32 table numbers. The customers run along the last axis, after any of the seatings.

    Raises
    ------
    ValueError
        If an argument is out of range, or the shapes do not broadcast.
    TypeError
        If an argument does not hold numbers.
    MemoryError
        If the result is too large.

    See Also
    --------
    table_sizes : Only the sizes, at a cost that follows the tables.
    Restaurant.seat : With state, caps, and a stream that never changes.

    Examples
    --------
    >>> partition(8, concentration=2, rng=1)
    array([1, ...], dtype=int32)
    >>> partition(100, size=3).shape
    (3, 100)
    >>> partition(100, discount=[0, 0.5]).shape
    (2, 100)
    """
    n = _checks.whole("n", n, most=_checks.MOST_SEATED)
    batch = Batch(concentration, discount, size, each=n)
    threads = _threads.count(workers)
    labels = np.empty((*batch.shape, n), np.int32)
    twister = _core.twister(rng)
    if n > BLOCK:
        for draw, row in enumerate(labels.reshape(-1, n)):
            _fill_long_row(batch.process(draw), twister, row, threads)
    elif labels.size:
        _fill_short_rows(batch, twister, labels.reshape(-1, n), threads)
    return labels


def _fill_long_row(process: CData, twister: CData, row: NDArray[np.int32], threads: int) -> None:
    state = _core.owned("crp_partition", lib.crp_partition_free)
    lib.crp_partition_plan(state, process, len(row))
    _core.call(lib.crp_partition_start, state, twister, _core.target(row))
    _threads.share(
        lambda error, _owned=(row, twister): lib.crp_partition_run(state, error), threads
    )
    _core.call(lib.crp_partition_run, state)


def _fill_short_rows(batch: Batch, twister: CData, rows: NDArray[np.int32], threads: int) -> None:
    """The threads take blocks of rows, each with its own twister."""

    def fill(part: slice, twister: CData) -> None:
        count, n = rows[part].shape
        _core.call(
            lib.crp_partition_rows,
            batch.starting(part.start),
            twister,
            _core.target(rows[part]),
            n,
            count,
        )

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
