"""Measures of rankings and of topics."""

import math
from collections.abc import Collection, Hashable, Sequence

import numpy as np

from dateline.model.compiled import Array

_RESAMPLES = 2_000


def ndcg(ranked: Sequence[Hashable], relevant: Collection[Hashable], k: int) -> float:
    """Normalised discounted cumulative gain of the first k, from 0 to 1; 0 if none is relevant.

    An article that is listed twice counts only where it first stands.
    """
    unseen = set(relevant)
    ideal = sum(1 / math.log2(rank + 2) for rank in range(min(k, len(unseen))))
    gain = 0.0
    for rank, article in enumerate(ranked[:k]):
        if article in unseen:
            unseen.remove(article)
            gain += 1 / math.log2(rank + 2)
    return gain / ideal if ideal else 0.0


def hit(ranked: Sequence[Hashable], relevant: Collection[Hashable], k: int) -> float:
    """1 if any of the first k is relevant, else 0."""
    return float(any(article in relevant for article in ranked[:k]))


def mean_kl(distributions: Array) -> float:
    """Yoon et al., section 6.2: the mean KL divergence, in nats, over ordered pairs of topics.

    Each row of `distributions` [T, V] is scaled to sum to 1. A word that one topic lacks counts as
    having a probability of 1e-12 there, which keeps the mean finite.
    """
    topics = len(distributions)
    if topics < 2:
        return 0.0
    rows = np.asarray(distributions, np.float64)
    rows = rows / np.maximum(rows.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    logs = np.log(np.maximum(rows, 1e-12))
    total = topics * (rows * logs).sum() - rows.sum(axis=0) @ logs.sum(axis=0)
    return max(float(total), 0.0) / (topics * (topics - 1))


def interval(
    values: Sequence[float] | Array, groups: Sequence[Hashable] | Array, seed: int = 0
) -> tuple[float, float, float]:
    """The mean of `values` and its 95% bootstrap interval; all 0 if there are no values.

    Whole groups are resampled, because the values of one reader are not independent.
    """
    if not len(values):
        return 0.0, 0.0, 0.0
    numbers: dict[Hashable, int] = {}
    members = [numbers.setdefault(group, len(numbers)) for group in groups]
    sums, sizes = np.bincount(members, values), np.bincount(members)
    random = np.random.default_rng(seed)
    draws = (random.integers(len(sums), size=len(sums)) for _ in range(_RESAMPLES))
    means = [sums[draw].sum() / sizes[draw].sum() for draw in draws]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(sums.sum() / sizes.sum()), float(low), float(high)
