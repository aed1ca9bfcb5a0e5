"""``python -m benchmarks [GROUP ...]`` prints each measured figure beside its target."""

import argparse
import importlib
import os

from benchmarks.harness import Report

# Each names a module here that has a function run(report).
GROUPS = ["seating", "caps", "sticks", "laws", "fitting", "mixture", "wide", "extras"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    groups = parser.parse_args().groups or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()}: choose from {', '.join(GROUPS)}")
    # Set before NumPy loads: every comparison is on one thread unless it says otherwise.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    report = Report()
    for group in groups:
        importlib.import_module(f"benchmarks.{group}").run(report)
    print(f"\nTargets missed: {report.missed}")


main()
