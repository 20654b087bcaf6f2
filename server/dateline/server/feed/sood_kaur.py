"""Sood and Kaur's strategy, as published: quotas by category, filled by the cluster's feedback."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.hashing import positions
from dateline.model.papers import clusters
from dateline.model.ranking.attributes import CATEGORY, value_id
from dateline.model.ranking.reasons import Reason
from dateline.server.feed.page import Page, top
from dateline.server.feed.query import FeedQuery


def subscriptions(query: FeedQuery) -> dict[str, int]:
    """The categories that get quotas, with their scores; none if the catalog counts as one."""
    if query.given is not None or not query.catalog.encoder.named(CATEGORY):
        return {}
    return {name: score for name, score in sorted(query.history.scores.items()) if score}


def categories_among(subscribed: dict[str, int], query: FeedQuery, rows: Array) -> Array:
    """Where each article's category stands among those subscribed to, or -1."""
    ids = np.array([value_id(CATEGORY, name) for name in subscribed], np.int64)
    return positions(ids, query.main_values(CATEGORY, rows))


def by_cluster(query: FeedQuery, size: int) -> Page:
    rows, votes = query.rows_in_scope(), query.state.votes
    of_cluster = np.append(votes.ballots.tally(votes.cluster_of(query.history, query.catalog)), 0)
    effective = of_cluster.take(query.numbers(rows), mode="clip").astype(np.float64)
    if not (subscribed := subscriptions(query)):
        reasons = np.where(effective > 0, Reason.LIKED_BY_SIMILAR_READERS, Reason.FRESH)
        return top(query, rows, effective, reasons, size)

    categories = categories_among(subscribed, query, rows)
    supply = np.bincount(categories + 1, minlength=len(subscribed) + 1)[1:]
    quotas = _quotas(np.array(list(subscribed.values())), supply, size)
    chosen = clusters.recommend(categories, effective, quotas, query.view.articles.listings, rows)
    scores = effective[chosen].astype(np.float32)
    reasons = np.where(scores > 0, Reason.LIKED_BY_SIMILAR_READERS, Reason.CATEGORY)
    more = bool(supply.sum() > len(chosen))
    return Page(rows[chosen], scores, reasons.astype(np.int32), more)


def _quotas(scores: Array, supply: Array, size: int) -> Array:
    """Equation 1, and again for the slots of any category that has too few articles in scope."""
    quotas: Array = np.minimum(clusters.quotas(scores, size), supply)
    while (left := size - quotas.sum()) > 0 and (has_more := supply > quotas).any():
        quotas = np.minimum(quotas + clusters.quotas(scores * has_more, left), supply)
    return quotas
