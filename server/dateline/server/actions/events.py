"""Recording what readers did."""

import math
import time
from collections.abc import Container, Mapping, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from grpc import StatusCode

from dateline.model.events import SAVES, VOTES, Kind, Reach
from dateline.model.geo import NO_FIX, Fix
from dateline.server import fixes, influence
from dateline.server.actions import checks, saves, tokens
from dateline.server.actions.articles import unknown
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, invalid
from dateline.server.store import history, log, readers
from dateline.server.store.database import Sql
from dateline.v1.common_pb2 import Rejection
from dateline.v1.event_pb2 import Event, EventKind
from dateline.v1.reader_service_pb2 import Reader as Profile

if TYPE_CHECKING:
    from dateline.server.state import Reader

FEED_ID_BYTES = 128
LAST_POSITION = 10_000
# A sender's clock within this of ours is taken as right: the rest is time spent on the way.
CLOCK_TOLERANCE_SECONDS = 120

_API_KINDS = {int(kind): EventKind.Value(f"EVENT_KIND_{kind.name}") for kind in Kind}
_KINDS = {api_kind: kind for kind, api_kind in _API_KINDS.items()}
_NOWHERE = (None, None, None)


class Recorded(NamedTuple):
    rejections: list[Rejection]
    stale_fixes: int  # fixes left out of their events for being older than `fix_days`
    stored: int  # events that had not been sent before
    unusable_fixes: int


class _Valid(NamedTuple):
    time: float  # by our clock, but perhaps in the future
    entry: int
    reader_id: str
    article_id: str
    kind: int
    fix: Fix | tuple[None, None, None]
    dwell: float | None
    id: str
    feed_id: str | None
    slot: int


def record(
    backend: Backend,
    events: Sequence[Event],
    send_time: float | None = None,
    caller: "Reader | None" = None,
    uncounted: Container[int] = (),
) -> Recorded:
    """Store events durably, each once. With no caller, they may be any reader's.

    `uncounted` has the indices of those that are to shape no feed but their own reader's.
    """
    now = backend.now()
    lag = _clock_lag(now, send_time, backend.settings.manual_clock)
    oldest_fix = backend.sure_time() - backend.settings.fix_days * 86_400
    valid = []
    rejections = []
    for index, event in enumerate(events):
        try:
            valid.append(_checked(index, event, caller, now, lag, backend.settings.fix_decimals))
        except ApiError as refusal:
            rejections.append(checks.rejection(index, refusal))
    if not valid:
        return Recorded(rejections, 0, 0, 0)
    # Times in the future all become now. Their order, which decides between votes, survives.
    valid.sort()

    def append(sql: Sql) -> tuple[dict[str, int], list[int], int]:
        # A reader who could "read" an embargoed story would find its words among their places.
        published_by = math.inf if caller is None else now
        known = history.articles_by(sql, {event.article_id for event in valid}, published_by)
        kept = [event for event in valid if event.article_id in known]
        if caller is None:
            numbers = readers.ensure(sql, [event.reader_id for event in kept], now)
        else:
            numbers = {caller.id: caller.number}
        if len(owners := readers.rows(sql, numbers.values())) < len(numbers):
            raise tokens.worthless()  # erased since the call began
        unprofiled = {
            row.id
            for row in owners
            if row.profile and Profile.FromString(row.profile).profiling_disabled
        }
        kept = [event for event in kept if event.kind in SAVES or event.reader_id not in unprofiled]
        rows = _rows(sql, kept, numbers, known, now, oldest_fix, uncounted)
        new = log.unsent(sql, rows)
        refused = saves.past_limit(sql, new, now)
        new = [row for row in new if row not in refused] if refused else new
        log.append_events(sql, influence.with_reach(sql, new, backend.settings, now, not caller))
        for reader in saves.savers(new):
            saves.tidy(sql, reader, now)
        unsaved = [e.entry for e, row in zip(kept, rows, strict=True) if refused and row in refused]
        return known, unsaved, len(new)

    known, unsaved, stored = backend.database.write(append)
    rejections += [checks.rejection(entry, saves.too_many()) for entry in unsaved]
    stale_fixes = unusable_fixes = 0
    for each in valid:
        if each.article_id not in known:
            rejections.append(checks.rejection(each.entry, unknown("article_id"), retryable=True))
        elif each.fix is not _NOWHERE:
            stale_fixes += each.time < oldest_fix
        else:
            unusable_fixes += each.kind not in SAVES and events[each.entry].HasField("location")
    return Recorded(
        sorted(rejections, key=attrgetter("index")), stale_fixes, stored, unusable_fixes
    )


def as_sent(row: log.EventRow, reader_id: str, article_id: str) -> Event:
    """A stored event, in the form that `record` takes."""
    event = Event(
        id=row.event_id,
        reader_id=reader_id,
        article_id=article_id,
        kind=_API_KINDS[row.kind],
        feed_id=row.feed_id or "",
        position=row.slot,
    )
    event.event_time.FromMicroseconds(round(row.time * 1e6))
    if row.latitude is not None and row.longitude is not None:
        event.location.latitude, event.location.longitude = row.latitude, row.longitude
        event.location.accuracy_meters = row.accuracy or 0
    if row.dwell is not None:
        event.dwell.FromMicroseconds(round(row.dwell * 1e6))
    return event


def someone_else(field: str) -> ApiError:
    message = f"{field} names another reader than the token's. Leave it empty."
    return ApiError(StatusCode.PERMISSION_DENIED, "NOT_YOUR_READER", message)


def _rows(
    sql: Sql,
    events: Sequence[_Valid],
    readers: Mapping[str, int],
    articles: Mapping[str, int],
    now: float,
    oldest_fix: float,
    uncounted: Container[int],
) -> list[log.EventRow]:
    rows = []
    voted: dict[int, dict[int, float]] = {}
    for when, entry, reader_id, article_id, kind, fix, dwell, event_id, feed_id, slot in events:
        reader, article = readers[reader_id], articles[article_id]
        if when >= now and kind in VOTES:
            # The newest vote stands, so those that get their time from us must not tie.
            if reader not in voted:
                voted[reader] = history.vote_times(sql, reader, now)
            when = max(now, voted[reader].get(article, -1) + 1e-6)
            voted[reader][article] = when
        else:
            when = min(when, now)
        what = kind, reader, article, when
        where = fix if when >= oldest_fix else _NOWHERE
        reach = int(Reach.OWN if entry in uncounted else Reach.REGIONAL)
        rows.append(log.EventRow._make((*what, *where, dwell, event_id, feed_id, reach, slot)))
    return rows


def _clock_lag(now: float, send_time: float | None, manual_clock: bool) -> float:
    """How far the sender's clock is behind ours."""
    if send_time is None or abs(now - send_time) <= CLOCK_TOLERANCE_SECONDS:
        return 0.0
    # A client that stamps batches with the real time says nothing of its simulated event times.
    if manual_clock and abs(time.time() - send_time) <= CLOCK_TOLERANCE_SECONDS:
        return 0.0
    return now - send_time


def _checked(
    index: int, event: Event, caller: "Reader | None", now: float, lag: float, decimals: int
) -> _Valid:
    reader_id = event.reader_id
    if caller is None:
        checks.identifier("reader_id", reader_id)
    elif reader_id and reader_id != caller.id:
        raise someone_else("reader_id")
    else:
        reader_id = caller.id
    event_id = checks.identifier("id", event.id)
    article_id = checks.identifier("article_id", event.article_id, checks.ARTICLE_ID_BYTES)
    if (kind := _KINDS.get(event.kind)) is None:
        message = "kind is unset, or unknown to this server. Set one, such as EVENT_KIND_READ."
        raise invalid("INVALID_KIND", message)
    if feed_id := event.feed_id:
        checks.identifier("feed_id", feed_id, FEED_ID_BYTES)
    if not 0 <= (position := event.position) <= LAST_POSITION:
        message = f"position is {position:,}. Send 1 to {LAST_POSITION:,}, or 0 if it is unknown."
        raise invalid("OUT_OF_RANGE", message)
    has = event.HasField
    when = now
    if has("event_time"):
        when = max(0.0, checks.moment("event_time", event.event_time) + lag)
    fix = fixes.fix_of(event.location) if has("location") and kind not in SAVES else NO_FIX
    return _Valid(
        when,
        index,
        reader_id,
        article_id,
        kind,
        _NOWHERE if fix is NO_FIX else fixes.coarsened(fix, decimals),
        checks.span("dwell", event.dwell) if has("dwell") else None,
        event_id,
        feed_id or None,
        position,
    )
