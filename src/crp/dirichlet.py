"""One random measure from a Dirichlet or Pitman-Yor process."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _checks, _core
from crp._atoms import SEED_WORDS, BatchedAtoms, CalledAtoms, store_for, tidy
from crp._batch import Number
from crp._core import ffi, lib
from crp._given import Given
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
    given
        Observations from H, along the first axis. H is then a draw from the posterior, and their
        different values are its first atoms. For a callable base they may be any hashable objects.
    rng
        A seed or a NumPy generator.

    Raises
    ------
    TypeError
        If the base is none of those kinds, or `given` is not a sequence of values like its own.
    ValueError
        If a parameter is out of range; or if `given` has missing values, the wrong shape, or more
        different values than a negative discount allows.

    Notes
    -----
    With a discount other than 0, the posterior takes equal observations to come from one atom. So a
    callable base must not repeat its values, and ties under a discrete base are a ValueError.

    See Also
    --------
    stick_breaking : The weights alone.
    memoize : One such draw for each set of a function's arguments.

    References
    ----------
    Ferguson (1973), A Bayesian analysis of some nonparametric problems.

    Pitman (1996), Some developments of the Blackwell-MacQueen urn scheme.

    Examples
    --------
    >>> from scipy import stats
    >>> H = DirichletProcessSample(stats.norm(), concentration=10, rng=0)
    >>> values = H.sample(10_000)
    >>> len(set(values)) == len(H.atoms) < 200
    True
    >>> H() in H.atoms
    True
    >>> DirichletProcessSample(stats.norm(), given=[0.5, 2.0, 0.5]).atoms
    array([0.5, 2. ])
    """

    def __init__(
        self,
        base: Any,
        *,
        concentration: float = 1.0,
        discount: float = 0.0,
        given: ArrayLike | Iterable[Any] | None = None,
        rng: _core.Seed = None,
    ) -> None:
        process, twister = _core.process(concentration, discount), _core.twister(rng)
        seed = np.empty(SEED_WORDS, np.uint32)
        lib.crp_twister_words(twister, _core.target(seed), SEED_WORDS)
        self._own(new_measure(process, twister), store_for(base, seed))
        if given is not None:
            self._observe(given)

    def _observe(self, given: object) -> None:
        counts = self._atoms.observe(given)
        tied = self._atoms.values[: len(counts)][counts > 1]
        if self.discount and len(tied) and _repeats(self.base, tied):
            raise ValueError(
                f"discount must be 0 where a discrete base is given ties, not {self.discount:g}: "
                "equal values may then come from several atoms, and how many is not known"
            )
        tables = Given(counts)
        _core.call(lib.crp_measure_observe, self._c, tables.c)

    def _own(self, measure: _core.CData, atoms: BatchedAtoms | CalledAtoms) -> None:
        self._c = measure
        self._atoms = atoms
        # It guards the sticks, and is never held while the base runs.
        self._lock = threading.RLock()

    def __call__(self) -> Any:
        """Draw one value from H.

        Returns
        -------
        object
            An atom. If the base is a callable, it is the very object that it gave.

        Raises
        ------
        ValueError
            If H has reached the limit of 1e8 sticks.
        """
        with self._lock:
            pick = _sample_one(self._c)
        if pick < 0:  # The long way round raises the reason.
            pick = int(self._pick(1)[0][0])
        atoms = self._atoms
        if pick < atoms.count and atoms.values.ndim == 1:
            return atoms.values[pick]
        return atoms.one(pick)

    def sample(self, n: float) -> NDArray[Any]:
        """Draw n values from H.

        Parameters
        ----------
        n
            How many, below 2**31.

        Returns
        -------
        ndarray
            The values along the first axis: numbers if the atoms are, and otherwise objects.

        Raises
        ------
        ValueError
            If n is out of range, or would need more than 1e8 sticks.
        TypeError
            If n is not a number.
        """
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
        """Reveal sticks, with their atoms, until the sum of the weights passes a level.

        Parameters
        ----------
        until
            The level, from 0 to below 1.

        Raises
        ------
        ValueError
            If it is out of range, or would need more than 1e8 sticks. H is then unchanged.
        TypeError
            If it is not a number.
        """
        self._reveal(lib.crp_measure_extend, _checks.real("until", until))

    def _reveal(self, break_sticks: Callable[..., int], goal: float) -> None:
        with self._lock:
            c = self._c
            before = c.sticks, c.revealed, ffi.new("crp_twister *", c.twister)
            try:
                _core.call(break_sticks, c, goal)
            except BaseException:
                c.sticks, c.revealed, c.twister = before[0], before[1], before[2][0]
                raise
            sticks = c.sticks
        self._atoms.fill(sticks)

    @overload
    def cdf(self, x: Number, *, tolerance: float = ...) -> float: ...
    @overload
    def cdf(self, x: ArrayLike, *, tolerance: float = ...) -> NDArray[np.float64]: ...
    def cdf(self, x: ArrayLike, *, tolerance: float = 1e-4) -> float | NDArray[np.float64]:
        """The weight of H at or below x, where its atoms are real numbers.

        No finite sum is exact. This reveals sticks until the hidden weight below any x has a
        standard deviation of at most `tolerance`, and counts it at its mean, by the base's ``cdf``.
        If the base has none, it reveals them until all the hidden weight is within `tolerance`.

        Parameters
        ----------
        x
            A number, or an array of them.
        tolerance
            The error allowed, from 1e-15 to 1.

        Returns
        -------
        float or ndarray
            The distribution function, in the shape of x. It is NaN where x is.

        Raises
        ------
        ValueError
            If the atoms are not single real numbers, or `tolerance` is out of range or would need
            more than 1e8 sticks.
        TypeError
            If an argument does not hold numbers.

        Examples
        --------
        >>> from scipy import stats
        >>> H = DirichletProcessSample(stats.uniform(), concentration=1e9, rng=0)
        >>> H.cdf([-1, 0.25, 1]).round(3)
        array([0.  , 0.25, 1.  ])
        """
        points, tolerance = _checks.reals("x", x), _checks.real("tolerance", tolerance)
        if not 1e-15 <= tolerance <= 1:
            raise ValueError(f"tolerance must be from 1e-15 to 1, not {tolerance}")
        has_cdf = hasattr(self.base, "cdf")
        self._reveal(lib.crp_measure_extend, 0.0)  # One atom shows whether they are numbers.
        _real_numbers(self._atoms.values[self._atoms.revealed(1)])
        if has_cdf:
            self._reveal(lib.crp_measure_refine, tolerance)
        else:
            self._reveal_all_but(tolerance)
        with self._lock:
            weights = _core.copied(self._c.weights, self._c.sticks, np.float64)
            left = self._c.left[len(weights)]
        self._atoms.fill(len(weights))
        atoms = _real_numbers(self._atoms.values[: len(weights)])
        order = atoms.argsort()
        sums = np.concatenate([[0], weights[order].cumsum()])
        below, total = sums[atoms[order].searchsorted(points, "right")], sums[-1]
        if has_cdf:
            options = (
                {"tolerance": tolerance} if isinstance(self.base, DirichletProcessSample) else {}
            )
            below, total = below + left * self.base.cdf(points, **options), total + left
        values = np.where(np.isnan(points), np.nan, below / total)
        return values if values.ndim else float(values)

    def _reveal_all_but(self, tolerance: float) -> None:
        try:
            self.extend(1 - tolerance)
        except ValueError as error:
            error.add_note(f"The base has no cdf, so tolerance={tolerance} extends H that far.")
            raise

    # A stick whose atom is missing, because its call failed or is still running, stays hidden.

    @property
    def atoms(self) -> NDArray[Any]:
        """The atoms revealed so far, in order, along the first axis of a new array."""
        revealed = self._atoms.revealed(self._c.sticks)
        return tidy(self._atoms.values[revealed].copy())

    @property
    def weights(self) -> NDArray[np.float64]:
        """The weight of each of `atoms`, as a new array."""
        with self._lock:
            weights = _core.copied(self._c.weights, self._c.sticks, np.float64)
        return weights[self._atoms.revealed(len(weights))]

    @property
    def remaining(self) -> float:
        """The weight of all the atoms that are still hidden: 1 less the sum of `weights`."""
        with self._lock:
            c = self._c
            left = float(c.left[c.sticks])
            if self._atoms.count >= c.sticks:
                return left
            weights = _core.copied(c.weights, c.sticks, np.float64)
        return left + float(np.delete(weights, self._atoms.revealed(len(weights))).sum())

    @property
    def base(self) -> Any:
        """Where the atoms come from, as it was passed."""
        return self._atoms.base

    @property
    def concentration(self) -> float:
        """The concentration, as it was passed: that of the prior, if there were observations."""
        return float(self._c.process.concentration)

    @property
    def discount(self) -> float:
        """The discount, as it was passed."""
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


def _repeats(base: Any, values: NDArray[Any]) -> bool:
    """Whether the base is known to give any of these values with a chance above 0."""
    if isinstance(base, DirichletProcessSample):
        return True
    pmf = getattr(base, "pmf", None)
    # A multivariate one may want its points in a shape of its own, but it is discrete all over.
    return pmf is not None and (not hasattr(base, "support") or bool(np.any(pmf(values))))


def _real_numbers(atoms: NDArray[Any]) -> NDArray[Any]:
    try:
        return _checks.numeric("atoms", atoms, ndim=1)
    except (TypeError, ValueError):
        raise ValueError(
            f"cdf must have atoms that are real numbers, unlike {_checks.shown(atoms[0])}"
        ) from None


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
