"""Storing a stream of rows, a batch at a time, and keeping count."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from dateline.server.actions import deletion, identity
from dateline.server.actions.articles import is_tombstone, publish, too_old
from dateline.server.actions.events import record
from dateline.server.backend import Backend
from dateline.server.parsing.rows import Notice, Problem, Row
from dateline.server.store import log
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Rejection
from dateline.v1.event_pb2 import Event

# Small enough that a running server's writes never wait long behind one.
_BATCH_ROWS = 2000
_BATCH_BYTES = 8 << 20
# While nothing else writes, batches of events grow to this, which saves a quarter of the time.
_LONE_BATCH_ROWS = 16_000

Message = TypeVar("Message", Article, Event)
Report = Callable[[Problem | Notice], None]


@dataclass
class ImportCounts:
    stored: int = 0  # rows that are in the store now
    changed: int = 0  # those of them that were not there before, or differed
    too_old: int = 0  # articles too old for feeds, or fixes too old to keep
    unusable_fixes: int = 0
    undated: int = 0  # events with no time


def import_articles(
    backend: Backend,
    found: Iterable[Row[Article] | Problem | Notice],
    counts: ImportCounts,
    report: Report,
) -> None:
    tombstones = set()
    for batch in _batches(found, report):
        tombstones |= {row.message.id for row in batch if is_tombstone(row.message.id)}
        rows = [row for row in batch if row.message.id not in tombstones]
        derived = [(row.message, row.derivation) for row in rows if row.derivation]
        identity.recognise(backend.database, derived)
        retracted = {row.message.id for row in rows if row.retracted}
        published = publish(backend, [row.message for row in rows], retracted, index=False)
        articles = _accepted(rows, published.rejections, report)
        now, days = backend.now(), backend.settings.max_age_days
        counts.stored += len(articles)
        counts.changed += published.changed
        counts.too_old += sum(too_old(article, now, days) for article in articles)
        for warning in published.warnings:
            report(Notice(warning))
    if tombstones:
        counts.changed += deletion.take_over(backend, sorted(tombstones))
        counts.stored += len(tombstones)


def import_events(
    backend: Backend,
    found: Iterable[Row[Event] | Problem | Notice],
    counts: ImportCounts,
    report: Report,
) -> None:
    size, own_head = _BATCH_ROWS, log.head(backend.database)

    def batch_size() -> int:
        return size

    for rows in _batches(found, report, batch_size):
        uncounted = {index for index, row in enumerate(rows) if not row.counted}
        recorded = record(backend, [row.message for row in rows], uncounted=uncounted)
        own_head += recorded.stored
        is_alone = log.head(backend.database) == own_head
        size = _LONE_BATCH_ROWS if is_alone else _BATCH_ROWS
        events = _accepted(rows, recorded.rejections, report)
        counts.stored += len(events)
        counts.changed += recorded.stored
        counts.too_old += recorded.stale_fixes
        counts.undated += sum(not event.HasField("event_time") for event in events)
        counts.unusable_fixes += recorded.unusable_fixes


def _batches(
    found: Iterable[Row[Message] | Problem | Notice],
    report: Report,
    size: Callable[[], int] = lambda: _BATCH_ROWS,
) -> Iterator[list[Row[Message]]]:
    rows: list[Row[Message]] = []
    weight = 0
    for each in found:
        if not isinstance(each, Row):
            report(each)
            continue
        rows.append(each)
        weight += each.message.ByteSize()
        if len(rows) >= size() or weight > _BATCH_BYTES:
            yield rows
            rows, weight = [], 0
    if rows:
        yield rows


def _accepted(
    rows: Sequence[Row[Message]], rejections: Sequence[Rejection], report: Report
) -> list[Message]:
    for rejection in rejections:
        report(Problem(rows[rejection.index].where, rejection.message))
    rejected = {rejection.index for rejection in rejections}
    return [row.message for index, row in enumerate(rows) if index not in rejected]
