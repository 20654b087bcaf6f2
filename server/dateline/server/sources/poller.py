"""Polling many sources at once: few at a time, yet none waits for a dead one."""

import threading
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from queue import Empty, SimpleQueue
from urllib.parse import urlsplit

import structlog

from dateline.server import wall
from dateline.server.backend import Backend
from dateline.server.sources.manage import MAX_SOURCES
from dateline.server.sources.poll import loggable, longest_pause, poll
from dateline.server.store import sources as stored
from dateline.v1.source_service_pb2 import Poll

_AT_ONCE = 8
_AT_ONCE_A_HOST = 2
# A poll that takes longer goes on, but gives its turn to the next...
_TURN_SECONDS = 1.0
# ...up to this many in all.
_MOST_RUNNING = 48
_TICK_SECONDS = 0.5

_log = structlog.get_logger()

Result = tuple[str, Poll | None]


class _Polls:
    """Running polls. Each has a daemon thread, so that a hanging site cannot delay an exit."""

    def __init__(self, backend: Backend, early: bool) -> None:
        self.running: dict[str, float] = {}
        self._backend = backend
        self._early = early
        self._ended: SimpleQueue[Result] = SimpleQueue()

    def start(self, urls: Iterable[str]) -> list[str]:
        """Start those whose turn it is, and return the rest."""
        now = time.monotonic()
        hosts = [_host(url) for url, since in self.running.items() if now - since < _TURN_SECONDS]
        rest = []
        for url in urls:
            full = len(hosts) >= _AT_ONCE or len(self.running) >= _MOST_RUNNING
            if full or hosts.count(_host(url)) >= _AT_ONCE_A_HOST:
                rest.append(url)
            elif url not in self.running:
                self.running[url] = now
                hosts.append(_host(url))
                threading.Thread(target=self._poll, args=[url], name="poll", daemon=True).start()
        return rest

    def wait(self) -> Result | None:
        """The next poll to end, if one does soon."""
        try:
            url, result = self._ended.get(timeout=_TICK_SECONDS)
        except Empty:
            return None
        del self.running[url]
        return url, result

    def _poll(self, url: str) -> None:
        result = None
        try:
            result = poll(self._backend, url, early=self._early)
        except Exception:
            _log.exception("poll not recorded", source=loggable(url))
            # It is still due, and the site must not be asked again at once.
            time.sleep(0 if self._early else 60)
        finally:
            self._ended.put((url, result))


def poll_now(backend: Backend, urls: Iterable[str]) -> Iterator[Result]:
    """Poll sources, due or not, and yield each result as it comes."""
    polls = _Polls(backend, early=True)
    waiting = list(urls)
    while (waiting := polls.start(waiting)) or polls.running:
        if ended := polls.wait():
            yield ended


def run(backend: Backend, stop: threading.Event) -> None:
    """Poll each source when it is due, until told to stop."""
    polls = _Polls(backend, early=False)
    waiting: list[str] = []
    next_look = 0.0
    while not stop.is_set():
        if time.monotonic() >= next_look:
            next_look = time.monotonic() + _TURN_SECONDS
            try:
                waiting = stored.due(
                    backend.database, wall.clock.now(), longest_pause(backend.settings)
                )
            except Exception as error:
                _log.warning("sources cannot be listed", error=str(error))
        waiting = polls.start(waiting)
        url, result = polls.wait() or ("", None)
        if result:
            report = _log.info if result.ok else _log.warning
            report("polled", source=loggable(url), result=result.message)


@lru_cache(MAX_SOURCES)
def _host(url: str) -> str | None:
    return urlsplit(url).hostname
