"""The spaces in which articles are compared, and each article's compact vectors in them.

TF-IDF matches names and rare words. LSI and LDA match subjects. The taste space keeps of those
only what predicts that one reader will read two articles at one place (see `taste`). Another space,
such as a sentence encoder, would be one more entry in SPANS and one more block in `embed`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array, long_kernel
from dateline.model.content import taste, text, topics

LSI, LDA, TASTE = range(3)
# Where each space lies in an article's dense vector.
SPANS = (0, 128, 160, 192)
WIDTH = SPANS[-1]
_TASTES = WIDTH - SPANS[TASTE]
UNIT = 127  # the length of a vector, in each space
TERMS = 32  # an article keeps its strongest words
TERM_UNIT = 255
TERM_BUCKETS = 1 << 15
LABELS = 12  # and the spelling of the very strongest
LABEL_BYTES = 32


class Spaces(NamedTuple):
    topics: topics.Topics
    lsi_centre: Array  # [128]
    lda_centre: Array  # [K]
    lda_axes: Array  # [K, 32]
    taste_axes: Array  # [160, 32]: from LSI and LDA
    taste_words: Array  # [V, 32]: from TF-IDF

    def arrays(self) -> dict[str, Array]:
        return self.topics._asdict() | dict(zip(self._fields[1:], self[1:], strict=True))

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Spaces":
        model = topics.Topics(*(arrays[name] for name in topics.Topics._fields))
        return cls(model, *(arrays[name] for name in cls._fields[1:]))


class Vectors(NamedTuple):
    dense: Array  # int8 [N, WIDTH]
    terms: Array  # uint16 [N, TERMS], strongest first
    strengths: Array  # uint8 [N, TERMS]
    labels: Array  # uint8 [N, LABELS, LABEL_BYTES]: UTF-8, padded with zeros
    proportions: Array  # float16 [N, K]: LDA's own, for the paper's strategies


def untrained(lda_topics: int) -> Spaces:
    """Before there is enough to train on, articles are compared by their words alone."""
    return fit(topics.untrained(lda_topics), text.corpus([]))


def fit(model: topics.Topics, corpus: text.Corpus) -> Spaces:
    """Centre LSI and LDA on a corpus. The taste space starts empty."""
    lsi = _unit(topics.lsi(model, corpus))
    roots = np.sqrt(topics.lda(model, corpus))
    known = lsi.any(axis=1)
    lsi_centre, lda_centre = (x[known].sum(axis=0) / max(known.sum(), 1) for x in (lsi, roots))
    spread = roots[known] - lda_centre
    axes = taste.strongest(*np.linalg.eigh(spread.T @ spread), SPANS[TASTE] - SPANS[LDA])[1]
    no_taste = (np.zeros((n, _TASTES)) for n in (SPANS[TASTE], len(model.vocabulary)))
    return Spaces(model, *(x.astype(np.float32) for x in (lsi_centre, lda_centre, axes, *no_taste)))


def with_taste(spaces: Spaces, corpus: text.Corpus, articles: Array, groups: Array) -> Spaces:
    """Learn the taste space from reads: each one's article in `corpus`, and its group."""
    words = topics.tfidf_matrix(spaces.topics, corpus)
    axes, by_word = taste.fit(_subjects(spaces, corpus)[0], words, articles, groups, _TASTES)
    return spaces._replace(taste_axes=axes, taste_words=by_word)


def embed(spaces: Spaces, bags: Sequence[text.Bag]) -> Vectors:
    corpus = text.corpus(bags)
    subjects, proportions = _subjects(spaces, corpus)
    tastes = subjects @ spaces.taste_axes + topics.project(
        spaces.topics, corpus, spaces.taste_words
    )
    dense = np.hstack([subjects, taste.softened(tastes)])
    terms, strengths, best = _top_terms(
        corpus.offsets, corpus.ids, topics.tfidf(spaces.topics, corpus)
    )
    spelled = [
        word if i >= 0 and len(word := bag.labels[i].encode()) <= LABEL_BYTES else b""
        for bag, indices in zip(bags, best.tolist(), strict=True)
        for i in indices
    ]
    labels = np.array(spelled, f"S{LABEL_BYTES}").view(np.uint8).reshape(-1, LABELS, LABEL_BYTES)
    dense = np.rint(dense * UNIT).astype(np.int8)
    return Vectors(dense, terms, strengths, labels, proportions.astype(np.float16))


def _subjects(spaces: Spaces, corpus: text.Corpus) -> tuple[Array, Array]:
    """LSI and LDA vectors side by side, and LDA's proportions. No known word means no vector."""
    lsi = _unit(topics.lsi(spaces.topics, corpus))
    proportions = topics.lda(spaces.topics, corpus)
    lda = (np.sqrt(proportions) - spaces.lda_centre) @ spaces.lda_axes
    both = np.hstack([_unit(lsi - spaces.lsi_centre), _unit(lda)])
    return both * lsi.any(axis=1, keepdims=True), proportions


def _unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return scaled


@long_kernel
def _top_terms(offsets: Array, ids: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Each document's strongest terms at unit length, and where the first few stand in its bag."""
    documents = len(offsets) - 1
    terms = np.zeros((documents, TERMS), np.uint16)
    strengths = np.zeros((documents, TERMS), np.uint8)
    best = np.full((documents, LABELS), -1, np.int32)
    order = np.empty(TERMS + 1, np.int64)
    for d in range(documents):
        kept = 0
        for word in range(offsets[d], offsets[d + 1]):
            at = kept
            while at and weights[order[at - 1]] < weights[word]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = word
            kept = min(kept + 1, TERMS)
        squares = 1e-12
        for i in range(kept):
            squares += weights[order[i]] ** 2
        for i in range(kept):
            terms[d, i] = ids[order[i]] % TERM_BUCKETS
            strengths[d, i] = round(TERM_UNIT * weights[order[i]] / np.sqrt(squares))
            if i < LABELS:
                best[d, i] = order[i] - offsets[d]
    return terms, strengths, best
