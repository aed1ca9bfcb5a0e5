"""Exact laws worked out in plain Python, and the statistical tests that hold samplers to them."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
from scipy import stats

#: Every statistical test has a fixed seed, and fails below this p-value.
LEVEL = 1e-4
Z_LIMIT = stats.norm.isf(LEVEL / 2)

#: (concentration, discount): plain, discounted, negative in either, and on the boundary.
GRID = [(1, 0), (5, 0), (1, 0.5), (10, 0.8), (-0.25, 0.5), (0, 0.3), (1.5, -0.5), (0.9, -0.3)]


def weights(sizes, concentration, discount, max_tables=math.inf, capacities=()):
    """Fractions for the notional table and for each table, straight from the definition."""
    c, d = Fraction(str(concentration)), Fraction(str(discount))
    new = 0 if len(sizes) >= max_tables else c + d * len(sizes) if sizes else Fraction(1)
    caps = [*capacities, *[math.inf] * len(sizes)]
    return [new] + [size - d if size < cap else 0 for size, cap in zip(sizes, caps, strict=False)]


def seating_law(n, concentration, discount, **caps):
    """The probability of every seating of n customers, as a tuple of table numbers."""
    law = {(): Fraction(1)}
    for _ in range(n):
        longer = {}
        for seating, chance in law.items():
            sizes = sizes_of(seating)
            options = weights(sizes, concentration, discount, **caps)
            for table, weight in enumerate(options):
                if weight:
                    longer[(*seating, table or len(sizes) + 1)] = chance * weight / sum(options)
        law = longer
    return law


def continuation_law(given, n, concentration, discount):
    """The probability of every tuple of sizes once n more customers have come to the given ones."""
    law = {tuple(given): Fraction(1)}
    for _ in range(n):
        longer = Counter()
        for sizes, chance in law.items():
            new, *old = options = weights(sizes, concentration, discount)
            longer[(*sizes, 1)] += chance * new / sum(options)
            for k, weight in enumerate(old):
                longer[(*sizes[:k], sizes[k] + 1, *sizes[k + 1 :])] += (
                    chance * weight / sum(options)
                )
        law = +longer
    return law


def sizes_of(seating):
    return tuple(Counter(seating).values())


def renumbered(values):
    """Any values as a seating: numbered from 1 in order of first appearance."""
    numbers = {}
    return tuple(numbers.setdefault(value, len(numbers) + 1) for value in values)


def law_of(statistic, law):
    mapped = Counter()
    for outcome, chance in law.items():
        mapped[statistic(outcome)] += chance
    return mapped


def table_count_law(n, concentration, discount):
    """The law of the number of tables, one customer at a time."""
    chances = np.array([0.0, 1.0])
    for i in range(1, n):
        new = np.maximum(concentration + discount * np.arange(len(chances)), 0)
        opening = chances * new / (i + concentration)
        chances = np.append(chances - opening, 0) + np.append(0, opening)
        chances = chances[:-1] if chances[-1] < 1e-30 else chances
    return dict(enumerate(chances))


def p_value(draws, law):
    """Pearson's test, with rare outcomes pooled. An impossible draw gives 0."""
    if isinstance(draws, np.ndarray):
        draws = draws.tolist() if draws.ndim == 1 else zip(*draws.T.tolist(), strict=True)
    seen = Counter(draws)
    if any(law.get(outcome, 0) <= 0 for outcome in seen):
        return 0.0
    cells, total = [[0, 0.0]], seen.total()
    for outcome, chance in law.items():
        if cells[-1][1] >= 20:
            cells.append([0, 0.0])
        cells[-1][0] += seen[outcome]
        cells[-1][1] += total * float(chance)
    observed, expected = np.array(cells).T
    if len(cells) > 1 and expected[-1] < 20:
        observed = np.append(observed[:-2], observed[-2:].sum())
        expected = np.append(expected[:-2], expected[-2:].sum())
    if len(observed) == 1:
        return 1.0
    return stats.chi2.sf(((observed - expected) ** 2 / expected).sum(), len(observed) - 1)


def z_of_mean(draws, mean):
    return (np.mean(draws) - mean) / stats.sem(draws)


def surprises(seating, concentration, discount):
    """Z-scores that judge one long seating: how often things happened, against the sum of their
    chances given the customers before. Each is a martingale, so about standard normal."""
    seating = np.asarray(seating)
    order = seating.argsort(stable=True)
    sizes = np.bincount(seating)
    found = np.empty(len(seating), int)  # the size of each customer's table when they came
    found[order] = np.arange(len(seating)) - (np.cumsum(sizes) - sizes)[seating[order]]

    def so_far(happened):
        return np.cumsum(happened)[:-1]

    opened = found == 0
    assert (seating[opened] == np.arange(1, opened.sum() + 1)).all()
    events = [
        (opened[1:], concentration + discount * so_far(opened)),
        (seating[1:] == seating[:-1], found[:-1] + 1 - discount),
    ]
    for size in (1, 2, 5):
        tables = so_far(found == size - 1) - so_far(found == size)
        events.append((found[1:] == size, tables * (size - discount)))
    for last in (1, 10, 100, 3000):
        early = seating <= last
        events.append(((early & ~opened)[1:], so_far(early) - discount * so_far(early & opened)))
    scores = []
    for happened, weight in events:
        chance = weight / (np.arange(1, len(seating)) + concentration)
        variance = (chance * (1 - chance)).sum()
        if variance > 10:
            scores.append((happened.sum() - chance.sum()) / math.sqrt(variance))
    return np.abs(scores)
