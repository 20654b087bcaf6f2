"""Sparse vectors of term frequencies, and their TF-IDF cosines.

Vectors hold no IDF. It is applied when they are compared, so that the first articles of a catalog
are not stuck with the frequencies of their day.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content.text import Bag

# Words share this many counters, by the low bits of their ids.
_COUNTERS = 1 << 21
# Counts are halved with every so many articles of a language, so that they follow the news.
_HALF_LIFE = 100_000
# In a catalog of two articles, a word that both have is not yet known to be common.
_UNSEEN_ARTICLES = 20


class Vector(NamedTuple):
    ids: Array  # uint32[n], rising
    values: Array  # float32[n]


def term_frequencies(bag: Bag) -> Vector:
    """Sublinear counts, at unit length."""
    order = bag.ids.argsort()
    values = 1 + np.log(bag.counts[order], dtype=np.float32)
    return Vector(bag.ids[order], values / np.sqrt(values @ values))


def total(vectors: Sequence[Vector]) -> Vector:
    ids, positions = np.unique(np.concatenate([v.ids for v in vectors]), return_inverse=True)
    values = np.bincount(positions, np.concatenate([v.values for v in vectors]))
    return Vector(ids, values.astype(np.float32))


class Frequencies:
    """Document frequencies, where a document is a story.

    Counted by article, the name that 300 headlines of one story share would seem a common word.
    Each language has its own total, or every word of a catalog's minor language would seem rare.
    """

    def __init__(self) -> None:
        self._words = np.zeros(_COUNTERS, np.float32)
        self._articles: Counter[str] = Counter()

    def count(self, bag: Bag, language: str) -> None:
        self._words[bag.ids % _COUNTERS] += 1
        self._articles[language] += 1
        if self._articles[language] >= 2 * _HALF_LIFE:
            self._words /= 2
            self._articles = +Counter({code: n // 2 for code, n in self._articles.items()})

    def unite(self, vectors: Sequence[Vector]) -> None:
        """From now on, count the words that these share once."""
        ids, counts = np.unique(np.concatenate([v.ids for v in vectors]), return_counts=True)
        ids %= _COUNTERS
        self._words[ids] = np.maximum(self._words[ids] - (counts - 1), 0)

    def idf(self, ids: Array, language: str) -> Array:
        articles = self._articles[language] + _UNSEEN_ARTICLES
        idf: Array = np.log1p(articles / (self._words[ids % _COUNTERS] + 1))
        return idf

    def weights(self, vector: Vector, language: str) -> Array:
        """TF-IDF, for each of a vector's words."""
        weights: Array = vector.values * self.idf(vector.ids, language)
        return weights

    def heaviest(self, vector: Vector, language: str, most: int) -> Vector:
        """A vector cut down to the words with the highest TF-IDF."""
        if len(vector.ids) <= most:
            return vector
        kept = np.sort(self.weights(vector, language).argpartition(-most)[-most:])
        return Vector(vector.ids[kept], vector.values[kept])

    def compare(self, one: Vector, others: Sequence[Vector], language: str) -> tuple[Array, Array]:
        """The cosine with each of the others, and float32[others, n]: each word's part in it.

        No vector may be empty.
        """
        joined = Vector(*map(np.concatenate, zip(*others, strict=True)))
        rows = np.repeat(np.arange(len(others)), [len(other.ids) for other in others])
        ours, theirs = self.weights(one, language), self.weights(joined, language)
        positions = np.minimum(one.ids.searchsorted(joined.ids), len(one.ids) - 1)
        shared = one.ids[positions] == joined.ids
        parts = np.zeros((len(others), len(one.ids)), np.float32)
        parts[rows[shared], positions[shared]] = theirs[shared]
        parts *= ours / np.sqrt(np.bincount(rows, theirs * theirs) * (ours @ ours))[:, None]
        return parts.sum(axis=1), parts
