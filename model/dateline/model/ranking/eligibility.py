"""The one rule for which articles a feed may hold."""

import math
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, jitable, kernel, leaf
from dateline.model.geo import Circle
from dateline.model.ranking import attributes
from dateline.model.ranking.articles import MOST_PLACES, NO_PLACE, Articles, row, value_range

NO_NUMBERS = np.empty(0, np.int32)
NO_VALUES = np.empty(0, np.int64)
ANYWHERE = Circle(0.0, 0.0, 0.0, radius=math.inf)


class Verdict(IntEnum):
    ELIGIBLE = auto()
    RETRACTED = auto()
    EXPIRED = auto()
    NOT_YET_PUBLISHED = auto()
    TOO_OLD = auto()
    FILTERED = auto()


class Scope(NamedTuple):
    now: float
    max_age: float = math.inf
    published_from: float = -math.inf
    published_before: float = math.inf
    # Sorted ids of values. An article may have none of `banned`, and needs one of `wanted` for
    # each attribute whose bit is set in `restricted`.
    banned: Array = NO_VALUES
    wanted: Array = NO_VALUES
    restricted: int = 0
    area: Circle = ANYWHERE  # in which an article needs a place
    excluded: Array = NO_NUMBERS  # articles, which `verdict` leaves to `exclude`


@leaf
def verdict(scope: Scope, articles: Articles, at: int) -> Verdict:
    """Why a feed may not hold the article in a row, or ELIGIBLE."""
    listing, values = articles.listings[at], articles.values
    timely = timeliness(listing, scope.now, scope.max_age)
    if timely != Verdict.ELIGIBLE:
        return timely
    if not scope.published_from <= listing["publish_time"] < scope.published_before:
        return Verdict.FILTERED
    for attribute in range(attributes.COUNT if scope.restricted or len(scope.banned) else 0):
        is_wanted = not scope.restricted >> attribute & 1
        for at in value_range(listing, attribute):
            if _holds(scope.banned, values[at]):
                return Verdict.FILTERED
            is_wanted = is_wanted or _holds(scope.wanted, values[at])
        if not is_wanted:
            return Verdict.FILTERED
    if scope.area.radius < math.inf and not _has_place_in(scope.area, listing, articles.places):
        return Verdict.FILTERED
    return Verdict.ELIGIBLE


@jitable
def timeliness(listing: np.void, now: float, max_age: float) -> Verdict:
    """The part of the verdict that is the same for every reader."""
    if listing["retracted"]:
        return Verdict.RETRACTED
    if listing["expire_time"] <= now:
        return Verdict.EXPIRED
    if listing["publish_time"] > now:
        return Verdict.NOT_YET_PUBLISHED
    if listing["publish_time"] < now - max_age:
        return Verdict.TOO_OLD
    return Verdict.ELIGIBLE


@leaf
def admits(scope: Scope, articles: Articles, at: int) -> bool:
    return verdict(scope, articles, at) == Verdict.ELIGIBLE


@leaf
def exclude(scope: Scope, articles: Articles, by_row: Array, mark: int) -> None:
    """Put a mark at the row of each excluded article."""
    for number in scope.excluded:
        if row(articles, number) >= 0:
            by_row[row(articles, number)] = mark


@kernel
def eligible_rows(scope: Scope, articles: Articles) -> Array:
    is_excluded = np.zeros(articles.size, np.int16)
    exclude(scope, articles, is_excluded, 1)
    rows = np.empty(articles.size, np.int32)
    found = 0
    for at in range(articles.size):
        if not is_excluded[at] and admits(scope, articles, at):
            rows[found] = at
            found += 1
    return rows[:found]


@leaf
def _has_place_in(area: Circle, listing: np.void, places: Array) -> bool:
    """Whether a place holds the area's centre or lies in it, and is not far wider than the area."""
    for k in range(MOST_PLACES):
        if listing["places"][k] != NO_PLACE:
            place = places[listing["places"][k]]
            apart = geo.arc(math.sqrt(geo.squared_chord(place, area.x, area.y, area.z)))
            is_narrow = place["radius"] <= max(area.radius, geo.LOCAL_METERS)
            if is_narrow and apart <= max(area.radius, place["radius"]):
                return True
    return False


@leaf
def _holds(ordered: Array, value: int) -> bool:
    at = np.searchsorted(ordered, value)
    return bool(at < len(ordered) and ordered[at] == value)
