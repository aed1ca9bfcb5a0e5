"""Small chains, on priors that give every part of the model a say."""

import contextlib
import math

import numpy as np
import pytest
from mixture import oracle

from crp import _core
from crp._chains import Monitor
from crp.mixture import _sampling
from crp.mixture._chain import Chain, Position
from crp.mixture._families import Categorical, Gaussian

both_types = pytest.mark.parametrize("full", [True, False], ids=["full", "diag"])


@contextlib.contextmanager
def brief():
    """Fits warm up and run only briefly, for tests that ask nothing of the clusters."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_sampling, "MOST_ITERATIONS", 8)
        yield


def numbers(rows, full, reach=3.0, **changes):
    """The box of the means and the gaps is lopsided, and ends at `reach` in the first column."""
    d = rows.shape[1]
    width = d if full else 1
    low, high = np.linspace(-0.7, -1, d) * reach, np.linspace(1, 0.6, d) * reach
    prior = {
        "log_volume": np.log(high - low).sum(),
        "degrees": width + 3.0,
        "scale_degrees": width + 5.0,
        "scale_mean": 0.6,
        "heavy_chance": 0.6,
        "broad_chance": 0.5,
    }
    return Gaussian(rows, width, low, high, **prior | changes)


def categories(rows, levels, **changes):
    prior = {"pseudo_count": 0.5, "switch_chance": 0.6} | changes
    return Categorical(np.array(rows, np.int32), np.array(levels, np.int32), **prior)


def shared(family, tails=math.inf):
    """A state whose scale is no multiple of the identity."""
    state = family.start()
    if isinstance(family, Gaussian):
        spreads = np.linspace(0.6, 0.9, len(family.low))[:, None]
        matrix = spreads * spreads.T * (1.4 * np.eye(len(spreads)) - 0.4 * (len(spreads) == 2))
        state |= {"tails": tails, "scale": matrix if family.width > 1 else spreads**2}
    return state


def chain_of(families, process=(1, 0), labels=None, states=None, seed=1):
    start = Position(_core.save_twister(_core.twister(seed)), *process, labels, states)
    return Chain(families, start, Monitor())


def breadth_of(family, scale, tails, rows, weights, summary):
    """The breadth behind a table's summary, whose first column tells it.

    `weights` are 0 for the rows of other tables. Leading axes are kept.
    """
    total, _, scatter = oracle.moments(rows[..., :1], weights)
    degrees = family.degrees + np.count_nonzero(weights, axis=-1) - family.width
    root = summary[..., 1 + len(family.low)]
    posterior_scale = (1 + degrees / tails) / (1 + 1 / total) / root**2
    breadth = (posterior_scale - scatter[..., 0, 0]) / (family.degrees * scale[..., 0, 0])
    nearest = oracle.BREADTHS[np.rint(np.log2(breadth) / 2).astype(int)]
    np.testing.assert_allclose(breadth, nearest, rtol=1e-6)
    return nearest
