"""The cffi builder. ``python build.py`` compiles the extension in place, under src/crp."""

import os
import re
import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
CORE = ROOT / "csrc"

# Without contraction, a * b + c rounds twice on every platform, so one seed gives one seating.
FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fvisibility=hidden"]
# These change no value. They let loops with comparisons and square roots vectorise.
FLAGS += ["-fno-math-errno", "-fno-trapping-math"]


def files(*patterns: str) -> list[str]:
    """The matching files under csrc, relative to the root as setuptools demands."""
    found = (path for pattern in patterns for path in CORE.glob(pattern))
    return sorted(path.relative_to(ROOT).as_posix() for path in found)


def binary_sources() -> list[str]:
    """The core and the command line. The other folders need NumPy's samplers."""
    return files("*.c", "cli/*.c")


def declarations() -> str:
    """What Python may call: the marked regions of the headers that extension.h lists."""
    headers = re.findall(r'#include "(.+)"', (CORE / "extension.h").read_text())
    text = "".join((CORE / header).read_text() for header in headers)
    text = re.sub(r"/\* python: skip \*/.*?/\* python: resume \*/", "...;", text, flags=re.DOTALL)
    return "".join(re.findall(r"/\* python: begin \*/(.*?)/\* python: end \*/", text, re.DOTALL))


def builder():
    # Imported here because `python -m build` must work where these are not installed.
    import cffi
    import numpy

    programs = files("cli/*.c", "tests/*.c")
    ffi = cffi.FFI()
    ffi.cdef(declarations())
    ffi.set_source(
        "crp._native",
        '#include "extension.h"',
        sources=[source for source in files("**/*.c") if source not in programs],
        depends=files("**/*.h"),
        include_dirs=["csrc", numpy.get_include()],
        library_dirs=[str(Path(numpy.__file__).parent / "random" / "lib")],
        libraries=["npyrandom", "m"],
        extra_compile_args=FLAGS,
    )
    return ffi


if __name__ == "__main__":
    if __spec__ is None:
        os.chdir(ROOT)
        sys.argv[1:] = ["--quiet", "build_ext", "--inplace"]
        runpy.run_path("setup.py", run_name="__main__")
    else:
        # `python -m build` found this file instead of the packaging tool: hand over.
        sys.path = [entry for entry in sys.path if Path(entry).resolve() != ROOT]
        runpy.run_module("build", run_name="__main__", alter_sys=True)
