"""Counts and lists for people to read. Each query covers a bounded stretch of its table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dateline.model.events import Kind
from dateline.server.store.database import Row, Sql, run_among

_IS_SEEN, _IS_READ = f"kind = {Kind.SEEN}", f"kind = {Kind.READ}"
_IS_SEEN_OR_READ = f"kind IN ({Kind.SEEN}, {Kind.READ})"


class Exposure(NamedTuple):
    """What one reader did with some feeds."""

    feeds: int  # that an impression or a read quotes
    reads: int  # an article counts once a feed
    impressions: int


def events_by_day(sql: Sql, after: int, through: int, since: float) -> list[Row]:
    """Days since the epoch, each with a kind (seen or read) and its count, between positions."""
    query = (
        "SELECT CAST(time AS BIGINT) / 86400, kind, count(*) FROM log "
        f"WHERE position > ? AND position <= ? AND {_IS_SEEN_OR_READ} AND time >= ? GROUP BY 1, 2"
    )
    return sql.run(query, (after, through, since))


def readers_before(sql: Sql, number: int, limit: int) -> list[Row]:
    """The number, id and sign-up time of the readers before one, newest first."""
    query = "SELECT number, id, create_time FROM readers WHERE number < ? ORDER BY 1 DESC LIMIT ?"
    return sql.run(query, (number, limit))


def reads_of(sql: Sql, readers: Iterable[int]) -> dict[int, Row]:
    """For those who have read: how often, how often with a fix, and when last."""
    query = (
        "SELECT reader, count(*), count(latitude), max(time) FROM log "
        f"WHERE {_IS_READ} AND reader IN ({{}}) GROUP BY reader"
    )
    return {row[0]: row[1:] for row in run_among(sql, query, readers)}


def exposures(sql: Sql, readers: Iterable[int], prefix: str) -> list[Exposure]:
    """One for each of these readers who has quoted a feed whose id starts with `prefix`."""
    query = (
        "SELECT count(DISTINCT feed_id), "
        f"count(DISTINCT CASE WHEN {_IS_READ} THEN feed_id || ' ' || article END), "
        f"count(CASE WHEN {_IS_SEEN} THEN 1 END) FROM log "
        f"WHERE {_IS_SEEN_OR_READ} AND substr(feed_id, 1, ?) = ? AND reader IN ({{}}) "
        "GROUP BY reader"
    )
    return [Exposure._make(row) for row in run_among(sql, query, readers, len(prefix), prefix)]


def fitted_readers(sql: Sql) -> int:
    return int(sql.run("SELECT count(*) FROM reader_models")[0][0])


def matching(sql: Sql, words: Sequence[str], retracted: bool, span: range, limit: int) -> list[int]:
    """Among a span of numbers, the last articles to have all these words, last first.

    A word may stand anywhere in the title, or begin one of the article's own words. Those are kept
    in lower case, which SQLite can produce for ASCII alone.
    """
    query = "SELECT number FROM articles JOIN article_texts ON article = number "
    query += "WHERE number >= ? AND number < ? AND retracted >= ?"
    values: list[object] = [span.start, span.stop, int(retracted)]
    for word in words:
        query += " AND (lower(title) LIKE lower(?) ESCAPE '!'"
        query += " OR ' ' || word_labels LIKE ? ESCAPE '!')"
        literal = word.translate({0: "\ufffd", **{ord(c): f"!{c}" for c in "!%_"}})
        values += [f"%{literal}%", f"% {literal.lower()}%"]
    return [number for (number,) in sql.run(f"{query} ORDER BY 1 DESC LIMIT ?", [*values, limit])]
