"""Telling a seating, which has a table for each customer, from a size for each table.

Both are rows of small whole numbers. A seating numbers its tables in order of opening, so its new
values come in the order 1, 2, 3, ... (or from 0). Sizes can do so too, by luck or by being sorted,
and they must never be refused. So a row is taken for a seating only on strong evidence, and a
seating at a handful of tables, whose values could well be sizes, passes.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The start of a seating is a seating, and this much of one settles the matter.
_EXAMINED = 1 << 16

# The log of the odds against sizes at which a row is refused: a million to one.
_CONVINCING = math.log(1e6)

# The variance of a log count about the smooth curve, beyond that of counting: real histograms are
# bumpy by some 20%.
_UNEVENNESS = 0.04


def refuse_seating(sizes: NDArray[np.int64]) -> None:
    """Raise ValueError if these sizes, already checked to be a row of counts, are a seating."""
    if _is_seating(sizes[:_EXAMINED]):
        raise ValueError(
            "sizes looks like the table of each customer, as from seat or partition: pass it as "
            "labels= to fit, or count it with np.unique(labels, return_counts=True)[1]. "
            "If these really are sizes, sort them"
        )


def _is_seating(values: NDArray[np.int64]) -> bool:
    if len(values) < 2 or values[0] > 1 or values.min() < values[0]:
        return False
    opened = np.diff(np.maximum.accumulate(values))
    if opened.max() != 1 or (np.diff(values) >= 0).all() or _in_runs(values[1:][opened == 0]):
        return False
    counts = np.bincount(values)
    # Zeros are left out of the shape, since honest sizes may have any number of them.
    return _surprise_of_order(counts[values[0] :]) + _surprise_of_shape(counts[1:]) > _CONVINCING


def _in_runs(repeats: NDArray[np.int64]) -> bool:
    """Whether the repeated values mostly rise, as in sorted batches of sizes put end to end.

    In a seating, rises and falls differ by about the root of a third of their number.
    """
    steps = np.sign(np.diff(repeats))
    return bool(steps.sum() > 2.5 * math.sqrt(np.count_nonzero(steps)))


def _surprise_of_order(counts: NDArray[np.intp]) -> float:
    """Minus the log chance that values with these counts, if shuffled, first appear in order."""
    return float(np.log(counts[::-1].cumsum() / counts[::-1]).sum())


def _surprise_of_shape(counts: NDArray[np.intp]) -> float:
    """Half the chi-square of the counts of sizes 1, 2, ... from a smooth histogram.

    Sizes without a gap have one, whereas a seating's tables are large and small in any order. The
    curve is a + b k + c log k!, for the log count of size k, with any excess of singletons.
    """
    if len(counts) < 4:
        return 0.0
    k = np.arange(1, len(counts) + 1)
    precision = 1 / np.sqrt(1 / counts + _UNEVENNESS)
    terms = np.column_stack([np.ones(len(k)), k, np.log(k).cumsum()]) * precision[:, None]
    logs = np.log(counts) * precision
    misfit = logs - terms @ np.linalg.lstsq(terms, logs)[0]
    if misfit[0] > 0:
        misfit = logs[1:] - terms[1:] @ np.linalg.lstsq(terms[1:], logs[1:])[0]
    return float(misfit @ misfit) / 2
