"""Keeping the totals that reports read. Each generator yields after a commit."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

from dateline.model.decay import DAY, HOUR
from dateline.server.learning.crowds import crowds
from dateline.server.settings import Settings
from dateline.server.state import State
from dateline.server.store import (
    comparisons,
    labels,
    promotions,
    regional_totals,
    retention,
    totals,
)
from dateline.server.store.database import Database, Sql, last_number
from dateline.server.store.totals import Span

POSITIONS_A_COMMIT = 5000
_COMMITS_A_TURN = 100
# Between rounds, this much of the log is left for the round to mend before it is counted.
_LEFT_FOR_THE_ROUND = totals.MOST_UNTOTALLED // 5
_HOURS_KEPT_SECONDS = DAY + 2 * HOUR


def add(sql: Sql, through: int, settings: Settings, now: float) -> None:
    """Count the log up to a position."""
    erased = retention.cutoffs(sql, settings, last_number(sql, retention.EXPIRED_TIME))
    since = regional_totals.kept_since(sql, settings, now)
    regional_totals.open_hours(sql, totals.position(sql), through, since)
    totals.add(sql, through, erased, _kept_since(sql, now))


def keep_up(state: State) -> bool:
    """The job for what cannot wait for a round. Under a manual clock, it does all of it."""
    most = None if state.settings.manual_clock else _COMMITS_A_TURN
    return bool(list(islice(_catch_up(state), most)))


def finish(database: Database, settings: Settings, now: float) -> Iterator[None]:
    """Close the regions' hours that are over, and make promotions' results final."""
    for hour in regional_totals.hours_to_close(database, now):
        found = crowds(regional_totals.uncounted_reads(database, hour), settings.crowd_size)
        database.write(partial(regional_totals.close, hour=hour, crowds=found))
        yield
    while runs := comparisons.due(database, now):
        compared = comparisons.of(database, runs, now)
        database.write(partial(comparisons.settle, runs=runs, comparisons=compared))
        yield


def drop_old(database: Database, settings: Settings, now: float) -> Iterator[None]:
    """Delete what no report goes back to, and what is past `total_days`."""
    cutoff = retention.cutoffs(database, settings, now).totals
    for span, since in _kept_since(database, now).items():
        since = max(since, cutoff)
        while (first := totals.oldest(database, span)) is not None and first + span <= since:
            end = min(first + max(span, 10 * Span.MINUTE), span.floor(since))
            database.write(partial(totals.delete_before, span=span, start_time=end))
            yield
    since = regional_totals.kept_since(database, settings, now)
    while (first := regional_totals.oldest(database)) is not None and first < since:
        database.write(partial(regional_totals.delete_before, start_time=first + 1))
        yield
    if promotions.has_runs_before(database, cutoff):
        database.write(partial(promotions.delete_runs_before, time=cutoff))
        yield


def _catch_up(state: State) -> Iterator[None]:
    """The labels that an upgrade lacks, and most of a large import."""
    database = state.database
    while labels.are_missing(database):
        database.write(labels.add_missing)
        yield
    last = state.position - _LEFT_FOR_THE_ROUND
    while (through := totals.position(database) + POSITIONS_A_COMMIT) <= last:
        database.write(partial(add, through=through, settings=state.settings, now=state.now()))
        yield


def _kept_since(sql: Sql, now: float) -> dict[Span, float]:
    return {
        Span.MINUTE: comparisons.minutes_needed_since(sql, now),
        Span.HOUR: Span.HOUR.floor(now - _HOURS_KEPT_SECONDS),
        Span.DAY: -math.inf,
    }
