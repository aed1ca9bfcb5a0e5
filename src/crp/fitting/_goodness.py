"""A parametric bootstrap test of whether a spectrum looks like one that the process makes."""

from __future__ import annotations

import numpy as np

from crp import _core
from crp._core import lib
from crp.census import MOST_CUSTOMERS, table_sizes
from crp.fitting._likelihood import Likelihood
from crp.laws._formulas import evaluate
from crp.laws._spectrum import tally

# Once this many simulations fit as badly as the data, more cannot make the p-value small.
_ENOUGH = 50

# Each simulation takes about a second for every ten million tables.
_MOST_TABLES = 10**8

# Sizes are binned singly up to 4, and from there on in octaves: 5 to 8, 9 to 16, and so on.
# The bins narrow in the same way towards n, where the mean spectrum may have a second peak.
_TOPS = np.array([1, 2, 3, *(2**k for k in range(2, 51))])


def deviance(likelihood: Likelihood, concentration: float | None, discount: float | None) -> float:
    """The deviance of the binned spectrum from its mean under the best free parameters."""
    n = likelihood.customers
    weight, best = likelihood.maximum(concentration, discount)
    lower = _TOPS[: np.searchsorted(_TOPS, n / 2)]
    tops = np.concatenate([lower, n - lower[::-1], [n]])
    sizes, counts = likelihood.spectrum
    observed = np.bincount(np.searchsorted(tops, sizes), counts, len(tops))
    # Gauss's two-point rule for sums is close enough, since the simulations share its error.
    widths = np.diff(tops, prepend=0).astype(np.float64)
    nodes = tops - (widths - 1) / 2 + np.sqrt((widths**2 - 1) / 12) * [[-1], [1]]
    at_nodes = evaluate(lib.CRP_LAW_SPECTRUM, n, weight - best, best, nodes.round().astype(int))
    means = widths * at_nodes.mean(axis=0)
    means = np.maximum(means, 1e-300)
    if concentration is None:
        # Under a discount, the best concentration leaves the mean number of tables a little off.
        means *= likelihood.tables / means.sum()
    logs = np.log(np.maximum(observed, 1)) - np.log(means)
    return 2 * float((observed * logs - observed + means).sum())


def p_value(
    likelihood: Likelihood,
    concentration: float | None,
    discount: float | None,
    simulations: int,
    rng: _core.Seed,
) -> float:
    """The share of refitted simulations that fit as badly, by Besag and Clifford's (1991) rule."""
    weight, best = likelihood.maximum(concentration, discount)
    # Where one table holds nearly everyone, the fitted process opens far more than the data did.
    tables = round(evaluate(lib.CRP_LAW_OPENERS, likelihood.customers, weight - best, best))
    if likelihood.customers > MOST_CUSTOMERS or tables > _MOST_TABLES:
        raise ValueError(
            f"goodness_of_fit simulates at most {MOST_CUSTOMERS:,} customers at {_MOST_TABLES:,} "
            f"tables, and the fitted process seats {likelihood.customers:,} at about {tables:,}: "
            "test a random sample of the customers instead"
        )
    generator = _core.generator(rng)
    # Rounding must not break the ties that small samples are full of.
    threshold = deviance(likelihood, concentration, discount) * (1 - 1e-9) - 1e-9
    worse = 0
    for done in range(1, simulations + 1):
        sizes = table_sizes(
            likelihood.customers, concentration=weight - best, discount=best, rng=generator
        )
        worse += deviance(Likelihood(tally(sizes)), concentration, discount) >= threshold
        if worse == _ENOUGH:
            return worse / done
    return (worse + 1) / (simulations + 1)
