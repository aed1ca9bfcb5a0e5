"""Text that spells numbers or dates.

One "?" in a file makes a reader leave the whole column as text, and dates stay text unless it is
told otherwise. Taken for a category, such a column would lose its order, or be ignored as names.
"""

from __future__ import annotations

import numbers
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: What people and spreadsheets write for a missing number, in lower case. Two are long dashes.
MARKS = frozenset(
    [
        *("", "?", ".", "..", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "nan", "nat"),
        *("null", "none", "missing", "unknown", "#n/a", "#div/0!", "#value!", "\\n"),
    ]
)

#: Text looks like a quantity in some other spelling if this share of its different values do.
LEAST_LOOKALIKES = 0.8

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ t]\d\d:\d\d(:\d\d(\.\d{1,9})?)?)?", re.ASCII)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z.]*"
_LOOKALIKE = re.compile(
    r"\W{0,3}\d[\d.,'\u2019\s]{0,30}[\Wa-z]{0,4}"  # digits grouped in any way, with signs or a unit
    rf"|(\d\d?|\d{{4}})[-/. ](\d\d?|{_MONTH})[-/. ]\d{{1,4}}(\D.*)?"  # a date in any order
    rf"|{_MONTH} \d\d?,? \d{{4}}.*"
)


def _tidy(cell: Any) -> str:
    return str(cell).strip().lower()


def is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.strip()


def parse(cells: Sequence[Any]) -> NDArray[Any] | None:
    """The cells as floats or as times, if each is a mark, or else all are numbers or ISO dates."""
    if not all(isinstance(cell, (str, numbers.Real)) for cell in cells):
        return None
    for pattern, gap, dtype in [(_NUMBER, "nan", "float64"), (_DATE, "nat", "datetime64[us]")]:
        if all(text in MARKS or pattern.fullmatch(text) for text in map(_tidy, cells)):
            texts = [(gap if text in MARKS else text).upper() for text in map(_tidy, cells)]
            try:
                return np.array(texts, dtype)
            except ValueError:  # a day that no month has
                return None
    return None


def are_codes(cells: Sequence[Any], too_many: bool) -> bool:
    """Whether cells that `parse` are names made of digits, such as postal codes.

    Digits alone are text because someone wanted them so, unless a mark explains it, or they vary in
    length and are `too_many` for a category.
    """
    known = [cell for cell in cells if _tidy(cell) not in MARKS]
    if not all(isinstance(cell, str) and cell.strip().isdigit() for cell in known):
        return False
    digits = [cell.strip() for cell in known]
    if not digits or any(text[0] == "0" and len(text) > 1 for text in digits):
        return True
    has_marks = len(known) < sum(cell != "" for cell in cells)
    return not has_marks and not (too_many and len(set(map(len, digits))) > 1)


def obstacle(cells: Sequence[Any]) -> Any:
    """The first cell that does not `parse` as the same kind as most of the others."""
    texts = {text: cell for cell in cells if (text := _tidy(cell)) not in MARKS}
    usual = max(_NUMBER, _DATE, key=lambda pattern: sum(map(bool, map(pattern.fullmatch, texts))))
    odd = (c for text, c in texts.items() if not usual.fullmatch(text) or parse([c]) is None)
    return next(odd, cells[0])


def look_like_quantities(cells: Sequence[Any]) -> bool:
    """Whether most cells are numbers or dates in some spelling, which it takes a person to tell."""
    texts = [_tidy(cell) for cell in cells[:1000] if isinstance(cell, (str, numbers.Real))]
    alike = sum(text in MARKS or bool(_LOOKALIKE.fullmatch(text)) for text in texts)
    return alike >= LEAST_LOOKALIKES * len(cells[:1000])
