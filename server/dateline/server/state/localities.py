"""The gazetteer, in the API's terms. Its index is mapped from a file that all processes share."""

from dateline.model.content.places.gazetteer import Gazetteer, Place
from dateline.model.geo import NO_FIX, Fix
from dateline.server.store import own_places
from dateline.server.store.database import Sql
from dateline.v1.common_pb2 import Area, Locality

_opened: dict[str, Gazetteer] = {}  # the last one, by the digest of the publisher's own places


def gazetteer(sql: Sql) -> Gazetteer:
    digest = own_places.digest(sql)
    if (found := _opened.get(digest)) is None:
        found = Gazetteer(own_places.load(sql))
        _opened.clear()
        _opened[digest] = found
    return found


def locality_of(place: Place) -> Locality:
    area = Area(latitude=place.latitude, longitude=place.longitude, radius_meters=place.radius)
    return Locality(name=place.name, area=area)


def search(sql: Sql, text: str, limit: int, fix: Fix = NO_FIX) -> list[Locality]:
    near = None if fix is NO_FIX else (fix.latitude, fix.longitude)
    found = []
    for place in gazetteer(sql).search(text, near, limit):
        found.append(locality_of(place))
        found[-1].within = place.full_name.removeprefix(place.name).removeprefix(", ")
    return found


def name_at(sql: Sql, latitude: float, longitude: float) -> str:
    """The name of the district or town at a spot; empty if there is none near."""
    place = gazetteer(sql).nearest(latitude, longitude)
    return place.name if place else ""
