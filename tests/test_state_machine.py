"""Every operation, in any order and with pickling in between, against the twin."""

import copy
import math
import pickle

import numpy as np
import pytest
from exact import GRID
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from twin import Twin

import crp

occupied = precondition(lambda self: self.twin.sizes)
picks = st.integers(0, 1000)


class Restaurants(RuleBasedStateMachine):
    @initialize(
        seed=st.integers(0, 2**32 - 1),
        pair=st.sampled_from([*GRID, (60, 0), (0, 0), (-0.5, 0.5)]),
        max_tables=st.none() | st.integers(1, 40),
        capacity=st.none() | st.integers(1, 5) | st.lists(st.integers(1, 9), min_size=1),
    )
    def open(self, seed, pair, max_tables, capacity):
        caps = {"max_tables": max_tables, "capacity": capacity}
        self.r = crp.Restaurant(concentration=pair[0], discount=pair[1], rng=seed, **caps)
        self.twin = Twin(seed, *pair, **caps)

    def table(self, pick):
        return sorted(self.twin.sizes)[pick % len(self.twin.sizes)]

    def agree(self, act, expected):
        """`expected` is false where the twin found no seat."""
        if expected:
            assert act() == expected
        else:
            with pytest.raises(crp.RestaurantFull):
                act()

    @rule()
    def seat_one(self):
        self.agree(self.r.seat, self.twin.seat())

    @rule(n=st.integers(1, 60), traced=st.booleans())
    def seat_many(self, n, traced):
        trial = copy.deepcopy(self.twin)
        tables = [trial.seat() for _ in range(n)]
        if all(tables):
            self.twin = trial
        self.agree(
            lambda: [step.table for step in self.r.trace(n)] if traced else self.r.seat(n).tolist(),
            all(tables) and tables,
        )

    @rule(seed=picks)
    def seat_given(self, seed):
        log_liks = np.random.default_rng(seed).normal(size=len(self.twin.counts()))
        self.agree(lambda: self.r.seat_given(log_liks), self.twin.seat(np.exp(log_liks)))

    @rule()
    def open_table(self):
        self.agree(self.r.open_table, self.twin.is_open(0) and self.twin.place(0))

    @occupied
    @rule(pick=picks)
    def seat_at(self, pick):
        table = self.table(pick)
        expected = self.twin.is_open(table) and self.twin.place(table)
        self.agree(lambda: self.r.seat_at(table) or table, expected)

    @occupied
    @rule(pick=picks, everyone=st.booleans())
    def leave(self, pick, everyone):
        table = self.table(pick)
        for _ in range(self.twin.sizes[table] if everyone else 1):
            assert self.r.leave(table) == self.twin.leave(table)

    @rule(pick=st.none() | picks)
    def toggle(self, pick):
        table = 0 if pick is None or not self.twin.sizes else self.table(pick)
        (self.r[table].reopen if table in self.twin.closed else self.r[table].close)()
        self.twin.closed ^= {table}

    @occupied
    @rule(pick=picks, spare=st.none() | st.integers(0, 3))
    def set_capacity(self, pick, spare):
        table = self.table(pick)
        capacity = self.r[table].capacity = None if spare is None else self.r[table].size + spare
        self.twin.capacities[table] = capacity or math.inf

    @rule(c=st.sampled_from([0, 0.5, 40]), d=st.sampled_from([0, 0.3, 0.9, None]))
    def set_parameters(self, c, d):
        if d is None:
            c, d = (len(self.twin.sizes) + 2) / 2, -0.5
        self.r.set_parameters(concentration=c, discount=d)
        self.twin.concentration, self.twin.discount = c, d

    @rule(stays=st.lists(st.tuples(st.integers(-3, 3), st.sampled_from([0, 1, 2, math.inf]))))
    def serve(self, stays):
        times = [time for time, _ in stays], [time + stay for time, stay in stays]
        tables, history = self.twin.serve(*times)
        visits = self.r.serve(*times)
        assert visits.tables.tolist() == tables
        assert list(zip(*visits.occupancy(), strict=True)) == history

    @rule()
    def save_and_load(self):
        self.r = pickle.loads(pickle.dumps(self.r))

    @invariant()
    def same_state(self):
        r, twin, line = self.r, self.twin, self.twin.line()
        assert r.counts.tolist() == twin.counts()
        assert (r.n_customers, r.n_tables) == (sum(twin.sizes.values()), len(twin.sizes))
        assert r.cumulative.tolist() == [end / (line[-1] or 1) for end in line]
        assert np.allclose(r.probabilities.cumsum(), r.cumulative)
        assert all(r[k].is_open == twin.is_open(k) for k in range(len(line)))


TestRestaurants = Restaurants.TestCase
TestRestaurants.settings = settings(max_examples=120, stateful_step_count=40)
