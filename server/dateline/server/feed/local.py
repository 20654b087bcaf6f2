"""Local news: that of the place first, then in rings that each reach twice as far."""

from collections.abc import Sequence

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array
from dateline.model.geo import NO_FIX, Circle
from dateline.model.ranking.articles import NO_PLACE
from dateline.model.ranking.reasons import Reason
from dateline.server.errors import failed_precondition
from dateline.server.feed.page import Page, one_a_story
from dateline.server.feed.query import FeedQuery
from dateline.server.fixes import circle_of
from dateline.v1.common_pb2 import Locality

_FIRST_RING_METERS = 10_000.0  # at least
_RING = 100.0  # more than static scores differ by


def centres(query: FeedQuery, place: Locality) -> list[Circle]:
    """The named place, or else the fix, or else the reader's home town and frequent places."""
    if place.HasField("area"):
        return [circle_of(place.area)]
    if query.fix is not NO_FIX:
        return [geo.circle(query.fix.latitude, query.fix.longitude, query.fix.accuracy)]
    if own := query.history.recent.frequent_places[list(Circle._fields)].tolist():
        return list(map(Circle._make, own))
    message = "No place is known for this reader. Send a location or a place, or set their home."
    raise failed_precondition("NO_PLACE", message)


def nearest_first(centres: Sequence[Circle], query: FeedQuery, size: int) -> Page:
    articles, rows = query.view.articles, query.rows_in_scope()
    own = articles.listings["places"][rows]
    rows, own = rows[own[:, 0] != NO_PLACE], own[own[:, 0] != NO_PLACE]
    place_rings, distances = _rings(centres, articles.places)
    rings = np.append(place_rings, np.inf)[own]  # NO_PLACE is the last index
    rings[:, 1:] += 1  # A place that is not the main one counts as further away.
    nearest = rings.argmin(axis=1)
    scores = query.static_scores(rows) - _RING * rings[np.arange(len(rows)), nearest]
    best, more = one_a_story(query, rows, scores, size)
    return Page(
        rows=rows[best],
        scores=scores[best].astype(np.float32),
        reasons=np.full(len(best), Reason.LOCAL_STORY, np.int32),
        more=more,
        distances=distances[own[best, nearest[best]]].astype(np.float32),
    )


def _rings(centres: Sequence[Circle], places: Array) -> tuple[Array, Array]:
    """Each place's ring, from 0, and its distance, from the centre for which its ring is lowest."""
    radii = np.array([max(centre.radius, _FIRST_RING_METERS) for centre in centres])[:, None]
    chords = np.sqrt([geo.squared_chord(places, c.x, c.y, c.z) for c in centres])
    distances = geo.arc(chords)
    # A place that holds the centre is in the first ring, but a region is as far away as it is wide.
    is_wide = places["radius"] > np.maximum(radii, geo.LOCAL_METERS)
    distances = np.maximum(distances, is_wide * places["radius"])
    reach = np.where(~is_wide & (distances <= places["radius"]), 0, distances)
    rings = np.ceil(np.log2(np.maximum(reach / radii, 1)))
    best = np.lexsort((distances, rings), axis=0)[0], np.arange(len(places))
    return rings[best], distances[best]
