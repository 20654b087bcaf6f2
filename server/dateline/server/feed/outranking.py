"""What an article that a feed may hold has lost its slot to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.ranking import stories
from dateline.model.ranking.eligibility import NO_NUMBERS
from dateline.model.ranking.signals import SIGNALS
from dateline.server.feed import blend, plain, sood_kaur, yoon
from dateline.server.feed.findings import Asked, Finding, filtered, outranked
from dateline.server.feed.page import Page
from dateline.server.feed.plan import Plan
from dateline.server.feed.query import FeedQuery
from dateline.server.store import articles
from dateline.v1 import admin_service_pb2 as pb

_SCORE_ONLY_THE_NEWEST: dict[object, int] = {
    yoon.by_lda: yoon.LDA_CANDIDATES,
    yoon.by_stpm: yoon.STPM_CANDIDATES,
    yoon.by_stpm_and_lda: yoon.STPM_CANDIDATES,
}
_WINNERS: dict[object, str] = {
    plain.latest: "are newer",
    plain.most_read: "were read more of late",
    sood_kaur.by_cluster: "are better liked by readers like this one",
    yoon.by_lda: "are closer to the reader's topics",
    yoon.by_stpm: "are closer to the reader's topics at this place",
    yoon.by_stpm_and_lda: "are closer to the reader's topics, here and in general",
}


class Round(NamedTuple):
    """One call of the strategy. A page takes several if it falls short, or is for several fixes."""

    query: FeedQuery
    size: int
    page: Page


def find(plan: Plan, page: Page, rounds: Sequence[Round], asked: Asked) -> Finding:
    if asked.row in page.rows:
        return outranked(pb.CAUSE_UNSPECIFIED, "The page ends before it, so as not to pass 4 MiB.")
    if not rounds:
        return outranked(pb.CAUSE_PINS, "Pinned articles fill the page.")
    if not (lost := next((each for each in rounds if each.query.admits(asked.rows).all()), None)):
        read = ", ".join(sorted(plan.preferred))
        message = f"Its language is {asked.language}, and the reader has read only {read}."
        return filtered(pb.CAUSE_LANGUAGE_NOT_READ, message)
    if not plan.strategy.has_signals:
        return _in_plain_order(plan, lost, asked)
    if lost.query.given is not None:
        return outranked(pb.CAUSE_LOW_SCORE, "The articles on the page score higher.")
    return _in_blend(lost, np.concatenate([plan.served, lost.query.numbers(page.rows)]), asked)


def _in_plain_order(plan: Plan, lost: Round, asked: Asked) -> Finding:
    """Under the strategies that go by one score."""
    query, rank, scores, rivals = lost.query, plan.strategy.rank, lost.page.scores, "on the page"
    most = _SCORE_ONLY_THE_NEWEST.get(rank)
    if most and asked.row not in yoon.newest(query, most, lost.size):
        message = f"This strategy scores only the newest {most:,} articles, and it is older."
        return outranked(pb.CAUSE_NOT_RETRIEVED, message)
    if rank is sood_kaur.by_cluster and (subscribed := sood_kaur.subscriptions(query)):
        [own] = sood_kaur.categories_among(subscribed, query, asked.rows)
        if own < 0:
            message = "This strategy needs the reader's score for its category, and there is none."
            return filtered(pb.CAUSE_CATEGORY_NOT_SCORED, message)
        scores = scores[sood_kaur.categories_among(subscribed, query, lost.page.rows) == own]
        rivals = "in its category's slots"
    query.among([asked.article.id])
    if rank is not plain.latest and rank(query, 1).scores[0] in scores:
        message = f"It scores the same as an article {rivals}, and a tie goes to the newer."
        return outranked(pb.CAUSE_LOW_SCORE, message)
    winners = _WINNERS.get(rank, "score higher")
    return outranked(pb.CAUSE_LOW_SCORE, f"The articles {rivals} {winners}.")


def _in_blend(lost: Round, shown: Array, asked: Asked) -> Finding:
    """`shown` are the numbers of the articles on this page and those before it."""
    query, catalog = lost.query, lost.query.view.articles
    whole = blend.pipeline_query(query, lost.size)
    alone = blend.run(query, whole._replace(pool=asked.rows))
    is_retrievable = asked.row in alone.candidates  # Old news is not, with a few exceptions.
    if not is_retrievable and (
        read := stories.displaced_by(catalog, query.told, NO_NUMBERS, asked.row)
    ):
        did = "has read" if read in query.history.read else "was shown"
        did = "disliked" if read in query.history.disliked else did
        return _same_story(query, read, pb.CAUSE_OLD_NEWS, f"which the reader {did}")
    if twin := stories.displaced_by(catalog, NO_NUMBERS, shown, asked.row):
        return _same_story(query, twin, pb.CAUSE_STORY_HAS_A_SLOT, "which is in the feed")

    ranking = blend.run(query, whole)
    own = blend.run(query, whole._replace(retrieve=0, given=asked.rows))

    def would_do(score: float) -> bool:
        better = ranking.candidates[(ranking.scores >= score) & (ranking.candidates != asked.row)]
        return len(np.unique(catalog.listings["story"][better])) < lost.size

    [score], shares = own.scores, own.values[:, 0] * own.weights
    if not would_do(score):
        message = "The articles on the page score higher."
        # Age counts against every article, so only what goes beyond the page's is a cause.
        usual = ranking.values[:, ranking.page].mean(axis=1) * ranking.weights
        handicaps = (np.minimum(usual, 0) - shares) * (ranking.weights < 0)
        if would_do(score + handicaps.max()):
            says = SIGNALS[handicaps.argmax()].says
            message = f"It scores too low because of one thing: {says[0].lower()}{says[1:]}."
        return outranked(pb.CAUSE_LOW_SCORE, message)
    if asked.row in ranking.candidates:
        message = "Its score would do, but its slot went to another article, for variety."
        return outranked(pb.CAUSE_VARIETY, message)
    message = "Its score would do, but the quick first pass over the catalog did not pick it."
    return outranked(pb.CAUSE_NOT_RETRIEVED, message)


def _same_story(query: FeedQuery, number: int, cause: pb.Cause.ValueType, which: str) -> Finding:
    other = articles.cards(query.state.database, [number])[number]
    message = f"It tells the same story as “{other.title or other.id}”, {which}."
    return Finding(pb.VERDICT_SAME_STORY, message, cause, other.id)
