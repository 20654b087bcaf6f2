"""The HTTP port: metrics at /metrics, and the console everywhere else."""

import logging
import socket
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app
from waitress.server import create_server

from dateline.server import console
from dateline.server.backend import Backend
from dateline.server.runtime import ports
from dateline.server.runtime.courtesy import giving_way
from dateline.server.runtime.metrics import Metrics

_LARGEST_REQUEST_BYTES = 1 << 20


class HttpPort:
    """Serves from the first `show` until the process ends."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._is_started = False

    def show(self, backend: Backend, metrics: Metrics) -> None:
        """Nothing is kept of an earlier backend's console, not even its sign-ins."""
        registry = CollectorRegistry()
        registry.register(metrics)
        self._scrape: WSGIApplication = make_wsgi_app(registry)
        settings = backend.settings
        # The console takes keys, and this port has no TLS. Metrics hold no secret.
        private = settings.behind_tls_proxy or ports.is_loopback(settings.http_listen)
        self._pages = console.app(backend, metrics) if private else _not_found
        if not self._is_started:
            self._start()

    def _route(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if request["PATH_INFO"] == "/metrics":
            return self._scrape(request, respond)
        with giving_way():
            return self._pages(request, respond)

    def _start(self) -> None:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of each short wait
        server = create_server(
            self._route,
            sockets=[self._listener],
            ident="dateline",
            clear_untrusted_proxy_headers=False,  # the console reads them, as `proxy_hops` says
            max_request_body_size=_LARGEST_REQUEST_BYTES,
            asyncore_use_poll=True,  # select() fails once phones have taken the low descriptors
        )
        threading.Thread(target=server.run, name="http", daemon=True).start()
        self._is_started = True


def _not_found(_: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    respond("404 Not Found", [("Content-Type", "text/plain")])
    return [b"Metrics are at /metrics. The console needs loopback or --behind-tls-proxy.\n"]
