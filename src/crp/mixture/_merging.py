"""Grouping the tables of a draw into clusters.

A group that is skewed, flat or heavy-tailed takes several tables, which lie shoulder to shoulder.
Real groups have few rows between them. So tables are joined, the likeliest pair first, for as long
as some pair shares many rows. The constants were chosen on labelled tables and on simulated groups.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from crp.mixture._groups import Categories
from crp.mixture._part import Part
from crp.mixture._posterior import normalise
from crp.mixture._sampling import Draw
from crp.mixture._types import Flags, Floats, Indices, members_of

#: The overlap of two groups is the sum over rows of P(one) P(other), over the smaller one's size.
#: Equal Gaussians 3 standard deviations apart have 0.1. Two halves of the rows join above this.
OVERLAP = 0.15

#: A border matters more the more rows it parts. So smaller groups need less overlap, by this power
#: of the share that two groups of their geometric mean size would have, down to this share.
SHARE_POWER, LEAST_SHARE = 2 / 3, 0.15

#: Each nat by which the rows between them are denser than the thinner group's own, up to
#: `MOST_DEPTH`, counts as this many nats of overlap; a valley counts against it in the same way.
#: Categories have no valleys, so this goes by the share of the columns that are numbers.
DEPTH_WEIGHT, MOST_DEPTH = 0.7, 2.0

#: Other draws cut one group in other places, so groups also join above this overlap at the tables
#: of the median other draw.
SHUFFLED_OVERLAP = 0.18

#: A group of this many rows needs twice those overlaps. Few rows seldom earn a table of their own
#: for a mere flaw in shape.
SMALL = 80

#: A group under this share of its neighbour's size is a clump in its tail, from this overlap on.
CLUMP_SHARE, CLUMP_OVERLAP = 0.1, 0.03

#: One category, such as sex, does not make clusters: groups join if setting it aside multiplies
#: their overlap by this, and takes it above this.
ASIDE_GAIN, ASIDE_OVERLAP = 3, 0.08

#: So many of the most telling categories are tried, or fewer if that makes more tables than this.
MOST_SET_ASIDE, ASIDE_TABLES = 8, 400

#: Classes of categories overlap by nature, and no flaw in shape explains them. So in a table with
#: categories, the last two groups need this many times those overlaps.
LAST_CLASSES = 2.5

#: In fewer columns than this, tables are so cheap that they tile even a flat group. The overlaps
#: then shrink with the root of the number of columns.
FEW_COLUMNS = 4

#: A group of fewer rows than this is strays, unless the usual row's group is hardly larger.
FEWEST_ROWS = 5

#: Among many rows chance makes larger clumps. So a group that is a mere `CLUMP_SHARE` of the usual
#: one needs this many times the root of the number of rows, up to this many.
CHANCE_ROWS, MOST_CHANCE_ROWS = 0.25, 20

#: A group under this share of the rows is also strays if it is diffuse: if its entropy is above
#: the others' by this many nats, and this many a column.
DIFFUSE_SHARE, DIFFUSE_NATS, DIFFUSE_NATS_A_COLUMN = 0.02, 1.0, 0.4

#: All this is measured on about so many rows, and on at least so many from each table.
MOST_ROWS, ROWS_A_TABLE = 4000, 40

#: Draws are compared on so many rows.
COMPARED_ROWS = 1000


@dataclass(frozen=True)
class Grouping:
    """For each table of a draw, its group. The clusters come first, and then groups of strays."""

    groups: Indices
    n_clusters: int
    likeliest: Indices  #: the likeliest group of each row that draws are compared on

    @property
    def entropy(self) -> float:
        """Of a row's cluster, in nats. Strays add nothing."""
        shares = np.bincount(self.likeliest)[: self.n_clusters] / len(self.likeliest)
        return float(special.entr(shares / shares.sum()).sum() * shares.sum())


def _sample(part: Part, draw: Draw) -> tuple[Indices, Flags]:
    """Some rows, the compared ones first, and which of them speak for their tables.

    A row with gaps may fit two tables that its missing numbers would tell apart, so those with more
    gaps than is usual at their table are passed over.
    """
    each, speakers = max(MOST_ROWS // len(draw.sizes), ROWS_A_TABLE), []
    for members in members_of(draw.labels)[1:]:
        head = members[: 2 * each]
        if np.isnan(cells := part.families[0].rows[head]).any():
            gaps = np.isnan(cells).sum(axis=1)
            head = head[gaps <= np.median(gaps)]
        speakers.append(head[:each])
    rows = np.union1d(np.arange(min(len(draw.labels), COMPARED_ROWS)), np.concatenate(speakers))
    return rows, np.isin(rows, np.concatenate(speakers))


def _set_aside(part: Part, draw: Draw, rows: Indices, shares: Floats) -> list[Floats]:
    """The tables' shares of the rows without each of the most telling categories in turn."""
    group, weights = part.groups[-1], draw.weights[1:]
    if not isinstance(group, Categories) or len(part.groups) < 2:
        return []
    chances = group.split(draw.summaries[-1])
    information = [weights @ special.rel_entr(c, weights @ c).sum(axis=1) for c in chances]
    found = []
    for j in np.argsort(information)[::-1][
        : np.clip(ASIDE_TABLES // len(weights), 1, MOST_SET_ASIDE)
    ]:
        codes = part.families[-1].rows[rows, j]
        without = shares / np.where(codes < 0, 1, chances[j][:, codes])
        found.append(without / without.sum(axis=0))
    return found


def _shuffled(draw: Draw, other: Draw, rows: Indices, rates: Floats) -> Floats:
    """For each pair of tables, the overlap of their rows at the tables of another draw."""
    k, width = len(rates), len(other.sizes)
    pairs = (draw.labels[rows].astype(np.intp) - 1) * width + other.labels[rows]
    counts = np.bincount(pairs, minlength=k * width).reshape(k, width) / rates[:, None]
    return np.asarray(counts / np.maximum(counts.sum(axis=0), 1) @ counts.T)


@dataclass(frozen=True)
class _Contacts:
    """What is known of groups and of their pairs. All are sums over rows, so a union's are too."""

    sizes: Floats
    log_densities: Floats
    between: Floats  #: the overlap, with each row weighted by its log density
    overlaps: Floats  #: with all columns, and then with each category set aside
    shuffled: Floats  #: at the tables of each other draw
    n_rows: int
    n_columns: int
    numeric_share: float

    def unite(self, kept: int, gone: int) -> None:
        for singles in (self.sizes, self.log_densities):
            singles[kept] += singles[gone]
        for pairs in (self.between, self.overlaps, self.shuffled):
            pairs[..., kept, :] += pairs[..., gone, :]
            pairs[..., kept] += pairs[..., gone]
            pairs[..., gone, :] = pairs[..., gone] = 0

    def urges(self, ones: slice) -> Floats:
        """For each of these groups and each other, a number that is above 1 if they should join."""
        sizes, means = self.sizes, self.log_densities / self.sizes
        smaller, larger = np.minimum.outer(sizes[ones], sizes), np.maximum.outer(sizes[ones], sizes)
        overlap, aside = self.overlaps[0, ones] / smaller, self.overlaps[:, ones].max(0) / smaller
        shuffled = np.sort(self.shuffled[:, ones], axis=0)[(len(self.shuffled) - 1) // 2] / smaller
        between = self.between[ones] / (overlap * smaller + 1e-300)
        depth = (np.minimum.outer(means[ones], means) - between).clip(-MOST_DEPTH, MOST_DEPTH)
        share = 2 * np.sqrt(smaller * larger) / self.n_rows
        reluctance = (1 + SMALL / smaller) * np.maximum(share, LEAST_SHARE) ** SHARE_POWER
        reluctance *= math.sqrt(min(self.n_columns / FEW_COLUMNS, 1))
        are_last = smaller + larger > (1 - CLUMP_SHARE) * self.n_rows
        last = np.where(are_last & (self.numeric_share < 1), LAST_CLASSES, 1)
        weight = DEPTH_WEIGHT * self.numeric_share
        reasons = [
            overlap * np.exp(-weight * depth) / OVERLAP / reluctance / last,
            shuffled / SHUFFLED_OVERLAP / reluctance / last,
            (smaller < CLUMP_SHARE * larger) * overlap / CLUMP_OVERLAP,
            (aside > ASIDE_GAIN * overlap) * aside / ASIDE_OVERLAP / last,
        ]
        places = np.arange(len(sizes))
        return np.where(places[ones, None] == places, 0, np.max(reasons, axis=0))


def _join(contacts: _Contacts) -> Indices:
    """Each table's group."""
    groups, urges = np.arange(len(contacts.sizes)), contacts.urges(slice(None))
    while urges.max() > 1:
        kept, gone = divmod(int(urges.argmax()), len(groups))
        contacts.unite(kept, gone)
        urges[gone] = urges[:, gone] = 0
        urges[kept] = urges[:, kept] = contacts.urges(slice(kept, kept + 1))[0]
        groups[groups == gone] = kept
    return np.unique(groups, return_inverse=True)[1]


def _are_strays(sizes: Floats, log_densities: Floats, n_columns: int, merge: bool) -> Flags:
    n = sizes.sum()
    usual = sizes @ sizes / n
    strays = sizes < min(FEWEST_ROWS, math.sqrt(n) / 2, usual / 2)
    if merge:
        entropies = np.log(sizes / n) - log_densities / sizes
        excess = entropies - sizes @ entropies / n
        diffuse = excess > DIFFUSE_NATS + DIFFUSE_NATS_A_COLUMN * n_columns
        strays |= diffuse & (sizes < min(DIFFUSE_SHARE * n, usual / 2))
        strays |= sizes < min(CHANCE_ROWS * math.sqrt(n), MOST_CHANCE_ROWS, CLUMP_SHARE * usual)
    return np.asarray(strays)


def group(part: Part, draw: Draw, others: Sequence[Draw], merge: bool) -> Grouping:
    """The clusters of a draw, in the light of some other draws. Unmerged, each table is one."""
    rows, speak = _sample(part, draw)
    scores = np.log(draw.weights[1:, None]) + np.zeros(len(rows))
    for columns, family, summaries in zip(part.groups, part.families, draw.summaries, strict=True):
        columns.add_log_density(summaries, family.rows[rows], scores)
    log_density, all_shares = normalise(scores)[speak], scores
    rows, shares = rows[speak], all_shares[:, speak].clip(1e-100)
    tables, sizes = draw.labels[rows] - 1, draw.sizes[1:].astype(float)
    rates = np.bincount(tables) / sizes
    log_densities = np.bincount(tables, log_density) / rates

    groups, n_columns = np.arange(len(sizes)), sum(family.rows.shape[1] for family in part.families)
    if merge and len(sizes) > 1:
        # A row stands for as many as its chance of being in the sample says, at whichever table.
        stands_for, aside = 1 / (rates @ shares), _set_aside(part, draw, rows, shares)
        n_categories = sum(len(g.levels) for g in part.groups if isinstance(g, Categories))
        contacts = _Contacts(
            sizes.copy(),
            log_densities.copy(),
            shares * (stands_for * log_density) @ shares.T,
            np.array([each * stands_for @ each.T for each in [shares, *aside]]),
            np.array([_shuffled(draw, other, rows, rates) for other in others or [draw]]),
            n_rows=len(draw.labels),
            n_columns=n_columns,
            numeric_share=1 - n_categories / n_columns,
        )
        groups = _join(contacts)

    likeliest = np.array([all_shares[held].sum(axis=0) for held in members_of(groups)]).argmax(0)
    totals = np.array([np.bincount(groups, each) for each in (sizes, log_densities)], float)
    strays = _are_strays(totals[0], totals[1], n_columns, merge)
    strays |= np.bincount(likeliest, minlength=len(strays)) == 0
    strays[np.bincount(likeliest).argmax()] &= ~strays.all()
    rank = np.argsort(np.argsort(strays, kind="stable"))
    return Grouping(
        np.r_[len(rank), rank[groups]], int((~strays).sum()), rank[likeliest[:COMPARED_ROWS]]
    )
