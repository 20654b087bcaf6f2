"""The main process of `dateline serve`."""

import json
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import structlog

from dateline.model import kernel_cache
from dateline.server.actions import experiments
from dateline.server.actions.keys import ensure_admin_key, key_file
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, failed_precondition
from dateline.server.runtime import children, learner, logs, ports, signals, tls, worker
from dateline.server.runtime.children import Child
from dateline.server.runtime.http_port import HttpPort
from dateline.server.runtime.metrics import Metrics
from dateline.server.runtime.threads import repeating
from dateline.server.settings import Settings, last_served
from dateline.server.settings.serving import OFF
from dateline.server.store.database import StoreUnavailable
from dateline.server.store.folder import hold_folder, reserve_freed
from dateline.server.store.sqlite import existing_file

log = structlog.get_logger()

ADDRESSES_FILE = "addresses.json"
_WATCH_SECONDS = 0.2
_POLLER_RETRY_SECONDS = 10
_SCRUB_SECONDS = 600
_EXIT_SECONDS = 5
_RELOAD_SECONDS = 1


def serve(settings: Settings) -> None:
    """Run until SIGTERM or Ctrl-C. If the database is replaced, start over on the same ports."""
    logs.configure(settings, "main")
    signals.exit_on(signal.SIGTERM, signal.SIGINT)
    tls.credentials(settings)
    ports.check_plain_text(settings)
    with hold_folder(settings.data):
        kernel_cache.fall_back_to(settings.data / "cache" / "kernels")
        settings = settings.model_copy(update={"listen": ports.free_grpc_address(settings.listen)})
        web = None if settings.web_listen == OFF else ports.claim(settings, "web_listen")
        listener = ports.claim(settings, "http_listen")
        addresses = {"grpc": settings.listen, "http": ports.url_of(listener)}
        if web:
            addresses["web"] = ports.url_of(web, secure=bool(settings.tls_cert))
        http = HttpPort(listener)
        _serve_until_replaced(settings, web, http, addresses, is_first=True)
    while True:
        try:
            if not settings.database:
                existing_file(settings.data)  # or the folder would be made, in a restore's way
            with hold_folder(settings.data):
                _serve_until_replaced(settings, web, http, addresses, is_first=False)
        except ApiError as refusal:
            log.warning("cannot reload yet", problem=refusal.message)
            time.sleep(_RELOAD_SECONDS)


def _serve_until_replaced(
    settings: Settings,
    web: socket.socket | None,
    http: HttpPort,
    addresses: dict[str, str],
    is_first: bool,
) -> None:
    """On the way out, each step below is undone in reverse."""
    with ExitStack() as stack:
        stack.enter_context(_published(settings.data / ADDRESSES_FILE, addresses))
        backend = stack.enter_context(closing(Backend(settings, create=is_first)))
        database = backend.database
        if is_first:
            _settle_experiment(backend)
        last_served.save(settings)
        _settle_admin_key(backend, is_first)

        everyone: list[Child] = []
        stack.callback(children.stop, everyone, settings.drain_seconds + _EXIT_SECONDS)
        if settings.workers == 1:
            stack.enter_context(worker.serving(backend, web))
        else:
            _start_workers(settings, web, everyone)
            upkeep = repeating("maintain", worker.MAINTAIN_SECONDS, lambda _: _maintain(backend))
            stack.enter_context(upkeep)
        # The learner comes last: it then finds the shared kernels compiled, and delays no start.
        everyone.append(Child("learner", learner.main, settings))
        http.show(backend, Metrics(backend, everyone[:-1], everyone[-1]))
        poller = repeating("sources", _POLLER_RETRY_SECONDS, lambda stop: _poll(backend, stop))
        stack.enter_context(poller)
        # This wipes expired fixes, and leaves little for DeleteReader's own scrub to do.
        stack.enter_context(repeating("scrub", _SCRUB_SECONDS, lambda _: database.scrub()))

        with signals.only_once(), _closed_on_exit(web):
            log.info("serving", **addresses, tls=bool(settings.tls_cert), data=str(settings.data))
            while not (database.replaced or any(child.found_replaced for child in everyone)):
                for child in everyone:
                    child.revive()
                time.sleep(_WATCH_SECONDS)
        database.replaced = True  # if only a child knew, so that no call here is waited for
        log.error("the database has lost commits, as by a failover or a restore; reloading")


def _settle_admin_key(backend: Backend, is_first: bool) -> None:
    file = key_file(backend.settings)
    try:
        if ensure_admin_key(backend) and file.exists():
            log.info("the admin key is in a file", file=str(file))
    except ApiError as refusal:
        # The key that this server was started with may have been rotated while it ran.
        if is_first or refusal.reason != "ADMIN_KEY_RETIRED":
            raise


def _settle_experiment(backend: Backend) -> None:
    try:
        experiments.follow_settings(backend)
    except StoreUnavailable as error:  # a full disk must not keep feeds from being served
        log.warning("cannot store the experiment in the settings", problem=error.message)


def _start_workers(settings: Settings, web: socket.socket | None, workers: list[Child]) -> None:
    """The first starts alone, so that the rest find the kernels compiled and the models mapped."""
    body = partial(worker.main, web)
    for numbers in ([1], range(2, settings.workers + 1)):
        workers.extend(Child(f"worker-{number}", body, settings) for number in numbers)
        if any(child.ask(seconds=None) is None for child in workers):
            raise failed_precondition("WORKER_FAILED", "A worker could not start: see its log.")


def _maintain(backend: Backend) -> None:
    """Beside workers, the main process holds the state only once the console has asked for it."""
    backend.database.check()
    if "state" in vars(backend):
        backend.state.maintain()


def _poll(backend: Backend, stop: threading.Event) -> None:
    from dateline.server.sources import poller  # its libraries need not delay the start

    poller.run(backend, stop)


@contextmanager
def _closed_on_exit(listener: socket.socket | None) -> Iterator[None]:
    """Left open here while the workers drain, it would take connections that nobody answers."""
    try:
        yield
    except SystemExit:
        if listener:
            listener.close()
        raise


@contextmanager
def _published(path: Path, addresses: dict[str, str]) -> Iterator[None]:
    """Let programs find ports that were chosen at the start."""
    draft = path.with_suffix(".tmp")
    try:
        with reserve_freed(path.parent):
            draft.write_text(json.dumps(addresses))
        draft.replace(path)
    except OSError as error:  # a full disk must not keep feeds from being served
        log.warning("cannot write the addresses", file=str(path), problem=error.strerror)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
