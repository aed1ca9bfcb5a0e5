"""From counts to the process's parameters, forecasts of new tables, and comparisons of sites."""

from crp.fitting._compare import compare
from crp.fitting._fit import Fit, fit

__all__ = ["Fit", "compare", "fit"]
