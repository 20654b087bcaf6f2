"""Yoon et al.'s three strategies, as published."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content import text, topics
from dateline.model.papers import stpm
from dateline.server.feed.ask import Ask, Page, best_first, top
from dateline.server.state import places
from dateline.server.store import articles
from dateline.v1.feed_service_pb2 import (
    REASON_CODE_FRESH,
    REASON_CODE_INTERESTS,
    REASON_CODE_READ_HERE,
)

# Each scores only so many of the newest articles in scope. STPM samples every word of each.
STPM_CANDIDATES = 500
LDA_CANDIDATES = 5000


def by_lda(ask: Ask, size: int) -> Page:
    rows = _candidates(ask, max(LDA_CANDIDATES, size + 1))
    return top(ask, rows, _lda_scores(ask, rows), _general_reason(ask), size)


def by_stpm(ask: Ask, size: int) -> Page:
    rows = _candidates(ask, max(STPM_CANDIDATES, size + 1))
    _, scores, code = _stpm_scores(ask, rows)
    return top(ask, rows, scores, code or REASON_CODE_FRESH, size)


def by_stpm_and_lda(ask: Ask, size: int) -> Page:
    rows = _candidates(ask, max(STPM_CANDIDATES, size + 1))
    gamma, spatial, code = _stpm_scores(ask, rows)
    scores = stpm.combine(gamma, spatial, _lda_scores(ask, rows))
    return top(ask, rows, scores, code or _general_reason(ask), size)


def _candidates(ask: Ask, count: int) -> Array:
    rows = ask.rows_in_scope()
    if ask.given is not None or len(rows) <= count:
        return rows
    newest: Array = rows[
        best_first(ask, rows, ask.view.articles.listings["publish_time"][rows], count)
    ]
    return newest


def _general_reason(ask: Ask) -> int:
    return REASON_CODE_INTERESTS if len(ask.past.history.reads) else REASON_CODE_FRESH


def _lda_scores(ask: Ask, rows: Array) -> Array:
    """Equations 4, 5 and 1. With no reads every score is 0, which leaves the newest first."""
    read = ask.view.rows(ask.past.history.reads["article"])
    if not len(read):
        return np.zeros(len(rows), np.float32)
    proportions = ask.view.shelf.vectors.proportions
    profile = topics.profile(proportions[read].astype(np.float32))
    return topics.cosine(profile, proportions[rows].astype(np.float32))


def _stpm_scores(ask: Ask, rows: Array) -> tuple[Array, Array, int]:
    """Gamma, equation 1 at the reader's fix, and a reason; all 0 for a reader with no model."""
    database = ask.state.database
    if (model := places.load(database, ask.reader.number)) is None:
        return np.zeros(len(rows), np.float32), np.zeros(len(rows), np.float32), 0
    corpus = text.corpus(articles.bags(database, ask.numbers(rows).tolist(), labelled=False))
    _, latitude, longitude, accuracy = ask.moment
    scores = stpm.scores(model.stpm, corpus, latitude, longitude, accuracy, ask.state.settings.seed)
    code = REASON_CODE_INTERESTS if np.isnan(latitude) else REASON_CODE_READ_HERE
    return stpm.gamma(model.stpm, corpus), scores, code
