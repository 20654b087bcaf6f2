"""What the store needs of a database, and the shared commit that every write goes through."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from grpc import StatusCode

from dateline.server.errors import ApiError

Row = tuple[Any, ...]
Result = TypeVar("Result")

# How long a write waits for another process's before it is refused.
BUSY_SECONDS = 5

_VALUES_A_QUERY = 500
_ROWS_AN_INSERT = 100


class Sql(Protocol):
    """A database, to read from, or the transaction that `Database.write` hands out."""

    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run one statement, with ? for each parameter, and return its rows."""


class StoreUnavailable(ApiError):
    """The database is full, locked or out of reach. A fault in the SQL is never reported so."""

    def __init__(self, cause: object) -> None:
        message = f"The database cannot be used just now ({cause}). Try again."
        super().__init__(StatusCode.UNAVAILABLE, "STORE_UNAVAILABLE", message)


class StoreReplaced(StoreUnavailable):
    def __init__(self) -> None:
        super().__init__("it has been replaced by a copy that lacks some commits")


@dataclass
class _Write:
    work: Callable[[Sql], Any]
    result: Any = None
    error: Exception | None = None


@dataclass
class _Commit:
    writes: list[_Write] = field(default_factory=list)
    done: threading.Event = field(default_factory=threading.Event)


class Database(ABC):
    """Writers take turns, across all processes, so the log becomes visible in its own order.

    A failover or a restore can lose commits, and the numbers of their readers and articles then go
    to others. So an instance that finds a commit gone is `replaced` for good: every read and write
    raises StoreReplaced, and all that was built on it must be built again on a new instance.
    """

    def __init__(self) -> None:
        self.replaced = False
        self._next = _Commit()
        self._joining = threading.Lock()
        self._committing = threading.Lock()

    @abstractmethod
    def run(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Read, outside any transaction."""

    @abstractmethod
    def last_commit(self) -> object:
        """A cheap value that differs whenever any process has added to the log."""

    @abstractmethod
    def check(self) -> None:
        """Raise StoreUnavailable, within seconds, unless the same database still answers."""

    @abstractmethod
    def exclusive(self, job: str) -> AbstractContextManager[Callable[[], bool]]:
        """Try to be the one that runs `job`. Yields a test of whether this one (still) is."""

    @abstractmethod
    def scrub(self) -> None:
        """Remove every trace of what was deleted from the data folder."""

    @abstractmethod
    def has_tokens(self, expression: str) -> tuple[str, list[str]]:
        """A condition on the table `search`, and its parameters. See `search.all_of`."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[Sql]:
        """Wait for the turn to write; commit durably on the way out, or roll back on an error."""

    def write(self, work: Callable[[Sql], Result]) -> Result:
        """Run `work` atomically, and return its result once that is durable.

        Writes that arrive during a commit share the next one, which the first of them carries out.
        So `work` may run on another thread, and should be quick: every other writer waits for it.
        """
        mine = _Write(work)
        with self._joining:
            commit = self._next
            commit.writes.append(mine)
        if commit.writes[0] is mine:
            self._lead(commit)
        else:
            commit.done.wait()
        if mine.error:
            raise mine.error
        return cast(Result, mine.result)

    def _lead(self, commit: _Commit) -> None:
        failure: Exception | None = StoreUnavailable("the process is stopping")
        try:
            with self._committing:
                self._close_to_newcomers(commit)
                with self._transaction() as sql:
                    if len(commit.writes) == 1:
                        commit.writes[0].result = commit.writes[0].work(sql)
                    else:
                        for write in commit.writes:
                            _attempt(sql, write)
            failure = None
        except Exception as error:
            failure = error
        finally:
            self._close_to_newcomers(commit)  # in case Ctrl-C came during the wait
            if failure:
                # Even a write's own error is void: it may rest on an earlier one, now undone.
                for write in commit.writes:
                    write.error = failure
            commit.done.set()

    def _close_to_newcomers(self, commit: _Commit) -> None:
        with self._joining:
            if self._next is commit:
                self._next = _Commit()


def _attempt(sql: Sql, write: _Write) -> None:
    """Run one write of a shared commit, so that its failure undoes it alone."""
    sql.run("SAVEPOINT one_write")
    try:
        write.result = write.work(sql)
    except StoreUnavailable:
        raise  # the database may have dropped the whole transaction, savepoint and all
    except Exception as error:
        write.error = error
        sql.run("ROLLBACK TO SAVEPOINT one_write")
    sql.run("RELEASE SAVEPOINT one_write")


def write_if_possible(sql: Sql, work: Callable[[Sql], object]) -> None:
    """For a repair that a read finds need of. The read goes on, even on a full disk."""
    if isinstance(sql, Database):
        with suppress(StoreUnavailable):
            sql.write(work)


def run_among(sql: Sql, statement: str, values: Iterable[Any], *leading: Any) -> list[Row]:
    """Run a statement that ends in `IN ({})` for any number of values."""
    listed = list(values)
    rows = []
    for start in range(0, len(listed), _VALUES_A_QUERY):
        some = listed[start : start + _VALUES_A_QUERY]
        rows += sql.run(statement.format(",".join("?" * len(some))), [*leading, *some])
    return rows


def listed(numbers: Iterable[int]) -> str:
    """For `IN (...)`, in a statement that cannot be run in parts."""
    return ", ".join(f"{number:d}" for number in numbers) or "NULL"


def insert(sql: Sql, statement: str, rows: Sequence[Row]) -> list[Row]:
    """Run a statement with `VALUES {}` for any number of rows, many at a time."""
    returned = []
    for start in range(0, len(rows), _ROWS_AN_INSERT):
        some = rows[start : start + _ROWS_AN_INSERT]
        marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        returned += sql.run(statement.format(marks), [*chain.from_iterable(some)])
    return returned


def upsert(sql: Sql, table: str, key: str, rows: Sequence[NamedTuple]) -> None:
    """Add rows whose fields are named as columns. Where a key is known, set those columns."""
    if rows:
        columns = rows[0]._fields
        updates = ", ".join(f"{name} = excluded.{name}" for name in columns if name != key)
        into = f"INSERT INTO {table} ({', '.join(columns)}) VALUES {{}}"
        insert(sql, f"{into} ON CONFLICT ({key}) DO UPDATE SET {updates}", rows)


def take_numbers(sql: Sql, counter: str, count: int) -> range:
    """Numbers that were never used before, and never will be again."""
    statement = "UPDATE counters SET value = value + ? WHERE name = ? RETURNING value"
    [(last,)] = sql.run(statement, (count, counter))
    return range(last - count + 1, last + 1)


def last_number(sql: Sql, counter: str) -> int:
    return int(sql.run("SELECT value FROM counters WHERE name = ?", (counter,))[0][0])
