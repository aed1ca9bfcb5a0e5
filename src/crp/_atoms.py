"""The atoms of a process draw: values from its base, stored in the order in which they came."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import numpy as np

from crp import _checks, _core

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A call to SciPy costs as much as a thousand values. Above 1, it also never squeezes the result.
_SMALLEST_BATCH = 32
_LARGEST_BATCH = 2**16


SEED_WORDS = 8


class _Ready:
    """A seed sequence for words that are already random. Hashing them again would take as long as
    a small sample."""

    def __init__(self, words: NDArray[np.uint32]) -> None:
        self.words = words

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> NDArray[Any]:
        return np.frombuffer(self.words.tobytes(), dtype, n_words)


def _generator(seed: NDArray[np.uint32]) -> np.random.Generator:
    np.random.bit_generator.ISeedSequence.register(_Ready)
    return np.random.Generator(np.random.PCG64(cast(Any, _Ready(seed))))


class Atoms:
    """Values drawn from a base. The first `count` of `values` exist; some may still await a stick.

    Values from a callable are kept as the objects that it returned.
    """

    def __init__(self, base: Any, seed: NDArray[np.uint32]) -> None:
        # The classes of SciPy's newer distributions are callable, but give no values.
        if isinstance(base, type) and hasattr(base, "icdf"):
            raise TypeError(f"base must be a distribution such as {base.__name__}(), not its class")
        self.is_scipy = hasattr(base, "rvs") or (hasattr(base, "sample") and hasattr(base, "icdf"))
        if not (self.is_scipy or callable(base)):
            raise TypeError(
                "base must be a SciPy distribution, a callable without arguments or another "
                f"DirichletProcessSample, not {_checks.shown(base)}"
            )
        self.base = base
        self.generator = _generator(seed)
        self.values: NDArray[Any] = np.empty(0, float if self.is_scipy else object)
        self.count = 0

    def fill(self, count: int) -> None:
        """Draw until there are `count`. If the base raises, the earlier values are kept."""
        while self.count < count:
            missing = min(count - self.count, _LARGEST_BATCH)
            if self.is_scipy:
                spare = min(self.count // 2, _LARGEST_BATCH // 16)
                self._append(self._from_scipy(max(missing, spare, _SMALLEST_BATCH)), count)
            elif hasattr(self.base, "_sample_as_stored"):
                self._append(self.base._sample_as_stored(missing), count)
            else:
                value = self.base()
                self._make_room(1, self.values)
                self.values[self.count] = value
                self.count += 1

    def _from_scipy(self, n: int) -> NDArray[Any]:
        base = self.base
        if not hasattr(base, "rvs"):
            batch = np.asarray(base.sample(n, rng=self.generator))
        else:
            # A frozen distribution with array parameters wants their shape in its size.
            parameters = [*getattr(base, "args", ()), *getattr(base, "kwds", {}).values()]
            each = np.broadcast(*parameters).shape if parameters else ()
            batch = np.asarray(
                base.rvs(size=(n, *each) if each else n, random_state=self.generator)
            )
        if batch.shape[:1] != (n,):
            raise ValueError(f"base must give {n} values when asked, not shape {batch.shape}")
        return batch

    def _make_room(self, more: int, like: NDArray[Any]) -> None:
        if self.count + more > len(self.values):
            grown = np.empty((max(self.count + more, 2 * self.count), *like.shape[1:]), like.dtype)
            for part in _core.chunks(self.count, 2**20):
                grown[part] = self.values[part]
            self.values = grown

    def _append(self, batch: NDArray[Any], goal: int) -> None:
        if self.count == 0 and len(batch) >= goal:
            self.values = batch
        else:
            self._make_room(max(len(batch), goal - self.count), batch)
            self.values[self.count : self.count + len(batch)] = batch
        self.count += len(batch)

    def save(self) -> dict[str, Any]:
        values = self.values[: self.count].copy()
        rng = self.generator.bit_generator.state
        return {"base": self.base, "values": values, "base_rng": rng}

    @classmethod
    def load(cls, saved: dict[str, Any]) -> Atoms:
        atoms = cls(saved["base"], np.zeros(SEED_WORDS, np.uint32))
        values, rng = saved["values"], saved["base_rng"]
        if not isinstance(values, np.ndarray) or values.ndim == 0:
            raise TypeError(f"values must be an array, not {_checks.shown(values)}")
        atoms.generator.bit_generator.state = rng
        atoms.values, atoms.count = values, len(values)
        return atoms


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
