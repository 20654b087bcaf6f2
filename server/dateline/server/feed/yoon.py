"""Yoon et al.'s three strategies, as published."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content import text, topics
from dateline.model.papers import stpm
from dateline.model.ranking.reasons import Reason
from dateline.server.feed.page import Page, best_first, top
from dateline.server.feed.query import FeedQuery
from dateline.server.state import places
from dateline.server.store import articles

# Each scores only so many of the newest articles in scope. STPM samples every word of each.
STPM_CANDIDATES = 500
LDA_CANDIDATES = 5000


def by_lda(query: FeedQuery, size: int) -> Page:
    rows = newest(query, LDA_CANDIDATES, size)
    return top(query, rows, _lda_scores(query, rows), _general_reason(query), size)


def by_stpm(query: FeedQuery, size: int) -> Page:
    rows = newest(query, STPM_CANDIDATES, size)
    _, scores = _stpm_scores(query, rows)
    return top(query, rows, scores, Reason.INTERESTS if scores.any() else Reason.FRESH, size)


def by_stpm_and_lda(query: FeedQuery, size: int) -> Page:
    rows = newest(query, STPM_CANDIDATES, size)
    gamma, spatial = _stpm_scores(query, rows)
    scores = stpm.combine(gamma, spatial, _lda_scores(query, rows))
    return top(query, rows, scores, _general_reason(query), size)


def newest(query: FeedQuery, most: int, size: int) -> Array:
    """The rows that are scored for a page of `size`."""
    rows, count = query.rows_in_scope(), max(most, size + 1)
    if query.given is not None or len(rows) <= count:
        return rows
    best, _ = best_first(query, rows, query.view.articles.listings["publish_time"][rows], count)
    return np.asarray(rows[best])


def _general_reason(query: FeedQuery) -> int:
    return Reason.INTERESTS if len(query.history.recent.reads) else Reason.FRESH


def _lda_scores(query: FeedQuery, rows: Array) -> Array:
    """Equations 4, 5 and 1. With no reads every score is 0, which leaves the newest first."""
    read = query.view.rows(query.history.recent.reads["article"])
    if not len(read):
        return np.zeros(len(rows), np.float32)
    proportions = query.view.table.embeddings.proportions
    profile = topics.profile(proportions[read].astype(np.float32))
    return topics.cosine(profile, proportions[rows].astype(np.float32))


def _stpm_scores(query: FeedQuery, rows: Array) -> tuple[Array, Array]:
    """Gamma, and equation 1 at the reader's fix; both 0 for a reader with no model."""
    database = query.state.database
    if (model := places.load(database, query.reader.number)) is None:
        return np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32)
    corpus = text.corpus(articles.bags(database, query.numbers(rows).tolist(), labelled=False))
    scores = stpm.scores(model.stpm, corpus, *query.fix, query.state.settings.seed)
    return stpm.gamma(model.stpm, corpus), scores
