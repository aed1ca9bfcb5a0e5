"""Tables against customers: rarefaction below the data's size, and a forecast from there on."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from crp.fitting import _counts
from crp.fitting._counts import Floats, Wholes
from crp.fitting._rarefaction import Rarefaction
from crp.laws._formulas import MOST_CUSTOMERS
from crp.laws._spectrum import Spectrum

#: What `Curve.customers_for` gives for a coverage that no sample within the limit reaches.
UNREACHED = MOST_CUSTOMERS + 1


class Forecast(Protocol):
    """Each method takes a row of numbers of further customers."""

    def new_tables(self, m: Wholes) -> Floats: ...

    def discovery(self, m: Wholes) -> Floats: ...

    def interval(self, m: Wholes, deviate: float) -> Wholes: ...


class Curve:
    """Each method takes a row of sample sizes, or of coverages."""

    def __init__(
        self, spectrum: Spectrum, customers: int, forecast: Callable[[], Forecast]
    ) -> None:
        self._make_forecast, self._customers = forecast, customers
        self._tables = int(spectrum.counts.sum())
        self._rarefaction = Rarefaction(spectrum, customers, self._tables)

    @cached_property
    def forecast(self) -> Forecast:
        """Made on first use, since rarefaction needs none."""
        return self._make_forecast()

    def _joined(
        self, n: Wholes, below: Callable[[Wholes], Any], ahead: Callable[[Wholes], Any]
    ) -> NDArray[Any]:
        is_below = n < self._customers
        if is_below.all():
            return np.asarray(below(n))
        later = ahead(n[~is_below] - self._customers)
        values = np.empty((*later.shape[:-1], len(n)), later.dtype)
        values[..., is_below], values[..., ~is_below] = below(n[is_below]), later
        return values

    def tables(self, n: Wholes) -> Floats:
        return self._joined(
            n, self._rarefaction.tables, lambda m: self._tables + self.forecast.new_tables(m)
        )

    def interval(self, n: Wholes, deviate: float) -> Wholes:
        return self._joined(
            n,
            lambda n: self._rarefaction.interval(n, deviate),
            lambda m: self._tables + self.forecast.interval(m, deviate),
        )

    def coverage(self, n: Wholes) -> Floats:
        discovery: Floats = self._joined(
            n, self._rarefaction.discovery, lambda m: self.forecast.discovery(m)
        )
        return 1 - discovery

    def customers_for(self, coverage: Floats) -> Wholes:
        """The least sample sizes that reach these coverages, or `UNREACHED`.

        The two sides need not give quite the same coverage where they meet, so the data's own
        coverage decides on which side to look.
        """
        n = self._customers
        is_below = coverage < self.coverage(np.array([n]))
        lower, higher = coverage[is_below], coverage[~is_below]
        sizes = np.empty(len(coverage), np.int64)
        sizes[is_below] = _counts.first(
            lambda kept: _lead(self._rarefaction.discovery(kept), lower), np.full(len(lower), n)
        )
        sizes[~is_below] = n + _counts.first(
            lambda m: _lead(self.forecast.discovery(m), higher), np.full(len(higher), UNREACHED - n)
        )
        return sizes


def _lead(discovery: Floats, coverage: Floats) -> Floats:
    """By how much ``1 - discovery`` passes a coverage, as the log ratio of what each leaves."""
    with np.errstate(divide="ignore"):
        # Rounded as a coverage is, so that the data's own is reached at the data's size.
        lead: Floats = np.log((1 - coverage) / (1 - (1 - discovery)))
    return lead
