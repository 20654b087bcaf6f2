"""The operator's web page: what has been learned, and whether it works."""

import threading
import time
from collections.abc import Iterable
from functools import cache
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import REGISTRY
from prometheus_client.registry import Collector

from dateline.server.backend import Backend


def app(backend: Backend, metrics: Collector = REGISTRY) -> WSGIApplication:
    """The console. Its libraries load at the first request, so that they delay no start."""
    started, building = time.monotonic(), threading.Lock()

    @cache
    def built() -> WSGIApplication:
        from dateline.server.console import site

        return site.build(backend, metrics, started)

    def serve(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        with building:
            site = built()
        return site(request, respond)

    return serve
