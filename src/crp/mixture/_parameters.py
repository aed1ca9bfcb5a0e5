"""The estimator's parameters, checked, and the limits on its data."""

from __future__ import annotations

from typing import Any

import numpy as np

from crp import _chains, _checks, _core
from crp.mixture._fitting import Settings
from crp.mixture._types import Flags, Floats

MOST_ROWS = 10**9
MOST_COLUMNS = {"auto": 10**6, "full": 1000, "diag": 10**6}
LARGEST_VALUE = 1e150  # A covariance holds its square.


def covariance_type(mixture: Any) -> str:
    given = mixture.covariance_type
    kind = given.lower().replace("diagonal", "diag") if isinstance(given, str) else ""
    if kind not in MOST_COLUMNS:
        raise ValueError(
            f"covariance_type must be 'full' or 'diag' or 'auto', not {_checks.shown(given)}"
        )
    return kind


def settings(mixture: Any) -> Settings:
    learn = mixture.concentration is None
    if learn and _checks.real("discount", mixture.discount) < 0:
        raise ValueError(
            f"a negative discount ({mixture.discount}) needs a fixed concentration: "
            "the most tables to allow, times -discount"
        )
    if not isinstance(mixture.merge, (bool, np.bool_)):
        raise TypeError(f"merge must be True or False, not {_checks.shown(mixture.merge)}")
    process = _core.process(1 if learn else mixture.concentration, mixture.discount)
    return Settings(
        process.concentration,
        process.discount,
        learn,
        bool(mixture.merge),
        _chains.optional_count("n_chains", mixture.n_chains, _chains.MOST_CHAINS),
        _chains.optional_count("n_iter", mixture.n_iter, _chains.MOST_ITERATIONS),
    )


def declared(given: Any, table: Any) -> Flags | None:
    """The columns that ``categorical_features`` names, or None if it leaves that to the data."""
    d, names = table.shape[1], list(getattr(table, "columns", []))
    mask = np.zeros(d, bool)
    if given is None or isinstance(given, str):
        word = "from_dtype" if given is None else given.lower()
        if word not in ("auto", "from_dtype"):
            raise ValueError(
                f"categorical_features must be 'auto', 'from_dtype' or a list, not {given!r}"
            )
        return None if word == "auto" else mask
    listed = list(given) if np.iterable(given) else [given]
    if listed and all(isinstance(item, (bool, np.bool_)) for item in listed):
        if len(listed) != d:
            raise ValueError(
                f"categorical_features, as a mask, must have {d:,} values, not {len(listed):,}"
            )
        return np.array(listed)
    for item in listed:
        if not isinstance(item, str):
            mask[_checks.whole("categorical_features", item, -d, d - 1)] = True
        elif item in names:
            mask[names.index(item)] = True
        else:
            raise ValueError(f"categorical_features names {item!r}, which is no column of X")
    return mask


def check_size(shape: tuple[Any, ...], kind: str) -> None:
    # A lazy frame does not know its length.
    if len(shape) != 2 or not isinstance(shape[0], int):
        return
    if shape[0] > MOST_ROWS:
        raise ValueError(f"X must have at most {MOST_ROWS:,} rows, not {shape[0]:,}")
    if shape[1] > MOST_COLUMNS[kind]:
        advice = "use covariance_type='diag', or reduce" if kind == "full" else "reduce"
        raise ValueError(
            f"X must have at most {MOST_COLUMNS[kind]:,} columns for covariance_type={kind!r}, "
            f"not {shape[1]:,}: {advice} them first"
        )


def check_values(values: Floats) -> None:
    largest = max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None))
    if largest > LARGEST_VALUE:
        raise ValueError(f"X must hold values of at most {LARGEST_VALUE}, not {largest}")
