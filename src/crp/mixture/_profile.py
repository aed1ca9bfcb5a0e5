"""What sets each cluster apart, noted at the end of a fit, since the model does not keep its rows.

A profile is plain data and is pickled as it is, so its keys are part of the saved format. Values
are as `_columns` reads them. Statistics are of the cells that are not missing.
"""

from __future__ import annotations

import itertools
from typing import TypedDict

import numpy as np
from scipy import special

from crp.mixture import _contrasts
from crp.mixture._types import Flags, Floats, Indices, members_of

#: The least effect worth a mention: that of a shift by 0.8 standard deviations.
LEAST_EFFECT = 0.3

#: About the chance that any column of pure noise is taken to differ between two clusters.
FALSE_MARKS = 0.01

#: Once a cluster's marks leave no more than this overlap with a rival, no other is sought for it.
SMALL_OVERLAP = 0.2

#: So many marks are kept for a cluster, columns for the plots, and levels for such a column.
MOST_MARKS, MOST_COLUMNS, MOST_LEVELS = 12, 40, 12

#: A column that is no mark is kept for the plots if it has this share of the greatest importance.
LEAST_SHARE = 0.25

#: Numbers that were read as categories are still told as a scale if they have more values.
FEW_VALUES = 4

#: With more cells in a column, each cluster keeps evenly spaced quantiles, so many at least.
MOST_CELLS, FEWEST_QUANTILES = 2048, 105

#: A range is the middle 80% of the rows.
QUANTILES = np.array([0.1, 0.5, 0.9])


class Mark(TypedDict):
    """A column that sets a cluster apart."""

    column: int
    word: str  #: for a scale, how the cluster lies; for a category, nothing
    levels: list[float]  #: for a category, those that the cluster favours
    own: list[float]  #: the cluster's `QUANTILES`, or its share of rows with those levels
    others: list[float]  #: the same for the rows of all other clusters
    rivals: list[int]  #: or, where that would hide the difference, of only these


class Column(TypedDict):
    """A telling column in every cluster."""

    column: int
    levels: list[float]  #: for a category, its most telling levels
    typical: Floats  #: a line of medians, or of shares for each level; by cluster, then of all rows
    leans: Floats  #: by line and cluster, the chance of being above a random row less that of below


class Profile(TypedDict):
    marks: list[list[Mark]]  #: for each cluster, the most useful first
    columns: list[Column]  #: likewise
    is_scale: Flags  #: for every column


def _lower_median(effects: Floats) -> Floats:
    return np.asarray(np.sort(effects, axis=0)[(len(effects) - 1) // 2])


def _chosen(effects: Floats, weights: Floats) -> list[int]:
    """A cluster's marks, from the effects that count, by rival and column.

    A mark sets it apart from most rivals: against the pooled rest, one cluster's oddity would be
    reported of all the others too. Rivals that are still like it then add the columns they need.
    """
    typical = _lower_median(effects)
    ranking = np.lexsort([-weights @ effects, -typical])[:MOST_MARKS]
    marks = ranking[typical[ranking] > 0].tolist()
    chosen: list[int] = marks[:1]
    is_like = np.prod(1 - effects[:, marks], axis=1) > SMALL_OVERLAP
    # Marks that say something new go before those that repeat the first.
    for candidates, wanted in [(marks, weights), (range(len(typical)), weights * is_like)]:
        while len(chosen) < MOST_MARKS:
            told = effects[:, chosen].max(axis=1, initial=0)[:, None]
            gains = effects[:, candidates] - told
            gains = wanted @ (gains * (gains >= LEAST_EFFECT / 2))
            if not gains.any():
                break
            chosen.append(candidates[gains.argmax()])
    return list(dict.fromkeys(chosen + marks))[:MOST_MARKS]


class _Spread:
    """How each cluster's rows are spread over the values of one column."""

    def __init__(self, column: int, cells: Floats, labels: Indices, weights: Floats) -> None:
        """`weights` has, for each cluster, the rows that one of its sampled rows stands for."""
        order = np.argsort(cells)[: np.count_nonzero(~np.isnan(cells))]
        members = members_of(labels[order], len(weights))
        self.sizes = weights * [len(m) for m in members]
        self.medians = [cells[order[m[(len(m) - 1) // 2]]] if len(m) else np.nan for m in members]
        if len(order) > MOST_CELLS:
            most = max(MOST_CELLS // len(weights), FEWEST_QUANTILES)
            middles = (np.arange(most) + 0.5) / most
            kept = [m[(middles * len(m)).astype(int)] if len(m) > most else m for m in members]
            order = order[np.sort(np.concatenate(kept))]
        self.column, self.cells, self.labels = column, cells[order], labels[order]
        self.counts = np.bincount(self.labels, minlength=len(weights))
        fresh = np.r_[True, self.cells[1:] != self.cells[:-1]]
        self.codes, self.values = fresh.cumsum() - 1, self.cells[fresh]

    def shares(self, clusters: Floats) -> Floats:
        """Of each value, in a blend of the clusters with these weights."""
        masses = np.bincount(self.codes, (clusters / np.maximum(self.counts, 1))[self.labels])
        return np.asarray(masses / max(masses.sum(), 1e-300))

    def quantiles(self, shares: Floats) -> list[float]:
        if not shares.any():
            return [np.nan] * len(QUANTILES)
        return list(self.values[shares.cumsum().searchsorted(QUANTILES - 1e-9)].tolist())

    def leans(self, shares: Floats) -> Floats:
        """For each cluster, the delta of Cliff (1993) against rows with these shares."""
        above = (2 * shares.cumsum() - shares - 1)[self.codes]
        totals = np.bincount(self.labels, above, len(self.counts))
        return np.asarray(totals / np.maximum(self.counts, 1))

    def _favoured(self, own: Floats, theirs: Floats) -> Indices:
        """The levels that make most of the difference, the commonest first."""
        excess = own - theirs
        favoured = np.flatnonzero(excess >= excess.max() / 5)
        return favoured[np.argsort(-own[favoured], stable=True)]

    def mark(self, cluster: int, effects: Floats, is_scale: bool, is_general: bool) -> Mark:
        """`effects` is by cluster, and 0 unless this one differs from it. A mark is general if
        that holds of most clusters."""
        clusters, unlike = np.arange(len(effects)), effects * self.sizes
        own = self.shares(1.0 * (clusters == cluster))
        compared = clusters != cluster if is_general else effects > 0
        others, word, levels = self.shares(self.sizes * compared), "", []
        if is_scale:
            figures, leans = [self.quantiles(own), self.quantiles(others)], self.leans(own)
            # A shift gives a lean of more than its effect, and a change of spread gives none.
            higher, lower = (unlike[sign * leans > effects / 2].sum() for sign in (-1, 1))
            if higher + lower < unlike.sum() / 2:
                word = "wide" if np.ptp(figures[0]) > np.ptp(figures[1]) else "narrow"
            else:
                word = "high" if higher > 4 * lower else "low" if lower > 4 * higher else "middle"
        else:
            favoured = self._favoured(own, self.shares(unlike))
            if (own - others)[favoured].sum() < LEAST_EFFECT / 2:  # The rivals cancel out.
                compared = clusters == unlike.argmax()
                others = self.shares(1.0 * compared)
                favoured = self._favoured(own, others)
            levels = self.values[favoured].tolist()
            figures = [[float(shares[favoured].sum())] for shares in (own, others)]
        return Mark(
            column=self.column,
            word=word,
            levels=levels,
            own=figures[0],
            others=figures[1],
            rivals=clusters[compared].tolist() if compared.sum() < len(clusters) - 1 else [],
        )

    def summary(self, is_scale: bool) -> Column:
        k, overall = len(self.counts), self.shares(self.sizes)
        if is_scale:
            medians = np.array([*self.medians, self.quantiles(overall)[1]])
            leans = self.leans(overall)[None]
            return Column(column=self.column, levels=[], typical=medians[None], leans=leans)
        counts = _contrasts.tally(self.codes[None], self.labels, k, len(self.values))[..., 0]
        shares = counts / np.where(self.counts, self.counts, np.nan)
        leans = np.nan_to_num(shares - overall[:, None])
        kept = np.argsort(-(leans**2) @ np.sqrt(self.sizes), stable=True)[:MOST_LEVELS]
        levels, typical = self.values[kept].tolist(), np.c_[shares, overall][kept]
        return Column(column=self.column, levels=levels, typical=typical, leans=leans[kept])


def _importances(contrasts: _contrasts.Contrasts, weights: Floats) -> Floats:
    """Each column's mean squared effect between two clusters, where that beats chance at all."""
    pairs = np.outer(weights, weights[: contrasts.effects.shape[1]])
    squares = contrasts.effects**2
    totals = np.einsum("ab,abc->c", pairs, squares * (contrasts.evidence > 1))
    if not totals.any():  # The clusters differ only in how their columns go together.
        totals = np.ones(len(totals))
    return np.asarray(totals / totals.sum())


def _of_sample(
    cells: Floats, labels: Indices, sizes: Indices, columns: Indices, is_scale: Flags
) -> tuple[Floats, Profile]:
    """`cells` has these `columns` of a few rows from each cluster."""
    k, importances = len(sizes), np.zeros(len(is_scale))
    if k < 2 or not len(columns):
        return importances, Profile(marks=[[] for _ in sizes], columns=[], is_scale=is_scale)
    contrasts = _contrasts.between(cells, labels, k, is_scale[columns])
    # By the root of its size, a rare cluster has a say, and a crowd of tiny ones not the last word.
    weights, n_rivals = np.sqrt(sizes), contrasts.effects.shape[1]
    importances[columns] = _importances(contrasts, weights)
    is_sure = contrasts.evidence > np.log(len(columns) / FALSE_MARKS)
    effects = contrasts.effects * (is_sure & (contrasts.effects >= LEAST_EFFECT))
    rivals = [np.flatnonzero(np.arange(n_rivals) != cluster) for cluster in range(k)]
    chosen = [_chosen(effects[c, rivals[c]].astype(float), weights[rivals[c]]) for c in range(k)]

    # Each cluster's first mark comes before any cluster's second, and so on.
    by_turns = [j for turn in itertools.zip_longest(*chosen) for j in turn if j is not None]
    ranking = np.argsort(-importances[columns], stable=True)[:MOST_COLUMNS]
    telling = ranking[importances[columns[ranking]] >= LEAST_SHARE * importances.max()].tolist()
    kept = list(dict.fromkeys(by_turns + telling))[:MOST_COLUMNS]

    stands_for = sizes / np.bincount(labels, minlength=k).clip(1)
    marks, summaries = {}, {}
    for j in {*by_turns, *kept}:
        spread = _Spread(int(columns[j]), cells[:, j].copy(), labels, stands_for)
        scale = bool(is_scale[columns[j]])
        summaries[j] = spread.summary(scale)
        for c in (c for c in range(k) if j in chosen[c]):
            against = np.zeros(k)
            against[:n_rivals] = effects[c, :, j]
            is_general = bool(_lower_median(against[rivals[c]]))
            marks[c, j] = spread.mark(c, against, scale, is_general)
    return importances, Profile(
        marks=[[marks[c, j] for j in chosen[c]] for c in range(k)],
        columns=[summaries[j] for j in kept],
        is_scale=is_scale,
    )


def of_rows(
    values: Floats, labels: Indices, sizes: Indices, has_say: Flags, levels: Flags, few: Flags
) -> tuple[Floats, Profile]:
    """The importance of each column, and the profile of the fitted rows.

    `levels` marks the columns of categories, and `few` those of them that are numbers on a scale.
    """
    sampled = _contrasts.sample(labels, len(sizes), int(has_say.sum()))
    cells, is_scale = values[sampled], ~levels
    steps = np.diff(np.sort(cells[:, few], axis=0), axis=0)
    is_scale[few] = np.count_nonzero(steps > 0, axis=0) >= FEW_VALUES
    columns = np.flatnonzero(has_say & ~np.isnan(cells).all(axis=0))
    return _of_sample(cells[:, columns], labels[sampled], sizes, columns, is_scale)


def of_gaussians(means: Floats, covariances: Floats, labels: Indices) -> tuple[Floats, Profile]:
    """As `of_rows`, where only moments are left. Evenly spaced quantiles stand in for the rows."""
    k, d = means.shape
    sizes = np.bincount(labels, minlength=k)
    counts = np.minimum(sizes, _contrasts.rows_each(k, d))
    sampled = np.repeat(np.arange(k), counts)
    scores = special.ndtri(np.concatenate([(np.arange(n) + 0.5) / n for n in counts]))
    variances = covariances.diagonal(axis1=1, axis2=2) if covariances.ndim == 3 else covariances
    cells = means[sampled] + scores[:, None] * np.sqrt(variances)[sampled]
    return _of_sample(cells, sampled, sizes, np.arange(d), np.ones(d, bool))
