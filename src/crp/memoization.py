"""Stochastic memoization: a random function that tends to repeat its earlier answers."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast, overload

from crp import _checks, _core
from crp.dirichlet import DirichletProcessSample

_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def memoize(function: _Function, /) -> _Function: ...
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
) -> Any:
    """Give a random function one `DirichletProcessSample` for each set of arguments.

    The function is the base: it runs only when a call lands on a new atom. Concentration 0 is
    ordinary memoization, and a huge one is none. Arguments must be hashable.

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
    # Without a seed each draw takes its own, so that forked children differ.
    generator = None if rng is None else _core.generator(rng)

    def decorate(function: _Function) -> _Function:
        if not callable(function):
            raise TypeError(
                "memoize takes a function, or its parameters by name as in "
                f"memoize(concentration=1), not {_checks.shown(function)}"
            )
        try:
            signature = inspect.signature(function)
        except ValueError:  # Some compiled functions have none.
            signature = inspect.signature(lambda *args, **kwargs: None)
        by_call: dict[Hashable, DirichletProcessSample] = {}
        by_meaning: dict[Hashable, DirichletProcessSample] = {}
        lock = threading.Lock()

        def draw_for(args: tuple[Any, ...], kwargs: dict[str, Any]) -> DirichletProcessSample:
            bound = signature.bind(*args, **kwargs)
            for name, parameter in signature.parameters.items():
                if parameter.default is not parameter.empty:
                    # An unhashable default cannot have been passed, so any stand-in will do.
                    usable = isinstance(parameter.default, Hashable)
                    bound.arguments.setdefault(name, parameter.default if usable else Hashable)
            meaning = bound.args, frozenset(bound.kwargs.items())
            with lock:
                if meaning not in by_meaning:
                    by_meaning[meaning] = DirichletProcessSample(
                        functools.partial(function, *args, **kwargs),
                        concentration=concentration,
                        discount=discount,
                        rng=generator,
                    )
                return by_meaning[meaning]

        @functools.wraps(function)
        def memoized(*args: Any, **kwargs: Any) -> Any:
            # Binding is slow, so each way of spelling a call is bound only once.
            call = args, tuple(kwargs.items())
            try:
                draw = by_call.get(call)
            except TypeError as error:
                raise TypeError(f"a memoized function needs hashable arguments: {error}") from None
            if draw is None:
                draw = by_call[call] = draw_for(args, kwargs)
            return draw()

        return cast(_Function, memoized)

    return decorate if function is None else decorate(function)
