import copy
import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from exact import GRID, LEVEL, Z_LIMIT, p_value, renumbered, seating_law, surprises, z_of_mean
from scipy import stats

import crp
from crp import DirichletProcessSample as Draw


def fresh(**options):
    """A draw whose atoms are 1, 2, 3, ..."""
    return Draw(itertools.count(1).__next__, **options)


@pytest.mark.parametrize(("c", "d"), GRID)
def test_ties_follow_the_restaurant_however_calls_are_mixed(c, d):
    rng, draws = np.random.default_rng(0), []
    for _ in range(3000):
        H = fresh(concentration=c, discount=d, rng=rng)
        values = [H(), *H.sample(2)]
        H.extend(0.2)
        draws.append(renumbered([*values, *H.sample(100)[[70, 99]], H()]))
    assert p_value(draws, seating_law(6, c, d)) > LEVEL


def test_two_calls_tie_half_the_time():
    rng = np.random.default_rng(1)
    ties = [H() == H() for H in (fresh(rng=rng) for _ in range(20_000))]
    assert abs(z_of_mean(ties, 0.5)) < Z_LIMIT < abs(z_of_mean(ties, 0.525))


@pytest.mark.parametrize(("c", "d"), [(100, 0), (1, 0.5), (10, 0.8), (1e5, 0), (500, -0.5)])
def test_a_long_sample_is_an_unsurprising_seating(c, d):
    H = fresh(concentration=c, discount=d, rng=2)
    values = H.sample(600_000)
    assert surprises(values, c, d).max() < Z_LIMIT
    assert H.atoms.tolist() == list(range(1, values.max() + 1))
    assert H.weights.sum() + H.remaining == pytest.approx(1)


@pytest.mark.parametrize(("c", "d"), [(3000, 0), (3000, 0.3)])
@pytest.mark.parametrize("reveal", [lambda H: H.extend(0.8), lambda H: H.sample(10_000)])
def test_many_sticks_revealed_at_once_have_a_beta_break_each(c, d, reveal):
    H = fresh(concentration=c, discount=d, rng=9)
    reveal(H)
    breaks = H.weights / (H.remaining + H.weights[::-1].cumsum()[::-1])
    later = c + d * np.arange(1, len(breaks) + 1)
    assert stats.kstest(stats.beta.cdf(breaks, 1 - d, later), "uniform").pvalue > LEVEL
    assert np.diff(np.sort(np.log(breaks))).min() > 1e-11  # None is used twice.


def test_values_have_the_revealed_weights_even_where_many_share_a_cell():
    H = fresh(concentration=300, rng=3)
    H.extend(1 - 1e-13)
    law = dict(enumerate(H.weights, 1))
    assert p_value(H.sample(3e6), law) > LEVEL
    assert p_value(np.concatenate([H.sample(200) for _ in range(1000)]), law) > LEVEL


def test_ties_under_a_drawn_base_follow_the_franchise():
    law = Counter()
    for tables, chance in seating_law(5, 2, 0.3).items():
        for dishes, dish_chance in seating_law(max(tables), 3, 0).items():
            law[tuple(dishes[table - 1] for table in tables)] += chance * dish_chance
    rng, draws = np.random.default_rng(4), []
    for _ in range(5000):
        H = Draw(fresh(concentration=3, rng=rng), concentration=2, discount=0.3, rng=rng)
        draws.append(renumbered([H(), *H.sample(3), H()]))
    assert p_value(draws, law) > LEVEL > p_value(draws, seating_law(5, 2, 0.3))


def test_masses_of_intervals_are_dirichlet():
    rng, base, masses = np.random.default_rng(5), stats.norm(), []
    for _ in range(3000):
        H = Draw(base, concentration=8, rng=rng)
        H.extend(1 - 1e-12)
        masses.append(np.bincount(np.searchsorted([-1, 1], H.atoms), H.weights, 3))
    low, middle, high = np.transpose(masses)
    a, b, _ = 8 * np.diff(base.cdf([-np.inf, -1, 1, np.inf]))
    # A Dirichlet is a beta for one mass, and an independent beta for the split of the rest.
    assert stats.kstest(middle, "beta", (b, 2 * a)).pvalue > LEVEL
    assert stats.kstest(low / (low + high), "beta", (a, a)).pvalue > LEVEL
    assert stats.spearmanr(middle, low / (low + high)).pvalue > LEVEL
    assert stats.kstest(middle, "beta", (b, 2.2 * a)).pvalue < LEVEL


@pytest.mark.parametrize(
    ("base", "shape", "kind"),
    [
        (stats.norm, (), "f"),
        (stats.norm(5, scale=2), (), "f"),
        (stats.poisson(3), (), "i"),
        (stats.norm([0, 9], scale=1), (2,), "f"),
        (stats.multivariate_normal([0, 0, 0]), (3,), "f"),
        (stats.dirichlet([1, 2]), (2,), "f"),
        (stats.wishart(3, np.eye(2)), (2, 2), "f"),
        (stats.normal_inverse_gamma(), (2,), "f"),
        (stats.Normal(), (), "f"),
        (stats.Normal(mu=[0, 9], sigma=1), (2,), "f"),
        (Draw(stats.dirichlet([1, 2]), rng=0), (2,), "f"),
    ],
)
def test_scipy_bases_repeat_from_the_seed_and_resume_from_a_pickle(base, shape, kind):
    H, same = (Draw(copy.deepcopy(base), concentration=30, rng=6) for _ in range(2))
    same = pickle.loads(pickle.dumps(same))
    assert H.sample(0).size == 0
    assert np.shape(H()) == np.shape(same()) == shape
    for n in (1, 500, 5000):
        same = pickle.loads(pickle.dumps(same))
        values = H.sample(n)
        assert (values.shape, values.dtype.kind) == ((n, *shape), kind)
        assert (values == same.sample(n)).all()
    assert len(H.atoms) == len(H.weights)


@pytest.mark.parametrize(
    "base",
    [
        stats.poisson_binom([0.1, 0.5, 0.9]),
        stats.poisson_binom([[0.1, 0.5, 0.9], [0.2, 0.3, 0.4]]),
        stats.norm([[0], [1]], [1, 2, 3]),
        stats.multinomial([5, 6], [0.2, 0.3, 0.5]),
        stats.multinomial([5] * 32, [0.5, 0.5]),  # as many as there are atoms in a batch
        stats.multinomial(5, [[0.5, 0.5], [0.1, 0.9]]),
        stats.multinomial(5, [0.2, 0.3, 0.5]),
        stats.multivariate_hypergeom([[4, 5, 6], [7, 8, 9]], [3, 4]),
        stats.multivariate_normal([0]),
        stats.matrix_normal(np.zeros((2, 3))),
        stats.special_ortho_group(3),
        stats.rv_discrete(values=([1, 5], [0.5, 0.5])),
    ],
)
def test_atoms_are_shaped_like_the_bases_own_draws(base):
    size = {} if hasattr(base, "rowcov") or hasattr(base, "dim") else {"size": None}
    shape = np.shape(base.rvs(**size, random_state=np.random.default_rng(0)))
    H = Draw(base, concentration=50, rng=0)
    assert np.shape(H()) == shape
    assert (H.sample(5).shape, H.sample(500).shape) == ((5, *shape), (500, *shape))


def test_an_empty_sample_has_the_shape_of_the_atoms():
    H = crp.DirichletProcessSample(stats.multivariate_normal([0, 0]))
    assert H.sample(0).shape == H.atoms.shape == (0, 2)


def test_a_copy_has_its_own_randomness():
    H = Draw(stats.norm(), concentration=100, rng=7)
    H()
    other = copy.copy(H)
    assert (other.sample(1000) == H.sample(1000)).all()


def test_what_is_handed_out_cannot_change_the_draw():
    H = Draw(stats.dirichlet([1, 2]), concentration=0, rng=0)
    H()[:] = H.atoms[:] = H.sample(1)[:] = H.weights[:] = 9
    assert H().sum() == pytest.approx(1)
    assert H.weights.tolist() == [1]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([1.5, np.float64(2)], float),
        ([1, 2], int),
        ([np.ones(2), np.zeros(2)], float),
        ([-1, 2**63], object),
        ([1, "a"], object),
        ([(1, 2), (3, 4)], object),
        ([[1], None], object),
    ],
)
def test_a_callable_may_return_anything(values, dtype):
    H = Draw(itertools.cycle(values).__next__, concentration=1e9, rng=0)
    assert all(H() is value for value in values)
    sample = H.sample(2)
    assert sample.dtype == H.atoms.dtype == dtype
    assert all(np.array_equal(got, value) for got, value in zip(sample, values, strict=True))


def test_a_base_that_raises_loses_nothing():
    calls = itertools.count(1)

    def flaky():
        if (call := next(calls)) % 4 == 0:
            raise OSError
        return call

    H = Draw(flaky, concentration=1e9, rng=0)
    for act in (lambda: H.sample(5), lambda: H.extend(1e-7)):
        with pytest.raises(OSError):
            act()
        assert len(H.atoms) == len(H.weights)
        assert H.weights.sum() + H.remaining == pytest.approx(1, abs=1e-14)
    # The abandoned sticks cost nothing until a value lands on them.
    assert (H.sample(0).size, H(), H.sample(1).item()) == (0, 9, 10)
    assert H.atoms.tolist() == [1, 2, 3, 5, 6, 7, 9, 10]


def test_a_draw_with_missing_atoms_resumes_from_a_pickle():
    H = Draw(iter([1, 2]).__next__, concentration=1e9, rng=0)
    with pytest.raises(StopIteration):
        H.sample(5)
    same = pickle.loads(pickle.dumps(H))
    assert (same.atoms.tolist(), same.remaining) == ([1, 2], H.remaining)


def test_a_base_may_sample_from_its_own_draw():
    depth = itertools.count()
    H = Draw(lambda: ("branch", *H.sample(2)) if next(depth) == 0 else "leaf", concentration=0)
    assert H.sample(2).tolist() == [("branch", "leaf", "leaf")] * 2


def test_a_refused_extension_changes_nothing():
    H = Draw(stats.norm(), discount=0.9, rng=0)
    H.sample(10)
    before = pickle.dumps(H)
    for until in (0.99, 1, -0.1, np.nan):
        with pytest.raises(ValueError, match="until"):
            H.extend(until)
    assert pickle.dumps(H) == before


@pytest.mark.parametrize("base", [3, [1, 2], None, stats.Normal])
def test_a_wrong_base_is_named(base):
    with pytest.raises(TypeError, match="base must be"):
        crp.DirichletProcessSample(base)
