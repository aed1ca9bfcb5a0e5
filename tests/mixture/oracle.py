"""The model's laws from their definitions, with none of the code under test."""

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


def posterior(rows, prior, scale, concentration, discount):
    """Each partition's probability, by seating the rows one after another."""
    known, logs = {}, {}
    for labels in partitions(len(rows)):
        total = 0.0
        for i, label in enumerate(labels):
            mates = tuple(j for j in range(i) if labels[j] == label)
            opened = len(set(labels[:i]))
            weight = len(mates) - discount if mates else concentration + discount * opened
            if (i, mates) not in known:
                known[i, mates] = log_predictive(rows[i], rows[list(mates)], prior, scale)
            total += known[i, mates] + (math.log(weight) if weight > 0 else -math.inf)
        logs[labels] = total
    return dict(zip(logs, special.softmax(list(logs.values())), strict=True))


def simulate(labels, prior, scale, rng):
    """Rows for this seating, given the prior's scale. The prior's degrees must be whole."""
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
