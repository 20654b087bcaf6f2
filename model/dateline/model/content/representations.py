"""The dense representations in which articles are compared. Each is a span of one vector.

LSI and LDA match subjects. The taste space keeps of those only what predicts that one reader will
read two articles at one place. Meaning comes from a sentence encoder, if there is one. Words, which
match names, are sparse: see `embeddings`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content import taste, topics
from dateline.model.content.text import Corpus

Parameters = Mapping[str, Array]
NO_ENCODINGS = np.empty((0, 0), np.int8)


@dataclass
class Documents:
    """Some articles' words, and what follows from them."""

    topics: topics.Topics
    corpus: Corpus
    reads: taste.Reads = taste.NO_READS  # of these articles
    encodings: Array = field(default_factory=NO_ENCODINGS.copy)  # zeros where one has none
    # In the representations that stand earlier in REPRESENTATIONS.
    vectors: dict["Representation", Array] = field(default_factory=dict)

    @cached_property
    def lsi(self) -> Array:
        return _unit(topics.lsi(self.topics, self.corpus))

    @cached_property
    def lda(self) -> Array:
        return topics.lda(self.topics, self.corpus)

    @cached_property
    def has_known_word(self) -> Array:
        return np.asarray(self.lsi.any(axis=1))


@dataclass(frozen=True)
class Representation(ABC):
    name: str
    width: int
    parameters: ClassVar[tuple[str, ...]] = ()  # the names of the arrays that `fit` returns
    learns_from_reads: ClassVar[bool] = False  # if so, it is fitted again as reads arrive

    @abstractmethod
    def fit(self, documents: Documents) -> Parameters:
        """Learn from any number of documents, none included."""

    @abstractmethod
    def embed(self, fitted: Parameters, documents: Documents) -> Array:
        """[documents, width]: vectors of length 1 at most, and zeros where nothing is known."""


class Lsi(Representation):
    """LSI coordinates, less the catalog's mean."""

    parameters = ("centre",)

    def fit(self, documents: Documents) -> Parameters:
        return {"centre": _mean(documents.lsi[documents.has_known_word, : self.width])}

    def embed(self, fitted: Parameters, documents: Documents) -> Array:
        centred = documents.lsi[:, : self.width] - fitted["centre"]
        return _unit(centred * documents.has_known_word[:, None])


class Lda(Representation):
    """The principal components of the square roots of LDA's proportions (Hellinger PCA)."""

    parameters = ("centre", "axes")

    def fit(self, documents: Documents) -> Parameters:
        roots = np.sqrt(documents.lda[documents.has_known_word])
        centred = roots - _mean(roots)
        _, axes = taste.strongest(*np.linalg.eigh(centred.T @ centred), self.width)
        return {"centre": _mean(roots), "axes": axes}

    def embed(self, fitted: Parameters, documents: Documents) -> Array:
        components = (np.sqrt(documents.lda) - fitted["centre"]) @ fitted["axes"]
        return _unit(components * documents.has_known_word[:, None])


class Taste(Representation):
    """A linear map from LSI, LDA and words, learned from who read what where: see `taste`."""

    parameters = ("axes", "words")
    learns_from_reads = True

    def fit(self, documents: Documents) -> Parameters:
        subjects = self._subjects(documents)
        if len(documents.reads.articles):
            words = topics.tfidf_matrix(documents.topics, documents.corpus)
            if found := taste.fit(subjects, words, documents.reads, self.width):
                return {"axes": found.subjects, "words": found.words}
        return {
            "axes": np.zeros((subjects.shape[1], self.width)),
            "words": np.zeros((len(documents.topics.vocabulary), self.width)),
        }

    def embed(self, fitted: Parameters, documents: Documents) -> Array:
        by_words = topics.project(documents.topics, documents.corpus, fitted["words"])
        return taste.softened(self._subjects(documents) @ fitted["axes"] + by_words)

    def _subjects(self, documents: Documents) -> Array:
        return np.hstack([documents.vectors[LSI], documents.vectors[LDA]])


class Meaning(Representation):
    """The principal components of a sentence encoder's vectors."""

    parameters = ("centre", "axes")

    def fit(self, documents: Documents) -> Parameters:
        vectors = _unit(documents.encodings.astype(np.float32))
        centred = vectors - _mean(vectors)
        _, axes = taste.strongest(*np.linalg.eigh(centred.T @ centred), self.width)
        return {"centre": _mean(vectors), "axes": axes}

    def embed(self, fitted: Parameters, documents: Documents) -> Array:
        vectors = _unit(documents.encodings.astype(np.float32))
        is_encoded = vectors.any(axis=1, keepdims=True)
        return _unit((vectors - fitted["centre"]) @ fitted["axes"] * is_encoded)


LSI = Lsi("lsi", topics.LSI_DIMENSIONS)
LDA = Lda("lda", 32)
TASTE = Taste("taste", 32)
MEANING = Meaning("meaning", 48)
OF_WORDS = (LSI, LDA, TASTE)
REPRESENTATIONS = (*OF_WORDS, MEANING)  # Without an encoder, a vector stops before the last.

WIDTH = sum(each.width for each in REPRESENTATIONS)


def span(representation: Representation) -> tuple[int, int]:
    """Where a representation starts and stops in an article's dense vector."""
    start = sum(each.width for each in REPRESENTATIONS[: REPRESENTATIONS.index(representation)])
    return start, start + representation.width


def _mean(vectors: Array) -> Array:
    return np.asarray(vectors.sum(axis=0) / max(len(vectors), 1))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))
