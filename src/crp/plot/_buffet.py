"""The buffet's matrix of customers by dishes."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize, to_rgba
from numpy.typing import NDArray
from scipy import sparse

from crp import _checks, _core, _frames
from crp.plot import _canvas

# With more cells than this along a side, some would fall between the pixels.
MOST_CELLS = 200
MOST_RULED = 60


def buffet(dishes: object, ax: Axes | None = None) -> Axes:
    """Which customer took which dish.

    Beyond 200 customers or dishes, neighbours are pooled and shaded by the share taken.

    Parameters
    ----------
    dishes : sparse matrix, array_like or data frame
        What `indian_buffet` returned, or any matrix of zeros and ones, customers by dishes.
        A frame's names are shown if they fit.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on. The figure is neither shown nor saved.

    Raises
    ------
    TypeError
        If `dishes` is no matrix of numbers, or `ax` is not one Axes.
    ValueError
        If `dishes` is not two-dimensional, or holds anything but zeros and ones.

    See Also
    --------
    crp.indian_buffet : Draws such a matrix.

    Examples
    --------
    >>> buffet([[1, 1, 0], [0, 1, 1]]).get_xlabel()
    'dish'
    """
    frame = _frames.as_frame(dishes)
    given = dishes if frame is None else frame.to_native()
    matrix = sparse.csr_array(_checks.zeros_and_ones("dishes", given))
    rows, columns = (_edges(length) for length in matrix.shape)
    shares = _shares(matrix, rows, columns)
    ax = _canvas.axes(ax)
    ax.set(xlabel="dish", ylabel="customer")
    if not shares.any():
        return _canvas.nothing(ax, "no dishes taken")

    is_pooled, is_ruled = shares.shape != matrix.shape, max(matrix.shape) <= MOST_RULED
    shades = [to_rgba("C0", 0.15), to_rgba("C0")]
    rarest = min(shares[shares > 0].min(), 0.1)
    mesh = ax.pcolormesh(
        columns + 0.5,
        rows + 0.5,
        np.ma.masked_equal(shares, 0),
        cmap=LinearSegmentedColormap.from_list("taken", shades),
        norm=LogNorm(rarest, 1) if is_pooled else Normalize(0, 1),
        edgecolors=ax.get_facecolor() if is_ruled else "none",
        linewidth=0.5,
        antialiased=is_ruled,
        rasterized=not is_ruled,
    )
    if is_pooled:
        ax.figure.colorbar(mesh, ax=ax, label="share taken")
    ax.yaxis.set_inverted(True)
    across, down = _canvas.room(ax) / _canvas.LINE_HEIGHT
    _ticks(ax.xaxis, None if frame is None else frame.columns, across, rotation=90)
    _ticks(ax.yaxis, None if frame is None else _frames.index(frame), down, rotation=0)
    return ax


def _ticks(axis: Axis, labels: Sequence[object] | None, most: float, rotation: int) -> None:
    """The labels, if they fit and are more than a count from 0; or else a count from 1."""
    _canvas.count_ticks(axis)
    if labels is not None and len(labels) <= most and list(labels) != list(range(len(labels))):
        names = [_canvas.name(label, 20) for label in labels]
        axis.set_ticks(range(1, len(names) + 1), names, rotation=rotation, **_canvas.LITERAL)


def _edges(length: int) -> NDArray[np.int64]:
    cells = min(length, MOST_CELLS)
    return np.arange(cells + 1) * length // max(cells, 1)


def _shares(
    matrix: sparse.csr_array[np.bool_], rows: NDArray[np.int64], columns: NDArray[np.int64]
) -> _canvas.Floats:
    """The share of ones in each block between the edges."""
    cells = len(columns) - 1
    taken = np.zeros((len(rows) - 1, cells))
    for counts, (start, stop) in zip(taken, itertools.pairwise(matrix.indptr[rows]), strict=True):
        dishes = matrix.indices[start:stop]
        for part in _core.chunks(len(dishes), 2**20):
            # The inverse of `_edges`.
            cell = ((dishes[part].astype(np.int64) + 1) * cells - 1) // columns[-1]
            counts += np.bincount(cell, minlength=cells)
    taken /= np.outer(np.diff(rows), np.diff(columns))
    return taken
