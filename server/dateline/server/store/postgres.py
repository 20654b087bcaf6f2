"""PostgreSQL, which any number of servers can share."""

import itertools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict

from dateline.server.errors import failed_precondition, invalid
from dateline.server.store.database import BUSY_SECONDS, Database, Row, Sql, StoreUnavailable
from dateline.server.store.schema import MIGRATIONS, refuse_newer

_READERS = 8  # connections, in each process
# A vanished machine, at either end, is noticed within about 15 s. The URL can override these.
_CLIENT = {
    "application_name": "dateline",
    "client_encoding": "UTF8",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_SESSION = f"""
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = '15s'; SET idle_in_transaction_session_timeout = '30s';
    SET lock_timeout = '{BUSY_SECONDS}s'; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
# Deployments in different schemas of one database do not share locks.
_KEY = "hashtextextended(current_schema() || ' dateline ' || {}, 0)"
# The lock is freed only once the commit is visible, so positions become visible in order. At a
# stricter isolation level, the snapshot would date from before the wait.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})".format(
    _KEY.format("'write'")
)
_PASSING = (
    psycopg.OperationalError,
    psycopg.errors.ReadOnlySqlTransaction,  # a standby, during a failover
    psycopg.errors.IdleInTransactionSessionTimeout,
)


class _Number(Loader):
    """sum() and avg() give plain numbers, as they do in SQLite."""

    def load(self, data: Buffer) -> float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> bytes:
    marks = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(marks)}", sql).encode()


class Connection:
    """Connects on first use, and again after a break."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = parameters
        self._cursor: psycopg.RawCursor[Row] | None = None
        self.session = 0  # counts the connections made

    def begin(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run a statement that rests on no earlier one, so that a new connection will do."""
        if self._cursor:
            try:
                return self.run(sql, parameters)
            except StoreUnavailable:
                if self._cursor:  # still connected, so not a leftover from before a restart
                    raise
        with self._retryable():
            raw = psycopg.connect(autocommit=True, **self._parameters)
            raw.adapters.register_loader("numeric", _Number)
            raw.execute(_SESSION.encode())
            self._cursor = psycopg.RawCursor(raw)
            self.session += 1
        return self.run(sql, parameters)

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        with self._retryable():
            cursor = self._connected().execute(_numbered(sql), parameters or None)
            return cursor.fetchall() if cursor.rownumber is not None else []

    def copy(self, table: str, rows: Iterable[Row]) -> None:
        with self._retryable(), self._connected().copy(f"COPY {table} FROM STDIN".encode()) as copy:
            for row in rows:
                copy.write_row(row)

    def close(self) -> None:
        cursor, self._cursor = self._cursor, None
        if cursor:
            cursor.connection.close()

    def _connected(self) -> psycopg.RawCursor[Row]:
        if not self._cursor:
            raise StoreUnavailable("the connection was lost")
        return self._cursor

    @contextmanager
    def _retryable(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.ProgramLimitExceeded:
            raise  # an OperationalError, but no retry would help
        except _PASSING as error:
            demoted = isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
            if self._cursor and (demoted or self._cursor.connection.closed):
                self.close()
            # Phones see this message, so it does not name the host.
            cause = type(error).__name__ if error.sqlstate else "no connection"
            raise StoreUnavailable(f"PostgreSQL: {cause}") from error


class _Jobs:
    """Session locks, all on one connection: dozens of sources may be polled at once."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._connection = Connection(parameters)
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
    def __init__(self, url: str) -> None:
        super().__init__()
        self._parameters = _parse(url)
        self._writer = Connection(self._parameters)
        self._readers = [Connection(self._parameters) for _ in range(_READERS)]
        self._free_readers = threading.Semaphore(_READERS)
        self._jobs = _Jobs(self._parameters)
        try:
            self._migrate()
        except (StoreUnavailable, psycopg.Error) as error:
            cause = " ".join(str(error.__cause__ or error).split())
            message = f"Cannot open the PostgreSQL database: {cause}"
            raise failed_precondition("BAD_DATABASE", message) from None

    def _migrate(self) -> None:
        if not self._pending(self):
            return
        with self._transaction() as sql:
            sql.run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
            for name in self._pending(sql):
                for statement in MIGRATIONS[name]:
                    # Text sorts by its bytes, as in SQLite.
                    portable = re.sub(r"\bTEXT\b", 'TEXT COLLATE "C"', statement)
                    sql.run(portable.format(key="BIGINT PRIMARY KEY", bytes="BYTEA"))
                sql.run("INSERT INTO migrations VALUES (?)", (name,))

    @staticmethod
    def _pending(sql: Sql) -> list[str]:
        [(table, encoding)] = sql.run("SELECT to_regclass('migrations'), getdatabaseencoding()")
        if encoding not in ("UTF8", "SQL_ASCII"):
            message = f"The PostgreSQL database is in {encoding}. Create one with ENCODING 'UTF8'."
            raise failed_precondition("BAD_DATABASE", message)
        applied = [name for (name,) in sql.run("SELECT name FROM migrations")] if table else []
        refuse_newer(applied)
        return [name for name in MIGRATIONS if name not in applied]

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        if not self._free_readers.acquire(timeout=BUSY_SECONDS):
            raise StoreUnavailable("all connections are busy")
        connection = self._readers.pop()
        try:
            return connection.begin(sql, parameters)
        finally:
            self._readers.append(connection)
            self._free_readers.release()

    def last_commit(self) -> object:
        return self.run("SELECT value FROM counters WHERE name = 'log'")[0][0]

    def exclusive(self, job: str) -> AbstractContextManager[Callable[[], bool]]:
        return self._jobs.exclusive(job)

    def scrub(self) -> None:
        """The data folder holds nothing of readers. PostgreSQL's own files are its vacuum's job."""

    def close(self) -> None:
        with self._committing:
            for connection in (self._writer, *self._readers):
                connection.close()
        self._jobs.close()

    @contextmanager
    def bulk(self) -> Iterator[Connection]:
        """One transaction that can also COPY."""
        with self._committing, self._transaction():
            yield self._writer

    @contextmanager
    def _transaction(self) -> Iterator[Sql]:
        try:
            self._writer.begin(_BEGIN)
            yield self._writer
            # After an error that a write swallowed, COMMIT alone would roll back and say nothing.
            self._writer.run("SELECT 1; COMMIT")
        except BaseException:
            with suppress(StoreUnavailable):
                self._writer.run("ROLLBACK")
            raise


def _parse(url: str) -> dict[str, Any]:
    """libpq's complaints quote the URL, or take part of a password for the host and quote that."""
    with suppress(psycopg.ProgrammingError, UnicodeError):
        given = conninfo_to_dict(url)
        if not any("@" in str(given.get(part, "")) for part in ("host", "port", "dbname")):
            return _CLIENT | given
    raise invalid(
        "BAD_SETTING",
        "The database URL must be like postgresql://user:password@host:5432/name. "
        "In a password, write @ as %40, / as %2F and % as %25.",
    )
