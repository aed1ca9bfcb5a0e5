"""Values as a reader wants them: with the digits that tell them apart, and no more."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from crp.mixture._columns import Reading

_DAY = 86_400

#: Units of time, each with its length in seconds: as NumPy names them for dates, and for durations.
_CALENDAR: list[tuple[str, float]] = [("D", _DAY), ("m", 60), ("s", 1), ("ms", 1e-3), ("us", 1e-6)]
_DURATIONS: list[tuple[str, float]] = [("days", _DAY), ("h", 3600), ("min", 60), ("s", 1)]


def line(value: object, longest: int = 60) -> str:
    """A user's value as one line. A long one loses its middle, since names often differ last."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(value)).split())
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return text or repr(str(value)[:longest])


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    if math.isnan(share):
        return ""
    text = f"{share:.0%}"
    if 1e-9 < share < 1 - 1e-9:
        return {"0%": "<1%", "100%": ">99%"}.get(text, text)
    return text


def _number(value: float, step: float) -> str:
    """With three digits, or as many as show a tenth of the step."""
    if not value:
        return "0"
    power = math.floor(math.log10(abs(value)))
    digits = min(max(power - math.floor(math.log10(step)) + 2, 3), 15)
    if not -5 < power < 15:
        return f"{value:.{digits}g}"
    text = f"{value:{',' * (power > 3)}.{max(digits - power - 1, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _times(seconds: list[float], step: float, reading: Reading) -> list[str]:
    if reading.dtype.startswith("timedelta"):
        longest = max(map(abs, seconds))
        name, length = next((u for u in _DURATIONS if longest >= 2 * u[1]), _DURATIONS[-1])
        return [f"{_number(value / length, step / length)} {name}" for value in seconds]
    unit, length = next(
        (u for u in _CALENDAR if step >= 10 * u[1] or not any(s % u[1] for s in seconds)),
        _CALENDAR[-1],
    )
    dates = [np.array(math.floor(s / length)).astype(f"datetime64[{unit}]") for s in seconds]
    return [str(date).replace("T", " ") + " UTC" * bool(reading.zone) for date in dates]


def scale(values: Sequence[float], reading: Reading, step: float = 0) -> list[str]:
    """Numbers or times that are to be compared. `step` is the distance that matters, by default
    their whole range. NaN is left blank."""
    known = [value for value in values if not math.isnan(value)]
    if not known:
        return [""] * len(values)
    step = min(step or max(known) - min(known) or abs(known[0]) or 1, 1e300)
    if reading.form == "time":
        texts = iter(_times(known, step, reading))
    else:
        texts = (_number(value, step) for value in known)
    return ["" if math.isnan(value) else next(texts) for value in values]


def level(value: float, reading: Reading) -> str:
    """One value of a category, in full."""
    if reading.form == "time":
        return scale([value], reading, 1e-3)[0]
    if reading.form == "label" or reading.dtype == "bool":
        return line(reading.restore(np.array([value]))[0], 40)
    return f"{value:.7g}" if value % 1 else f"{value:.15g}"
