"""Other topic models, fitted on one thread and scored by the same code as ours."""

from dataclasses import dataclass

import numpy as np
import tomotopy
from gensim.matutils import Sparse2Corpus
from gensim.models import HdpModel

from benchmarks.harness import clock
from crp.topics import HierarchicalDirichletProcess

SWEEPS = 300

#: The pseudo-counts of a word in a topic that tomotopy's LDA is tried at, its default first.
ETAS = (0.01, 0.04)


@dataclass(frozen=True)
class Fitted:
    components: np.ndarray
    prior: np.ndarray
    seconds: float

    def perplexity(self, counts, scales=(1,)):
        """By document completion, at the best of some multiples of the documents' prior."""
        model = HierarchicalDirichletProcess()
        model.components_, model.n_features_in_ = self.components, counts.shape[1]
        found = []
        for scale in scales:
            model.doc_topic_prior_ = scale * self.prior
            found.append(model.perplexity(counts))
        return min(found)

    def coherence(self, counts):
        """The mean NPMI of each topic's top ten words, from the documents that they share."""
        has, (i, j), each = (counts > 0).astype(float).tocsc(), np.triu_indices(10, 1), []
        for topic in self.components:
            top = has[:, np.argsort(-topic)[:10]]
            chances = (top.T @ top).toarray() / counts.shape[0] + 1e-12
            both, alone = chances[i, j], chances.diagonal()
            each.append(np.log(both / (alone[i] * alone[j])) / -np.log(both))
        return np.mean(each)


def ours(counts, seed=0, **parameters):
    start = clock()
    model = HierarchicalDirichletProcess(random_state=seed, **parameters).fit(counts)
    return Fitted(model.components_, model.doc_topic_prior_, clock() - start)


def _trained(model, counts, n_sweeps=SWEEPS):
    """The topics' mean over ten of the last 50 sweeps, and the seconds of training alone."""
    for first, last in zip(counts.indptr[:-1], counts.indptr[1:], strict=True):
        if tokens := np.repeat(counts.indices[first:last], counts.data[first:last]).tolist():
            model.add_doc(map(str, tokens))
    seconds, draws = 0, []
    for sweeps in [n_sweeps - 45] + 9 * [5]:
        start = clock()
        model.train(sweeps, workers=1)
        seconds += clock() - start
        draws.append([model.get_topic_word_dist(k, normalize=False) for k in range(model.k)])
    components = np.full((model.k, counts.shape[1]), model.eta)
    # A hierarchical Dirichlet process adds slots as it goes, and reuses few.
    for k, row in enumerate(components):
        kept = [draw[k] for draw in draws if k < len(draw) and len(draw[k])]
        row[list(map(int, model.used_vocabs))] = np.mean(kept, axis=0) if kept else model.eta
    return components, seconds


def tomotopy_lda(counts, n_topics, eta, seed=0, n_sweeps=SWEEPS):
    """It learns the documents' prior."""
    model = tomotopy.LDAModel(k=n_topics, eta=eta, seed=1 + seed)
    components, seconds = _trained(model, counts, n_sweeps)
    return Fitted(components, np.array(model.alpha, float), seconds)


def tomotopy_hdp(counts, n_topics, eta, seed=0):
    """Started from the right number of topics. By default it starts from 2, and keeps about 2."""
    model = tomotopy.HDPModel(initial_k=n_topics, alpha=5, gamma=5, eta=eta, seed=1 + seed)
    components, seconds = _trained(model, counts)
    sizes = np.array(model.get_count_by_topics(), float)
    return Fitted(components[sizes > 0], 5 * sizes[sizes > 0] / sizes.sum(), seconds)


def gensim_hdp(counts, seed=0):
    corpus = list(Sparse2Corpus(counts.tocsc(), documents_columns=False))
    start = clock()
    model = HdpModel(corpus, {j: str(j) for j in range(counts.shape[1])}, random_state=seed)
    seconds = clock() - start
    prior, components = model.hdp_to_lda()
    return Fitted(components, prior + 1e-12, seconds)
