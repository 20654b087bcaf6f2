"""Editors' pins and boosts: at most one an article."""

from dateline.server.store.database import Sql
from dateline.server.store.log import Change, record_change
from dateline.v1.catalog_service_pb2 import Promotion


def put(sql: Sql, article: int, promotion: Promotion, start_time: float) -> None:
    remove(sql, article)
    row = article, promotion.end_time.ToMicroseconds() / 1e6, promotion.SerializeToString()
    sql.run("INSERT INTO promotions VALUES (?, ?, ?, ?)", (*row, start_time))


def remove(sql: Sql, article: int) -> None:
    sql.run("DELETE FROM promotions WHERE article = ?", (article,))
    record_change(sql, Change.PROMOTIONS)


def running(sql: Sql, now: float) -> dict[int, Promotion]:
    """Each promotion by its article's number; the one that ends first comes first."""
    query = (
        "SELECT article, promotion FROM promotions WHERE end_time > ? ORDER BY end_time, article"
    )
    return {article: Promotion.FromString(data) for article, data in sql.run(query, (now,))}
