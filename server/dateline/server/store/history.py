"""A reader's events: the latest, which feeds use; all, for export; and erasing them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import ENTRY, SAVES, VOTES, Kind
from dateline.server.store import retention, tallies, totals
from dateline.server.store.database import Sql, run_among
from dateline.server.store.log import (
    EVENT_COLUMNS,
    FIRST_CHANGE,
    IS_VOTE,
    Change,
    EventRow,
    record_change,
)

# Feeds and learning use only so many of a reader's newest events, whatever else is stored.
MOST_READS, MOST_VOTES, MOST_IMPRESSIONS = 1000, 1000, 2000
MOST_ARTICLES_READ = 10_000
MOST_SAVES = 1000  # that a reader may have, though a merge can bring more
A_COMMIT = 1000  # so many events are moved or erased before other writers get a turn

_GROUPS = {
    (Kind.SEEN,): MOST_IMPRESSIONS,
    (Kind.READ,): MOST_READS,
    VOTES: MOST_VOTES,
    (Kind.SHARE,): MOST_VOTES,
    (Kind.SAVE,): 3 * MOST_SAVES,
    (Kind.UNSAVE,): MOST_SAVES,
}
_OF_READER = f"FROM log WHERE kind < {FIRST_CHANGE} AND reader = ?"  # spelled as in log_histories
_NEWEST = {
    kind: f"SELECT * FROM (SELECT {', '.join(ENTRY.names or ())} {_OF_READER} AND kind = {kind} "
    f"AND time >= ? AND time <= ? ORDER BY time DESC, position DESC LIMIT {most}) AS newest"
    for kinds, most in _GROUPS.items()
    for kind in kinds
}


def latest(sql: Sql, reader: int, seen_since: float, until: float = math.inf) -> Array:
    """A reader's newest events, in no order. Impressions go back to `seen_since` only."""
    since = dict.fromkeys(Kind, -math.inf) | {Kind.SEEN: seen_since}
    return _newest(sql, reader, since, until)


def latest_votes(sql: Sql, reader: int, since: float) -> Array:
    return _newest(sql, reader, dict.fromkeys(VOTES, since), math.inf)


def all_saves(sql: Sql, reader: int) -> Array:
    """All a reader's saves and unsaves, oldest first."""
    query = f"SELECT {', '.join(ENTRY.names or ())} {_OF_READER} AND kind >= {min(SAVES)}"
    return np.sort(np.array(sql.run(query, (reader,)), ENTRY), order=["time", "position"])


def _newest(sql: Sql, reader: int, since: Mapping[Kind, float], until: float) -> Array:
    query = " UNION ALL ".join(_NEWEST[kind] for kind in since)
    bounds = [bound for time in since.values() for bound in (reader, time, until)]
    return trimmed(np.array(sql.run(query, bounds), ENTRY))


def trimmed(entries: Array) -> Array:
    """Those of a reader's events that `latest` would give."""
    for kinds, most in _GROUPS.items():
        if len(entries) > most:
            kind = entries["kind"]
            group = np.flatnonzero((kind >= min(kinds)) & (kind <= max(kinds)))
            if len(group) > most:
                oldest_first = np.lexsort([entries["position"][group], entries["time"][group]])
                is_kept = np.ones(len(entries), bool)
                is_kept[group[oldest_first[:-most]]] = False
                entries = entries.compress(is_kept)
    return entries


def articles_read(sql: Sql, reader: int) -> Array:
    """int32: of all the articles that a reader has read, those that were stored last.

    Each step is one look into an index, so it does not matter how often an article was read.
    """
    reads = f"SELECT article FROM log WHERE kind = {Kind.READ} AND reader = ?"
    last = "ORDER BY article DESC LIMIT 1"
    query = (
        f"WITH RECURSIVE found (number, count) AS (SELECT ({reads} {last}), 1 UNION ALL "
        f"SELECT ({reads} AND article < number {last}), count + 1 FROM found "
        f"WHERE number IS NOT NULL AND count < {MOST_ARTICLES_READ}) "
        "SELECT number FROM found WHERE number IS NOT NULL"
    )
    return np.array([number for (number,) in sql.run(query, (reader, reader))], np.int32)


def last_shown(sql: Sql, reader: int, article: int, since: float, until: float) -> float | None:
    """When, between two times, a reader was last shown an article."""
    among = f"{_OF_READER} AND kind = {Kind.SEEN} AND time >= ? AND time <= ? AND article + 0 = ?"
    time: float | None = sql.run(f"SELECT max(time) {among}", (reader, since, until, article))[0][0]
    return time


def numbers(sql: Sql, reader: int) -> list[int]:
    """The numbers that a reader's events stand under: their own, and any of unfinished merges."""
    sources = sql.run("SELECT source FROM merges WHERE target = ?", (reader,))
    return [*(source for (source,) in sources), reader]


def events(sql: Sql, reader: int, count: int) -> Iterator[list[tuple[EventRow, str]]]:
    """All a reader's events with their articles' ids, oldest first, `count` at a time."""
    own = f"({', '.join(map(str, numbers(sql, reader)))})"
    query = f"SELECT position FROM log WHERE reader IN {own} AND kind < {FIRST_CHANGE}"
    positions = [position for (position,) in sql.run(query + " ORDER BY time, 1")]
    # `+ 0` keeps the planner on the positions. A merge may have moved some of them meanwhile.
    query = (
        f"SELECT {EVENT_COLUMNS}, (SELECT id FROM articles WHERE number = article) FROM log "
        f"WHERE reader + 0 IN {own} AND position IN ({{}}) ORDER BY time, position"
    )
    for start in range(0, len(positions), count):
        rows = run_among(sql, query, positions[start : start + count])
        yield [(EventRow._make(row[:-1]), row[-1]) for row in rows]


def some_events(sql: Sql, number: int, limit: int = A_COMMIT) -> list[int]:
    """The positions of some of the events under a number."""
    # The order keeps the planner on the index.
    query = f"SELECT position {_OF_READER} ORDER BY kind, time LIMIT {limit}"
    return [position for (position,) in sql.run(query, (number,))]


def to_forget(sql: Sql, reader: int, articles: Iterable[int] | None) -> list[int]:
    """The positions of some of a reader's events, saves aside, on these articles or on any."""
    own = ", ".join(map(str, numbers(sql, reader)))
    query = f"SELECT position FROM log WHERE reader IN ({own}) AND kind < {FIRST_CHANGE} "
    query += f"AND kind < {min(SAVES)}"
    if articles is not None:
        query += f" AND article + 0 IN ({', '.join(map(str, [0, *articles]))})"
    query += f" ORDER BY reader, kind, time LIMIT {A_COMMIT}"
    return [position for (position,) in sql.run(query)]


def with_fixes(sql: Sql, reader: int) -> list[int]:
    """The positions of all a reader's events that have a fix."""
    query = "SELECT position FROM log WHERE latitude + 0 IS NOT NULL AND reader IN ({})"
    return sorted(position for (position,) in run_among(sql, query, numbers(sql, reader)))


def articles_by(sql: Sql, ids: Iterable[str], time: float) -> dict[str, int]:
    """The number of each of these articles that was published by a time."""
    # `+ 0` keeps the planner on the ids.
    query = "SELECT id, number FROM articles WHERE publish_time + 0 <= ? AND id IN ({})"
    return dict(run_among(sql, query, ids, time))


def vote_times(sql: Sql, reader: int, since: float) -> dict[int, float]:
    """The time of a reader's last vote on each article, where that is not before `since`."""
    query = f"SELECT article, time FROM log WHERE {IS_VOTE} AND time >= ? AND reader + 0 = ?"
    return dict(sorted(sql.run(query, (since, reader))))


def erase_events(sql: Sql, positions: Sequence[int], announce: bool = True) -> None:
    """As if they had never been sent: unlike events that expire, they leave the totals too."""
    totals.take_back(sql, positions)
    tallies.take_back(sql, positions)
    retention.delete_events(sql, positions, announce)


def erase(sql: Sql, reader: int) -> None:
    """Leave nothing of a reader but a tombstone with their number."""
    own = numbers(sql, reader)
    for number in own:
        while some := some_events(sql, number):
            erase_events(sql, some, announce=False)
    run_among(sql, "DELETE FROM log WHERE reader IN ({})", own)
    run_among(sql, "DELETE FROM examples WHERE reader IN ({})", own)
    tallies.erase(sql, reader)
    sql.run("DELETE FROM merges WHERE target = ?", (reader,))
    sql.run("DELETE FROM reader_models WHERE reader = ?", (reader,))
    sql.run("DELETE FROM readers WHERE number = ?", (reader,))
    record_change(sql, Change.ERASED, readers=own)
