"""The body of the learner's process. Of all that share a database, one learns at a time."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Protocol

import structlog

from dateline.server.errors import ApiError
from dateline.server.learning import clock
from dateline.server.learning.enrichment import Enricher
from dateline.server.learning.learner import Learner
from dateline.server.settings import Settings
from dateline.server.store import metadata
from dateline.server.store.database import Database
from dateline.server.store.fence import Fenced
from dateline.server.store.heartbeats import Heart

_IDLE_SECONDS = 1.0
_RETRY_SECONDS = 60.0

log = structlog.get_logger()


class Stop(Protocol):
    def is_set(self) -> bool: ...

    def wait(self, timeout: float) -> bool: ...


def run(database: Database, settings: Settings, stop: Stop) -> None:
    if not settings.manual_clock:
        # On a thread of its own, so that no new article waits for a model's training.
        arguments = database, "enricher", partial(_enrich, settings, stop), stop
        threading.Thread(target=_when_alone, args=arguments, name="enricher", daemon=True).start()
    _when_alone(database, "learner", partial(_learn, settings, stop), stop)


def _when_alone(database: Database, job: str, work: Callable[[Fenced], None], stop: Stop) -> None:
    """Do some work whenever no other process does. It can write only while that holds."""
    while not stop.is_set():
        try:
            with database.exclusive(job) as has_lock:
                if has_lock():
                    work(Fenced(database, job, has_lock))
        except ApiError as refusal:
            log.warning(f"{job}_waiting", reason=refusal.reason)
        stop.wait(_IDLE_SECONDS)


def _enrich(settings: Settings, stop: Stop, database: Fenced) -> None:
    enricher, heart = Enricher(database, settings), Heart(database, "enricher")
    try:
        while not stop.is_set() and database.is_mine():
            if not enricher.run():
                stop.wait(_IDLE_SECONDS / 2)
            heart.beat()
    except ApiError:
        raise
    except Exception:  # Nothing would start this thread again.
        log.exception("job_failed", job="enrichment", retry_seconds=_RETRY_SECONDS)
        heart.beat(failing=["enrichment"])
        stop.wait(_RETRY_SECONDS)


def _learn(settings: Settings, stop: Stop, database: Fenced) -> None:
    learner, is_mine = Learner(database, settings), database.is_mine
    idle_since, heart = time.monotonic(), Heart(database, "learner")
    while not stop.is_set() and is_mine():
        heart.beat(learner.failing)
        if not settings.manual_clock:
            if not learner.step(is_mine):
                stop.wait(_IDLE_SECONDS)
        elif _catch_up_with_clock(learner, is_mine):
            idle_since = time.monotonic()
        else:
            stop.wait(clock.pause(idle_since))


def _catch_up_with_clock(learner: Learner, is_mine: Callable[[], bool]) -> bool:
    """Under a manual clock nothing falls due until it is set, so that a replay is repeatable."""
    known = metadata.load(learner.state.database)
    set_at = known.get(metadata.MANUAL_TIME_POSITION, b"0")
    if int(set_at) <= int(known.get(metadata.LEARNED_THROUGH, 0)):
        return False
    learner.catch_up(is_mine)
    if is_mine():
        learner.state.database.write(
            lambda sql: metadata.put(sql, metadata.LEARNED_THROUGH, set_at)
        )
    return True
