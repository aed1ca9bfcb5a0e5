"""Pictures of restaurants, draws, fits, clusters and topics.

Each function draws on `ax`, or on a new figure if there is none, and returns the axes. None of
them shows or saves the figure.
"""

try:
    from crp.plot._buffet import buffet
    from crp.plot._clusters import clusters
    from crp.plot._fit import fit
    from crp.plot._measure import measure
    from crp.plot._occupancy import occupancy
    from crp.plot._profiles import profiles
    from crp.plot._tables import tables
    from crp.plot._topics import topics
    from crp.plot._trace import trace
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"crp.plot needs matplotlib ({error}): pip install 'crp-sampler[plot]'", name=error.name
    ) from None

__all__ = [
    "buffet",
    "clusters",
    "fit",
    "measure",
    "occupancy",
    "profiles",
    "tables",
    "topics",
    "trace",
]
