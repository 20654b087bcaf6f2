"""Counts and lists for people to read. Each query covers a bounded stretch of its table."""

from collections.abc import Iterable

from dateline.model.events import Kind
from dateline.server.store.database import Row, Sql
from dateline.server.store.history import MOST_READS
from dateline.server.store.log import FIRST_CHANGE

_IS_READ = f"kind = {Kind.READ}"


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


def fitted_readers(sql: Sql) -> int:
    return int(sql.run("SELECT count(*) FROM reader_models")[0][0])


def articles_before(sql: Sql, number: int, retracted: bool, limit: int) -> list[int]:
    """The articles that arrived before one, last first: all, or those that are retracted."""
    query = (
        "SELECT number FROM articles WHERE number < ? AND retracted >= ? ORDER BY 1 DESC LIMIT ?"
    )
    return [found for (found,) in sql.run(query, (number, int(retracted), limit))]
