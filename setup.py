"""What pyproject.toml cannot say: the cffi extension and the standalone binary."""

import re
from pathlib import Path

from setuptools import setup

setup(
    version=re.search(r'CRP_VERSION "(.+)"', Path("csrc/version.h").read_text())[1],
    cffi_modules=["build.py:builder"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
