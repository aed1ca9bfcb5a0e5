"""The border with C: statuses to exceptions, buffers, seeding and long jobs."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from crp import _checks
from crp._native import ffi as ffi
from crp._native import lib as lib
from crp.errors import RestaurantFull

#: A C pointer, struct or array.
CData: TypeAlias = Any

if TYPE_CHECKING:
    from crp._seed import Seed as Seed
else:

    def __getattr__(name: str) -> object:
        """Load ``_core.Seed`` when something, such as typing.get_type_hints, asks for it."""
        if name == "Seed":
            return importlib.import_module("crp._seed").Seed
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


VERSION: str = ffi.string(lib.crp_version()).decode()

_EXCEPTIONS: dict[int, type[Exception]] = {
    lib.CRP_INVALID: ValueError,
    lib.CRP_FULL: RestaurantFull,
    lib.CRP_NO_MEMORY: MemoryError,
    lib.CRP_NO_TABLE: IndexError,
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


def chunks(total: int, step: int) -> Iterable[slice]:
    """Cut a job that C cannot pause by itself into pieces, between which Ctrl-C is heard."""
    return (slice(start, min(start + step, total)) for start in range(0, total, step))


def view(pointer: CData, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """C's memory as an array, valid only until C next changes it."""
    return np.frombuffer(ffi.buffer(pointer, length * np.dtype(dtype).itemsize), dtype)


def copied(pointer: CData, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """A copy of C's memory."""
    values = np.empty(length, dtype)
    for part in chunks(length, 2**22):
        ffi.memmove(values[part], pointer + part.start, (part.stop - part.start) * values.itemsize)
    return values


def adopted(owner: CData, pointer: CData, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """C's memory as an array for good. A large one is not copied, and keeps its owner alive."""
    if length < 2**16:  # A small array should not keep the rest of its owner's memory.
        return copied(pointer, length, dtype)
    return view(ffi.gc(pointer, lambda _: owner), length, dtype)


def source(array: NDArray[Any]) -> CData:
    """A contiguous array for C to read. It is typed by its dtype, so cffi refuses a wrong one."""
    # Arrays that Dask has sent, or that lie in a mapped file, can start at any address.
    return ffi.from_buffer(_BUFFERS[array.dtype], array if array.flags.aligned else array.copy())


def target(array: NDArray[Any]) -> CData:
    """A contiguous array for C to write."""
    return ffi.from_buffer(_BUFFERS[array.dtype], array, True)


def owned(ctype: str, free: Callable[[CData], None]) -> CData:
    """A pointer to a zeroed struct, on which `free` runs when Python drops it."""
    return ffi.gc(ffi.new(f"{ctype} *"), free)


def process(
    concentration: object, discount: object, init: Callable[..., int] = lib.crp_process_init
) -> CData:
    """A ``crp_process *``, checked by `init`."""
    checked = ffi.new("crp_process *")
    call(
        init,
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


def split(twister: CData) -> Callable[[int], CData]:
    """Numbered twisters, independent of `twister` and of each other: one a block of work."""
    words = ffi.new("uint32_t[8]")
    lib.crp_twister_words(twister, words, len(words))

    def numbered(number: int) -> CData:
        child = ffi.new("crp_twister *")
        lib.crp_twister_key(child, [*words, number], len(words) + 1)
        child.path = twister.path
        return child

    return numbered


def save_twister(twister: CData) -> tuple[list[int], int]:
    """A twister's state, as plain Python."""
    return ffi.unpack(twister.state, lib.CRP_TWISTER_WORDS), twister.used


def save_extras(thing: object, own: tuple[str, ...]) -> dict[str, Any]:
    """The part of a saved state for attributes that a user or a subclass added, if any."""
    extras = {name: value for name, value in vars(thing).items() if name not in own}
    return {"extras": extras} if extras else {}


def load_twister(saved: Any) -> CData:
    """The twister that `save_twister` saw."""
    words, used = saved
    state = _checks.wholes("generator", words, most=2**32 - 1, ndim=1).astype(np.uint32)
    if len(state) != lib.CRP_TWISTER_WORDS:
        raise ValueError(f"generator must have {lib.CRP_TWISTER_WORDS} words, not {len(state)}")
    loaded = ffi.new("crp_twister *")
    call(lib.crp_twister_restore, loaded, source(state), _checks.whole("generator", used))
    return loaded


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
