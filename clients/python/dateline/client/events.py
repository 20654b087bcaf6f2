"""Builds fixes, areas and events from plain numbers. Times are seconds since the Unix epoch."""

import time
import uuid
from datetime import timedelta

from google.protobuf.timestamp_pb2 import Timestamp

from dateline.v1.common_pb2 import Area, Location
from dateline.v1.event_pb2 import Event, EventKind


def timestamp(seconds: float) -> Timestamp:
    stamp = Timestamp()
    stamp.FromMicroseconds(round(seconds * 1e6))
    return stamp


def fix(
    latitude: float, longitude: float, accuracy_meters: float = 0, *, age: float | None = None
) -> Location:
    """A position as the phone reported it, `age` seconds ago."""
    location = Location(latitude=latitude, longitude=longitude, accuracy_meters=accuracy_meters)
    if age is not None:
        location.age.FromTimedelta(timedelta(seconds=age))
    return location


def area(latitude: float, longitude: float, radius_meters: float = 0) -> Area:
    """A circle, such as for `Filter.area`. A radius of 0 means 10 km."""
    return Area(latitude=latitude, longitude=longitude, radius_meters=radius_meters)


def event(
    kind: EventKind.ValueType,
    article_id: str,
    location: Location | None = None,
    *,
    dwell: float | None = None,
    feed_id: str = "",
    position: int = 0,
    reader_id: str = "",
    at: float | None = None,
) -> Event:
    """An event with a new id, stamped now unless `at` is given. `dwell` is in seconds.

    `position` is the article's in its feed, from 1. Build an event once, when it happens: the id
    is what makes a second upload count for nothing.
    """
    made = Event(
        id=uuid.uuid4().hex,
        reader_id=reader_id,
        article_id=article_id,
        kind=kind,
        event_time=timestamp(time.time() if at is None else at),
        location=location,
        feed_id=feed_id,
        position=position,
    )
    if dwell is not None:
        made.dwell.FromTimedelta(timedelta(seconds=dwell))
    return made
