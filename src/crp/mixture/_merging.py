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
from crp.mixture._preparing import Part
from crp.mixture._sampling import Draw
from crp.mixture._types import Floats, Indices, members_of

#: The overlap of two groups is the sum over rows of P(one) P(other), over the smaller one's size.
#: Equal Gaussians 3 standard deviations apart have 0.1. Groups join above this.
OVERLAP = 0.09

#: Each nat by which the rows between them are denser than the thinner group's own, up to
#: `MOST_DEPTH`, counts as this many nats of overlap; a valley counts against it in the same way.
DEPTH_WEIGHT, MOST_DEPTH = 0.7, 1.5

#: Groups also join above this overlap at the tables of other draws, which cut one group elsewhere.
SHUFFLED_OVERLAP = 0.15

#: A group of this many rows needs twice those overlaps. Few rows seldom earn a table of their own
#: for a mere flaw in shape.
SMALL = 50

#: A group under this share of its neighbour's size is a clump in its tail, from this overlap on.
CLUMP_SHARE, CLUMP_OVERLAP = 0.1, 0.03

#: One category, such as sex, does not make clusters: groups join if setting it aside multiplies
#: their overlap by this, and takes it above this. So many of the most telling ones are tried.
ASIDE_GAIN, ASIDE_OVERLAP, MOST_SET_ASIDE = 3, 0.08, 8

#: A group is stray rows if it has fewer than this many, or under this share and is diffuse: its
#: entropy is above the clusters' by this many nats, and this many a column.
FEWEST_ROWS, DIFFUSE_SHARE, DIFFUSE_NATS, DIFFUSE_NATS_A_COLUMN = 5, 0.02, 1.0, 0.4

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


def _sample(draw: Draw) -> tuple[Indices, Floats]:
    """Some rows, the compared ones first, and for each table the share of its rows among them."""
    n, each = len(draw.labels), max(MOST_ROWS // len(draw.sizes), ROWS_A_TABLE)
    rows = np.arange(min(n, COMPARED_ROWS))
    if n > len(rows):
        rows = np.union1d(rows, np.concatenate([m[:each] for m in members_of(draw.labels)]))
    return rows, np.bincount(draw.labels[rows])[1:] / draw.sizes[1:]


def _set_aside(part: Part, draw: Draw, rows: Indices, shares: Floats) -> list[Floats]:
    """The tables' shares of the rows without each of the most telling categories in turn."""
    group, weights = part.groups[-1], draw.weights[1:]
    if not isinstance(group, Categories) or len(part.groups) + len(group.variables) < 3:
        return []
    chances = group.split(draw.summaries[-1])
    information = [weights @ special.rel_entr(c, weights @ c).sum(axis=1) for c in chances]
    found = []
    for j in np.argsort(information)[::-1][:MOST_SET_ASIDE]:
        codes = part.families[-1].rows[rows, j]
        without = shares / np.where(codes < 0, 1, chances[j][:, codes])
        found.append(without / without.sum(axis=0))
    return found


def _shuffled(draw: Draw, others: Sequence[Draw], rows: Indices, rates: Floats) -> Floats:
    """For each pair of tables, the overlap of their rows at the tables of other draws."""
    k, tables = len(rates), draw.labels[rows].astype(np.intp) - 1
    total = np.zeros((k, k))
    for other in others:
        width = len(other.sizes)
        counts = np.bincount(tables * width + other.labels[rows], minlength=k * width)
        counts = counts.reshape(k, width) / rates[:, None]
        total += counts / np.maximum(counts.sum(axis=0), 1) @ counts.T
    return total / max(len(others), 1)


def _urges(pairs: Floats, sizes: Floats, log_densities: Floats) -> Floats:
    """For each pair of groups, a number that is above 1 if they should join."""
    smaller, larger = np.minimum.outer(sizes, sizes), np.maximum.outer(sizes, sizes)
    between, shuffled, overlap, *aside = pairs / smaller
    means = log_densities / sizes
    depth = np.minimum.outer(means, means) - between / (overlap + 1e-300)
    weighted = overlap * np.exp(-DEPTH_WEIGHT * depth.clip(-MOST_DEPTH, MOST_DEPTH))
    urges = np.maximum(weighted / OVERLAP, shuffled / SHUFFLED_OVERLAP) / (1 + SMALL / smaller)
    urges = np.maximum(urges, (smaller < CLUMP_SHARE * larger) * overlap / CLUMP_OVERLAP)
    if aside:
        most = np.max(aside, axis=0)
        urges = np.maximum(urges, (most > ASIDE_GAIN * overlap) * most / ASIDE_OVERLAP)
    np.fill_diagonal(urges, 0)
    return np.asarray(urges)


def _join(pairs: Floats, sizes: Floats, log_densities: Floats) -> Indices:
    """Each table's group. All three measures are sums over rows, so a union's are sums too."""
    groups, singles = np.arange(len(sizes)), np.array([sizes, log_densities])
    while (urges := _urges(pairs, *singles)).max() > 1:
        kept, gone = sorted(np.unravel_index(urges.argmax(), urges.shape))
        singles[:, kept] += singles[:, gone]
        pairs[:, kept] += pairs[:, gone]
        pairs[:, :, kept] += pairs[:, :, gone]
        singles, pairs = np.delete(singles, gone, 1), np.delete(np.delete(pairs, gone, 1), gone, 2)
        groups[groups == gone] = kept
        groups -= groups > gone
    return groups


def _are_strays(sizes: Floats, log_densities: Floats, n_columns: int) -> Indices:
    n = sizes.sum()
    entropies = np.log(sizes / n) - log_densities / sizes
    excess = entropies - sizes @ entropies / n
    diffuse = excess > DIFFUSE_NATS + DIFFUSE_NATS_A_COLUMN * n_columns
    strays = (sizes < min(FEWEST_ROWS, math.sqrt(n) / 2)) | (diffuse & (sizes < DIFFUSE_SHARE * n))
    strays[sizes.argmax()] = False
    return np.asarray(strays)


def group(part: Part, draw: Draw, others: Sequence[Draw], merge: bool) -> Grouping:
    rows, rates = _sample(draw)
    scores = np.log(draw.weights[1:, None]) + np.zeros(len(rows))
    for columns, family, summaries in zip(part.groups, part.families, draw.summaries, strict=True):
        columns.add_log_density(summaries, family.rows[rows], scores)
    log_density = special.logsumexp(scores, axis=0)
    shares = np.exp((scores - log_density).clip(-200))
    tables, sizes = draw.labels[rows] - 1, draw.sizes[1:].astype(float)
    log_densities = np.bincount(tables, log_density) / rates

    groups = np.arange(len(sizes))
    if merge and len(sizes) > 1:
        # A row stands for as many as its chance of being in the sample says, at whichever table.
        stands_for = 1 / (rates @ shares)
        overlaps = [s * stands_for @ s.T for s in [shares, *_set_aside(part, draw, rows, shares)]]
        between = shares * (stands_for * log_density) @ shares.T
        pairs = np.array([between, _shuffled(draw, others, rows, rates), *overlaps])
        groups = _join(pairs, sizes, log_densities)

    likeliest = (np.eye(groups.max() + 1)[groups].T @ shares).argmax(axis=0)
    n_columns = sum(family.rows.shape[1] for family in part.families)
    strays = _are_strays(np.bincount(groups, sizes), np.bincount(groups, log_densities), n_columns)
    strays |= np.bincount(likeliest, minlength=len(strays)) == 0
    strays[np.bincount(likeliest).argmax()] &= ~strays.all()
    rank = np.argsort(np.argsort(strays, kind="stable"))
    return Grouping(
        np.r_[len(rank), rank[groups]], int((~strays).sum()), rank[likeliest[:COMPARED_ROWS]]
    )
