"""Editors' pins and boosts: at most one an article at a time, and the history of them all."""

from typing import NamedTuple

from dateline.server.store.database import Sql
from dateline.server.store.log import Change, record_change
from dateline.v1.catalog_service_pb2 import Promotion


class Run(NamedTuple):
    """A stretch of time for which an article was pinned, breaking or boosted."""

    article: int
    start_time: float
    end_time: float
    promotion: bytes  # as it was last set
    comparison: str | None  # once it is final: see `comparisons`
    previous_end: float  # of the article's run before this one; 0 if it had none


_RUNS = (
    "SELECT article, start_time, end_time, promotion, comparison, (SELECT coalesce(max(end_time), "
    "0) FROM promotion_history AS earlier WHERE earlier.article = run.article "
    "AND earlier.start_time < run.start_time) FROM promotion_history AS run"
)
_IS_RUNNING = "article = ? AND end_time > ?"


def put(sql: Sql, article: int, promotion: Promotion, now: float) -> None:
    """Start a promotion, or change one. A change of its end, place, boost or area is no new run."""
    row = promotion.end_time.ToMicroseconds() / 1e6, promotion.SerializeToString()
    found = sql.run(f"SELECT promotion FROM promotion_history WHERE {_IS_RUNNING}", (article, now))
    if found and _kind(Promotion.FromString(found[0][0])) == _kind(promotion):
        statement = f"UPDATE promotion_history SET end_time = ?, promotion = ? WHERE {_IS_RUNNING}"
        sql.run(statement, (*row, article, now))
    else:
        _end_run(sql, article, now)
        sql.run("INSERT INTO promotion_history VALUES (?, ?, ?, ?, NULL)", (article, now, *row))
    _withdraw(sql, article)
    sql.run("INSERT INTO promotions VALUES (?, ?, ?, ?)", (article, *row, now))


def end(sql: Sql, article: int, now: float) -> None:
    _end_run(sql, article, now)
    _withdraw(sql, article)


def erase(sql: Sql, article: int) -> None:
    """With its history, which holds the article's id."""
    sql.run("DELETE FROM promotion_history WHERE article = ?", (article,))
    _withdraw(sql, article)


def running(sql: Sql, now: float) -> dict[int, Promotion]:
    """Each promotion by its article's number; the one that ends first comes first."""
    query = (
        "SELECT article, promotion FROM promotions WHERE end_time > ? ORDER BY end_time, article"
    )
    return {article: Promotion.FromString(data) for article, data in sql.run(query, (now,))}


def runs(sql: Sql, article: int | None, skip: int, limit: int) -> list[Run]:
    """Of one article or of all, the last to begin first. Those with no known start are left out."""
    which = "WHERE start_time > 0" + ("" if article is None else f" AND article = {article:d}")
    query = f"{_RUNS} {which} ORDER BY start_time DESC, article DESC LIMIT ? OFFSET ?"
    return list(map(Run._make, sql.run(query, (limit, skip))))


def unsettled(sql: Sql, limit: int) -> list[Run]:
    """The first runs whose comparisons are not final."""
    query = f"{_RUNS} WHERE comparison IS NULL ORDER BY start_time LIMIT ?"
    return list(map(Run._make, sql.run(query, (limit,))))


def settle(sql: Sql, run: Run, comparison: str) -> None:
    statement = "UPDATE promotion_history SET comparison = ? WHERE article = ? AND start_time = ?"
    sql.run(statement, (comparison, run.article, run.start_time))


def has_runs_before(sql: Sql, time: float) -> bool:
    query = "SELECT 1 FROM promotion_history WHERE start_time < ? AND end_time < ? LIMIT 1"
    return bool(sql.run(query, (time, time)))


def delete_runs_before(sql: Sql, time: float) -> None:
    sql.run("DELETE FROM promotion_history WHERE start_time < ? AND end_time < ?", (time, time))


def _end_run(sql: Sql, article: int, now: float) -> None:
    """One that has not lasted at all leaves no trace."""
    sql.run("DELETE FROM promotion_history WHERE article = ? AND start_time >= ?", (article, now))
    sql.run(f"UPDATE promotion_history SET end_time = ? WHERE {_IS_RUNNING}", (now, article, now))


def _withdraw(sql: Sql, article: int) -> None:
    sql.run("DELETE FROM promotions WHERE article = ?", (article,))
    record_change(sql, Change.PROMOTIONS)


def _kind(promotion: Promotion) -> tuple[bool, bool]:
    return promotion.pinned, promotion.breaking
