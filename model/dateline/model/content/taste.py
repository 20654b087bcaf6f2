"""Learning the taste space: what in an article's text says who will read it, and where.

A *group* is one reader at one place. Fisher's discriminant finds the directions, among subjects,
in which articles of one group agree. Ridge regression on single words then corrects each article
toward the others in its groups. Both are linear in the text, so an unread article has a place too.
"""

from typing import Any, NamedTuple

import numpy as np

from dateline.model.compiled import Array

_MOST_READS = 40  # a larger group counts as this many
_WORD_RIDGE = 0.4
_ROUNDS = 20


class Reads(NamedTuple):
    articles: Array  # each read's document
    groups: Array


NO_READS = Reads(np.empty(0, np.int64), np.empty(0, np.int64))


class Axes(NamedTuple):
    subjects: Array  # [S, width]
    words: Array  # [V, width]


def fit(subjects: Array, words: Any, reads: Reads, width: int) -> Axes | None:
    """Axes for `subjects` [D, S] and sparse `words` [D, V]; None if no group has two reads."""
    from scipy.sparse import csr_array  # Slow to import, and only training needs it.

    kept = np.count_nonzero(subjects, axis=1)[reads.articles] > 0
    kept &= np.bincount(reads.groups, kept)[reads.groups] > 1
    articles, groups = reads.articles[kept], reads.groups[kept]
    if not len(articles):
        return None
    members = csr_array(
        (np.ones(len(groups)), (groups, articles)), (groups.max() + 1, len(subjects))
    )
    sizes = np.maximum(members.sum(axis=1), 2)
    axes = _discriminants(subjects.astype(np.float64), members, sizes, width)
    first = subjects @ axes

    # Each article's target is the mean of the other articles in its groups.
    placed, trust = softened(first / _typical(first)), (sizes - 1) / (sizes + 9)
    per_other = trust / (sizes - 1)
    evidence = members.T @ trust
    others = members.T @ (members @ placed * per_other[:, None])
    target = (others - placed * (members.T @ per_other)[:, None]) / (evidence[:, None] + 1e-9)
    weights = evidence / (evidence + 2)
    target -= np.average(target, axis=0, weights=weights)
    root = np.sqrt(weights)[:, None]
    axes = axes @ np.linalg.lstsq(first * root, target * root, rcond=1e-6)[0]
    by_word = _ridge(words, target - subjects @ axes, weights)

    # Give rare tastes about as much room as common ones.
    both = subjects @ axes + words @ by_word
    values, turn = strongest(*np.linalg.eigh(both.T @ both), width)
    turn /= np.sqrt(values + values.max() / 20 + 1e-12)
    turn /= _typical(both @ turn)
    return Axes(subjects=axes @ turn, words=by_word @ turn)


def softened(vectors: Array) -> Array:
    """Shorter than 1, and the shorter the less an article says about taste."""
    scaled: Array = vectors / np.sqrt(1 + (vectors * vectors).sum(axis=1, keepdims=True))
    return scaled


def strongest(values: Array, axes: Array, count: int) -> tuple[Array, Array]:
    """The `count` largest positive eigenvalues and their axes, padded with zeros."""
    order = np.argsort(-values)[: min(count, int((values > 1e-9).sum()))]
    missing = count - len(order)
    return np.pad(values[order], (0, missing)), np.pad(axes[:, order], ((0, 0), (0, missing)))


def _typical(vectors: Array) -> float:
    return float(np.sqrt((vectors * vectors).sum(axis=1).mean())) or 1.0


def _discriminants(x: Array, members: Any, sizes: Array, width: int) -> Array:
    """Only pairs of different reads count, so that groups that share nothing teach nothing."""
    from scipy.linalg import eigh

    per_read = np.minimum(sizes, _MOST_READS) / sizes
    weights, per_pair = members.T @ per_read, per_read / (sizes - 1)
    x = x - np.average(x, axis=0, weights=weights)
    sums = members @ x
    shared = (sums.T * per_pair) @ sums - (x.T * (members.T @ per_pair)) @ x
    total = (x.T * weights) @ x
    ridge = (np.trace(total) / len(total) + 1e-9) * (0.5 + 1000 / members.sum())
    values, axes = eigh(shared, total + ridge * np.eye(len(total)))
    # What chance alone produces shows as negative values, of the same size.
    values, axes = strongest(values + values.min(initial=0), axes, width)
    scaled: Array = axes * np.sqrt(values * weights.sum())
    return scaled


def _ridge(words: Any, target: Array, weights: Array) -> Array:
    """Weighted ridge regression for every column of `target`, solved as one linear system."""
    from scipy.sparse.linalg import LinearOperator, cg

    right = words.T @ (target * weights[:, None])

    def left(flat: Array) -> Array:
        x = flat.reshape(right.shape)
        return np.ravel(words.T @ (words @ x * weights[:, None]) + _WORD_RIDGE * x)

    system = LinearOperator((right.size, right.size), left, dtype=np.float64)
    solution, _ = cg(system, right.ravel(), maxiter=_ROUNDS)
    return np.reshape(solution, right.shape)
