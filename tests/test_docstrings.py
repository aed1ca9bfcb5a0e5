"""`help()` is enough: each public docstring has the sections that its signature calls for."""

import functools
import importlib
import inspect
import re

import pytest

MODULES = ["crp", "crp.laws", "crp.mixture", "crp.topics", "crp.plot"]

# Users are handed these, and never make one.
RESULTS = {"crp.Fit", "crp.Step", "crp.Table", "crp.Visits", "crp.RestaurantFull"}


def is_ours(thing):
    return getattr(thing, "__module__", "").partition(".")[0] == "crp"


def public():
    """Each function, class, method and property, by its full name."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            if callable(thing := getattr(module, name)):
                yield f"{module.__name__}.{name}", thing
            for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else []:
                is_property = isinstance(value, (property, functools.cached_property))
                function = getattr(value, "fget", None) or getattr(value, "func", value)
                is_public = not member.startswith("_") or member == "__call__"
                if is_public and callable(function) and is_ours(function):
                    yield f"{module.__name__}.{name}.{member}", value if is_property else function


def faults(thing, is_result=False):
    text = inspect.getdoc(thing) or ""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", text, flags=re.M)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    if not text:
        yield "has no docstring"
    if not callable(thing) or is_result:
        return
    signature = inspect.signature(thing)
    parameters = set(signature.parameters) - {"self", "cls"}
    entries = re.findall(r"^(\S[^:\n]*)", sections.get("Parameters", ""), re.M)
    described = {name.strip(" *\\") for entry in entries for name in entry.split(",")}
    yield from (f"does not describe {name}" for name in sorted(parameters - described))
    yield from (f"describes {name}, which it lacks" for name in sorted(described - parameters))
    if inspect.isclass(thing):
        return
    if signature.return_annotation not in (None, "None") and not {"Returns", "Yields"} & {
        *sections
    }:
        yield "does not say what it returns"
    if parameters and "Raises" not in sections:
        yield "does not say what it raises"


PUBLIC = dict(public())


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_docstring_has_its_sections(name):
    assert list(faults(PUBLIC[name], name in RESULTS)) == []


def test_a_thin_docstring_is_caught():
    def thin(n, rng) -> int:
        """Does something.

        Parameters
        ----------
        n, size : int
            How much: any number.
        """

    assert list(faults(thin)) == [
        "does not describe rng",
        "describes size, which it lacks",
        "does not say what it returns",
        "does not say what it raises",
    ]
    assert {"crp.Restaurant.seat", "crp.Restaurant.from_sizes", "crp.Restaurant.sizes"} < {*PUBLIC}
