"""Reading a plot back from its artists."""

import numpy as np


def boxes(collection):
    """The left, right, bottom and top of each rectangle, as columns."""
    corners = np.array([path.vertices for path in collection.get_paths()])
    low, high = corners.min(axis=1), corners.max(axis=1)
    return np.column_stack([low[:, 0], high[:, 0], low[:, 1], high[:, 1]])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def texts(ax):
    return [text.get_text() for text in ax.texts]


def ticks(axis):
    """The labels that are in view."""
    low, high = sorted(axis.get_view_interval())
    labels = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
    return [label.get_text() for place, label in labels if low <= place <= high]


def rendered(ax):
    """The axes, once all their text has been laid out, which is when a bad ``$`` raises."""
    ax.figure.draw_without_rendering()
    return ax
