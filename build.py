"""The cffi builder. ``python build.py`` compiles the extension in place, under src/crp."""

import graphlib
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


# NumPy's samplers are linked in statically. Exported, they could bind to another NumPy's. A DLL
# exports only what asks for it.
SEAL = {"darwin": ["-Wl,-exported_symbol,_PyInit__native"], "win32": []}.get(
    sys.platform, ["-Wl,--exclude-libs,ALL"]
)


def files(*patterns: str) -> list[str]:
    """The matching files under csrc, relative to the root as setuptools demands."""
    found = (path for pattern in patterns for path in CORE.glob(pattern))
    return sorted(path.relative_to(ROOT).as_posix() for path in found)


def binary_sources() -> list[str]:
    """The core and the command line. The other folders need NumPy's samplers."""
    return files("base/*.c", "restaurant/*.c", "cli/*.c")


def python_headers() -> list[Path]:
    """The headers that declare something for Python, each after those that it includes."""
    texts = {header: header.read_text("utf-8") for header in sorted(CORE.glob("*/*.h"))}
    includes = {
        header: [
            (CORE if "/" in name else header.parent) / name
            for name in re.findall(r'#include "(.+)"', text)
        ]
        for header, text in texts.items()
    }
    ordered = graphlib.TopologicalSorter(includes).static_order()
    return [header for header in ordered if "/* python: begin */" in texts[header]]


def declarations() -> str:
    """What Python may call: whatever the headers hold between "python: begin" and "python: end"
    comments, less the struct fields between "python: skip" and "python: resume"."""
    text = "".join(header.read_text("utf-8") for header in python_headers())
    text = re.sub(r"/\* python: skip \*/.*?/\* python: resume \*/", "...;", text, flags=re.DOTALL)
    return "".join(re.findall(r"/\* python: begin \*/(.*?)/\* python: end \*/", text, re.DOTALL))


def builder():
    # Imported here because `python -m build` must work where these are not installed.
    import cffi
    import numpy

    if numpy.lib.NumpyVersion(numpy.__version__) < "2.4.0":
        sys.exit(
            f"crp needs NumPy 2.4 or later to build, not {numpy.__version__}: it links in NumPy's "
            "binomial sampler, which is wrong for tiny probabilities before 2.4. Upgrade NumPy, "
            "or let pip build in isolation; the result also runs with older versions."
        )
    programs = files("cli/*.c", "tests/*.c")
    ffi = cffi.FFI()
    ffi.cdef(declarations())
    ffi.set_source(
        "crp._native",
        "".join(f'#include "{h.relative_to(CORE).as_posix()}"\n' for h in python_headers()),
        sources=[source for source in files("**/*.c") if source not in programs],
        depends=["build.py", *files("**/*.h")],
        include_dirs=["csrc", numpy.get_include()],
        library_dirs=[str(Path(numpy.__file__).parent / "random" / "lib")],
        libraries=["npyrandom", "m"],
        extra_compile_args=FLAGS,
        extra_link_args=SEAL,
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
