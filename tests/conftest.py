import os
import subprocess
import sysconfig
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from crp import _core

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def on_each_path(monkeypatch):
    """Runs a job on every vector path that this processor has, and lists the results."""
    seed = _core.twister

    def run(job):
        results = []
        for path in range(_core.lib.crp_cpu_path() + 1):

            def on_path(rng, path=path):
                twister = seed(rng)
                twister.path = path
                return twister

            monkeypatch.setattr(_core, "twister", on_path)
            results.append(job())
        return results

    return run


@pytest.fixture(scope="session")
def binary_path():
    installed = Path(sysconfig.get_path("scripts"), "crp" + sysconfig.get_config_var("EXE"))
    return Path(os.environ.get("CRP_BINARY") or installed)


@pytest.fixture(scope="session")
def binary(binary_path):
    """Runs the installed binary on a line of arguments, and more that may hold spaces."""

    def run(line, *more):
        words = [binary_path, *line.split(), *more]
        return subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=500)

    return run
