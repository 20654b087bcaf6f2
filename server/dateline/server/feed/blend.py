"""The default strategy: the ranking pipeline, under the learned weights."""

import numpy as np

from dateline.model.ranking import pipeline, retrieve
from dateline.model.ranking.attributes import CATEGORY, value_id
from dateline.model.ranking.eligibility import NO_NUMBERS
from dateline.model.ranking.pipeline import Ranking
from dateline.model.ranking.query import CATEGORY_SCORE, Feedback, Query
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.selection import FOLLOWED
from dateline.model.ranking.switches import is_off
from dateline.model.stats.ballots import EVERYONE
from dateline.server.feed import promotions
from dateline.server.feed.page import Page
from dateline.server.feed.query import FeedQuery

_NO_FEEDBACK = Feedback()
# Retrieval takes the articles in these fields, so each goes with its group of signals.
_FIELDS = {
    Reason.LIKED_BY_SIMILAR_READERS: "cluster_favourites",
    Reason.EDITORS_PICK: "promotions",
    Reason.FOLLOWED: "followed",
}
_LATEST_FOLLOWED = 256  # among which retrieval finds the best


def rank(query: FeedQuery, size: int) -> Page:
    asked = pipeline_query(query, size)
    if query.given is not None:
        asked = asked._replace(retrieve=0, given=query.rows_in_scope(), diversify=False)
    return page_of(query, asked)


def pipeline_query(query: FeedQuery, size: int) -> Query:
    """What the pipeline is asked for a page of the ordinary feed."""
    pool = query.pool if query.scope.required else None
    return Query(
        scope=query.scope,
        fix=query.fix,
        history=query.history.recent,
        feedback=_without(query.off, _feedback(query)) if query.off else _feedback(query),
        weights=query.state.weights,
        crowd_size=query.state.settings.crowd_size,
        size=size,
        retrieve=retrieve.count_for(size) if pool is None or len(pool) else 0,
        pool=NO_NUMBERS if pool is None else pool,
        told=query.told,
        served=query.served,
        is_first_page=query.is_first_page,
        includes_read=query.includes_read,
        off=query.off,
    )


def run(query: FeedQuery, asked: Query) -> Ranking:
    index = query.view.scan.index_without(asked.off)
    return pipeline.rank(query.view.articles, index, query.stats, asked)


def page_of(query: FeedQuery, asked: Query) -> Page:
    ranking = run(query, asked)
    candidates, chosen = ranking.candidates, ranking.page
    page = Page(
        rows=candidates[chosen],
        scores=ranking.scores[chosen],
        reasons=ranking.reasons,
        more=len(candidates) > asked.size,
        like=ranking.like,
        words=ranking.words,
    )
    if len(chosen) < asked.size:
        more = 0 < asked.retrieve <= len(candidates)
        page = page._replace(more=more, passed_over=query.numbers(candidates))
    if query.explains:
        values = ranking.values[:, chosen].T
        page = page._replace(values=values, shares=values * ranking.weights)
    return page


def _feedback(query: FeedQuery) -> Feedback:
    feedback, state, votes = _NO_FEEDBACK, query.state, query.state.votes
    if votes.ballots.voters:
        cluster = votes.cluster_of(query.history, query.catalog)
        feedback = Feedback(
            votes=votes.ballots.tally(EVERYONE),
            cluster_votes=votes.ballots.tally(cluster),
            cluster_favourites=votes.favourites(cluster),
        )
    if scores := query.history.scores:
        scored = [(value_id(CATEGORY, name), score / 10) for name, score in scores.items()]
        feedback = feedback._replace(category_scores=np.array(scored, CATEGORY_SCORE))
    if state.promotions and query.given is None:
        feedback = feedback._replace(promotions=promotions.boosts(query))
    if query.reader.row.profile and query.reader.profile.follows:
        feedback = feedback._replace(followed=query.matching(FOLLOWED, _LATEST_FOLLOWED)[0])
    if len(query.history.updated):
        feedback = feedback._replace(updated=query.history.updated)
    return feedback


def _without(off: int, feedback: Feedback) -> Feedback:
    fields = [field for group, field in _FIELDS.items() if is_off(off, group)]
    return feedback._replace(**{field: getattr(_NO_FEEDBACK, field) for field in fields})
