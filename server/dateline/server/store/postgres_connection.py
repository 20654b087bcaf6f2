"""One connection to PostgreSQL, which reconnects, and gives up on a server that is silent."""

import itertools
import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict

from dateline.server.errors import invalid
from dateline.server.store.database import BUSY_SECONDS, Row, StoreUnavailable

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


class _Silent(psycopg.OperationalError):
    pass


class _Impatient(psycopg.Connection[Row]):
    """Keepalives do not notice a frozen server, since its kernel still answers them."""

    patience: Callable[[], float]

    def wait(self, gen: Generator[Any, Any, Any], *args: Any, **options: Any) -> Any:
        return super().wait(self._until_silent(gen), *args, **options)

    def _until_silent(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes this when the socket is ready and, with 0, ten times a second."""
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() - heard > self.patience():
                    raise _Silent("the server does not answer")
                wanted = steps.send(ready)
        except StopIteration as done:
            return done.value


class Connection:
    """Connects on first use, and again after a break. `patience` gives seconds of silence."""

    def __init__(self, parameters: dict[str, Any], patience: Callable[[], float]) -> None:
        self._parameters = parameters
        self.patience = patience
        self._cursor: psycopg.RawCursor[Row] | None = None
        self.session = 0  # counts the connections made

    def begin(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run a statement that rests on no earlier one, so that a new connection will do."""
        if self._cursor:
            try:
                return self.run(sql, parameters)
            except StoreUnavailable as error:
                # Only a connection that is left over from before a restart is worth a second try.
                if self._cursor or isinstance(error.__cause__, _Silent):
                    raise
        with self._retryable():
            raw = _Impatient.connect(autocommit=True, **self._parameters)
            raw.patience = lambda: self.patience()
            raw.adapters.register_loader("numeric", _Number)
            raw.execute(_SESSION.encode())
            self._cursor = psycopg.RawCursor(raw)
            self.session += 1
        return self.run(sql, parameters)

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Of several statements, which can have no parameters, the last with rows gives them."""
        with self._retryable():
            query = _numbered(sql) if parameters else sql.encode()
            cursor = self._connected().execute(query, parameters or None)
            rows = cursor.fetchall() if cursor.rownumber is not None else []
            while cursor.nextset():
                rows = cursor.fetchall() if cursor.rownumber is not None else rows
            return rows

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
            is_useless = isinstance(error, _Silent | psycopg.errors.ReadOnlySqlTransaction)
            if self._cursor and (is_useless or self._cursor.connection.closed):
                self.close()
            # Phones see this message, so it does not name the host.
            cause = type(error).__name__ if error.sqlstate else "no connection"
            raise StoreUnavailable(f"PostgreSQL: {cause}") from error


def parse(url: str) -> dict[str, Any]:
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
