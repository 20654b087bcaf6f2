"""A promoted article's counts in the first hours of its promotion, and for as long just before.

They come from the totals by the minute, and are stored with the promotion before those expire.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from dateline.model.decay import HOUR
from dateline.server.store import labels, promotions, totals
from dateline.server.store.database import Sql
from dateline.server.store.promotions import Run
from dateline.server.store.totals import ALL_ARTICLES, Counts, Span

# News ages, so a longer stretch would tell more of the article's age than of its promotion.
LONGEST_SECONDS = int(6 * HOUR)
SHORTEST_SECONDS = 600  # for which the article must have been out, and unpromoted
FINAL_AFTER_SECONDS = 12 * HOUR  # from the start, which leaves time for events that come late
_A_COMMIT = 10


class Stretch(NamedTuple):
    seconds: int
    counts: Counts  # of the article
    all_reads: int  # of all articles


class Comparison(NamedTuple):
    during: Stretch
    before: Stretch | None


def of(sql: Sql, runs: Sequence[Run], now: float) -> list[Comparison]:
    live = [run for run in runs if run.comparison is None]
    available = labels.available_times(sql, {run.article for run in live})
    minutes = {run: _minutes(run, available[run.article], now) for run in live}
    starts = {start for both in minutes.values() for each in both for start in each or ()}
    found = totals.series(sql, Span.MINUTE, starts, [ALL_ARTICLES, *available]) if starts else {}

    def total(article: int, starts: range) -> Counts:
        rows = filter(None, (found.get((article, start)) for start in starts))
        return Counts(*map(sum, zip(*rows, strict=True)))

    def stretch(run: Run, starts: range) -> Stretch:
        seconds = len(starts) * Span.MINUTE
        return Stretch(seconds, total(run.article, starts), total(ALL_ARTICLES, starts).reads)

    def compared(run: Run) -> Comparison:
        during, before = minutes[run]
        return Comparison(stretch(run, during), None if before is None else stretch(run, before))

    return [_parsed(run.comparison) if run.comparison else compared(run) for run in runs]


def due(sql: Sql, now: float) -> list[Run]:
    """Some runs whose comparisons can be made final."""
    first = promotions.unsettled(sql, _A_COMMIT)
    return [run for run in first if run.start_time + FINAL_AFTER_SECONDS <= now]


def settle(sql: Sql, runs: Sequence[Run], comparisons: Sequence[Comparison]) -> None:
    for run, comparison in zip(runs, comparisons, strict=True):
        promotions.settle(sql, run, json.dumps(comparison))


def minutes_needed_since(sql: Sql, now: float) -> float:
    """By the comparisons that are not final, and by that of a promotion that begins now."""
    first = min([now, *(run.start_time for run in promotions.unsettled(sql, 1))])
    return Span.MINUTE.floor(first - LONGEST_SECONDS)


def _minutes(run: Run, available_time: float, now: float) -> tuple[range, range | None]:
    """During and before. A minute that was only partly promoted is in neither."""
    minute = Span.MINUTE
    start = minute.ceiling(max(run.start_time, available_time))
    end = minute.floor(min(run.end_time, now + minute, run.start_time + FINAL_AFTER_SECONDS))
    length = min(max(end - start, 0), LONGEST_SECONDS)
    unpromoted_until = minute.floor(run.start_time)
    room = minute.floor(unpromoted_until - max(available_time, run.previous_end))
    if room < SHORTEST_SECONDS:
        return range(start, start + length, minute), None
    length = min(length, room)
    before = range(unpromoted_until - length, unpromoted_until, minute)
    return range(start, start + length, minute), before


def _parsed(stored: str) -> Comparison:
    during, before = (
        each and Stretch(each[0], Counts(*each[1]), each[2]) for each in json.loads(stored)
    )
    return Comparison(during, before)
