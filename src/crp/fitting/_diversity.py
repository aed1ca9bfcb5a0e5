"""The population's Hill numbers of orders 0, 1 and 2, estimated from a sample's spectrum."""

from __future__ import annotations

import math

import numpy as np

from crp.laws._spectrum import Spectrum

# The trapezoid rule in log v is exact to rounding at this step, and the range holds the whole
# integrand of `_unseen_entropy` for any number of singletons that a fit takes.
_STEP = 0.25
_NODES = np.exp(np.arange(-66, 4, _STEP))


def richness(spectrum: Spectrum, n: int) -> float:
    """Chao's (1984) lower bound on the number of tables, in its bias-corrected form if no pairs."""
    singletons, pairs = _singletons_and_pairs(spectrum)
    unseen = singletons**2 / (2 * pairs) if pairs else singletons * (singletons - 1) / 2
    return int(spectrum.counts.sum()) + (n - 1) / n * unseen


def shannon(spectrum: Spectrum, n: int) -> float:
    """The exponential of the entropy, as Chao, Wang and Jost (2013) estimate that."""
    from scipy.special import digamma

    sizes, counts = spectrum
    seen = float((sizes / n * (digamma(n) - digamma(sizes))) @ counts)
    return math.exp(seen + _unseen_entropy(*_singletons_and_pairs(spectrum), n))


def _unseen_entropy(singletons: int, pairs: int, n: int) -> float:
    """f_1 / n times the sum of (1 - A)^k / (n - 1 + k) over k from 1, for their ratio A.

    The published form subtracts n - 1 terms from a logarithm, which takes long and cancels. Writing
    1 / (n - 1 + k) as an integral of exponentials makes the sum geometric.
    """
    odds = (n - 1) * (singletons / pairs if pairs else singletons - 1) / 2
    if odds <= 0:
        return 0.0
    # odds is (1 - A) / A.
    integrand = _NODES * np.exp(-_NODES) / (1 / odds - np.expm1(-_NODES / n))
    return singletons / n * _STEP * float(integrand.sum()) / n


def simpson(spectrum: Spectrum, n: int) -> float:
    """One over the share of pairs of customers who sit together (Simpson 1949)."""
    sizes, counts = spectrum
    together = float((sizes * (sizes - 1.0)) @ counts)
    return n * (n - 1) / together if together else math.inf


def _singletons_and_pairs(spectrum: Spectrum) -> tuple[int, int]:
    smallest = dict(zip(spectrum.sizes[:2].tolist(), spectrum.counts[:2].tolist(), strict=True))
    return smallest.get(1, 0), smallest.get(2, 0)


BY_ORDER = {0: richness, 1: shannon, 2: simpson}
