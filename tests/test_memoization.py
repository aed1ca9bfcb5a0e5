import itertools
import pickle
import random
import sys
import threading
import tracemalloc

import cloudpickle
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


@pytest.mark.parametrize("default", [[], ([],), np.ones(2)])
def test_an_unhashable_default_is_no_obstacle(default):
    thing = crp.memoize(concentration=0)(lambda x, options=default: object())
    assert thing(1) is thing(x=1) is not thing(1, ())


@pytest.mark.skipif(sys.version_info < (3, 14), reason="earlier annotations are evaluated at once")
def test_an_annotation_may_name_a_later_class():
    @crp.memoize(concentration=0)
    def grow(parent: Tree | None = None) -> Tree:  # noqa: F821
        return Tree()

    class Tree:
        pass

    assert grow() is grow(None)


def travelled(function):
    return pickle.loads(cloudpickle.dumps(function))


def test_a_seeded_function_travels_with_its_answers_and_its_generator():
    serial = random.Random(0)

    @crp.memoize(concentration=3, discount=0.5, rng=0)
    def chain(depth, options=([],)):
        return (serial.random(), chain(depth - 1)) if depth else ()

    before = [chain(2) for _ in range(50)]
    copy = travelled(chain)
    after = [copy(depth=2) for _ in range(200)]
    assert after == [chain(2) for _ in range(200)]
    assert set(after) & set(before) and set(after) - set(before)


def unseeded():
    serial = random.Random(0)
    return crp.memoize(concentration=10)(lambda: serial.random())


def test_unseeded_copies_differ():
    function = unseeded()
    function()
    first, second = ([copy() for _ in range(99)] for copy in map(travelled, [function] * 2))
    assert first != second


def test_a_key_takes_under_a_kilobyte():
    function = crp.memoize(rng=0)(lambda key: float(key))
    tracemalloc.start()
    for key in range(5000):
        function(key), function(key)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held / 5000 < 900


def test_threads_that_want_one_atom_make_it_once():
    made, start = [], threading.Barrier(4)

    @crp.memoize(concentration=0)
    def slow(key):
        threading.Event().wait(0.001)
        made.append(key)

    threads = [
        threading.Thread(target=lambda: [start.wait(), *map(slow, range(30))]) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(made) == list(range(30))


def test_a_function_that_raises_is_tried_again():
    answers = iter([lambda: 1 / 0, lambda: 7])
    function = crp.memoize(concentration=0)(lambda: next(answers)())
    with pytest.raises(ZeroDivisionError):
        function()
    assert function() == function() == 7


def test_a_call_with_every_argument_by_position_shares_the_draw():
    thing = crp.memoize(concentration=0)(lambda a, /, b=2: object())
    assert thing(1, 2) is thing(1) is thing(1, b=2) is not thing(2, 1)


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
