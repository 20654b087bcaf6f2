"""One connection to SQLite, through apsw, whose wheels bring their own recent build of it.

The build that Python comes with is often older than 3.51.3, and can then corrupt a write-ahead log
when two connections write and checkpoint at once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import apsw

from dateline.server.store.database import BUSY_SECONDS, Row, StoreUnavailable

# Faults of the surroundings, and not of the SQL.
_PASSING = (
    apsw.BusyError,
    apsw.CantOpenError,
    apsw.FullError,
    apsw.IOError,
    apsw.LockedError,
    apsw.ProtocolError,
    apsw.ReadOnlyError,
)


class Connection:
    def __init__(self, path: Path, seconds: float = BUSY_SECONDS) -> None:
        try:
            self.raw = apsw.Connection(
                str(path.absolute()), apsw.SQLITE_OPEN_READWRITE, statementcachesize=512
            )
        except _PASSING as error:
            raise StoreUnavailable(error) from error
        self.raw.set_busy_timeout(round(1000 * seconds))
        self.run("PRAGMA synchronous = FULL")
        self.run("PRAGMA secure_delete = ON")
        self.run("PRAGMA wal_autocheckpoint = 0")  # see Sqlite._checkpoint

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        try:
            return self.raw.execute(sql, parameters).fetchall()
        except _PASSING as error:
            raise StoreUnavailable(error) from error

    def roll_back(self) -> None:
        if self.raw.in_transaction:
            self.run("ROLLBACK")

    def close(self) -> None:
        self.raw.close()


class ReadConnection(Connection):
    """It notes when SQLite compiles a statement. After a `.restore`, each is compiled anew."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.run("PRAGMA query_only = ON")
        self.compiled = compiled = set[int]()  # the kinds of action in such statements

        def note(action: int, *_: object) -> int:
            compiled.add(action)
            return apsw.SQLITE_OK

        self.raw.authorizer = note


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        # A full disk can end the transaction, and each later statement would then commit alone.
        if not self._connection.raw.in_transaction:
            raise StoreUnavailable("the transaction was rolled back")
        return self._connection.run(sql, parameters)
