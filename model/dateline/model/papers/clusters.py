"""Sood and Kaur's "Personalized Collaborative News Recommendation", step by step.

Step and equation numbers are that paper's. A reader's scores are an array over the K categories:
1 to 10 where subscribed, and 0 where not.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dateline.model.compiled import Array, jitable, kernel, long_kernel
from dateline.model.top_k import top_k

# Step 0: readers are clustered once there are this many for each cluster, the paper's 3C.
CLUSTERING_THRESHOLD = 3
MIN_SCORE, MAX_SCORE = 1, 10
VISIT_GAP = 30 * 60.0  # seconds
_MAX_ROUNDS = 100


def kmeans(
    scores: Array, count: int, seed: int = 0, seeds: Sequence[int] | Array | None = None
) -> Array:
    """Step 0. float64[C, K]: the centroids of readers' scores [N, K], by Lloyd's algorithm.

    It starts from the rows `seeds`, or else from a k-means++ choice. No cluster is empty, so there
    are fewer than `count` if fewer readers than that differ.
    """
    scores = np.ascontiguousarray(scores, np.float64)
    if not len(scores):
        return scores
    rows = _spread_seeds(scores, count, seed) if seeds is None else np.asarray(seeds)
    return _lloyd(scores, scores[rows])


def quotas(scores: Array, size: int) -> Array:
    """Step II, equation 1. int[K]: how many articles of each category go in a feed of `size`."""
    scores = np.asarray(scores, np.int64)
    return np.asarray(-(-size * scores // max(scores.sum(), 1)))


def distances(scores: Array, centroids: Array) -> Array:
    """Step III, equation 2. float64[C]: how far a reader's scores are from each centroid."""
    return np.asarray(np.linalg.norm(np.asarray(centroids, np.float64) - scores, axis=1))


def assign(scores: Array, centroids: Array) -> int:
    """Step III. The nearest cluster, or -1 while there are none."""
    return int(distances(scores, centroids).argmin()) if len(centroids) else -1


def recommend(
    categories: Array, feedback: Array, quotas: Array, listings: Array, rows: Array
) -> Array:
    """Step IV. The indices in `rows` of the articles to show, category by category.

    Each category fills its quota by the effective `feedback` [N] of the reader's cluster, with ties
    to the newest. With no feedback that is latest-first, which is how the paper serves before it
    has clusters. `categories` [N] index `quotas` [K]; an article whose category is -1 is left out.
    """
    order = np.argsort(categories.astype(np.int16), kind="stable")  # a radix sort, in 16 bits
    bounds = np.searchsorted(categories[order], np.arange(len(quotas) + 1))
    chosen = [np.empty(0, np.int64)]
    for (start, stop), quota in zip(pairwise(bounds), quotas, strict=True):
        own = order[start:stop]
        chosen.append(own[top_k(feedback[own], quota, listings, rows[own])])
    return np.concatenate(chosen)


def shift(scores: Array, net_votes: Array) -> Array:
    """Step V. int[K]: a reader's scores after a visit whose votes sum to `net_votes` [K]."""
    shifted = np.array(scores, np.int64)
    _shift(shifted, np.asarray(net_votes, np.int64))
    return shifted


def visits(times: Array) -> Array:
    """int[E]: the visit of each event, from 0, given their times in seconds, ascending."""
    return np.cumsum(np.diff(times, prepend=times[:1]) >= VISIT_GAP)


def after_votes(
    scores: Array, visit_of_vote: Array, category_of_vote: Array, votes: Array
) -> Array:
    """Steps V and VI. int[K]: a reader's scores after each of their visits in turn.

    The `votes` [V] of ±1 may come in any order. One whose category is -1 moves nothing.
    """
    order = np.argsort(visit_of_vote)
    columns = (
        np.asarray(each, np.int64)[order] for each in (visit_of_vote, category_of_vote, votes)
    )
    return _replay(np.array(scores, np.int64), *columns)


def implied_scores(read_counts: Array) -> Array:
    """int[K]: scores for a reader who gave none. The category they read most gets 10."""
    counts = np.asarray(read_counts, np.float64)
    return np.asarray(np.ceil(MAX_SCORE * counts / (counts.max(initial=0) or 1)), np.int64)


def _spread_seeds(scores: Array, count: int, seed: int) -> Array:
    """k-means++: each next seed is drawn in proportion to its squared distance from the others."""
    random = np.random.default_rng(seed)
    rows = [int(random.integers(len(scores)))]
    nearest = np.full(len(scores), np.inf)
    while len(rows) < count:
        nearest = np.minimum(nearest, distances(scores[rows[-1]], scores) ** 2)
        if not nearest.any():
            break
        rows.append(random.choice(len(scores), p=nearest / nearest.sum()))
    return np.array(rows)


@long_kernel
def _lloyd(scores: Array, centroids: Array) -> Array:
    readers, categories = scores.shape
    clusters = np.full(readers, -1)
    gaps = np.empty(readers)
    sizes = np.zeros(len(centroids), np.int64)
    for _ in range(_MAX_ROUNDS):
        moved = False
        sums = np.zeros_like(centroids)
        sizes[:] = 0
        for reader in range(readers):
            best, gaps[reader] = _nearest(scores[reader], centroids)
            moved |= best != clusters[reader]
            clusters[reader] = best
            sizes[best] += 1
            for k in range(categories):
                sums[best, k] += scores[reader, k]
        for cluster in range(len(centroids)):
            worst = gaps.argmax() if not sizes[cluster] else -1
            if sizes[cluster]:
                for k in range(categories):
                    centroids[cluster, k] = sums[cluster, k] / sizes[cluster]
            elif gaps[worst] > 1e-9:  # An empty cluster restarts at the worst-served reader.
                for k in range(categories):
                    centroids[cluster, k] = scores[worst, k]
                gaps[worst] = 0
                moved = True
        if not moved:
            break
    return np.asarray(centroids[np.flatnonzero(sizes)])


@jitable
def _nearest(scores: Array, centroids: Array) -> tuple[int, float]:
    best, least = 0, np.inf
    for cluster in range(len(centroids)):
        squares = 0.0
        for k in range(len(scores)):
            squares += (scores[k] - centroids[cluster, k]) ** 2
        if squares < least:
            best, least = cluster, squares
    return best, least


@kernel
def _shift(scores: Array, net_votes: Array) -> None:
    subscribed = np.flatnonzero(scores)
    if not len(subscribed):
        return
    updated = scores[subscribed] + net_votes[subscribed]
    updated -= max(updated.max() - MAX_SCORE, 0)
    updated += max(MIN_SCORE - updated.min(), 0)
    # When scores span more than the scale, the second shift undoes the first.
    for i in range(len(subscribed)):
        scores[subscribed[i]] = min(updated[i], MAX_SCORE)


@kernel
def _replay(scores: Array, visits: Array, categories: Array, votes: Array) -> Array:
    net_votes = np.zeros_like(scores)
    for i in range(len(votes)):
        if 0 <= categories[i] < len(scores):
            net_votes[categories[i]] += votes[i]
        if i + 1 == len(votes) or visits[i + 1] != visits[i]:
            _shift(scores, net_votes)
            net_votes[:] = 0
    return scores
