"""One random measure from a Dirichlet or Pitman-Yor process."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crp import _checks, _core
from crp._atoms import SEED_WORDS, BatchedAtoms, CalledAtoms, store_for, tidy
from crp._core import ffi, lib
from crp.sticks import MOST_STICKS, new_measure

FORMAT = 1

_sample_one = lib.crp_measure_sample_one


class DirichletProcessSample:
    """One draw H from a Dirichlet process, or from a Pitman-Yor process if there is a discount.

    H is a discrete distribution with infinitely many atoms. They are revealed as values land on
    them, so nothing is truncated.

    Parameters
    ----------
    base
        Where the atoms come from: a SciPy distribution, drawn with H's own randomness; a callable
        without arguments, which owns its randomness; or another `DirichletProcessSample`.
    concentration, discount
        As for `Restaurant`.
    rng
        A seed or a NumPy generator.

    Examples
    --------
    >>> from scipy import stats
    >>> H = DirichletProcessSample(stats.norm(), concentration=10, rng=0)
    >>> values = H.sample(10_000)
    >>> len(set(values)) == len(H.atoms) < 200
    True
    >>> H() in H.atoms
    True
    """

    def __init__(
        self,
        base: Any,
        *,
        concentration: float = 1.0,
        discount: float = 0.0,
        rng: _core.Seed = None,
    ) -> None:
        process, twister = _core.process(concentration, discount), _core.twister(rng)
        seed = np.empty(SEED_WORDS, np.uint32)
        lib.crp_twister_words(twister, _core.target(seed), SEED_WORDS)
        self._own(new_measure(process, twister), store_for(base, seed))

    def _own(self, measure: _core.CData, atoms: BatchedAtoms | CalledAtoms) -> None:
        self._c = measure
        self._atoms = atoms
        # It guards the sticks, and is never held while the base runs.
        self._lock = threading.RLock()

    def __call__(self) -> Any:
        """One value from H."""
        with self._lock:
            pick = _sample_one(self._c)
        if pick < 0:  # The long way round raises the reason.
            pick = int(self._pick(1)[0][0])
        atoms = self._atoms
        if pick < atoms.count and atoms.values.ndim == 1:
            return atoms.values[pick]
        return atoms.one(pick)

    def sample(self, n: float) -> NDArray[Any]:
        """n values from H, along the first axis: numbers if the atoms are, else objects."""
        picks, sticks = self._pick(_checks.whole("n", n, most=_checks.MOST_SEATED))
        atoms = self._atoms
        atoms.fill(sticks, picks)
        # Whichever is fewer, the values or the atoms, is turned into numbers.
        if len(picks) >= sticks <= atoms.count:
            return _take(tidy(atoms.values[:sticks]), picks)
        values = _take(atoms.values, picks)
        if isinstance(atoms, CalledAtoms):
            for i in np.flatnonzero(~atoms.known[picks]):  # Only within H's own base.
                values[i] = atoms.one(int(picks[i]))
        return tidy(values)

    def _pick(self, n: int) -> tuple[NDArray[np.int32], int]:
        """The sticks that n rolls land on, and how many sticks there then are."""
        c = self._c
        sticks = lib.crp_process_forecast(ffi.addressof(c, "process"), 0, 0, n)
        if sticks > MOST_STICKS:
            raise ValueError(
                f"n = {n} would need about {sticks:.2g} sticks, past the limit of {MOST_STICKS:,}"
            )
        picks = np.empty(n, np.int32)
        first = _core.target(picks)
        with self._lock:
            if n > 2**14:  # Spares the sticks from being moved as they grow.
                _core.call(lib.crp_measure_reserve, c, int(1.05 * sticks))
            for part in _core.chunks(n, 2**16):
                _core.call(lib.crp_measure_sample, c, first + part.start, part.stop - part.start)
            return picks, c.sticks

    def extend(self, until: float) -> None:
        """Reveal sticks, with their atoms, until the weights' sum passes `until`, below 1."""
        until = _checks.real("until", until)
        with self._lock:
            c = self._c
            before = c.sticks, c.revealed, ffi.new("crp_twister *", c.twister)
            try:
                _core.call(lib.crp_measure_extend, c, until)
            except BaseException:
                c.sticks, c.revealed, c.twister = before[0], before[1], before[2][0]
                raise
            sticks = c.sticks
        self._atoms.fill(sticks)

    # A stick whose atom is missing, because its call failed or is still running, stays hidden.

    @property
    def atoms(self) -> NDArray[Any]:
        """The atoms revealed so far, in order."""
        revealed = self._atoms.revealed(self._c.sticks)
        return tidy(self._atoms.values[revealed].copy())

    @property
    def weights(self) -> NDArray[np.float64]:
        """Their weights."""
        with self._lock:
            weights = _core.copied(self._c.weights, self._c.sticks, np.float64)
        return weights[self._atoms.revealed(len(weights))]

    @property
    def remaining(self) -> float:
        """The weight of all the atoms that are still hidden."""
        with self._lock:
            c = self._c
            left = float(c.left[c.sticks])
            if self._atoms.count >= c.sticks:
                return left
            weights = _core.copied(c.weights, c.sticks, np.float64)
        return left + float(np.delete(weights, self._atoms.revealed(len(weights))).sum())

    @property
    def base(self) -> Any:
        """Where the atoms come from."""
        return self._atoms.base

    @property
    def concentration(self) -> float:
        """The concentration."""
        return float(self._c.process.concentration)

    @property
    def discount(self) -> float:
        """The discount."""
        return float(self._c.process.discount)

    def __getstate__(self) -> dict[str, Any]:
        atoms = self._atoms.save()
        with self._lock:
            c = self._c
            return {
                "format": FORMAT,
                "concentration": self.concentration,
                "discount": self.discount,
                "weights": _core.copied(c.weights, c.sticks, np.float64),
                "left": _core.copied(c.left + 1, c.sticks, np.float64),
                "generator": _core.save_twister(c.twister),
                "base": self.base,
                **atoms,
                **_core.save_extras(self, ("_c", "_lock", "_atoms")),
            }

    def __setstate__(self, state: object) -> None:
        with _checks.loading("DirichletProcessSample", state, FORMAT) as saved:
            process = _core.process(saved["concentration"], saved["discount"])
            weights = _checks.reals("weights", saved["weights"], ndim=1)
            left = _checks.reals("left", saved["left"], ndim=1)
            _check_sticks(weights, left, process.most_tables)
            twister = _core.load_twister(saved["generator"])
            atoms = store_for(saved["base"], np.zeros(SEED_WORDS, np.uint32))
            atoms.load(saved)
            self._own(new_measure(process, twister, weights, left), atoms)
            vars(self).update(saved.get("extras", {}))

    def __repr__(self) -> str:
        return (
            f"<DirichletProcessSample: concentration={self.concentration:g}, "
            f"discount={self.discount:g}, atoms={len(self.weights)}, "
            f"remaining={self.remaining:.3g}>"
        )


def _take(atoms: NDArray[Any], picks: NDArray[np.int32]) -> NDArray[Any]:
    if len(picks) <= 2**14:
        return atoms.take(picks, axis=0)
    values = np.empty((len(picks), *atoms.shape[1:]), atoms.dtype)
    # Short parts keep NumPy's widened copy of the picks in the cache; "clip" spares a buffer.
    for part in _core.chunks(len(picks), 2**14 // values[0].size + 1):
        atoms.take(picks[part], axis=0, out=values[part], mode="clip")
    return values


def _check_sticks(weights: NDArray[np.float64], left: NDArray[np.float64], most: float) -> None:
    if len(weights) != len(left) or len(weights) > min(most, MOST_STICKS):
        raise ValueError(f"it has {len(weights)} weights and {len(left)} remainders")
    before = np.concatenate([[1.0], left])[:-1]
    in_range = (weights >= 0) & (weights <= before) & (left >= 0) & (left <= before)
    if not (in_range.all() and np.allclose(weights + left, before, rtol=1e-12, atol=1e-300)):
        raise ValueError("its weights and remainders are not the pieces of one stick")
