"""Counts over the whole log. They run in small steps on a thread, and leave the core to feeds."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from dateline.model.compiled import Array
from dateline.server.backend import Backend
from dateline.server.feed import strategies
from dateline.server.store import reports, retention
from dateline.server.store.database import last_number

Found = TypeVar("Found")
Step = TypeVar("Step")

_READERS_A_STEP = 50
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


def counted_since(backend: Backend) -> float:
    """From when on both impressions and reads are kept. Either alone would skew a rate."""
    cutoffs = retention.cutoffs(backend.database, backend.settings, backend.now())
    return max(cutoffs.impressions, cutoffs.reads)


def arms(backend: Backend) -> list[Array]:
    """For each arm, its readers' exposures [readers, 3] to the feeds of that arm."""
    database, settings, since = backend.database, backend.settings, counted_since(backend)
    found: list[list[Array]] = [[np.empty((0, 3), np.int64)] for _ in settings.experiment]
    for readers in _paced(_readers(backend)):
        members: list[list[int]] = [[] for _ in found]
        for number, id in readers:
            members[strategies.arm(settings, id)].append(number)
        for strategy, numbers, parts in zip(settings.experiment, members, found, strict=True):
            prefix = f"{strategy}:{settings.experiment_name}:"
            rows = reports.exposures(database, numbers, prefix, since)
            parts.append(np.array(rows, np.int64).reshape(-1, 3))
    return [np.concatenate(parts) for parts in found]


def _readers(backend: Backend) -> Iterator[list[tuple[int, str]]]:
    before = last_number(backend.database, "readers") + 1
    while rows := reports.readers_before(backend.database, before, _READERS_A_STEP):
        yield [(number, id) for number, id, _ in rows]
        before = rows[-1][0]


def _paced(steps: Iterable[Step]) -> Iterator[Step]:
    took = 0.0
    for step in steps:
        time.sleep(_REST * took)
        began = time.monotonic()
        yield step
        took = time.monotonic() - began
