"""Where a mixture's clusters are best seen: along which columns or directions."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy import special, stats

from crp import _checks
from crp.mixture import _contrasts, _wording
from crp.mixture._types import Floats, Indices, blocks, members_of

if TYPE_CHECKING:
    from crp.mixture import DirichletProcessMixture

#: Columns are easier to read than discriminants, which must lessen the overlap by so much.
LEAST_GAIN = 0.04

#: So many of the most telling columns are tried in pairs, and so many go into discriminants.
MOST_PAIRED, MOST_BLENDED = 16, 128

#: An axis names so many levels of a category, which are also those that discriminants use.
MOST_LEVELS = 12

#: A category shows less than a number that parts the clusters as well, so it counts for less.
LEVELS_DISCOUNT = 0.7

#: A row that is not drawn, for a gap, counts as so much overlap.
GAP_COST = 0.3

#: An axis is logarithmic if its upper half is so many times as long as its lower half, and its
#: large values so many times its small ones.
LEAST_SKEW, LEAST_RATIO = 5, 10

DAY = 86_400


@dataclass(frozen=True)
class Rows:
    values: Floats
    labels: Indices


def _strewn(seed: int, n: int) -> Floats:
    return np.random.default_rng(seed).uniform(-0.35, 0.35, n)


@dataclass(frozen=True)
class Plain:
    """An axis that shows one column of numbers; or of dates or durations, in days."""

    name: str
    column: int
    kind: Literal["number", "date", "duration"]
    step: float = 0  #: between a few repeated values, whose rows are strewn so that they all show
    knee: float = 0  #: of a skewed column: from about here on, the axis is logarithmic

    def places(self, values: Floats) -> Floats:
        cells = values[:, self.column] / (1 if self.kind == "number" else DAY)
        if self.step:
            cells += self.step * _strewn(self.column, len(cells))
        return np.arcsinh(cells / self.knee) if self.knee else cells


@dataclass(frozen=True)
class Levels:
    """An axis that shows a category: a strip at each whole number, over which rows are strewn."""

    name: str
    column: int
    levels: Floats
    ticks: list[str]  #: for each level, and perhaps for all others

    def places(self, values: Floats) -> Floats:
        cells = values[:, self.column]
        found = cells[:, None] == self.levels
        strips = np.where(found.any(axis=1), found.argmax(axis=1), len(self.levels))
        noise = _strewn(self.column, len(cells))
        return np.where(np.isnan(cells) | (strips >= len(self.ticks)), np.nan, strips + noise)


@dataclass(frozen=True)
class Features:
    """Columns as numbers without gaps: a scale as it is, a category as its levels' indicators."""

    mixture: DirichletProcessMixture
    columns: Indices
    levels: Floats  #: for each feature, its level; NaN for a scale
    centre: Floats

    def of(self, values: Floats) -> Floats:
        cells = values[:, self.columns]
        if np.isnan(cells).any():
            cells = self.mixture._posterior.fill(values)[:, self.columns]
        cells = np.where(np.isnan(self.levels), cells, cells == self.levels)
        return np.nan_to_num(cells - self.centre)


@dataclass(frozen=True)
class Blend:
    """An axis that shows a discriminant."""

    name: str
    features: Features
    weights: Floats

    def places(self, values: Floats) -> Floats:
        parts = [self.features.of(values[b]) @ self.weights for b in blocks(len(values), 64)]
        places = np.concatenate(parts)
        if not np.isnan(self.features.levels).any():  # Equal rows would hide each other.
            places += np.random.default_rng(self.weights.argmax()).normal(0, 0.15, len(places))
        return places


Axis = Plain | Levels | Blend


def _commonest(cells: Floats) -> tuple[Floats, bool]:
    """A category's commonest levels, in their own order, and whether it has others."""
    levels, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    kept = np.sort(np.argsort(-counts, stable=True)[:MOST_LEVELS])
    return levels[kept], len(kept) < len(levels)


def column_name(mixture: DirichletProcessMixture, column: int, longest: int = 60) -> str:
    names = mixture._layout.names
    return _wording.line(names[column], longest) if names else f"column {column}"


def _number_axis(name: str, column: int, cells: Floats) -> Plain:
    distinct = np.unique(cells)
    if 1 < len(distinct) <= min(MOST_LEVELS, len(cells) / 3):
        return Plain(name, column, "number", step=float(np.diff(distinct).min()))
    low, middle, high = np.quantile(cells, [0.01, 0.5, 0.99])
    if low >= 0 and high - middle > LEAST_SKEW * (middle - low):
        knee = float(np.quantile(cells[cells > 0], 0.05))
        if high > LEAST_RATIO * knee:
            return Plain(name, column, "number", knee=knee)
    return Plain(name, column, "number")


def _axis(mixture: DirichletProcessMixture, column: int, guide: Rows, alone: bool = False) -> Axis:
    """An axis that is `alone` is a histogram's, and stays linear."""
    name, reading = column_name(mixture, column), mixture._layout[column]
    if reading.form == "unusable" or np.isnan(guide.values[:, column]).all():
        raise ValueError(f"column {name!r} cannot be drawn: it is empty, or holds names or lists")
    if not mixture._profile["is_scale"][column]:
        levels, has_more = _commonest(guide.values[:, column])
        ticks = [_wording.line(_wording.level(level, reading), 20) for level in levels.tolist()]
        if reading.form == "label":
            levels, ticks = levels[np.argsort(ticks, stable=True)], sorted(ticks)
        return Levels(name, column, levels, ticks + ["(others)"] * has_more)
    if reading.dtype.startswith("timedelta"):
        return Plain(f"{name} (days)", column, "duration")
    if reading.form == "time" or alone:
        return Plain(name, column, "date" if reading.form == "time" else "number")
    return _number_axis(name, column, guide.values[~np.isnan(guide.values[:, column]), column])


def _positions(columns: Any, names: list[Any], d: int) -> list[int]:
    listed = [columns] if np.ndim(columns) == 0 else list(columns)
    if len(listed) not in (1, 2):
        raise ValueError(f"columns must be one or two columns, not {_checks.shown(columns)}")
    for column in listed:
        if isinstance(column, str) and column not in names:
            known = f"among {_checks.shown(names)}" if names else "positions, as X had no names"
            raise ValueError(f"columns must be {known}, not {column!r}")
    return [
        names.index(c) if isinstance(c, str) else _checks.whole("columns", c, -d, d - 1) % d
        for c in listed
    ]


def _features(mixture: DirichletProcessMixture, columns: Indices, guide: Rows) -> Features:
    levels, centres = [], []
    for column in columns:
        cells = guide.values[:, column]
        is_scale = mixture._profile["is_scale"][column]
        levels.append(np.array([np.nan]) if is_scale else _commonest(cells)[0])
        centres.append(
            [np.nanmedian(cells)] if is_scale else (cells[:, None] == levels[-1]).mean(axis=0)
        )
    repeated = np.repeat(columns, [len(each) for each in levels])
    return Features(mixture, repeated, np.concatenate(levels), np.concatenate(centres))


def _discriminants(mixture: DirichletProcessMixture, columns: Indices, guide: Rows) -> list[Axis]:
    """Fisher's directions: up to two, and one fewer than the clusters.

    Each pair of clusters is weighted as by Loog, Duin and Haeb-Umbach (2001), so that one far
    cluster does not choose the view.
    """
    features = _features(mixture, columns, guide)
    rows, is_level = features.of(guide.values), ~np.isnan(features.levels)
    clusters, labels = np.unique(guide.labels, return_inverse=True)
    means = np.array([rows[labels == c].mean(axis=0) for c in range(len(clusters))])
    rest = rows - means[labels]
    # A typo would pass for spread. A column with no spread inside clusters needs some to divide by.
    reach = 3 * np.quantile(np.abs(rest), 0.98, axis=0) + is_level
    rest = rest.clip(-reach, reach)
    scales = np.where(is_level, 0.5, np.maximum(rest.std(axis=0), 1e-3 * means.std(axis=0)))
    scales[scales == 0] = 1
    rest /= scales
    # The ridge grows as the rows get few for the features, or noise would part the clusters too.
    ridge = 1e-6 + (rest.shape[1] / len(rest)) ** 2 + 0.2 * is_level
    whiten = np.linalg.inv(np.linalg.cholesky(rest.T @ rest / len(rest) + np.diag(ridge))) / scales
    first, second = np.triu_indices(min(len(clusters), _contrasts.MOST_RIVALS), 1)
    steps = (means[first] - means[second]) @ whiten.T
    lengths, shares = np.linalg.norm(steps, axis=1) + 1e-300, np.sqrt(mixture.weights_[clusters])
    weights = np.sqrt(shares[first] * shares[second] * special.erf(lengths / np.sqrt(8))) / lengths
    turns = np.linalg.svd(steps * weights[:, None], full_matrices=False).Vh
    between, blends = means - means.mean(axis=0), list[Axis]()
    for i, turn in enumerate(turns[: min(len(clusters) - 1, 2)] @ whiten):
        # A column's part in a direction is its share of the clusters' spread along it.
        parts = np.bincount(features.columns, turn * (between @ turn @ between))
        chief = ", ".join(column_name(mixture, j, 20) for j in (-parts).argsort()[:2].tolist())
        blends.append(Blend(f"discriminant {i + 1} ({chief}, …)", features, turn))
    return blends


def _echoes(cells: Floats, labels: Indices) -> Floats:
    """The squared correlation of each two columns' ranks, inside clusters."""
    ranks = stats.rankdata(cells, axis=0, nan_policy="omit")
    known = ~np.isnan(ranks)
    for members in members_of(labels):
        own = np.nan_to_num(ranks[members])
        means = own.sum(axis=0) / np.maximum(known[members].sum(axis=0), 1)
        ranks[members] = (own - means) * known[members]
    ranks /= np.linalg.norm(ranks, axis=0) + 1e-300
    return np.asarray((ranks.T @ ranks) ** 2)


def _overlaps(mixture: DirichletProcessMixture, axes: list[Axis], guide: Rows) -> Floats:
    """For two of the axes, how much two clusters overlap along both, on average."""
    is_scale = np.array([not isinstance(axis, Levels) for axis in axes])
    cells = np.column_stack([axis.places(guide.values) for axis in axes])
    cells[:, ~is_scale] = np.rint(cells[:, ~is_scale])
    effects = _contrasts.between(cells, guide.labels, mixture.n_clusters_, is_scale).effects
    shown = (~np.isnan(cells)).mean(axis=0)
    left = 1 - 0.98 * effects * np.where(is_scale, 1, LEVELS_DISCOUNT)
    shares = np.sqrt(mixture.weights_)
    pairs = np.outer(shares, shares[: effects.shape[1]]) * (1 - np.eye(*effects.shape[:2]))
    # Independent axes multiply their overlaps, and a copy of an axis adds nothing to it.
    echo, first, second = _echoes(cells, guide.labels), left[..., None], left[..., None, :]
    both = (1 - echo) * first * second + echo * np.minimum(first, second)
    overlaps = np.tensordot(pairs / pairs.sum(), both)
    return np.asarray(overlaps + GAP_COST * (1 - np.outer(shown, shown)))


def choose(mixture: DirichletProcessMixture, guide: Rows, columns: Any) -> list[Axis]:
    """One axis or two. `guide` has some rows of each cluster, and no strays."""
    if columns is not None:
        picks = _positions(columns, mixture._layout.names or [], mixture.n_features_in_)
        return [_axis(mixture, column, guide, len(picks) == 1) for column in picks]
    importances, types = mixture.feature_importances_, mixture.feature_types_
    is_flat = ~(np.fmax.reduce(guide.values) > np.fmin.reduce(guide.values))
    ranking = np.lexsort([types == "categorical", is_flat, types == "ignored", -importances])
    ranking = ranking[~np.isnan(np.fmax.reduce(guide.values)[ranking])]
    telling = ranking[importances[ranking] > 0]
    if len(telling) <= 2 or len(np.unique(guide.labels)) < 2:
        picks = sorted(ranking[:2].tolist())
        return [_axis(mixture, column, guide, len(picks) == 1) for column in picks]

    # The first marks of the clusters are among the candidates, however many columns outrank them.
    marked = [c["column"] for c in mixture._profile["columns"][: MOST_PAIRED // 2]]
    paired = list(dict.fromkeys([j for j in marked if j in telling] + telling.tolist()))
    plain = [_axis(mixture, column, guide) for column in sorted(paired[:MOST_PAIRED])]
    blends = _discriminants(mixture, np.array(paired[:MOST_BLENDED]), guide)
    axes, n = plain + blends, len(plain)
    overlaps = _overlaps(mixture, axes, guide)
    best = min(itertools.combinations(range(n), 2), key=lambda pair: overlaps[pair])
    # Two clusters have one discriminant, which goes with the best column, a number if possible.
    partner = min(range(n), key=lambda j: (isinstance(axes[j], Levels), overlaps[j, j]))
    blended = (n, n + 1 if len(blends) == 2 else partner)
    if overlaps[blended] < overlaps[best] - LEAST_GAIN:
        best = blended
    return [axes[j] for j in best]
