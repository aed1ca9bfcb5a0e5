"""Many replicates on Dask, with the same results as in one process."""

import joblib
import matplotlib.pyplot as plt
import numpy as np
from dask.distributed import Client, LocalCluster
from sklearn.datasets import load_iris

import crp
from crp.mixture import DirichletProcessMixture

FLOORS, REPLICATES = range(6, 15), 20


def turned_away(n_tables, rng):
    """The share who find no seat in 200 hours, if 40 come an hour and stay an hour on average."""
    arrivals = crp.poisson_arrivals(40, 200, rng=rng)
    departures = arrivals + rng.exponential(1, len(arrivals))
    restaurant = crp.Restaurant(max_tables=n_tables, capacity=4, rng=rng)
    return np.mean(restaurant.serve(arrivals, departures).tables == 0)


def chain(X, rng):
    """One chain's probabilities of 0 to 9 clusters."""
    mixture = DirichletProcessMixture(n_chains=1, n_iter=4000, random_state=rng).fit(X)
    return np.pad(mixture.n_clusters_posterior_, (0, 10))[:10]


def streams(n):
    """A generator for each task, so that it makes no difference where or when the task runs."""
    return np.random.default_rng(0).spawn(n)


def chains(X):
    return joblib.Parallel()(joblib.delayed(chain)(X, rng) for rng in streams(4))


def main():
    floors, X = np.repeat(FLOORS, REPLICATES).tolist(), load_iris().data
    shares_here = list(map(turned_away, floors, streams(len(floors))))
    chains_here = chains(X)

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # any free port for its status
        ) as cluster,
        Client(cluster) as client,
    ):
        print(f"worker processes: {len(client.nthreads())}")
        shares = client.gather(client.map(turned_away, floors, streams(len(floors))))
        with joblib.parallel_config(backend="dask", n_jobs=-1):
            posteriors = chains(X)

    print(f"{len(shares)} replicates, the same as in one process: {shares == shares_here}")
    same = np.array_equal(posteriors, chains_here)
    print(f"{len(posteriors)} chains, the same as in one process: {same}")
    print(f"probability of three kinds of iris: {np.mean(posteriors, axis=0)[3]:.2f}")
    means = np.reshape(shares, (-1, REPLICATES)).mean(axis=1)
    for n_tables, share in zip(FLOORS, means, strict=True):
        print(f"{n_tables:2} tables turn away {share:6.2%}")

    _, ax = plt.subplots(figsize=(6, 3.4), layout="constrained")
    ax.plot(floors, 100 * np.array(shares), "_", markersize=12, alpha=0.5, label="one replicate")
    ax.plot(FLOORS, 100 * means, linewidth=1, label="mean")
    ax.set(xlabel="tables of four", ylabel="per cent turned away")
    ax.legend(frameon=False)
    plt.show()


# Dask's workers import this file, and must not start clusters of their own.
if __name__ == "__main__":
    main()
