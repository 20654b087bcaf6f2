"""The channel under a client: TLS, retries, deadlines and the token."""

import copy
import ipaddress
import time
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Self, TypeVar

import grpc

from dateline.client.errors import typed_errors
from dateline.v1.admin_service_pb2_grpc import AdminServiceStub
from dateline.v1.catalog_service_pb2_grpc import CatalogServiceStub
from dateline.v1.experiment_service_pb2_grpc import ExperimentServiceStub
from dateline.v1.feed_service_pb2_grpc import FeedServiceStub
from dateline.v1.reader_service_pb2_grpc import ReaderServiceStub
from dateline.v1.report_service_pb2_grpc import ReportServiceStub
from dateline.v1.source_service_pb2_grpc import SourceServiceStub

Request = TypeVar("Request")
Response = TypeVar("Response")

_OPTIONS = [
    ("grpc.service_config", (resources.files("dateline.v1") / "service_config.json").read_text()),
    # gRPC gives up retrying a request that outgrows this buffer, which is 256 KiB by default.
    ("grpc.per_rpc_retry_buffer_size", 4 << 20),
    # By default, a channel that was long offline waits two minutes before it looks again.
    ("grpc.initial_reconnect_backoff_ms", 250),
    ("grpc.max_reconnect_backoff_ms", 3000),
    ("grpc.max_receive_message_length", 64 << 20),
]


def is_local(address: str) -> bool:
    """Whether calls to HOST:PORT stay on this machine."""
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Connection:
    """A thread-safe connection to the server at `address`, which is HOST:PORT.

    TLS is on unless the address is loopback; `tls` overrides that. `ca` is a PEM file of
    certificates to trust in place of the public ones, and turns TLS on. `timeout` is each call's
    deadline in seconds, its retries included. `clock` is the one that stamped the events.
    """

    def __init__(
        self,
        address: str,
        token: str = "",
        *,
        tls: bool | None = None,
        ca: Path | str | None = None,
        timeout: float = 30,
        clock: Callable[[], float] = time.time,
    ) -> None:
        if tls is None:
            tls = ca is not None or not is_local(address)
        # gRPC would send even a loopback call, with its token, through $http_proxy.
        options = [*_OPTIONS, ("grpc.enable_http_proxy", int(not is_local(address)))]
        if tls:
            credentials = grpc.ssl_channel_credentials(Path(ca).read_bytes() if ca else None)
            self.channel = grpc.secure_channel(address, credentials, options)
        else:
            self.channel = grpc.insecure_channel(address, options)
        self.token = token
        self.timeout = timeout
        self.clock = clock
        self._admin = AdminServiceStub(self.channel)
        self._catalog = CatalogServiceStub(self.channel)
        self._experiments = ExperimentServiceStub(self.channel)
        self._feeds = FeedServiceStub(self.channel)
        self._readers = ReaderServiceStub(self.channel)
        self._reports = ReportServiceStub(self.channel)
        self._sources = SourceServiceStub(self.channel)

    def with_token(self, token: str) -> Self:
        """A client that shares this one's channel and calls with another token."""
        other = copy.copy(self)
        other.token = token
        return other

    def close(self) -> None:
        self.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    def _call(
        self,
        method: "grpc.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
        timeout: float | None = None,
    ) -> Response:
        with typed_errors():
            return method(request, timeout=timeout or self.timeout, metadata=self._metadata)
