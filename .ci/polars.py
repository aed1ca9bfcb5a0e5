"""Stands in for polars, which has no free-threaded build and does not load under Wine 8. As a
pytest plug-in, it skips each test that uses polars, and lets the others in the same file run."""

import functools
import os

import pytest


class Absent:
    def __init__(self, *arguments, **options):
        if "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip("needs polars")

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return Absent


@functools.cache
def __getattr__(name):
    if name == "__version__":
        Absent()  # Narwhals asks when it meets an object that a test's module made.
    if name.startswith(("_", "pytest")):
        raise AttributeError(name)
    return type(name, (Absent,), {})


def pytest_runtest_setup(item):
    if "<polars." in repr(getattr(item, "callspec", "")):
        pytest.skip("needs polars")
