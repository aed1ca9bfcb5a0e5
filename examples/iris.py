"""How many kinds of iris? The mixture sees Anderson's measurements, and not the species."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_iris

import crp

iris = load_iris()
mixture = crp.mixture.DirichletProcessMixture(random_state=0).fit(iris.data)

k = mixture.n_clusters_
print(f"{k} clusters, with probability {mixture.n_clusters_posterior_[k]:.2f}")
print("flowers in each cluster:")
for species, name in enumerate(iris.target_names):
    print(f"{name:>10}", np.bincount(mixture.labels_[iris.target == species], minlength=k))

# With a DataFrame, the axes would take its columns' names.
ax = crp.plot.clusters(mixture, iris.data, columns=[2, 3])
ax.set(xlabel=iris.feature_names[2], ylabel=iris.feature_names[3])
plt.show()
