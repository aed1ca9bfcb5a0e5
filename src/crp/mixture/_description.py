"""A profile as a table to read, in a terminal or a notebook."""

from __future__ import annotations

import html
import unicodedata
from typing import Any

import numpy as np

from crp.mixture import _wording
from crp.mixture._columns import Layout, Reading
from crp.mixture._profile import Mark, Profile
from crp.mixture._types import Indices

#: So many levels of a category are named, and so many clusters printed.
MOST_NAMED, MOST_PRINTED = 3, 30

_HEADINGS = ["cluster", "rows", "column", "is", "in the cluster", "in the others"]


def _listed(names: list[str], count: int, conjunction: str) -> str:
    """The first few of so many names, as in a sentence."""
    *first, last = names + [f"{count - len(names):,} more"] * (count > len(names))
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def _range(low: str, median: str, high: str) -> str:
    """A unit is said once."""
    unit = " " + last if (last := median.rpartition(" ")[2]).isalpha() else ""
    ends = f" ({low.removesuffix(unit)} to {high.removesuffix(unit)})"
    return median + ends * (low != high)


def _cells(mark: Mark, reading: Reading) -> list[str]:
    """What the column is, in the cluster and in the others."""
    own, others = mark["own"], mark["others"]
    if levels := mark["levels"]:
        named = levels[:MOST_NAMED] if reading.form == "label" else sorted(levels[:MOST_NAMED])
        names = [_wording.level(value, reading) for value in named]
        cells = [_listed(names, len(levels), "or"), *map(_wording.percent, own + others)]
    else:
        texts = _wording.scale(own + others, reading, own[2] - own[0])
        cells = [mark["word"], _range(*texts[:3]), _range(*texts[3:])]
    if rivals := mark["rivals"]:
        listed = _listed([str(rival) for rival in rivals[:MOST_NAMED]], len(rivals), "and")
        cells[2] += f" in cluster{'s' * (len(rivals) > 1)} {listed}"
    return cells


def _width(text: str) -> int:
    """In the cells of a terminal."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


class Description:
    """Each cluster's size, and the columns that mark it out.

    `DirichletProcessMixture.describe` makes it. It prints as a table of the 30 largest clusters,
    and shows as one in a notebook.

    Parameters
    ----------
    profile, layout, labels, most
        What ``describe`` hands over from the fitted mixture. Call that, not this.

    Attributes
    ----------
    sizes : list of int
        The rows in each cluster.
    n_strays : int
        The rows in none.
    columns : list of list
        For each cluster, the columns that mark it out: their names, or positions in an array.
    records : list of dict
        A line for each of those columns, as ``pandas.DataFrame`` takes them. The keys are
        "cluster", "rows", "column", "is", "in the cluster" and "in the others", and the last three
        hold text. A cluster that no column marks out, and the strays as cluster -1, have one line
        with None for those four.
    """

    def __init__(self, profile: Profile, layout: Layout, labels: Indices, most: int) -> None:
        marks = [own[:most] for own in profile["marks"]]
        n_strays, *sizes = np.bincount(labels + 1, minlength=len(marks) + 1).tolist()
        self.sizes: list[int] = sizes
        self.n_strays: int = n_strays
        names = layout.names or range(layout.n_columns)
        self.columns: list[list[Any]] = [[names[m["column"]] for m in own] for own in marks]
        self.records: list[dict[str, Any]] = []
        self._has_names = bool(layout.names)
        self._has_ranges = any(mark["word"] for own in marks for mark in own)
        for cluster, size, own in [
            *zip(range(len(marks)), sizes, marks, strict=True),
            *[(-1, n_strays, list[Mark]())] * bool(n_strays),
        ]:
            lines = [[names[m["column"]], *_cells(m, layout[m["column"]])] for m in own]
            for cells in lines or [[None] * 4]:
                self.records.append(dict(zip(_HEADINGS, [cluster, size, *cells], strict=True)))

    def _groups(self) -> list[list[list[str]]]:
        """For each cluster its lines, with their cells. A short line ends in a remark."""
        groups: dict[int, list[list[str]]] = {}
        total = sum(self.sizes) + self.n_strays
        for cluster, size, name, *cells in (record.values() for record in self.records):
            if cluster >= MOST_PRINTED:
                continue
            head = [str(cluster), f"{size:,} ({_wording.percent(size / total)})"]
            if cluster < 0:
                cells = ["strays, which fit no cluster"]
            elif cells[0] is None:
                cells = ["no single column sets it apart" if self.sizes[1:] else "the only cluster"]
            else:
                cells = [_wording.line(name) if self._has_names else f"column {name}", *cells]
            lines = groups.setdefault(cluster, [])
            lines.append((["", ""] if lines else head) + cells)
        return list(groups.values())

    def _notes(self) -> list[str]:
        notes = ["Numbers are medians, with the range of the middle 80%."] * self._has_ranges
        if rest := self.sizes[MOST_PRINTED:]:
            notes.append(f"Not shown: {len(rest):,} more, of {sum(rest):,} rows. See .records.")
        return notes

    def __repr__(self) -> str:
        lines = [cells for group in self._groups() for cells in group]
        lines.insert(0, _HEADINGS if any(self.columns) else [*_HEADINGS[:2], ""])
        widths = [max((_width(c[i]) for c in lines if c[i + 1 :]), default=0) for i in range(6)]
        padded = [
            "  ".join(c + " " * (w - _width(c)) for c, w in zip(cells, widths, strict=False))
            for cells in lines
        ]
        return "\n".join([text.rstrip() for text in padded] + self._notes())

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            spans = [1] * (len(cells) - 1) + [len(_HEADINGS) - len(cells) + 1]
            parts = [
                f'<{tag} colspan="{span}" style="text-align: left">{html.escape(cell)}</{tag}>'
                for cell, span in zip(cells, spans, strict=True)
            ]
            return f"<tr>{''.join(parts)}</tr>"

        body = '<tbody style="border-top: 1px solid #8888">{}</tbody>'
        bodies = [body.format("".join(row(c, "td") for c in group)) for group in self._groups()]
        # The classes keep MathJax, in its versions 2 and 3, from reading "$" as a formula.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f'<caption style="caption-side: bottom; text-align: left">{" ".join(self._notes())}'
            f"</caption><thead>{row(_HEADINGS, 'th')}</thead>{''.join(bodies)}</table>"
        )
