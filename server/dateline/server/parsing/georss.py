"""The place that an entry states."""

import math
from typing import Any

from dateline.server.fixes import MAX_RADIUS_METERS, METERS_A_DEGREE
from dateline.server.parsing.loose import number_of, text_of
from dateline.v1.common_pb2 import Area


def place_of(item: Any) -> Area | None:
    """A GeoRSS or W3C point, a circle, or a circle around a line, box or polygon."""
    stated = text_of(item, "georss_circle").replace(",", " ").split()
    if len(stated) != 3:
        stated = [text_of(item, name) for name in ("geo_lat", "geo_long", "georss_radius")]
    north, east, radius = map(number_of, stated)
    where = item.get("where")
    shape = where.get("coordinates") if isinstance(where, dict) else None
    points = _points(shape or [east, north])
    if not all(abs(east) <= 180 and abs(north) <= 90 for east, north in points):
        return None
    area = _around(points)
    if 0 < radius <= MAX_RADIUS_METERS:
        area.radius_meters = radius
    return area if area.latitude or area.longitude else None


def _around(points: list[tuple[float, float]]) -> Area:
    longitudes, latitudes = zip(*points, strict=True)
    if max(longitudes) - min(longitudes) > 180:  # across the date line
        longitudes = tuple(longitude % 360 for longitude in longitudes)
    north, east = ((min(side) + max(side)) / 2 for side in (latitudes, longitudes))
    across = (max(longitudes) - east) * math.cos(math.radians(north))
    reach = math.hypot(max(latitudes) - north, across) * METERS_A_DEGREE
    return Area(
        latitude=north,
        longitude=east - 360 if east > 180 else east,
        radius_meters=min(round(reach), MAX_RADIUS_METERS),
    )


def _points(shape: Any) -> list[tuple[float, float]]:
    if shape and isinstance(shape[0], float):
        return [(shape[0], shape[1])]
    return [point for part in shape for point in _points(part)] or [(0.0, 0.0)]
