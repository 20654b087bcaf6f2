"""The main process of `dateline serve`."""

import json
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import structlog

from dateline.server.actions.keys import ensure_admin_key, key_file
from dateline.server.backend import Backend
from dateline.server.errors import failed_precondition
from dateline.server.runtime import children, learner, logs, ports, signals, tls, web, worker
from dateline.server.runtime.children import Child
from dateline.server.runtime.metrics import Metrics
from dateline.server.runtime.threads import repeating
from dateline.server.settings import Settings, last_served
from dateline.server.store.folder import hold_folder

log = structlog.get_logger()

ADDRESSES_FILE = "addresses.json"
_WATCH_SECONDS = 0.2
_POLLER_RETRY_SECONDS = 10
_SCRUB_SECONDS = 600
_EXIT_SECONDS = 5


def serve(settings: Settings) -> None:
    """Run until SIGTERM or Ctrl-C, then undo each step below in reverse."""
    logs.configure(settings, "main")
    signals.exit_on(signal.SIGTERM, signal.SIGINT)
    tls.credentials(settings)
    ports.check_plain_text(settings)
    with ExitStack() as stack:
        stack.enter_context(hold_folder(settings.data))
        settings = settings.model_copy(update={"listen": ports.free_grpc_address(settings.listen)})
        listener = ports.http_socket(settings)
        addresses = {"grpc": settings.listen, "http": ports.url_of(listener)}
        stack.enter_context(_published(settings.data / ADDRESSES_FILE, addresses))
        backend = stack.enter_context(closing(Backend(settings)))
        last_served.save(settings)
        if ensure_admin_key(backend) and key_file(settings).exists():
            log.info("the admin key is in a file", file=str(key_file(settings)))

        everyone: list[Child] = []
        stack.callback(children.stop, everyone, settings.drain_seconds + _EXIT_SECONDS)
        if settings.workers == 1:
            stack.enter_context(worker.serving(backend))
        else:
            _start_workers(settings, everyone)
            upkeep = repeating("maintain", worker.MAINTAIN_SECONDS, lambda _: _maintain(backend))
            stack.enter_context(upkeep)
        # The learner comes last: it then finds the shared kernels compiled, and delays no start.
        everyone.append(Child("learner", learner.main, settings))
        web.start(listener, backend, Metrics(backend, everyone[:-1], everyone[-1]))
        poller = repeating("sources", _POLLER_RETRY_SECONDS, lambda stop: _poll(backend, stop))
        stack.enter_context(poller)
        # This wipes expired fixes, and leaves little for DeleteReader's own scrub to do.
        stack.enter_context(repeating("scrub", _SCRUB_SECONDS, lambda _: backend.database.scrub()))

        with signals.only_once():
            log.info("serving", **addresses, tls=bool(settings.tls_cert), data=str(settings.data))
            while True:
                time.sleep(_WATCH_SECONDS)
                for child in everyone:
                    child.revive()


def _start_workers(settings: Settings, workers: list[Child]) -> None:
    """The first starts alone, so that the rest find the kernels compiled and the models mapped."""
    for numbers in ([1], range(2, settings.workers + 1)):
        workers.extend(Child(f"worker-{number}", worker.main, settings) for number in numbers)
        if any(child.ask(seconds=None) is None for child in workers):
            raise failed_precondition("WORKER_FAILED", "A worker could not start: see its log.")


def _maintain(backend: Backend) -> None:
    """Beside workers, the main process holds the state only once the console has asked for it."""
    if "state" in vars(backend):
        backend.state.maintain()


def _poll(backend: Backend, stop: threading.Event) -> None:
    from dateline.server.sources import poller  # its libraries need not delay the start

    poller.run(backend, stop)


@contextmanager
def _published(path: Path, addresses: dict[str, str]) -> Iterator[None]:
    """Let programs find ports that were chosen at the start."""
    draft = path.with_suffix(".tmp")
    try:
        draft.write_text(json.dumps(addresses))
        draft.replace(path)
    except OSError as error:  # a full disk must not keep feeds from being served
        log.warning("cannot write the addresses", file=str(path), problem=error.strerror)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
