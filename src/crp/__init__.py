"""The Chinese restaurant process and its family: fast, exact sampling and inference."""

from crp._core import VERSION, RestaurantFull
from crp.arrivals import poisson_arrivals
from crp.buffet import indian_buffet
from crp.census import table_count, table_sizes
from crp.dirichlet import DirichletProcessSample
from crp.memoization import memoize
from crp.partitions import partition
from crp.restaurant import Restaurant, Step
from crp.sticks import stick_breaking
from crp.table import Table
from crp.visits import Visits

__version__ = VERSION

__all__ = [
    "DirichletProcessSample",
    "Restaurant",
    "RestaurantFull",
    "Step",
    "Table",
    "Visits",
    "indian_buffet",
    "memoize",
    "partition",
    "poisson_arrivals",
    "stick_breaking",
    "table_count",
    "table_sizes",
]
