import matplotlib.pyplot as plt
import numpy as np
import pytest

import crp

WORDS = ["rice", "tea", "$rain$", "wind\nand snow"]


@pytest.fixture(scope="module")
def model():
    counts = np.repeat([[5, 2, 0, 0], [0, 0, 5, 2]], [30, 10], axis=0)
    return crp.topics.HierarchicalDirichletProcess(random_state=0).fit(counts)


def test_each_bar_is_as_long_as_its_topics_share_and_bears_its_words(model):
    ax = crp.plot.topics(model, WORDS, n_words=2)
    ax.figure.draw_without_rendering()
    [bars] = ax.collections
    assert [path.vertices[:, 0].max() for path in bars.get_paths()] == pytest.approx(
        [0.75, 0.25], abs=0.01
    )
    assert [text.get_text() for text in ax.texts] == ["rice, tea", "$rain$, wind and snow"]
    assert ax.yaxis_inverted() and not any(text.get_parse_math() for text in ax.texts)


def test_it_says_what_it_leaves_out(model):
    assert "1 of 2 topics hold 75%" in crp.plot.topics(model, n_topics=1).get_xlabel()


def test_wrong_arguments_open_no_figure(model):
    for wrong in [{"vocabulary": WORDS[:3]}, {"n_topics": 201}, {"n_words": 0}]:
        with pytest.raises(ValueError, match=next(iter(wrong))):
            crp.plot.topics(model, **wrong)
    with pytest.raises(ValueError, match="not fitted"):
        crp.plot.topics(crp.topics.HierarchicalDirichletProcess())
    assert not plt.get_fignums()
