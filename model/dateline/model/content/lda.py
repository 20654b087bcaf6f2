"""Latent Dirichlet allocation (Yoon et al., section 5): gensim's training, compiled inference."""

import math

import numpy as np

from dateline.model.compiled import Array, jitable, long_kernel

# gensim's defaults for the same loop: a bound on rounds, and the mean change at which it stops.
_ROUNDS = 50
_TOLERANCE = 0.001
# With gensim's chunks of 2,000 a small catalog gets one update a pass, and with the paper's prior
# of 0.01 a word is stuck in the first topic that takes it.
_CHUNK = 256
_ETA = 0.1
# Each chunk rewrites every cell of the V × K model, and that is most of the work. Training makes as
# many passes as fit in this many cells, and always one.
_CELL_BUDGET = 90_000_000
_MAX_PASSES = 10


def train(offsets: Array, rows: Array, counts: Array, words: int, alpha: Array, seed: int) -> Array:
    """float32[V, K]: exp E[log beta], by online variational Bayes (Hoffman et al., 2010).

    `rows` holds each entry's place among the `words` of the vocabulary, or -1.
    """
    # Importing gensim takes a second and much memory, which a process that only serves is spared.
    from gensim.models import LdaModel
    from gensim.utils import FakeDict

    class Model(LdaModel):  # type: ignore[misc]
        """gensim's model with its E step, a Python loop over documents, compiled."""

        def inference(self, chunk: list[int], collect_sstats: bool = False) -> tuple[Array, Array]:
            beta = np.ascontiguousarray(self.expElogbeta.T)
            expected = np.zeros_like(beta)
            gamma = infer(beta, alpha, offsets, rows, counts, np.array(chunk), expected)
            return gamma, np.ascontiguousarray(expected.T)

    # Shuffled, because an online method forgets the start of a catalog sorted by date or section.
    documents = np.random.default_rng(seed).permutation(len(offsets) - 1).tolist()
    chunks = math.ceil(len(documents) / _CHUNK)
    model = Model(
        documents,
        num_topics=len(alpha),
        id2word=FakeDict(words),
        alpha=alpha,
        eta=_ETA,
        # Even chunks: a last one of a few documents would count as much as a full one.
        chunksize=math.ceil(len(documents) / chunks),
        passes=min(max(_CELL_BUDGET // (chunks * words * len(alpha)), 1), _MAX_PASSES),
        eval_every=None,
        random_state=seed,
    )
    return np.ascontiguousarray(model.expElogbeta.T, np.float32)


@long_kernel
def infer(
    beta: Array,
    alpha: Array,
    offsets: Array,
    rows: Array,
    counts: Array,
    documents: Array,
    expected: Array,
) -> Array:
    """float32[len(documents), K]: the Dirichlet parameters of each document's topics.

    Adds each word's expected count in each topic to `expected` [V, K], unless that is empty. Every
    document starts from even proportions, where gensim's start at random.
    """
    topics = len(alpha)
    gammas = np.empty((len(documents), topics), np.float32)
    weights = np.empty(topics, np.float32)
    gathered = np.empty(topics, np.float32)
    for d in range(len(documents)):
        entries = range(offsets[documents[d]], offsets[documents[d] + 1])
        gamma = gammas[d]
        gamma[:] = 1
        for _ in range(_ROUNDS):
            _exp_digamma(gamma, weights)
            gathered[:] = 0
            for i in entries:
                if rows[i] >= 0:
                    word = beta[rows[i]]
                    scale = np.float32(counts[i]) / _dot(word, weights)
                    for k in range(topics):
                        gathered[k] += scale * word[k]
            change = 0.0
            for k in range(topics):
                updated = alpha[k] + weights[k] * gathered[k]
                change += abs(updated - gamma[k])
                gamma[k] = updated
            if change < _TOLERANCE * topics:
                break
        if len(expected):
            for i in entries:
                if rows[i] >= 0:
                    word, total = beta[rows[i]], expected[rows[i]]
                    scale = np.float32(counts[i]) / _dot(word, weights)
                    for k in range(topics):
                        total[k] += scale * word[k] * weights[k]
    return gammas


@jitable
def _dot(word: Array, weights: Array) -> np.float32:
    total = np.float32(1e-30)  # Never zero, since it is a divisor.
    for k in range(len(weights)):
        total += word[k] * weights[k]
    return total


@jitable
def _exp_digamma(gamma: Array, weights: Array) -> None:
    """Set `weights` to exp E[log theta], scaled so that the largest is 1."""
    largest = gamma.max()
    top = _digamma(largest)
    # Near zero, digamma(x) is about -1/x. Most topics soon lie so far below the top that they can
    # be skipped, which also keeps subnormal numbers, a hundred times slower, out of the sums.
    negligible = 1 / (35 + 1 / largest)
    for k in range(len(gamma)):
        weights[k] = math.exp(_digamma(gamma[k]) - top) if gamma[k] > negligible else 0


@jitable
def _digamma(x: float) -> float:
    """Four steps of the recurrence, then the asymptotic series: good to 1e-6."""
    steps = (2 * x + 1) / (x * (x + 1.0)) + (2 * x + 5) / ((x + 2.0) * (x + 3.0))
    inverse = 1 / (x + 4.0)
    square = inverse * inverse
    return math.log(x + 4.0) - inverse / 2 - square * (1 / 12 - square / 120) - steps
