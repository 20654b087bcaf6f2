"""What every strategy gives back."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.ranking import signals, stories
from dateline.model.ranking.eligibility import NO_NUMBERS
from dateline.model.ranking.likeness import WORDS
from dateline.model.top_k import top_k
from dateline.server.feed.query import FeedQuery

_ARTICLES_A_STORY = 8  # a first guess
_NO_SIGNALS = np.empty((0, signals.COUNT), np.float32)


class Page(NamedTuple):
    rows: Array  # int32, in the order to show them
    scores: Array  # float32
    reasons: Array  # int32: each one's Reason
    more: bool  # whether the scope holds others
    passed_over: Array = NO_NUMBERS  # the numbers of articles that a short page had no use for
    # These have a row for each article, or none at all.
    like: Array = NO_NUMBERS  # this and the next are as in `explain.Explanations`
    words: Array = np.empty((0, WORDS), np.int8)
    values: Array = _NO_SIGNALS  # of the blend's signals, if the query explains
    shares: Array = _NO_SIGNALS  # those times their weights
    distances: Array = np.empty(0, np.float32)  # in metres, for local news

    def first(self, count: int) -> "Page":
        """The start of this page. The rest is left for the next."""
        return self._replace(
            rows=self.rows[:count],
            scores=self.scores[:count],
            reasons=self.reasons[:count],
            more=True,
            like=self.like[:count],
            words=self.words[:count],
            values=self.values[:count],
            shares=self.shares[:count],
            distances=self.distances[:count],
        )

    def then(self, rest: "Page") -> "Page":
        """This page, filled up with another."""
        return rest._replace(
            rows=np.concatenate([self.rows, rest.rows]),
            scores=np.concatenate([self.scores, rest.scores]),
            reasons=np.concatenate([self.reasons, rest.reasons]),
            like=np.concatenate([self.like, rest.like]),
            words=np.concatenate([self.words, rest.words]),
            values=np.concatenate([self.values, rest.values]),
            shares=np.concatenate([self.shares, rest.shares]),
            distances=np.concatenate([self.distances, rest.distances]),
        )


def best_first(query: FeedQuery, rows: Array, scores: Array, size: int) -> Array:
    """The indices of the `size` best scores; of equals, the newest article's comes first."""
    return top_k(np.asarray(scores, np.float64), size, query.view.articles.listings, rows)


def top(query: FeedQuery, rows: Array, scores: Array, reasons: Array | int, size: int) -> Page:
    """A page by score alone."""
    best = best_first(query, rows, scores, size)
    reasons = np.broadcast_to(reasons, rows.shape)[best].astype(np.int32)
    return Page(rows[best], scores[best].astype(np.float32), reasons, more=len(rows) > size)


def one_a_story(query: FeedQuery, rows: Array, scores: Array, size: int) -> tuple[Array, bool]:
    """The indices of the best of the `size` best stories that are news to the reader, in order.

    Also whether there are more.
    """
    tried = _ARTICLES_A_STORY * size
    while True:
        best = best_first(query, rows, scores, tried)
        leads = stories.leads(query.view.articles, query.history.recent, query.served, rows[best])
        if len(leads) > size or tried >= len(rows):
            return best[leads[:size]], len(leads) > size
        tried *= _ARTICLES_A_STORY
