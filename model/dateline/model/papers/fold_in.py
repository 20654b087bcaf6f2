"""Equation 3 of Yoon et al. (2015) for new articles, which leave the model as it is (section 4.2).

Such articles are independent, so many are sampled side by side, one in each lane of the processor's
vector instructions. All lanes share one stream of random numbers. An article's result is therefore
the same in any company, and the luck of the draw is less likely to decide between two articles.
"""

import numpy as np

from dateline.model.compiled import Array, jitable, long_kernel
from dateline.model.papers.gibbs import uniform

_LANES = 32


@long_kernel
def fold_in(
    likelihoods: Array,
    offsets: Array,
    rows: Array,
    counts: Array,
    alpha: float,
    sweeps: int,
    random: Array,
) -> Array:
    """float32[N, T]: how many words of each article are drawn into each topic.

    `likelihoods` [V, T] is P(w|z) p(l|z). A word whose row is -1 is unknown, and is skipped.
    """
    articles, topics = len(offsets) - 1, likelihoods.shape[1]
    lengths = np.zeros(articles, np.int64)
    for d in range(articles):
        for i in range(offsets[d], offsets[d + 1]):
            lengths[d] += counts[i] * (rows[i] >= 0)
    order = np.argsort(lengths)  # A batch takes as long as its longest article.

    result = np.empty((articles, topics), np.float32)
    for first in range(0, articles, _LANES):
        batch = order[first : first + _LANES]
        tokens = np.zeros((lengths[batch[-1]], topics, _LANES), np.float32)
        for lane, d in enumerate(batch):
            token = 0
            for i in range(offsets[d], offsets[d + 1]):
                word = np.uint32(rows[i])
                for _ in range(counts[i] * (rows[i] >= 0)):
                    for k in range(topics):
                        tokens[token, k, lane] = likelihoods[word, k]
                    token += 1
        m = _sample(tokens, np.float32(alpha), sweeps, random[0])
        for lane, d in enumerate(batch):
            for k in range(topics):
                result[d, k] = m[k, lane]
    return result


@jitable
def _sample(tokens: Array, alpha: np.float32, sweeps: int, seed: np.uint64) -> Array:
    """float32[T, lanes]: m after the last sweep, given likelihoods [tokens, T, lanes].

    In the first sweep, a token is placed in the light of those before it. The zeros past the end of
    an article are drawn into topic T, which is none.
    """
    length, topics, lanes = tokens.shape
    m = np.zeros((topics, lanes), np.float32)
    z = np.full((length, lanes), topics, np.int32)
    running = np.empty((topics, lanes), np.float32)
    total = np.empty(lanes, np.float32)
    for sweep in range(sweeps):
        # Each sweep has its own stream, or the length of a batch would shift the next one's.
        state = seed + (np.uint64(sweep) << np.uint64(48))
        for i in range(length):
            state, draw = uniform(state)
            for lane in range(lanes):
                total[lane] = 0
            for k in range(topics):
                for lane in range(lanes):
                    m[k, lane] -= np.float32(z[i, lane] == np.int32(k))
                    total[lane] += tokens[i, k, lane] * (m[k, lane] + alpha)
                    running[k, lane] = total[lane]
            for lane in range(lanes):
                z[i, lane] = 0
            for k in range(topics):
                for lane in range(lanes):
                    z[i, lane] += np.int32(running[k, lane] <= draw * total[lane])
            for k in range(topics):
                for lane in range(lanes):
                    m[k, lane] += np.float32(z[i, lane] == np.int32(k))
    return m
