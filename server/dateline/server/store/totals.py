"""Each article's impressions, reads, reading time and votes, by the minute, hour and day (UTC).

The totals name no reader, and outlive the events. The learner adds the log to them, and a query
adds the entries that it has yet to reach, so an event counts as soon as it is stored.
"""

from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from dateline.model.events import Kind
from dateline.server.store.database import Sql, last_number, listed
from dateline.server.store.retention import Cutoffs, set_counter

ALL_ARTICLES = 0  # in place of an article's number: the sum over all of them
LONGEST_READ_SECONDS = 1800  # a longer read counts as this long: the app was left open
MOST_UNTOTALLED = 50_000  # positions of the log that a query goes through


class Span(IntEnum):
    """The seconds that one row covers."""

    MINUTE = 60
    HOUR = 3600
    DAY = 86_400

    def floor(self, time: float) -> int:
        return int(time // self) * self

    def ceiling(self, time: float) -> int:
        return -self.floor(-time)

    def starts(self, since: float, until: float) -> range:
        """Of the rows that hold these two times, and those between."""
        return range(self.floor(since), self.floor(until) + 1, self)


class Counts(NamedTuple):
    impressions: int = 0
    reads: int = 0
    timed_reads: int = 0  # those that came with a dwell
    dwell_ms: int = 0  # of those


_IS_TIMED = f"kind = {Kind.READ} AND dwell IS NOT NULL"
DWELL_MS = (
    f"CAST(floor(1000 * CASE WHEN dwell > {LONGEST_READ_SECONDS} THEN {LONGEST_READ_SECONDS} "
    "ELSE dwell END) AS BIGINT)"
)
# What an entry of the log adds to each column.
_ADDS = {
    column: f"CASE WHEN {condition} THEN {amount} ELSE 0 END"
    for column, condition, amount in (
        ("impressions", f"kind = {Kind.SEEN}", 1),
        ("reads", f"kind = {Kind.READ}", 1),
        ("timed_reads", _IS_TIMED, 1),
        ("dwell_ms", _IS_TIMED, DWELL_MS),
        ("likes", f"kind = {Kind.LIKE}", 1),
        ("dislikes", f"kind = {Kind.DISLIKE}", 1),
    )
}
SUMS = ", ".join(f"sum({column}) AS {column}" for column in Counts._fields)
_POSITION = "(SELECT value FROM counters WHERE name = 'totalled')"


def position(sql: Sql) -> int:
    """Events up to here are in the totals."""
    return last_number(sql, "totalled")


def is_behind(sql: Sql) -> bool:
    """Whether the log holds entries that no query counts yet, as after a large import."""
    return last_number(sql, "log") - position(sql) > MOST_UNTOTALLED


def add(sql: Sql, through: int, erased: Cutoffs, kept_since: Mapping[Span, float]) -> None:
    """Count the events up to a position.

    One that is older than what has been erased is left out: it may have been counted before, and
    sent again once its id was forgotten.
    """
    if (after := position(sql)) >= through:
        return
    new = (
        "position > ? AND position <= ? "
        f"AND CASE WHEN kind = {Kind.SEEN} THEN time >= ? ELSE time >= ? END"
    )
    added = ", ".join(f"{column} = totals.{column} + excluded.{column}" for column in _ADDS)
    for span, since in kept_since.items():
        statement = (
            f"INSERT INTO totals SELECT {span}, * FROM ({_sums(span, new)}) AS sums WHERE true "
            f"ON CONFLICT (span, start_time, article) DO UPDATE SET {added}"
        )
        sql.run(
            statement, (after, through, max(erased.impressions, since), max(erased.reads, since))
        )
    set_counter(sql, "totalled", through)


def take_back(sql: Sql, positions: Sequence[int]) -> None:
    """Subtract events that are about to be erased, and leave no empty row to tell of them."""
    if not positions:
        return
    counted = f"position IN ({listed(positions)}) AND position + 0 <= {_POSITION}"
    # An event that `add` left out must not take a count below 0.
    lowered = ", ".join(
        f"{c} = CASE WHEN totals.{c} > sums.{c} THEN totals.{c} - sums.{c} ELSE 0 END"
        for c in _ADDS
    )
    for span in Span:
        sums = f"({_sums(span, counted)}) AS sums"
        # Without this, SQLite would go through every row of the span.
        are_theirs = (
            "(span, totals.start_time, totals.article) "
            f"IN (SELECT {span}, start_time, article FROM {sums})"
        )
        sql.run(
            f"UPDATE totals SET {lowered} FROM {sums} WHERE {are_theirs} "
            "AND totals.start_time = sums.start_time AND totals.article = sums.article"
        )
        sql.run(f"DELETE FROM totals WHERE {are_theirs} AND {' + '.join(_ADDS)} = 0")


def oldest(sql: Sql, span: Span) -> int | None:
    [(time,)] = sql.run(f"SELECT min(start_time) FROM totals WHERE span = {span}")
    return None if time is None else int(time)


def delete_before(sql: Sql, span: Span, start_time: int) -> None:
    sql.run(f"DELETE FROM totals WHERE span = {span} AND start_time < ?", (start_time,))


def rows(span: Span, starts: Collection[int], articles: Collection[int] | None = None) -> str:
    """A query for `start_time`, `article` and `Counts`, of some articles or of each. Sum its rows.

    It is one statement, so the totals and the log after them are of one moment.
    """
    wanted = f"start_time IN ({listed(starts)}) AND article " + (
        f"<> {ALL_ARTICLES}" if articles is None else f"IN ({listed(articles)})"
    )
    untotalled = f"position > {_POSITION} AND position <= {_POSITION} + {MOST_UNTOTALLED}"
    columns = ", ".join(["start_time", "article", *Counts._fields])
    return (
        f"SELECT {columns} FROM totals WHERE span = {span} AND {wanted} UNION ALL "
        f"SELECT {columns} FROM ({_sums(span, untotalled)}) AS sums WHERE {wanted}"
    )


def series(
    sql: Sql, span: Span, starts: Collection[int], articles: Collection[int]
) -> dict[tuple[int, int], Counts]:
    """By article and start time, where there are any."""
    query = f"SELECT article, start_time, {SUMS} FROM ({rows(span, starts, articles)}) AS found "
    found = sql.run(query + "GROUP BY 1, 2")
    return {(article, start): Counts._make(counts) for article, start, *counts in found}


def traffic(sql: Sql, days: range) -> list[Counts]:
    """Of all articles together, for each of some days since the Unix epoch."""
    starts = [day * Span.DAY for day in days]
    found = series(sql, Span.DAY, starts, [ALL_ARTICLES])
    return [found.get((ALL_ARTICLES, start), Counts()) for start in starts]


def start_of_time(span: Span) -> str:
    """`Span.floor` of an entry of the log."""
    return f"CAST(floor(time / {span}) AS BIGINT) * {span}"


def _sums(span: Span, which: str) -> str:
    """A query for what some entries of the log add to each row. `+ 0` spares log_by_age."""
    of_entries = ", ".join(f"sum({amount}) AS {column}" for column, amount in _ADDS.items())
    of_articles = ", ".join(f"sum({column})" for column in _ADDS)
    return (
        f"WITH own AS (SELECT {start_of_time(span)} AS start_time, article, {of_entries} FROM log "
        f"WHERE kind + 0 <= {Kind.DISLIKE} AND {which} GROUP BY 1, 2) SELECT * FROM own "
        f"UNION ALL SELECT start_time, {ALL_ARTICLES}, {of_articles} FROM own GROUP BY 1"
    )
