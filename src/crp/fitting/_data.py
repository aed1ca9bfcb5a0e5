"""The three ways of giving data to a fit, each turned into a spectrum."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from crp import _checks
from crp.laws import _spectrum
from crp.laws._formulas import MOST_CUSTOMERS
from crp.laws._spectrum import Spectrum

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: Rounding errors in the likelihood grow with the tables, and reach about 0.01 here.
MOST_TABLES = 10**12

_PIECE = 1 << 16


def read(sizes: object, labels: object, spectrum: object) -> Spectrum:
    """The spectrum of whichever argument was given."""
    if (sizes is None) + (labels is None) + (spectrum is None) != 2:
        raise TypeError(
            "pass exactly one of sizes (a count for each table), labels= (a label for each "
            "customer) and spectrum= ({size: how many tables})"
        )
    if spectrum is not None:
        found = _from_mapping(spectrum)
    elif labels is not None:
        found = _spectrum.tally(_count_labels(labels))
    else:
        advice = ", or use labels= for a label a customer, or spectrum= for {size: how many}"
        found = _spectrum.tally(_spectrum.as_sizes(sizes, advice))
    if not len(found.sizes):
        raise ValueError("there are no customers to fit: pass at least one count above 0")
    if (tables := int(found.counts.sum())) > MOST_TABLES:
        raise ValueError(f"a fit takes at most {MOST_TABLES:,} tables, not {tables:,}")
    return found


def _from_mapping(spectrum: Any) -> Spectrum:
    if isinstance(spectrum, Mapping):
        keys, values = list(spectrum), spectrum.values()
    elif hasattr(spectrum, "keys") and np.ndim(spectrum) == 1:
        keys, values = spectrum.keys(), spectrum
    else:
        raise TypeError(
            "spectrum must be a dict or Series from a size to how many tables have it, such as "
            f"{{1: 40, 2: 9}}, not {_checks.shown(spectrum)}"
        )
    _spectrum.check_different(len(keys))
    try:
        sizes = _checks.wholes("each size in spectrum", keys, most=MOST_CUSTOMERS, ndim=1)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"{error}: pass {{size: how many tables}}, or the counts of named tables as sizes"
        ) from None
    counts = _spectrum.as_counts("each count in spectrum", values)
    order = sizes.argsort()
    sizes, counts = sizes[order], counts[order]
    if len(repeated := sizes[1:][sizes[1:] == sizes[:-1]]):
        raise ValueError(f"spectrum must list each size once, but it repeats {repeated[0]}")
    return _spectrum.checked(sizes, counts)


def _count_labels(labels: Any) -> NDArray[np.int64]:
    _spectrum.refuse_restaurant("labels", labels)
    if isinstance(labels, (str, bytes, Mapping, Set)) or not isinstance(labels, Iterable):
        raise TypeError(
            f"labels must be a sequence with a label for each customer, not {_checks.shown(labels)}"
        )
    if hasattr(labels, "__array__"):
        if np.ma.is_masked(labels):
            raise _missing(np.ma.masked)
        labels = np.asarray(labels)
        if labels.ndim != 1:
            raise ValueError(
                f"labels must be one label for each customer, not an array of shape "
                f"{labels.shape}: pass one column"
            )
        if labels.dtype.kind in "biufmM":
            distinct, counts = _spectrum.count_distinct(labels)
            # NaN and NaT sort last.
            if len(distinct) and distinct[-1] != distinct[-1]:
                raise _missing(distinct[-1])
            return counts
    return _count_hashables(labels)


def _count_hashables(labels: Iterable[Any]) -> NDArray[np.int64]:
    counter: Counter[Any] = Counter()
    remaining = iter(labels)
    while piece := list(islice(remaining, _PIECE)):
        try:
            counter.update(piece)
        except TypeError as error:
            raise TypeError(
                f"labels must be hashable, such as numbers, strings or tuples ({error})"
            ) from None
    for label in counter:
        # NaN and NaT differ from themselves, and pandas' NA cannot tell.
        same = label == label
        if same is not True and same is not np.True_:
            raise _missing(label)
    return np.fromiter(counter.values(), np.int64, len(counter))


def _missing(label: object) -> ValueError:
    return ValueError(
        f"labels must not be missing, as {label} is: leave those customers out, or label them"
    )
