"""Makes Wine's clock tick as Windows' does, 64 times a second. Before it starts a cluster, Dask
waits until it reads the same time five times running, which on Wine's fine clock it never does."""

import time

fine = time.time
time.time = lambda: int(64 * fine()) / 64
