"""Several sites side by side, at a common sample size or coverage."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any, Protocol, overload

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _frames
from crp.fitting import _arguments, _data, _diversity
from crp.fitting._counts import Wholes
from crp.fitting._curve import UNREACHED, Curve
from crp.fitting._rare import RareForecast
from crp.laws import _spectrum
from crp.laws._formulas import MOST_CUSTOMERS
from crp.laws._spectrum import Spectrum

_ESTIMATES = ["coverage", "diversity_0", "diversity_1", "diversity_2"]
_ESTIMATES += ["common_size", "common_coverage", "common_tables", "low", "high"]
_ROW = np.dtype([("size", np.int64), ("tables", np.int64), *((name, float) for name in _ESTIMATES)])

# The headings under which sites are numbered, by people and by the libraries that write CSV files.
_NUMBERED_SITES = re.compile(
    r"(site|plot|sample|station|transect|quadrat|replicate|visit|year|month|week|day)?[ _.]?(id)?"
    r"|index|rownames|unnamed: 0",
    re.IGNORECASE,
)

# Under any heading, so many numbers that rise by one from row to row are no species' counts.
_RUN = 6

# The headings of a margin, as pandas, R and spreadsheets write them.
_TOTAL = re.compile(r"all|sum|(grand )?totals?", re.IGNORECASE)


class Frame(Protocol):
    """A data frame of pandas, polars, Arrow or another library that narwhals reads."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, key: Any, /) -> Any: ...


@overload
def compare(  # type: ignore[overload-overlap]
    table: Frame, size: float | None = ..., coverage: float | None = ..., *, level: float = ...
) -> Frame: ...
@overload
def compare(
    table: object, size: float | None = ..., coverage: float | None = ..., *, level: float = ...
) -> NDArray[np.void]: ...
def compare(
    table: object, size: float | None = None, coverage: float | None = None, *, level: float = 0.95
) -> Frame | NDArray[np.void]:
    """Compare the numbers of tables (species) at sites that were sampled unequally.

    Parameters
    ----------
    table
        Counts with a row for each site and a column for each species: a data frame, an array or a
        sparse matrix, which is never made dense. A frame's index names the sites, and so do any
        columns before its counts that hold text, categories, dates or row numbers, or have a
        heading such as "site", "plot_id" or "year". A column of totals is left out.
    size
        The number of customers at which to compare. By default it is that of the smallest site
        that is not empty, so that nothing is forecast.
    coverage
        Instead, the coverage at which to compare, such as 0.95. Each site then has its own size.
    level
        The probability of the interval from `low` to `high`.

    Returns
    -------
    frame or structured array
        A row for each site: a frame of the same library, with the sites' names, or else a
        structured array.

        - `size`, `tables`, `coverage`: the site's customers, its tables, and `Fit.coverage`.
        - `diversity_0`, `diversity_1`, `diversity_2`: `Fit.diversity` of those orders.
        - `common_size`, `common_coverage`: where the site is compared.
        - `common_tables`, `low`, `high`: `Fit.tables_at` and `Fit.tables_at_interval` there.

        An empty site has NaN for every estimate. One that no sample of up to 1e15 customers would
        bring to `coverage` has NaN from `common_size` on.

    Raises
    ------
    TypeError
        If both `size` and `coverage` are given, or a column among the counts is not numeric.
    ValueError
        If `table` is not two-dimensional or is a long list of counts, a count is negative,
        fractional or missing, or another argument is out of its range.

    Warns
    -----
    UserWarning
        If the rarest tables seem to have been removed from some sites.

    See Also
    --------
    fit : All that follows from one site's counts.

    Examples
    --------
    >>> sites = compare([[9, 4, 2, 1, 1, 0], [50, 30, 8, 7, 3, 2]])
    >>> sites["tables"], sites["common_tables"].round(2)
    (array([5, 6]), array([5.  , 4.27]))
    """
    if size is not None and coverage is not None:
        raise TypeError("pass at most one of size and coverage")
    deviate = _arguments.deviate_for(level)
    target = (
        None if coverage is None else _arguments.coverages([_checks.real("coverage", coverage)])
    )
    if size is not None:
        size = _checks.whole("size", np.floor(_checks.real("size", size)), 1, MOST_CUSTOMERS)
    frame = _frames.as_frame(table)
    names, counts = ({}, table) if frame is None else _split(frame)
    spectra = [_spectrum.tally(row) for row in _rows(counts)]
    if trimmed := sum(_data.looks_trimmed(site) for site in spectra if len(site.sizes)):
        warnings.warn(f"at {trimmed:,} of {len(spectra):,} sites, {_data.TRIMMED}", stacklevel=2)

    customers = [int(site.sizes @ site.counts) for site in spectra]
    common = np.array([size or min(filter(None, customers), default=0)], np.int64)
    rows = np.empty(len(spectra), _ROW)
    for i, (site, n) in enumerate(zip(spectra, customers, strict=True)):
        estimates = _estimates(site, n, common, target, deviate) if n else []
        unknown = [np.nan] * (len(_ESTIMATES) - len(estimates))
        rows[i] = (n, site.counts.sum(), *estimates, *unknown)
    if frame is None:
        return rows
    columns = names | {name: rows[name].copy() for name in ("size", "tables", *_ESTIMATES)}
    result: Frame = _frames.build(columns, _frames.library(frame), _frames.index(frame))
    return result


def _estimates(
    site: Spectrum, n: int, common: Wholes, coverage: NDArray[np.float64] | None, deviate: float
) -> list[float]:
    """A site's values of `_ESTIMATES`, as far as it has them."""
    curve = Curve(site, n, lambda: RareForecast(site, n))
    own = [*curve.coverage(np.array([n])), *(of(site, n) for of in _diversity.BY_ORDER.values())]
    at = common if coverage is None else curve.customers_for(coverage)
    if at[0] == UNREACHED:
        return own
    return [*own, *at, *curve.coverage(at), *curve.tables(at), *curve.interval(at, deviate)[:, 0]]


def _split(frame: _frames.Frame) -> tuple[dict[Any, Any], Any]:
    """The leading columns that name the sites, and the counts."""
    native = frame.to_native()
    if frame.columns and hasattr(getattr(native, "sparse", None), "to_coo"):
        return {}, native.sparse.to_coo()
    names = {column.name: column for column in takewhile(_names_sites, frame.iter_columns())}
    if len(names) == len(frame.columns):
        raise ValueError("table must have a column of counts for each species, but has none")
    if clashes := names.keys() & set(_ROW.fields or ()):
        raise ValueError(f"the result has its own column {clashes.pop()!r}: rename that in table")
    counts = frame[:, len(names) :] if names else frame
    if len(counts.columns) == 1:
        raise ValueError(
            f"table must have a column for each species, but only {counts.columns[0]!r} holds "
            "counts: pivot a long list of (site, species, count) first, with 0 in the gaps"
        )
    return names, _without_totals(_frames.matrix("table", counts), counts.columns)


def _names_sites(column: _frames.Column) -> bool:
    kind = _frames.kind(column)
    if kind in ("text", "category", "time") or _NUMBERED_SITES.fullmatch(str(column.name)):
        return True
    if kind not in ("integer", "real") or len(column) < _RUN:
        return False
    numbers, missing = _frames.values(column)
    return not missing.any() and bool((numbers[1:] == numbers[:-1] + 1).all())


def _without_totals(counts: NDArray[Any], headings: list[str]) -> NDArray[Any]:
    """A column is a margin only if both its heading and its sums say so: "all" is a word too."""
    for j, heading in enumerate(headings):
        if _TOTAL.fullmatch(str(heading)) and (2.0 * counts[:, j] == counts.sum(axis=1)).all():
            return np.delete(counts, j, axis=1)
    return counts


def _rows(table: Any) -> Iterator[Wholes]:
    """Each site's counts, checked, without most of its zeros."""
    is_sparse = hasattr(table, "tocsr")
    if not is_sparse:
        table = _checks.numeric("table", table, None)
    if table.ndim != 2:
        raise ValueError(
            f"table must have a row for each site and a column for each species, not the shape "
            f"{table.shape}: for one site, use crp.fit"
        )
    if is_sparse:
        table = table.tocsr(copy=True)
        table.sum_duplicates()
        rows = (table.data[start:stop] for start, stop in pairwise(table.indptr))
    else:
        rows = (row[row != 0] for row in table)
    for i, row in enumerate(rows):
        yield _spectrum.as_counts(f"row {i} of table", row)
