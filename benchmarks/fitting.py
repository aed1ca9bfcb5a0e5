"""The fit, the forecasts and `compare`, beside what an expert would write with SciPy."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import gammaln

import crp
from benchmarks.harness import Report, peak_memory, race, same_answer

# Expressed sequence tags of tomato flowers: Lijoi, Mena and Prünster (2007), Biometrika 94(4).
TOMATO = {1: 1434, 2: 253, 3: 71, 4: 33, 5: 11, 6: 6, 7: 2, 8: 3, 9: 1, 10: 2, 11: 2, 12: 1}
TOMATO |= {13: 1, 14: 1, 16: 2, 23: 1, 27: 1}

# Over the log of the concentration, and the discount.
BOUNDS = [(-10, 25), (1e-4, 0.999)]


def plain_loss(sizes):
    """Minus the log-likelihood for each table, in closed form over the tallied sizes."""
    distinct, counts = np.unique(sizes, return_counts=True)
    n, k = distinct @ counts, len(sizes)

    def loss(x):
        c, d = np.exp(x[0]), x[1]
        openings = (k - 1) * np.log(d) + gammaln(c / d + k) - gammaln(c / d + 1)
        joinings = counts @ gammaln(distinct - d) - k * gammaln(1 - d)
        return (gammaln(c + n) - gammaln(c + 1) - openings - joinings) / k

    return loss


def plain_best(loss, tables):
    # Finite differences of this loss are too noisy for a gradient method to reach the peak.
    start, options = [np.log(tables) / 2, 0.5], {"xatol": 1e-3, "fatol": np.inf}
    return minimize(loss, start, method="Nelder-Mead", bounds=BOUNDS, options=options)


def plain_fit(sizes):
    log_concentration, discount = plain_best(plain_loss(sizes), len(sizes)).x
    return np.exp(log_concentration), discount


def our_fit(sizes):
    fit = crp.fit(sizes)
    return fit.concentration, fit.discount


def plain_interval(sizes):
    """The concentration's profile-likelihood interval."""
    loss = plain_loss(sizes)
    best = plain_best(loss, len(sizes))

    def drop(x):
        least = minimize_scalar(lambda d: loss([x, d]), bounds=BOUNDS[1]).fun
        return (least - best.fun) * len(sizes) - 1.920729

    return np.exp([brentq(drop, best.x[0], best.x[0] + reach, xtol=1e-4) for reach in (-4, 4)])


def plain_rarefaction(sizes, kept):
    distinct, counts = np.unique(sizes, return_counts=True)
    n, kept = distinct @ counts, kept[:, None]
    others = gammaln(n - distinct + 1) - gammaln(np.maximum(n - distinct - kept + 1, 0))
    return -np.expm1(others - gammaln(n + 1) + gammaln(n - kept + 1)) @ counts


def sizes_at(n, tables, discount):
    concentration = crp.laws.concentration_for(tables, n, discount=discount)
    return crp.table_sizes(n, concentration=concentration, discount=discount, rng=0)


def sites(count=1000, species=20_000):
    """Unequal samples of 2,000 to 200,000 from communities with a long tail of rare species."""
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(count):
        shares = rng.lognormal(0, 3, species)
        sample = rng.poisson(shares * 10 ** rng.uniform(3.3, 5.3) / shares.sum())
        rows.append(sparse.csr_array(sample[None]))
    return sparse.vstack(rows)


def fits(report: Report) -> None:
    report.section("Fitting, against SciPy's optimisers on tallied sizes")
    for tables in (100, 10**4, 10**6):
        sizes, case = sizes_at(20 * tables, tables, 0.4), f"the sizes of about {tables:,} tables"
        same_answer(case, our_fit(sizes), plain_fit(sizes), rtol=0.01)
        times = race(partial(our_fit, sizes), partial(plain_fit, sizes))
        report.faster(f"Both parameters from {case}", *times, 2)
    sizes = sizes_at(200_000, 10_000, 0.4)
    jobs = lambda: crp.fit(sizes).interval("concentration"), partial(plain_interval, sizes)
    same_answer("The concentration's interval", *(job() for job in jobs), rtol=0.01)
    report.faster("The concentration's interval at 10,000 tables", *race(*jobs), 1)
    kept = np.linspace(0, 199_999, 100).round()
    jobs = lambda: crp.fit(sizes).tables_at(kept), partial(plain_rarefaction, sizes, kept)
    same_answer("Rarefaction", *(job() for job in jobs), rtol=1e-6, atol=1e-5)
    report.within("A rarefaction curve of 100 points at 10,000 tables", *race(*jobs), 2)
    (seconds,) = race(crp.fit(spectrum=TOMATO).goodness_of_fit, rounds=3)
    report.at_most("goodness_of_fit of the tomato data, seconds", seconds, 1)


def forecast(spectrum, m):
    fit = crp.fit(spectrum=spectrum)
    return fit.new_tables(m), fit.new_tables_interval(m)


def forecasts(report: Report) -> None:
    report.section("A fit, a tenfold forecast and its interval")
    spectra = {"Four tables": {1: 2, 2: 1, 5: 1}, "The tomato data": TOMATO}
    # Reading a dict costs 0.1 µs a size. Real spectra, even of 47 billion bases, have under 10,000.
    spectra["1e8 customers at 1e6 tables"] = crp.fit(sizes_at(10**8, 10**6, 0.3)).spectrum
    spectra["1e9 at 1e7, as a two-column array"] = np.column_stack(
        np.unique(sizes_at(10**9, 10**7, 0.5), return_counts=True)
    )
    spectra["A billion reads, nearly all distinct"] = {1: 98 * 10**7, 2: 97 * 10**5, 3: 2 * 10**5}
    for case, spectrum in spectra.items():
        m = 9 * crp.fit(spectrum=spectrum).n_customers
        (seconds,) = race(partial(forecast, spectrum, m))
        report.at_most(f"{case}, ms", 1e3 * seconds, 5, f"{len(spectrum):,} different sizes")


def comparisons(report: Report) -> None:
    report.section("compare, on a sparse table of 1,000 sites by 20,000 species")
    table = sites()
    for case, settings in {
        "At the smallest size": {},
        "At a size above all": {"size": 10**6},
        "At coverage 0.99": {"coverage": 0.99},
    }.items():
        (seconds,) = race(partial(crp.compare, table, **settings), rounds=1, warm=False)
        report.at_most(f"{case}, seconds", seconds, 5)
    setup = "import crp, benchmarks.fitting as b; table = b.sites(); crp.compare(table[:2])"
    dense = 8 * table.shape[0] * table.shape[1]
    share = peak_memory(setup, "crp.compare(table)") / dense
    report.at_most("Peak memory, as a share of the dense table's", share, 0.25)


def run(report: Report) -> None:
    fits(report)
    forecasts(report)
    comparisons(report)
