"""Real server processes on the measured core: Dateline's, and its peers'."""

import os
import re
import secrets
import socket
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import grpc
import psutil

from benchmarks.kit import peers, processes, stores
from dateline.server.store.copies import move

ADMIN_KEY = secrets.token_urlsafe(24)
# A benchmark calls far more often than any phone may.
_FLAGS = [
    f"--{limit}=1000000000"
    for limit in (
        "reader-calls-per-minute",
        "reader-events-per-hour",
        "reader-events-per-day",
        "signups-per-hour",
    )
]
_START_SECONDS = 600  # A first start compiles the kernels.


class Server:
    def __init__(self, process, port, log, database):
        self.process, self.port, self.log = process, port, log
        self._parents = [process, *database]

    def family(self):
        """Every process that works for it: its learner and its database too."""
        return processes.families(self._parents)

    def memory(self):
        return processes.memory(self.family())

    def cpu_during(self, work):
        """The CPU seconds that the family spends while `work` runs, and what that returns."""
        before = processes.cpu_clocks(self.family())
        result = work()
        after = processes.cpu_clocks(self.family())
        return sum(seconds - before.get(pid, 0) for pid, seconds in after.items()), result

    def wait_for(self, condition):
        deadline = time.monotonic() + _START_SECONDS
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server is not running:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.01)

    def logged(self, words):
        return words in self.log.read_text()

    def web_port(self):
        return int(re.search(r'"web": "[^"]*:(\d+)"', self.log.read_text())[1])

    def http_port(self):
        return int(re.search(r'"http": "[^"]*:(\d+)/?"', self.log.read_text())[1])

    def wait_until_idle(self):
        """Until the learner has loaded, so that its start is not charged to the calls."""
        self.wait_for(lambda: self.cpu_during(lambda: time.sleep(0.3))[0] < 0.03)

    def set_learner_aside(self):
        """Move it to the other core, where it gives way to the load at once."""
        self.wait_for(lambda: self.logged('"serving"'))
        for child in self.process.children(recursive=True):
            for thread in child.threads():
                os.sched_setaffinity(thread.id, {processes.OTHER_CORE})
                os.sched_setscheduler(thread.id, os.SCHED_IDLE, os.sched_param(0))

    def _is_serving(self):
        with (
            suppress(OSError, grpc.RpcError),
            socket.create_connection(("127.0.0.1", self.port)),
            grpc.insecure_channel(f"127.0.0.1:{self.port}") as channel,
        ):
            return channel.unary_unary(peers.HEALTH)(b"", timeout=5) == peers.SERVING
        return False


@contextmanager
def _started(arguments, database=()):
    """`arguments` are followed by an address. The server gains `start_seconds`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.NamedTemporaryFile() as log:
        began = time.perf_counter()
        variables = os.environ | {"DATELINE_ADMIN_KEY": ADMIN_KEY}
        command = [sys.executable, *arguments, f"127.0.0.1:{port}"]
        process = processes.start(command, log, env=variables)
        try:
            server = Server(process, port, Path(log.name), database)
            server.wait_for(server._is_serving)
            server.start_seconds = time.perf_counter() - began
            yield server
            if server.logged("job_failed"):
                raise RuntimeError(
                    f"A job of the learner failed:\n{server.log.read_text()[-3000:]}"
                )
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
            process.wait()


@contextmanager
def installed(run, store):
    """A copy of the store in the database under test, as the flags that name it."""
    with ExitStack() as stack:
        if not run.postgres:
            yield [f"--data={stack.enter_context(stores.copied(run, store)).folder}"]
            return
        url = stack.enter_context(run.cluster.database())
        move(store.folder, url)
        run.cluster.execute("CHECKPOINT")
        yield [f"--data={stack.enter_context(run.folder())}", f"--database={url}"]


def serving(run, *flags):
    own = ["--web-listen=127.0.0.1:0", "--http-listen=127.0.0.1:0", "--drain-seconds=0", "--listen"]
    database = [run.cluster.process] if run.postgres else []
    return _started([*processes.DATELINE, "serve", *_FLAGS, *flags, *own], database)


@contextmanager
def dateline(run, store, *more):
    """Under the manual clock, so that the learner stays out of the way."""
    with installed(run, store) as flags, serving(run, *flags, *more, "--manual-clock") as server:
        server.wait_for(lambda: server.logged('"serving"'))
        server.wait_until_idle()
        yield server


def empty():
    return _started([peers.__file__])


@contextmanager
def pgvector(run, store):
    from benchmarks.kit import vectors

    with run.cluster.database() as url:
        vectors.fill(url, store)
        run.cluster.execute("CHECKPOINT")
        with _started([peers.__file__, url], [run.cluster.process]) as server:
            yield server
