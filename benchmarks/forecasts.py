"""``python -m benchmarks.forecasts`` scores the forecasts of new tables against the truth.

Each customer of a real data set is kept with chance 1 / fold, and the new tables among the rest
are forecast from those kept.
"""

import argparse
import subprocess
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

import crp
from benchmarks import spectra
from benchmarks.coverage import further_tables

FOLDS, FAR_FOLDS = (2, 5, 10, 50), (2, 10, 50, 1000, 100_000)
FEWEST_KEPT = 40

# The shares of a finite community's tables, up to a factor.
COMMUNITIES = {
    "Even": lambda rng, tables: np.ones(tables),
    "Broken stick": lambda rng, tables: rng.exponential(size=tables),
    "Lognormal, sigma 1": lambda rng, tables: rng.lognormal(0, 1, tables),
    "Lognormal, sigma 2": lambda rng, tables: rng.lognormal(0, 2, tables),
}


class Trial(NamedTuple):
    fold: int
    spectrum: np.ndarray
    m: int
    truth: int


def thinned(spectrum, share, rng):
    """The spectrum of the customers who are each kept with this chance."""
    many = spectrum[:, 1] > spectrum[:, 0]
    rows = [spectra.tally(rng.binomial(np.repeat(*spectrum[~many].T), share))]
    for size, count in spectrum[many]:
        kept = np.arange(size + 1)
        chances = stats.binom.pmf(kept, size, share)
        rows.append(np.column_stack([kept, rng.multinomial(count, chances / chances.sum())]))
    rows = np.concatenate(rows)
    rows = rows[(rows > 0).all(axis=1)]
    sizes, places = np.unique(rows[:, 0], return_inverse=True)
    return np.column_stack([sizes, np.bincount(places, rows[:, 1]).astype(np.int64)])


def subsamples(wholes, repeats, folds=FOLDS):
    rng = np.random.default_rng(0)
    for whole in wholes:
        for fold in np.repeat(folds, repeats).tolist():
            part = thinned(whole, 1 / fold, rng)
            if (n := int(part[:, 0] @ part[:, 1])) >= FEWEST_KEPT:
                m, new = whole[:, 0] @ whole[:, 1] - n, whole[:, 1].sum() - part[:, 1].sum()
                yield Trial(fold, part, int(m), int(new))


def from_communities(shares_of, samples):
    """50 to 10,000 tables, and from 0.2 to 30 customers for each."""
    rng = np.random.default_rng(0)
    for _ in range(samples):
        shares = shares_of(rng, int(10 ** rng.uniform(1.7, 4)))
        n = max(50, int(len(shares) * 10 ** rng.uniform(-0.7, 1.5)))
        sizes = rng.multinomial(n, shares := shares / shares.sum())
        for fold in FAR_FOLDS:
            new = np.count_nonzero(rng.multinomial(m := n * (fold - 1), shares)[sizes == 0])
            yield Trial(fold, spectra.tally(sizes[sizes > 0]), m, new)


def from_processes(samples):
    """100 to 100,000 customers, at concentrations from 1 to 1,000 and discounts up to 0.75."""
    rng = np.random.default_rng(0)
    for _ in range(samples):
        n, c, d = int(10 ** rng.uniform(2, 5)), 10 ** rng.uniform(0, 3), rng.integers(4) / 4
        sizes = crp.table_sizes(n, concentration=c, discount=d, rng=rng)
        for fold in FAR_FOLDS:
            m = n * (fold - 1)
            yield Trial(fold, spectra.tally(sizes), m, further_tables(sizes, m, c, d, rng))


def by_crp(trial, forecast="rare"):
    # Data that were published without their rare tables are scored like any others.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fit = crp.fit(spectrum=trial.spectrum, forecast=forecast)
    return fit.new_tables(trial.m), *fit.new_tables_interval(trial.m)


def by_chao(trial):
    """The extrapolation of Chao and others (2014), towards Chao's lower bound."""
    n, counts = trial.spectrum[:, 0] @ trial.spectrum[:, 1], dict(trial.spectrum.tolist())
    f1, f2 = counts.get(1, 0), counts.get(2, 0)
    unseen = (n - 1) / n * (f1**2 / (2 * f2) if f2 else f1 * (f1 - 1) / 2)
    new = unseen and unseen * -np.expm1(trial.m * np.log1p(-f1 / (n * unseen + f1)))
    return new, np.nan, np.nan


def by_good_toulmin(trial):
    """Good and Toulmin's series, with the binomial smoothing of Orlitsky, Suresh and Wu (2016)."""
    sizes, counts = trial.spectrum.T
    t = trial.m / (n := float(sizes @ counts))
    if t <= 1:
        return max(-((-t) ** sizes) @ counts, 0), np.nan, np.nan
    terms = np.ceil(np.log(n * t**2 / (t - 1)) / np.log(3) / 2)
    sizes, counts = sizes[sizes <= terms], counts[sizes <= terms]
    weights = -((-t) ** sizes) * stats.binom.sf(sizes - 1, terms, 2 / (t + 2))
    return max(weights @ counts, 0), np.nan, np.nan


METHODS = {
    "crp": by_crp,
    'crp, `forecast="process"`': partial(by_crp, forecast="process"),
    "Chao's extrapolation": by_chao,
    "Smoothed Good-Toulmin": by_good_toulmin,
}


def by_r(trials, rscript):
    """The packages' own forecasts. A failure counts as a miss, and is left out of the medians."""
    lines = "".join(" ".join(map(str, [t.m, *t.spectrum.T.flat])) + "\n" for t in trials)
    script = Path(__file__).with_suffix(".R")
    output = subprocess.check_output([rscript, script], input=lines, text=True)
    found = np.genfromtxt(output.splitlines()).clip(0)
    return {"iNEXT": found[:, :3], "preseqR": found[:, 3:]}


def score(name, trials, forecasts):
    folds, truths = np.array([(trial.fold, trial.truth) for trial in trials]).T
    point, low, high = np.array(forecasts, float).T
    holds = 100 * ((low.round() <= truths) & (truths <= high.round()))

    def by_fold(summary, values):
        figures = (summary(values[folds == fold]) for fold in np.unique(folds))
        return ", ".join(f"{x:.1f}" if x < 10 else f"{x:,.0f}" for x in figures)

    cells = [name, by_fold(np.nanmedian, 100 * abs(point - truths) / truths.clip(1)), "", "", ""]
    if not np.isnan(low).all():
        ratios = by_fold(np.nanmedian, high / low.clip(1))
        cells[2:] = by_fold(np.mean, holds), f"{holds.mean():.1f}", ratios
    print("|", " | ".join(cells), "|", flush=True)


def heading(title, trials):
    folds = ", ".join(f"{fold:,}" for fold in sorted({trial.fold for trial in trials}))
    print(f"\n{title}: {len(trials):,} forecasts, at {folds} times the sample\n")
    print("| | Median error, % | Interval holds, % | Overall, % | Upper over lower end |")
    print("|---" * 5 + "|")


def on_real_data(title, wholes, repeats, rscript):
    trials = list(subsamples(wholes, repeats))
    heading(f"{title}, {len(wholes)} data sets", trials)
    for name, method in METHODS.items():
        score(name, trials, list(map(method, trials)))
    for name, forecasts in (by_r(trials, rscript) if rscript else {}).items():
        score(name, trials, forecasts)
    if far := list(subsamples(wholes, repeats, folds=[500])):
        heading("The largest of them", far)
        score("crp", far, list(map(by_crp, far)))


def on_simulations(samples):
    kinds = {"Pitman-Yor": list(from_processes(samples))}
    kinds |= {name: list(from_communities(of, samples)) for name, of in COMMUNITIES.items()}
    heading("Each simulation", kinds["Pitman-Yor"])
    for name, trials in kinds.items():
        score(name, trials, list(map(by_crp, trials)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.forecasts", description=__doc__)
    parser.add_argument("--folder", help="read its spectra.csv (name, size, count) instead")
    parser.add_argument("--rscript", help="an Rscript that has iNEXT and preseqR, to score them")
    parser.add_argument("--repeats", type=int, default=5, help="subsamples at each fold")
    parser.add_argument("--simulate", type=int, metavar="N", help="N samples of each kind instead")
    options = parser.parse_args()
    settings = options.repeats, options.rscript
    if options.simulate:
        on_simulations(options.simulate)
    elif options.folder:
        wholes = list(spectra.from_folder(options.folder).values())
        on_real_data("Every third by name, to set aside", wholes[2::3], *settings)
        del wholes[2::3]
        on_real_data("The others", wholes, *settings)
    else:
        on_real_data("Packaged", list(spectra.packaged().values()), *settings)


if __name__ == "__main__":
    main()
