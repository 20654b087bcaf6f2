"""Counts and lists for people to read. Each query covers a bounded stretch of its table."""

from collections.abc import Iterable
from typing import NamedTuple

from dateline.model.events import Kind
from dateline.server.store.database import Row, Sql, run_among
from dateline.server.store.history import MOST_READS
from dateline.server.store.log import FIRST_CHANGE

_IS_SEEN, _IS_READ = f"kind = {Kind.SEEN}", f"kind = {Kind.READ}"
_IS_SEEN_OR_READ = f"kind + 0 IN ({Kind.SEEN}, {Kind.READ})"  # `+ 0` spares log_by_age


class Exposure(NamedTuple):
    """What one reader did with some feeds."""

    feeds: int  # that an impression or a read quotes
    reads: int  # an article counts once a feed
    impressions: int


def readers_before(sql: Sql, number: int, limit: int) -> list[Row]:
    """The number, id and sign-up time of the readers before one, newest first."""
    query = "SELECT number, id, create_time FROM readers WHERE number < ? ORDER BY 1 DESC LIMIT ?"
    return sql.run(query, (number, limit))


def reads_of(sql: Sql, readers: Iterable[int]) -> dict[int, Row]:
    """For those who have read: how often and how often with a fix, up to MOST_READS; when last."""
    query = (
        "SELECT count(*), count(latitude), max(time) FROM (SELECT latitude, time FROM log "
        f"WHERE kind < {FIRST_CHANGE} AND {_IS_READ} AND reader = ? "
        f"ORDER BY time DESC LIMIT {MOST_READS}) AS newest"
    )
    found = {reader: sql.run(query, (reader,))[0] for reader in readers}
    return {reader: row for reader, row in found.items() if row[0]}


def exposures(sql: Sql, readers: Iterable[int], prefix: str, since: float) -> list[Exposure]:
    """One for each of these readers who has, since a time, quoted a feed id with this prefix."""
    query = (
        "SELECT count(DISTINCT feed_id), "
        f"count(DISTINCT CASE WHEN {_IS_READ} THEN feed_id || ' ' || article END), "
        f"count(CASE WHEN {_IS_SEEN} THEN 1 END) FROM log "
        f"WHERE {_IS_SEEN_OR_READ} AND time + 0 >= ? AND substr(feed_id, 1, ?) = ? "
        "AND reader IN ({}) GROUP BY reader"
    )
    rows = run_among(sql, query, readers, since, len(prefix), prefix)
    return [Exposure._make(row) for row in rows]


def fitted_readers(sql: Sql) -> int:
    return int(sql.run("SELECT count(*) FROM reader_models")[0][0])


def articles_before(sql: Sql, number: int, retracted: bool, limit: int) -> list[int]:
    """The articles that arrived before one, last first: all, or those that are retracted."""
    query = (
        "SELECT number FROM articles WHERE number < ? AND retracted >= ? ORDER BY 1 DESC LIMIT ?"
    )
    return [found for (found,) in sql.run(query, (number, int(retracted), limit))]
