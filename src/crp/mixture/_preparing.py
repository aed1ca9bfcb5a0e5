"""Preparing the columns: which of them the sampler sees, in which family, and in which rows."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from functools import partial

import numpy as np

from crp.mixture import _categories, _numbers, _redundancy, _relevance, _repeats, _views
from crp.mixture._columns import Layout
from crp.mixture._families import Categorical, Gaussian
from crp.mixture._groups import Categories, Numbers
from crp.mixture._numbers import Dither, Units
from crp.mixture._part import Part
from crp.mixture._redundancy import Relations
from crp.mixture._types import Flags, Floats, Indices, blocks

#: Columns are measured on a sample of about so many cells, and at least so many rows.
SAMPLED_CELLS, FEWEST_SAMPLED = 2**17, 1000

#: Numbers with up to so many values are a category. So are those with up to the second number, if
#: all numbers in the table are like that, as in a questionnaire.
FEW_VALUES, FEW_ANSWERS = 4, 10

#: Dependence is tested among up to so many columns. More get their say unchecked.
MOST_SCREENED = 1000

#: So many quantiles describe the noise around a column's commonest value.
QUANTILES = 201


@dataclass(frozen=True)
class Prepared:
    views: list[Part]  #: the columns that seat the rows, in each way that is worth a try
    background: Part  #: those that have no say, in a sample of the rows
    relations: Relations
    categorical: Flags
    ignored: Flags  #: the columns that cannot be used, or that just number the rows
    full: bool
    places: Indices  #: each row's place among the sampler's rows, which are shuffled
    points: Indices | None  #: for the sampler's rows, if those only repeat a few points


def _few_valued(values: Floats, sample: Floats, columns: Indices) -> Indices:
    """Those columns of numbers that are better read as categories."""
    counts = (np.diff(np.sort(sample[:, columns], axis=0), axis=0) > 0).sum(axis=0) + 1
    for j in np.flatnonzero(counts <= FEW_ANSWERS) if len(sample) < len(values) else []:
        counts[j] = np.count_nonzero(~np.isnan(np.unique(values[:, columns[j]])))
    # In a handful of rows any column has few values, and one or two scales make no questionnaire.
    repeated = 3 * counts <= np.count_nonzero(~np.isnan(sample[:, columns]), axis=0)
    answers = (counts <= FEW_ANSWERS).all() and np.count_nonzero(counts > 1) > 2
    few = counts <= (FEW_ANSWERS if answers else FEW_VALUES)
    return np.asarray(columns[few & repeated & (counts > 1)])


def _log_determinant(rows: Floats) -> float:
    """Of the correlations among the tame rows, shrunk a little so that they are never singular."""
    n, d = rows.shape
    rows = np.nan_to_num(rows).clip(-5, 5)
    rows -= rows.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=0) + 1e-300
    shrinkage = d / (n + d) / 10
    return float(np.linalg.slogdet((1 - shrinkage) * rows.T @ rows + shrinkage * np.eye(d))[1])


@dataclass(frozen=True)
class _Candidates:
    """Columns that the sampler could take."""

    numbers: Indices
    units: Units
    dither: Dither
    variables: list[_categories.Variable]

    def take(self, chosen: Flags) -> _Candidates:
        """Those that are chosen, of the numbers and then the categories."""
        j, rest = np.flatnonzero(chosen[: len(self.numbers)]), chosen[len(self.numbers) :]
        variables = [variable for variable, kept in zip(self.variables, rest, strict=True) if kept]
        return _Candidates(self.numbers[j], self.units.take(j), self.dither.take(j), variables)

    def rows(self, values: Floats, order: Indices, rng: np.random.Generator) -> Floats:
        rows = np.empty((len(order), len(self.numbers)))
        for block in blocks(len(order), values.shape[1]):
            cells = values.take(order[block], axis=0).take(self.numbers, axis=1)
            rows[block] = self.dither.apply(cells, self.units, rng)
        return rows

    def part(self, values: Floats, order: Indices, full: bool, rng: np.random.Generator) -> Part:
        part = Part([], [], partial(self.rows, values, order))
        if d := len(self.numbers):
            rows, head = self.rows(values, order, rng), slice(_sample_size(d))
            family = Gaussian.default(rows, full, _log_determinant(rows[head]) if full else 0)
            sharp = self.units.encode(values[np.ix_(order[head], self.numbers)])
            shares = np.linspace(0, 1, QUANTILES)
            atoms = {
                int(j): (
                    float(self.dither.heaps[j, 0]),
                    np.nanquantile(rows[head, j], shares),
                    np.nanquantile(sharp[:, j], shares),
                )
                for j in np.flatnonzero(self.dither.heap_spreads[:, 0])
            }
            part.groups.append(Numbers(self.numbers, self.units, family.width, atoms))
            part.families.append(family)
        if self.variables:
            group = Categories(self.variables)
            part.groups.append(group)
            codes = np.empty((len(order), len(self.variables)), np.int32)
            for block in blocks(len(order), values.shape[1]):
                codes[block] = group.encode(values.take(order[block], axis=0))
            part.families.append(Categorical.default(codes, group.levels))
        return part


def _sample_size(n_columns: int) -> int:
    return max(SAMPLED_CELLS // n_columns, FEWEST_SAMPLED)


def _relevant(
    found: _Candidates, values: Floats, order: Indices, usable: Flags, rng: np.random.Generator
) -> tuple[Flags, bool]:
    """Those of the usable columns that may have a part in clusters, or all if none shows it; and
    whether some of the others are correlated."""
    if not 1 < usable.sum() <= MOST_SCREENED:
        return usable, False
    tested, head = found.take(usable), order[: _sample_size(2 * int(usable.sum()))]
    rows, shown = tested.rows(values, head, rng), np.zeros(usable.sum(), bool)
    sets = _relevance.linked(rows, Categories(tested.variables).encode(values[head]))
    for columns in sets:
        shown[columns] = True
    # Sets are independent of each other, so one without groups says nothing of another's.
    numeric = [columns for columns in sets if columns.max() < rows.shape[1]]
    blobs = [c for c in numeric if len(sets) > 1 and _views.is_blob(rows[:, c], rng)]
    # Beside categories alone, a blob may yet be groups that touch.
    if len(blobs) == sum(columns.min() < rows.shape[1] for columns in sets):
        blobs = []
    for columns in blobs:
        shown[columns] = False
    # A rare cluster may show in no sample, so valleys are sought in all the rows.
    for j in (lone := np.flatnonzero(~shown[: len(tested.numbers)])):
        alone = tested.take(np.arange(len(shown)) == j)
        shown[j] = _relevance.has_valley(alone.rows(values, order, rng)[:, 0], len(lone))
    relevant = usable.copy()
    relevant[usable] = shown if shown.any() else True
    return relevant, bool(blobs)


def prepare(
    values: Floats, layout: Layout, declared: Flags | None, kind: str, rng: np.random.Generator
) -> Prepared:
    """`declared` marks the categories among the numbers, and `kind` is the covariance type."""
    n, d = values.shape
    order = rng.permutation(n)
    sample = values[order[: _sample_size(d)]]
    ignored = np.asarray(np.isnan(sample).all(axis=0))
    ignored[ignored] = np.isnan(values[:, ignored]).all(axis=0)
    if ignored.all():
        raise ValueError(
            "X has no column that can be used: each is empty, or holds lists, names or free text"
        )
    numeric = layout.have("number", "time")
    categorical = ~ignored & (~numeric if declared is None else ~numeric | declared)
    counters = np.zeros(d, bool)
    counters[_relevance.counters(values, np.flatnonzero(~ignored & ~categorical))] = True

    counted = np.flatnonzero(~ignored & ~counters)
    firsts, points = _repeats.find(values, sample, counted)
    if firsts is not None:
        order = order[firsts[order] == order]
        sample = values[order[: _sample_size(d)]]
    places = np.empty(n, np.intp)
    places[order] = np.arange(len(order))
    if declared is None:
        categorical[_few_valued(values, sample, counted[~categorical[counted]])] = True

    numbers = np.flatnonzero(~ignored & ~categorical)
    linear = _numbers.linear(sample[:, numbers])
    sums = kind != "diag" and len(numbers) <= (_views.MOST_FULL if kind == "auto" else d)
    free = ~counters[numbers]
    relations = _redundancy.find(
        values, sample, numbers[free], linear.take(np.flatnonzero(free)), sums
    )
    numbers = np.setdiff1d(numbers, relations.columns)
    units, dither = _numbers.measure(sample[:, numbers], len(order))
    if points is not None:
        dither = Dither(dither.rounding / 100, dither.heaps, dither.heap_spreads * 0)
    variables = _categories.variables(values, np.flatnonzero(categorical).tolist(), numeric)
    found = _Candidates(numbers, units, dither, variables)

    usable = np.r_[~counters[numbers], Categories(variables).levels > 1]
    relevant, has_blobs = usable, False
    if points is None:
        relevant, has_blobs = _relevant(found, values, order, usable, rng)
    chosen, head = found.take(relevant), order[: _sample_size(d)]
    correlated = affordable = kind == "full"
    if kind == "auto":
        correlated, affordable = _views.covariances(chosen.rows(values, head, rng), len(order), rng)
    full = correlated and affordable
    telling = chosen.part(values, order, full, rng)
    if not telling.groups:  # Nothing tells the rows apart, and the sampler needs a family.
        group, points = Categories([]), np.zeros(n, np.intp)
        telling = Part([group], [Categorical(group.encode(values[order]), group.levels)])
    if points is not None and isinstance(telling.families[-1], Categorical):
        telling.families[-1] = dataclasses.replace(telling.families[-1], switch_chance=1)
    # Taken as independent, correlated columns would be cut into a string of tables.
    unfit = correlated and not affordable
    views = _views.narrower(telling, unfit, rng) if kind == "auto" and points is None else []
    rest = found.take(~relevant)
    return Prepared(
        views if views and unfit else [telling, *views],
        rest.part(values, head, has_blobs and _views.affords(len(head), len(rest.numbers)), rng),
        relations,
        categorical,
        ignored | counters,
        full,
        places if firsts is None else places[firsts],
        None if points is None else points[order],
    )
