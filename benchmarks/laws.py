"""The exact laws, beside the textbook formulas written in NumPy and SciPy."""

from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, gammaln, polygamma

from benchmarks.harness import ALLOWANCE, Report, duration, peak_memory, race
from crp import laws


def processes(*pairs):
    return [{"concentration": c, "discount": d} for c, d in pairs]


BUFFETS = processes((0.01, 0.0), (30.0, 0.25), (1e7, 0.95))
PROCESSES = BUFFETS + processes((500.0, -0.5))


def log_rising(x, n):
    return gammaln(x + n) - gammaln(x)


def is_zero(discount):
    return type(discount) is float and discount == 0


def plain_tables(n, concentration, discount):
    c, d = concentration, discount
    if is_zero(d):
        return c * (digamma(c + n) - digamma(c))
    return c / d * np.expm1(log_rising(c + d, n) - log_rising(c, n))


def plain_variance(n, concentration, discount):
    c, d = concentration, discount
    if is_zero(d):
        return plain_tables(n, c, d) + c * c * (polygamma(1, c + n) - polygamma(1, c))
    below = log_rising(c, n)
    once, twice = np.exp(log_rising(c + d, n) - below), np.exp(log_rising(c + 2 * d, n) - below)
    return (c * (c + d) * twice - c * d * once - (c * once) ** 2) / d**2


def plain_spectrum(n, m, concentration, discount):
    c, d = concentration, discount
    ways = gammaln(n + 1) - gammaln(m + 1) - gammaln(n - m + 1)
    return np.exp(
        ways + log_rising(1 - d, m - 1) + log_rising(c + d, n - m) - log_rising(c + 1, n - 1)
    )


def plain_log_prob(sizes, concentration, discount):
    c, d = concentration, discount
    with np.errstate(invalid="ignore", divide="ignore"):
        openings = np.log(c + d * np.arange(1, len(sizes))).sum()
    return openings + log_rising(1 - d, sizes - 1).sum() - log_rising(c + 1, sizes.sum() - 1)


def plain_log_probs(sizes, concentration, discount):
    """For arrays of parameters: the product over the openers is a rising factorial too."""
    c, d, openers = concentration, discount, len(sizes) - 1
    distinct, counts = np.unique(sizes, return_counts=True)
    joinings = log_rising(1 - np.expand_dims(d, -1), distinct - 1) @ counts
    if is_zero(d):
        openings = openers * np.log(c)
    else:
        openings = openers * np.log(d) + log_rising(c / d + 1, openers)
    return openings + joinings - log_rising(c + 1, sizes.sum() - 1)


def plain_pmf(n, concentration, discount):
    pmf = np.zeros(n + 1)
    pmf[1] = 1
    weights = np.maximum(concentration + discount * np.arange(n + 1), 0)
    for i in range(1, n):
        opening = pmf[: i + 1] * weights[: i + 1] / (concentration + i)
        pmf[: i + 1] -= opening
        pmf[1 : i + 2] += opening
    return pmf


def plain_concentration(tables, n, discount):
    def excess(concentration, mean):
        return plain_tables(n, concentration, discount) - mean

    means = tables if type(tables) is list else [tables]
    return [brentq(excess, 1 + abs(discount), 1e6, (mean,)) for mean in means]


def plain_buffet(Z, concentration, discount):
    c, d, n, tasters = concentration, discount, len(Z), Z.sum(axis=0)
    repeats = np.unique(np.packbits(Z, axis=0), axis=1, return_counts=True)[1]
    rates = (
        log_rising(1 - d, tasters - 1) + log_rising(c + d, n - tasters) - log_rising(c + 1, n - 1)
    )
    return rates.sum() - gammaln(repeats + 1).sum() - plain_tables(n, c, d)


def compare(report: Report, case: str, ours, plain, *arguments, settings=PROCESSES) -> None:
    """Report the setting of the parameters at which `ours` does worst."""
    times = []
    for setting in settings:
        jobs = (partial(job, *arguments, **setting) for job in (ours, plain))
        times.append((*race(*jobs, rounds=5), setting.values()))
    mine, theirs, worst = max(times, key=lambda row: row[0] / (row[1] + ALLOWANCE))
    shown = ", ".join("many" if np.ndim(value) else f"{value:g}" for value in worst)
    detail = f"{duration(mine)} against {duration(theirs)}" + f" at ({shown})" * bool(shown)
    report.at_most(case, mine / (theirs + ALLOWANCE), 1, detail)


def over_customers(report: Report) -> None:
    report.section("Laws: time over that of plain SciPy plus 10 µs, at the worst of four processes")
    for length in (0, 10, 10_000, 100_000):
        n = np.arange(1, length + 1) * 10 if length else 1000
        of = f"of {length:,} values" if length else "of a scalar"
        compare(report, f"expected_tables {of}", laws.expected_tables, plain_tables, n)
        compare(report, f"tables_variance {of}", laws.tables_variance, plain_variance, n)
        compare(
            report, f"expected_dishes {of}", laws.expected_dishes, plain_tables, n, settings=BUFFETS
        )
        spectra = laws.expected_spectrum, plain_spectrum
        compare(report, f"expected_spectrum {of} of m", *spectra, 10**7, n)
        compare(report, f"expected_spectrum {of} of n, for m = 2", *spectra, n, 2)
    rng = np.random.default_rng(0)
    for tables in (5, 500, 10_000, 1_000_000):
        sizes = rng.zipf(1.8, tables)
        compare(report, f"log_prob of {tables:,} tables", laws.log_prob, plain_log_prob, sizes)
    for n in (3, 300, 3000):
        compare(report, f"tables_pmf({n:,})", laws.tables_pmf, plain_pmf, n)
        compare(report, f"tables_logpmf({n:,})", laws.tables_logpmf, plain_pmf, n)
    for n in (5, 100, 1000):
        Z = rng.random((n, n)) < 0.1
        Z[0] = True
        case = f"buffet_log_prob of {n:,} by {n:,}"
        compare(report, case, laws.buffet_log_prob, plain_buffet, Z, settings=BUFFETS)
    discounts = [{"discount": discount} for discount in (0.0, 0.25, -0.5)]
    for tables in (400.0, *(np.linspace(400, 9000, length).tolist() for length in (100, 1000))):
        case, inverses = (
            f"concentration_for, {np.size(tables):,} at a time",
            (laws.concentration_for, plain_concentration),
        )
        compare(report, case, *inverses, tables, 10_000, settings=discounts)


def over_parameters(report: Report) -> None:
    report.section(
        "The same over an array of concentrations or of discounts, at the worst of three"
    )
    sizes = np.random.default_rng(0).zipf(1.8, 100)
    for length in (10, 1000, 10_000):
        concentrations, discounts = np.geomspace(0.01, 1e7, length), np.linspace(0.01, 0.95, length)
        settings = processes((concentrations, 0.0), (concentrations, 0.25), (30.0, discounts))
        for ours, plain, *arguments in [
            (laws.expected_tables, plain_tables, 5000),
            (laws.tables_variance, plain_variance, 5000),
            (laws.expected_spectrum, plain_spectrum, 5000, 3),
            (laws.log_prob, plain_log_probs, sizes),
        ]:
            case = f"{ours.__name__} at {length:,} pairs"
            compare(report, case, ours, plain, *arguments, settings=settings)


def long_pmfs(report: Report) -> None:
    report.section("The law of the number of tables")
    for n, discount, target in [(10**6, 0.0, 1), (10**5, 0.5, 2)]:
        (seconds,) = race(partial(laws.tables_pmf, n, discount=discount), rounds=3)
        report.at_most(f"tables_pmf({n:,}) at (1, {discount:g}), seconds", seconds, target)
    (seconds,) = race(partial(laws.tables_logpmf, 10**5, discount=0.5), rounds=3)
    report.at_most("tables_logpmf(100,000) at (1, 0.5), seconds", seconds, 2)
    peak = peak_memory("from crp import laws", "laws.tables_pmf(10**6, discount=0.25)")
    report.at_most("tables_pmf(1,000,000) at (1, 0.25), bytes a customer", peak / 10**6, 17)


def run(report: Report) -> None:
    over_customers(report)
    over_parameters(report)
    long_pmfs(report)
