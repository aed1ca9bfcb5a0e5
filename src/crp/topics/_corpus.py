"""A matrix of counts as the sampler reads it: one token after another, word by word."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int32]
Counts: TypeAlias = "sparse.csr_array[np.int32, tuple[int, int]]"


@dataclass(frozen=True)
class Corpus:
    """Empty documents and unused words are left out, and the rest numbered from 0."""

    columns: NDArray[np.intp]  #: each word's column in the matrix
    word_starts: Integers  #: each word's first token, and then the number of tokens
    lengths: Integers  #: of the documents
    documents: Integers  #: of the tokens
    spreads: Integers  #: how many documents each word is in

    @classmethod
    def of(cls, counts: Counts) -> Corpus:
        lengths = counts.sum(axis=1, dtype=np.int32)
        # Neighbours of like length have lists of like length, so the processor can guess them.
        rows = lengths.argsort(stable=True)[np.count_nonzero(lengths == 0) :]
        by_word = counts[rows].tocsc()
        frequencies = by_word.sum(axis=0, dtype=np.int32)
        columns = np.flatnonzero(frequencies)
        return cls(
            columns,
            np.cumulative_sum(frequencies[columns], dtype=np.int32, include_initial=True),
            lengths[rows],
            np.repeat(by_word.indices.astype(np.int32, copy=False), by_word.data),
            np.diff(by_word.indptr)[columns].astype(np.int32),
        )

    @property
    def n_tokens(self) -> int:
        return len(self.documents)

    @property
    def frequencies(self) -> Integers:
        return np.diff(self.word_starts)

    @property
    def burstiness(self) -> float:
        """How often, beyond chance, a rare word comes again in a document that already has it.

        Topics alone would make this about 0.02. In news it is 0.15 to 0.2.
        """
        frequencies, n = self.frequencies, len(self.lengths)
        recurring = frequencies[frequencies > 1]
        if not len(recurring):
            return 0.0
        is_rare = frequencies <= np.median(recurring)
        rare = frequencies[is_rare]
        by_chance = n * (1 - (1 - 1 / n) ** rare)
        return float((by_chance - self.spreads[is_rare]).sum() / (rare - 1).sum())
