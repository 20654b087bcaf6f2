"""Three views of an article, learned from the whole catalog: TF-IDF, LSI and LDA.

Equation numbers are those of Yoon et al. (2015).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from dateline.model.compiled import Array, long_kernel
from dateline.model.content import lda as variational
from dateline.model.content.text import Corpus
from dateline.model.hashing import lookup

LSI_DIMENSIONS = 128
MAX_VOCABULARY = 30_000


class Topics(NamedTuple):
    """A trained model, as plain arrays."""

    vocabulary: Array  # uint32[V], sorted: the commonest words that are in two documents or more
    idf: Array  # float32[V]
    rare_idf: Array  # float32[1]: the idf of any other word, so that today's names count
    lsi: Array  # float32[V, 128]: takes TF-IDF rows to LSI; columns past the corpus's rank are 0
    singular: Array  # float32[128], descending
    lda: Array  # float32[V, K]: exp E[log beta]
    alpha: Array  # float32[K]: the prior on a document's topics


def untrained(lda_topics: int = 100) -> Topics:
    """A model that knows no word: TF-IDF weighs all alike, LSI is zero and LDA is its prior."""
    return Topics(
        vocabulary=np.empty(0, np.uint32),
        idf=np.empty(0, np.float32),
        rare_idf=np.ones(1, np.float32),
        lsi=np.empty((0, LSI_DIMENSIONS), np.float32),
        singular=np.zeros(LSI_DIMENSIONS, np.float32),
        lda=np.empty((0, lda_topics), np.float32),
        alpha=np.full(lda_topics, 1 / lda_topics, np.float32),
    )


def train(corpus: Corpus, lda_topics: int = 100, seed: int = 0) -> Topics:
    """Learn from a corpus. One in which no two documents share a word gives `untrained`."""
    words, frequencies = np.unique(corpus.ids, return_counts=True)
    commonest = np.argsort(-frequencies, kind="stable")[:MAX_VOCABULARY]
    kept = np.sort(commonest[frequencies[commonest] >= 2])
    if not len(kept):
        return untrained(lda_topics)

    documents = len(corpus.offsets) - 1
    topics = untrained(lda_topics)._replace(
        vocabulary=words[kept],
        idf=np.log((documents + 1) / frequencies[kept]).astype(np.float32),
        rare_idf=np.log([documents + 1]).astype(np.float32),
    )
    rows = lookup(topics.vocabulary, corpus.ids)
    seed %= 1 << 32  # gensim takes no larger one.
    basis, singular = _train_lsi(topics, corpus, seed)
    beta = variational.train(corpus.offsets, rows, corpus.counts, len(kept), topics.alpha, seed)
    return topics._replace(lsi=basis, singular=singular, lda=beta)


def tfidf(topics: Topics, corpus: Corpus) -> Array:
    """float32[len(corpus.ids)]: (1 + log count) × idf, scaled to unit length in each document."""
    return _weights(topics, corpus, lookup(topics.vocabulary, corpus.ids))


def lsi(topics: Topics, corpus: Corpus) -> Array:
    """float32[D, 128]: each document's LSI coordinates, of length 1 at most."""
    return project(topics, corpus, topics.lsi)


def project(topics: Topics, corpus: Corpus, basis: Array) -> Array:
    """float32[D, N]: each document's TF-IDF row times a basis [V, N]."""
    rows = lookup(topics.vocabulary, corpus.ids)
    return _project(basis, corpus.offsets, rows, _weights(topics, corpus, rows))


def tfidf_matrix(topics: Topics, corpus: Corpus) -> Any:
    """Sparse float32[D, V]: the TF-IDF of the words in the vocabulary."""
    from scipy.sparse import csr_matrix  # Slow to import, and only training needs it.

    rows, documents = lookup(topics.vocabulary, corpus.ids), len(corpus.offsets) - 1
    owners, known = np.repeat(np.arange(documents), np.diff(corpus.offsets)), rows >= 0
    weights = _weights(topics, corpus, rows)[known]
    return csr_matrix((weights, (owners[known], rows[known])), (documents, len(topics.vocabulary)))


def lda(topics: Topics, corpus: Corpus) -> Array:
    """float32[D, K]: each document's topic proportions, P(z|d); the prior if no word is known."""
    gamma = variational.infer(
        topics.lda,
        topics.alpha,
        corpus.offsets,
        lookup(topics.vocabulary, corpus.ids),
        corpus.counts,
        np.arange(len(corpus.offsets) - 1),
        np.empty((0, 0), np.float32),
    )
    gamma /= gamma.sum(axis=1, keepdims=True)
    return gamma


def profile(proportions: Array) -> Array:
    """Equations 4 and 5. float32[K]: P(z) of a reader, from P(z|d) [D, K] of their reads.

    With no reads, every topic is equally likely.
    """
    reads, topics = proportions.shape
    if not reads:
        return np.full(topics, 1 / topics, np.float32)
    return np.asarray(proportions.mean(axis=0, dtype=np.float64), np.float32)


def cosine(profile: Array, articles: Array) -> Array:
    """Equation 1. float32[N]: how near each article [N, K] is to a profile [K]; 0 for zeros."""
    lengths = np.sqrt(np.einsum("nk,nk->n", articles, articles)) * np.linalg.norm(profile)
    return np.asarray(articles @ profile / np.where(lengths > 0, lengths, 1), np.float32)


def top_words(topics: Topics, count: int) -> Array:
    """uint32[K, min(count, V)]: the ids of each LDA topic's likeliest words, best first."""
    return np.asarray(topics.vocabulary[np.argsort(-topics.lda.T, kind="stable")[:, :count]])


def _train_lsi(topics: Topics, corpus: Corpus, seed: int) -> tuple[Array, Array]:
    """The leading singular vectors and values of the corpus's TF-IDF matrix."""
    from gensim.models.lsimodel import stochastic_svd  # Slow to import; see `lda.train`.

    words, matrix = len(topics.vocabulary), tfidf_matrix(topics, corpus).T
    vectors, values = stochastic_svd(
        matrix, LSI_DIMENSIONS, words, extra_dims=64, power_iters=3, random_seed=seed
    )
    # Past the matrix's rank, the vectors are rounding noise.
    rank = int(np.count_nonzero(values[:LSI_DIMENSIONS] > 1e-4 * values[0]))
    basis = np.zeros((words, LSI_DIMENSIONS), np.float32)
    singular = np.zeros(LSI_DIMENSIONS, np.float32)
    basis[:, :rank], singular[:rank] = vectors[:, :rank], values[:rank]
    return basis, singular


def _weights(topics: Topics, corpus: Corpus, rows: Array) -> Array:
    return _tfidf(topics.idf, topics.rare_idf.item(), corpus.offsets, rows, corpus.counts)


@long_kernel
def _tfidf(idf: Array, rare_idf: float, offsets: Array, rows: Array, counts: Array) -> Array:
    weights = np.zeros(len(rows), np.float32)
    for d in range(len(offsets) - 1):
        squares = 0.0
        for i in range(offsets[d], offsets[d + 1]):
            frequency = 1 + math.log(counts[i]) if counts[i] > 1 else 1.0
            weights[i] = frequency * (idf[rows[i]] if rows[i] >= 0 else rare_idf)
            squares += weights[i] ** 2
        for i in range(offsets[d], offsets[d + 1]):
            weights[i] /= math.sqrt(squares)
    return weights


@long_kernel
def _project(basis: Array, offsets: Array, rows: Array, weights: Array) -> Array:
    coordinates = np.zeros((len(offsets) - 1, basis.shape[1]), np.float32)
    for d in range(len(coordinates)):
        document = coordinates[d]
        for i in range(offsets[d], offsets[d + 1]):
            if rows[i] >= 0:
                word, weight = basis[rows[i]], weights[i]
                for k in range(len(document)):
                    document[k] += weight * word[k]
    return coordinates
