"""From stored articles to the records and attribute values that ranking reads."""

import math
from collections.abc import Sequence

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array
from dateline.model.ranking import attributes
from dateline.model.ranking.articles import LISTING
from dateline.server.fixes import radius_of
from dateline.server.store.articles import Listing
from dateline.v1.article_pb2 import Article


class ValueIds:
    """The values that a catalog's articles have, by attribute."""

    def __init__(self) -> None:
        self._ids: list[dict[str, int]] = [{} for _ in attributes.ATTRIBUTES]

    def add(self, attribute: int, value: str) -> int:
        known = self._ids[attribute]
        if value not in known:
            known[value] = attributes.value_id(attribute, value)
        return known[value]

    def named(self, attribute: int) -> dict[str, int]:
        """The id of each value but the blank one. It is a copy: other threads may add more."""
        found = self._ids[attribute].copy()
        found.pop("", None)
        return found


def encode(listings: Sequence[Listing], ids: ValueIds, start: int) -> tuple[Array, Array]:
    """LISTING records, and the ids of their values, which are to be stored from `start` on."""
    articles = [Article.FromString(listing.card) for listing in listings]
    values: list[int] = []
    offsets = []
    for article in articles:
        own = [start + len(values)]
        for attribute in range(attributes.COUNT):
            values += [ids.add(attribute, v) for v in attributes.values_of(attribute, article)]
            own.append(start + len(values))
        offsets.append(own)

    records = np.zeros(len(listings), LISTING)
    records["number"] = [listing.number for listing in listings]
    records["retracted"] = [listing.retracted for listing in listings]
    records["publish_time"] = [listing.publish_time for listing in listings]
    records["expire_time"] = [_expire_time(article) for article in articles]
    records["offsets"] = offsets
    for i, article in enumerate(articles):
        if article.HasField("place"):
            record, place = records[i], article.place
            record["radius"] = radius_of(place)
            record["x"], record["y"], record["z"] = geo.position(place.latitude, place.longitude)
    return records, np.array(values, np.int64)


def _expire_time(article: Article) -> float:
    has_one = article.HasField("expire_time")
    return article.expire_time.ToMicroseconds() / 1e6 if has_one else math.inf
