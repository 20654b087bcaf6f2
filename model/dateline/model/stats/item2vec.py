"""item2vec: vectors that say which articles the same people read, learned one read at a time.

This is word2vec's continuous bag of words (Mikolov et al., 2013), with AdaGrad: a reader's last
few articles must tell the one that they read next from others that were being read at the time.
So a product of vectors is the log of how much likelier this reader is than anyone to read it. It
carries over to pairs of articles that nobody has yet read together, which counts cannot do.
"""

import math
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import F32, I64, Array, jitable, leaf
from dateline.model.hashing import mix
from dateline.model.stats import tables

WIDTH = 32
ENTRY = np.dtype(
    [
        ("key", "i8"),
        ("time", "f8"),
        ("target", "f4", WIDTH),  # the article's vector as the one read next
        ("context", "f4", WIDTH),  # and as one read earlier
        ("target_squares", "f4"),  # AdaGrad's sums of squared gradients
        ("context_squares", "f4"),
    ],
    align=True,
)
_FADE = 0.85  # each earlier read counts this much of the one after it
_NEGATIVES = 16
_RATE, _LEAST_RATE = 0.8, 0.025
_L2_PENALTY = 0.02
_INITIAL_SCALE = 0.17


class Item2Vec(NamedTuple):
    vectors: Array  # ENTRY, by article
    latest: Array  # int32: a ring of everyone's last reads, from which negatives are sampled


@jitable
def context_vector(vectors: Array, articles: Array) -> Array:
    """The vector of a reader's last articles, newest first. A 0 ends them."""
    total = np.zeros(WIDTH, np.float32)
    weight, squares = F32(1), F32(1e-9)
    for article in articles:
        if not article:
            break
        at = tables.find(vectors, I64(article))
        if at >= 0:
            vector = vectors[at]["context"]
            for i in range(len(total)):
                total[i] += weight * vector[i]
        squares += weight * weight
        weight *= F32(_FADE)
    for i in range(WIDTH):
        total[i] /= F32(math.sqrt(squares))
    return total


@leaf
def product(context: Array, entry: np.void) -> float:
    total, target = F32(0), entry["target"]
    for i in range(len(context)):  # a constant length would be unrolled, and not vectorised
        total += context[i] * target[i]
    return total  # type: ignore[no-any-return]


@jitable
def learn(
    model: Item2Vec, count: int, earlier: Array, article: int, time: float, weight: float
) -> None:
    """Learn from a read that follows its reader's `earlier` ones, and `count` of anyone's."""
    target = _claim(model.vectors, article, time)
    if earlier[0] and count:
        _step(model.vectors, earlier, _with_negatives(model, count, earlier, target), weight)
    model.latest[count % len(model.latest)] = article


@jitable
def _with_negatives(model: Item2Vec, count: int, earlier: Array, target: int) -> Array:
    """The entry of the article that was read, then those of sampled negatives, or -1."""
    entries = np.full(1 + _NEGATIVES, target)
    for k in range(1, len(entries)):
        other = model.latest[mix(count * 32 + k) % min(count, len(model.latest))]
        is_read = False
        for article in earlier:
            is_read |= article == other
        entries[k] = -1 if is_read else tables.find(model.vectors, I64(other))
    return entries


@jitable
def _step(vectors: Array, earlier: Array, entries: Array, weight: float) -> None:
    """Descend the softmax loss of choosing `entries[0]` among `entries`."""
    context = context_vector(vectors, earlier)
    odds = np.zeros(len(entries), np.float32)
    total = F32(0)
    for k in range(len(entries)):
        if entries[k] >= 0:
            odds[k] = math.exp(min(max(product(context, vectors[entries[k]]), F32(-20)), F32(20)))
            total += odds[k]

    gradient = np.zeros(WIDTH, np.float32)
    for k in range(len(entries)):
        if entries[k] >= 0:
            entry, error = vectors[entries[k]], F32(weight) * (odds[k] / total - F32(k == 0))
            entry["target_squares"] += error * error
            rate, vector = _rate(entry["target_squares"]), entry["target"]
            penalty = F32(_L2_PENALTY) * abs(error)
            for i in range(WIDTH):
                gradient[i] += error * vector[i]
                vector[i] -= rate * (error * context[i] + penalty * vector[i])
    share = F32(1 / math.sqrt((1 - _FADE ** (2 * np.count_nonzero(earlier))) / (1 - _FADE**2)))
    for article in earlier:
        at = tables.find(vectors, I64(article))
        if at >= 0:
            vectors[at]["context_squares"] += share * share
            rate, vector = share * _rate(vectors[at]["context_squares"]), vectors[at]["context"]
            for i in range(WIDTH):
                vector[i] -= rate * (gradient[i] + F32(_L2_PENALTY) * vector[i])
        share *= F32(_FADE)


@jitable
def _rate(squares: float) -> float:
    return F32(max(_RATE / math.sqrt(squares), _LEAST_RATE))  # type: ignore[no-any-return]


@leaf
def _claim(vectors: Array, article: int, time: float) -> int:
    at, is_new = tables.claim(vectors, article, time)
    entry = vectors[at]
    entry["time"] = max(time, entry["time"])
    if is_new:
        entry["target_squares"] = entry["context_squares"] = 1
        for i in range(WIDTH):
            entry["target"][i] = 0
            entry["context"][i] = _INITIAL_SCALE * (mix(article * WIDTH + i) % 1024 / 511.5 - 1)
    return at
