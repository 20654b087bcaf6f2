import math
import time

import pytest

from dateline.server.actions import erasure, events
from dateline.server.errors import ApiError
from dateline.server.store import history, readers
from dateline.v1.event_pb2 import Event
from tests.support import HOME, event

DAY = 86_400


def read(**fields):
    return Event(**event("a", reader_id="ann") | fields)


def stored(backend, reader_id="ann"):
    number = readers.numbers_of(backend.database, [reader_id])[reader_id]
    return [row for part in history.events(backend.database, number, 1000) for row, _ in part]


def ago(seconds):
    return {"seconds": int(time.time() - seconds)}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"id": ""}, "FIELD_REQUIRED"),
        ({"id": "e" * 257}, "FIELD_TOO_LONG"),
        ({"reader_id": ""}, "FIELD_REQUIRED"),
        ({"reader_id": "a\0n"}, "INVALID_ID"),
        ({"article_id": "a\0"}, "INVALID_ID"),
        ({"article_id": "missing"}, "ARTICLE_NOT_FOUND"),
        ({"kind": 0}, "INVALID_KIND"),
        ({"kind": 12}, "INVALID_KIND"),  # In the log, 12 would be a tombstone.
        ({"feed_id": "f" * 129}, "FIELD_TOO_LONG"),
        ({"position": -1}, "OUT_OF_RANGE"),
        ({"position": 10_001}, "OUT_OF_RANGE"),
        ({"event_time": {"seconds": 2**62}}, "INVALID_TIME"),
        ({"event_time": {"nanos": 10**9}}, "INVALID_TIME"),
        ({"dwell": {"seconds": -3}}, "INVALID_DURATION"),
    ],
)
def test_a_bad_event_is_rejected_alone(backend, fields, reason):
    [rejection] = events.record(backend, [read(), read(**fields), read()]).rejections
    assert (rejection.index, rejection.reason) == (1, reason)
    assert rejection.retryable == (reason == "ARTICLE_NOT_FOUND")
    assert rejection.message.startswith(*fields)
    assert len(stored(backend)) == 2


def test_a_rejected_event_creates_no_reader(backend):
    events.record(backend, [read(article_id="missing")])
    assert readers.numbers_of(backend.database, ["ann"]) == {}


@pytest.mark.parametrize(
    "location",
    [
        {},
        HOME | {"latitude": math.nan},
        HOME | {"longitude": 181},
        HOME | {"accuracy_meters": -1},
        HOME | {"accuracy_meters": math.inf},
        HOME | {"age": {"seconds": 7200}},
    ],
)
def test_a_bad_fix_costs_an_event_its_location_only(backend, location):
    assert events.record(backend, [read(location=location)]) == ([], 0, 1, 1)
    [row] = stored(backend)
    assert (row.latitude, row.longitude, row.accuracy) == (None, None, None)


def test_fixes_are_coarsened_and_old_ones_dropped_and_counted(backend):
    exact = {"latitude": 52.37312345, "longitude": -4.89226789, "accuracy_meters": 12.34}
    batch = [read(event_time=ago(days * DAY), location=exact) for days in (91, 89)]
    assert events.record(backend, [*batch, read(event_time=ago(92 * DAY))]) == ([], 1, 3, 0)
    fixes = [(row.latitude, row.longitude, row.accuracy) for row in stored(backend)]
    assert fixes == [(None, None, None), (None, None, None), (52.3731, -4.8923, 12)]


def test_an_event_counts_once_for_each_reader(backend):
    batch = [read(id="1"), read(id="1"), read(id="1", reader_id="bob")]
    assert events.record(backend, batch).stored == 2
    assert events.record(backend, [read(id="1", article_id="b")]).stored == 0
    assert len(stored(backend)) == len(stored(backend, "bob")) == 1


@pytest.mark.parametrize("slow", [-3 * 365 * DAY, -3600, 3600, 10 * 365 * DAY])
def test_send_time_corrects_a_wrong_clock_before_the_fix_is_judged(backend, slow):
    batch = [read(event_time=ago(slow + 600), location=HOME)]
    before = time.time()
    events.record(backend, batch, send_time=batch[0].event_time.seconds + 600)
    [row] = stored(backend)
    assert before - 600.001 <= row.time <= time.time() - 599.999
    assert row.latitude == HOME["latitude"]


def test_time_on_the_way_is_not_taken_for_a_wrong_clock(backend):
    then = ago(600)
    events.record(backend, [read(event_time=then)], send_time=time.time() - 20)
    assert stored(backend)[0].time == then["seconds"]


def test_future_times_become_now_and_keep_their_order(backend):
    batch = [read(id=str(days), event_time=ago(-days * DAY)) for days in (3, 1, 2)]
    events.record(backend, batch)
    assert [row.event_id for row in stored(backend)] == ["1", "2", "3"]
    assert all(row.time <= time.time() for row in stored(backend))


def test_a_call_that_outlives_its_reader_does_not_bring_them_back(backend):
    events.record(backend, [read()])
    backend.state.refresh()
    caller = backend.state.readers.by_id("ann")
    erasure.delete_reader(backend, caller.row)
    with pytest.raises(ApiError) as caught:
        events.record(backend, [read()], caller=caller)
    assert caught.value.reason == "TOKEN_INVALID"
    assert readers.numbers_of(backend.database, ["ann"]) == {}
    assert list(history.events(backend.database, caller.number, 1000)) == []
