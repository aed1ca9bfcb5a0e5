"""The model's laws from their definitions, with none of the code under test."""

import functools
import math

import numpy as np
from scipy import special, stats


def partitions(n):
    """Every partition of n rows, as labels in order of first appearance."""
    if n == 0:
        return [()]
    return [(*rest, k) for rest in partitions(n - 1) for k in range(len(set(rest)) + 1)]


def canonical(labels):
    seen = {}
    return tuple(seen.setdefault(label, len(seen)) for label in labels)


def log_predictive(row, others, prior, scale):
    """Student's t. `scale` is a matrix, or a vector for independent columns."""
    if scale.ndim == 1:
        return sum(
            log_predictive(row[[j]], others[:, [j]], prior, scale[[j], None])
            for j in range(len(row))
        )
    weight = prior.mean_rows + len(others)
    centre = others.sum(axis=0) / weight
    spread = scale + others.T @ others - weight * np.outer(centre, centre)
    df = prior.degrees + len(others) - len(row) + 1
    return stats.multivariate_t(centre, spread * (weight + 1) / (weight * df), df).logpdf(row)


def breadth_chances(prior):
    return {1: 1 - prior.broad_chance} | {4**i: prior.broad_chance / 10 for i in range(1, 11)}


def posterior(rows, prior, scale, concentration, discount):
    """Each partition's probability, by seating the rows one after another."""
    chances = breadth_chances(prior)

    @functools.cache
    def log_joints(members):
        """Of these rows and each breadth."""
        if not members:
            return np.log(list(chances.values()))
        *mates, last = members
        steps = [log_predictive(rows[last], rows[mates], prior, b * scale) for b in chances]
        return log_joints(tuple(mates)) + steps

    logs = {}
    for labels in partitions(len(rows)):
        tables = [tuple(np.flatnonzero(np.equal(labels, k))) for k in set(labels)]
        total = sum(np.logaddexp.reduce(log_joints(members)) for members in tables)
        for i, label in enumerate(labels):
            mates, opened = labels[:i].count(label), len(set(labels[:i]))
            weight = mates - discount if mates else concentration + discount * opened
            total += math.log(weight) if weight > 0 else -math.inf
        logs[labels] = total
    return dict(zip(logs, special.softmax(list(logs.values())), strict=True))


def simulate(labels, prior, scale, rng):
    """Rows for this seating, given the scale and breadth 1. The prior's degrees must be whole."""
    if scale.ndim == 1:
        return np.hstack([simulate(labels, prior, np.array([[s]]), rng) for s in scale])
    d = len(scale)
    rows, root = np.empty((len(labels), d)), np.linalg.cholesky(np.linalg.inv(scale))
    for label in set(labels.tolist()):
        factor = root @ rng.standard_normal((d, int(prior.degrees)))
        members = labels == label
        standard = rng.standard_normal((members.sum(), d))
        standard += rng.standard_normal(d) / math.sqrt(prior.mean_rows)
        rows[members] = standard @ np.linalg.inv(np.linalg.cholesky(factor @ factor.T))
    return rows
