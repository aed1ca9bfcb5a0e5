"""The pickled form of an estimator. It holds only plain values and arrays, so it outlives the
private classes; and it is checked on the way in, because C trusts the shapes that it is given."""

from __future__ import annotations

import dataclasses
from typing import Any, get_args

import numpy as np
from scipy import sparse

from crp import _checks
from crp.mixture import _migration
from crp.mixture._bounds import Bounds
from crp.mixture._categories import Variable
from crp.mixture._cells import Form, Reading
from crp.mixture._columns import Layout
from crp.mixture._components import Axes, Components
from crp.mixture._groups import Categories, Group, Numbers
from crp.mixture._numbers import Units
from crp.mixture._posterior import Posterior, Tables
from crp.mixture._redundancy import Relations

_FORMAT = 2

#: The names are part of the format, whatever becomes of the classes.
_CLASSES: dict[str, Any] = {
    "axes": Axes,
    "bounds": Bounds,
    "categories": Categories,
    "components": Components,
    "layout": Layout,
    "numbers": Numbers,
    "posterior": Posterior,
    "reading": Reading,
    "relations": Relations,
    "tables": Tables,
    "units": Units,
    "variable": Variable,
}
_NAMES = {cls: name for name, cls in _CLASSES.items()}
_PRIVATE = ("_layout", "_posterior")


def _plain(value: Any) -> Any:
    if type(value) in _NAMES:
        fields = {f.name: _plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"is": _NAMES[type(value)], **fields}
    if isinstance(value, sparse.csr_array):
        cells = value.tocoo()
        return {"is": "sparse", "values": cells.data, "places": cells.coords, "shape": cells.shape}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _revived(value: Any) -> Any:
    if isinstance(value, list):
        return [_revived(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _revived(item) for key, item in value.items()}
    name = fields.pop("is", None)
    if name == "sparse":
        return sparse.coo_array((fields["values"], fields["places"]), fields["shape"]).tocsr()
    return fields if name is None else _CLASSES[name](**fields)


def pack(attributes: dict[str, Any]) -> dict[str, Any]:
    public = {name: value for name, value in attributes.items() if name not in _PRIVATE}
    private = {name[1:]: _plain(attributes[name]) for name in _PRIVATE if name in attributes}
    return {"format": _FORMAT, "attributes": public, **private}


def _require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"its {name} cannot be right")


def _check_array(name: str, array: Any, shape: tuple[int, ...], least: float = -np.inf) -> None:
    _require(array.dtype == float and array.shape == shape, name)
    _require(np.isfinite(array).all() and (array >= least).all(), name)


def _check_units(columns: Any, units: Units, d: int) -> None:
    _checks.wholes("columns", columns, most=d - 1, ndim=1)
    _check_array("centre", units.centre, columns.shape)
    _check_array("power", units.power, columns.shape, least=0)
    for name in ("knee", "scale"):
        _check_array(name, getattr(units, name), columns.shape, np.finfo(float).smallest_subnormal)


def _check_tables(tables: Tables, groups: list[Group], n_clusters: int) -> None:
    k = len(tables.weights)
    _check_array("weights", tables.weights, (k,), least=0)
    _require(abs(tables.weights.sum() - 1) < 1e-6, "weights")
    _check_array("votes", tables.votes, (n_clusters, k), least=0)
    for group, summaries in zip(groups, tables.summaries, strict=True):
        _check_array("summaries", summaries, (k, len(unseen := group.unseen())))
        # Degrees, the roots' diagonals and probabilities are positive at any table.
        _require(summaries.flags.c_contiguous and (summaries[:, unseen > 0] > 0).all(), "summaries")


def _check_layout(layout: Layout, d: int) -> None:
    _require(layout.n_columns == d, "n_features_in_")
    _require(layout.names is None or len(layout.names) == d, "names")
    _checks.wholes("readings", list(layout.readings), most=d - 1)
    for reading in layout.readings.values():
        _require(reading.form in get_args(Form), "readings")
        _require(bool(reading.levels) == (reading.form == "label"), "levels")


def _check_group(group: Group, d: int) -> None:
    _checks.wholes("columns", group.columns, most=d - 1, ndim=1)
    if isinstance(group, Numbers):
        _require(len(group.columns) and isinstance(group.width, int), "width")
        _require(group.width in (1, len(group.columns)), "width")
        _check_units(group.columns, group.units, d)
    elif isinstance(group, Components):
        _check_group(group.numbers, d)
        axes = group.axes
        _require(isinstance(group.count, int) and 0 < group.count <= len(axes.spreads), "count")
        _check_array("mean", axes.mean, group.columns.shape)
        _check_array("directions", axes.directions, (len(axes.spreads), len(group.columns)))
        _require(0 < axes.across < axes.spreads.min() < np.inf, "spreads")
    elif isinstance(group, Categories):
        for variable in group.variables:
            _check_array("levels", variable.levels, (len(variable.levels), len(variable.columns)))


def _check(attributes: dict[str, Any]) -> None:
    posterior: Posterior = attributes["_posterior"]
    d, k = attributes["n_features_in_"], attributes["n_clusters_"]
    _check_layout(attributes["_layout"], d)
    for group in posterior.groups + posterior.background_groups:
        _check_group(group, d)
    relations = posterior.relations
    _check_units(relations.columns, relations.units, d)
    _check_units(relations.sources, relations.source_units, d)
    shape = len(relations.sources), len(relations.columns)
    _require(relations.coefficients.shape == shape, "relations")
    _require(np.isfinite(relations.coefficients.data).all(), "relations")
    _require(posterior.draws and posterior.voters, "draws")
    for tables in posterior.draws + posterior.voters:
        _check_tables(tables, posterior.groups, k)
    _check_tables(posterior.background, posterior.background_groups, 1)
    _require(all(bound.shape == (d,) for bound in vars(posterior.bounds).values()), "bounds")
    labels = _checks.wholes("labels_", attributes["labels_"], -1, k - 1, ndim=1)
    _require(len(posterior.seatings) and posterior.seatings.shape[1:] == labels.shape, "seatings")
    _check_array("weights_", attributes["weights_"], (k,), least=0)
    n_numeric, full = (
        attributes["numeric_features_"].sum(),
        attributes["covariance_type_"] == "full",
    )
    _require(attributes["means_"].shape == (k, n_numeric), "means_")
    _require(attributes["covariances_"].shape == (k, *[n_numeric] * (1 + full)), "covariances_")


def unpack(state: object) -> dict[str, Any]:
    saved = _checks.saved_format("mixture", state, _FORMAT)
    try:
        attributes = dict(saved["attributes"])
        if saved["format"] == 1:
            attributes = _migration.from_format_1(attributes, saved.get("posterior"))
        elif "labels_" in attributes:
            attributes |= {name: _revived(saved[name[1:]]) for name in _PRIVATE}
        if "labels_" in attributes:
            _check(attributes)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"this saved mixture is inconsistent: {error}") from error
    return attributes
