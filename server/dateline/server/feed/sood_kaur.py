"""Sood and Kaur's strategy, as published: quotas by category, filled by the cluster's feedback."""

import numpy as np

from dateline.model.articles import NAMES
from dateline.model.compiled import Array
from dateline.model.papers import clusters
from dateline.server.feed.ask import Ask, Page, top
from dateline.v1.feed_service_pb2 import (
    REASON_CODE_CATEGORY,
    REASON_CODE_FRESH,
    REASON_CODE_LIKED_BY_SIMILAR_READERS,
)


def subscriptions(ask: Ask) -> dict[str, int]:
    """The categories that get quotas, with their scores; none if the catalog counts as one."""
    if ask.given is not None or len(ask.catalog.names["category"]) == 1:
        return {}
    return {name: score for name, score in sorted(ask.past.scores.items()) if score}


def by_cluster(ask: Ask, size: int) -> Page:
    rows, feedback = ask.rows_in_scope(), ask.state.feedback
    votes = np.append(feedback.votes(feedback.cluster_of(ask.past, ask.catalog)), 0)
    effective = votes.take(ask.numbers(rows), mode="clip").astype(np.float32)
    names = ask.catalog.names["category"]
    if not (subscribed := subscriptions(ask)):
        codes = np.where(effective > 0, REASON_CODE_LIKED_BY_SIMILAR_READERS, REASON_CODE_FRESH)
        return top(ask, rows, effective, codes, size)

    listings = ask.view.articles.listings
    found = listings["category"][rows]
    index = np.full(max(ask.view.articles.sizes[NAMES], *names.values()) + 1, -1)
    for k, name in enumerate(subscribed):
        index[names.get(name, 0)] = k
    categories = index[found]
    supply = np.bincount(categories + 1, minlength=len(subscribed) + 1)[1:]
    quotas = _quotas(np.array(list(subscribed.values())), supply, size)
    chosen = clusters.recommend(categories, effective, listings["publish_time"][rows], quotas)
    scores = effective[chosen]
    codes = np.where(scores > 0, REASON_CODE_LIKED_BY_SIMILAR_READERS, REASON_CODE_CATEGORY)
    return Page(rows[chosen], scores, codes.astype(np.int32), bool(supply.sum() > len(chosen)))


def _quotas(scores: Array, supply: Array, size: int) -> Array:
    """Equation 1, and again for the slots of any category that has too few articles in scope."""
    quotas: Array = np.minimum(clusters.quotas(scores, size), supply)
    while (left := size - quotas.sum()) > 0 and (has_more := supply > quotas).any():
        quotas = np.minimum(quotas + clusters.quotas(scores * has_more, left), supply)
    return quotas
