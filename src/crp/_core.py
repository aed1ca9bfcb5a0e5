"""The border with C: statuses to exceptions, buffers, seeding and interruptible work."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from crp import _checks
from crp._native import ffi as ffi
from crp._native import lib as lib

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: A C pointer, struct or array.
CData: TypeAlias = Any

# A string, because importing numpy.random would add a tenth to the time of `import crp`.
Seed: TypeAlias = (
    "int | float | np.integer[Any] | Sequence[int] | NDArray[np.integer[Any]]"
    " | np.random.SeedSequence | np.random.BitGenerator | np.random.Generator"
    " | np.random.RandomState | None"
)

VERSION: str = ffi.string(lib.crp_version()).decode()


class RestaurantFull(RuntimeError):
    """The caps and closed tables leave no seat for a customer."""

    __module__ = "crp"


_EXCEPTIONS: dict[int, type[Exception]] = {
    lib.CRP_INVALID: ValueError,
    lib.CRP_FULL: RestaurantFull,
    lib.CRP_NO_MEMORY: MemoryError,
}
_PAUSED = lib.CRP_PAUSED
_ERROR = ffi.typeof("crp_error *")
_BUFFERS = {
    np.dtype(dtype): ffi.typeof(f"{ctype}[]")
    for dtype, ctype in [
        ("bool", "_Bool"),
        ("float32", "float"),
        ("float64", "double"),
        ("int32", "int32_t"),
        ("int64", "int64_t"),
        ("uint8", "uint8_t"),
        ("uint32", "uint32_t"),
    ]
}


def call(function: Callable[..., int], *arguments: object) -> None:
    """Run a fallible C function to its end, and raise if it fails.

    A long job pauses every few milliseconds, which is when Python hears Ctrl-C.
    """
    error = ffi.new(_ERROR)
    while status := function(*arguments, error):
        if status != _PAUSED:
            raise _EXCEPTIONS[status](ffi.string(error.message).decode())


def chunks(total: int, step: int) -> Iterator[slice]:
    """Cut a job that C cannot pause by itself into pieces, between which Ctrl-C is heard."""
    return (slice(start, min(start + step, total)) for start in range(0, total, step))


def source(array: NDArray[Any]) -> CData:
    """A contiguous array for C to read. It is typed by its dtype, so cffi refuses a wrong one."""
    return ffi.from_buffer(_BUFFERS[array.dtype], array)


def target(array: NDArray[Any]) -> CData:
    """A contiguous array for C to write."""
    return ffi.from_buffer(_BUFFERS[array.dtype], array, True)


def owned(ctype: str, free: Callable[[CData], None]) -> CData:
    """A pointer to a zeroed struct, on which `free` runs when Python drops it."""
    return ffi.gc(ffi.new(f"{ctype} *"), free)


def process(concentration: object, discount: object) -> CData:
    """A checked ``crp_process *``."""
    checked = ffi.new("crp_process *")
    call(
        lib.crp_process_init,
        checked,
        _checks.real("concentration", concentration),
        _checks.real("discount", discount),
    )
    return checked


def twister(rng: Seed) -> CData:
    """A ``crp_twister *``, seeded from what a user passed as ``rng``."""
    seeded = ffi.new("crp_twister *")
    if isinstance(rng, (int, float, np.number)):
        rng = _checks.whole("rng", rng, most=None)
        if rng < 2**32:
            lib.crp_twister_seed(seeded, rng)
            return seeded
    key = ffi.from_buffer("uint32_t[]", os.urandom(32) if rng is None else _key_from(rng))
    lib.crp_twister_key(seeded, key, len(key))
    return seeded


def generator(rng: Any) -> np.random.Generator:
    """NumPy's generator for what a user passed as ``rng``."""
    if isinstance(rng, (int, float, np.number)):
        rng = _checks.whole("rng", rng, most=None)
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            "rng must be None, whole numbers from 0, a SeedSequence or a NumPy generator, "
            f"not {_checks.shown(rng)}"
        ) from None


def _key_from(rng: Seed) -> NDArray[np.uint32]:
    # Four raw draws hold 128 bits even where, as in MT19937, each has only 32.
    return generator(rng).bit_generator.random_raw(4).view(np.uint32)
