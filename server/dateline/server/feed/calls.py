"""The calls that return a page. Each gives its response serialised."""

from functools import partial
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.geo import NO_FIX
from dateline.model.ranking.attributes import LANGUAGE
from dateline.model.ranking.eligibility import NO_NUMBERS
from dateline.model.ranking.signals import SIGNALS
from dateline.server import replies
from dateline.server.errors import invalid, not_found
from dateline.server.feed import local, paging, plain, stories, strategies, wire
from dateline.server.feed.page import Page
from dateline.server.feed.paging import Bookmark
from dateline.server.feed.query import FeedQuery
from dateline.server.feed.strategies import Strategy
from dateline.server.fixes import fix_of
from dateline.server.state import Reader, State
from dateline.v1 import feed_service_pb2 as pb

DEFAULT_PAGE_SIZE = 20
_MOST_REFILLS = 20

Request = (
    pb.RecommendRequest
    | pb.ListSimilarArticlesRequest
    | pb.ListTrendingArticlesRequest
    | pb.ListLocalArticlesRequest
    | pb.ListTopStoriesRequest
    | pb.ListStoryArticlesRequest
)


class Plan(NamedTuple):
    """A request, understood."""

    query: FeedQuery
    strategy: Strategy
    size: int
    feed_id: str
    served: Array  # the numbers on earlier pages
    subject: bytes  # what must stay the same from page to page
    preferred: list[str]  # languages to keep to for as long as they fill the page


def recommend(state: State, reader: Reader, request: pb.RecommendRequest) -> bytes:
    plan = plan_feed(state, reader, request)
    return _reply(plan, fill(plan))


def similar(state: State, reader: Reader, request: pb.ListSimilarArticlesRequest) -> bytes:
    if not request.article_id:
        raise invalid("FIELD_REQUIRED", "article_id is empty. Send an id from a feed.")
    query = FeedQuery(state, reader, NO_FIX)
    feed_scope = query.scope
    query.among([request.article_id])
    if not len(numbers := query.numbers(query.rows_in_scope())):
        message = "article_id names no article that readers can get. Send an id from a feed."
        raise not_found("ARTICLE_NOT_FOUND", message)
    query.scope, query.given = feed_scope, None
    query.exclude_copies_of(np.concatenate([numbers, query.history.consumed]))
    strategy = Strategy("similar", partial(plain.most_like, int(numbers[0])))
    plan = _plan(query, request, strategy, "", f"similar {numbers[0]}")
    return _reply(plan, fill(plan))


def trending(state: State, reader: Reader, request: pb.ListTrendingArticlesRequest) -> bytes:
    query = FeedQuery(state, reader, fix_of(request.location))
    query.exclude_copies_of(query.history.consumed)
    plan = _plan(query, request, Strategy("nearby", plain.most_read_nearby), "", "nearby")
    return _reply(plan, fill(plan))


def local_news(state: State, reader: Reader, request: pb.ListLocalArticlesRequest) -> bytes:
    """The request's place, if it has one, must have its area."""
    query = FeedQuery(state, reader, fix_of(request.location))
    strategy = Strategy("local", partial(local.nearest_first, local.centres(query, request.place)))
    plan = _plan(query, request, strategy, "", f"local {request.place.area}")
    return _reply(plan, fill(plan))


def top_stories(state: State, reader: Reader, request: pb.ListTopStoriesRequest) -> bytes:
    plan = _plan(
        FeedQuery(state, reader, NO_FIX), request, Strategy("top", stories.biggest), "", "top"
    )
    return _reply(plan, fill(plan))


def story_articles(state: State, reader: Reader, request: pb.ListStoryArticlesRequest) -> bytes:
    if not request.story_id:
        raise invalid("FIELD_REQUIRED", "story_id is empty. Send an article's.")
    query = FeedQuery(state, reader, NO_FIX)
    query.scope = query.scope._replace(excluded=NO_NUMBERS)
    strategy = Strategy("story", partial(stories.coverage, stories.find(query, request.story_id)))
    plan = _plan(query, request, strategy, "", f"story {request.story_id}")
    return _reply(plan, fill(plan._replace(preferred=[])))


def plan_feed(state: State, reader: Reader, request: pb.RecommendRequest) -> Plan:
    strategy, experiment = strategies.chosen(state.settings, request.strategy, reader.id)
    query = FeedQuery(state, reader, fix_of(request.location) if strategy.uses_fix else NO_FIX)
    query.explains = request.explain
    what = f"{request.strategy}"
    if request.candidate_ids:
        query.among(request.candidate_ids)
        what += repr(sorted(request.candidate_ids))
    return _plan(query, request, strategy, experiment, what, reader.profile.feed_size)


def fill(plan: Plan) -> Page:
    """Rank, and rank again if the page fell short while the scope holds more."""
    query, rank, size = plan.query, plan.strategy.rank, plan.size
    in_any_language = query.scope
    if narrowed := bool(plan.preferred):
        query.only(LANGUAGE, plan.preferred)
    page = last = rank(query, size)
    for _ in range(_MOST_REFILLS):
        if len(page.rows) >= size:
            break
        if not (last.more and len(last.passed_over)):
            if not narrowed:
                break
            query.scope, narrowed = in_any_language._replace(excluded=query.scope.excluded), False
        query.follow(query.numbers(last.rows))
        query.exclude(last.passed_over)
        last = rank(query, size - len(page.rows))
        page = page.then(last)
    return page._replace(more=True) if narrowed else page


def explained(plan: Plan, page: Page, reply: bytes) -> pb.RecommendResponse:
    """The response with each signal's share. Other strategies than the blend have one signal."""
    response = pb.RecommendResponse.FromString(reply)
    for k, entry in enumerate(response.recommendations):
        if len(page.values):
            for signal, value, share in zip(SIGNALS, page.values[k], page.shares[k], strict=True):
                entry.signals.add(name=signal.name, value=value, share=share)
        else:
            entry.signals.add(name=plan.strategy.name, value=entry.score, share=entry.score)
    return response


def _plan(
    query: FeedQuery,
    request: Request,
    strategy: Strategy,
    experiment: str,
    what: str,
    feed_size: int = 0,
) -> Plan:
    state, profile = query.state, query.reader.profile
    if (size := request.page_size or feed_size or DEFAULT_PAGE_SIZE) < 0:
        raise invalid(
            "OUT_OF_RANGE", "page_size is negative. Send 1 to 1,000, or 0 for the default."
        )
    subject = f"{what} {query.reader.id}\0".encode()
    has_languages = query.given is not None
    if request.HasField("filter"):
        query.narrow(request.filter)
        subject += request.filter.SerializeToString(deterministic=True)
        has_languages = has_languages or bool(request.filter.languages)
    if profile.languages and not has_languages:
        query.only(LANGUAGE, profile.languages)
        has_languages = True
    if request.page_token:
        mark = paging.bookmark(state.signing_key, subject, request.page_token, query.now)
        query.follow(mark.served)
        feed_id = mark.feed_id
    else:
        feed_id = paging.feed_id(strategy.name, experiment)
    size = min(size, paging.DEPTH - len(query.served))
    preferred = [] if has_languages else query.languages_read()
    return Plan(query, strategy, size, feed_id, query.served, subject, preferred)


def _reply(plan: Plan, page: Page) -> bytes:
    query, served, token = plan.query, plan.served, ""
    entries = wire.recommendations(query.view, page)
    if query.explains:
        entries = explained(plan, page, entries).SerializeToString()
    if len(entries) > replies.LIST_BYTES:
        count = replies.fitting(pb.RecommendResponse.FromString(entries).recommendations)
        return _reply(plan, page.first(count))
    if page.more and len(served) + len(page.rows) < paging.DEPTH:
        mark = Bookmark(plan.feed_id, np.concatenate([served, query.numbers(page.rows)]))
        token = paging.token(query.state.signing_key, plan.subject, mark, query.now)
    rest = pb.RecommendResponse(next_page_token=token, feed_id=plan.feed_id)
    return entries + rest.SerializeToString()
