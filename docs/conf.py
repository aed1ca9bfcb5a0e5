"""Sphinx's settings, for `./run docs`. The API reference is listed from each module's __all__."""

import importlib
import re
from pathlib import Path

import crp

MODULES = ["crp", "crp.laws", "crp.mixture", "crp.topics", "crp.plot"]
OUTSIDE = {"index": "README.md", "changelog": "CHANGELOG.md"}

project = "crp"
release = crp.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
default_role = "py:obj"
myst_heading_anchors = 3
templates_path = ["_templates"]

autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give the types in words.
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
strip_signature_backslash = True  # Lets a name end in an underscore, as scikit-learn's do.
toc_object_entries_show_parents = "hide"
# These two would be one file on Windows and macOS.
autosummary_filename_map = {"crp.Fit": "crp.Fit.class"}

html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_title = f"crp {release}"
html_show_copyright = html_copy_source = False


def reference_index():
    lines = ["API reference", "============="]
    for name in MODULES:
        module = importlib.import_module(name)
        lines += ["", name, "-" * len(name), "", f".. module:: {name}", ""]
        lines += [".. autosummary::", "   :toctree:", "   :signatures: none", ""]
        lines += [f"   {public}" for public in module.__all__ if callable(getattr(module, public))]
    return "\n".join(lines)


def read_page(app, name, source):
    """The README and the changelog lie outside this folder, and are pages of the site too."""
    if name in OUTSIDE:
        text = Path(app.srcdir).with_name(OUTSIDE[name]).read_text("utf-8")
        source[0] = text.replace("](docs/", "](") + source[0]
    source[0] = re.sub(r"\]\((\.\./)?CHANGELOG", "](changelog", source[0])
    # doctest needs a blank line at the end of each example, and a reader does not.
    source[0] = re.sub(r"\n\n```$", "\n```", source[0], flags=re.M)


def read_docstring(app, what, name, thing, options, lines):
    """A shape such as (n_clusters_,) would otherwise be read as a link."""
    for i, line in enumerate(lines):
        before, shape, after = line.partition("shape (")
        lines[i] = before + shape + re.sub(r"_(?=[,)])", r"\_", after)


def setup(app):
    folder = Path(app.srcdir, "reference")
    folder.mkdir(exist_ok=True)
    (folder / "index.rst").write_text(reference_index(), "utf-8")
    app.connect("source-read", read_page)
    app.connect("autodoc-process-docstring", read_docstring, priority=0)
