"""The default database: one SQLite file in the data folder."""

import hashlib
import math
import mmap
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlite_utils
from sqlite_utils.migrations import Migrations
from sqlite_utils.utils import sqlite3  # type: ignore[attr-defined]

from dateline.server.errors import failed_precondition
from dateline.server.store.database import BUSY_SECONDS, Database, Row, Sql, StoreUnavailable
from dateline.server.store.folder import lock, prepare
from dateline.server.store.residue import MOST_PAGES, PAGE_BYTES, Residue
from dateline.server.store.schema import MIGRATIONS, refuse_newer

FILE_NAME = "dateline.db"
# Earlier builds can corrupt a write-ahead log when two connections write and checkpoint at once.
WAL_IS_SAFE = sqlite3.sqlite_version_info >= (3, 51, 3)

_MARK_BYTES = 8
_IDLE_READERS = 8
_WAL_BYTES = 32 << 20  # a larger log is checkpointed
_WRITER_CACHE_KIB = 32 << 10
_PAGES_A_TURN = 4096  # wiped before other writers get a turn
_SCRUB_SECONDS = 60  # how long a scrub waits for a backup or another long read to end
_SCRUB_NAP_SECONDS = 0.05
# Faults of the surroundings. SQLite raises the same class for a misspelt column.
_PASSING = tuple(
    f"SQLITE_{name}"
    for name in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "PROTOCOL")
)

# With no adapter, the driver hunts for one at every NULL, which takes as long as 20 numbers do.
sqlite3.register_adapter(type(None), lambda none: none)


def existing_file(folder: Path) -> Path:
    """The database, for commands that must not create one."""
    if not (folder / FILE_NAME).is_file():
        message = f"{folder} holds no Dateline database. Name the data folder with --data."
        raise failed_precondition("BAD_DATA_FOLDER", message)
    return folder / FILE_NAME


@contextmanager
def _retryable() -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        _raise_if_passing(error)
        raise


def _raise_if_passing(error: Exception) -> None:
    if isinstance(error, OSError):
        raise StoreUnavailable(error.strerror) from error
    if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
        raise StoreUnavailable(error) from error


class Connection:
    def __init__(self, path: Path, seconds: float = BUSY_SECONDS) -> None:
        with _retryable():
            self.raw = sqlite3.connect(
                path, seconds, isolation_level=None, check_same_thread=False, cached_statements=512
            )
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA secure_delete = ON")
        self.run("PRAGMA wal_autocheckpoint = 0")  # see Sqlite._checkpoint
        self.run(f"PRAGMA journal_size_limit = {_WAL_BYTES}")

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            rows: list[Row] = self.raw.execute(sql, parameters).fetchall()
        except sqlite3.OperationalError as error:
            _raise_if_passing(error)
            raise
        return rows

    def close(self) -> None:
        self.raw.close()


class _Transaction:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        # A full disk can end the transaction, and each later statement would then commit alone.
        if not self._connection.raw.in_transaction:
            raise StoreUnavailable("the transaction was rolled back")
        return self._connection.run(sql, parameters)


class Sqlite(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        prepare(folder)
        self._folder = folder.absolute()
        self.path = self._folder / FILE_NAME
        self._residue = Residue(self.path)
        self._readers: list[Connection] = []
        self._checkpoint_at = _WAL_BYTES
        try:
            with _retryable(), lock(folder, "migrate", math.inf):
                self._open()
        except sqlite3.DatabaseError as error:
            message = f"{self.path} cannot be opened ({error}). Restore a backup, or change --data."
            raise failed_precondition("BAD_DATABASE", message) from error

    def _open(self) -> None:
        if not self.path.exists():
            self.path.touch(mode=0o600)
        self._writer = Connection(self.path)
        self._writer.run(f"PRAGMA page_size = {PAGE_BYTES}")
        self._writer.run(f"PRAGMA max_page_count = {MOST_PAGES}")
        self._writer.run(f"PRAGMA cache_size = -{_WRITER_CACHE_KIB}")
        layout = "SELECT * FROM pragma_page_size, pragma_auto_vacuum"
        if self._writer.run(layout) != [(PAGE_BYTES, 0)]:  # wiping relies on it
            raise sqlite3.DatabaseError("its page_size or auto_vacuum was changed")
        self._migrate()
        with (self._folder / "pulse").open("a+b") as file:
            if file.tell() < _MARK_BYTES:
                file.write(bytes(_MARK_BYTES))
                file.flush()
            self._last_commit = mmap.mmap(file.fileno(), _MARK_BYTES)

    def _migrate(self) -> None:
        database = sqlite_utils.Database(self._writer.raw, execute_plugins=False)
        migrations = Migrations("dateline")
        for name, statements in MIGRATIONS.items():

            def migrate(db: sqlite_utils.Database, statements: list[str] = statements) -> None:
                for statement in statements:
                    db.execute(statement.format(key="INTEGER PRIMARY KEY", bytes="BLOB"))

            migrations(name=name)(migrate)
        refuse_newer(applied.name for applied in migrations.applied(database))
        self._writer.run(f"PRAGMA journal_mode = {'WAL' if WAL_IS_SAFE else 'DELETE'}")
        if migrations.pending(database):
            with self._turn():
                migrations.apply(database)

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            connection = self._readers.pop()
        except IndexError:
            connection = Connection(self.path)
            connection.run("PRAGMA query_only = ON")
        try:
            return connection.run(sql, parameters)
        finally:
            if len(self._readers) < _IDLE_READERS:
                self._readers.append(connection)
            else:
                connection.close()

    def last_commit(self) -> object:
        return self._last_commit[:]

    @contextmanager
    def exclusive(self, job: str) -> Iterator[Callable[[], bool]]:
        with lock(self._folder, hashlib.sha256(job.encode()).hexdigest()[:16]) as held:
            yield lambda: held

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()
        with self._committing:
            # The last connection checkpoints as it closes, behind the back of the ledger.
            with suppress(StoreUnavailable, sqlite3.ProgrammingError), self._turn(seconds=0):
                self._checkpoint(self._writer, "PASSIVE")
            self._writer.close()

    @contextmanager
    def _turn(self, seconds: float = BUSY_SECONDS) -> Iterator[None]:
        """Be the one writer. SQLite's own lock favours whoever held it last, such as an import.

        So the next writer holds `queue` while it waits, and the last must queue up behind it.
        """
        with ExitStack() as stack:
            with _retryable(), lock(self._folder, "queue", seconds) as first:
                if not (first and stack.enter_context(lock(self._folder, "write", seconds))):
                    raise StoreUnavailable("another process is writing to it")
            yield

    @contextmanager
    def _transaction(self) -> Iterator[Sql]:
        with self._turn():
            self._writer.run("BEGIN IMMEDIATE")
            try:
                yield (sql := _Transaction(self._writer))
                sql.run("COMMIT")
            finally:
                self._writer.raw.rollback()
            self._last_commit[:] = os.urandom(_MARK_BYTES)
            size = self._residue.wal_bytes()
            if size > self._checkpoint_at:
                with suppress(StoreUnavailable):  # the write is durable all the same
                    self._checkpoint(self._writer, "PASSIVE")
            if not _WAL_BYTES < size <= self._checkpoint_at:
                # A long read keeps the log from starting over. Do not retry at every commit.
                self._checkpoint_at = size + size // 8 if size > _WAL_BYTES else _WAL_BYTES

    def _checkpoint(self, connection: Connection, mode: str) -> bool:
        """Copy the log to the file, noting the pages written. False if a reader is in the way."""
        with _retryable():
            pages = self._residue.unwiped()
            [(busy, logged, copied)] = connection.run(f"PRAGMA wal_checkpoint({mode})")
            self._residue.record(pages)
        return bool(not busy and logged == copied)

    def scrub(self) -> None:
        with closing(Connection(self.path, _SCRUB_NAP_SECONDS)) as connection:
            deadline = time.monotonic() + _SCRUB_SECONDS
            while True:
                with self._turn():
                    done = self._scrub_some(connection)
                if done:
                    return
                if done is None:
                    if time.monotonic() > deadline:
                        raise StoreUnavailable("a backup or another program is holding it")
                    time.sleep(_SCRUB_NAP_SECONDS)

    def _scrub_some(self, connection: Connection) -> bool | None:
        """Whether all is wiped, or None if someone was in the way."""
        if not WAL_IS_SAFE:
            self._writer.run("VACUUM")  # there is no log to tell which pages were written
            return True
        if not all(self._checkpoint(connection, mode) for mode in ("PASSIVE", "TRUNCATE")):
            return None
        try:
            connection.run("BEGIN IMMEDIATE")
        except StoreUnavailable as error:
            if getattr(error.__cause__, "sqlite_errorname", "") == "SQLITE_BUSY":
                return None
            raise
        try:
            if self._residue.wal_bytes():
                return None
            with _retryable():
                done = self._residue.wipe(_PAGES_A_TURN)
            # Any commit makes the other connections drop their cached pages, residue and all.
            connection.run("PRAGMA user_version = 0")
            connection.run("COMMIT")
        finally:
            connection.raw.rollback()
        return done
