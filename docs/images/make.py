"""Redraw the pictures in this folder: ``python docs/images/make.py [NAME ...]``."""

import io
import runpy
import sys
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
from PIL import Image

import crp

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"


def readme():
    _, (left, right) = plt.subplots(
        1, 2, figsize=(9, 3.1), width_ratios=[1.45, 1], layout="constrained"
    )
    left.figure.get_layout_engine().set(wspace=0.06)
    crp.plot.trace(crp.Restaurant(concentration=1.5, rng=42).trace(8), left)
    discounts = [0, 0.4, 0.7]
    for discount in discounts:
        restaurant = crp.Restaurant(concentration=10, discount=discount, rng=1)
        restaurant.seat(1_000_000)
        crp.plot.tables(restaurant, right, log=True)
    right.legend([f"discount {discount}" for discount in discounts], frameon=False, fontsize=9)
    right.set_title("a million customers", size="small")
    for ax in (left, right):
        ax.spines[["top", "right"]].set_visible(False)


def tables():
    _, (few, many) = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    crp.plot.tables([9, 4, 2, 1, 1], few)
    crp.plot.tables(crp.table_sizes(1e6, concentration=10, discount=0.7, rng=0), many)


def trace():
    crp.plot.trace(crp.Restaurant(concentration=2, capacity=3, rng=42).trace(8))


def buffet():
    _, (few, many) = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    crp.plot.buffet(crp.indian_buffet(20, mass=5, rng=0), few)
    crp.plot.buffet(crp.indian_buffet(1e6, mass=5, rng=0), many)


def save(name):
    """The current figure, in a small palette that makes the file a third of the size."""
    full = io.BytesIO()
    plt.savefig(full, dpi=160 if name == "readme" else 100)
    plt.close("all")
    small = Image.open(full).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
    small.save(HERE / f"{name}.png", optimize=True)


def main(names):
    plt.switch_backend("agg")
    own = {draw.__name__: draw for draw in (readme, tables, trace, buffet)}
    for name in names or [*own, *sorted(path.stem for path in EXAMPLES.glob("*.py"))]:
        if name in own:
            own[name]()
        else:
            with mock.patch.object(plt, "show"):
                runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        save(name)


if __name__ == "__main__":
    main(sys.argv[1:])
