"""Stochastic memoization: a random function that tends to repeat its earlier answers."""

from __future__ import annotations

import bisect
import functools
import inspect
import os
import sys
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast, overload

from crp import _atoms, _checks, _core
from crp._core import ffi, lib

_Function = TypeVar("_Function", bound=Callable[..., Any])

# This process's id. Asking the system at each call would cost as much as the rest of it.
_here = {"pid": os.getpid()}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _here.update(pid=os.getpid()))


class _Missing:
    """Stands for an atom not yet made, or a default that cannot be hashed. A class survives
    pickling as itself."""


class _Draw:
    """The sticks and atoms of one set of arguments. A `DirichletProcessSample` would be ten times
    the size, with a generator of its own."""

    __slots__ = ("atoms", "ends", "turn")

    def __init__(self) -> None:
        self.ends: list[float] = []  # Minus what is left after each stick, so that they rise.
        self.atoms: list[Any] = []
        self.turn = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Draw, (), (None, {"ends": self.ends[:], "atoms": self.atoms[:]})


class _Breaker:
    """Rolls on the draws of one function, and breaks their sticks, all from one generator.

    Without a seed, a forked or unpickled copy takes a new one, so that workers differ.
    """

    def __init__(self, concentration: float, discount: float, rng: _core.Seed) -> None:
        self.process, self.twister = _core.process(concentration, discount), _core.twister(rng)
        self.pid = _here["pid"] if rng is None else None
        self.roll, self.lock = ffi.new("double *"), threading.Lock()

    def pick(self, draw: _Draw) -> int:
        """The stick on which the next value lands."""
        with self.lock:
            if self.pid and self.pid != _here["pid"]:
                self.pid, self.twister = _here["pid"], _core.twister(None)
            lib.crp_twister_rolls(self.twister, self.roll, 1)
            stick = bisect.bisect_left(draw.ends, -self.roll[0])
            if stick == len(draw.ends):
                sides = lib.crp_stick_next(self.process, self.twister, stick + 1)
                draw.atoms.append(_Missing)
                draw.ends.append(sides.left * (draw.ends[-1] if stick else -1))
            return stick

    def settle(self, draw: _Draw, stick: int, value: object) -> None:
        """Give a stick its atom, unless another thread was first."""
        with self.lock:
            if draw.atoms[stick] is _Missing:
                draw.atoms[stick] = value

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:
            twister = None if self.pid else _core.save_twister(self.twister)
        return _Breaker, (self.process.concentration, self.process.discount, None), twister

    def __setstate__(self, twister: object) -> None:
        self.pid, self.twister = None, _core.load_twister(twister)


@overload
def memoize(
    function: _Function,
    /,
    *,
    concentration: float = ...,
    discount: float = ...,
    rng: _core.Seed = ...,
) -> _Function: ...
@overload
def memoize(
    *, concentration: float = ..., discount: float = ..., rng: _core.Seed = ...
) -> Callable[[_Function], _Function]: ...
def memoize(
    function: Callable[..., Any] | None = None,
    /,
    *,
    concentration: float = 1.0,
    discount: float = 0.0,
    rng: _core.Seed = None,
) -> Callable[..., Any]:
    """Make a random function tend to repeat its answers, apart for each set of arguments.

    Each set of arguments gets a draw from the process, whose base is the function: it runs only
    when a call lands on a new atom. Use it as `@memoize` or `@memoize(concentration=...)`.

    Parameters
    ----------
    function
        The random function. Its arguments must be hashable, though its defaults need not be.
    concentration, discount
        As for `Restaurant`. Concentration 0 is ordinary memoization, and a huge one is none.
    rng
        A seed or a NumPy generator, for the choice of atoms. The function owns its own randomness.

    Returns
    -------
    callable
        The memoized function or, without `function`, a decorator that makes one.

    Raises
    ------
    TypeError
        If `function` is not callable or, in a later call, if an argument is not hashable.
    ValueError
        If the parameters are out of range.

    See Also
    --------
    DirichletProcessSample : One such draw, whose atoms and weights can be read.

    References
    ----------
    Goodman, Mansinghka, Roy, Bonawitz and Tenenbaum (2008), Church: a language for generative
    models.

    Examples
    --------
    >>> import random
    >>> @memoize(concentration=0)
    ... def favourite(customer):
    ...     return random.random()
    >>> favourite("a") == favourite(customer="a") != favourite("b")
    True
    """
    _core.process(concentration, discount)
    generator = None if rng is None else _core.generator(rng)

    def decorate(function: _Function) -> _Function:
        if not callable(function):
            raise TypeError(
                "memoize takes a function, or its parameters by name as in "
                f"memoize(concentration=1), not {_checks.shown(function)}"
            )
        return _memoized(function, _Breaker(concentration, discount, generator))

    return decorate if function is None else decorate(function)


def _memoized(function: _Function, breaker: _Breaker) -> _Function:
    signature = _signature(function)
    is_positional = all(
        each.kind <= each.POSITIONAL_OR_KEYWORD for each in signature.parameters.values()
    )
    by_call: dict[Hashable, _Draw] = {}
    by_meaning: dict[Hashable, _Draw] = {}

    @functools.wraps(function)
    def memoized(*args: Any, **kwargs: Any) -> Any:
        # Binding is slow, so each way of spelling a call is bound only once.
        call = args, tuple(kwargs.items())
        try:
            draw = by_call.get(call)
        except TypeError as error:
            raise TypeError(f"a memoized function needs hashable arguments: {error}") from None
        if draw is None:
            is_bound = not kwargs and len(args) == len(signature.parameters) and is_positional
            meaning = call if is_bound else _meaning(signature, args, kwargs)
            draw = by_call[call] = by_meaning.setdefault(meaning, _Draw())
        stick = breaker.pick(draw)
        if draw.atoms[stick] is _Missing:
            if _atoms.is_being_made(draw, stick):
                return function(*args, **kwargs)
            with _atoms.making(draw, stick, draw.turn):
                if draw.atoms[stick] is _Missing:
                    breaker.settle(draw, stick, function(*args, **kwargs))
        return draw.atoms[stick]

    return cast(_Function, memoized)


def _meaning(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Hashable:
    """The call with all its defaults, and with each argument by position if it can be."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.args, tuple(sorted(bound.kwargs.items()))


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    """The function's parameters, with hashable defaults and without annotations."""
    try:
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            # An annotation may name a class that is not yet defined.
            signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        else:
            signature = inspect.signature(function)
    except ValueError:  # Some compiled functions have none.
        signature = inspect.signature(lambda *args, **kwargs: None)
    parameters = signature.parameters.values()
    return inspect.Signature(
        [inspect.Parameter(each.name, each.kind, default=_key(each.default)) for each in parameters]
    )


def _key(default: object) -> object:
    """An unhashable default cannot have been passed, so any stand-in will do."""
    try:
        hash(default)
    except TypeError:
        return _Missing
    return default
