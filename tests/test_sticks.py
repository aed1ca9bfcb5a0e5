import mpmath
import numpy as np
import pytest
from exact import GRID, LEVEL, Z_LIMIT, p_value, z_of_mean
from scipy import stats

import crp


@pytest.mark.parametrize(("c", "d"), [*GRID, (300, 0), (50, 0.99)])
def test_each_stick_has_the_mean_and_the_break_of_its_beta(c, d):
    weights = crp.stick_breaking(2 if d < 0 else 6, concentration=c, discount=d, size=40_000, rng=0)
    left = 1
    for k, column in enumerate(weights.T, 1):
        share = (1 - d) / (1 - d + c + k * d)
        assert abs(z_of_mean(column, left * share)) < Z_LIMIT
        left *= 1 - share
    first = weights[:, 0]
    edges = np.unique(stats.beta.ppf(np.linspace(0, 1, 21)[2:-2], 1 - d, c + d).round(12))
    law = np.diff(stats.beta.cdf([0, *edges[edges > 0], 1], 1 - d, c + d))
    assert p_value(np.searchsorted(edges[edges > 0], first), dict(enumerate(law))) > LEVEL


def test_a_slightly_wrong_break_is_rejected():
    first = crp.stick_breaking(1, discount=0.52, size=40_000, rng=0)[:, 0]
    assert stats.kstest(first, "beta", (0.5, 1.5)).pvalue < LEVEL


@pytest.mark.parametrize(("c", "d"), [(2, 0), (1, 0.3)])
def test_shares_in_a_large_restaurant_have_the_law_of_the_sticks(c, d):
    rng, options = np.random.default_rng(1), {"concentration": c, "discount": d}
    counts = [crp.Restaurant(**options, rng=rng).seat(10_000) for _ in range(1000)]
    shares = np.array([np.bincount(tables, minlength=4)[1:4] / 10_000 for tables in counts])
    sticks = crp.stick_breaking(3, **options, size=20_000, rng=rng)
    assert all(stats.ks_2samp(shares[:, k], sticks[:, k]).pvalue > LEVEL for k in range(3))


def test_the_remainder_is_neither_rescaled_nor_padded():
    left = 1 - crp.stick_breaking(20, concentration=10, size=100_000, rng=2).sum(axis=1)
    assert abs(z_of_mean(left, 0.148643628)) < Z_LIMIT


def test_rows_longer_than_a_chunk_carry_their_remainder():
    weights = crp.stick_breaking(300_000, concentration=1e5, size=3, rng=3)
    assert 1 - weights.sum(axis=1) == pytest.approx([np.exp(-3)] * 3, rel=0.03)


def test_breaks_are_accurate_on_both_sides_and_alike_on_every_path(on_each_path):
    def pairs(c):
        return crp.stick_breaking(2, concentration=c, size=100, rng=4)

    # One seed gives the same exponentials at every concentration, and a huge one shows them.
    exponentials = pairs(2.0**200) * 2.0**200
    for c in (1e9, 50, 1, 0.02):
        first, *others = on_each_path(lambda c=c: pairs(c))
        assert all((other == first).all() for other in others)
        for (one, two), weights in zip(exponentials / c, first, strict=True):
            exact = [-mpmath.expm1(-one), mpmath.exp(-one) * -mpmath.expm1(-two)]
            assert weights == pytest.approx(np.array(exact, float), rel=2e-15, abs=0)


def test_limits_of_the_parameters():
    for c, d in [(1e-300, 0), (0, 0), (-0.5, 0.5), (0, 1e-300), (1, -1)]:
        assert crp.stick_breaking(3, concentration=c, discount=d, rng=0).tolist() == [1, 0, 0]
    finite = crp.stick_breaking(5, concentration=0.9, discount=-0.3, size=1000, rng=0)
    assert finite[:, :3].sum(axis=1) == pytest.approx(1, abs=1e-15)
    assert not finite[:, 3:].any()
    tiny_shapes = crp.stick_breaking(1, concentration=-0.999998, discount=0.999999, size=10**4)
    assert ((tiny_shapes >= 0) & (tiny_shapes <= 1)).all()
    assert crp.stick_breaking(0, size=2).shape == (2, 0)


@pytest.mark.parametrize(("until", "c", "d"), [(0.99, 1, 0), (0.3, 50, 0.5), (1e-18, 1e20, 0)])
def test_until_stops_at_the_first_stick_to_pass(until, c, d):
    for weights in crp.stick_breaking(until=until, concentration=c, discount=d, size=200, rng=5):
        assert weights[:-1].sum() <= until < weights.sum()


@pytest.mark.parametrize("options", [{}, {"n": 3, "until": 0.5}])
def test_neither_or_both_of_n_and_until_is_a_type_error_as_in_fit(options):
    with pytest.raises(TypeError, match="pass exactly one of n"):
        crp.stick_breaking(**options)


def test_the_sticks_until_a_level_are_one_plus_poisson():
    rows = crp.stick_breaking(until=0.9, concentration=3, size=20_000, rng=6)
    law = {k + 1: stats.poisson.pmf(k, 3 * np.log(10)) for k in range(50)}
    assert p_value(map(len, rows), law) > LEVEL


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until": 1}, "until must be at least 0 and below 1, not 1"),
        ({"until": 5, "size": 0}, "until .* not 5"),
        ({"until": np.nan}, "until .* not nan"),
        ({"until": 0.99, "discount": 0.9}, r"about \de\+\d\d sticks .* limit"),
        ({"until": 1e-300, "discount": 1 - 1e-16}, r"about \de\+13 sticks"),
        ({"until": 0.5, "concentration": 1e300}, "limit"),
        ({"until": 0.5, "concentration": 1e5, "size": 1e6}, "in all, past the limit"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        crp.stick_breaking(**options, rng=0)
