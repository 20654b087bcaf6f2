"""From a request to a plan, from that to a page, and from that to the reply."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.geo import Fix
from dateline.model.ranking.signals import SIGNALS
from dateline.server import replies
from dateline.server.errors import invalid
from dateline.server.feed import paging, promotions, wire
from dateline.server.feed.page import NO_PAGE, Page
from dateline.server.feed.paging import Bookmark
from dateline.server.feed.query import FeedQuery
from dateline.server.feed.strategies import Strategy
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
    | pb.SearchArticlesRequest
    | pb.ListReaderArticlesRequest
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
    has_pins: bool
    fixes: Sequence[Fix]  # each gets its share of the page


def make(
    query: FeedQuery,
    request: Request,
    strategy: Strategy,
    what: str,
    experiment: str = "",
    feed_size: int = 0,
    has_pins: bool = False,
) -> Plan:
    """`what` tells this list from the others that the same reader and filter could have."""
    state, profile = query.state, query.reader.profile
    if (size := request.page_size or feed_size or DEFAULT_PAGE_SIZE) < 0:
        raise invalid(
            "OUT_OF_RANGE", "page_size is negative. Send 1 to 1,000, or 0 for the default."
        )
    subject = f"{what} {query.reader.id}\0".encode()
    has_languages = not query.is_personal
    if request.HasField("filter"):
        query.narrow(request.filter)
        subject += request.filter.SerializeToString(deterministic=True)
        has_languages = has_languages or bool(request.filter.languages)
    if profile.languages and not has_languages:
        query.only_languages(profile.languages)
        has_languages = True
    if request.page_token:
        mark = paging.bookmark(state.signing_key, subject, request.page_token, query.now)
        query.follow(mark.served)
        feed_id, query.is_first_page = mark.feed_id, False
    else:
        feed_id = paging.feed_id(strategy.name, strategy.off, experiment)
    size = min(size, paging.DEPTH - len(query.served))
    preferred = [] if has_languages else query.languages_read()
    return Plan(
        query, strategy, size, feed_id, query.served, subject, preferred, has_pins, [query.fix]
    )


def fill(plan: Plan) -> Page:
    """The pins, and then what the strategy ranks."""
    query, page = plan.query, NO_PAGE
    if plan.has_pins and query.state.promotions:
        page = promotions.pins(query, plan.fixes, plan.size)
    for done, query.fix in enumerate(plan.fixes):
        if share := -((len(page.rows) - plan.size) // (len(plan.fixes) - done)):
            if len(page.rows):
                query.follow(query.numbers(page.rows))
            page = page.then(_ranked(plan, share))
            query.is_first_page = False
    return page


def _ranked(plan: Plan, size: int) -> Page:
    """Rank, and rank again if the page fell short while the scope holds more."""
    query, rank = plan.query, plan.strategy.rank
    if narrowed := bool(plan.preferred):
        query.only_languages(plan.preferred)
    page = last = rank(query, size)
    for _ in range(_MOST_REFILLS):
        if len(page.rows) >= size:
            break
        if not (last.more and len(last.passed_over)):
            if not narrowed:
                break
            query.scope, narrowed = query.in_any_language(), False
        query.follow(query.numbers(last.rows))
        query.exclude(last.passed_over)
        query.is_first_page &= not len(page.rows)
        last = rank(query, size - len(page.rows))
        page = page.then(last)
    return page._replace(more=True) if narrowed else page


def reply(plan: Plan, page: Page) -> bytes:
    query, served, token = plan.query, plan.served, ""
    entries = wire.recommendations(query, page)
    if query.explains:
        entries = explained(plan, page, entries).SerializeToString()
    if len(entries) > replies.LIST_BYTES:
        count = replies.fitting(pb.RecommendResponse.FromString(entries).recommendations)
        return reply(plan, page.first(count))
    if page.more and len(served) + len(page.rows) < paging.DEPTH:
        mark = Bookmark(plan.feed_id, np.concatenate([served, query.numbers(page.rows)]))
        token = paging.token(query.state.signing_key, plan.subject, mark, query.now)
    rest = pb.RecommendResponse(next_page_token=token, feed_id=plan.feed_id)
    return entries + rest.SerializeToString()


def explained(plan: Plan, page: Page, entries: bytes) -> pb.RecommendResponse:
    """The response with each signal's share. A pin, or a strategy but the blend, has one."""
    response = pb.RecommendResponse.FromString(entries)
    for k, entry in enumerate(response.recommendations):
        if k >= page.pinned and len(page.values):
            for signal, value, share in zip(SIGNALS, page.values[k], page.shares[k], strict=True):
                entry.signals.add(name=signal.name, value=value, share=share)
        else:
            name = "promotion" if k < page.pinned else plan.strategy.name
            entry.signals.add(name=name, value=entry.score, share=entry.score)
    return response
