"""The biggest stories, and the full coverage of one."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.ranking import stories
from dateline.model.ranking.eligibility import Scope, eligible_rows
from dateline.model.ranking.reasons import Reason
from dateline.model.stats import counters
from dateline.server.errors import not_found
from dateline.server.feed import plain
from dateline.server.feed.page import Page, one_a_story, top
from dateline.server.feed.query import FeedQuery
from dateline.server.store import enrichments
from dateline.server.store.articles import story_number

# Among the articles of one story, static scores choose. They must not decide between stories.
_WITHIN_A_STORY = 1e-9


def biggest(query: FeedQuery, size: int) -> Page:
    """A story's importance is the same for everyone, whichever of its articles they may get."""
    live, rows = _live_rows(query), query.rows_in_scope()
    reads = counters.recent_reads(query.state.stats.counts, query.numbers(live), query.now)
    importance = np.zeros(query.view.articles.size)
    importance[live] = stories.importance(query.view.articles, live, reads, query.now)
    scores = importance[rows] + _WITHIN_A_STORY * query.static_scores(rows)
    best, more = one_a_story(query, rows, scores, size)
    reasons = np.full(len(best), Reason.TOP_STORY, np.int32)
    return Page(rows[best], scores[best].astype(np.float32), reasons, more)


def find(query: FeedQuery, story_id: str) -> Array:
    """The rows of a story's live articles, by its id or by one that it had before a merge."""
    if (story := story_number(story_id)) is not None:
        live = _live_rows(query)
        own = query.view.articles.listings["story"][live]
        for each in enrichments.merged_into(query.state.database, story):
            if len(rows := live[own == each]):
                return np.asarray(rows)
    message = "story_id names no story with articles that are recent enough. Send an article's."
    raise not_found("STORY_NOT_FOUND", message)


def coverage(story: Array, query: FeedQuery, size: int) -> Page:
    """The rows of a story that are in scope, newest first."""
    rows = story[np.isin(story, query.rows_in_scope())]
    return top(query, rows, -plain.age_hours(query, rows), Reason.SAME_STORY, size)


def _live_rows(query: FeedQuery) -> Array:
    return eligible_rows(Scope(query.now, query.state.max_age), query.view.articles)
