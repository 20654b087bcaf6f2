"""The local news of the two cities that a catalog says most about."""

from collections import Counter
from typing import NamedTuple

from dateline.client import AdminClient, fix, pages
from dateline.model.geo import LOCAL_METERS
from dateline.v1.common_pb2 import Locality
from dateline.v1.feed_service_pb2 import ListLocalArticlesResponse


class LocalNews(NamedTuple):
    city: Locality
    page: ListLocalArticlesResponse


def local_news(admin: AdminClient, size: int) -> list[LocalNews]:
    """Of two cities, or of fewer if the articles name fewer. It asks by name, as an app would."""
    found = []
    for (name, latitude, longitude), _ in _stories_by_city(admin).most_common(2):
        # The position tells the city from its namesakes.
        for city in admin.search_places(name, fix(latitude, longitude), page_size=1):
            found.append(LocalNews(city, admin.local(place=city, page_size=size)))
    return found


def _stories_by_city(admin: AdminClient) -> Counter[tuple[str, float, float]]:
    """Only main places count, and only those that the server found in the text."""
    return Counter(
        (place.name, place.area.latitude, place.area.longitude)
        for page in pages(admin.top_stories, page_size=200)
        for entry in page.recommendations
        for place in entry.article.places[:1]
        if place.area.radius_meters <= LOCAL_METERS and not entry.article.HasField("place")
    )
