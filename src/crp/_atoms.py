"""The atoms of a process draw: a value from its base for each stick.

Both kinds of store have `values`, by stick; `count`, below which every stick has its atom; and
`observe`, `fill`, `one` and `revealed`.
"""

from __future__ import annotations

import contextlib
import functools
import math
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core, _given

SEED_WORDS = 8

# A call to SciPy costs as much as a thousand values. Above 1, it also never squeezes the result.
_SMALLEST_BATCH = 32
_NUMBERS_IN_A_BATCH = 2**16


def is_scipy(base: object) -> bool:
    return hasattr(base, "rvs") or (hasattr(base, "sample") and hasattr(base, "icdf"))


def store_for(base: Any, seed: NDArray[np.uint32]) -> BatchedAtoms | CalledAtoms:
    # The classes of SciPy's newer distributions are callable, but give no values.
    if isinstance(base, type) and hasattr(base, "icdf"):
        raise TypeError(f"base must be a distribution such as {base.__name__}(), not its class")
    if is_scipy(base) or isinstance(getattr(base, "_atoms", None), BatchedAtoms):
        return BatchedAtoms(base, seed)
    if callable(base):
        return CalledAtoms(base)
    raise TypeError(
        "base must be a SciPy distribution, a callable without arguments or another "
        f"DirichletProcessSample, not {_checks.shown(base)}"
    )


def _grown(values: NDArray[Any], length: int, like: NDArray[Any]) -> NDArray[Any]:
    grown = np.zeros((max(length, 2 * len(values)), *like.shape[1:]), like.dtype)
    for part in _core.chunks(len(values), 2**18):
        grown[part] = values[part]
    return grown


def _parameter_shape(base: Any) -> tuple[int, ...]:
    """What SciPy's ``rvs`` wants at the end of its size, if the base has array parameters.

    SciPy does not say, so it is asked. For a univariate distribution the answer is the shape of one
    draw, and otherwise it is the shortest start of that shape that works.
    """
    is_univariate = hasattr(base, "ppf")
    parameters = [*getattr(base, "args", ()), *getattr(base, "kwds", {}).values()]
    if is_univariate and all(map(np.isscalar, parameters)):
        return ()
    draw = functools.partial(base.rvs, random_state=np.random.default_rng(0))

    def works(each: tuple[int, ...]) -> bool:
        try:
            # Two lengths, since a parameter's own might pass for one of them.
            for n in (2, 3):
                draw(size=(n, *each) if each else n)
        except ValueError:
            return False
        return True

    if not is_univariate and works(()):
        return ()
    one = draw(size=None)
    shape = np.shape(one[0] if isinstance(one, tuple) else one)
    starts = (shape[:axes] for axes in range(1, len(shape)))
    return shape if is_univariate else next(filter(works, starts), shape)


class BatchedAtoms:
    """From a SciPy distribution, or from a draw over one: in order, and in batches."""

    def __init__(self, base: Any, seed: NDArray[np.uint32]) -> None:
        self.base = base
        self.generator = np.random.default_rng(seed)
        self.values: NDArray[Any] = np.empty(0)
        self.count = 0
        self._lock = threading.RLock()

    def observe(self, given: object) -> NDArray[np.int64]:
        """Start with the different values among these as atoms. Returns how often each occurs."""
        observed, counts = _given.tally_numbers(given)
        if len(observed):
            batch = self._draw(1)
            if observed.shape[1:] != batch.shape[1:]:
                raise ValueError(
                    f"given must hold values shaped like the base's, {batch.shape[1:]}, along its "
                    f"first axis, not {observed.shape[1:]}"
                )
            # Whole observations must not round the base's fractions, nor the other way about.
            self.values = np.concatenate([observed, batch])
            self.count = len(self.values)
        return counts

    def fill(self, sticks: int, picks: NDArray[np.int32] | None = None) -> None:
        """Give atoms to the first so many sticks, or at least to those of them that were picked."""
        with self._lock:
            if picks is not None and self.count < sticks > len(picks):
                sticks = int(picks.max(initial=-1)) + 1
            sticks = max(sticks, 1)  # Even an empty sample has the atoms' shape and type.
            while self.count < sticks:
                batch = self._draw(sticks - self.count)
                end = self.count + len(batch)
                if self.count == 0 and end >= sticks:
                    self.values = batch
                else:
                    if end > len(self.values):
                        self.values = _grown(
                            self.values, max(end, sticks), self.values if self.count else batch
                        )
                    self.values[self.count : end] = batch
                self.count = end

    def one(self, stick: int) -> Any:
        self.fill(stick + 1)
        return self.values[stick].copy()

    def revealed(self, sticks: int) -> slice:
        return slice(min(sticks, self.count))

    @functools.cached_property
    def _parameter_shape(self) -> tuple[int, ...]:
        return (
            _parameter_shape(self.base) if type(self.base).__module__.startswith("scipy.") else ()
        )

    def _draw(self, missing: int) -> NDArray[Any]:
        base = self.base
        if not is_scipy(base):
            return np.asarray(base.sample(min(missing, _NUMBERS_IN_A_BATCH)))
        # Until the first batch shows an atom's size, it might be a large matrix.
        most = _NUMBERS_IN_A_BATCH // (math.prod(self.values.shape[1:]) if self.count else 64)
        n = max(min(max(missing, self.count // 2), most), _SMALLEST_BATCH)
        if hasattr(base, "rvs"):
            each = self._parameter_shape
            drawn = base.rvs(size=(n, *each) if each else n, random_state=self.generator)
        else:
            drawn = base.sample(n, rng=self.generator)
        batch = np.stack(drawn, axis=1) if isinstance(drawn, tuple) else np.asarray(drawn)
        if batch.shape[:1] != (n,):
            raise ValueError(f"base must give {n} values when asked, not shape {batch.shape}")
        return batch

    def save(self) -> dict[str, Any]:
        with self._lock:
            values, rng = self.values[: self.count].copy(), self.generator.bit_generator.state
        return {"values": values, "base_rng": rng}

    def load(self, saved: dict[str, Any]) -> None:
        self.values = _saved_values(saved)
        self.count = len(self.values)
        self.generator.bit_generator.state = saved["base_rng"]


class _InProgress(threading.local):
    """The atoms whose bases this thread is running, each as its owner and its stick."""

    def __init__(self) -> None:
        self.atoms: set[tuple[object, int]] = set()


_in_progress = _InProgress()


def is_being_made(owner: object, stick: int) -> bool:
    """Whether this thread is inside the call that makes the atom. Since an atom cannot be a part of
    itself, a value that lands on it then runs the base afresh."""
    return (owner, stick) in _in_progress.atoms


@contextlib.contextmanager
def making(
    owner: object, stick: int, turn: contextlib.AbstractContextManager[Any]
) -> Iterator[None]:
    """Hold the owner's turn to run its base.

    A thread inside a base never waits, or two that need each other's draws would deadlock. It may
    then race for an atom, and the first value must stand.
    """
    with contextlib.nullcontext() if _in_progress.atoms else turn:
        try:
            _in_progress.atoms.add((owner, stick))
            yield
        finally:
            _in_progress.atoms.discard((owner, stick))


class CalledAtoms:
    """From a callable: the very objects, each made when its stick is first needed.

    The callable may use this draw again, so atoms can arrive out of order.
    """

    def __init__(self, base: Any) -> None:
        self.base = base
        self.values: NDArray[Any] = np.empty(0, object)
        self.known: NDArray[np.bool_] = np.empty(0, bool)
        self.count = 0
        self._lock = threading.RLock()
        self._turn = threading.RLock()  # to run the base

    def observe(self, given: object) -> NDArray[np.int64]:
        """Start with the different values among these as atoms. Returns how often each occurs."""
        self.values, counts = _given.tally_objects(given)
        self.known, self.count = np.ones(len(counts), bool), len(counts)
        return counts

    def fill(self, sticks: int, picks: NDArray[np.int32] | None = None) -> None:
        """Give atoms to the first so many sticks, or at least to those of them that were picked."""
        needed: Iterable[int] = range(self.count, sticks)
        if picks is not None and self.count < sticks:
            picked = np.zeros(sticks, bool)
            for part in _core.chunks(len(picks), 2**20):
                picked[picks[part]] = True
            needed = map(int, np.flatnonzero(picked))
        self._make_room(sticks)
        for stick in needed:
            if not self.known[stick] and not is_being_made(self, stick):
                self._make(stick)

    def one(self, stick: int) -> Any:
        if is_being_made(self, stick):
            return self.base()
        self._make_room(stick + 1)
        if not self.known[stick]:
            self._make(stick)
        return self.values[stick]

    def revealed(self, sticks: int) -> NDArray[np.intp]:
        return np.flatnonzero(self.known[:sticks])

    def _make_room(self, sticks: int) -> None:
        with self._lock:
            if sticks > len(self.known):
                self.values = _grown(self.values, sticks, self.values)
                self.known = _grown(self.known, sticks, self.known)

    def _make(self, stick: int) -> None:
        with making(self, stick, self._turn):
            if self.known[stick]:
                return
            value = self.base()
            with self._lock:
                if not self.known[stick]:
                    self.values[stick], self.known[stick] = value, True
                while self.count < len(self.known) and self.known[self.count]:
                    self.count += 1

    def save(self) -> dict[str, Any]:
        with self._lock:
            sticks = np.flatnonzero(self.known)
            return {"values": self.values[sticks], "sticks": sticks}

    def load(self, saved: dict[str, Any]) -> None:
        last = len(saved["weights"]) - 1
        sticks = _checks.wholes("sticks", saved["sticks"], most=last, ndim=1)
        self._make_room(last + 2)
        self.values[sticks], self.known[sticks] = _saved_values(saved), True
        self.count = int(self.known.argmin())


def _saved_values(saved: dict[str, Any]) -> NDArray[Any]:
    values = saved["values"]
    if not isinstance(values, np.ndarray) or values.ndim == 0:
        raise TypeError(f"values must be an array, not {_checks.shown(values)}")
    return values


def tidy(values: NDArray[Any]) -> NDArray[Any]:
    """Objects that are all numbers, or all like-shaped arrays of numbers, as a numeric array."""
    if values.dtype != object:
        return values
    items = values.tolist()
    kinds = set(map(type, items))
    if kinds == {np.ndarray}:
        alike = len({(item.shape, item.dtype) for item in items}) == 1
        return np.array(items) if alike else values
    if all(issubclass(kind, (float, np.floating)) for kind in kinds):
        return np.array(items)
    if len(kinds) == 1 and kinds <= {int, bool, complex, *np.sctypeDict.values()}:
        numeric = np.array(items)
        # Ints that share no NumPy type would come back as rounded floats.
        return numeric if numeric.dtype.kind in "biuc" else values
    return values
