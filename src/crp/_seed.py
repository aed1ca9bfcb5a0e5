"""The type of ``rng``, apart because numpy.random would add a tenth to the time of `import crp`."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState, SeedSequence
from numpy.typing import NDArray

Seed: TypeAlias = (
    int
    | float
    | np.integer[Any]
    | Sequence[int]
    | NDArray[np.integer[Any]]
    | SeedSequence
    | BitGenerator
    | Generator
    | RandomState
    | None
)
