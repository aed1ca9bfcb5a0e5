"""The atoms of one draw from a process, beside its base."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from crp._atoms import is_scipy
from crp.dirichlet import DirichletProcessSample
from crp.plot import _canvas
from crp.plot._canvas import Floats

FIRST_VALUES = 10_000
MOST_NAMED = 20
MOST_DISCS = 5000

# A positive base whose tail reaches so many times its upper quartile needs a logarithmic axis.
MOST_LINEAR_RATIO = 20

_NAMED = "crp-named"

_RINGS: dict[str, Any] = {"color": "C1", "mfc": "none", "ms": 5, "label": "base", "zorder": 3}


def measure(draw: DirichletProcessSample, ax: Axes | None = None) -> Axes:
    """The revealed atoms of a draw, as spikes of their weights over the base.

    Equal atoms are added up. Vectors are drawn as discs at their first two coordinates, and
    other objects as named bars, the 20 heaviest at most. The legend gives the weight shown.

    Parameters
    ----------
    draw : DirichletProcessSample
        It is left as it is, unless it has revealed no atom yet: then it is first asked for
        10,000 values.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on. The figure is neither shown nor saved.

    Raises
    ------
    TypeError
        If `draw` is no `DirichletProcessSample`, or `ax` is not one Axes.

    See Also
    --------
    crp.DirichletProcessSample.extend : Reveals more of the weight.

    Examples
    --------
    >>> from scipy import stats
    >>> H = DirichletProcessSample(stats.norm(), concentration=10, rng=0)
    >>> H.extend(0.999)
    >>> measure(H).get_ylabel()
    'weight'
    """
    if not isinstance(draw, DirichletProcessSample):
        raise TypeError(f"draw must be a DirichletProcessSample, not {_canvas.described(draw)}")
    if ax is not None:
        _canvas.axes(ax)
    if not len(draw.weights):
        draw.sample(FIRST_VALUES)
    atoms, weights = _revealed(draw)
    ax = _canvas.axes(ax)
    if atoms.dtype.kind not in "iuf" or not atoms.size or not np.isfinite(atoms).all():
        handles = _named(ax, atoms, weights, draw.base)
    elif atoms[0].size == 1:
        handles = _spikes(ax, atoms, weights, draw.base)
    else:
        handles = _discs(ax, atoms.reshape(len(atoms), -1), weights)
    _canvas.legend_above(ax, handles)
    return ax


def _revealed(draw: DirichletProcessSample) -> tuple[NDArray[Any], Floats]:
    # Another thread may reveal more between the two reads.
    weights = draw.weights
    atoms = draw.atoms[: len(weights)]
    if atoms.dtype == object and all(isinstance(atom, (int, float)) for atom in atoms):
        atoms = np.array(atoms.tolist())
    return atoms, weights


def _label(shown: Floats) -> str:
    share = f", {shown.sum():.1%} of the weight" if shown.sum() < 0.9995 else ""
    return _canvas.counted(len(shown), "atom") + share


def _added(atoms: NDArray[Any], weights: Floats) -> tuple[NDArray[Any], Floats]:
    """The distinct numbers in order, and the total weight of each."""
    distinct, which = np.unique(atoms, return_inverse=True)
    return distinct, np.bincount(which, weights).astype(float, copy=False)


def _span(values: NDArray[Any], weights: Floats) -> tuple[float, float]:
    """The range of the values, short of a heavy tail that would squash the rest."""
    low, high = np.quantile(values * 1.0, [0.02, 0.98], weights=weights, method="inverted_cdf")
    reach = (high - low) / 2 or np.inf
    return max(float(values.min()), low - reach), min(float(values.max()), high + reach)


def _spikes(ax: Axes, atoms: NDArray[Any], weights: Floats, base: Any) -> list[Artist]:
    x, heights = _added(atoms.ravel(), weights)
    low, high = _span(x, heights)
    typical = atoms[:1000].ravel()
    if is_scipy(base):
        # At this concentration each value is a fresh one from the base.
        typical = DirichletProcessSample(base, concentration=1e15, rng=0).sample(1000).ravel()
        base_low, base_high = _span(typical, np.ones(len(typical)))
        low, high = min(low, base_low), max(high, base_high)
    if low > 0 and high / MOST_LINEAR_RATIO > np.quantile(typical, 0.75):
        ax.set_xscale("log")
    inside = (x >= low) & (x <= high)
    x, heights = x[inside], heights[inside]
    label, is_few = _label(heights), len(x) <= 100
    if len(x) > _canvas.RESOLUTION:
        place = ax.xaxis.get_transform().transform
        starts = _canvas.run_starts(place(x.astype(float)), *place(np.array([low, high])))
        x, heights = x[starts], np.maximum.reduceat(heights, starts)
    spikes = ax.vlines(x, 0, heights, color="C0", linewidth=1.8 if is_few else 0.8, label=label)
    spikes.sticky_edges.y.append(0)
    handles: list[Artist] = [spikes]
    if is_few:
        ax.plot(x, heights, "o", color="C0", markersize=3.5, clip_on=False)

    if isinstance(base, DirichletProcessSample):
        handles += _parent(ax, base, low, high)
    # A law of vectors or matrices cannot be asked about plain numbers, even if they have one entry.
    elif is_scipy(base) and (atoms.ndim == 1 or hasattr(base, "support")):
        # SciPy's newer classes have both methods. The density of a discrete one is infinite, and
        # the mass function of a transformed continuous one calls itself without end.
        if hasattr(base, "pdf") and not np.isinf(base.pdf(typical)).all():
            handles += _density(ax, base, low, high, heights.max())
        elif hasattr(base, "pmf"):
            support = np.union1d(typical[(typical >= low) & (typical <= high)], x)
            handles += ax.plot(support, base.pmf(support), "o", **_RINGS)
    ax.set(xlabel="atom", ylabel="weight")
    if atoms.dtype.kind in "iu":
        _canvas.count_ticks(ax.xaxis)
    return handles


def _parent(ax: Axes, base: DirichletProcessSample, low: float, high: float) -> list[Artist]:
    atoms, weights = _revealed(base)
    if atoms.dtype.kind not in "iuf":
        return []
    x, heights = _added(atoms.ravel(), weights)
    inside = np.flatnonzero((x >= low) & (x <= high))
    heaviest = inside[heights[inside].argsort()[-200:]]
    return [*ax.plot(x[heaviest], heights[heaviest], "o", **_RINGS)]


def _density(ax: Axes, base: Any, low: float, high: float, tallest: float) -> list[Artist]:
    """The density, as tall as the spikes, with its own scale on the right."""
    is_log = ax.get_xscale() == "log" and low > 0
    # Midpoints and a quantile, because a density may be infinite at the end of its support.
    x = (np.geomspace if is_log else np.linspace)(low, high, 801)[1::2]
    # On either kind of axis, area is probability.
    density = np.ravel(base.pdf(x)) * (x * np.log(10) if is_log else 1)
    peak = np.quantile(density, 0.99)
    if not 0 < peak < np.inf:
        return []
    scale = 0.9 * tallest / peak
    heights, ceiling = density * scale, 1.05 * tallest
    ax.fill_between(x, np.minimum(heights, ceiling), color="C1", alpha=0.18, linewidth=0, zorder=0)
    heights[heights > ceiling] = np.nan  # A flat top would pass for the density's own shape.
    (line,) = ax.plot(x, heights, color="C1", linewidth=1.2, zorder=3, label="base density")
    side = ax.secondary_yaxis("right", functions=(lambda y: y / scale, lambda y: y * scale))
    side.set_ylabel("base density" + " per decade" * is_log)
    return [line]


def _discs(ax: Axes, atoms: NDArray[Any], weights: Floats) -> list[Artist]:
    # As complex numbers, pairs are sorted far faster than as rows.
    points, totals = _added(atoms[:, 0] + 1j * atoms[:, 1], weights)
    for coordinate in (np.real, np.imag):
        low, high = _span(coordinate(points), totals)
        inside = (coordinate(points) >= low) & (coordinate(points) <= high)
        points, totals = points[inside], totals[inside]
    heaviest = totals.argsort()[::-1][:MOST_DISCS]
    points, totals = points[heaviest], totals[heaviest]
    areas = totals * min(600 / totals[0], 10_000 / totals.sum())
    ax.scatter(points.real, points.imag, areas, color="C0", alpha=0.55, linewidths=0.5)
    of = f" of {atoms.shape[1]}" if atoms.shape[1] > 2 else ""
    ax.set(xlabel=f"coordinate 1{of}", ylabel=f"coordinate 2{of}")
    ax.margins(0.08)
    label = f"{_label(totals)}; area is weight"
    return [*ax.plot([], [], "o", color="C0", alpha=0.55, label=label)]


def _by_object(atoms: NDArray[Any], weights: Floats) -> dict[Hashable, tuple[Any, float]]:
    """Each distinct object and its total weight. Unhashable ones are told apart by their repr."""
    totals: dict[Hashable, tuple[Any, float]] = {}
    for atom, weight in zip(atoms.tolist(), weights.tolist(), strict=True):
        try:
            hash(key := atom)
        except TypeError:
            key = type(atom), repr(atom)
        totals[key] = atom, totals.get(key, (atom, 0.0))[1] + weight
    return totals


def _named(ax: Axes, atoms: NDArray[Any], weights: Floats, base: object) -> list[Artist]:
    totals = _by_object(atoms, weights)
    most = int(np.clip(_canvas.room(ax)[1] / _canvas.LINE_HEIGHT, 1, MOST_NAMED))
    keys = sorted(totals, key=lambda key: -totals[key][1])[:most]
    rows = _rows(ax, [_canvas.name(totals[key][0], 30) for key in keys])
    lengths = np.array([totals[key][1] for key in keys])
    bars = _canvas.boxes(ax, 0, lengths, rows - 0.4, rows + 0.4, color="C0", label=_label(lengths))
    bars.set_gid(_NAMED)
    bars.sticky_edges.x.append(0)
    handles: list[Artist] = [bars]
    if isinstance(base, DirichletProcessSample):
        parent = _by_object(*_revealed(base))
        shares = [parent[key][1] if key in parent else np.nan for key in keys]
        handles += ax.plot(shares, rows, "o", **_RINGS)
    ax.margins(y=0.01)
    ax.yaxis.set_inverted(True)
    ax.set_xlabel("weight")
    return handles


def _rows(ax: Axes, names: list[str]) -> NDArray[np.intp]:
    """A row for each name. Axes that share their rows keep the names that they have."""
    siblings = ax.get_shared_y_axes().get_siblings(ax)
    is_named = any(bars.get_gid() == _NAMED for other in siblings for bars in other.collections)
    labels = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks())) if is_named else []
    rows: list[int] = []
    for name in names:
        # Two objects may print alike.
        free = [i for i, label in enumerate(labels) if label == name and i not in rows]
        rows.append(free[0] if free else len(labels))
        if not free:
            labels.append(name)
    for other in siblings:
        other.set_yticks(range(len(labels)), labels, **_canvas.LITERAL)
    return np.array(rows)
