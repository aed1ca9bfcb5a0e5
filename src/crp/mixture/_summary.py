"""Summing up the fitted rows: their labels, how odd each is, and each cluster's moments."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from crp.mixture._bounds import Bounds
from crp.mixture._components import Components
from crp.mixture._groups import Group, Numbers
from crp.mixture._merging import FEWEST_ROWS
from crp.mixture._numbers import FARTHEST, quantile
from crp.mixture._posterior import Posterior, Tables, log_sum
from crp.mixture._sampling import Draw
from crp.mixture._types import Flags, Floats, Indices, blocks, members_of

#: A fence stands this share of a column's range beyond it. With under this many rows a range says
#: little, and the share grows in proportion.
FENCE, FENCE_ROWS = 0.5, 200

#: Among many columns, most rows are extreme in some. So the fences move out, up to so many times as
#: far, until no more than this share of the rows is beyond any. So many rows are looked at.
MOST_WIDENING, FENCED_SHARE, FENCED_ROWS = 20, 0.01, 2000


def _fences(values: Floats, inner: Floats, group: Numbers) -> Floats:
    """The low and the high fence of each of a group's columns, given its two inner ends."""
    ends, n = group.encode(inner, FARTHEST), len(values)
    reach = FENCE * max(FENCE_ROWS / n, 1) * np.maximum(ends[1] - ends[0], 1)
    rows = group.encode(values[:: -(-n // FENCED_ROWS)], FARTHEST)
    beyond = np.fmax.reduce(np.maximum(ends[0] - rows, rows - ends[1]) / reach, axis=1, initial=0)
    # Rows that stay beyond even the farthest fences are wild, and no reason to move them.
    usual = np.quantile(np.where(beyond < MOST_WIDENING, beyond, 0), 1 - FENCED_SHARE)
    return group.units.decode(ends + max(usual, 1) * np.array([-reach, reach]))


def bounds(values: Floats, groups: Sequence[Group]) -> Bounds:
    """The range of each column is taken without its few outermost rows, which may be the strays."""
    n, d = values.shape
    outer, whole = np.empty((0, d)), np.ones(d, bool)
    few = min(FEWEST_ROWS, math.ceil(math.sqrt(n) / 2))
    inner = np.array([[np.inf], [-np.inf]])
    for block in blocks(n, d):
        cells = values[block]
        if whole.any():
            whole &= ~(np.abs(cells - np.rint(cells)) > 0).any(axis=0)
        beyond = np.unique(np.flatnonzero((cells < inner[0]) | (cells > inner[1])) // d)
        ordered = np.sort(np.vstack([outer, cells[beyond]]), axis=0)
        # Of each column, the few least and the few greatest values, each once.
        place, known = np.arange(len(ordered))[:, None], (~np.isnan(ordered)).sum(axis=0)
        outer = np.sort(np.where((place < few) | (place >= known - few), ordered, np.nan), axis=0)
        outer = outer[: 2 * few]
        if len(outer) == 2 * few:
            inner = np.where(known >= 2 * few, outer[[few - 1, few]], [[np.inf], [-np.inf]])
    if not len(outer):
        outer = np.full((1, d), np.nan)
    low, high = quantile(outer, 0.49), quantile(outer, 0.51)
    fences = np.array([[-np.inf], [np.inf]]).repeat(d, axis=1)
    for group in (g.numbers if isinstance(g, Components) else g for g in groups):
        if isinstance(group, Numbers):
            fences[:, group.columns] = _fences(values, np.array([low, high]), group)
    tame = np.sort(np.where((outer < fences[0]) | (outer > fences[1]), np.nan, outer), axis=0)
    return Bounds(tame[0], quantile(tame, 1), whole, *fences)


def _without_gaps(scores: Floats, values: Floats) -> Floats:
    """The scores, less what a gap in each column adds to them on average."""
    head = slice(2**14)
    lacking = np.flatnonzero(np.isnan(values[head]).any(axis=0))[:256]
    if not len(lacking):
        return scores
    gaps = np.c_[np.isnan(values[head, lacking]), np.ones(len(scores[head]))]
    tame = scores[head].clip(max=np.quantile(scores[head], 0.98))
    # A column with few gaps is taken to be like the rest, by a ridge towards their common effect.
    gaps = np.c_[gaps[:, :-1].sum(axis=1), gaps]
    ridge = np.diag(np.r_[1e-6, np.full(len(lacking), 10.0), 1e-6])
    effects = np.linalg.solve(gaps.T @ gaps + ridge, gaps.T @ tame)
    parts = (np.isnan(values[block, lacking]) for block in blocks(len(values), len(lacking)))
    added: Floats = np.concatenate([part @ (effects[0] + effects[1:-1]) for part in parts])
    return scores - added


def _left_out(scores: Floats, voter: Tables, draw: Draw, places: Indices) -> Floats:
    """From the `log_joint` of the rows at these places, each one's log density without itself.

    Tables of strays do not count, or a few like typos would vouch for each other. A new table does.
    """
    assert draw.losses is not None
    strays = np.flatnonzero(~voter.votes.any(axis=0) & voter.votes.any())[1:]
    cells = scores.reshape(-1)
    own = draw.labels.take(places).astype(np.intp) * len(places) + np.arange(len(places))
    held, set_aside = cells[own], scores[strays]
    cells[own] = held - draw.losses.take(places)
    scores[strays] = -np.inf
    densities = log_sum(scores)
    cells[own], scores[strays] = held, set_aside
    return densities


def label(
    posterior: Posterior, values: Floats, draws: Sequence[Draw], places: Indices
) -> tuple[Indices, Floats]:
    """Each row's label, and minus its log density given the other rows, in standard units.

    `draws` are those that the posterior's voters were made of.
    """
    labels, oddness = np.empty(len(values), np.intp), np.empty(len(values))
    for block in posterior.blocks(len(values)):
        joints = list(posterior.joints(posterior.quorum, values[block]))
        each = zip(joints, posterior.quorum, draws, strict=False)
        left_out = [_left_out(scores, voter, draw, places[block]) for scores, voter, draw in each]
        oddness[block] = -np.mean(left_out, axis=0) - posterior.log_background(values[block])
        labels[block] = posterior.decide(values[block], joints)
    return labels, _without_gaps(oddness, values)


def _covariance(products: Floats, counts: Floats, floor: Floats) -> Floats:
    """From the sums over the rows that have both columns. It is positive definite."""
    raw = products / np.maximum(counts - 1, 1)
    if raw.ndim == 1:
        return raw + floor
    spreads = np.sqrt(raw.diagonal())
    scales = np.outer(spreads, spreads)
    lengths, vectors = np.linalg.eigh(raw / np.where(scales > 0, scales, 1))
    return np.asarray(vectors * np.maximum(lengths, 1e-10) @ vectors.T * scales + np.diag(floor))


def moments(
    values: Floats, labels: Indices, k: int, columns: Flags, full: bool
) -> tuple[Floats, Floats]:
    """The mean and covariance of each cluster's rows, over these columns."""
    means, covariances, d = [], [], int(columns.sum())
    for members in members_of(labels + 1, k + 1)[1:]:
        # Offsets from a value of the cluster's own keep their digits, however far out it lies.
        origin = np.nan_to_num(np.fmax.reduce(values[members[:32]][:, columns], initial=np.nan))
        sums, products, counts = np.zeros((3, d, d) if full else (3, d))
        for block in blocks(len(members), d):
            cells = values.take(members[block], axis=0)
            offsets = (cells if columns.all() else cells[:, columns]) - origin
            known = ~np.isnan(offsets)
            if not (complete := known.all()):
                offsets[~known] = 0
            if full and not complete:
                sums += offsets.T @ known
                counts += known.T @ known.astype(float)
            else:
                sums += (np.ones(len(offsets)) @ offsets).reshape((-1, 1) if full else -1)
                counts += len(known) if complete else known.sum(axis=0)
            products += offsets.T @ offsets if full else np.square(offsets).sum(axis=0)
        shifts = sums / np.maximum(counts, 1)
        own_shifts, own_counts = (a.diagonal() if full else a for a in (shifts, counts))
        means.append(np.where(own_counts > 0, origin + own_shifts, np.nan))
        floor = np.square(origin * 1e-15) + 1e-300
        covariances.append(_covariance(products - shifts * sums.T, counts, floor))
    return np.array(means), np.array(covariances)
