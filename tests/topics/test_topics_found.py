"""What the search finds, in corpora whose topics are known and in news."""

import lda.datasets
import numpy as np
import pytest
from scipy import sparse
from topics import corpora

from crp.topics import HierarchicalDirichletProcess


def fit(X, **parameters):
    return HierarchicalDirichletProcess(random_state=0, **parameters).fit(X)


@pytest.mark.parametrize("start", [None, 1, 100])
@pytest.mark.parametrize("n_topics", [1, 3, 12])
def test_finds_the_true_topics_from_any_start(n_topics, start):
    X, topics = corpora.zipf(n_topics, seed=n_topics)
    model = fit(X, n_initial_topics=start)
    assert model.n_components_ == n_topics and corpora.distances(model, topics).max() < 0.2


@pytest.mark.native_speed
def test_finds_the_ten_bars():
    X, topics = corpora.bars(0)
    model = fit(X)
    assert model.n_components_ == 10 and corpora.distances(model, topics).max() < 0.2


@pytest.mark.native_speed
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # lda leaves its file open
def test_on_news_the_count_follows_the_resolution_and_not_the_start():
    X = lda.datasets.load_reuters()
    train, test = X[np.arange(len(X)) % 10 > 0], X[::10]
    few, many = (fit(train, n_initial_topics=n) for n in (20, 160))
    assert few.n_components_ == pytest.approx(many.n_components_, rel=0.25)
    coarse, single = fit(train, resolution=0.2), fit(train, resolution=1e-3)
    assert single.n_components_ == 1 and 3 <= coarse.n_components_ < few.n_components_ / 3
    assert few.perplexity(test) < coarse.perplexity(test) < 0.85 * single.perplexity(test)


@pytest.mark.native_speed
def test_a_few_like_topics_in_short_documents_are_given_time_to_part():
    rng, law = np.random.default_rng(0), 1 / np.arange(1, 2001)
    topics = rng.dirichlet(150 * law / law.sum(), 5)
    model = fit(corpora.drawn(topics, 3000, 25, 5, rng))
    assert model.n_components_ == 5
    assert model.doc_topic_prior_.sum() == pytest.approx(5, rel=0.25)


@pytest.mark.native_speed
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_stop_words_do_not_head_every_topic():
    X, rng = lda.datasets.load_reuters(), np.random.default_rng(0)
    law = 1 / np.arange(1, 31)
    stop_words = rng.multinomial(X.sum(axis=1) // 2, law / law.sum())
    heads = fit(np.hstack([stop_words, X])).components_.argmax(axis=1)
    assert np.mean(heads < 30) < 0.25


def test_there_is_no_cap_on_topics():
    X = sparse.kron(sparse.eye_array(300, dtype=int), np.full((4, 4), 12))
    model = fit(X, resolution=3)
    assert model.n_components_ == 300
    assert len(set(model.transform(X).argmax(axis=1))) == 300


def test_there_is_no_cap_on_counts_or_lengths():
    X = np.array([[70_000, 140_000, 0], [0, 0, 70_000]])
    model = fit(X, n_iter=2)
    assert model.components_.sum(axis=0) == pytest.approx(X.sum(axis=0), rel=0.01)
    rates = model.components_ / model.components_.sum(axis=1, keepdims=True)
    assert model.transform(X * 3000) @ rates == pytest.approx(X / X.sum(axis=1)[:, None], abs=0.01)


@pytest.mark.parametrize("seed", range(40))
def test_tiny_corpora_give_a_sound_model(seed):
    rng = np.random.default_rng(seed)
    X = rng.poisson(rng.choice([0.1, 1, 10]), rng.integers(1, 7, 2))
    X[0, 0] += 1
    model = fit(X, resolution=rng.choice([1e-6, 1, 1000]), n_iter=rng.choice([1, 3, 20]))
    assert model.components_.min() > 0 and model.doc_topic_prior_.min() > 0
    assert model.weights_.sum() == pytest.approx(1) and 1 <= model.perplexity(X) < np.inf
    assert model.transform(X).sum(axis=1) == pytest.approx(1)
