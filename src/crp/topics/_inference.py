"""What fitted topics say about documents: their shares, and the chance of their words."""

from __future__ import annotations

import numpy as np

from crp import _core
from crp._core import lib
from crp.topics._corpus import Counts, Floats


def shares(components: Floats, prior: Floats, counts: Counts) -> Floats:
    """Each document's posterior mean share of each topic."""
    found = np.empty((counts.shape[0], len(prior)))
    _infer(components, prior, counts, counts=_core.source(counts.data), shares=_core.target(found))
    return found


def completion(components: Floats, prior: Floats, counts: Counts) -> float:
    """The log probability of every token, given the half of its document that it is not in."""
    # The halves are the same on every call, so that two models can be compared on them.
    rng, first = np.random.default_rng(0), np.empty_like(counts.data)
    for part in _core.chunks(len(first), 2**20):
        first[part] = rng.binomial(counts.data[part], 0.5)
    halves = _core.source(first), _core.source(counts.data - first)
    return sum(
        _infer(components, prior, counts, counts=seen, held_out=held_out)
        for seen, held_out in (halves, halves[::-1])
    )


def _infer(components: Floats, prior: Floats, matrix: Counts, /, **fields: _core.CData) -> float:
    # A fit leaves `components` in Fortran's order, so this copies nothing.
    by_word = np.ascontiguousarray(components.T, np.float64)
    weights = np.ascontiguousarray(prior, np.float64)
    if weights.ndim != 1 or not len(weights) or by_word.shape != (matrix.shape[1], len(weights)):
        raise ValueError(
            f"components_ has shape {components.shape}, which does not suit {matrix.shape[1]:,} "
            f"words and a doc_topic_prior_ of shape {weights.shape}"
        )
    fields |= {
        "components": _core.source(by_word),
        "totals": _core.source(by_word.sum(axis=0)),
        "weights": _core.source(weights),
        "starts": _core.source(np.ascontiguousarray(matrix.indptr, np.int64)),
        "words": _core.source(np.ascontiguousarray(matrix.indices, np.int32)),
    }
    job = _core.owned("crp_inference", lib.crp_inference_free)
    for name, pointer in fields.items():
        setattr(job, name, pointer)
    job.n_topics, job.n_documents, job.path = len(weights), matrix.shape[0], lib.crp_cpu_path()
    _core.call(lib.crp_inference_run, job)
    return float(job.log_likelihood)
