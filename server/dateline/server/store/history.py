"""Readers' events in bulk: storing them, reading them out, moving them, and erasing them."""

from collections.abc import Iterable, Iterator

from dateline.server.store.database import Sql, run_among
from dateline.server.store.log import (
    EVENT_COLUMNS,
    FIRST_CHANGE,
    IS_VOTE,
    Change,
    EventRow,
    record_change,
)


def events(sql: Sql, reader: int, count: int) -> Iterator[list[tuple[EventRow, str]]]:
    """A reader's events with their articles' ids, oldest first, `count` at a time."""
    query = f"SELECT position FROM log WHERE reader = ? AND kind < {FIRST_CHANGE} ORDER BY time, 1"
    positions = [position for (position,) in sql.run(query, (reader,))]
    # `+ 0` keeps the planner on the positions. A merge may have moved some of them meanwhile.
    query = (
        f"SELECT {EVENT_COLUMNS}, (SELECT id FROM articles WHERE number = article) FROM log "
        "WHERE reader + 0 = ? AND position IN ({}) ORDER BY time, position"
    )
    for start in range(0, len(positions), count):
        rows = run_among(sql, query, positions[start : start + count], reader)
        yield [(EventRow._make(row[:-1]), row[-1]) for row in rows]


def articles_by(sql: Sql, ids: Iterable[str], time: float) -> dict[str, int]:
    """The number of each of these articles that was published by a time."""
    # `+ 0` keeps the planner on the ids.
    query = "SELECT id, number FROM articles WHERE publish_time + 0 <= ? AND id IN ({})"
    return dict(run_among(sql, query, ids, time))


def vote_times(sql: Sql, reader: int, since: float) -> dict[int, float]:
    """The time of a reader's last vote on each article, where that is not before `since`."""
    query = f"SELECT article, time FROM log WHERE {IS_VOTE} AND time >= ? AND reader + 0 = ?"
    return dict(sorted(sql.run(query, (since, reader))))


def count_latest(sql: Sql, positions: int) -> int:
    """How many of the log's last positions are in use. A repeated event leaves its own empty."""
    head = "SELECT value FROM counters WHERE name = 'log'"
    return int(
        sql.run(f"SELECT count(*) FROM log WHERE position > ({head}) - ?", (positions,))[0][0]
    )


def move(sql: Sql, source: int, target: int) -> None:
    """Give one reader's events to another, at the same positions."""
    twin = "SELECT 1 FROM log AS own WHERE own.reader = ? AND own.event_id = log.event_id"
    # An event that was uploaded under both readers counts once...
    same = f"{twin} AND own.kind = log.kind AND own.article = log.article"
    sql.run(f"DELETE FROM log WHERE reader = ? AND EXISTS ({same})", (source, target))
    # ...but two phones that both number their events from 1 lose none.
    statement = (
        f"UPDATE log SET reader = ?, event_id = CASE WHEN EXISTS ({twin}) "
        "THEN 'merged-' || position || '-' || time ELSE event_id END "
        f"WHERE reader = ? AND kind < {FIRST_CHANGE}"
    )
    sql.run(statement, (target, target, source))
    sql.run("DELETE FROM reader_models WHERE reader = ?", (target,))


def erase(sql: Sql, reader: int) -> None:
    """Leave nothing of a reader but a tombstone with their number."""
    sql.run("DELETE FROM log WHERE reader = ?", (reader,))
    sql.run("DELETE FROM reader_models WHERE reader = ?", (reader,))
    sql.run("DELETE FROM readers WHERE number = ?", (reader,))
    record_change(sql, Change.ERASED, readers=[reader])
