"""How the topic model's methods grow with the documents. The group `topics` races its fit."""

from functools import cache, partial

import numpy as np

import crp
from benchmarks.extras import rendered
from benchmarks.sweep import Sweep
from benchmarks.topics_corpora import zipf
from crp.topics import HierarchicalDirichletProcess

sweep = Sweep("The topic model's methods", rounds=3)
case = partial(sweep.case, size=300, grid=[(1, 0)])


def run(report):
    sweep.run(report)


@cache
def fitted(n):
    counts = zipf(10, n, 0)
    return HierarchicalDirichletProcess(random_state=0).fit(counts), counts


@case("topics.fit")
def _(n, c, d):
    return [partial(HierarchicalDirichletProcess(n_iter=3, random_state=0).fit, fitted(n)[1])]


@case("topics.transform")
def _(n, c, d):
    return [partial(fitted(3000)[0].transform, fitted(3000)[1][:n])]


@case("topics.perplexity")
def _(n, c, d):
    return [partial(fitted(3000)[0].perplexity, fitted(3000)[1][:n])]


@case("plot.topics, with top_words", power=0)
def _(n, c, d):
    model, counts = fitted(n)
    return rendered(crp.plot.topics, model, np.arange(counts.shape[1]).astype(str))
