"""The latest examples from which the blend's weights are learned. Each goes when its read does."""

from collections.abc import Sequence
from typing import NamedTuple

from dateline.server.store.database import Sql, last_number, run_among, take_numbers

MOST = 6000
_AT_A_TIME = 500


class ExampleRow(NamedTuple):
    position: int  # of its read, in the log
    layout: str
    data: bytes


def add(sql: Sql, examples: Sequence[ExampleRow]) -> None:
    """One whose read has been erased meanwhile is left out."""
    statement = "INSERT INTO examples SELECT ?, position, reader, ?, ? FROM log WHERE position = ?"
    for number, each in zip(take_numbers(sql, "examples", len(examples)), examples, strict=True):
        sql.run(statement, (number, each.layout, each.data, each.position))
    sql.run("DELETE FROM examples WHERE number <= ?", (count(sql) - MOST,))


def count(sql: Sql) -> int:
    """How many were ever added."""
    return last_number(sql, "examples")


def last_position(sql: Sql) -> int:
    return int(sql.run("SELECT max(position) FROM examples")[0][0] or 0)


def load(sql: Sql, layout: str) -> list[bytes]:
    """Those in a layout, in the order of their reads."""
    query = "SELECT position, number, data FROM examples WHERE number > ? AND number <= ?"
    last, rows = count(sql), []
    for after in range(max(last - MOST, 0), last, _AT_A_TIME):
        rows += sql.run(f"{query} AND layout = ?", (after, after + _AT_A_TIME, layout))
    return [data for *_, data in sorted(rows)]


def delete(sql: Sql, positions: Sequence[int]) -> None:
    run_among(sql, "DELETE FROM examples WHERE position IN ({})", positions)
