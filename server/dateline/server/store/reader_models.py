"""What is learned of each reader: their STPM model, and their cluster."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dateline.model.papers import stpm
from dateline.model.ranking.history import StpmSummary
from dateline.server.store.database import Sql, run_among, upsert
from dateline.server.store.log import FIRST_CHANGE, Change, record_change
from dateline.server.store.models import layout

# A model in any other counts as none, until the learner has fitted it again.
LAYOUT = layout(StpmSummary._fields, stpm.Stpm._fields, stpm.GAUSSIAN_WIDTH)


class Fitted(NamedTuple):
    reader: int
    position: int  # of the last entry that the fit knew of
    summary: bytes  # the little that the default feed needs
    arrays: bytes
    oldest_fix_time: float = 0  # it was learned from no fix that is older
    layout: str = LAYOUT


class Summary(NamedTuple):
    position: int
    summary: bytes


def put(sql: Sql, models: Sequence[Fitted]) -> list[int]:
    """Store models, and return the readers whose model was dropped as out of date.

    A reader who was erased, or forgot their locations, during the fit must not get them back.
    """
    query = (
        f"SELECT reader, max(position) FROM log WHERE kind >= {FIRST_CHANGE} "
        f"AND kind IN ({Change.READER}, {Change.ERASED}) AND reader IN ({{}}) GROUP BY reader"
    )
    changed: dict[int, int] = dict(run_among(sql, query, [model.reader for model in models]))
    current = [model for model in models if changed.get(model.reader, 0) <= model.position]
    if readers := [model.reader for model in current]:
        upsert(sql, "reader_models", "reader", current)
        record_change(sql, Change.READER, readers=readers)
    return [model.reader for model in models if model.reader not in readers]


def summaries(sql: Sql, readers: Iterable[int]) -> dict[int, Summary]:
    query = "SELECT reader, position, summary FROM reader_models WHERE layout || '' = ? "
    rows = run_among(sql, query + "AND reader IN ({})", readers, LAYOUT)  # `||` spares its index
    return {reader: Summary(position, summary) for reader, position, summary in rows}


def arrays(sql: Sql, reader: int) -> bytes | None:
    query = "SELECT arrays FROM reader_models WHERE reader = ? AND layout = ?"
    found = sql.run(query, (reader, LAYOUT))
    return found[0][0] if found else None


def learned_before(sql: Sql, time: float, limit: int) -> list[int]:
    """Some of the readers whose models were learned from a fix that is older than a time."""
    query = "SELECT reader FROM reader_models WHERE oldest_fix_time < ? ORDER BY oldest_fix_time"
    return sorted(reader for (reader,) in sql.run(query + " LIMIT ?", (time, limit)))


def delete(sql: Sql, readers: Sequence[int], learned_before: float = math.inf) -> None:
    statement = "DELETE FROM reader_models WHERE oldest_fix_time + 0 < ? AND reader IN ({}) "
    if deleted := run_among(sql, statement + "RETURNING reader", readers, learned_before):
        record_change(sql, Change.READER, readers=sorted(reader for (reader,) in deleted))


def merge(sql: Sql, source: int, target: int) -> None:
    """The target keeps their model, or else takes the source's, until it is fitted again."""
    statement = (
        "UPDATE reader_models SET reader = ? WHERE reader = ? "
        "AND NOT EXISTS (SELECT 1 FROM reader_models WHERE reader = ?)"
    )
    sql.run(statement, (target, source, target))
    sql.run("DELETE FROM reader_models WHERE reader = ?", (source,))
    sql.run(
        "UPDATE reader_models SET position = 0 WHERE reader = ?", (target,)
    )  # all reads are new


def in_other_layouts(sql: Sql) -> list[int]:
    """The readers whose models must be fitted again."""
    query = "SELECT reader FROM reader_models WHERE layout < ? OR layout > ?"  # != takes no index
    return [reader for (reader,) in sql.run(query, (LAYOUT, LAYOUT))]


def set_clusters(sql: Sql, clusters: dict[int, int]) -> None:
    for cluster in set(clusters.values()):
        members = [reader for reader, its in clusters.items() if its == cluster]
        run_among(sql, "UPDATE readers SET cluster = ? WHERE number IN ({})", members, cluster)


def clusters(sql: Sql, readers: Iterable[int]) -> dict[int, int]:
    return dict(run_among(sql, "SELECT number, cluster FROM readers WHERE number IN ({})", readers))


def active_after(sql: Sql, position: int) -> set[int]:
    """The readers who appear in the log after a position."""
    query = "SELECT DISTINCT reader + 0 FROM log WHERE position > ?"
    return {reader for (reader,) in sql.run(query, (position,))}


def reader_count(sql: Sql) -> int:
    return int(sql.run("SELECT count(*) FROM readers")[0][0])


def some_readers(sql: Sql, limit: int) -> list[int]:
    """A sample of readers that is the same each time."""
    query = "SELECT number FROM readers ORDER BY number * 48271 % 65537, number LIMIT ?"
    return sorted(number for (number,) in sql.run(query, (limit,)))
