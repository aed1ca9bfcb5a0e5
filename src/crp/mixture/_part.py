"""What preparing hands to the sampler."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crp.mixture._families import Family, Gaussian
from crp.mixture._groups import Group
from crp.mixture._types import Floats


@dataclass(frozen=True)
class Part:
    """Some groups of columns, and for each the family that holds its rows for the sampler."""

    groups: list[Group]
    families: list[Family]
    #: Makes the rows of numbers again, with other noise.
    redraw: Callable[[np.random.Generator], Floats] | None = None

    def renewed(self, rng: np.random.Generator) -> list[Family]:
        """The families with fresh noise, so that no one draw of it decides a close call."""
        first, *rest = self.families
        if self.redraw is None or not isinstance(first, Gaussian):
            return self.families
        return [dataclasses.replace(first, rows=self.redraw(rng)), *rest]
