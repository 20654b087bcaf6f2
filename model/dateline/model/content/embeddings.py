"""From articles' words to their compact vectors: the strongest terms, and each representation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import I64, Array, long_kernel
from dateline.model.content import text, topics
from dateline.model.content.representations import (
    MEANING,
    NO_ENCODINGS,
    OF_WORDS,
    REPRESENTATIONS,
    Documents,
    Parameters,
)
from dateline.model.content.taste import Reads
from dateline.model.top_k import top_k

UNIT = 127  # the length of a unit vector in `dense`
TERMS = 32  # an article keeps its strongest words, by TF-IDF
TERM_UNIT = 255
TERM_BUCKETS = 1 << 15
LABELS = 12  # and the spelling of the very strongest
LABEL_BYTES = 32


class Embeddings(NamedTuple):
    dense: Array  # int8 [N, WIDTH or less]: the representations side by side
    terms: Array  # uint16 [N, TERMS], strongest first
    strengths: Array  # uint8 [N, TERMS]
    labels: Array  # uint8 [N, LABELS, LABEL_BYTES]: UTF-8, padded with zeros
    proportions: Array  # float16 [N, K]: LDA's own, for the paper's strategies


class Embedder(NamedTuple):
    topics: topics.Topics
    fitted: Mapping[str, Parameters]  # by representation's name
    encoder: str = ""  # the id of the one whose encodings it takes, if any

    @property
    def encoding_width(self) -> int:
        return len(self.fitted[MEANING.name]["centre"]) if self.encoder else 0

    def to_arrays(self) -> dict[str, Array]:
        return (
            self.topics._asdict()
            | {"encoder": np.array(self.encoder)}
            | {
                f"{representation}_{name}": array
                for representation, parameters in self.fitted.items()
                for name, array in parameters.items()
            }
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Embedder":
        encoder = str(arrays.get("encoder", ""))  # Format 1 has none.
        fitted = {
            each.name: {name: arrays[f"{each.name}_{name}"] for name in each.parameters}
            for each in (REPRESENTATIONS if encoder else OF_WORDS)
        }
        model = topics.Topics(**{name: arrays[name] for name in topics.Topics._fields})
        return cls(model, fitted, encoder)


def layout() -> list[object]:
    """All that gives the arrays of an Embedder and its Embeddings their meaning."""
    dense = [(each.name, each.width, each.parameters) for each in REPRESENTATIONS]
    sizes = UNIT, TERMS, TERM_UNIT, TERM_BUCKETS, LABELS, LABEL_BYTES
    return [topics.Topics._fields, Embeddings._fields, dense, sizes]


def untrained(lda_topics: int) -> Embedder:
    """Before there is enough to train on, articles are compared by their words alone."""
    return fit(topics.untrained(lda_topics), text.corpus([]))


def fit(model: topics.Topics, corpus: text.Corpus) -> Embedder:
    """Fit the representations of words to a corpus, with no reads."""
    return _fit(Documents(model, corpus), kept={})


def fit_to_reads(embedder: Embedder, corpus: text.Corpus, reads: Reads) -> Embedder:
    """An embedder of words, whose representations that learn from reads are fitted to these."""
    kept = {r.name: embedder.fitted[r.name] for r in OF_WORDS if not r.learns_from_reads}
    return _fit(Documents(embedder.topics, corpus, reads), kept)


def fit_to_encodings(embedder: Embedder, encoder: str, encodings: Array) -> Embedder:
    """Add the meaning space to an embedder of words."""
    fitted = MEANING.fit(Documents(embedder.topics, text.corpus([]), encodings=encodings))
    return Embedder(embedder.topics, {**embedder.fitted, MEANING.name: _narrowed(fitted)}, encoder)


def embed(
    embedder: Embedder, bags: Sequence[text.Bag], encodings: Array = NO_ENCODINGS
) -> Embeddings:
    """`encodings` is [bags, embedder.encoding_width]."""
    corpus = text.corpus(bags)
    documents = Documents(embedder.topics, corpus, encodings=encodings)
    for each in REPRESENTATIONS if embedder.encoder else OF_WORDS:
        documents.vectors[each] = each.embed(embedder.fitted[each.name], documents)
    weights = topics.tfidf(embedder.topics, corpus)
    terms, strengths, best = _top_terms(corpus.offsets, corpus.ids, weights)
    spelled = [
        word if i >= 0 and len(word := bag.labels[i].encode()) <= LABEL_BYTES else b""
        for bag, indices in zip(bags, best.tolist(), strict=True)
        for i in indices
    ]
    return Embeddings(
        dense=np.rint(np.hstack(list(documents.vectors.values())) * UNIT).astype(np.int8),
        terms=terms,
        strengths=strengths,
        labels=np.array(spelled, f"S{LABEL_BYTES}").view(np.uint8).reshape(-1, LABELS, LABEL_BYTES),
        proportions=documents.lda.astype(np.float16),
    )


def _fit(documents: Documents, kept: Mapping[str, Parameters]) -> Embedder:
    fitted = dict(kept)
    for each in OF_WORDS:
        if each.name not in kept:
            fitted[each.name] = _narrowed(each.fit(documents))
        documents.vectors[each] = each.embed(fitted[each.name], documents)
    return Embedder(documents.topics, fitted)


def _narrowed(fitted: Parameters) -> Parameters:
    return {name: array.astype(np.float32) for name, array in fitted.items()}


@long_kernel
def _top_terms(offsets: Array, ids: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Each document's strongest terms at unit length, and where the first few stand in its bag."""
    documents = len(offsets) - 1
    terms = np.zeros((documents, TERMS), np.uint16)
    strengths = np.zeros((documents, TERMS), np.uint8)
    best = np.full((documents, LABELS), -1, np.int32)
    for d in range(documents):
        own = weights[offsets[d] : offsets[d + 1]]
        order = top_k(own, I64(TERMS), None, None)
        squares = 1e-12
        for word in order:
            squares += own[word] ** 2
        for i, word in enumerate(order):
            terms[d, i] = ids[offsets[d] + word] % TERM_BUCKETS
            strengths[d, i] = round(TERM_UNIT * own[word] / np.sqrt(squares))
            if i < LABELS:
                best[d, i] = word
    return terms, strengths, best
