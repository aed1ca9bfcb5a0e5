"""Many draws in one call: their shape, their parameters for C, and ragged results."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core
from crp._core import CData, ffi, lib

#: An argument that is one number, and so adds no axis to a result.
Number: TypeAlias = float | np.integer[Any] | np.floating[Any]

_PLAIN = (int, float)
_PROCESS = np.dtype((np.void, ffi.sizeof("crp_process")))


class Batch:
    """The draws that the arguments ask for, which broadcast as in NumPy's samplers.

    Each draw has `each` values. `others` are the shapes of any more arguments that broadcast.
    """

    def __init__(
        self,
        concentration: object,
        discount: object,
        size: object,
        each: int = 1,
        **others: tuple[int, ...],
    ) -> None:
        asked = None if size is None else _checks.shape(size, each)
        if type(concentration) in _PLAIN and type(discount) in _PLAIN and not any(others.values()):
            self.shape = asked or ()
            self._processes, self.step = _core.process(concentration, discount), 0
            return
        concentrations = _checks.reals("concentration", concentration)
        discounts = _checks.reals("discount", discount)
        shapes = {**others, "concentration": concentrations.shape, "discount": discounts.shape}
        self.shape = _checks.shape(_broadcast(shapes, asked), each)
        processes = _checked(*np.broadcast_arrays(concentrations, discounts))
        self.step = int(processes.size != 1)
        self._processes = ffi.from_buffer("crp_process[]", self.spread(processes))

    def __len__(self) -> int:
        return math.prod(self.shape)

    def spread(self, array: NDArray[Any]) -> NDArray[Any]:
        """A flat array with a value for each draw, or just one if that serves for all."""
        return (array if array.size == 1 else np.broadcast_to(array, self.shape)).ravel()

    def process(self, draw: int) -> CData:
        """A draw's ``crp_process *``, which is valid while this batch lives."""
        return self._processes + draw * self.step

    def starting(self, draw: int = 0) -> CData:
        """The ``crp_batch *`` from this draw on, which is valid while this batch lives."""
        return ffi.new("crp_batch *", (self.process(draw), self.step))

    def check_listed(self) -> None:
        """Refuse more draws than can be returned in lists."""
        if self.shape and math.prod(length or 1 for length in self.shape) > _checks.MOST_LISTED:
            raise ValueError(
                f"size must be at most {_checks.MOST_LISTED:,} draws in all, not {self.shape}"
            )

    def nested(self, draws: Iterable[NDArray[Any]]) -> Any:
        """Arrays of different lengths, in lists within lists; without a shape, the one array."""
        return np.fromiter(draws, object, len(self)).reshape(self.shape).tolist()


def _broadcast(shapes: dict[str, tuple[int, ...]], size: tuple[int, ...] | None) -> tuple[int, ...]:
    try:
        shape = np.broadcast_shapes(*shapes.values(), size or ())
        if size is None or shape == size:
            return shape
    except ValueError:
        pass
    goal = "together" if size is None else f"to size {size}"
    found = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
    raise ValueError(f"the shapes must broadcast {goal}, unlike {found}")


def _checked(concentrations: NDArray[Any], discounts: NDArray[Any]) -> NDArray[np.void]:
    """A ``crp_process`` for each pair, as bytes that only C reads."""
    processes = np.empty(concentrations.shape, _PROCESS)
    first = ffi.from_buffer("crp_process[]", processes)
    for part in _core.chunks(processes.size, 2**20):
        pairs = _core.source(concentrations.flat[part]), _core.source(discounts.flat[part])
        _core.call(lib.crp_processes_init, first + part.start, *pairs, part.stop - part.start)
    return processes
