"""How many impressions, reads, likes and dislikes each article had on each day (UTC).

The totals name no reader, and outlive the events. Days are counted from the Unix epoch.
"""

from collections import defaultdict
from typing import NamedTuple

from dateline.model.events import Kind
from dateline.server.store.database import Sql, insert, last_number
from dateline.server.store.retention import Cutoffs, set_counter

ALL_ARTICLES = 0  # in place of an article's number: the sum over all of them
DAY_OF_TIME = "CAST(time AS BIGINT) / 86400"

_COLUMNS = {
    Kind.SEEN: "impressions",
    Kind.READ: "reads",
    Kind.LIKE: "likes",
    Kind.DISLIKE: "dislikes",
}


class Traffic(NamedTuple):
    position: int  # up to which the log is in the totals
    counts: dict[tuple[int, int], int]  # of impressions and reads, by day and kind


def position(sql: Sql) -> int:
    """Events up to here are in the totals."""
    return last_number(sql, "totalled")


def add(sql: Sql, through: int, erased: Cutoffs) -> None:
    """Count the events up to a position.

    One that is older than what has been erased is left out: it may have been counted before, and
    sent again once its id was forgotten.
    """
    if (after := position(sql)) >= through:
        return
    query = (
        f"SELECT {DAY_OF_TIME}, article, kind, count(*) FROM log "
        f"WHERE position > ? AND position <= ? AND kind + 0 <= {max(_COLUMNS)} "
        f"AND CASE WHEN kind = {Kind.SEEN} THEN time >= ? ELSE time >= ? END GROUP BY 1, 2, 3"
    )
    found = sql.run(query, (after, through, erased.impressions, erased.reads))
    sums: dict[tuple[int, int], dict[int, int]] = defaultdict(lambda: dict.fromkeys(_COLUMNS, 0))
    for day, article, kind, count in found:
        sums[day, article][kind] += count
        sums[day, ALL_ARTICLES][kind] += count
    added = ", ".join(f"{c} = daily_totals.{c} + excluded.{c}" for c in _COLUMNS.values())
    statement = (
        f"INSERT INTO daily_totals VALUES {{}} ON CONFLICT (day, article) DO UPDATE SET {added}"
    )
    insert(sql, statement, [(*key, *counts.values()) for key, counts in sums.items()])
    set_counter(sql, "totalled", through)


def first_day(sql: Sql) -> int | None:
    day: int | None = sql.run("SELECT min(day) FROM daily_totals")[0][0]
    return day


def delete_day(sql: Sql, day: int) -> None:
    sql.run("DELETE FROM daily_totals WHERE day = ?", (day,))


def traffic(sql: Sql, days: range) -> Traffic:
    """In one query, so that the counts and the position are of one moment."""
    query = (
        "SELECT value, day, impressions, reads FROM counters LEFT JOIN daily_totals "
        f"ON article = {ALL_ARTICLES} AND day IN ({','.join('?' * len(days))}) "
        "WHERE name = 'totalled'"
    )
    rows = sql.run(query, list(days))
    counts = {
        (day, int(kind)): count
        for _, day, *both in rows
        for kind, count in zip((Kind.SEEN, Kind.READ), both, strict=True)
        if count
    }
    return Traffic(rows[0][0], counts)
