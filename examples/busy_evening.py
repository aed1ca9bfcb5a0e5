"""A restaurant of twelve tables on a busy evening."""

import matplotlib.pyplot as plt
import numpy as np

import crp

rng = np.random.default_rng(2)
floor = [2] * 4 + [4] * 6 + [8] * 2

# Arrivals an hour from 17:00 to 23:00. A meal takes an hour and a quarter on average.
arrivals = 17 + crp.poisson_arrivals([10, 30, 60, 50, 20, 5], 6, rng=rng)
departures = arrivals + rng.gamma(10, 1.25 / 10, len(arrivals))

restaurant = crp.Restaurant(concentration=3, capacity=floor, rng=rng)
visits = restaurant.serve(arrivals, departures)
times, customers, tables = visits.occupancy()

print(f"{len(visits)} came, and {np.sum(visits.tables == 0)} were turned away")
print(f"at the peak, {customers.max()} of {sum(floor)} seats and {tables.max()} tables were taken")
crp.plot.occupancy(visits).set_xlabel("hour")
plt.show()
