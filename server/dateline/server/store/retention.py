"""How long each thing is kept, how far expiry has come, and deleting what is older."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dateline.model.decay import DAY
from dateline.model.events import Kind
from dateline.server import wall
from dateline.server.settings import Settings
from dateline.server.store import examples
from dateline.server.store.database import Sql, last_number, run_among
from dateline.server.store.log import FIRST_CHANGE, IS_VOTE, Change, record_change

IMPRESSION_DAYS = 30  # in a database that has never kept them longer

# Counters: when expiry last ran, and the last time that a settled clock showed, or 0.
EXPIRED_TIME, KNOWN_TIME = "expired_time", "known_time"
TIDIED = "tidied"  # the position up to which stamps are mended, and repeated changes dropped

# Each is spelled as in its index, or the planners would not use that.
IMPRESSIONS, READS = (f"kind < {Kind.LIKE} AND kind = {kind}" for kind in (Kind.SEEN, Kind.READ))
VOTES, SHARES = IS_VOTE, f"kind = {Kind.SHARE}"
FIXES = "latitude IS NOT NULL"


class Cutoffs(NamedTuple):
    """For each thing, the time of the oldest that is kept."""

    impressions: float
    reads: float  # and votes and shares
    fixes: float
    totals: float


def cutoffs(sql: Sql, settings: Settings, now: float) -> Cutoffs:
    impression_days = settings.impression_days
    if impression_days is None:
        impression_days = 0 if last_number(sql, "predates_retention") else IMPRESSION_DAYS
    kept = impression_days, settings.read_days, settings.fix_days, settings.total_days
    impressions, reads, fixes, totals = (now - days * DAY if days else -math.inf for days in kept)
    return Cutoffs(impressions, reads, max(fixes, reads), totals)


def set_counter(sql: Sql, counter: str, value: float) -> None:
    sql.run("UPDATE counters SET value = ? WHERE name = ?", (int(value), counter))


def time_to_stamp(sql: Sql) -> float:
    """The time or, while a clock that has not settled is before the known time, that."""
    now = wall.clock.now()
    return now if wall.clock.settled_since() else max(now, last_number(sql, KNOWN_TIME))


def time_to_discard_by(sql: Sql) -> float:
    """The time or, until the clock settles, at most a day past the known time."""
    now = wall.clock.now()
    return (
        now if wall.clock.settled_since() else min(now, (last_number(sql, KNOWN_TIME) or now) + DAY)
    )


def older(sql: Sql, which: str, time: float, through: int, limit: int) -> list[int]:
    """The positions, up to one, of the oldest IMPRESSIONS, FIXES or the like before a time."""
    query = f"SELECT position FROM log WHERE {which} AND time < ? AND position + 0 <= ? "
    return [at for (at,) in sql.run(query + "ORDER BY time LIMIT ?", (time, through, limit))]


def delete_events(sql: Sql, positions: Sequence[int], announce: bool = True) -> None:
    """Unless this is announced, followers keep those of the events that they hold."""
    examples.delete(sql, positions)
    found = run_among(sql, "DELETE FROM log WHERE position IN ({}) RETURNING reader", positions)
    if announce and found:
        record_change(sql, Change.READER, readers=sorted({reader for (reader,) in found}))


def erase_fixes(sql: Sql, positions: Sequence[int]) -> None:
    statement = (
        "UPDATE log SET latitude = NULL, longitude = NULL, accuracy = NULL "
        "WHERE position IN ({}) RETURNING reader"
    )
    if found := run_among(sql, statement, positions):
        record_change(sql, Change.READER, readers=sorted({reader for (reader,) in found}))


def drop_repeated_changes(sql: Sql, after: int, through: int) -> None:
    """Delete the change entries that one between two positions repeats.

    An entry says only that its subject must be read again. So a follower misses nothing, however
    far behind it is.
    """
    latest = (
        "SELECT kind, reader, article, max(position) AS position FROM log "
        f"WHERE position > ? AND position <= ? AND kind + 0 >= {FIRST_CHANGE} GROUP BY 1, 2, 3"
    )
    repeated = (
        f"SELECT earlier.position FROM ({latest}) AS latest CROSS JOIN log AS earlier "
        f"WHERE earlier.kind >= {FIRST_CHANGE} AND earlier.kind = latest.kind "
        "AND earlier.reader = latest.reader AND earlier.article = latest.article "
        "AND earlier.position < latest.position"
    )
    sql.run(f"DELETE FROM log WHERE position IN ({repeated})", (after, through))
