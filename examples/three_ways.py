"""One law three ways: the restaurant, Hoppe's urn and broken sticks."""

import matplotlib.pyplot as plt
import numpy as np

import crp

c, n, runs = 5, 1000, 300
rng = np.random.default_rng(0)


def restaurant():
    """Join a table in proportion to its size, or open one in proportion to c."""
    return crp.Restaurant(concentration=c, rng=rng).seat(n)


def urn():
    """Draw a ball and add another of its colour. The black ball, of weight c, adds a new colour."""
    balls = []
    for i, u in enumerate(rng.random(n).tolist()):
        ball = int(u * (i + c))
        balls.append(balls[ball] if ball < i else i)
    return balls


def sticks():
    """Fix the tables' shares first; then the customers choose independently."""
    ends = crp.stick_breaking(until=1 - 1e-12, concentration=c, rng=rng).cumsum()
    return ends.searchsorted(rng.random(n))


customers, m = np.unique(np.geomspace(1, n, 12).round().astype(int)), np.arange(1, 11)
figure, (growth, spectrum) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
print(f"{'':10}  tables  of size 1  of size 2")
for way, marker in [(restaurant, "o"), (urn, "x"), (sticks, "+")]:
    tables, of_size = np.zeros(len(customers)), np.zeros(len(m))
    for _ in range(runs):
        _, openers, sizes = np.unique(way(), return_index=True, return_counts=True)
        tables += (openers < customers[:, None]).sum(axis=1) / runs
        of_size += (sizes == m[:, None]).sum(axis=1) / runs
    growth.plot(customers, tables, marker, fillstyle="none", markersize=8, label=way.__name__)
    spectrum.plot(m, of_size, marker, fillstyle="none", markersize=8)
    print(f"{way.__name__:10}  {tables[-1]:6.2f}  {of_size[0]:9.2f}  {of_size[1]:9.2f}")

# The familiar formulas hold only in the limit: c log n has the right slope, and runs too high.
tables = crp.laws.expected_tables(customers, concentration=c)
of_size = crp.laws.expected_spectrum(n, m, concentration=c)
print(f"{'exact':10}  {tables[-1]:6.2f}  {of_size[0]:9.2f}  {of_size[1]:9.2f}")
print(f"{'limit':10}  {c * np.log(n):6.2f}  {c / 1:9.2f}  {c / 2:9.2f}")
growth.plot(customers, tables, color="0.3", linewidth=1, label="exact")
growth.plot(customers, c * np.log(customers), "--", color="C3", label="c log n")
growth.set(xscale="log", xlabel="customers n", ylabel="mean number of tables")
spectrum.plot(m, of_size, color="0.3", linewidth=1, label="exact")
spectrum.plot(m, c / m, "--", color="C3", label="c / m")
spectrum.set(xlabel="size m", ylabel="mean number of tables of size m", xticks=m)
growth.legend(frameon=False)
spectrum.legend(frameon=False)
plt.show()
