"""One Markov chain: the border with the C sampler."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crp import _core
from crp._core import ffi, lib
from crp.mixture._background import Stop
from crp.mixture._model import Clusters, Floats, Labels, Prior


class Chain:
    """A seating of `rows`, at tables numbered from 1. It starts with no row seated."""

    def __init__(
        self, rows: Floats, prior: Prior, process: _core.CData, twister: _core.CData, stop: Stop
    ) -> None:
        self.prior = prior
        self.most_tables: float = process.most_tables
        self.labels = np.zeros(len(rows), np.int32)
        self._stop = stop
        # C borrows these, so they must live as long as the chain.
        self._loans = [_core.source(rows), _core.target(self.labels), len(rows), twister]
        borrowed = ffi.new("crp_borrowed *", [*self._loans, stop.flag])
        made = ffi.new("crp_chain **")
        _core.call(lib.crp_chain_new, made, prior.struct(), process, borrowed)
        self._chain = ffi.gc(made[0], lib.crp_chain_free)

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        _core.call(function, self._chain, *arguments)
        self._stop.check()

    @property
    def n_tables(self) -> int:
        return int(lib.crp_chain_tables(self._chain))

    @property
    def concentration(self) -> float:
        return float(lib.crp_chain_concentration(self._chain))

    def seat(self, labels: Labels) -> None:
        """Seat the first rows at these tables, and count them afresh."""
        self.labels[: len(labels)] = labels
        self._call(lib.crp_chain_seat, len(labels))

    def run(
        self,
        iterations: int,
        *,
        sweep: bool = True,
        proposals: int = 0,
        learn_shared: bool = True,
        learn_concentration: bool = False,
    ) -> NDArray[np.int32]:
        """Iterate the exact moves, and return the number of tables after each time."""
        moves = ffi.new("crp_moves *", [sweep, proposals, learn_shared, learn_concentration])
        counts = np.empty(iterations, np.int32)
        self._call(lib.crp_chain_run, moves, iterations, _core.target(counts))
        return counts

    def share(self, shared: Floats) -> None:
        lib.crp_chain_share(self._chain, _core.source(shared))

    def scatter(self, n_rows: int, tables: int) -> None:
        self._call(lib.crp_search_scatter, n_rows, tables)

    def admit(self, n_rows: int) -> None:
        self._call(lib.crp_search_admit, n_rows)

    def merge(self) -> None:
        lib.crp_search_merge(self._chain)
        self._stop.check()

    def split(self) -> None:
        self._call(lib.crp_search_split)

    def clusters(self) -> Clusters:
        """The tables as they stand, the notional one first."""
        n = self.n_tables + 1
        shared, statistics = np.empty(self.prior.n_shared), np.empty((n, self.prior.n_statistics))
        arrays = (shared, np.empty(n), np.empty(n, np.int64), np.empty(n), statistics)
        lib.crp_chain_save(self._chain, *map(_core.target, arrays))
        return Clusters(self.prior, *arrays)
