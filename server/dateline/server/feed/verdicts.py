"""Telling an operator why an article is in a page, or the one cause of its absence.

`exclusions` finds the rule that keeps it out of the feed. If there is none, `outranking` finds what
it lost its slot to.
"""

import copy

import numpy as np

from dateline.server.errors import not_found
from dateline.server.feed import exclusions, outranking, wire
from dateline.server.feed.calls import plan_feed, recommend
from dateline.server.feed.findings import Asked, Finding
from dateline.server.feed.page import Page
from dateline.server.feed.plan import Plan, explained, fill, reply
from dateline.server.feed.query import FeedQuery
from dateline.server.state import Reader, State
from dateline.server.store import articles
from dateline.v1 import admin_service_pb2 as pb
from dateline.v1.feed_service_pb2 import Recommendation, RecommendRequest, RecommendResponse

_LATER_PAGES = 4


def explain_article(
    state: State, reader: Reader, request: pb.ExplainArticleRequest
) -> pb.ExplainArticleResponse:
    id = request.article_id
    if (number := articles.numbers_of(state.database, [id]).get(id)) is None:
        raise not_found("ARTICLE_NOT_FOUND", "article_id names no article. Publish it first.")
    plan = plan_feed(state, reader, request.feed)
    [row] = plan.query.hold(np.array([number])).tolist()
    asked = Asked(number, row, articles.cards(state.database, [number])[number])
    excluded = exclusions.find(plan.query, request.feed.filter, asked)

    page, rounds = _fill_and_watch(plan)
    plan.query.explains = request.feed.explain  # It can make a long page end early.
    served = RecommendResponse.FromString(reply(plan, page))
    if slot := _slot(served, id):
        position = len(plan.served) + slot
        finding = Finding(pb.VERDICT_SHOWN, f"It is number {slot} on the page.")
    elif excluded:
        position, finding = 0, excluded
    else:
        finding = outranking.find(plan, page, rounds, asked)
        if later := _later_slot(state, reader, request.feed, served, id):
            finding = finding._replace(
                message=f"{finding.message} It comes further down, as number "
                f"{len(plan.served) + later}."
            )
        position = later and len(plan.served) + later
    return pb.ExplainArticleResponse(
        **finding._asdict(), position=position, recommendation=_scored(plan, page, asked)
    )


def _fill_and_watch(plan: Plan) -> tuple[Page, list[outranking.Round]]:
    """The page with its signals, and all that the strategy was asked on the way."""
    rounds = []

    def rank(query: FeedQuery, size: int) -> Page:
        page = plan.strategy.rank(query, size)
        rounds.append(outranking.Round(copy.copy(query), size, page))
        return page

    plan.query.explains = True
    return fill(plan._replace(strategy=plan.strategy._replace(rank=rank))), rounds


def _slot(page: RecommendResponse, id: str) -> int:
    """From 1; 0 if the page lacks the article."""
    return next((k for k, entry in enumerate(page.recommendations, 1) if entry.article.id == id), 0)


def _later_slot(
    state: State, reader: Reader, request: RecommendRequest, page: RecommendResponse, id: str
) -> int:
    """Like `_slot`, counting on through the pages that a reader gets by scrolling."""
    request, above = copy.copy(request), 0
    for _ in range(_LATER_PAGES):
        if not page.next_page_token:
            break
        request.page_token, above = page.next_page_token, above + len(page.recommendations)
        page = RecommendResponse.FromString(recommend(state, reader, request))
        if slot := _slot(page, id):
            return above + slot
    return 0


def _scored(plan: Plan, page: Page, asked: Asked) -> Recommendation | None:
    plan.query.explains = True
    if asked.row not in page.rows:  # Then its score is that of an only candidate.
        plan.query.among([asked.article.id])
        page = plan.strategy.rank(plan.query, 1)
    scored = explained(plan, page, wire.recommendations(plan.query, page)).recommendations
    return next((entry for entry in scored if entry.article.id == asked.article.id), None)
