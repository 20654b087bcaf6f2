"""Bringing back what a clock that was ahead stamped with a time that has yet to come."""

from typing import NamedTuple

from dateline.server.store import promotions, search
from dateline.server.store.database import Sql
from dateline.server.store.log import FIRST_CHANGE, Change, record_change
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion

_IN_SPAN = "position > ? AND position <= ?"


class Mend(NamedTuple):
    later_than: float  # only a wrong clock can have given a later stamp
    time: float  # to give in its place


def restamp(sql: Sql, after: int, through: int, mend: Mend) -> None:
    """Mend the stamps that were written between two positions of the log."""
    readers = _events(sql, after, through, mend) | _scores(sql, after, through, mend)
    if readers:
        record_change(sql, Change.READER, readers=sorted(readers))
    _articles(sql, after, through, mend)
    _promotions(sql, mend)


def _events(sql: Sql, after: int, through: int, mend: Mend) -> set[int]:
    """They keep their order, which decides between votes."""
    query = (
        f"SELECT position, reader FROM log WHERE {_IN_SPAN} AND kind + 0 < {FIRST_CHANGE} "
        "AND time + 0 > ? ORDER BY time, position"
    )
    found = sql.run(query, (after, through, mend.later_than))
    for n, (position, _) in enumerate(found):
        sql.run("UPDATE log SET time = ? WHERE position = ?", (mend.time + n * 1e-6, position))
    return {reader for _, reader in found}


def _scores(sql: Sql, after: int, through: int, mend: Mend) -> set[int]:
    """No vote moves a reader's scores before the time at which those were set."""
    changed = f"SELECT reader FROM log WHERE {_IN_SPAN} AND kind + 0 = {Change.READER}"
    statement = (
        f"UPDATE readers SET scored_time = ? WHERE scored_time > ? AND number IN ({changed}) "
        "RETURNING number"
    )
    return {
        number for (number,) in sql.run(statement, (mend.time, mend.later_than, after, through))
    }


def _articles(sql: Sql, after: int, through: int, mend: Mend) -> None:
    """Those that came with a time of their own are under embargo, and stay so."""
    query = (
        "SELECT number, card FROM articles WHERE version > ? AND version <= ? "
        "AND dated_on_arrival = 1 AND publish_time + 0 > ?"
    )
    for number, card in sql.run(query, (after, through, mend.later_than)):
        article = Article.FromString(card)
        article.publish_time.FromSeconds(int(mend.time))
        search.remove(sql, [number])
        [version] = record_change(sql, Change.ARTICLE, articles=[number])
        statement = "UPDATE articles SET publish_time = ?, card = ?, version = ? WHERE number = ?"
        sql.run(statement, (int(mend.time), article.SerializeToString(), version, number))


def _promotions(sql: Sql, mend: Mend) -> None:
    """Each keeps its length."""
    statement = (
        "UPDATE promotion_history SET start_time = ?, end_time = ? + end_time - start_time, "
        "comparison = NULL WHERE start_time > ?"
    )
    sql.run(statement, (mend.time, mend.time, mend.later_than))
    query = "SELECT article, end_time - start_time, promotion FROM promotions WHERE start_time > ?"
    for article, length, data in sql.run(query, (mend.later_than,)):
        promotion = Promotion.FromString(data)
        promotion.end_time.FromMicroseconds(round((mend.time + length) * 1e6))
        promotions.put(sql, article, promotion, mend.time)
