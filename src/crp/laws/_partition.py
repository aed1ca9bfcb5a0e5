"""The probability of a partition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _core
from crp._batch import Number
from crp._core import ffi, lib
from crp.laws import _formulas, _spectrum
from crp.laws._formulas import Result

# Up to this many tables, tallying their sizes costs more than it saves.
_FEW = 500

_JOB = ffi.typeof("crp_log_prob *")


@overload
def log_prob(
    sizes: Sequence[Number], *, concentration: Number = ..., discount: Number = ...
) -> float: ...
@overload
def log_prob(
    sizes: ArrayLike | Iterable[ArrayLike],
    *,
    concentration: ArrayLike = ...,
    discount: ArrayLike = ...,
) -> Result: ...
def log_prob(
    sizes: ArrayLike | Iterable[ArrayLike],
    *,
    concentration: ArrayLike = 1.0,
    discount: ArrayLike = 0.0,
) -> Result:
    """The log probability of a seating of labelled customers at tables of these `sizes`.

    For n customers at K tables, the probability is the product of ``c + k*d`` over k from 1 to
    K - 1 and of ``(1 - d)_(size-1)`` over the tables, divided by ``(c + 1)_(n-1)``.

    Parameters
    ----------
    sizes
        The customers at each table, in any order; zeros are ignored. Or several seatings: a list of
        such sizes, or an array with a row for each.
    concentration, discount
        As for `crp.Restaurant`. They broadcast together, and with the axis of several seatings.

    Returns
    -------
    float or ndarray
        A float for one seating and one pair of parameters. An impossible seating gives ``-inf``.

    Raises
    ------
    ValueError
        If the sizes are not counts, are plainly the table of each customer, or hold more than 1e15
        customers in all; if a parameter is out of range; or if the shapes do not broadcast.
    TypeError
        If an argument does not hold numbers.

    See Also
    --------
    crp.fit : The parameters that make it largest.
    crp.resample_parameters : A step towards their posterior.

    References
    ----------
    Ewens (1972), The sampling theory of selectively neutral alleles.

    Pitman (1995), Exchangeable and partially exchangeable random partitions.

    Examples
    --------
    >>> import math
    >>> round(math.exp(log_prob([3], concentration=1, discount=0.5)), 12)
    0.125
    >>> np.exp(log_prob([[3], [2, 1], [1, 1, 1]])).round(4)
    array([0.3333, 0.1667, 0.1667])
    """
    seatings = _spectrum.as_seatings(sizes, "sizes")
    if seatings.starts.ndim == 0 and len(seatings.sizes) > _FEW:
        return spectrum_log_prob(*_spectrum.tally(seatings.sizes), concentration, discount)
    return _log_probs(seatings, None, concentration, discount)


def spectrum_log_prob(
    sizes: NDArray[np.int64], counts: NDArray[np.int64], concentration: object, discount: object
) -> Result:
    """`log_prob` for so many tables of each size."""
    seating = _spectrum.Seatings(sizes, np.array(0), np.array(len(sizes)))
    return _log_probs(seating, counts, concentration, discount)


def _log_probs(
    seatings: _spectrum.Seatings,
    counts: NDArray[np.int64] | None,
    concentration: object,
    discount: object,
) -> Result:
    tables = _core.source(seatings.sizes), ffi.NULL if counts is None else _core.source(counts)
    concentrations = _formulas.numbers("concentration", concentration)
    discounts = _formulas.numbers("discount", discount)
    shape = _formulas.broadcast_shape(
        seatings=seatings.starts, concentration=concentrations, discount=discounts
    )
    values = np.empty(shape)
    spans = _formulas.columns(shape, seatings.starts, seatings.stops)
    parameters = _formulas.columns(shape, concentrations, discounts)
    job = ffi.new(_JOB, (*tables, *spans, parameters, _core.target(values), values.size))
    _core.call(lib.crp_log_prob_run, job)
    return cast(Result, _formulas.unwrapped(values))
