"""What it costs to describe a mixture's clusters, beside the fit itself."""

from functools import partial

import numpy as np
from sklearn.datasets import make_blobs

from benchmarks.harness import race
from crp.mixture import DirichletProcessMixture, _profile


def run(report):
    report.section("Describing the clusters")
    for case, rows, columns, k in [
        ("1e5 rows, 8 columns, 20 clusters", 10**5, 8, 20),
        ("200 rows, 5,000 columns, 3 clusters", 200, 5000, 3),
    ]:
        X = make_blobs(rows, columns, centers=k, random_state=0)[0]
        mixture = DirichletProcessMixture(random_state=0)
        [fit] = race(partial(mixture.fit, X), rounds=1, warm=False)
        assert mixture.n_clusters_ == k and all(mixture.describe().columns)
        # The fit does most of the work for `describe`, so that part is timed again by itself.
        labels, every = mixture.labels_, np.ones(columns, bool)
        sizes = np.bincount(labels + 1)[1:]
        again = partial(_profile.of_rows, X, labels, sizes, every, ~every, ~every)
        profile, text = race(again, lambda m=mixture: str(m.describe()), rounds=5)
        report.within(f"{case}: `describe` and its profile against the fit", profile + text, fit, 1)
        report.within(f"{case}: the profile alone against the fit", profile, fit, 0.05)
