"""The exact laws, beside the textbook formulas in NumPy and SciPy, and recurrences in Numba.

The formulas lose digits that the laws keep, so they are raced where both agree to five digits.
"""

from functools import partial

import numba
import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, gammaln, polygamma

from benchmarks.harness import Report, duration, peak_memory, race, same_answer
from crp import laws, table_sizes


def processes(*pairs):
    return [{"concentration": c, "discount": d} for c, d in pairs]


BUFFETS = processes((1.0, 0.0), (30.0, 0.25))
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


def log_openings(openers, c, d):
    return (
        openers * np.log(c) if is_zero(d) else openers * np.log(d) + log_rising(c / d + 1, openers)
    )


def plain_log_prob(sizes, concentration, discount):
    """It tallies the sizes first. The discount is at least 0, and either may be an array."""
    c, d = concentration, discount
    distinct, counts = np.unique(sizes, return_counts=True)
    joinings = log_rising(1 - np.expand_dims(d, -1), distinct - 1) @ counts
    return log_openings(len(sizes) - 1, c, d) + joinings - log_rising(c + 1, sizes.sum() - 1)


def plain_log_probs(seatings, concentration, discount):
    """All the seatings end to end, with a table of the term for each size."""
    c, d = concentration, discount
    sizes, tables = np.concatenate(seatings), np.fromiter(map(len, seatings), int)
    starts, terms = tables.cumsum() - tables, log_rising(1 - d, np.arange(sizes.max()))
    joinings, n = np.add.reduceat(terms[sizes - 1], starts), np.add.reduceat(sizes, starts)
    return log_openings(tables - 1, c, d) + joinings - log_rising(c + 1, n - 1)


@numba.njit
def plain_pmf(n, concentration, discount):
    """The recurrence over customers, on the counts whose chance is not negligible."""
    before, after, low, high = np.zeros(n + 2), np.zeros(n + 2), 1, 1
    before[1] = 1
    for i in range(1, n):
        high, scale = high + 1, 1 / (concentration + i)
        same, fewer, out = before[low : high + 1], before[low - 1 : high], after[low : high + 1]
        for j in range(len(out)):
            k = low + j
            opening = concentration + discount * (k - 1)
            out[j] = ((i - discount * k) * same[j] + opening * fewer[j]) * scale
        while after[high] < 1e-300:
            after[high] = before[high] = 0
            high -= 1
        while after[low] < 1e-300:
            after[low] = before[low] = 0
            low += 1
        before, after = after, before
    return before[: n + 1]


@numba.njit
def plain_logpmf(n, concentration, discount):
    logs = np.full(n + 1, -np.inf)
    logs[1] = 0
    openings = np.log(concentration + discount * np.arange(n))
    for i in range(1, n):
        total = np.log(concentration + i)
        logs[i + 1] = logs[i] + openings[i] - total
        for k in range(i, 0, -1):
            joining = logs[k] + np.log(i - discount * k)
            logs[k] = np.logaddexp(joining, logs[k - 1] + openings[k - 1]) - total
    return logs


def plain_concentration(tables, n, discount):
    def excess(concentration, mean):
        return plain_tables(n, concentration, discount) - mean

    return [brentq(excess, 1, 1e6, (mean,)) for mean in tables]


def plain_buffet(Z, concentration, discount):
    c, d, n, tasters = concentration, discount, len(Z), Z.sum(axis=0)
    columns = np.ascontiguousarray(np.packbits(Z, axis=0).T)
    repeats = np.unique(columns.view(f"V{columns.shape[1]}"), return_counts=True)[1]
    rates = (
        log_rising(1 - d, tasters - 1) + log_rising(c + d, n - tasters) - log_rising(c + 1, n - 1)
    )
    return rates.sum() - gammaln(repeats + 1).sum() - plain_tables(n, c, d)


def compare(report: Report, case, ours, plain, *arguments, settings=PROCESSES, target=2) -> None:
    """Report the setting of the parameters at which `ours` does worst."""
    times = []
    for setting in settings:
        jobs = [partial(job, *arguments, **setting) for job in (ours, plain)]
        same_answer(case, jobs[0](), jobs[1](), rtol=1e-5, atol=1e-280)
        times.append((*race(*jobs, rounds=5), setting.values()))
    mine, theirs, worst = max(times, key=lambda row: row[0] / row[1])
    shown = ", ".join("many" if np.ndim(value) else f"{value:g}" for value in worst)
    detail = f"{duration(mine)} against {duration(theirs)}" + f" at ({shown})" * bool(shown)
    if target:
        report.at_most(case, mine / theirs, target, detail)
    else:
        report.figure(case, mine / theirs, detail)


def over_customers(report: Report) -> None:
    report.section("Laws: times as long as the plain way, at the worst of the processes tried")
    # One value takes microseconds, most of them in checking arguments, so it has no target.
    for n, of, target in [(1000, "one value", None), (np.arange(10, 10_010), "10,000 values", 2)]:
        row = partial(compare, report, target=target)
        row(f"`expected_tables`, {of}", laws.expected_tables, plain_tables, n)
        row(f"`tables_variance`, {of}", laws.tables_variance, plain_variance, n)
        row(f"`expected_dishes`, {of}", laws.expected_dishes, plain_tables, n, settings=BUFFETS)
        row(f"`expected_spectrum`, {of} of m", laws.expected_spectrum, plain_spectrum, 10**6, n)
    row, rng = partial(compare, report, settings=BUFFETS), np.random.default_rng(0)
    for tables in (500, 10_000, 1_000_000):
        sizes = rng.zipf(1.8, tables)
        row(f"`log_prob` of {tables:,} tables", laws.log_prob, plain_log_prob, sizes)
    seatings = table_sizes(100, concentration=5, discount=0.5, size=25_000, rng=rng)
    row("`log_prob` of 25,000 seatings", laws.log_prob, plain_log_probs, seatings)
    row("`tables_pmf(10_000)` against Numba", laws.tables_pmf, plain_pmf, 10_000)
    row("`tables_logpmf(1000)` against Numba", laws.tables_logpmf, plain_logpmf, 1000, target=0.5)
    Z = rng.random((1000, 1000)) < 0.1
    row("`buffet_log_prob` of 1,000 by 1,000", laws.buffet_log_prob, plain_buffet, Z)
    inverse = laws.concentration_for, plain_concentration, np.linspace(400, 9000, 100), 10_000
    row(
        "`concentration_for`, 100 values", *inverse, settings=[{"discount": d} for d in (0.0, 0.25)]
    )


def over_parameters(report: Report) -> None:
    report.section("The same over 10,000 concentrations or discounts")
    concentrations, discounts = np.geomspace(0.1, 300, 10_000), np.linspace(0.05, 0.95, 10_000)
    settings = processes((concentrations, 0.0), (concentrations, 0.25), (30.0, discounts))
    for ours, plain, *arguments in [
        (laws.expected_tables, plain_tables, 5000),
        (laws.tables_variance, plain_variance, 5000),
        (laws.expected_spectrum, plain_spectrum, 5000, 3),
        (laws.log_prob, plain_log_prob, np.random.default_rng(0).zipf(1.8, 100)),
    ]:
        compare(report, f"`{ours.__name__}`", ours, plain, *arguments, settings=settings)


def long_pmfs(report: Report) -> None:
    report.section("The law of the number of tables")
    for n, discount, target in [(10**6, 0.0, 1), (10**5, 0.5, 2)]:
        (seconds,) = race(partial(laws.tables_pmf, n, discount=discount), rounds=1, warm=False)
        report.at_most(f"`tables_pmf({n:_})` at (1, {discount:g}), seconds", seconds, target)
    (seconds,) = race(partial(laws.tables_logpmf, 10**5, discount=0.5), rounds=1, warm=False)
    report.at_most("`tables_logpmf(100_000)` at (1, 0.5), seconds", seconds, 2)
    peak = peak_memory("from crp import laws", "laws.tables_pmf(10**6, discount=0.25)")
    report.at_most("`tables_pmf(1_000_000)` at (1, 0.25), bytes a customer", peak / 10**6, 17)


def run(report: Report) -> None:
    over_customers(report)
    over_parameters(report)
    long_pmfs(report)
