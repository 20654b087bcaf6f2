"""Editors' say in a feed: breaking news and pins lead it, and boosts go to the blend."""

import math
from collections.abc import Sequence

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array
from dateline.model.geo import Fix
from dateline.model.ranking.eligibility import admitted
from dateline.model.ranking.query import PROMOTION
from dateline.model.ranking.reasons import Reason
from dateline.server.feed.page import NO_PAGE, Page, listed
from dateline.server.feed.query import FeedQuery
from dateline.server.fixes import radius_of
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion

PINNED_SCORE = 1000.0  # more than any strategy gives


def boosts(query: FeedQuery) -> Array:
    """PROMOTION: those that hold here and now."""
    found = [
        (number, math.log(promotion.boost))
        for number, promotion in query.state.promotions.items()
        if not promotion.pinned and _holds(promotion, query.now, [query.fix])
    ]
    return np.array(found, PROMOTION)


def pins(query: FeedQuery, fixes: Sequence[Fix], size: int) -> Page:
    """The start of a page, in the same order for everyone."""
    held = {
        number: promotion
        for number, promotion in query.state.promotions.items()
        if promotion.pinned and _leads(query, fixes, number, promotion)
    }
    if not held:
        return NO_PAGE
    rows = query.view.rows(np.array(sorted(held, key=lambda number: order(held[number]))))
    rows = rows[(rows >= 0) & (rows < query.view.articles.size)]
    rows = rows[admitted(query.in_any_language(), query.view.articles, rows)]
    is_shown = query.admits(rows)
    for i in np.flatnonzero(~is_shown):  # A language that was only detected hides no pin.
        is_shown[i] = not Article.FromString(query.view.cards[rows[i]][4:]).language.strip()
    rows = rows[is_shown][:size]
    is_breaking = [held[number].breaking for number in query.numbers(rows).tolist()]
    reasons = np.where(is_breaking, Reason.BREAKING, Reason.EDITORS_PICK)
    page = listed(rows, np.full(len(rows), PINNED_SCORE), reasons, more=True)
    return page._replace(pinned=len(rows))


def order(pin: Promotion) -> tuple[bool, float, int, str]:
    """A key that sorts pins as feeds have them."""
    return (
        not pin.breaking,
        pin.position or math.inf,
        -pin.end_time.ToMicroseconds(),
        pin.article_id,
    )


def _leads(query: FeedQuery, fixes: Sequence[Fix], number: int, pin: Promotion) -> bool:
    if not pin.breaking:
        return _holds(pin, query.now, fixes)
    if query.includes_read and number in query.history.read:
        return False
    return _holds(pin, query.now, [*fixes, *query.own_places])


def _holds(promotion: Promotion, now: float, fixes: Sequence[Fix]) -> bool:
    area = promotion.area
    return promotion.end_time.ToMicroseconds() > now * 1e6 and (
        not promotion.HasField("area")
        or any(
            geo.distance(fix.latitude, fix.longitude, area.latitude, area.longitude)
            <= radius_of(area)
            for fix in fixes
        )
    )
