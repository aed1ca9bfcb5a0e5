"""The families as the sampler takes them: the rows of a group of columns, and the prior on them.

The C headers in csrc/families give the models and the meaning of each number.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from crp import _core
from crp._core import CData, ffi, lib
from crp.mixture._types import Codes, Floats

#: What a chain keeps latent or shared for one group: plain data, which can travel.
State = dict[str, Any]

#: A table's mean has the flat density of a box so many standard deviations wide each way.
MEAN_RANGE = 40.0

#: Where rows are scarce, a narrower box lets small groups pay for their tables. Elsewhere it would
#: only add tables for clumps. Up to this many rows always are.
NARROW_RANGE, SCARCE_ROWS = 16.0, 100

#: The prior mean of the shared scale, as a share of each column's variance.
SCALE_MEAN = 0.3

#: The chance that a table is far broader than the rest. Were it high, two tables that touch would
#: too readily be one.
BROAD_CHANCE = 0.1

#: The chance of heavy tails. It is low so that it takes evidence to leave the Gaussian.
HEAVY_CHANCE = 1e-3

#: A table's covariance is as near the shared scale as if it had this many rows for each column.
DEGREES = 3.0

#: A table pays so many nats for each free frequency of its categories, up to so many a column.
#: Where levels are about equally common, as in DNA, a row alone would otherwise fit as well as any.
TOLL, MOST_TOLLED = 0.2, 3

#: Jeffreys's prior on a category's frequencies. With more, a small class that is pure in many
#: columns could not pay for its table.
PSEUDO_COUNT = 0.5


class Family(Protocol):
    """A family applied to some columns."""

    rows: Any

    @property
    def width(self) -> int:
        """How many columns vary together, which is about the fewest rows that shape a table."""

    @property
    def cost(self) -> int:
        """About how many operations score a row at a table."""

    def start(self) -> State: ...

    def attach(self, state: State, twister: CData) -> tuple[CData, CData, list[CData]]:
        """C's group, which works on `state` in place; its model; and what the model borrows."""


def _attach(new: Any, ctype: str, fields: dict[str, Any], twister: CData) -> tuple[Any, Any, Any]:
    loans = {
        name: _core.source(value) if isinstance(value, np.ndarray) else value
        for name, value in fields.items()
    }
    model, made = ffi.new(f"{ctype} *", loans), ffi.new("crp_group **")
    _core.call(new, made, model, twister)
    return ffi.gc(made[0], lib.crp_group_free), model, list(loans.values())


@dataclass
class Gaussian:
    rows: Floats  #: in standard units, with NaN in the gaps
    width: int
    low: Floats
    high: Floats
    log_volume: float
    degrees: float
    scale_degrees: float
    scale_mean: float = SCALE_MEAN
    heavy_chance: float = HEAVY_CHANCE
    broad_chance: float = BROAD_CHANCE

    @classmethod
    def default(
        cls, rows: Floats, together: bool, log_determinant: float, scarce: bool = False
    ) -> Gaussian:
        """The box of means is fitted to the rows' covariance, which has this log determinant."""
        d = rows.shape[1]
        width = d if together else 1
        box = NARROW_RANGE if scarce or len(rows) <= SCARCE_ROWS else MEAN_RANGE
        low, high = np.fmin.reduce(rows[: 2**16]), np.fmax.reduce(rows[: 2**16])
        return cls(
            rows,
            width,
            low=np.nan_to_num(low).clip(-MEAN_RANGE, 0) - 2,
            high=np.nan_to_num(high).clip(0, MEAN_RANGE) + 2,
            log_volume=d * math.log(box) + log_determinant / 2,
            degrees=DEGREES * (width + 1),
            scale_degrees=width + 1.0,
        )

    @property
    def cost(self) -> int:
        return int(self.rows.shape[1] * (self.width + 8))

    def start(self) -> State:
        d = self.rows.shape[1]
        state = {
            "weights": np.ones(len(self.rows)),
            "scale": np.tile(self.scale_mean * np.eye(self.width), (d // self.width, 1)),
            "tails": math.inf,
        }
        has_gaps = np.isnan(self.rows.max())
        return state | ({"filled": np.nan_to_num(self.rows)} if has_gaps else {})

    def attach(self, state: State, twister: CData) -> tuple[CData, CData, list[CData]]:
        n_rows, columns = self.rows.shape
        rows = _core.source(self.rows)
        fields = vars(self) | {"n_rows": n_rows, "columns": columns, "rows": rows, "filled": rows}
        return _attach(lib.crp_gaussian_new, "crp_gaussian_model", fields | state, twister)


@dataclass
class Categorical:
    rows: Codes  #: levels from 0, with -1 in the gaps
    levels: Codes
    pseudo_count: float = 1.0
    switch_chance: float = 0.5
    toll: float = 0.0

    @classmethod
    def default(cls, rows: Codes, levels: Codes) -> Categorical:
        toll = TOLL * float(np.minimum(levels - 1, MOST_TOLLED).sum())
        return cls(rows, levels, PSEUDO_COUNT, toll=toll)

    @property
    def width(self) -> int:
        return 1

    @property
    def cost(self) -> int:
        return 4 * len(self.levels)

    def start(self) -> State:
        return {"switches": np.ones(len(self.levels), bool)}

    def attach(self, state: State, twister: CData) -> tuple[CData, CData, list[CData]]:
        fields = vars(self) | {"columns": len(self.levels)} | state
        return _attach(lib.crp_categories_new, "crp_categories_model", fields, twister)
