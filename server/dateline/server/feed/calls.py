"""The calls that return a page. Each gives its response serialised."""

import math
from collections.abc import Collection
from functools import partial

import numpy as np

from dateline.model.geo import NO_FIX
from dateline.model.ranking.eligibility import NO_NUMBERS
from dateline.server.errors import invalid, not_found
from dateline.server.feed import lists, local, plain, search, stories, strategies
from dateline.server.feed.plan import Plan, fill, make, reply
from dateline.server.feed.query import FeedQuery
from dateline.server.feed.strategies import Strategy
from dateline.server.fixes import fix_of
from dateline.server.state import Reader, State
from dateline.v1 import feed_service_pb2 as pb

_OWN_PLACES = 3


def recommend(state: State, reader: Reader, request: pb.RecommendRequest) -> bytes:
    plan = plan_feed(state, reader, request)
    return reply(plan, fill(plan))


def plan_feed(state: State, reader: Reader, request: pb.RecommendRequest) -> Plan:
    strategy, experiment = strategies.chosen(state, request.strategy, reader.id)
    fix = fix_of(request.location) if strategy.uses_fix else NO_FIX
    query = FeedQuery(state, reader, fix, off=strategy.off)
    query.explains = request.explain
    what, has_pins = f"{request.strategy}", strategy.has_signals or not request.strategy
    if request.candidate_ids:
        query.among(request.candidate_ids)
        what, has_pins = what + repr(sorted(request.candidate_ids)), False
    plan = make(query, request, strategy, what, experiment, reader.profile.feed_size, has_pins)
    if request.at_own_places and strategy.uses_fix:
        return plan._replace(fixes=query.own_places[:_OWN_PLACES] or [NO_FIX])
    return plan


def similar(state: State, reader: Reader, request: pb.ListSimilarArticlesRequest) -> bytes:
    if not request.article_id:
        raise invalid("FIELD_REQUIRED", "article_id is empty. Send an id from a feed.")
    lookup = FeedQuery(state, reader, NO_FIX)
    lookup.among([request.article_id])
    if not len(numbers := lookup.numbers(lookup.rows_in_scope())):
        message = "article_id names no article that readers can get. Send an id from a feed."
        raise not_found("ARTICLE_NOT_FOUND", message)
    query = FeedQuery(state, reader, NO_FIX)
    query.hold(numbers)
    strategy = Strategy("similar", partial(plain.most_like, int(numbers[0])))
    plan = make(query, request, strategy, f"similar {numbers[0]}")
    query.exclude_copies_of(np.concatenate([numbers, query.behind]))
    return reply(plan, fill(plan))


def trending(state: State, reader: Reader, request: pb.ListTrendingArticlesRequest) -> bytes:
    query = FeedQuery(state, reader, fix_of(request.location))
    plan = make(query, request, Strategy("nearby", plain.most_read_nearby), "nearby")
    query.exclude_copies_of(query.behind)
    return reply(plan, fill(plan))


def local_news(state: State, reader: Reader, request: pb.ListLocalArticlesRequest) -> bytes:
    """The request's place, if it has one, must have its area."""
    query = FeedQuery(state, reader, fix_of(request.location))
    strategy = Strategy("local", partial(local.nearest_first, local.centres(query, request.place)))
    plan = make(query, request, strategy, f"local {request.place.area}")
    return reply(plan, fill(plan))


def top_stories(state: State, reader: Reader, request: pb.ListTopStoriesRequest) -> bytes:
    query = FeedQuery(state, reader, fix_of(request.location))
    plan = make(query, request, Strategy("top", stories.biggest), "top", has_pins=True)
    return reply(plan, fill(plan))


def story_articles(state: State, reader: Reader, request: pb.ListStoryArticlesRequest) -> bytes:
    if not request.story_id:
        raise invalid("FIELD_REQUIRED", "story_id is empty. Send an article's.")
    query = FeedQuery(state, reader, NO_FIX)
    query.scope, query.behind = query.scope._replace(excluded=NO_NUMBERS), NO_NUMBERS
    strategy = Strategy("story", partial(stories.coverage, stories.find(query, request.story_id)))
    plan = make(query, request, strategy, f"story {request.story_id}")
    return reply(plan, fill(plan._replace(preferred=[])))


def search_articles(
    state: State,
    reader: Reader,
    request: pb.SearchArticlesRequest,
    entitlements: Collection[str] | None,
) -> bytes:
    """Restricted bodies are searched as far as `entitlements` open them. None opens all."""
    if not request.query.strip():
        raise invalid("FIELD_REQUIRED", "query is empty. Send the words to search for.")
    query = FeedQuery(state, reader, NO_FIX)
    query.keep_read()
    query.scope = query.scope._replace(max_age=math.inf)
    strategy = Strategy("search", partial(search.rank, request.query, entitlements))
    plan = make(query, request, strategy, f"search {request.query!r}")
    return reply(plan, fill(plan._replace(preferred=[])))


def reader_articles(state: State, reader: Reader, request: pb.ListReaderArticlesRequest) -> bytes:
    query = FeedQuery(state, reader, NO_FIX)
    query.open_up()
    times = lists.times_of(reader.history(query.now), request.list)
    strategy = Strategy("list", partial(lists.latest_first, times))
    plan = make(query, request, strategy, f"list {request.list}")
    return reply(plan, fill(plan))
