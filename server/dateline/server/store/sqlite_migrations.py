"""Migrating SQLite with sqlite-utils, on our own connection."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, cast

import sqlite_utils
from sqlite_utils.migrations import Migrations

from dateline.server.store import schema
from dateline.server.store.database import Row
from dateline.server.store.sqlite_connection import Connection


def applied(connection: Connection) -> list[str]:
    return [each.name for each in _migrations().applied(_database(connection))]


def apply(connection: Connection) -> None:
    _migrations().apply(_database(connection))


def _migrations() -> Migrations:
    def migrate(statements: list[str], database: sqlite_utils.Database) -> None:
        for statement in statements:
            database.execute(
                statement.format(key="INTEGER PRIMARY KEY", bytes="BLOB", clustered="WITHOUT ROWID")
            )

    migrations = Migrations("dateline")
    for name in schema.MIGRATIONS:
        migrations(name=name)(cast(Any, partial(migrate, schema.statements(name, "SQLite"))))
    return migrations


def _database(connection: Connection) -> sqlite_utils.Database:
    return sqlite_utils.Database(cast(Any, _DbApi(connection)), execute_plugins=False)


class _DbApi:
    """What sqlite-utils needs of a connection from Python's `sqlite3`, which apsw's is not."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @property
    def in_transaction(self) -> bool:
        return self._connection.raw.in_transaction

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> "_Cursor":
        return _Cursor(self._connection, sql, parameters)


class _Cursor:
    def __init__(self, connection: Connection, sql: str, parameters: Sequence[Any]) -> None:
        def describe(cursor: Any, *_: object) -> bool:
            self.description = cursor.description
            return True

        raw = connection.raw
        raw.exec_trace = describe  # Once its rows are fetched, apsw forgets a query's columns.
        try:
            self._rows = iter(connection.run(sql, parameters))
        finally:
            raw.exec_trace = None
        self.rowcount, self.lastrowid = raw.changes(), raw.last_insert_rowid()

    def __iter__(self) -> Iterator[Row]:
        return self._rows

    def fetchone(self) -> Row | None:
        return next(self._rows, None)

    def fetchall(self) -> list[Row]:
        return list(self._rows)
