"""A seating passed as sizes is refused, and honest sizes are not, in any container."""

import numpy as np
import pytest

import crp
from crp._seatings import refuse_seating


def refused(values):
    try:
        refuse_seating(np.asarray(values, np.int64))
    except ValueError:
        return True
    return False


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    ("n", "c", "d"), [(1000, 5, 0), (1000, 1e4, 0), (100, 50, 0), (10**5, 3, 0), (10**4, 1, 0.5)]
)
def test_seatings_are_refused(n, c, d, first):
    seatings = crp.partition(n, concentration=c, discount=d, size=50, rng=0)
    assert all(refused(seating - 1 + first) for seating in seatings)


def test_most_seatings_at_a_handful_of_tables_are_refused():
    assert np.mean([refused(seating) for seating in crp.partition(1000, size=200, rng=0)]) > 0.5


@pytest.mark.parametrize(
    "sizes",
    [
        [],
        [1],
        [1, 1, 1, 2, 1, 1, 3, 1, 2, 1],
        [1, 0, 2, 1],
        [1] * 500,
        range(1, 100),
        range(100),
        np.repeat(range(1, 30), 5),
        np.tile(range(1, 30), 20),
        np.tile(np.repeat(range(1, 15), 9), 2),
    ],
)
def test_arranged_sizes_pass(sizes):
    assert not refused(sizes)


def test_sampled_sizes_pass_in_any_order():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n, c = int(10 ** rng.uniform(1, 4)), 10 ** rng.uniform(0, 5)
        for sizes in (
            crp.table_sizes(n, concentration=c, discount=rng.choice([0, 0.5, 0.9]), rng=rng),
            rng.poisson(rng.uniform(0.05, 3), n),
            rng.geometric(rng.uniform(0.4, 0.97), n),
        ):
            assert not any(map(refused, [sizes, rng.permutation(sizes), np.sort(sizes)]))
