"""Work that Ctrl-C can stop although C cannot pause it.

The work runs in another thread and watches a flag. The calling thread only waits, so it hears the
signal at once, and sets the flag.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from typing import TypeVar

from crp import _core

Result = TypeVar("Result")


class Stop:
    """The flag, which C reads too."""

    def __init__(self) -> None:
        self.flag = _core.ffi.new("int *")

    def __reduce__(self) -> tuple[type["Stop"], tuple[()]]:
        """Work in another process cannot see the flag, and runs to its end."""
        return Stop, ()

    def set(self) -> None:
        self.flag[0] = 1

    def check(self) -> None:
        """End the work if the flag is set. What C returned since the last check is then void."""
        if self.flag[0]:
            raise CancelledError


def blocks(n_rows: int, width: int, stop: Stop) -> Iterator[slice]:
    """Runs of rows that fit the cache, and between which Ctrl-C is heard."""
    for block in _core.chunks(n_rows, max(2**18 // width, 16)):
        stop.check()
        yield block


def run(work: Callable[[Stop], Result], values: int = sys.maxsize) -> Result:
    """Do work that touches so many values. A little of it needs no thread."""
    stop = Stop()
    try:
        return _core.aside(values, lambda: work(stop))
    finally:
        stop.set()
