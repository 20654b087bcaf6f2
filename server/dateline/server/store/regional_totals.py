"""Reads by hour, region and article. A row has a crowd behind it, and never changes.

`open_hours` has the hours with reads that are yet to be counted: those after a log position.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dateline.model.events import Kind, Reach
from dateline.model.geo import Fix
from dateline.server.settings import Settings
from dateline.server.store import totals
from dateline.server.store.database import Sql, insert, listed
from dateline.server.store.retention import READS, cutoffs
from dateline.server.store.totals import Span

OTHER_ARTICLES = 0  # in place of an article's number: those that have no row of their own
# After its end, an hour stays open this long for reads that are on their way.
GRACE_SECONDS = 300
_KEPT_SECONDS = 7 * Span.DAY + 2 * Span.HOUR

_COUNTS_IN_A_REGION = f"reach = {Reach.REGIONAL} AND latitude + 0 IS NOT NULL"


class Read(NamedTuple):
    reader: int
    article: int
    dwell_ms: int | None
    fix: Fix


class Crowd(NamedTuple):
    region: int
    article: int
    readers: int  # the fewest that stand behind any of these numbers
    reads: int
    timed_reads: int
    dwell_ms: int


def open_hours(sql: Sql, after: int, through: int, since: float) -> None:
    """Note the hours of the reads between two positions."""
    statement = (
        f"INSERT INTO open_hours SELECT {totals.start_of_time(Span.HOUR)}, min(position) - 1 "
        f"FROM log WHERE position > ? AND position <= ? AND {_COUNTS_IN_A_REGION} "
        f"AND kind + 0 = {Kind.READ} AND time + 0 >= ? GROUP BY 1 ON CONFLICT DO NOTHING"
    )
    sql.run(statement, (after, through, since))


def kept_since(sql: Sql, settings: Settings, now: float) -> int:
    """The start of the first hour that is kept. They are made from fixes, so `fix_days` holds."""
    since = now - min(_KEPT_SECONDS, settings.fix_days * Span.DAY)
    return Span.HOUR.ceiling(max(since, cutoffs(sql, settings, now).totals))


def closed_until(now: float) -> int:
    """The end of the last hour that may be closed."""
    return Span.HOUR.floor(now - GRACE_SECONDS)


def hours_to_close(sql: Sql, now: float) -> list[int]:
    query = "SELECT start_time FROM open_hours WHERE start_time < ? ORDER BY 1"
    return [start for (start,) in sql.run(query, (closed_until(now),))]


def uncounted_reads(sql: Sql, hour: int) -> list[Read]:
    """Those of an open hour. Any that `totals` has yet to reach will open it again."""
    query = (
        f"SELECT reader, article, {totals.DWELL_MS}, latitude, longitude, coalesce(accuracy, 0) "
        f"FROM log WHERE {READS} AND time >= ? AND time < ? AND {_COUNTS_IN_A_REGION} "
        "AND position + 0 > (SELECT position FROM open_hours WHERE start_time = ?) "
        "AND position + 0 <= ?"
    )
    found = sql.run(query, (hour, hour + Span.HOUR, hour, totals.position(sql)))
    return [Read(reader, article, dwell, Fix(*fix)) for reader, article, dwell, *fix in found]


def close(sql: Sql, hour: int, crowds: Sequence[Crowd]) -> None:
    insert(sql, "INSERT INTO regional_totals VALUES {}", [(hour, *crowd) for crowd in crowds])
    sql.run("DELETE FROM open_hours WHERE start_time = ?", (hour,))


def oldest(sql: Sql) -> int | None:
    [(time,)] = sql.run("SELECT min(start_time) FROM regional_totals")
    return None if time is None else int(time)


def delete_before(sql: Sql, start_time: int) -> None:
    sql.run("DELETE FROM regional_totals WHERE start_time < ?", (start_time,))


def rows(times: range, crowd_size: int, region: int | None, articles: Sequence[int] | None) -> str:
    """A query for `region`, `article` and `totals.Counts`. `crowd_size` may have been raised."""
    return (
        "SELECT region, article, 0 AS impressions, reads, timed_reads, dwell_ms "
        f"FROM regional_totals WHERE start_time >= {times.start} AND start_time < {times.stop} "
        f"AND readers >= {crowd_size:d}"
        + ("" if region is None else f" AND region = {region:d}")
        + ("" if articles is None else f" AND article IN ({listed(articles)})")
    )
