"""``python -m benchmarks [GROUP ...]`` prints each measured figure beside its target.

A group is any module of this folder that defines ``run(report)``.
"""

import argparse
import importlib
import os
from pathlib import Path


def main() -> None:
    modules = sorted(Path(__file__).parent.glob("*.py"))
    known = [path.stem for path in modules if "\ndef run(report" in path.read_text("utf-8")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(known)}")
    groups = parser.parse_args().groups or known
    if unknown := set(groups) - set(known):
        parser.error(f"unknown group {unknown.pop()}: choose from {', '.join(known)}")
    # Set before NumPy loads: every comparison is on one thread unless it says otherwise.
    for library in ["OMP_NUM", "OPENBLAS_NUM", "POLARS_MAX"]:
        os.environ[f"{library}_THREADS"] = "1"
    from benchmarks.harness import Report

    report = Report()
    for group in groups:
        importlib.import_module(f"benchmarks.{group}").run(report)
    print(f"\nTargets missed: {report.missed}")


main()
