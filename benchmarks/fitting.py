"""The fit and its predictions, beside a general optimiser on a sum over the tables."""

from functools import partial

import numpy as np
from scipy.optimize import brentq, minimize, minimize_scalar

import crp
from benchmarks.harness import Report, race
from benchmarks.laws import compare, log_rising, plain_log_prob

# Expressed sequence tags of tomato flowers: Lijoi, Mena and Prünster (2007), Biometrika 94(4).
TOMATO = {1: 1434, 2: 253, 3: 71, 4: 33, 5: 11, 6: 6, 7: 2, 8: 3, 9: 1, 10: 2, 11: 2, 12: 1}
TOMATO |= {13: 1, 14: 1, 16: 2, 23: 1, 27: 1}


def plain_fit(sizes):
    return minimize(
        lambda x: -plain_log_prob(sizes, *x), [1, 0.5], bounds=[(1e-6, None), (0, 0.999)]
    )


def plain_new_tables(n, tables, m, c, d):
    return (tables + c / d) * np.expm1(log_rising(c + n + d, m) - log_rising(c + n, m))


def plain_discovery(n, tables, m, c, d):
    return (c + d * tables) / (c + n) * np.exp(log_rising(c + n + d, m) - log_rising(c + n + 1, m))


def plain_interval(sizes, best, free):
    """The upper end alone, of the profile likelihood's interval for parameter number `free`."""
    bounds = [(1e-6, 1e6), (0, 0.999)]

    def drop(x):
        def loss(other):
            return -plain_log_prob(sizes, *((other, x) if free else (x, other)))

        return minimize_scalar(loss, bounds=bounds[1 - free]).fun - best.fun - 1.92

    return brentq(drop, best.x[free], bounds[free][1])


def plain_bootstrap(fit, simulations):
    """Only the refitting, which a plain prediction interval or test of fit starts with."""
    process = {"concentration": fit.concentration, "discount": fit.discount}
    samples = crp.table_sizes(fit.n_customers, **process, size=simulations, rng=0)
    return [plain_fit(sizes) for sizes in samples]


def sizes_at(n, tables, discount):
    concentration = crp.laws.concentration_for(tables, n, discount=discount)
    return crp.table_sizes(n, concentration=concentration, discount=discount, rng=0)


def fits(report: Report) -> None:
    report.section("Fitting")
    (seconds,) = race(partial(crp.fit, spectrum=TOMATO))
    report.at_most("The tomato spectrum, ms", 1e3 * seconds, 20)
    for discount in (0.05, 0.5):
        large = crp.fit(sizes_at(10**9, 10**7, discount))
        case = f"1e9 customers at 1e7 tables, discount {discount}"
        (seconds,) = race(partial(crp.fit, spectrum=large.spectrum))
        report.at_most(f"A spectrum of {case}, ms", 1e3 * seconds, 100)
        (seconds,) = race(partial(large.new_tables_interval, 10**12), rounds=3)
        report.at_most("Its new_tables_interval(1e12), seconds", seconds, 1)
    for tables, target in [(10, 1), (10**4, 1), (10**6, 20)]:
        sizes = sizes_at(20 * tables, tables, 0.4)
        ours, plain = race(partial(crp.fit, sizes), partial(plain_fit, sizes), rounds=3)
        report.faster(
            f"The sizes of about {tables:,} tables, against minimize", ours, plain, target
        )


def predictions(report: Report) -> None:
    report.section("Predicting from the tomato data")
    fit = crp.fit(spectrum=TOMATO)
    for method in (fit.new_tables, fit.discovery):
        far, near = race(partial(method, 10**12), partial(method, 10))
        report.within(f"{method.__name__} for m = 1e12 against m = 10", far, near, 1.2)
    data, fitted = (fit.n_customers, fit.n_tables), {"c": fit.concentration, "d": fit.discount}
    for method, formula in [(fit.new_tables, plain_new_tables), (fit.discovery, plain_discovery)]:
        for m in (1000, np.arange(10), np.arange(10_000), np.arange(100_000)):
            case = f"{method.__name__}, {np.size(m):,} at a time, over plain SciPy plus 10 µs"
            compare(report, case, method, partial(formula, *data, **fitted), m, settings=[{}])
    for m in (10, 10**6, 10**12):
        (seconds,) = race(partial(fit.new_tables_interval, m), rounds=3)
        report.at_most(f"new_tables_interval({m:.0e}), seconds", seconds, 1)
    (seconds,) = race(fit.goodness_of_fit, rounds=3)
    report.at_most("goodness_of_fit, seconds", seconds, 1)


def uncertainty(report: Report) -> None:
    report.section("Intervals and the test of fit, against SciPy's optimisers")
    for tables in (10, 1000, 10_000):
        sizes = sizes_at(20 * tables, tables, 0.4)
        fit, best, of = crp.fit(sizes), plain_fit(sizes), f"at about {tables:,} tables"
        for free, name in enumerate(("concentration", "discount")):
            times = race(
                partial(fit.interval, name), partial(plain_interval, sizes, best, free), rounds=3
            )
            report.faster(f"The {name}'s interval {of}, against one end", *times, 1)
        *ours, plain = race(
            partial(fit.new_tables_interval, 10**6),
            partial(fit.goodness_of_fit, simulations=39),
            partial(plain_bootstrap, fit, 39),
            rounds=1,
        )
        for name, seconds in zip(("new_tables_interval", "goodness_of_fit"), ours, strict=True):
            report.faster(f"{name} {of}, against 39 refits", seconds, plain, 1)


def run(report: Report) -> None:
    fits(report)
    predictions(report)
    uncertainty(report)
