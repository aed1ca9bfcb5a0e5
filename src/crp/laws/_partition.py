"""The probability of a partition."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crp import _core
from crp._core import ffi, lib
from crp.laws import _formulas, _spectrum
from crp.laws._formulas import Values

# Up to this many tables, tallying their sizes costs more than it saves.
_FEW = 500

_JOB = ffi.typeof("crp_log_prob *")


def log_prob(
    sizes: ArrayLike, *, concentration: ArrayLike = 1.0, discount: ArrayLike = 0.0
) -> Values:
    """The log probability of one seating of labelled customers at tables of these `sizes`.

    For n customers at K tables, the probability is the product of ``c + k*d`` over k from 1 to
    K - 1 and of ``(1 - d)_(size-1)`` over the tables, divided by ``(c + 1)_(n-1)``. The order of
    the sizes does not matter, and zeros are ignored. The parameters broadcast.

    Examples
    --------
    >>> import math
    >>> round(math.exp(log_prob([3], concentration=1, discount=0.5)), 12)
    0.125
    """
    sizes = _spectrum.as_sizes(sizes)
    if len(sizes) > _FEW:
        return spectrum_log_prob(*_spectrum.tally(sizes), concentration, discount)
    _spectrum.check_total(sum(sizes.tolist()))
    return spectrum_log_prob(sizes, None, concentration, discount)


def spectrum_log_prob(
    sizes: NDArray[np.int64],
    counts: NDArray[np.int64] | None,
    concentration: object,
    discount: object,
) -> Values:
    """`log_prob` for so many tables of each size, or one of each if `counts` is None."""
    tables = _core.source(sizes), ffi.NULL if counts is None else _core.source(counts), len(sizes)
    concentrations = _formulas.numbers("concentration", concentration)
    discounts = _formulas.numbers("discount", discount)
    values = np.empty(_formulas.broadcast_shape(concentration=concentrations, discount=discounts))
    parameters = _formulas.columns(values.shape, concentrations, discounts)
    job = ffi.new(_JOB, (*tables, parameters, _core.target(values), values.size))
    _core.call(lib.crp_log_prob_run, job)
    return _formulas.unwrapped(values)
