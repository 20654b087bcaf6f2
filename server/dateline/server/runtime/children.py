"""Child processes that are replaced when they die, and never outlive their parent."""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import structlog

from dateline.server.errors import ApiError
from dateline.server.runtime import logs
from dateline.server.settings import Settings
from dateline.server.store.database import Database

log = structlog.get_logger()

Body = Callable[[Settings, Connection], None]

# A fork of a process in which gRPC has started hangs.
_SPAWN = multiprocessing.get_context("spawn")
_LONGEST_PAUSE_SECONDS = 30
_FOUND_REPLACED = 3  # an exit code
_CHECK_SECONDS = 0.25


class Child:
    """Runs `body(settings, pipe)`. The parent's questions come down the pipe: see `answer`."""

    def __init__(self, name: str, body: Body, settings: Settings) -> None:
        self.name = name
        self.restarts = 0
        self._arguments = name, body, settings
        self._questions = itertools.count()
        self._asking = threading.Lock()
        self._pause = 0.0
        self._start()

    def _start(self) -> None:
        with self._asking:
            self._pipe, theirs = _SPAWN.Pipe()
            self.process = _SPAWN.Process(target=_main, args=(*self._arguments, theirs))
            self.process.start()
            theirs.close()
        self._started = time.monotonic()
        log.info("started", child=self.name, pid=self.process.pid)

    @property
    def found_replaced(self) -> bool:
        """Whether it has ended because the database is not the one that it followed."""
        return self.process.exitcode == _FOUND_REPLACED

    def revive(self) -> None:
        """Replace the process if it has died: at once, unless it keeps dying young."""
        age = time.monotonic() - self._started
        if self.process.is_alive() or self.found_replaced or age < self._pause:
            return
        log.error("died, and is being replaced", child=self.name, exit_code=self.process.exitcode)
        young = age < 2 * _LONGEST_PAUSE_SECONDS
        self._pause = min(2 * self._pause + 1, _LONGEST_PAUSE_SECONDS) if young else 0
        self.restarts += 1
        self._start()

    def ask(self, seconds: float | None) -> Any:
        """The child's answer, or None if it is dead or takes longer than this."""
        with self._asking:
            question = next(self._questions)
            try:
                self._pipe.send(question)
                while self._pipe.poll(seconds):
                    answered, reply = self._pipe.recv()
                    if answered == question:
                        return reply
            except (EOFError, OSError):
                pass
        return None


def answer(pipe: Connection, reply: Callable[[], object]) -> None:
    """In the child: answer the parent's questions for as long as there is a parent."""
    while True:
        try:
            pipe.send((pipe.recv(), reply()))
        except (EOFError, OSError):
            os._exit(1)


def exit_when_replaced(database: Database) -> None:
    """In the child: it may have seen a commit that was lost before the parent saw it."""

    def watch() -> None:
        while not database.replaced:
            time.sleep(_CHECK_SECONDS)
            with suppress(Exception):
                database.check()
        os._exit(_FOUND_REPLACED)

    threading.Thread(target=watch, name="watch", daemon=True).start()


def stop(children: Sequence[Child], seconds: float) -> None:
    """Ask all to end, and kill those that are still there after `seconds`."""
    deadline = time.monotonic() + seconds
    for child in children:
        child.process.terminate()
    for child in children:
        child.process.join(max(0, deadline - time.monotonic()))
        child.process.kill()
        child.process.join()


def _main(name: str, body: Body, settings: Settings, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too, but the parent decides
    threading.Thread(target=_follow_parent, name="parent", daemon=True).start()
    logs.configure(settings, name)
    try:
        body(settings, pipe)
    except ApiError as refusal:
        log.error("cannot run", problem=refusal.message)
        sys.exit(1)
    except Exception:
        log.exception("crashed")
        sys.exit(1)


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()  # a pipe that the kernel closes, so this sees kill -9 too
    os._exit(1)
