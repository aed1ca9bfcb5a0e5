"""One step of a Markov chain on the parameters, for samplers that users write."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from crp import _checks, _core
from crp._core import ffi, lib
from crp.laws import _spectrum


class Density(Protocol):
    """A SciPy distribution, old or new style."""

    def logpdf(self, x: Any, /) -> Any: ...


Prior: TypeAlias = Density | Callable[[float], float]

# The likelihood keeps its precision over this range of concentration + discount.
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-100, 1e100

# A start on the edge of the range, where a prior's density may be 0 or infinite, moves in this far.
_INSIDE = 1e-9

# The width of a first slice in the log of a weight: about its spread under the default prior.
_WIDTH = 2.0


def resample_parameters(
    seatings: ArrayLike | Iterable[ArrayLike],
    *,
    concentration: float = 1.0,
    discount: float = 0.0,
    fixed: Literal["concentration", "discount"] | None = None,
    concentration_prior: Prior | None = None,
    discount_prior: Prior | None = None,
    rng: _core.Seed = None,
) -> tuple[float, float]:
    """One exact Markov chain update of a concentration and a discount that seatings share.

    It leaves their posterior, given the seatings, unchanged. Call it once a sweep, with what it
    last returned. It samples slices of the likelihood, so it has nothing to tune.

    Parameters
    ----------
    seatings
        The table sizes of one seating, or a list of them. Zeros and empty seatings are ignored.
    concentration, discount
        Their present values, as for `Restaurant`, but the discount is at least 0.
    fixed
        The name of a parameter to hold where it is. For a Dirichlet process, fix the discount at 0.
    concentration_prior
        A SciPy distribution, or a function that gives the log density up to a constant. By default
        ``w = concentration + discount`` has the density ``1 / (1 + w)**2``: its median is 1, and
        its tail is heavy enough for the data to take it anywhere.
    discount_prior
        Likewise. By default it is uniform from 0 to 1. Both priors are cut off at the valid range,
        and that of a fixed parameter is not used.
    rng
        A NumPy generator, the same one at each step. One seed would repeat the same rolls.

    Returns
    -------
    concentration, discount : float
        Their next values.

    Raises
    ------
    ValueError
        If the sizes are not counts, a parameter is out of range, or a prior has no density at the
        present values.
    TypeError
        If the sizes are not numbers, or a prior is neither a distribution nor a function.

    See Also
    --------
    fit : Estimates from one seating, without a prior.
    crp.laws.log_prob : The likelihood.

    References
    ----------
    Neal (2003), Slice sampling.

    Examples
    --------
    >>> import crp
    >>> rng = np.random.default_rng(0)
    >>> seatings = crp.table_sizes(100, concentration=5, discount=0.5, size=5000, rng=rng)
    >>> c, d = 1, 0
    >>> for _ in range(30):
    ...     c, d = resample_parameters(seatings, concentration=c, discount=d, rng=rng)
    >>> round(c), round(d, 1)
    (5, 0.5)
    """
    if not (fixed is None or (isinstance(fixed, str) and fixed in ("concentration", "discount"))):
        raise ValueError(
            f"fixed must be 'concentration', 'discount' or None, not {_checks.shown(fixed)}"
        )
    start = _core.process(concentration, discount)
    c, d = start.concentration, start.discount
    if d < 0:
        raise ValueError(f"discount must be at least 0 to be resampled or held, not {d}")
    if c > _MOST_WEIGHT:
        raise ValueError(f"concentration must be at most {_MOST_WEIGHT:g} here, not {c:g}")
    posterior = _Posterior(seatings, fixed, concentration_prior, discount_prior)
    generator = _core.generator(rng)

    if fixed != "discount" and d == 0:
        d = _INSIDE
    if fixed == "concentration":
        d = max(d, -c + _INSIDE * (1 + c)) if c + d < _LEAST_WEIGHT else d
        posterior.check_start(c + d, d)
        return c, _slice(lambda x: posterior(c + x, x), d, generator, (max(0, -c), 1))
    weight = c + d if c + d >= _LEAST_WEIGHT else _INSIDE
    posterior.check_start(weight, d)
    weight = _move_weight(posterior, weight, d, generator)
    if fixed is None:
        weight, d = _move_discount(posterior, weight, d, generator)
    return weight - d, d


class _Posterior:
    """The log density of concentration + discount, called the weight, and of the discount."""

    def __init__(
        self, seatings: object, fixed: str | None, concentration_prior: Any, discount_prior: Any
    ) -> None:
        on_concentration = _log_density("concentration_prior", concentration_prior)
        on_discount = _log_density("discount_prior", discount_prior)
        self._on_concentration = None if fixed == "concentration" else on_concentration
        self._on_discount = None if fixed == "discount" else on_discount
        self._is_default = fixed != "concentration" and on_concentration is None
        histograms = _spectrum.as_seatings(seatings, "seatings").histograms()
        self._arrays = [list(map(_core.source, histogram)) for histogram in histograms]
        self._tied = ffi.new("crp_tied *", [(*pair, len(pair[0])) for pair in self._arrays])

    def __call__(self, weight: float, discount: float) -> float:
        if not (_LEAST_WEIGHT <= weight <= _MOST_WEIGHT and 0 <= discount < 1):
            return -math.inf
        total: float = lib.crp_tied_log_likelihood(self._tied, weight, discount)
        if self._is_default:
            total -= 2 * math.log1p(weight)
        if self._on_concentration:
            total += float(self._on_concentration(weight - discount))
        if self._on_discount:
            total += float(self._on_discount(discount))
        return total

    def check_start(self, weight: float, discount: float) -> None:
        if not math.isfinite(self(weight, discount)):
            raise ValueError(
                "the priors must have a positive, finite density where the chain starts, unlike "
                f"at concentration {weight - discount:g} and discount {discount:g}"
            )


def _log_density(name: str, prior: Any) -> Callable[[float], float] | None:
    density: Callable[[float], float] | None = getattr(prior, "logpdf", prior)
    if density is not None and (isinstance(prior, type) or not callable(density)):
        raise TypeError(
            f"{name} must be a continuous SciPy distribution or a log density, "
            f"not {_checks.shown(prior)}"
        )
    return density


def _move_weight(
    posterior: _Posterior, weight: float, discount: float, generator: np.random.Generator
) -> float:
    """Resample the weight, on a log scale, which adds that log to the density."""

    def density(growth: float) -> float:
        return posterior(weight * math.exp(growth), discount) + growth

    return weight * math.exp(_slice(density, 0.0, generator))


def _move_discount(
    posterior: _Posterior, weight: float, discount: float, generator: np.random.Generator
) -> tuple[float, float]:
    """Resample the discount, holding the odds that two customers sit apart.

    The data pin down those odds, weight / (1 - discount), better than the weight itself.
    """
    odds = weight / (1 - discount)

    def density(x: float) -> float:
        return posterior(odds * (1 - x), x) + math.log(1 - x) if x < 1 else -math.inf

    discount = _slice(density, discount, generator, (0, 1))
    return odds * (1 - discount), discount


def _slice(
    log_density: Callable[[float], float],
    start: float,
    generator: np.random.Generator,
    bounds: tuple[float, float] | None = None,
) -> float:
    """A slice sampler's next point: it shrinks the bounds, or an interval found by stepping out."""
    level = log_density(start) - generator.standard_exponential()
    if bounds:
        low, high = bounds
    else:
        low = start - _WIDTH * generator.random()
        high = low + _WIDTH
        while log_density(low) > level:
            low -= _WIDTH
        while log_density(high) > level:
            high += _WIDTH
    # The interval closes in on the start, which ends the search whatever a prior returns.
    while (point := low + (high - low) * generator.random()) != start:
        if log_density(point) >= level:
            break
        low, high = (point, high) if point < start else (low, point)
    return point
