"""The scikit-learn transformer: its parameters, its fitted attributes and its questions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from crp import _chains, _checks, _core
from crp.topics import _fitting, _inference, _input, _saving
from crp.topics._corpus import Corpus, Counts

Matrix: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix
Vocabulary: TypeAlias = Iterable[str] | Mapping[str, int] | Mapping[int, str] | BaseEstimator

_RESOLUTIONS = 1e-6, 1e3
_MOST_INITIAL_TOPICS = 10**4


class HierarchicalDirichletProcess(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """A topic model that finds its own number of topics.

    Each document is a Chinese restaurant whose tables order topics from one menu, which the whole
    corpus shares [1]_. The tokens' topics are sampled by collapsed Gibbs, and all priors are
    learned. During the warm-up a search adds and removes topics, and keeps those that improve the
    probability of the corpus by enough.

    Parameters
    ----------
    resolution : float, default 1
        Lower for fewer, broader topics, and higher for more. On a few thousand news articles, 1
        gives over a hundred topics, each a story, and 0.1 about as many as a newspaper has
        sections. From 1e-6 to 1,000.
    n_initial_topics : int, optional
        Where the search starts, which has little effect on where it ends. By default, about a
        quarter of the root of the number of tokens, or fewer at a low `resolution`. Up to 10,000.
    n_chains : int, default 1
        Independent runs, of which the one that explains the corpus best is kept.
    n_iter : int, optional
        Sweeps of each chain after its warm-up, over which the topics are averaged. By default 20.
        Fewer give a quick look: the warm-up is short too, and only removes topics, so their number
        has not settled.
    n_jobs : int, optional
        Chains to run at once: on threads, unless ``joblib.parallel_config`` names another
        backend. The result does not depend on it.
    verbose : bool, default False
        Show a progress bar.
    random_state : int, RandomState or Generator, optional
        Seeds `fit`. The other methods give the same answer on every call.

    Attributes
    ----------
    n_components_ : int
        The number of topics.
    components_ : ndarray of shape (n_components_, n_features_in_)
        The pseudo-count of each word in each topic, the largest topic first. A row over its sum
        is the topic's distribution, as in ``LatentDirichletAllocation``.
    weights_ : ndarray of shape (n_components_,)
        Each topic's share of the fitted tokens.
    doc_topic_prior_ : ndarray of shape (n_components_,)
        The pseudo-count of each topic in a new document: as learned, and a little more.
    n_iter_ : int
        Sweeps of each chain after its warm-up.
    n_features_in_ : int
        The number of words.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The words, if `fit` was given a frame with names for its columns.

    See Also
    --------
    crp.plot.topics : The largest topics and their words.

    References
    ----------
    .. [1] Teh, Jordan, Beal and Blei (2006), Hierarchical Dirichlet processes.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> texts = 30 * ["rice rice rice noodles noodles tea"] + 20 * ["rain rain rain wind wind snow"]
    >>> words = CountVectorizer()
    >>> model = HierarchicalDirichletProcess(random_state=0).fit(words.fit_transform(texts))
    >>> model.top_words(words, n=2)
    [['rice', 'noodles'], ['rain', 'wind']]
    >>> model.transform(words.transform(["snow and wind"])).round(1)
    array([[0., 1.]])
    """

    n_components_: int
    components_: NDArray[np.float64]
    weights_: NDArray[np.float64]
    doc_topic_prior_: NDArray[np.float64]

    def __init__(
        self,
        *,
        resolution: float = 1.0,
        n_initial_topics: int | None = None,
        n_chains: int = 1,
        n_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: _core.Seed = None,
    ) -> None:
        self.resolution = resolution
        self.n_initial_topics = n_initial_topics
        self.n_chains = n_chains
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Find the topics of a corpus. A fit that fails or is interrupted changes nothing.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_documents, n_words)
            How often each word occurs in each document, as from ``CountVectorizer``. Empty
            documents and unused words are allowed.
        y : object, optional
            Ignored.

        Returns
        -------
        HierarchicalDirichletProcess
            This estimator.

        Raises
        ------
        TypeError
            If `X` holds text, or a parameter has the wrong type.
        ValueError
            If `X` holds anything but whole counts from 0, or no token, or over 1e9 of them; or if
            a parameter is out of range.
        """
        resolution = _checks.real("resolution", self.resolution)
        if not _RESOLUTIONS[0] <= resolution <= _RESOLUTIONS[1]:
            least, most = _RESOLUTIONS
            raise ValueError(f"resolution must be from {least:g} to {most:,g}, not {resolution}")
        count = _chains.optional_count
        n_topics = count("n_initial_topics", self.n_initial_topics, _MOST_INITIAL_TOPICS)
        n_chains = count("n_chains", self.n_chains, _chains.MOST_CHAINS) or 1
        n_iter = (
            count("n_iter", self.n_iter, _chains.MOST_ITERATIONS) or _fitting.DEFAULT_ITERATIONS
        )
        rng = _chains.generator(self.random_state)

        # The columns are noted on a stand-in, so that a failed fit changes nothing.
        noted = HierarchicalDirichletProcess()
        corpus = Corpus.of(_input.counts(noted, X, reset=True))
        if not corpus.n_tokens:
            raise ValueError("X must count at least one token, but all its documents are empty")
        seeds = np.random.SeedSequence(rng.integers(2**32, size=4)).spawn(n_chains)
        starts = [_fitting.Start(corpus, resolution, n_topics, n_iter, seed) for seed in seeds]
        with _chains.running(self.n_jobs, self.verbose) as runner:
            results = runner.run(_fitting.run, starts, starts[0].steps)
        best = max(results, key=lambda topics: topics.merit)
        del results

        fitted = _summary(best, corpus, noted.n_features_in_) | {"n_iter_": n_iter}
        fitted |= {name: value for name, value in vars(noted).items() if name.endswith("_")}
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(fitted)
        return self

    def transform(self, X: Matrix) -> NDArray[np.float64]:
        """Each document's shares of the topics.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_documents, n_words)
            Counts of the words that `fit` saw, in the same columns.

        Returns
        -------
        ndarray of shape (n_documents, n_components_)
            Each row sums to 1, and depends on its own document alone. An empty document gets
            `doc_topic_prior_` over its sum.

        Raises
        ------
        TypeError, ValueError
            If `X` holds anything but whole counts from 0, or has other columns.
        """
        counts = self._counts(X)
        return _inference.shares(self.components_, self.doc_topic_prior_, counts)

    def score(self, X: Matrix, y: object = None) -> float:
        """The log probability of documents, by document completion. Higher is better.

        Each token falls into one of two halves by the toss of a coin, the same on every call. The
        tokens of each half are scored under the shares that the other half gives their document.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_documents, n_words)
            Counts, best of documents that `fit` did not see.
        y : object, optional
            Ignored.

        Returns
        -------
        float
            The sum over all tokens, in nats.

        Raises
        ------
        TypeError, ValueError
            If `X` holds anything but whole counts from 0, or has other columns.
        """
        counts = self._counts(X)
        return _inference.completion(self.components_, self.doc_topic_prior_, counts)

    def perplexity(self, X: Matrix) -> float:
        """The perplexity of documents, by document completion. Lower is better.

        It cannot be compared with that of ``LatentDirichletAllocation``, which is from a bound.

        Parameters
        ----------
        X : array-like, sparse matrix or frame of shape (n_documents, n_words)
            Counts, best of documents that `fit` did not see.

        Returns
        -------
        float
            ``exp(-score(X) / X.sum())``: as if each token were guessed among so many words.

        Raises
        ------
        TypeError, ValueError
            If `X` holds anything but whole counts from 0, or no token, or has other columns.
        """
        counts = self._counts(X)
        if not counts.nnz:
            raise ValueError("X must count at least one token, but all its documents are empty")
        score = _inference.completion(self.components_, self.doc_topic_prior_, counts)
        return math.exp(-score / counts.data.sum())

    def top_words(self, vocabulary: Vocabulary | None = None, n: int = 10) -> list[list[str]]:
        """The likeliest words of each topic.

        Parameters
        ----------
        vocabulary : sequence, mapping or vectorizer, optional
            The word of each column; or a mapping between words and columns; or the fitted
            ``CountVectorizer``. By default `feature_names_in_`, or else "x0", "x1" and so on.
        n : int, default 10
            Words for each topic, or all of them if there are fewer.

        Returns
        -------
        list of lists of str
            A list for each topic, its likeliest word first.

        Raises
        ------
        TypeError, ValueError
            If `vocabulary` does not give one word for each column, or `n` is not a whole number
            from 1.
        """
        check_is_fitted(self)
        n_words = self.n_features_in_
        n = min(_checks.whole("n", n, 1), n_words)
        if vocabulary is None:
            vocabulary = getattr(self, "feature_names_in_", (f"x{j}" for j in range(n_words)))
        words = _input.words(vocabulary, n_words)
        return [[words[j] for j in _largest(row, n)] for row in self.components_]

    def _counts(self, X: Matrix) -> Counts:
        check_is_fitted(self)
        return _input.counts(self, X, reset=False)

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return _saving.pack(self.__dict__)

    def __setstate__(self, state: object) -> None:
        self.__dict__.update(_saving.unpack(state))


def _largest(values: NDArray[np.float64], n: int) -> list[int]:
    """The places of the n largest values, in order; of equals, the first."""
    leading = np.flatnonzero(values >= np.partition(values, -n)[-n])
    return [int(j) for j in leading[np.argsort(-values[leading], stable=True)[:n]]]


def _summary(topics: _fitting.Topics, corpus: Corpus, n_words: int) -> dict[str, Any]:
    """The fitted attributes, over all the columns and with the largest topic first."""
    sizes = topics.counts.sum(axis=0)
    order = np.argsort(-sizes, stable=True)
    # In a tiny corpus, a topic can empty while the others are averaged.
    order = order[(sizes[order] > 0) & (topics.weights[order] > 0)]
    # Unused words share at most the chance of a new word, which after Good and Turing is that of
    # one in a single document. Otherwise a hashed vocabulary of a million would drain every topic.
    novel = (corpus.frequencies[corpus.spreads == 1].sum() + 1) / len(order)
    unused = min(float(np.median(topics.base)), novel / max(n_words - len(corpus.columns), 1))
    by_word = np.empty((n_words, len(order)))
    step = 2**20 // len(order) + 1
    for part in _core.chunks(n_words, step):
        by_word[part] = unused
    for part in _core.chunks(len(corpus.columns), step):
        by_word[corpus.columns[part]] = topics.counts[part, order] + topics.base[part, None]
    return {
        "n_components_": len(order),
        "components_": by_word.T,
        "weights_": sizes[order] / sizes[order].sum(),
        "doc_topic_prior_": topics.weights[order],
    }
