"""A bounded cache of readers, found by id or by token."""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from dateline.model.compiled import Array
from dateline.server.state.reader import Reader
from dateline.server.store import readers as stored
from dateline.server.store.database import Sql

# On average; a reader with a longer history takes the room of several.
_EVENTS_A_READER = 150


class Readers:
    def __init__(self, sql: Sql, capacity: int) -> None:
        self._sql = sql
        self._capacity = capacity
        self._by_number: OrderedDict[int, Reader] = OrderedDict()  # least recently used first
        self._by_id: dict[str, Reader] = {}
        self._by_token: dict[bytes, Reader] = {}
        self._lock = threading.Lock()
        self._changes = 0
        self._unweighed = 0.0  # readers' worth of growth since the last trim

    def __len__(self) -> int:
        return len(self._by_number)

    def by_id(self, id: str) -> Reader | None:
        if reader := self._by_id.get(id):
            return self._used(reader)
        changes = self._changes
        return self._admit(stored.numbers_of(self._sql, [id]).get(id), changes)

    def by_token(self, digest: bytes) -> Reader | None:
        if reader := self._by_token.get(digest):
            return self._used(reader)
        changes = self._changes
        return self._admit(stored.with_token(self._sql, digest), changes, digest)

    def by_number(self, number: int) -> Reader | None:
        return self._admit(number, self._changes)

    def stranger(self, id: str) -> Reader:
        return Reader(self._sql, stored.ReaderRow(0, id, 0.0, b"", None, 0))

    def follow(self, entries: Array) -> None:
        """Hand events to those of their readers who are in memory."""
        self._unweighed += len(entries) / _EVENTS_A_READER
        for i, number in enumerate(entries["reader"].tolist()):
            if (reader := self._by_number.get(number)) and not reader.take(entries[i].item()):
                self.drop([number])

    def drop(self, numbers: Iterable[int]) -> None:
        """Forget readers who have changed in the store."""
        with self._lock:
            self._changes += 1
            for number in numbers:
                self._evict(number)

    def trim(self) -> None:
        """Make room for long histories, which are loaded after their readers are admitted."""
        if self._unweighed < self._capacity / 200:
            return
        with self._lock:
            self._unweighed = 0
            sizes = [(reader.number, reader.size) for reader in list(self._by_number.values())]
            excess = sum(size for _, size in sizes) - self._capacity * _EVENTS_A_READER
            # The latest to call stays, even if their history alone is too long.
            for number, size in sizes[:-1]:
                if excess <= 0:
                    break
                self._evict(number)
                excess -= size

    def _used(self, reader: Reader) -> Reader:
        try:  # noqa: SIM105 (`suppress` would cost every call a microsecond)
            self._by_number.move_to_end(reader.number)
        except KeyError:  # dropped this instant, by another thread
            pass
        return reader

    def _admit(
        self, number: int | None, changes: int, digest: bytes | None = None
    ) -> Reader | None:
        if number is None:
            return None
        if not (reader := self._by_number.get(number)):
            if not (rows := stored.rows(self._sql, [number])):
                return None
            reader = Reader(self._sql, rows[0])
        with self._lock:
            # What was read before a change, such as a revocation, serves this call and no other.
            if changes != self._changes:
                return reader
            if number not in self._by_number:
                reader = self._by_number[number] = Reader(self._sql, reader.row)
                self._by_id[reader.id] = reader
                self._unweighed += 1
            reader = self._by_number[number]
            if digest:
                reader.digests.add(digest)
                self._by_token[digest] = reader
            if len(self._by_number) > self._capacity:
                self._unlist(self._by_number.popitem(last=False)[1])
        return reader

    def _evict(self, number: int) -> None:
        if reader := self._by_number.pop(number, None):
            self._unlist(reader)

    def _unlist(self, reader: Reader) -> None:
        if self._by_id.get(reader.id) is reader:
            del self._by_id[reader.id]
        for digest in reader.digests:
            self._by_token.pop(digest, None)
