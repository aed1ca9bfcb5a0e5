"""A fit after its columns are read: prepare them, sample the seating, group tables into clusters,
and sum up. Each stage has its own file, and none reaches back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from crp._chains import Monitor, Runner
from crp.mixture import _consensus, _merging, _sampling, _summary
from crp.mixture._chain import Chain, Position
from crp.mixture._components import Components
from crp.mixture._merging import Grouping
from crp.mixture._part import Part
from crp.mixture._posterior import Posterior, Tables
from crp.mixture._preparing import Prepared
from crp.mixture._sampling import TRIAL_EFFORT, Draw, Sampler
from crp.mixture._types import Floats, Indices, Labels

#: Several short chains see more modes than one long one. There are 8 for a load (see `Sampler`) of
#: up to the first number, 2 for more rows than the second, and otherwise 4.
LIGHT_LOAD, MANY_ROWS = 5_000, 50_000

#: Chains get their own noise on the rows for as long as the copies take no more cells than this.
RENEWED_CELLS = 2**19

#: About so many draws are kept, or fewer where they would take more than so many bytes, or have
#: more than so many tables in all.
DRAWS, DRAW_BYTES, DRAW_TABLES = 48, 2**26, 1500

#: Of those, so many make the density. More would slow it and gain next to nothing.
SCORING_DRAWS = 8

#: Left to itself, a fit doubles its run up to so many times while the chains disagree.
DOUBLINGS = 1

#: Each view of the numbers is tried with so many chains of so many iterations.
TRIAL_CHAINS, TRIAL_ITERATIONS = 2, 12

#: Components hide what lies across them, so their clusters must say this many nats more about a row
#: than those of all the columns do.
COMPONENTS_MARGIN = 0.25

#: Up to so many views get a whole run, if their trials promise this many nats more than the best.
MOST_FINALISTS, SLIGHT_WORTH = 3, 0.05


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, checked. None leaves a number to the size of the data."""

    concentration: float  #: where it starts, if it is learned
    discount: float
    learn_concentration: bool
    merge: bool
    n_chains: int | None
    n_iter: int | None
    effort: float = 1  #: see `Sampler`


@dataclass(frozen=True)
class _Run:
    part: Part
    draws: list[Draw]  #: chain after chain
    groupings: list[Grouping]
    scoring: list[int]  #: the draws that make the density
    central: int
    r_hat: float
    n_iter: int


@dataclass(frozen=True)
class Fit:
    posterior: Posterior
    labels: Indices
    outlier_scores: Floats
    n_clusters_posterior: Floats
    n_tables: int
    concentration: float
    r_hat: float
    n_iter: int


def _warm_up(start: tuple[Sampler, Position], monitor: Monitor) -> Position:
    sampler, position = start
    return sampler.warm_up(position, monitor)


def _walk(
    plan: tuple[int, int, int], start: tuple[Sampler, Position], monitor: Monitor
) -> tuple[Position, list[Draw]]:
    sampler, position = start
    return sampler.walk(*plan, position, monitor)


def _run(
    part: Part, settings: Settings, points: Indices | None, runner: Runner, rng: np.random.Generator
) -> _Run:
    """Run the chains until they agree on the clusters, or their time is up."""
    merge = settings.merge and points is None
    sampler = Sampler(part.families, settings.learn_concentration, merge, points, settings.effort)
    n_rows, cells = sampler.n_rows, part.families[0].rows.size
    n_chains = settings.n_chains or (
        2 if n_rows > MANY_ROWS else 8 if sampler.load(n_rows) <= LIGHT_LOAD else 4
    )
    samplers = [
        replace(sampler, families=part.renewed(rng)) if 0 < i * cells <= RENEWED_CELLS else sampler
        for i in range(n_chains)
    ]
    starts = [_sampling.start(settings.concentration, settings.discount, rng) for _ in samplers]
    positions = runner.run(_warm_up, zip(samplers, starts, strict=True), len(sampler.stages()))

    tables = max(int(p.labels.max()) for p in positions if p.labels is not None)
    iterations, n_iter = settings.n_iter or sampler.affordable(n_rows, tables), 0
    n_scoring = 1 if n_rows > MANY_ROWS else -(-SCORING_DRAWS // n_chains)
    for doubling in range(DOUBLINGS + 1):
        each = n_rows + 8 * tables * sampler.cost
        wanted = min(DRAWS, DRAW_BYTES // each, DRAW_TABLES // tables)
        n_draws = min(iterations, max(wanted // n_chains, 4))
        walk = partial(_walk, (iterations, n_draws, min(n_scoring, n_draws)))
        legs = runner.run(walk, zip(samplers, positions, strict=True), iterations)
        positions, draws = [end for end, _ in legs], [draw for _, kept in legs for draw in kept]
        n_iter += iterations

        scoring = [i for i, draw in enumerate(draws) if draw.losses is not None][:SCORING_DRAWS]
        groupings = [
            _merging.group(part, draw, [draws[j] for j in scoring if j != i], merge)
            for i, draw in enumerate(draws)
        ]
        distances = _consensus.distances(groupings)
        r_hat = _consensus.r_hat(distances, n_chains)
        if r_hat <= _consensus.AGREEMENT or settings.n_iter or doubling == DOUBLINGS:
            break
        iterations *= 2
    central = _consensus.central(groupings, distances)
    return _Run(part, draws, groupings, scoring, central, r_hat, n_iter)


def _clearest(
    prepared: Prepared, settings: Settings, runner: Runner, rng: np.random.Generator
) -> _Run:
    """The run in the view whose clusters say the most about a row. Too few components blur groups,
    and in too many no group can pay for a table, so both errors show as fewer clusters."""
    run = partial(_run, points=prepared.points, runner=runner, rng=rng)
    if len(prepared.views) == 1:
        return run(prepared.views[0], settings)
    trial = replace(settings, n_chains=TRIAL_CHAINS, n_iter=TRIAL_ITERATIONS, effort=TRIAL_EFFORT)
    trials = sorted((run(view, trial) for view in prepared.views), key=_worth, reverse=True)
    best = run(trials[0].part, settings)
    # A short chain may not yet have shed the many tables of its start.
    for other in trials[1:MOST_FINALISTS]:
        if _worth(other) > _worth(best) + SLIGHT_WORTH:
            best = max(best, run(other.part, settings), key=_worth)
    return best


def _worth(run: _Run) -> float:
    entropy = float(np.mean([grouping.entropy for grouping in run.groupings]))
    return entropy - COMPONENTS_MARGIN * isinstance(run.part.groups[0], Components)


def _background(part: Part, monitor: Monitor, rng: np.random.Generator) -> Tables:
    """One table for the columns that have no say."""
    summaries = []
    if part.families:
        chain = Chain(part.families, _sampling.start(1, 0, rng), monitor)
        chain.seat(np.ones(len(chain.labels), np.int32))
        chain.guess()
        chain.run(8, sweep=False)
        summaries = chain.summaries()
    return Tables(np.ones(1), summaries, np.ones((1, 1)))


def _tables(run: _Run, index: int) -> Tables:
    draw, reference = run.draws[index], (run.draws[run.central], run.groupings[run.central])
    pairs = zip(run.part.groups, draw.summaries, strict=True)
    summaries = [np.vstack([group.unseen(), lines]) for group, lines in pairs]
    return Tables(draw.weights, summaries, _consensus.votes(draw, run.groupings[index], *reference))


def _seatings(run: _Run, places: Indices) -> Labels:
    dtype = np.min_scalar_type(max(grouping.groups.max() for grouping in run.groupings))
    pairs = zip(run.draws, run.groupings, strict=True)
    return np.array(
        [grouping.groups.astype(dtype)[draw.labels[places]] for draw, grouping in pairs]
    )


def _sizes(posterior: Posterior, labels: Indices) -> Indices:
    return np.bincount(labels + 1, minlength=posterior.n_clusters + 1)[1:]


def _with_clusters(posterior: Posterior, clusters: Indices) -> Posterior:
    draws, voters = (
        [replace(tables, votes=tables.votes[clusters]) for tables in listed]
        for listed in (posterior.draws, posterior.voters)
    )
    return replace(posterior, draws=draws, voters=voters)


def _largest_first(posterior: Posterior, labels: Indices) -> tuple[Posterior, Indices]:
    ranking = np.argsort(-_sizes(posterior, labels), kind="stable")
    return _with_clusters(posterior, ranking), np.r_[np.argsort(ranking), -1][labels]


def fit(
    values: Floats, prepared: Prepared, settings: Settings, runner: Runner, rng: np.random.Generator
) -> Fit:
    run = _clearest(prepared, settings, runner, rng)
    part, draws = run.part, [_tables(run, i) for i in run.scoring]
    posterior = Posterior(
        part.groups,
        draws,
        draws,
        prepared.background.groups,
        _background(prepared.background, runner.monitor, rng),
        prepared.relations,
        _summary.bounds(values, part.groups),
        _seatings(run, prepared.places),
    )
    labels, oddness = _summary.label(
        posterior, values, [run.draws[i] for i in run.scoring], prepared.places
    )
    if not _sizes(posterior, labels).all():
        # The other draws outvoted a cluster everywhere, so the draw that found it decides alone.
        # Nor may a new table, under a huge concentration or discount, take all its rows.
        voter = _tables(run, run.central)
        weights = np.r_[voter.weights.min(), voter.weights[1:]]
        posterior = replace(posterior, voters=[replace(voter, weights=weights / weights.sum())])
        labels = posterior.labels(values)
    counts = np.array([grouping.n_clusters for grouping in run.groupings])
    while (used := _sizes(posterior, labels) > 0).any() and not used.all():
        # All the rows of some cluster are strays after all, so it is none in any draw.
        posterior, counts = _with_clusters(posterior, np.flatnonzero(used)), counts - sum(~used)
        labels = posterior.labels(values)
    return Fit(
        *_largest_first(posterior, labels),
        oddness,
        np.bincount(counts.clip(1)) / len(counts),
        len(run.draws[run.central].sizes) - 1,
        float(np.median([draw.concentration for draw in run.draws])),
        run.r_hat,
        run.n_iter,
    )
