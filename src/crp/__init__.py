"""The Chinese restaurant process and its family: fast, exact sampling and inference."""

# SciPy, which is loaded on first use, imports this. That fails once the main thread has ended.
import concurrent.futures.thread  # noqa: F401
import importlib
from typing import TYPE_CHECKING

from crp import laws
from crp._core import VERSION
from crp.arrivals import poisson_arrivals
from crp.buffet import indian_buffet
from crp.census import table_count, table_sizes
from crp.dirichlet import DirichletProcessSample
from crp.errors import RestaurantFull
from crp.fitting import Fit, compare, fit
from crp.memoization import memoize
from crp.partitions import partition
from crp.resampling import resample_parameters
from crp.restaurant import Restaurant, Step
from crp.sticks import stick_breaking
from crp.table import Table
from crp.visits import Visits

__version__ = VERSION

__all__ = [
    "DirichletProcessSample",
    "Fit",
    "Restaurant",
    "RestaurantFull",
    "Step",
    "Table",
    "Visits",
    "compare",
    "fit",
    "indian_buffet",
    "laws",
    "memoize",
    "partition",
    "poisson_arrivals",
    "resample_parameters",
    "stick_breaking",
    "table_count",
    "table_sizes",
]

_LAZY = ("mixture", "plot", "topics")


def __dir__() -> list[str]:
    return [*__all__, *_LAZY]


if TYPE_CHECKING:
    from crp import mixture as mixture
    from crp import plot as plot
    from crp import topics as topics
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        """Load on first use what needs an extra."""
        if name not in _LAZY:
            raise AttributeError(f"module 'crp' has no attribute {name!r}")
        try:
            return importlib.import_module(f"crp.{name}")
        except ModuleNotFoundError as error:  # help(crp) must be able to pass over it.
            raise AttributeError(str(error)) from None
