"""One Markov chain over the tokens' topics: the arrays that C borrows, and the calls on it."""

from __future__ import annotations

import numpy as np

from crp import _core
from crp._chains import Monitor
from crp._core import ffi, lib
from crp.topics._corpus import Corpus, Floats, Integers


class Chain:
    """Set `topics`, `base` and the concentrations in `state`, and then `seat` it."""

    def __init__(self, corpus: Corpus, seed: _core.Seed, monitor: Monitor) -> None:
        self.corpus, self.monitor = corpus, monitor
        self.topics = np.zeros(corpus.n_tokens, np.int32)
        self.base = np.ones(len(corpus.columns))
        self.state = state = _core.owned("crp_topics", lib.crp_topics_free)
        self._borrowed = {
            "word_starts": _core.source(corpus.word_starts),
            "lengths": _core.source(corpus.lengths),
            "documents": _core.source(corpus.documents),
            "topics": _core.target(self.topics),
            "base": _core.target(self.base),
            "twister": _core.twister(seed),
        }
        for name, pointer in self._borrowed.items():
            setattr(state, name, pointer)
        state.n_tokens, state.n_words = corpus.n_tokens, len(corpus.columns)
        state.n_documents = len(corpus.lengths)
        state.document_concentration = state.corpus_concentration = state.base_rate = 1
        monitor.call(lib.crp_topics_init, state)
        self._is_tallied = False

    @property
    def sizes(self) -> Integers:
        return _core.copied(self.state.sizes, self.state.n_topics, np.int32)

    @property
    def weights(self) -> Floats:
        """Each topic's pseudo-count in every document."""
        return _core.copied(self.state.weights, self.state.n_topics, np.float64)

    def seat(self, shares: Floats, unopened: float = 0.0) -> None:
        """Count `topics` afresh. The corpus's shares of them are in proportion to `shares`."""
        whole = np.append(shares, unopened)
        source = _core.source(whole / whole.sum())
        self.monitor.call(lib.crp_topics_seat, self.state, source, len(shares))
        self._is_tallied = False

    def set_priors(self, concentration: float, base: Floats) -> None:
        """Change the documents' concentration and the base. The next sweep opens no topic."""
        was_tallied, self.base[:] = self._is_tallied, base
        self.state.document_concentration = concentration
        self.seat(self.weights)
        self._is_tallied = was_tallied

    def tally(self) -> None:
        """Count the topics in each document and word. A run of splits can do without."""
        if not self._is_tallied:
            self.monitor.call(lib.crp_topics_tally, self.state)
            self._is_tallied = True

    def sweep(self, counts: Floats | None = None, fits: Floats | None = None) -> None:
        """Draw every token's topic, and add to the outputs that csrc/topics/chain.h describes."""
        outputs = [ffi.NULL if out is None else _core.target(out) for out in (counts, fits)]
        self.tally()
        self.monitor.call(lib.crp_topics_sweep, self.state, *outputs)

    def resample(self, learn: bool = True) -> None:
        """Draw the weights; and unless told not to learn, the concentrations and the base."""
        self.tally()
        self.monitor.call(lib.crp_topics_resample, self.state, learn)
