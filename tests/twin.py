"""The restaurant in plain Python: the documented dice roll as a scan from the left."""

import math

import numpy as np


class Twin:
    def __init__(self, seed, concentration=1.0, discount=0.0, max_tables=None, capacity=None):
        self.concentration, self.discount = concentration, discount
        self.roll = np.random.RandomState(seed).random_sample
        self.max_tables = max_tables or math.inf
        self.sizes, self.closed, self.capacities = {}, set(), {}
        self.capacity = math.inf
        if isinstance(capacity, list):
            self.capacities = dict(enumerate(capacity, 1))
            self.max_tables = min(self.max_tables, len(capacity))
        elif capacity:
            self.capacity = capacity

    def most_tables(self):
        return round(self.concentration / -self.discount) if self.discount < 0 else math.inf

    def is_open(self, table):
        if table in self.closed:
            return False
        if table == 0:
            return len(self.sizes) < min(self.max_tables, self.most_tables())
        return 0 < self.sizes.get(table, 0) < self.capacities.get(table, self.capacity)

    def notional(self):
        if not self.is_open(0):
            return 0.0
        if not self.sizes:
            return 1.0
        if self.discount < 0:
            return -self.discount * (self.most_tables() - len(self.sizes))
        return self.concentration + self.discount * len(self.sizes)

    def line(self):
        notional, joiners, tables = self.notional(), 0, 0
        line = [notional]
        for table in range(1, max(self.sizes, default=0) + 1):
            if self.is_open(table):
                joiners += self.sizes[table] - 1
                tables += 1
            line.append(joiners + (notional + (1 - self.discount) * tables))
        return line

    def counts(self):
        return [self.sizes.get(table, 0) for table in range(max(self.sizes, default=0) + 1)]

    def place(self, table):
        if table == 0:
            table = next(k for k in range(1, len(self.sizes) + 2) if k not in self.sizes)
        self.sizes[table] = self.sizes.get(table, 0) + 1
        return table

    def seat(self, likelihoods=None):
        """The table, or 0 in a full restaurant."""
        line = self.line()
        if line[-1] == 0:
            return 0
        if likelihoods is not None:
            line = np.cumsum(np.diff(line, prepend=0) * likelihoods)
        point = self.roll() * line[-1]
        return self.place(next(table for table, end in enumerate(line) if end > point))

    def leave(self, table):
        self.sizes[table] -= 1
        if self.sizes[table] == 0:
            del self.sizes[table]
            self.closed.discard(table)
        return self.sizes.get(table, 0)

    def serve(self, arrivals, departures):
        """Each customer's table, and (time, customers, tables) after each event."""
        events = [(time, 1, i, 0) for i, time in enumerate(arrivals)]
        for i, time in enumerate(departures):
            if time < math.inf:
                events.append((time, 1 if time == arrivals[i] else 0, i, 1))
        tables, history = [0] * len(arrivals), []
        for time, _, i, leaves in sorted(events):
            if not leaves:
                tables[i] = self.seat()
            elif tables[i]:
                self.leave(tables[i])
            else:
                continue
            history.append((time, sum(self.sizes.values()), len(self.sizes)))
        return tables, history
