"""The largest topics of a corpus, and their words."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes

from crp import _checks
from crp.plot import _canvas

MOST_TOPICS = 200


class TopicModel(Protocol):
    """What is needed of `crp.topics.HierarchicalDirichletProcess`, without scikit-learn."""

    weights_: _canvas.Floats

    def top_words(self, vocabulary: Any, n: int) -> list[list[str]]: ...


def topics(
    model: TopicModel,
    vocabulary: object = None,
    ax: Axes | None = None,
    *,
    n_topics: int = 20,
    n_words: int = 6,
) -> Axes:
    """A bar for each of the largest topics, as long as its share, named by its likeliest words.

    Parameters
    ----------
    model : HierarchicalDirichletProcess
        A fitted topic model.
    vocabulary : sequence, mapping or vectorizer, optional
        The word of each column, in any form that the model's ``top_words`` takes. By default, the
        names of the columns that it was fitted on.
    ax : Axes, optional
        Where to draw; by default a new figure.
    n_topics : int, default 20
        How many to show, up to 200. The label of the axis says what share of the tokens they hold.
    n_words : int, default 6
        Words for each topic, or as many of them as there is room for.

    Returns
    -------
    Axes
        What was drawn on.

    Raises
    ------
    TypeError
        If `model` is not a topic model.
    ValueError
        If it is not fitted, `vocabulary` does not suit it, or a number is out of range.
    """
    if not hasattr(model, "top_words") or isinstance(model, type):
        raise TypeError(
            "model must be a fitted crp.topics.HierarchicalDirichletProcess, "
            f"not {_canvas.described(model)}"
        )
    n_topics = _checks.whole("n_topics", n_topics, 1, MOST_TOPICS)
    words = model.top_words(vocabulary, _checks.whole("n_words", n_words, 1))[:n_topics]
    shares, rows = model.weights_[:n_topics], np.arange(len(words))

    ax = _canvas.axes(ax, (7.2, 1 + 0.24 * max(len(rows), 4)))
    # Pale, since the words lie over the bars: beside them they would leave the bars no room.
    style: dict[str, Any] = {"color": _canvas.colours(rows), "alpha": 0.35}
    _canvas.boxes(ax, 0, shares, rows - 0.42, rows + 0.42, **style).sticky_edges.x.append(0)
    width, height = _canvas.room(ax)
    size = min(9, 0.75 * height / len(rows))
    letters = max(int(width / (0.52 * size)), 26)
    for row, some in enumerate(words):
        names = [_canvas.name(word, 24) for word in some]
        while len(line := ", ".join(names)) > letters:
            names.pop()
        place = ax.get_yaxis_transform()
        ax.text(0.01, row, line, transform=place, va="center", size=size, **_canvas.LITERAL)
    ax.margins(y=0.01)
    ax.yaxis.set_inverted(True)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    _canvas.count_ticks(ax.yaxis)
    shown = f" (these {len(rows)} of {len(model.weights_):,} topics hold {shares.sum():.0%})"
    ax.set(xlabel="share of the tokens" + shown * (len(rows) < len(model.weights_)), ylabel="topic")
    return ax
