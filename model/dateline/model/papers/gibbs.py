"""STPM's collapsed Gibbs sampler: equation 3 of Yoon et al. (2015).

Most words keep their topic from one sweep to the next. So each draw first asks whether the word
stays, which needs one dot product and writes nothing, and looks for its new topic only if it moves.
The distribution is exactly that of the equation.
"""

import math
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array, jitable, long_kernel
from dateline.model.papers.gaussians import log_density

BETA = 0.01


class Chain(NamedTuple):
    """The sampler's state. Counts are float32, exact to 16 million, to spare a conversion."""

    offsets: Array  # int64[D + 1]: where each document's tokens start
    words: Array  # uint32[tokens]: rows of `word_counts`
    topics: Array  # uint16[tokens]: z
    word_counts: Array  # float32[V, T]: n
    document_counts: Array  # float32[D, T]: m
    topic_counts: Array  # float32[T]: n summed over words
    random: Array  # uint64[1]: the generator's state


def start(offsets: Array, words: Array, topics: Array, topic_count: int, seed: int) -> Chain:
    """A chain whose tokens, numbered from 0 by word, begin in the given topics."""
    documents = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))

    def tally(rows: Array, size: int) -> Array:
        cells = np.bincount(rows.astype(np.int64) * topic_count + topics, None, size * topic_count)
        return cells.reshape(size, topic_count).astype(np.float32)

    document_counts = tally(documents, len(offsets) - 1)
    return Chain(
        offsets,
        words.astype(np.uint32),
        topics.astype(np.uint16),
        tally(words, int(words.max()) + 1),
        document_counts,
        document_counts.sum(axis=0),
        random_state(seed),
    )


def random_state(seed: int) -> Array:
    """uint64[1]: the state that a seed gives."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@long_kernel
def location_factors(gaussians: Array, points: Array) -> Array:
    """float32[D, T]: p(l|z) of each document, scaled so that its largest is 1.

    All the words of a read share its fix, so this factor is computed once for all of them.
    """
    factors = np.zeros((len(points), len(gaussians)), np.float32)
    logs = np.empty(len(gaussians))
    for d in range(len(points)):
        x, y, z, variance = points[d, 0], points[d, 1], points[d, 2], points[d, 3]
        for topic in range(len(gaussians)):
            logs[topic] = log_density(gaussians, topic, x, y, z, variance)
        best = logs.max()
        for topic in range(len(gaussians)):
            if logs[topic] > best - 50:  # Smaller ones would end as subnormals, which are slow.
                factors[d, topic] = math.exp(logs[topic] - best)
    return factors


@long_kernel
def sweep(chain: Chain, factors: Array, alpha: float, beta: float) -> None:
    """Equation 3: draw every token's topic again, given `location_factors`."""
    offsets, words, topics, n, m, totals, random = chain
    count = n.shape[1]
    one, a, b = np.float32(1), np.float32(alpha), np.float32(beta)
    smoothing = np.float32(len(n) * beta)
    joining = np.empty(count, np.float32)
    staying = np.empty(count, np.float32)
    state = random[0]
    for d in range(len(offsets) - 1):
        for k in range(count):
            joining[k], staying[k] = _weights(factors[d, k], m[d, k], totals[k], a, smoothing)
        for i in range(offsets[d], offsets[d + 1]):
            word, old = words[i], topics[i]
            total = np.float32(0)
            for k in range(count):
                total += (n[word, k] + b) * joining[k]
            stay = (n[word, old] - one + b) * staying[old]
            leave = total - (n[word, old] + b) * joining[old]
            state, draw = uniform(state)
            target = draw * (stay + leave) - stay
            if target < 0:
                continue
            new = np.uint16(_move(n, word, b, joining, old, target))
            topics[i] = new
            for z, step in ((old, -one), (new, one)):
                n[word, z] += step
                m[d, z] += step
                totals[z] += step
                joining[z], staying[z] = _weights(factors[d, z], m[d, z], totals[z], a, smoothing)
    random[0] = state


@jitable
def _weights(
    factor: np.float32, m: np.float32, total: np.float32, alpha: np.float32, smoothing: np.float32
) -> tuple[np.float32, np.float32]:
    """All of equation 3 for one topic, but for the factor that counts the word itself.

    The first is for a token now in another topic. The second is for one in this topic, which is
    taken out of its counts: the equation's "- 1".
    """
    one = np.float32(1)
    joining = factor * (m + alpha) / (total + smoothing)
    staying = factor * (m - one + alpha) / (total - one + smoothing) if m else np.float32(0)
    return joining, staying


@jitable
def _move(
    n: Array, word: int, beta: np.float32, joining: Array, old: int, target: np.float32
) -> int:
    """The topic, `old` aside, at which the running sum of equation 3 passes `target`."""
    new = 0
    for k in range(len(joining)):
        target -= (n[word, k] + beta) * joining[k] if k != old else np.float32(0)
        new += int(target >= 0)
    return new if new < len(joining) else old  # Rounding can leave the sum just short.


@long_kernel
def uniform(state: np.uint64) -> tuple[np.uint64, np.float32]:
    """The next state of a SplitMix64 generator, and a number in [0, 1)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, np.float32(np.int32(bits >> np.uint64(40))) * np.float32(2.0**-24)
