"""The estimator as people use it: its answers, the forms of its input, and its messages."""

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from topics import corpora

import crp
from crp.topics import HierarchicalDirichletProcess

X, _ = corpora.zipf(4, seed=0, documents=80, length=40, words=60, mass=10)
DENSE, WORDS = X.toarray(), [f"w{j}" for j in range(60)]
TEXTS = 30 * ["rice rice rice noodles noodles tea"] + 20 * ["rain rain rain wind wind snow"]


def fit(X=X, **parameters):
    return HierarchicalDirichletProcess(**{"random_state": 0, **parameters}).fit(X)


@pytest.fixture(scope="module")
def model():
    return fit()


class OnWholeNumbers(HierarchicalDirichletProcess):
    """scikit-learn's checks have no tag for counts, but round their data for categories."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags


@parametrize_with_checks([OnWholeNumbers(n_iter=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_attributes(model):
    assert model.n_components_ == 4 and model.components_.shape == (4, 60) and model.n_iter_ == 20
    assert model.weights_.sum() == pytest.approx(1) and np.all(np.diff(model.weights_) <= 0)
    assert model.weights_ == pytest.approx(model.transform(X).mean(axis=0), abs=0.02)
    assert crp.topics.HierarchicalDirichletProcess is HierarchicalDirichletProcess


def test_the_documents_prior_is_learned():
    rng, topics = np.random.default_rng(0), np.kron(np.eye(4), np.full(10, 0.1))
    for concentration in (0.3, 3):
        model = fit(corpora.drawn(topics, 300, 50, concentration, rng))
        assert model.doc_topic_prior_.sum() == pytest.approx(concentration, rel=0.3)


def test_shares_are_near_the_exact_posterior_mean(model):
    rates = model.components_ / model.components_.sum(axis=1, keepdims=True)
    draws = np.random.default_rng(0).dirichlet(model.doc_topic_prior_, 100_000)
    logs = DENSE[:12] @ np.log(draws @ rates).T
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    exact = weights @ draws / weights.sum(axis=1, keepdims=True)
    # The method is an approximation. The prior's mean, for scale, is ten times as far off.
    errors = abs(model.transform(X[:12]) - exact)
    assert errors.mean() < 0.1 * abs(draws.mean(axis=0) - exact).mean()
    assert errors.max() < 0.1


def test_an_empty_document_gets_the_prior_and_changes_nothing(model):
    prior = model.doc_topic_prior_
    assert model.transform(np.zeros((1, 60)))[0] == pytest.approx(prior / prior.sum())
    assert model.score(np.zeros((1, 60))) == 0
    assert np.array_equal(
        fit(np.insert(DENSE, [0, 9, 80], 0, axis=0)).components_, model.components_
    )


def test_unused_words_are_possible_and_take_next_to_nothing(model):
    wide = sparse.hstack([sparse.csr_array((80, 100_000), dtype=int), X])
    hashed = fit(wide)
    used = np.flatnonzero(DENSE.any(axis=0))
    assert np.array_equal(hashed.components_[:, 100_000 + used], model.components_[:, used])
    assert hashed.perplexity(wide) == pytest.approx(model.perplexity(X), rel=0.01)
    assert np.isfinite(hashed.score(sparse.eye_array(3, 100_060)))


def test_a_word_that_only_new_documents_use_is_not_next_to_impossible():
    # Each document repeats a word of its own, so there are new words but no singletons.
    wide = sparse.hstack([X, 3 * sparse.eye_array(80, dtype=int)], "csr")
    components = fit(wide[:60]).components_
    assert components[:, 120:].min() > 0.5 * components[:, 60:120].min()


def test_score_is_by_document_completion(model):
    first = X.copy()
    first.data = np.random.default_rng(0).binomial(X.data, 0.5)
    rates = model.components_ / model.components_.sum(axis=1, keepdims=True)
    expected = sum(
        (held_out * np.log(model.transform(seen) @ rates)).sum()
        for seen, held_out in [(first, X - first), (X - first, first)]
    )
    assert model.score(X) == pytest.approx(expected, rel=1e-6)
    assert model.perplexity(X) == pytest.approx(np.exp(-expected / X.sum()), rel=1e-5)


def unsorted_with_repeats():
    rows, columns = (np.repeat(places, X.data) for places in X.tocoo().coords)
    order = np.lexsort((-columns, rows))
    return sparse.csr_matrix((np.ones(len(rows)), columns[order], np.arange(81) * 40), X.shape)


FORMS = {
    "lists": DENSE.tolist,
    "floats": lambda: DENSE.astype(np.float16),
    "bytes in Fortran's order": lambda: np.asfortranarray(DENSE, np.uint8),
    "objects": lambda: DENSE.astype(object),
    "columns": lambda: sparse.csc_matrix(X),
    "unsorted with repeats": unsorted_with_repeats,
    "pandas": lambda: pd.DataFrame(DENSE),
    "nullable pandas": lambda: pd.DataFrame(DENSE, dtype="Int64"),
    "sparse pandas": lambda: pd.DataFrame.sparse.from_spmatrix(X),
    "sparse pandas of floats": lambda: pd.DataFrame.sparse.from_spmatrix(X.astype(float)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_counts_gives_the_same_result(model, form):
    given = FORMS[form]()
    stored = getattr(given, "nnz", None)
    assert np.array_equal(fit(given).components_, model.components_)
    assert np.array_equal(model.transform(given), model.transform(X))
    assert getattr(given, "nnz", None) == stored


@pytest.mark.parametrize("build", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_frame_names_the_words(model, build):
    named = fit(build(dict(zip(WORDS, DENSE.T, strict=True))))
    assert named.top_words() == model.top_words(WORDS)
    with pytest.raises(ValueError, match="feature names should match"):
        named.transform(build(dict(zip(WORDS[::-1], DENSE.T, strict=True))))
    assert not hasattr(named.fit(X), "feature_names_in_")


def test_in_a_pipeline():
    pipeline = make_pipeline(CountVectorizer(), HierarchicalDirichletProcess(random_state=0))
    pipeline[-1].set_output(transform="pandas")
    shares = pipeline.fit_transform(TEXTS)
    assert list(shares) == ["hierarchicaldirichletprocess0", "hierarchicaldirichletprocess1"]
    assert shares.to_numpy().argmax(axis=1).tolist() == 30 * [0] + 20 * [1]
    assert pipeline.score(["rain and wind, wind and rain"]) > pipeline.score(["rain rice tea snow"])


def test_every_form_of_a_vocabulary(model):
    expected = [[WORDS[j] for j in np.argsort(-row)[:3]] for row in model.components_]
    by_word = {word: j for j, word in reversed([*enumerate(WORDS)])}
    vectorizer = CountVectorizer(vocabulary=WORDS)
    forms = [WORDS, np.array(WORDS), pd.Index(WORDS), pl.Series(WORDS), by_word, vectorizer]
    for vocabulary in [*forms, dict(enumerate(WORDS)), iter(WORDS)]:
        assert model.top_words(vocabulary, n=3) == expected
    assert model.top_words(n=1)[0] == [expected[0][0].replace("w", "x")]
    assert sorted(model.top_words(WORDS, n=1e3)[0]) == sorted(WORDS)


@pytest.mark.parametrize(
    ("vocabulary", "message"),
    [
        (WORDS[1:], "a word for each of the 60 columns, not 59"),
        (set(WORDS), "in the order of the columns"),
        (5, "in the order of the columns"),
        ({"a": 1, "b": 1}, "each column from 0"),
    ],
)
def test_a_wrong_vocabulary(model, vocabulary, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.top_words(vocabulary)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (TEXTS, "not text such as 'rice.*CountVectorizer"),
        (TEXTS[0], "not text.*CountVectorizer"),
        (np.array(TEXTS), "not text.*CountVectorizer"),
        (pd.Series(TEXTS), "not text.*CountVectorizer"),
        (pl.Series(TEXTS), "not text.*CountVectorizer"),
        (pd.DataFrame({"text": TEXTS}), "column 'text'.*CountVectorizer"),
        ([[], *(text.split() for text in TEXTS)], "not text.*CountVectorizer"),
        (iter(TEXTS), "must be a matrix.*CountVectorizer"),
        ([[(0, 2), (5, 1)], [(1, 1)]], "corpus2csc"),
        (TfidfVectorizer().fit_transform(TEXTS), "CountVectorizer in place of TfidfVectorizer"),
        ([[1, -2]], "Negative values in data, such as -2"),
        ([[1, np.nan]], "not NaN or infinity"),
        (pd.DataFrame({"a": [1, None]}, dtype="Int64"), "not NaN or infinity"),
        (np.ma.masked_equal([[1, 2]], 2), "no masked values"),
        ([[2**32 + 1, 1]], "at most 1,000,000,000 tokens in all, not 4,294,967,298"),
        ([[1e308, 1e308]], "at most 1,000,000,000 tokens"),
        (sparse.coo_array((10**8 + 1, 2)), "at most 100,000,000 documents"),
        (sparse.coo_array((2, 10**8 + 1)), "100,000,000 words"),
        (sparse.csr_array(([1], [70], [0, 1]), shape=(1, 60)), "indices must be <"),
    ],
)
def test_what_is_not_counts_gets_advice_and_changes_nothing(model, given, message):
    before = dict(vars(model))
    for method in (model.fit, model.transform, model.perplexity):
        with pytest.raises((TypeError, ValueError), match=message):
            method(given)
    assert all(value is before[name] for name, value in vars(model).items())


def test_no_tokens(model):
    for method in (model.fit, model.perplexity):
        with pytest.raises(ValueError, match="all its documents are empty"):
            method(np.zeros((3, 60)))


@pytest.mark.parametrize(
    "name", ["resolution", "n_initial_topics", "n_chains", "n_iter", "n_jobs", "random_state"]
)
@pytest.mark.parametrize("value", ["many", np.nan, -1e7, 1j])
def test_a_wrong_parameter_is_named(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        fit(**{name: value})


def test_questions_before_a_fit():
    unfitted = HierarchicalDirichletProcess()
    for method in (unfitted.transform, unfitted.score, unfitted.perplexity, unfitted.top_words):
        with pytest.raises(NotFittedError):
            method(X)


def test_attributes_that_no_longer_agree_are_refused():
    model = fit(n_iter=1)
    model.components_ = model.components_[:, :5]
    with pytest.raises(ValueError, match="does not suit 60 words"):
        model.transform(X)


@pytest.mark.parametrize(
    "backend", ["threading", pytest.param("loky", marks=pytest.mark.native_speed)]
)
def test_chains_give_the_same_result_on_any_backend(backend):
    with joblib.parallel_config(backend):
        spread = fit(n_chains=3, n_jobs=2)
    assert np.array_equal(spread.components_, fit(n_chains=3).components_)


def test_every_vector_path_gives_the_same_bits(on_each_path):
    def job():
        model = fit(n_initial_topics=40)
        return model.components_, model.transform(X)

    first, *others = on_each_path(job)
    for other in others:
        assert all(map(np.array_equal, first, other))


def test_progress(capsys):
    fit()
    assert capsys.readouterr() == ("", "")
    fit(verbose=True, n_chains=2)
    assert "100%" in capsys.readouterr().err.split("\r")[-1]
