"""Giving one reader's events to another, at the same positions.

A merge moves the events that feeds use at once. Any others keep the number of the reader who is
gone, the source, and are the target's by a row in `merges` until the learner has moved them.
"""

import math
from collections.abc import Sequence

from dateline.server.store import history, reader_models, tallies, totals
from dateline.server.store.database import Sql, run_among
from dateline.server.store.log import Change, record_change


def begin(sql: Sql, source: int, target: int) -> None:
    """Nothing leads to the source afterwards."""
    _move(sql, history.latest(sql, source, -math.inf)["position"].tolist(), target)
    reader_models.merge(sql, source, target)
    tallies.merge(sql, source, target)
    sql.run("UPDATE merges SET target = ? WHERE target = ?", (target, source))
    if history.some_events(sql, source, 1):
        sql.run("INSERT INTO merges VALUES (?, ?)", (source, target))
        sql.run("DELETE FROM readers WHERE number = ?", (source,))
        record_change(sql, Change.ERASED, readers=[source])
    else:
        history.erase(sql, source)


def are_unfinished(sql: Sql) -> bool:
    return bool(sql.run("SELECT 1 FROM merges LIMIT 1"))


def go_on(sql: Sql) -> None:
    """Move some more events of an unfinished merge."""
    for source, target in sql.run("SELECT source, target FROM merges ORDER BY source LIMIT 1"):
        _move(sql, history.some_events(sql, source), target)
        if not history.some_events(sql, source, 1):
            sql.run("DELETE FROM merges WHERE source = ?", (source,))
            history.erase(sql, source)
            record_change(sql, Change.READER, readers=[target])


def _move(sql: Sql, positions: Sequence[int], target: int) -> None:
    run_among(sql, "UPDATE examples SET reader = ? WHERE position IN ({})", positions, target)
    # OFFSET keeps PostgreSQL on the index. It might read all the target's events to hash them.
    twin = "SELECT 1 FROM log AS own WHERE own.reader = ? AND own.event_id = log.event_id"
    # An event that was uploaded under both readers counts once...
    same = f"{twin} AND own.kind + 0 = log.kind AND own.article + 0 = log.article"
    query = (
        f"SELECT position FROM log WHERE EXISTS ({same} LIMIT 1 OFFSET 0) AND position IN ({{}})"
    )
    repeated = [position for (position,) in run_among(sql, query, positions, target)]
    totals.take_back(sql, repeated)
    run_among(sql, "DELETE FROM log WHERE position IN ({})", repeated)
    # ...but two phones that both number their events from 1 lose none.
    statement = (
        f"UPDATE log SET reader = ?, event_id = CASE WHEN EXISTS ({twin} LIMIT 1 OFFSET 0) "
        "THEN 'merged-' || position || '-' || time ELSE event_id END WHERE position IN ({})"
    )
    run_among(sql, statement, positions, target, target)
