"""Counts over the whole log. They run in small steps on a thread, and leave the core to feeds."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Generic, NamedTuple, TypeVar

from dateline.model.decay import DAY
from dateline.server.backend import Backend
from dateline.server.store import log, reports, totals

Found = TypeVar("Found")
Step = TypeVar("Step")

TRAFFIC_DAYS = 28
_POSITIONS_A_STEP = 20_000
_REST = 4  # times as long as the step before it took
_PAGE_WAITS_SECONDS = 2.0


class Report(NamedTuple, Generic[Found]):
    found: Found | None  # None until a first count ends
    age: float  # seconds since its count began
    counting: bool


class Survey(Generic[Found]):
    """One count at a time, made only when a page asks for it."""

    def __init__(self, count: Callable[[], Found], patience: float = _PAGE_WAITS_SECONDS) -> None:
        self._count = count
        self._patience = patience
        self._lock = threading.Lock()
        self._running: Future[tuple[Found, float]] | None = None
        self._last: tuple[Found | None, float] = None, time.monotonic()

    def report(self) -> Report[Found]:
        """A new count if one ends soon, and else the last."""
        with self._lock:
            if self._running and self._running.done():
                self._collect()
            if not self._running:
                self._running = Future()
                # A pool's thread would hold up the server's exit.
                threading.Thread(target=self._run, args=[self._running], daemon=True).start()
            running = self._running
        wait([running], self._patience)
        with self._lock:
            if running is self._running and running.done():
                self._collect()
            found, began = self._last
            return Report(found, time.monotonic() - began, running is self._running)

    def _collect(self) -> None:
        ended, self._running = self._running, None
        assert ended
        self._last = ended.result()

    def _run(self, future: Future[tuple[Found, float]]) -> None:
        began = time.monotonic()
        try:
            future.set_result((self._count(), began))
        except Exception as error:
            future.set_exception(error)


def traffic(backend: Backend) -> Counter[tuple[int, int]]:
    """Impressions and reads by day and kind: the daily totals, and the log after them."""
    database, today = backend.database, int(backend.now() // DAY)
    days = range(today - TRAFFIC_DAYS + 1, today + 1)
    position, totalled = totals.traffic(database, days)
    counts, head = Counter(totalled), log.head(database)
    for start in _paced(range(position, head, _POSITIONS_A_STEP)):
        end = min(start + _POSITIONS_A_STEP, head)
        for day, kind, count in reports.events_by_day(database, start, end, days.start * DAY):
            counts[day, kind] += count
    return counts


def _paced(steps: Iterable[Step]) -> Iterator[Step]:
    took = 0.0
    for step in steps:
        time.sleep(_REST * took)
        began = time.monotonic()
        yield step
        took = time.monotonic() - began
