"""The ordered log: readers' events, and records of other changes to the store."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import ENTRY, VOTES, Kind, Reach
from dateline.server.store.database import Sql, insert, last_number, take_numbers


class Change(IntEnum):
    """Kinds of entry other than events, whose kinds are `events.Kind`."""

    ARTICLE = 10  # published, edited, retracted or restored
    READER = 11  # their profile, tokens, model or past events
    ERASED = 12  # the tombstone of a reader, or of some of their events
    MODELS = 13
    METADATA = 14
    PROMOTIONS = 15
    EXPERIMENTS = 16


FIRST_CHANGE = int(min(Change))


class EventRow(NamedTuple):
    kind: int
    reader: int
    article: int
    time: float
    latitude: float | None
    longitude: float | None
    accuracy: float | None
    dwell: float | None
    event_id: str
    feed_id: str | None
    reach: int = int(Reach.REGIONAL)
    slot: int = 0


EVENT_COLUMNS = ", ".join(EventRow._fields)
# Spelled as in the index log_votes, or the planners would not use that.
IS_VOTE = f"kind BETWEEN {min(VOTES)} AND {max(VOTES)}"
_ENTRIES = f"SELECT {', '.join(ENTRY.names or ())} FROM log"


def unsent(sql: Sql, events: Iterable[EventRow]) -> list[EventRow]:
    """The events whose readers have not used their ids before."""
    new: dict[tuple[int, str], EventRow] = {}
    for event in events:
        new.setdefault((event.reader, event.event_id), event)
    query = (
        "WITH asked (reader, id) AS (VALUES {}) SELECT * FROM asked WHERE EXISTS ("
        "SELECT 1 FROM log WHERE reader = asked.reader AND event_id = asked.id LIMIT 1 OFFSET 0)"
    )
    for repeated in insert(sql, query, list(new)):
        del new[repeated]
    return list(new.values())


def append_events(sql: Sql, events: Sequence[EventRow]) -> None:
    """Add events that are `unsent`."""
    positions = take_numbers(sql, "log", len(events))
    insert(
        sql,
        f"INSERT INTO log (position, {EVENT_COLUMNS}) VALUES {{}}",
        [(position, *event) for position, event in zip(positions, events, strict=True)],
    )


def record_change(
    sql: Sql, kind: Change, readers: Sequence[int] = (), articles: Sequence[int] = ()
) -> range:
    """Tell followers of a change, to each reader or article if any, and return the positions."""
    subjects = [(reader, 0) for reader in readers] + [(0, article) for article in articles]
    subjects = subjects or [(0, 0)]
    positions = take_numbers(sql, "log", len(subjects))
    insert(
        sql,
        "INSERT INTO log (position, kind, reader, article, time) VALUES {}",
        [(at, int(kind), *subject, 0) for at, subject in zip(positions, subjects, strict=True)],
    )
    return positions


def head(sql: Sql) -> int:
    """No entry lies past this position. Positions rise, with gaps."""
    return last_number(sql, "log")


def after(sql: Sql, position: int, limit: int) -> Array:
    query = f"{_ENTRIES} WHERE position > ? ORDER BY position LIMIT ?"
    return np.array(sql.run(query, (position, limit)), ENTRY)


def kinds_after(sql: Sql, position: int) -> Array:
    """The distinct pairs of `reader` and `kind` after a position."""
    query = "SELECT DISTINCT reader + 0, kind FROM log WHERE position > ?"
    return np.array(sql.run(query, (position,)), [("reader", "i8"), ("kind", "i2")])


def has_more_than(sql: Sql, reader: int, count: int) -> bool:
    """Whether a reader has more than so many entries. It takes no longer if they have far more."""
    return bool(sql.run("SELECT 1 FROM log WHERE reader = ? LIMIT 1 OFFSET ?", (reader, count)))


def votes_since(sql: Sql, time: float) -> Array:
    return np.array(sql.run(f"{_ENTRIES} WHERE {IS_VOTE} AND time >= ?", (time,)), ENTRY)


def has_votes_after(sql: Sql, time: float) -> bool:
    return bool(sql.run(f"SELECT 1 FROM log WHERE {IS_VOTE} AND time > ? LIMIT 1", (time,)))


def latest_reads(sql: Sql, position: int, limit: int) -> Array:
    """The last reads, likes and shares that count for others to arrive, up to a position."""
    query = (
        f"{_ENTRIES} WHERE kind IN ({Kind.READ}, {Kind.LIKE}, {Kind.SHARE}) "
        f"AND reach >= {Reach.SHARED} AND position <= ? ORDER BY position DESC LIMIT ?"
    )
    return np.array(sql.run(query, (position, limit)), ENTRY)


def regional_reads(sql: Sql, pairs: Iterable[tuple[int, int]]) -> set[tuple[int, int]]:
    """Those among some pairs of reader and article that have a read which counted in a region."""
    query = (
        "WITH asked (reader, article) AS (VALUES {}) SELECT * FROM asked WHERE EXISTS ("
        f"SELECT 1 FROM log WHERE kind = {Kind.READ} AND reach = {Reach.REGIONAL} "
        "AND reader = asked.reader AND article = asked.article)"
    )
    return set(insert(sql, query, list(pairs)))
