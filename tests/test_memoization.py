import itertools
import random

import numpy as np
import pytest
from exact import LEVEL, p_value, renumbered, seating_law

import crp


def test_each_set_of_arguments_has_its_own_restaurant():
    serial = itertools.count()

    @crp.memoize(concentration=2, discount=0.25, rng=0)
    def dish(cuisine):
        return cuisine, next(serial)

    rounds = [[dish(cuisine) for cuisine in range(5000)] for _ in range(4)]
    assert all(value[0] == cuisine for row in rounds for cuisine, value in enumerate(row))
    draws = [renumbered(values) for values in zip(*rounds, strict=True)]
    assert p_value(draws, seating_law(4, 2, 0.25)) > LEVEL > p_value(draws, seating_law(4, 2, 0.15))
    assert next(serial) == sum(map(max, draws))


def test_spellings_of_one_call_share_a_draw():
    @crp.memoize(concentration=0)
    def thing(a, b=2, *rest, **more):
        """Makes a thing."""
        return object()

    assert thing(1) is thing(1, 2) is thing(b=2, a=1) is not thing(1, 3)
    assert thing(1, x=1, y=2) is thing(1, y=2, x=1) is not thing(1)
    assert (thing.__name__, thing.__doc__) == ("thing", "Makes a thing.")


@pytest.mark.parametrize("concentration", [0, 1, 1e12])
def test_a_recursive_functions_first_value_has_its_own_law(concentration):
    coin, rng = random.Random(0), np.random.default_rng(0)

    def first_value():
        @crp.memoize(concentration=concentration, rng=rng)
        def heads():
            return 1 + heads() if coin.random() < 0.5 else 0

        value = heads()
        assert concentration > 0 or heads() == value
        return value

    draws = [first_value() for _ in range(3000)]
    assert p_value(draws, {k: 0.5 ** (k + 1) for k in range(60)}) > LEVEL


def test_an_unhashable_default_is_no_obstacle():
    thing = crp.memoize(concentration=0)(lambda x, options=[]: object())
    assert thing(1) is thing(x=1) is not thing(1, ())


def test_a_function_without_a_signature():
    made = crp.memoize(concentration=0)(dict)
    assert made(a=1) is made(a=1) is not made(a=2)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="hashable arguments"):
        crp.memoize(lambda x: x)([1])
    with pytest.raises(TypeError, match="by name"):
        crp.memoize(2.0)
    with pytest.raises(ValueError, match="concentration"):
        crp.memoize(concentration=-1)
