"""From the Dirichlet distribution to the process: draws close in on their base."""

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import crp

rng = np.random.default_rng(3)
base, normal = np.array([0.1, 0.2, 0.4, 0.2, 0.1]), stats.norm()
outcomes, x = np.arange(1, 6), np.linspace(-4, 4, 200)

figure, axes = plt.subplots(3, 4, figsize=(12.5, 7), layout="constrained")
print("concentration  distinct values  variance of H(x < 0)  in theory")
for c, (finite, spikes, histogram) in zip([1, 10, 100, 1000], axes.T, strict=True):
    # With five outcomes, a draw is five probabilities.
    finite.bar(outcomes, base, color="C1", alpha=0.3, label="base")
    lines = finite.plot(outcomes, rng.dirichlet(c * base, 8).T, ".-", color="C0", linewidth=0.7)
    lines[0].set_label("8 Dirichlet draws")
    finite.set(title=f"concentration {c}", xlabel="outcome", xticks=outcomes, ylim=(0, 1))

    # With a continuous base, a draw is still discrete: infinitely many spikes.
    H = crp.DirichletProcessSample(normal, concentration=c, rng=rng)
    values = H.sample(10_000)
    H.extend(0.9999)
    crp.plot.measure(H, spikes).set_xlim(-4, 4)
    histogram.hist(values, bins=40, range=(-4, 4), density=True)
    histogram.plot(x, normal.pdf(x), color="C1")
    histogram.set(xlabel="10,000 values from it", xlim=(-4, 4))

    # The weight that a draw gives any set A is Beta(c * base(A), c * (1 - base(A))).
    below = []
    for _ in range(300):
        draw = crp.DirichletProcessSample(normal, concentration=c, rng=rng)
        draw.extend(0.9999)
        below.append(draw.weights[draw.atoms < 0].sum())
    half = normal.cdf(0)
    theory = stats.beta(c * half, c * (1 - half)).var()
    print(f"{c:13}  {len(set(values)):15}  {np.var(below):20.5f}  {theory:9.5f}")

axes[0, 0].set_ylabel("probability")
axes[0, -1].legend(frameon=False)
axes[2, 0].set_ylabel("density")
plt.show()
