"""What the build promises. `.ci/installs` checks the wheel itself."""

import ctypes
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

from crp import _native

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(sys.platform == "win32", reason="a DLL's names never bind to another's")
def test_the_extension_exports_only_its_entry_point():
    library = ctypes.CDLL(_native.__file__)
    assert hasattr(library, "PyInit__native")
    for name in ["random_binomial", "random_standard_gamma", "crp_restaurant_seat"]:
        assert not hasattr(library, name)


@pytest.mark.parametrize("version", ["1.26.4", "2.3.5"])
def test_an_old_numpy_is_refused_with_the_reason(version, monkeypatch):
    monkeypatch.setattr(np, "__version__", version)
    with pytest.raises(SystemExit, match=rf"NumPy 2\.4 or later .* not {version}: .*binomial"):
        runpy.run_path(str(ROOT / "build.py"))["builder"]()
