"""The sweep and the updates of the priors, against laws that are worked out here."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from exact import LEVEL, Z_LIMIT, p_value, renumbered, table_count_law, z_of_mean
from scipy import sparse, stats

from crp._chains import Monitor
from crp.topics._chain import Chain
from crp.topics._corpus import Corpus
from crp.topics._search import Search

BASE = np.array([0.3, 0.9, 0.5])


def chain_of(counts, base, alpha, gamma=1.0, seed=0):
    chain = Chain(Corpus.of(sparse.csr_array(np.array(counts, np.int32))), seed, Monitor())
    chain.base[:] = base
    chain.state.document_concentration, chain.state.corpus_concentration = alpha, gamma
    return chain


def words_of(corpus):
    return np.repeat(np.arange(len(corpus.columns)), corpus.frequencies)


def rising(a, n):
    return math.prod(a + i for i in range(n))


def stirling(n, m):
    return stirling(n - 1, m - 1) + (n - 1) * stirling(n - 1, m) if n and m else int(n == m)


def chance_of_words(topics, words, base):
    each = math.prod(
        rising(base[w], n) for (_, w), n in Counter(zip(topics, words, strict=True)).items()
    )
    return each / math.prod(rising(sum(base), n) for n in Counter(topics).values())


def chance_of_topics(topics, documents, alpha, gamma):
    """Up to a constant: the franchise's, summed over the tables of each topic in each document."""
    cells, total = Counter(zip(topics, documents, strict=True)), 0
    for tables in itertools.product(*(range(1, n + 1) for n in cells.values())):
        menu = Counter()
        ways = 1
        for ((topic, _), n), m in zip(cells.items(), tables, strict=True):
            menu[topic] += m
            ways *= stirling(n, m) * alpha**m
        orders = math.prod(gamma * math.factorial(m - 1) for m in menu.values())
        total += ways * orders / rising(gamma, sum(tables))
    return total


def posterior(corpus, base, alpha, gamma):
    n, words, documents = corpus.n_tokens, words_of(corpus).tolist(), corpus.documents.tolist()
    partitions = {renumbered(z) for z in itertools.product(*(range(i + 1) for i in range(n)))}
    law = {
        z: chance_of_topics(z, documents, alpha, gamma) * chance_of_words(z, words, base)
        for z in sorted(partitions)
    }
    total = sum(law.values())
    return {z: chance / total for z, chance in law.items()}


# Beside 30 empty topics, those that open fall in the second and third rows of the lanes.
@pytest.mark.parametrize("spare", [0, 30])
def test_the_sweep_samples_the_enumerated_posterior(spare):
    chain = chain_of([[2, 1, 0], [1, 0, 2]], BASE, alpha=1.5, gamma=2)
    chain.seat(np.append(1, np.zeros(spare)), unopened=1)
    draws = []
    for i in range(100_000):
        chain.sweep()
        chain.resample(learn=False)
        if i % 5 == 4:
            draws.append(renumbered(chain.topics.tolist()))
    assert p_value(draws, posterior(chain.corpus, BASE, 1.5, 2)) > LEVEL
    for wrong in [(BASE * 1.3, 1.5, 2), (BASE, 1.8, 2), (BASE, 1.5, 2.3)]:
        assert p_value(draws, posterior(chain.corpus, *wrong)) < LEVEL


def masses_of(chain, token):
    """Each topic's term in a token's conditional law, from the tokens' topics alone."""
    z, words, documents = chain.topics, words_of(chain.corpus), chain.corpus.documents
    others, n = np.arange(len(z)) != token, chain.state.n_topics
    in_document = np.bincount(z[others & (documents == documents[token])], minlength=n)
    in_word = np.bincount(z[others & (words == words[token])], minlength=n)
    rates = (in_word + BASE[words[token]]) / (np.bincount(z[others], minlength=n) + BASE.sum())
    return (in_document + chain.weights) * rates


def crowded_chain():
    """Its documents' lists of topics fill several groups."""
    rng, chain = np.random.default_rng(1), chain_of([[9, 8, 9], [12, 9, 14]], BASE, alpha=2)
    chain.topics[:] = rng.integers(14, size=len(chain.topics))
    chain.seat(rng.uniform(0.5, 1, 14))
    return chain


def test_a_token_among_many_topics_follows_its_conditional_law():
    chain, draws = crowded_chain(), []
    start, weights, masses = chain.topics.copy(), chain.weights, masses_of(chain, 0)
    for _ in range(20_000):
        chain.topics[:] = start
        chain.seat(weights)
        chain.sweep()
        draws.append(int(chain.topics[0]))
    assert p_value(draws, dict(enumerate(masses / masses.sum()))) > LEVEL
    assert p_value(draws, dict(enumerate(masses**1.1 / (masses**1.1).sum()))) < LEVEL


def test_a_topics_entropy_sums_over_its_tokens():
    chain, expected = crowded_chain(), np.zeros(14)
    for token, topic in enumerate(chain.topics):
        masses = masses_of(chain, token)
        p = masses[topic] / masses.sum()
        expected[topic] -= math.log(p) + (1 - p) / p * math.log(1 - p)
    assert Search(chain).entropies() == pytest.approx(expected)


def test_the_estimated_counts_are_the_posterior_means():
    weights = np.array([0.2, 0.5, 1.3])
    chain = chain_of([[2, 1, 0], [1, 0, 2]], BASE, alpha=2.5)
    chain.seat(weights, unopened=0.5)
    words, documents = words_of(chain.corpus), chain.corpus.documents
    exact, total = np.zeros((3, 3)), 0
    for z in itertools.product(range(3), repeat=6):
        cells = Counter(zip(z, documents, strict=True))
        chance = math.prod(rising(weights[k], n) for (k, _), n in cells.items())
        chance *= chance_of_words(z, words, BASE)
        np.add.at(exact, (words, z), chance)
        total += chance
    batches = np.zeros((50, 3, 3))
    for batch in batches:
        for _ in range(600):
            chain.sweep(batch)
    errors = batches.mean(axis=0) / 600 - exact / total
    assert chain.state.n_topics == 3
    assert np.all(abs(errors) < 4.5 * stats.sem(batches / 600)) and abs(errors).max() < 0.04


def test_a_documents_fit_is_its_tokens_chances_over_their_frequencies():
    chain = chain_of([[1, 1, 0], [3, 0, 2]], BASE, alpha=2)
    chain.seat(np.ones(1))
    chain.sweep(fits=(fits := np.zeros(2)))
    frequencies = np.array([4, 1, 2])
    ratios = np.log((frequencies - 1 + BASE) / (6 + BASE.sum()) / (frequencies / 7))
    assert fits == pytest.approx([ratios @ [1, 1, 0], ratios @ [3, 0, 2]])


@pytest.mark.parametrize(("customers", "weight"), [(12, 0.7), (400, 0.4), (3000, 4)])
def test_tables_follow_their_law_whether_rolled_or_skipped(customers, weight):
    chain, draws = chain_of([[customers]], 1, alpha=weight), []
    chain.seat(np.ones(1))
    for _ in range(10_000):
        chain.state.weights[0] = weight
        chain.resample(learn=False)
        draws.append(chain.state.tables[0])
    assert p_value(draws, table_count_law(customers, weight, 0)) > LEVEL
    assert p_value(draws, table_count_law(customers, 1.08 * weight, 0)) < LEVEL


def forward(rng, means):
    """A chain at a draw from the joint law of everything, or None if a word goes unused."""
    alpha, gamma, rate = rng.exponential(means)
    base = rng.exponential(1 / rate, 2)
    menu, seen, tokens = [], [], []
    for document, length in enumerate([3, 4, 5]):
        diners = []
        for i in range(length):
            if rng.random() * (i + alpha) < i:
                topic = diners[rng.integers(i)]
            else:
                is_old = rng.random() * (len(menu) + gamma) < len(menu)
                topic = menu[rng.integers(len(menu))] if is_old else len(seen)
                menu.append(topic)
                seen += [] if is_old else [base.copy()]
            word = int(rng.random() * seen[topic].sum() < seen[topic][1])
            seen[topic][word] += 1
            diners.append(topic)
            tokens.append((word, document, topic))
    words, documents, topics = np.array(sorted(tokens, key=lambda token: token[:2]), np.int32).T
    if words.min() == words.max():
        return None
    starts = np.int32([0, np.sum(words == 0), 12])
    corpus = Corpus(np.arange(2), starts, np.int32([3, 4, 5]), documents.copy(), np.int32([3, 3]))
    chain = Chain(corpus, int(rng.integers(2**32)), Monitor())
    chain.topics[:], chain.base[:], chain.state.base_rate = topics, base, rate
    chain.state.document_concentration, chain.state.corpus_concentration = alpha, gamma
    shares = rng.dirichlet([*np.bincount(menu), gamma])
    chain.seat(shares[:-1], shares[-1])
    return chain


def statistics(chain):
    state, n_topics = chain.state, np.count_nonzero(chain.sizes)
    priors = state.document_concentration, state.corpus_concentration, state.base_rate
    logs = np.log([*priors, *chain.base, chain.weights[chain.topics[0]]])
    return [*logs, *logs**2, *(logs * n_topics), n_topics, logs[2] * logs[3], logs[0] * logs[1]]


def drifts(means, draws):
    """How far updates move the means of statistics, in standard errors (Geweke, 2004)."""
    rng, changes = np.random.default_rng(0), []
    while len(changes) < draws:
        if chain := forward(rng, means):
            before = statistics(chain)
            for _ in range(6):
                chain.sweep()
                chain.resample()
            changes.append(np.subtract(statistics(chain), before))
    return np.abs([z_of_mean(change, 0) for change in np.transpose(changes)])


def test_the_updates_keep_the_joint_distribution():
    assert drifts([10, 10, 10], 5000).max() < Z_LIMIT


@pytest.mark.parametrize("means", [[5, 10, 10], [10, 5, 10], [10, 10, 5]])
def test_the_joint_distribution_tells_a_wrong_prior(means):
    assert drifts(means, 800).max() > Z_LIMIT


def test_the_gain_of_a_pair_is_chibs_estimate():
    rng, weights = np.random.default_rng(0), np.array([0.4, 1.1])
    chain = chain_of(rng.poisson(2, (4, 3)) + 1, BASE, alpha=1.5)
    chain.topics[:] = z = rng.integers(2, size=len(chain.topics))
    chain.seat(weights)
    words, documents = words_of(chain.corpus), chain.corpus.documents

    def log_joint(z, weights):
        cells = Counter(zip(z, documents, strict=True))
        shares = math.prod(rising(weights[k], n) for (k, _), n in cells.items())
        return math.log(shares * chance_of_words(z, words, BASE))

    apart = log_joint(z, weights)
    flips = [log_joint(z ^ flip, weights) for flip in np.eye(len(z), dtype=int)]
    expected = apart - log_joint(0 * z, [1.5]) + np.logaddexp(0, np.subtract(flips, apart)).sum()
    search = Search(chain)
    search.begin()
    assert search.gain_of_pair(0, 1) == pytest.approx(expected)


def test_a_topic_that_does_not_exist_is_refused():
    chain = chain_of([[2, 1, 1]], BASE, alpha=1)
    chain.topics[2] = 1
    with pytest.raises(ValueError, match="there is no topic 1"):
        chain.seat(np.ones(1))
