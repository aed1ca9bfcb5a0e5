"""For the tests and for the examples in the docstrings and the manual alike."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "agg"  # No windows.


@pytest.fixture(autouse=True)
def figures():
    """No figure is left over for the next test."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
