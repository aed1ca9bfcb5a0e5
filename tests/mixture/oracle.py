"""The model's laws from their definitions, with none of the code under test.

The models are those that csrc/families/gaussian.h and categories.h state. A family is given as any
object with their fields, and a scale as a square for each run of columns, one below another.
"""

import functools
import itertools
import math
from types import SimpleNamespace

import exact
import numpy as np
from scipy import special, stats

BREADTHS = 4.0 ** np.arange(11)
TAILS = np.array([math.inf, 2, 2.8, 4, 5.7, 8, 11.3, 16, 22.6])


def first_or_any(chance, count):
    """The chances of values of which the first is usual, and the rest share `chance`."""
    return np.r_[1 - chance, np.full(count - 1, chance / (count - 1))]


def runs(numbers):
    return [slice(j, j + numbers.width) for j in range(0, len(numbers.low), numbers.width)]


def moments(rows, weights):
    """The total weight, the weighted mean and the scatter about it. Leading axes are kept."""
    total = weights.sum(axis=-1)
    mean = (weights[..., None] * rows).sum(axis=-2) / total[..., None]
    offsets = rows - mean[..., None, :]
    return total, mean, (weights[..., None] * offsets).mT @ offsets


def predictive(numbers, scale, rows, weights, weight=1.0):
    """For each run, Student's t of a row of this weight, at a table that holds these rows.

    `scale` includes the table's breadth.
    """
    degrees = numbers.degrees + len(rows) - numbers.width
    for run in runs(numbers):
        total, mean, scatter = moments(rows[:, run], weights)
        spread = (numbers.degrees * scale[run] + scatter) * (1 / weight + 1 / total) / degrees
        yield mean, spread, degrees


def log_students(row, students):
    """The log density of the cells that a row has, under one Student's t for each run."""
    students, total = list(students), 0.0
    for cells, (mean, spread, degrees) in zip(np.split(row, len(students)), students, strict=True):
        if (seen := ~np.isnan(cells)).any():
            law = stats.multivariate_t(mean[seen], spread[np.ix_(seen, seen)], degrees)
            total += law.logpdf(cells[seen])
    return total


def log_numbers(numbers, scale, tails, members):
    """Of one table's rows. Weights and gaps are integrated out over Sobol's points."""
    cells = numbers.rows[members]
    n, gaps, degrees, width = len(cells), np.isnan(cells), numbers.degrees, numbers.width
    latent = gaps.any() or math.isfinite(tails)
    points = stats.qmc.Sobol(n + gaps.sum(), rng=0).random(2**11 if latent else 1)
    weights = np.ones((len(points), n))
    if math.isfinite(tails):
        weights = special.gammaincinv(tails / 2, points[:, :n]) / (tails / 2)
    columns = gaps.nonzero()[1]
    low, extent = numbers.low[columns], (numbers.high - numbers.low)[columns]
    rows = np.tile(cells, (len(points), 1, 1))
    rows[:, gaps] = low + extent * points[:, n:]

    logs = np.log(extent).sum() - numbers.log_volume
    for run in runs(numbers):
        total, _, scatter = moments(rows[..., run], weights)
        prior = degrees * BREADTHS[:, None, None, None] * scale[run]
        logs = logs + (
            width / 2 * (np.log(weights).sum(axis=1) - np.log(total) - (n - 1) * math.log(math.pi))
            + special.multigammaln((degrees + n - 1) / 2, width)
            - special.multigammaln(degrees / 2, width)
            + degrees / 2 * np.linalg.slogdet(prior)[1]
            - (degrees + n - 1) / 2 * np.linalg.slogdet(prior + scatter)[1]
        )
    chances = first_or_any(numbers.broad_chance, len(BREADTHS))
    return special.logsumexp(logs, b=chances[:, None] / len(points))


def log_urn(categories, column, members):
    """Of some cells of a column that share a distribution, drawn in turn from Pólya's urn."""
    urn, total = [categories.pseudo_count] * categories.levels[column], 0.0
    for cell in categories.rows[members, column]:
        if cell >= 0:
            total += math.log(urn[cell] / sum(urn))
            urn[cell] += 1
    return total


def posterior(process, numbers=None, scale=None, tails=math.inf, categories=None):
    """The probability of each seating along with each setting of the switches."""
    n = len((numbers or categories).rows)
    n_switches = len(categories.levels) if categories else 0

    @functools.cache
    def log_table(members):
        return log_numbers(numbers, scale, tails, list(members)) if numbers else 0.0

    def log_column(column, on, tables):
        chance = categories.switch_chance if on else 1 - categories.switch_chance
        sharing = map(list, tables if on else [range(n)])
        return math.log(chance) + sum(log_urn(categories, column, members) for members in sharing)

    logs = {}
    for seating, chance in exact.seating_law(n, *process).items():
        tables = [tuple(np.flatnonzero(np.equal(seating, k))) for k in set(seating)]
        total = math.log(chance) + sum(map(log_table, tables))
        for switches in itertools.product([False, True], repeat=n_switches):
            columns = (log_column(j, on, tables) for j, on in enumerate(switches))
            logs[seating, switches] = total + sum(columns)
    return dict(zip(logs, special.softmax(list(logs.values())), strict=True))


def _seatings(n, concentrations, discount, rng):
    """One for each concentration, with tables from 0."""
    sizes = np.zeros((len(concentrations), n))
    labels, every = np.zeros((len(sizes), n), int), np.arange(len(sizes))
    for i in range(n):
        opened = np.count_nonzero(sizes, axis=1)
        weights = np.where(sizes > 0, sizes - discount, 0)
        weights[every, opened] = concentrations + discount * opened
        labels[:, i] = _pick(weights, rng)
        sizes[every, labels[:, i]] += 1
    return labels


def _pick(weights, rng):
    sums = weights.cumsum(axis=-1)
    return (sums > rng.random((*sums.shape[:-1], 1)) * sums[..., -1:]).argmax(axis=-1)


def _wishart(shape, width, degrees, rng):
    """With the identity as its scale. The degrees must be whole."""
    factor = rng.standard_normal((*shape, width, int(degrees)))
    return factor @ factor.mT


def simulate(numbers, categories, discount, attempts, rng):
    """Independent draws of everything, whose state given the rows follows the posterior exactly.

    The flat prior has no draws of its own. But it makes a table's first row flat too, whatever the
    covariance, and leaves the others' offsets from that row as they were. So the first row is drawn
    within the box from `low` to `high`, whose volume must be the prior's, and a draw is kept if all
    its rows are there. That choice looks at the rows alone, so it changes no law given the rows.
    """
    (n, d), width, degrees = numbers.rows.shape, numbers.width, numbers.degrees
    assert math.isclose(np.log(numbers.high - numbers.low).sum(), numbers.log_volume)
    concentration, each = rng.exponential(size=attempts), np.arange(attempts)[:, None]
    labels = _seatings(n, concentration, discount, rng)
    # Tables are numbered through all the attempts.
    _, firsts, table = np.unique(labels + n * each, return_index=True, return_inverse=True)
    k = len(firsts)

    scale = _wishart((attempts, d // width), width, numbers.scale_degrees, rng)
    scale *= numbers.scale_mean / numbers.scale_degrees
    tails = rng.choice(TAILS, attempts, p=first_or_any(numbers.heavy_chance, len(TAILS)))
    breadth = rng.choice(BREADTHS, k, p=first_or_any(numbers.broad_chance, len(BREADTHS)))
    outer = np.linalg.cholesky(degrees * breadth[:, None, None, None] * scale[firsts // n])
    covariance = outer @ np.linalg.inv(_wishart((k, d // width), width, degrees, rng)) @ outer.mT
    heavy = np.isfinite(tails)
    weights = np.ones((attempts, n))
    weights[heavy] = rng.gamma(tails[heavy, None] / 2, 2 / tails[heavy, None], (heavy.sum(), n))
    standard = rng.standard_normal((attempts, n, d // width, width, 1))
    noise = (np.linalg.cholesky(covariance)[table] @ standard).reshape(attempts, n, d)
    noise /= np.sqrt(weights)[..., None]
    means = rng.uniform(numbers.low, numbers.high, (k, d)) - noise.reshape(-1, d)[firsts]
    rows = means[table] + noise

    switches = rng.random((attempts, len(categories.levels))) < categories.switch_chance
    codes = np.empty((attempts, n, len(categories.levels)), np.int32)
    for j, levels in enumerate(categories.levels):
        shares = rng.dirichlet([categories.pseudo_count] * levels, k)
        codes[..., j] = _pick(shares[np.where(switches[:, [j]], table, table[:, :1])], rng)

    kept = ((numbers.low <= rows) & (rows <= numbers.high)).all(axis=(1, 2))
    draws = {
        "concentration": concentration,
        "labels": labels + 1,
        "scale": scale.reshape(attempts, d, width),
        "tails": tails,
        "breadth": breadth[table[:, 0]],  # of the first row's table
        "weights": weights,
        "filled": rows,
        "switches": switches,
        "codes": codes,
    }
    return SimpleNamespace(**{name: values[kept] for name, values in draws.items()})
