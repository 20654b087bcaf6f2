"""PostgreSQL, which any number of servers can share."""

import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg

from dateline.server.errors import failed_precondition
from dateline.server.store import marks, schema
from dateline.server.store.database import (
    BUSY_SECONDS,
    Database,
    Row,
    Sql,
    StoreReplaced,
    StoreUnavailable,
)
from dateline.server.store.postgres_connection import Connection, parse

_READERS = 8  # connections, in each process
# How long the server may be silent: when asked for the head of the log, and when given real work.
_PROMPT_SECONDS, _PATIENT_SECONDS = 5, 120
# Deployments in different schemas of one database do not share locks.
_KEY = "hashtextextended(current_schema() || ' dateline ' || {}, 0)"
# The lock is freed only once the commit is visible, so positions become visible in order. At a
# stricter isolation level, the snapshot would date from before the wait.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})".format(
    _KEY.format("'write'")
)
# A dump from before there were marks leaves them in place when it is restored, but not this row.
_HEAD = (
    "SELECT value FROM counters WHERE name = 'log' "
    f"AND EXISTS (SELECT FROM migrations WHERE name = '{max(schema.MIGRATIONS)}')"
)


class _Jobs:
    """Session locks, all on one connection: dozens of sources may be polled at once."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._connection = Connection(parameters, lambda: _PROMPT_SECONDS)
        self._using = threading.Lock()
        self._held: set[str] = set()  # a session would be granted its own lock again

    @contextmanager
    def exclusive(self, job: str) -> Iterator[Callable[[], bool]]:
        connection, key, session = self._connection, _KEY.format("'job ' || ?"), None
        with self._using:
            lock = f"SELECT pg_try_advisory_lock({key})"
            if job not in self._held and connection.begin(lock, (job,))[0][0]:
                self._held.add(job)
                session = connection.session

        def in_session(sql: str, *parameters: str) -> bool:
            with self._using, suppress(StoreUnavailable):
                return session == connection.session and bool(connection.run(sql, parameters))
            return False

        try:
            yield lambda: in_session("SELECT 1")
        finally:
            if session:
                in_session(f"SELECT pg_advisory_unlock({key})", job)
                self._held.remove(job)

    def close(self) -> None:
        with self._using:
            self._connection.close()


class Postgres(Database):
    def __init__(self, url: str, create: bool = True) -> None:
        super().__init__()
        parameters = parse(url)
        self._answers = True  # whether it did when last asked for the head of the log
        self._seen = marks.Seen()
        self._writer = Connection(parameters, self._patience)
        self._readers = [Connection(parameters, self._patience) for _ in range(_READERS)]
        self._free_readers = threading.Semaphore(_READERS)
        self._jobs = _Jobs(parameters)
        try:
            self._migrate(create)
            self.check()
        except (StoreUnavailable, psycopg.Error) as error:
            self.close()
            cause = " ".join(str(error.__cause__ or error).split())
            message = f"Cannot open the PostgreSQL database: {cause}"
            raise failed_precondition("BAD_DATABASE", message) from None

    def _migrate(self, create: bool) -> None:
        self._writer.begin("SELECT 1")
        if not _pending(self._writer, create):
            return
        with self._unhurried(), self._rolled_back_on_error() as sql:
            sql.begin(_BEGIN)
            sql.run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
            for name in _pending(sql, create):
                # `pg_restore --clean` of an older version's dump leaves the later tables.
                for table in schema.tables_of(name) if name != min(schema.MIGRATIONS) else ():
                    sql.run(f"DROP TABLE IF EXISTS {table}")
                for statement in schema.statements(name, "PostgreSQL"):
                    # Text sorts by its bytes, as in SQLite.
                    portable = re.sub(r"\bTEXT\b", 'TEXT COLLATE "C"', statement)
                    sql.run(portable.format(key="BIGINT PRIMARY KEY", bytes="BYTEA", clustered=""))
                sql.run("INSERT INTO migrations VALUES (?)", (name,))
            [(last,)] = sql.run(marks.newest([]))
            sql.run(f"{marks.leave(last or 0)}; COMMIT")

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self._read(sql, parameters, self._patience)

    def last_commit(self) -> object:
        try:
            rows = self._read(_HEAD, (), lambda: _PROMPT_SECONDS)
        except StoreUnavailable:
            self._answers = False
            raise
        self._answers = True
        if not rows:
            self.replaced = True
            raise StoreReplaced
        return rows[0][0]

    def check(self) -> None:
        self.last_commit()

    def _patience(self) -> float:
        return _PATIENT_SECONDS if self._answers else _PROMPT_SECONDS

    def _read(
        self, sql: str, parameters: Sequence[Any], patience: Callable[[], float]
    ) -> list[Row]:
        if not self._free_readers.acquire(timeout=BUSY_SECONDS):
            raise StoreUnavailable("all connections are busy")
        connection, seen = self._readers.pop(), self._seen.marks
        try:
            connection.patience = patience
            query = marks.beside(sql, len(seen))
            rows = self._checked(connection, seen, query, [*seen, *parameters])
        finally:
            self._readers.append(connection)
            self._free_readers.release()
        return [row[:-2] for row in rows] if rows[0][-2] else []

    def _checked(
        self, connection: Connection, seen: frozenset[int], sql: str, parameters: Sequence[Any] = ()
    ) -> list[Row]:
        """Run a statement whose last column is `marks.newest` of those seen."""
        if not self.replaced:
            try:
                rows = connection.begin(sql, parameters)
            except psycopg.errors.UndefinedTable as error:
                if _HEAD not in sql and "commits" not in (error.diag.message_primary or ""):
                    raise
            else:
                if (newest := rows[0][-1]) is not None:
                    self._seen.advance(seen, newest)
                    return rows
        self.replaced = True
        raise StoreReplaced

    def exclusive(self, job: str) -> AbstractContextManager[Callable[[], bool]]:
        return self._jobs.exclusive(job)

    def scrub(self) -> None:
        """The data folder holds nothing of readers. PostgreSQL's own files are its vacuum's job."""

    def has_tokens(self, expression: str) -> tuple[str, list[str]]:
        """With a parameter, one plan would come to serve rare words and common ones alike."""
        return f"tokens @@ '{expression}'::tsquery", []

    def close(self) -> None:
        with self._committing:
            for connection in (self._writer, *self._readers):
                connection.close()
        self._jobs.close()

    @contextmanager
    def bulk(self) -> Iterator[Connection]:
        """One transaction that can also COPY."""
        with self._committing, self._unhurried(), self._transaction():
            yield self._writer

    @contextmanager
    def _transaction(self) -> Iterator[Sql]:
        with self._rolled_back_on_error() as sql:
            seen = self._seen.marks
            [(last,)] = self._checked(sql, seen, f"{_BEGIN}; {marks.newest(seen)}")
            yield sql
            # After an error that a write swallowed, COMMIT alone would roll back and say nothing.
            for (mark,) in sql.run(f"{marks.leave(last)}; COMMIT"):
                self._seen.advance(frozenset([last]), mark)

    @contextmanager
    def _rolled_back_on_error(self) -> Iterator[Connection]:
        try:
            yield self._writer
        except BaseException:
            with suppress(StoreUnavailable):
                self._writer.run("ROLLBACK")
            raise

    @contextmanager
    def _unhurried(self) -> Iterator[None]:
        self._writer.patience = lambda: math.inf
        try:
            yield
        finally:
            self._writer.patience = self._patience


def _pending(sql: Sql, create: bool) -> list[str]:
    [(table, its_key, encoding)] = sql.run(
        "SELECT to_regclass('migrations'), to_regclass('migrations_pkey'), getdatabaseencoding()"
    )
    if encoding not in ("UTF8", "SQL_ASCII"):
        message = f"The PostgreSQL database is in {encoding}. Create one with ENCODING 'UTF8'."
        raise failed_precondition("BAD_DATABASE", message)
    if table and not its_key:  # pg_restore adds the keys once all the rows are in
        raise StoreUnavailable("it is being restored")
    applied = [name for (name,) in sql.run("SELECT name FROM migrations")] if table else []
    return schema.pending(applied, create)
