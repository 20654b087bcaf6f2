"""The default strategy: the ranking pipeline, under the learned weights."""

import math

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array
from dateline.model.ranking import pipeline, retrieve
from dateline.model.ranking.attributes import CATEGORY, value_id
from dateline.model.ranking.pipeline import Ranking
from dateline.model.ranking.query import CATEGORY_SCORE, PINNED, PROMOTION, Feedback, Query
from dateline.model.stats.ballots import EVERYONE
from dateline.server.feed.page import Page
from dateline.server.feed.query import FeedQuery
from dateline.server.fixes import radius_of

_NO_FEEDBACK = Feedback()


def rank(query: FeedQuery, size: int) -> Page:
    asked = pipeline_query(query, size)
    if query.given is not None:
        asked = asked._replace(retrieve=0, given=query.rows_in_scope(), diversify=False)
    return page_of(query, asked)


def pipeline_query(query: FeedQuery, size: int) -> Query:
    """What the pipeline is asked for a page of the ordinary feed."""
    return Query(
        scope=query.scope,
        fix=query.fix,
        history=query.history.recent,
        feedback=_feedback(query),
        weights=query.state.weights,
        crowd_size=query.state.settings.crowd_size,
        size=size,
        retrieve=retrieve.count_for(size),
        served=query.served,
    )


def run(query: FeedQuery, asked: Query) -> Ranking:
    return pipeline.rank(query.view.articles, query.view.scan.index, query.stats, asked)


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
        feedback = feedback._replace(promotions=_promotions(query))
    return feedback


def _promotions(query: FeedQuery) -> Array:
    """Those that hold here and now."""
    found, fix = [], query.fix
    for number, promotion in query.state.promotions.items():
        area = promotion.area
        if promotion.end_time.ToMicroseconds() > query.now * 1e6 and (
            not promotion.HasField("area")
            or geo.distance(fix.latitude, fix.longitude, area.latitude, area.longitude)
            <= radius_of(area)
        ):
            found.append((number, PINNED if promotion.pinned else math.log(promotion.boost)))
    return np.array(found, PROMOTION)
