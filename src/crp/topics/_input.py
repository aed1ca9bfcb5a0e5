"""Counts and vocabularies as people hold them, made plain or refused with advice."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from crp import _checks, _frames
from crp._core import lib
from crp.topics._corpus import Counts

MOST_TOKENS: int = lib.CRP_TOPICS_MOST_TOKENS
MOST_DOCUMENTS = MOST_WORDS = 10**8

_ADVICE = "pass the counts of words in documents, such as CountVectorizer().fit_transform(texts)"


def counts(estimator: BaseEstimator, X: Any, reset: bool) -> Counts:
    """A copy of `X` in sorted rows. Its columns are noted on `estimator`, or checked."""
    held = _frames.wrap(X)
    X = X if held is None else held.to_native()
    if (frame := _frames.as_frame(X)) is None:
        column = _frames.as_column(X)
        _refuse_text(X if column is None else column.head(1).to_list())
        numbers = X
    elif hasattr(X, "sparse") and frame.implementation.is_pandas() and frame.shape[1]:
        numbers = X.sparse.to_coo()
    else:
        try:
            numbers = _frames.matrix("X", frame)
        except TypeError as error:
            raise TypeError(f"{error}: {_ADVICE}") from None
    shape: tuple[int, ...] = getattr(numbers, "shape", ())
    if len(shape) == 2 and (shape[0] > MOST_DOCUMENTS or shape[1] > MOST_WORDS):
        raise ValueError(
            f"X must have at most {MOST_DOCUMENTS:,} documents and {MOST_WORDS:,} words, "
            f"not shape {shape}"
        )
    if np.ma.is_masked(numbers):
        raise ValueError("X must have no masked values: a word that is absent has the count 0")
    numbers = check_array(numbers, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    matrix = _whole(numbers)
    validate_data(estimator, numbers if frame is None else X, reset=reset, skip_check_array=True)
    return matrix


def _refuse_text(X: Any) -> None:
    """Refuse texts, lists of words, and gensim's lists of (word, count) pairs."""
    if isinstance(X, (Iterator, Mapping, Set)) and not sparse.issparse(X):
        raise TypeError(f"X must be a matrix, not a {type(X).__name__}: {_ADVICE}")
    first, depth = X, 0
    while depth < 3 and isinstance(first, (list, tuple, np.ndarray)):
        cells = first.flat if isinstance(first, np.ndarray) else first
        first, depth = next((cell for cell in cells if not _is_empty(cell)), None), depth + 1
    if isinstance(first, (str, bytes)):
        raise TypeError(f"X must hold counts, not text such as {_checks.shown(first)}: {_ADVICE}")
    if depth == 3:
        raise TypeError(
            f"X must be a matrix, not lists of pairs: {_ADVICE}, or for a corpus of gensim's, "
            "gensim.matutils.corpus2csc(corpus).T"
        )


def _is_empty(cell: object) -> bool:
    return isinstance(cell, (list, tuple)) and not cell


def _whole(numbers: Any) -> Counts:
    if numbers.dtype == np.float16:
        numbers = numbers.astype(np.float32)  # which SciPy can hold
    matrix = sparse.csr_array(numbers, copy=sparse.issparse(numbers))
    matrix.check_format()
    values = matrix.data
    if not np.isfinite(values).all():
        raise ValueError("X must hold counts, not NaN or infinity: an absent word has the count 0")
    if (least := values.min(initial=0)) < 0:
        raise ValueError(f"Negative values in data, such as {least}, cannot be counts: {_ADVICE}")
    if values.dtype.kind == "f" and len(fractions := values[values != np.floor(values)]):
        raise ValueError(
            f"X must hold whole counts, not weights such as {fractions[0]:.6g}: use "
            "CountVectorizer in place of TfidfVectorizer, and do not normalise its rows"
        )
    with np.errstate(over="ignore"):
        total = values.sum(dtype=np.float64)
    if total > MOST_TOKENS:
        raise ValueError(f"X must count at most {MOST_TOKENS:,} tokens in all, not {total:,.11g}")
    matrix.data = values.astype(np.int32, copy=False)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def words(vocabulary: Any, n_words: int) -> list[Any]:
    """The word of each column, from a list of them, a mapping either way, or a vectorizer."""
    if hasattr(vocabulary, "get_feature_names_out"):
        vocabulary = vocabulary.get_feature_names_out()
    if (column := _frames.as_column(vocabulary)) is not None:
        vocabulary = column.to_list()
    if isinstance(vocabulary, Mapping):
        columns = list(range(len(vocabulary)))
        is_by_column = set(vocabulary) == set(columns)
        by_column = vocabulary if is_by_column else {j: word for word, j in vocabulary.items()}
        if set(by_column) != set(columns):
            raise ValueError("vocabulary, as a mapping, must give each column from 0 to one word")
        vocabulary = [by_column[j] for j in columns]
    if isinstance(vocabulary, (str, bytes, Set)) or not np.iterable(vocabulary):
        raise TypeError(
            "vocabulary must be the words in the order of the columns, or a fitted "
            f"CountVectorizer, not {_checks.shown(vocabulary)}"
        )
    listed: list[Any] = vocabulary.tolist() if isinstance(vocabulary, np.ndarray) else [*vocabulary]
    if len(listed) != n_words:
        raise ValueError(
            f"vocabulary must have a word for each of the {n_words:,} columns, not {len(listed):,}"
        )
    return listed
