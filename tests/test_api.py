"""What tools and readers can learn about the public API by looking at it."""

import functools
import inspect
import pkgutil
import subprocess
import sys
import typing

import pytest

import crp


def owned(cls):
    """The public methods and properties that crp itself defines for a class, and its __init__."""
    for base in cls.__mro__:
        for name, member in vars(base).items() if base.__module__.startswith("crp") else ():
            if isinstance(member, (classmethod, staticmethod)):
                member = member.__func__
            elif isinstance(member, property):
                member = member.fget
            elif isinstance(member, functools.cached_property):
                member = member.func
            public = not name.startswith("_") or name in ("__init__", "__call__")
            # Dataclasses and scikit-learn write some methods of their own.
            if (
                public
                and inspect.isfunction(member)
                and inspect.unwrap(member).__code__.co_filename.startswith(crp.__path__[0])
            ):
                yield name, member


def public(module):
    for name in dir(module) if module is crp else module.__all__:
        thing, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(thing):
            yield from public(thing)
            continue
        yield path, thing
        if inspect.isclass(thing):
            yield from ((f"{path}.{part}", member) for part, member in owned(thing))


API = dict(public(crp))
OF_THE_USERS_TYPE = {"crp.DirichletProcessSample.__call__", "crp.DirichletProcessSample.base"}


def test_dir_shows_the_public_names_and_nothing_else():
    packages = {module.name for module in pkgutil.iter_modules(crp.__path__) if module.ispkg}
    assert set(dir(crp)) == set(crp.__all__) | packages - {"fitting"}
    assert {"crp.Restaurant.seat", "crp.mixture.DirichletProcessMixture.fit"} < set(API)
    assert {"crp.plot.tables", "crp.laws.log_prob", "crp.Table.size"} < set(API)


def test_help_works_without_the_extras():
    code = """
import pydoc, sys
sys.modules.update(sklearn=None, matplotlib=None, numba=None)
import crp
assert "Restaurant" in pydoc.render_doc(crp) and not hasattr(crp, "plot")
crp.plot
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'crp-sampler[plot]'" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("path", API)
def test_source_and_exact_types_can_be_read(path):
    thing = API[path]
    assert thing.__name__ in inspect.getsource(thing)
    hints = typing.get_type_hints(thing)
    if not inspect.isclass(thing) and path not in OF_THE_USERS_TYPE:
        assert hints["return"] not in (typing.Any, object)
