import math

import numpy as np
import pytest
from exact import LEVEL
from scipy import special, stats

import crp
from crp import resample_parameters, resampling


def gamma(c):
    """The log density of Gamma(2)."""
    return math.log(c) - c if c > 0 else -math.inf


def beta(d):
    """The log density of Beta(2, 1)."""
    return math.log(d) if d > 0 else -math.inf


def joint_p_value(options, draw_prior, uniforms):
    """Parameters from the prior, seatings from them, then updates: the new parameters and the
    seatings must again have the joint law. Each round starts afresh, so rounds are independent."""
    rng, after, changes = np.random.default_rng(0), [], []
    for _ in range(800):
        c, d = before = draw_prior(rng)
        seatings = crp.table_sizes([2, 5, 12], concentration=c, discount=d, rng=rng)
        for _ in range(2):
            c, d = resample_parameters(seatings, concentration=c, discount=d, **options, rng=rng)
        after.append(uniforms(c, d))
        changes.append(np.subtract(after[-1], uniforms(*before)) * (sum(map(len, seatings)) - 9))
    return min(
        *(stats.kstest(column, "uniform").pvalue for column in np.transpose(after)),
        *stats.ttest_1samp(changes, 0).pvalue,
    )


def default_prior(rng):
    d, u = rng.random(2)
    return u / (1 - u) - d, d


def default_uniforms(c, d):
    return (c + d) / (1 + c + d), d


@pytest.mark.parametrize(
    ("options", "draw_prior", "uniforms"),
    [
        ({}, default_prior, default_uniforms),
        (
            {"concentration_prior": gamma, "discount_prior": beta},
            lambda rng: (rng.gamma(2), rng.beta(2, 1)),
            lambda c, d: (special.gammainc(2, c), d * d),
        ),
        (
            {"fixed": "discount", "discount_prior": beta},
            lambda rng: (sum(default_prior(rng)), 0),
            lambda c, d: default_uniforms(c, d)[:1],
        ),
        (
            {"fixed": "concentration"},
            lambda rng: (-0.25, rng.uniform(0.25, 1)),
            lambda c, d: [(d - 0.25) / 0.75],
        ),
    ],
)
def test_an_update_keeps_the_joint_distribution(options, draw_prior, uniforms):
    assert joint_p_value(options, draw_prior, uniforms) > LEVEL


def test_the_joint_test_rejects_a_slightly_wrong_update(monkeypatch):
    right = resampling._Posterior.__call__
    monkeypatch.setattr(resampling._Posterior, "__call__", lambda self, w, d: right(self, w, d) + d)
    assert joint_p_value({}, default_prior, default_uniforms) < LEVEL


def chain(seatings, steps, c=1, d=0, **options):
    rng, path = np.random.default_rng(1), []
    for _ in range(steps):
        c, d = resample_parameters(seatings, concentration=c, discount=d, **options, rng=rng)
        path.append((c, d))
    return np.array(path)


def test_a_chain_has_the_moments_of_the_posterior_on_a_grid():
    seatings = [[5, 0, 1, 1], [], [2, 2], [40, 1, 3, 1, 1, 1]]
    middles = (np.arange(200) + 0.5) / 200
    u, d = middles[:, None], middles
    c, log_density = u / (1 - u) - d, 0
    for sizes in ([size for size in sizes if size] for sizes in seatings):
        factors = [c + k * d for k in range(1, len(sizes))]
        factors += [held - d for size in sizes for held in range(1, size)]
        factors += [1 / (c + i) for i in range(1, sum(sizes))]
        log_density = log_density + sum(map(np.log, factors))
    density = np.exp(log_density) / np.exp(log_density).sum()
    for draws, grid in zip(default_uniforms(*chain(seatings, 3000).T), (u, d), strict=True):
        mean = (density * grid).sum()
        deviation = np.sqrt((density * (grid - mean) ** 2).sum())
        assert draws.mean() == pytest.approx(mean, abs=0.1 * deviation)
        assert draws.std() == pytest.approx(deviation, rel=0.07)


@pytest.mark.native_speed
def test_it_mixes_within_tens_of_steps_on_25000_seatings():
    n, c, d = 20, 5, 0.3
    seatings = crp.table_sizes(n, concentration=c, discount=d, size=25_000, rng=2)
    for path, truth in zip(chain(seatings, 130)[30:].T, (c, d), strict=True):
        assert abs(path[0] - path.mean()) < 4 * path.std() > abs(truth - path.mean())
        assert abs(np.corrcoef(path[5:], path[:-5])[0, 1]) < 0.35


def test_the_default_prior_lets_the_data_ask_for_a_large_concentration():
    sizes = crp.table_sizes(20_000, concentration=30_000, rng=3)
    assert chain(sizes, 60, fixed="discount")[30:, 0].mean() == pytest.approx(30_000, rel=0.06)


def test_scipy_priors_of_both_styles_are_their_log_densities():
    plain = chain([3, 1], 5, concentration_prior=gamma, discount_prior=lambda d: 0)
    scipy = chain(
        [3, 1], 5, concentration_prior=stats.gamma(2), discount_prior=stats.Uniform(a=0, b=1)
    )
    np.testing.assert_allclose(scipy, plain)


def test_a_fixed_parameter_comes_back_exactly():
    assert (chain([3, 1], 9, 0.1, 0.3, fixed="concentration")[:, 0] == 0.1).all()
    assert (chain([3, 1], 9, 0.1, 0.3, fixed="discount")[:, 1] == 0.3).all()


@pytest.mark.parametrize("fixed", [None, "concentration", "discount"])
@pytest.mark.parametrize(("c", "d"), [(0, 0), (-0.5, 0.5), (1e100, 0), (1, 1 - 1e-16)])
@pytest.mark.parametrize("sizes", [[], [1] * 50, [10**15]])
def test_a_chain_stays_valid_from_any_edge(sizes, c, d, fixed):
    cs, ds = chain(sizes, 10, c, d, fixed=fixed).T
    assert ((cs >= -ds) & (cs <= 1e100) & (ds >= 0) & (ds < 1)).all()


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"fixed": "both"}, ValueError, "fixed must be"),
        ({"discount": -0.5}, ValueError, "discount must be at least 0"),
        ({"concentration": 1e200}, ValueError, "concentration must be at most"),
        ({"concentration_prior": stats.uniform(5, 1)}, ValueError, "where the chain starts"),
        ({"discount_prior": lambda d: math.nan}, ValueError, "where the chain starts"),
        ({"concentration_prior": (1, 1)}, TypeError, "concentration_prior must be"),
        ({"discount_prior": stats.poisson(1)}, TypeError, "discount_prior must be"),
    ],
)
def test_mistakes_are_named(options, error, words):
    with pytest.raises(error, match=words):
        resample_parameters([3, 1], **options)
