"""Every service behind the interceptor, for gRPC and for the web, with health and reflection."""

import threading

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from dateline.server.actions import erasure
from dateline.server.api.admin import AdminService
from dateline.server.api.catalog import CatalogService
from dateline.server.api.experiments import ExperimentService
from dateline.server.api.feed import FeedService
from dateline.server.api.interceptor import Interceptor
from dateline.server.api.metrics import QUEUE_DEPTH
from dateline.server.api.native import NativeCalls
from dateline.server.api.readers import ReaderService
from dateline.server.api.reports import ReportService
from dateline.server.api.sources import SourceService
from dateline.server.api.threads import CallThreads
from dateline.server.api.web import Site
from dateline.server.backend import Backend
from dateline.v1 import (
    admin_service_pb2,
    catalog_service_pb2,
    experiment_service_pb2,
    feed_service_pb2,
    reader_service_pb2,
    report_service_pb2,
    source_service_pb2,
)

SERVICES = {
    name: service
    for module in (
        admin_service_pb2,
        catalog_service_pb2,
        experiment_service_pb2,
        feed_service_pb2,
        reader_service_pb2,
        report_service_pb2,
        source_service_pb2,
    )
    for name, service in module.DESCRIPTOR.services_by_name.items()
}

_SECOND, _MINUTE = 1000, 60_000
_OPTIONS = {
    # Above the interceptor's own limit, so that a request a little too large gets its answer.
    "grpc.max_receive_message_length": 48 << 20,
    "grpc.max_concurrent_streams": 256,
    "grpc.enable_channelz": 0,
    # A phone may ping often, calls or none, to keep its carrier's NAT from forgetting it...
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 5 * _SECOND,
    # ...but we seldom wake its radio, and hang up before we would have to for an idle one.
    "grpc.keepalive_time_ms": 10 * _MINUTE,
    "grpc.keepalive_timeout_ms": 30 * _SECOND,
    "grpc.max_connection_idle_ms": 5 * _MINUTE,
    # Calls that come faster than they can even be refused wait inside gRPC, but not for long.
    "grpc.server_max_unrequested_time_in_server": 10,
}
_SWEEP_SECONDS = 1
_SCRUB_SECONDS = 5
_HEALTH_SECONDS = 0.5


class Api:
    """Neither `server` nor `site` has a port yet. Both report NOT_SERVING until `serving`."""

    def __init__(self, backend: Backend) -> None:
        settings = backend.settings
        self._backend = backend
        self._stop = threading.Event()
        self._interceptor = Interceptor(backend, self._stop)
        self._native = NativeCalls(settings.stall_seconds)
        self.site = Site(settings)
        threads = CallThreads()
        QUEUE_DEPTH.labels("calls").set_function(lambda: threads.busy() + self.site.threads.busy())
        # Without this, a second server would bind a busy port in silence and take half the calls.
        options = _OPTIONS | {"grpc.so_reuseport": int(settings.workers > 1)}
        self.server = grpc.server(
            threads, options=list(options.items()), maximum_concurrent_rpcs=settings.max_calls
        )
        for servicer in (
            AdminService(backend),
            CatalogService(backend),
            ExperimentService(backend),
            FeedService(backend),
            ReaderService(backend, self._interceptor.access),
            ReportService(backend),
            SourceService(backend),
        ):
            self._add(servicer)
        self._names = [service.full_name for service in SERVICES.values()]
        self._health = health.HealthServicer()
        self._reporting = threading.Lock()
        self._report(health_pb2.HealthCheckResponse.NOT_SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.server)
        listed = [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(listed, self.server)

    def serving(self) -> None:
        self._report(health_pb2.HealthCheckResponse.SERVING)
        for chore in (self._sweep, self._scrub, self._watch):
            threading.Thread(target=chore, name=chore.__name__, daemon=True).start()

    def draining(self) -> None:
        self._stop.set()
        self._report(health_pb2.HealthCheckResponse.NOT_SERVING)

    def _add(self, servicer: object) -> None:
        service = SERVICES[type(servicer).__name__]
        handlers = {
            method: self._interceptor.handler(method, getattr(servicer, method.name))
            for method in service.methods
        }
        native = {method.name: self._native.adapt(method, h) for method, h in handlers.items()}
        self.server.add_registered_method_handlers(service.full_name, native)
        self.site.add(service, handlers)

    def _report(self, status: int) -> None:
        with self._reporting:
            if self._stop.is_set():
                status = health_pb2.HealthCheckResponse.NOT_SERVING
            for name in ["", *self._names]:
                self._health.set(name, status)
            self.site.is_serving = status == health_pb2.HealthCheckResponse.SERVING

    def _watch(self) -> None:
        """No call can be served while the database does not answer, and health says so."""
        log, answered = structlog.get_logger(), True
        while not self._stop.wait(_HEALTH_SECONDS):
            try:
                self._backend.database.check()
            except Exception as error:
                if answered:
                    log.error("not serving", problem=str(error))
                    self._report(health_pb2.HealthCheckResponse.NOT_SERVING)
                answered = False
            else:
                if not answered:
                    log.info("serving again")
                    self._report(health_pb2.HealthCheckResponse.SERVING)
                answered = True

    def _sweep(self) -> None:
        while not self._stop.wait(_SWEEP_SECONDS):
            self._native.cancel_stalled()
            self._interceptor.access.sweep()

    def _scrub(self) -> None:
        """Finish an erasure whose scrub failed, even if nobody retries the call."""
        while not self._stop.wait(_SCRUB_SECONDS):
            if self._backend.state.metadata.get(erasure.SCRUB_DUE):
                try:
                    erasure.finish(self._backend)
                except Exception as error:
                    cause = type(error).__qualname__
                    structlog.get_logger().warning("erased data awaits a scrub", problem=cause)


def build(backend: Backend) -> Api:
    return Api(backend)
