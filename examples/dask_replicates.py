"""Many replicates on Dask, with the same results as in one process."""

import joblib
import matplotlib.pyplot as plt
import numpy as np
from dask.distributed import Client, LocalCluster, get_task_stream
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


def streams(n):
    """A generator for each task, so that it makes no difference where or when the task runs."""
    return np.random.default_rng(0).spawn(n)


def clusters(X):
    """The probability of each number of clusters, from all the chains."""
    return DirichletProcessMixture(n_jobs=-1, random_state=0).fit(X).n_clusters_posterior_


def main():
    floors, X = np.repeat(FLOORS, REPLICATES).tolist(), load_iris().data
    shares_here = list(map(turned_away, floors, streams(len(floors))))
    posterior_here = clusters(X)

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
        with joblib.parallel_config(backend="dask"), get_task_stream() as tasks:
            posterior = clusters(X)

    print(f"{len(shares)} replicates, the same as in one process: {shares == shares_here}")
    print(f"chains ran on the workers: {len(tasks.data) > 0}")
    print(f"their result, the same as in one process: {np.array_equal(posterior, posterior_here)}")
    print(f"probability of three kinds of iris: {posterior[3]:.2f}")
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
