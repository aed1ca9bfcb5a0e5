"""One-dimensional root finding for the inverse law and the fit."""

from __future__ import annotations

from collections.abc import Callable


def falling_root(
    function: Callable[[float], float],
    start: float,
    low: float,
    high: float,
    step: float = 1.0,
    tolerance: float = 1e-14,
) -> float:
    """Where `function` falls through zero, or the bound that it reaches without doing so.

    The search widens from `start` in doubling steps, so the bounds may be as far off as need be.
    """
    from scipy.optimize import brentq

    near = min(max(start, low), high)
    sign = 1 if function(near) > 0 else -1
    while (far := min(max(near + sign * step, low), high)) != near:
        if sign * function(far) <= 0:
            return float(brentq(function, near, far, xtol=tolerance, maxiter=500))
        near, step = far, 2 * step
    return near
