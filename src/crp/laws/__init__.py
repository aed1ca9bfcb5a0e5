"""Exact laws of the restaurant and the buffet.

Each broadcasts over its numeric arguments, and gives a float where they are all scalars.
"""

from crp.laws._buffet import buffet_log_prob, expected_dishes
from crp.laws._moments import concentration_for, expected_spectrum, expected_tables, tables_variance
from crp.laws._partition import log_prob
from crp.laws._tables_pmf import tables_logpmf, tables_pmf

__all__ = [
    "buffet_log_prob",
    "concentration_for",
    "expected_dishes",
    "expected_spectrum",
    "expected_tables",
    "log_prob",
    "tables_logpmf",
    "tables_pmf",
    "tables_variance",
]
