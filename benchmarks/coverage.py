"""``python -m benchmarks.coverage``: how often the process's 95% intervals hold on its own data."""

import argparse
import itertools

import numpy as np

import crp

CASES = list(itertools.product([200, 5_000, 100_000], [1, 30], [0, 0.2, 0.5, 0.8]))

# How many more customers come, as multiples of those seen.
HORIZONS = np.array([1, 100])


def further_tables(sizes, m, concentration, discount, rng):
    """An exact draw of how many tables m more customers open.

    Those who avoid the old tables follow a Polya urn, and among themselves form a restaurant.
    """
    opening = concentration + discount * len(sizes)
    strangers = rng.binomial(m, rng.beta(opening, sizes.sum() - discount * len(sizes)))
    return crp.table_count(strangers, concentration=opening, discount=discount, rng=rng)


def simulate(n, concentration, discount, samples, rng):
    """The mean number of tables, then the shares of intervals that cover and tests that reject."""
    rows = []
    for _ in range(samples):
        sizes = crp.table_sizes(n, concentration=concentration, discount=discount, rng=rng)
        fit = crp.fit(sizes, forecast="process")
        truths = [concentration, discount]
        truths += list(further_tables(sizes, n * HORIZONS, concentration, discount, rng))
        intervals = [fit.interval("concentration"), fit.interval("discount")]
        intervals += zip(*fit.new_tables_interval(n * HORIZONS), strict=True)
        covered = [low <= x <= high for x, (low, high) in zip(truths, intervals, strict=True)]
        rows.append([len(sizes), *covered, fit.goodness_of_fit(simulations=19, rng=rng) <= 0.05])
    return np.mean(rows, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--samples", type=int, default=1000, help="data sets for each row")
    samples = parser.parse_args().samples
    print("| n | c | d | Mean K | Concentration | Discount | m = n | m = 100 n | Rejected |")
    print("|--:" * 9 + "|")
    for seed, (n, c, d) in enumerate(CASES):
        tables, *shares = simulate(n, c, d, samples, np.random.default_rng(seed))
        cells = [f"{n:,}", c, d, f"{tables:,.0f}", *(f"{100 * share:.1f}" for share in shares)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
