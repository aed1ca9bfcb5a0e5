"""The exact laws and the fit, beside the textbook formulas written in NumPy and SciPy."""

from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, gammaln, polygamma

from benchmarks.harness import Report, duration, peak_memory, race
from crp import laws

# What a call may cost beyond the plain way, which checks nothing.
ALLOWANCE = 10e-6

PROCESSES = [(0.01, 0.0), (30.0, 0.25), (1e7, 0.95), (500.0, -0.5)]


def log_rising(x, n):
    return gammaln(x + n) - gammaln(x)


def plain_tables(n, concentration, discount):
    c, d = concentration, discount
    if d == 0:
        return c * (digamma(c + n) - digamma(c))
    return c / d * np.expm1(log_rising(c + d, n) - log_rising(c, n))


def plain_variance(n, concentration, discount):
    c, d = concentration, discount
    if d == 0:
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
    return brentq(lambda c: plain_tables(n, c, discount) - tables, 1 + abs(discount), 1e6)


def plain_buffet(Z, concentration, discount):
    c, d, n, tasters = concentration, discount, len(Z), Z.sum(axis=0)
    repeats = np.unique(np.packbits(Z, axis=0), axis=1, return_counts=True)[1]
    rates = (
        log_rising(1 - d, tasters - 1) + log_rising(c + d, n - tasters) - log_rising(c + 1, n - 1)
    )
    return rates.sum() - gammaln(repeats + 1).sum() - plain_tables(n, c, d)


def compare(report: Report, case: str, ours, plain, *arguments, processes=PROCESSES) -> None:
    """Report the parameters on which `ours` does worst."""
    times = []
    for c, d in processes:
        jobs = (partial(job, *arguments, concentration=c, discount=d) for job in (ours, plain))
        times.append((*race(*jobs, rounds=5), c, d))
    mine, theirs, c, d = max(times, key=lambda row: row[0] / (row[1] + ALLOWANCE))
    detail = f"{duration(mine)} against {duration(theirs)} at ({c:g}, {d:g})"
    report.at_most(case, mine / (theirs + ALLOWANCE), 1, detail)


def formulas(report: Report) -> None:
    report.section("Laws: time over that of plain SciPy plus 10 µs, at the worst of four processes")
    rng = np.random.default_rng(0)
    for length in (0, 10, 10_000, 100_000):
        n = np.arange(1, length + 1) * 10 if length else 1000
        of = f"of {length:,} values" if length else "of a scalar"
        compare(report, f"expected_tables {of}", laws.expected_tables, plain_tables, n)
        compare(report, f"tables_variance {of}", laws.tables_variance, plain_variance, n)
        compare(
            report,
            f"expected_dishes {of}",
            laws.expected_dishes,
            plain_tables,
            n,
            processes=PROCESSES[:3],
        )
        compare(report, f"expected_spectrum {of}", laws.expected_spectrum, plain_spectrum, 10**7, n)
    concentrations = np.geomspace(0.1, 1e5, 10_000)
    ours, plain = race(
        partial(laws.expected_tables, 5000, concentration=concentrations, discount=0.25),
        partial(plain_tables, 5000, concentrations, 0.25),
    )
    detail = f"{duration(ours)} against {duration(plain)}"
    report.at_most(
        "expected_tables at 10,000 concentrations", ours / (plain + ALLOWANCE), 1, detail
    )
    for tables in (5, 500, 10_000, 1_000_000):
        sizes = rng.zipf(1.8, tables)
        compare(report, f"log_prob of {tables:,} tables", laws.log_prob, plain_log_prob, sizes)
    for n in (3, 300, 3000):
        compare(report, f"tables_pmf({n:,})", laws.tables_pmf, plain_pmf, n)
        compare(report, f"tables_logpmf({n:,})", laws.tables_logpmf, plain_pmf, n)
    for n in (5, 100, 1000):
        Z = rng.random((n, n)) < 0.1
        Z[0] = True
        compare(
            report,
            f"buffet_log_prob of {n:,} by {n:,}",
            laws.buffet_log_prob,
            plain_buffet,
            Z,
            processes=PROCESSES[:3],
        )
    for discount in (0.0, 0.25, -0.5):
        ours, plain = race(
            partial(laws.concentration_for, 400.0, 10_000, discount=discount),
            partial(plain_concentration, 400.0, 10_000, discount),
        )
        detail = f"{duration(ours)} against {duration(plain)}"
        report.at_most(
            f"concentration_for, discount {discount}", ours / (plain + ALLOWANCE), 1, detail
        )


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
    formulas(report)
    long_pmfs(report)
