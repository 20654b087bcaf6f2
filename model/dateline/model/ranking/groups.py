"""The live articles, grouped by story and by place. It is made anew when they change."""

from typing import NamedTuple

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, jitable, kernel, leaf
from dateline.model.decay import DAY, decay
from dateline.model.hashing import index_of, position
from dateline.model.ranking.articles import NO_PLACE, Articles
from dateline.model.ranking.eligibility import Verdict, timeliness

# A place that was found in the text makes an article local news only while the article is fresh.
_LOCAL_LIFETIME, _LOCAL_SECONDS = DAY, 3 * DAY
_ARTICLES_A_PLACE = 64
LOCAL_NEWS = np.dtype([("row", "i4"), ("weight", "f4")])


class Groups(NamedTuple):
    story_sizes: Array  # int32 [rows]: how many live articles the story has
    # The places that have local news. That of place p is news[starts[p] : starts[p + 1]].
    places: Array  # geo.CIRCLE
    starts: Array
    news: Array  # LOCAL_NEWS, the latest to arrive first


@kernel
def group(articles: Articles, now: float, max_age: float) -> Groups:
    listings = articles.listings[: articles.size]
    stories, is_live = np.empty(len(listings), np.int64), np.empty(len(listings), np.bool_)
    for at, listing in enumerate(listings):
        stories[at] = listing["story"]
        is_live[at] = timeliness(listing, now, max_age) == Verdict.ELIGIBLE
    places, starts, news = _by_place(listings, articles.places, is_live, now)
    return Groups(_story_sizes(stories, is_live), places, starts, news)


@leaf
def local_weight(listing: np.void, places: Array, now: float) -> float:
    """How far an article counts as the news of its main place, from 0 to 1."""
    if listing["places"][0] == NO_PLACE:
        return 0.0
    radius, age = places[listing["places"][0]]["radius"], now - listing["publish_time"]
    if listing["place_is_stated"]:
        return 1 / (1 + float(radius) / 300_000)  # A whole country is local to nobody.
    is_news = radius <= geo.LOCAL_METERS and age <= _LOCAL_SECONDS
    return decay(age, _LOCAL_LIFETIME) if is_news else 0.0


@jitable
def _story_sizes(stories: Array, is_live: Array) -> Array:
    index = index_of(stories)
    firsts, sizes = np.empty(len(stories), np.int32), np.zeros(len(stories), np.int32)
    for at in range(len(stories)):
        firsts[at] = position(index, stories[at])
        sizes[firsts[at]] += is_live[at]
    for at in range(len(stories)):
        sizes[at] = sizes[firsts[at]]
    return sizes


@jitable
def _by_place(
    listings: Array, places: Array, is_live: Array, now: float
) -> tuple[Array, Array, Array]:
    """A counting sort of the local news by its main place."""
    weights, counts = np.zeros(len(listings), np.float32), np.zeros(len(places), np.int32)
    for at in range(len(listings) - 1, -1, -1):
        place = listings[at]["places"][0]
        if is_live[at] and place != NO_PLACE and counts[place] < _ARTICLES_A_PLACE:
            weights[at] = local_weight(listings[at], places, now)
            counts[place] += weights[at] > 0
    used, starts = np.empty(len(places), geo.CIRCLE), np.zeros(len(places) + 1, np.int32)
    ends, found = np.empty(len(places), np.int32), 0
    for place in range(len(places)):
        if counts[place]:
            used[found], ends[place] = places[place], starts[found]
            starts[found + 1] = starts[found] + counts[place]
            found += 1
    news = np.empty(starts[found], LOCAL_NEWS)
    for at in range(len(listings) - 1, -1, -1):
        if weights[at]:
            place = listings[at]["places"][0]
            news[ends[place]]["row"], news[ends[place]]["weight"] = at, weights[at]
            ends[place] += 1
    return used[:found], starts[: found + 1], news
