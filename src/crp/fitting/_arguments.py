"""The settings of `fit`, `Fit` and `compare`, checked."""

from __future__ import annotations

import math

from crp import _checks, _core
from crp.fitting._counts import Floats
from crp.fitting._likelihood import MOST_DISCOUNT
from crp.laws._formulas import MOST_CUSTOMERS


def deviate_for(level: object) -> float:
    """The standard normal deviate of a two-sided interval."""
    from scipy.special import ndtri

    number = _checks.real("level", level)
    if not 0 < number < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {number}")
    return -float(ndtri((1 - number) / 2))


def customers(name: str, values: object) -> Floats:
    """Numbers of customers, which need not be whole: half as many again as 101 is 151.5."""
    numbers = _checks.reals(name, values)
    if (wrong := numbers[~((numbers >= 0) & (numbers <= MOST_CUSTOMERS))]).size:
        bound = f"at most {MOST_CUSTOMERS:,}" if wrong[0] > 0 else "at least 0"
        raise ValueError(f"{name} must be {bound}, not {wrong[0]:.16g}")
    return numbers


def coverages(values: object) -> Floats:
    """Shares of the population to reach."""
    numbers = _checks.reals("coverage", values)
    if (wrong := numbers[~((numbers > 0) & (numbers < 1))]).size:
        raise ValueError(f"coverage must be between 0 and 1, such as 0.95, not {wrong[0]}")
    return numbers


def choice(name: str, value: object, options: tuple[str, str]) -> str:
    """One of two words, in any letter case."""
    if not isinstance(value, str) or value.lower() not in options:
        raise ValueError(
            f'{name} must be "{options[0]}" or "{options[1]}", not {_checks.shown(value)}'
        )
    return value.lower()


def fixed(
    concentration: object, discount: object, tables: int
) -> tuple[float | None, float | None]:
    """The values at which the parameters are fixed, for data at so many tables; None if free."""
    c = None if concentration is None else _checks.real("concentration", concentration)
    d = None if discount is None else _checks.real("discount", discount) + 0.0
    if d is not None and d < 0:
        raise ValueError(f"discount must be at least 0 in a fit, not {d}")
    if c is not None and d is None and c <= -MOST_DISCOUNT:
        raise ValueError(f"concentration must be above -1, not {c}")
    _core.process(1.0 if c is None else c, math.nextafter(1, 0) if d is None else d)
    if c is not None and d is not None and c + d == 0 and tables > 1:
        raise ValueError(
            f"concentration {c} and discount {d} seat everyone at one table, not at "
            f"{tables:,}: raise either, or leave it to be fitted"
        )
    return c, d
