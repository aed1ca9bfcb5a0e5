"""How many kinds of iris? The mixture sees Anderson's measurements, and not the species."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_iris

import crp

iris = load_iris(as_frame=True)
mixture = crp.mixture.DirichletProcessMixture(random_state=0).fit(iris.data)

k = mixture.n_clusters_
print(f"{k} clusters, with probability {mixture.n_clusters_posterior_[k]:.2f}")
print("flowers in each cluster:")
for species, name in enumerate(iris.target_names):
    labels = mixture.labels_[iris.target == species]
    print(f"{name:>10}", np.bincount(labels[labels >= 0], minlength=k))  # -1 would be a stray.
print(mixture.describe(max_columns=2))

crp.plot.clusters(mixture, iris.data)
plt.show()
