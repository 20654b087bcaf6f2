"""A real `dateline serve` process, on a free port."""

import copy
import json
import os
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import grpc
from google.protobuf.message_factory import GetMessageClass
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_status import rpc_status

from dateline.v1 import (
    admin_service_pb2,
    catalog_service_pb2,
    experiment_service_pb2,
    feed_service_pb2,
    reader_service_pb2,
    report_service_pb2,
    source_service_pb2,
)
from tests.support import web

ADMIN = "the-admin-key-of-the-tests-0123456789"
DATELINE = str(Path(sys.executable).with_name("dateline"))
METHODS = {
    method.name: method
    for module in (
        admin_service_pb2,
        catalog_service_pb2,
        experiment_service_pb2,
        feed_service_pb2,
        reader_service_pb2,
        report_service_pb2,
        source_service_pb2,
    )
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
# The first start on a machine compiles the kernels.
_START_SECONDS = 240
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.enable_http_proxy", 0),
]


class Server:
    """`Server(folder, manual_clock=True, workers=2)` starts a server, and waits until it serves.

    Each setting becomes a DATELINE_* variable. With `admin_key=""` the server generates a key.
    `address` is its gRPC port, and `web` and `http` are the URLs of the other two. Calls go by
    `transport`: "grpc", or one of `web.WEB_TRANSPORTS`.
    """

    transport = "grpc"

    def __init__(self, data, *flags, env=(), transport="grpc", **settings):
        self.transport = transport
        self.data = Path(data)
        self.flags = flags
        self.env = dict(env)
        ports = dict.fromkeys(["web_listen", "http_listen"], "127.0.0.1:0")
        self.settings = {"admin_key": ADMIN, **ports, **settings}
        self.address = "127.0.0.1:0"
        self._log = self.data.with_name(self.data.name + ".log")
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        """All that the server has printed, through every restart."""
        return self._log.read_text()

    def start(self):
        variables = {k: v for k, v in os.environ.items() if not k.startswith("DATELINE_")}
        variables |= {f"DATELINE_{k.upper()}": str(v) for k, v in self.settings.items()}
        addresses = self.data / "addresses.json"
        addresses.unlink(missing_ok=True)
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [DATELINE, "serve", "--data", self.data, "--listen", self.address, *self.flags],
                env=variables | self.env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.channel = None
        try:
            self.wait_until(addresses.exists, _START_SECONDS)
            found = json.loads(addresses.read_text())
            self.address, self.web, self.http = found["grpc"], found.get("web"), found["http"]
            self.channel = grpc.insecure_channel(self.address, _CHANNEL_OPTIONS)
            self.wait_until(self.is_serving, _START_SECONDS)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        """kill -9 the server and its children."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        if self.channel:
            self.channel.close()

    def stop(self):
        """Send SIGTERM, and return the exit code."""
        self.process.terminate()
        return self.process.wait(60)

    def restart(self, **settings):
        """kill -9, then start again on the same folder and API ports."""
        self.kill()
        if self.web:
            self.settings["web_listen"] = self.web.partition("//")[2]
        self.settings |= settings
        self.start()

    def is_serving(self):
        with suppress(grpc.RpcError):
            reply = health_pb2_grpc.HealthStub(self.channel).Check(
                health_pb2.HealthCheckRequest(), timeout=5
            )
            return reply.status == reply.SERVING
        return False

    def wait_until(self, condition, seconds=60):
        """Return the condition's first true value. Fails at once if the server exits."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert self.process.poll() is None, f"The server exited:\n{self.log}"
            assert time.monotonic() < deadline, f"Gave up waiting:\n{self.log}"
            threading.Event().wait(0.02)
        return value

    def over(self, transport):
        """The same server, called another way."""
        twin = copy.copy(self)
        twin.transport = transport
        return twin

    def call(self, rpc, /, token=ADMIN, metadata=(), **fields):
        """Make a call with a request of these fields. A stream of replies comes back as a list."""
        request = GetMessageClass(METHODS[rpc].input_type)(**fields)
        return self.send(rpc, request.SerializeToString(), token, metadata)

    def send(self, rpc, request, token=ADMIN, metadata=()):
        """Like `call`, for a request that is already bytes."""
        method, metadata = METHODS[rpc], [*bearer(token), *metadata]
        if self.transport != "grpc":
            return web.send(self.web, self.transport, method, request, metadata)
        kind = self.channel.unary_stream if method.server_streaming else self.channel.unary_unary
        stub = kind(path_of(rpc), None, GetMessageClass(method.output_type).FromString)
        reply = stub(request, metadata=metadata, timeout=240)
        return list(reply) if method.server_streaming else reply

    def advance(self, seconds):
        """Set the manual clock, and wait for learning."""
        self.call("AdvanceClock", time={"seconds": int(seconds)})

    def publish(self, articles):
        self._store("PublishArticles", "articles", articles, ADMIN)

    def record(self, events, token=ADMIN):
        self._store("RecordEvents", "events", events, token)

    def sign_up(self, **reader):
        """A new reader's id and token."""
        created = self.call("CreateReader", reader=reader)
        return created.reader.id, created.token

    def feed(self, token=ADMIN, **fields):
        """The ids on a page of a feed."""
        page = self.call("Recommend", token, **fields)
        return [entry.article.id for entry in page.recommendations]

    def events(self, token=ADMIN, **fields):
        """A reader's stored events, oldest first."""
        return [each for part in self.call("ExportReader", token, **fields) for each in part.events]

    def metrics(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.http.rstrip('/')}/metrics", timeout=60) as page:
            return page.read().decode()

    def files_holding(self, *needles):
        """The files of the data folder in which any of these texts or bytes occurs."""
        needles = [each.encode() if isinstance(each, str) else each for each in needles]
        found = []
        for path in self.data.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                content = path.read_bytes()
                found += [path] * any(needle in content for needle in needles)
        return found

    def _store(self, rpc, field, entries, token):
        entries = list(entries)
        for start in range(0, len(entries), 1000):
            reply = self.call(rpc, token, **{field: entries[start : start + 1000]})
            assert not reply.rejections, reply.rejections[0]


def path_of(rpc):
    return f"/{METHODS[rpc].containing_service.full_name}/{rpc}"


def bearer(token):
    return [("authorization", f"Bearer {token}")] if token else []


def reason_of(error):
    """The ErrorInfo reason of a failed call, or None if gRPC itself failed it."""
    info = ErrorInfo()
    status = rpc_status.from_call(error)
    return info.reason if status and status.details[0].Unpack(info) else None


@contextmanager
def refused(code, reason=None, saying=""):
    """The block must fail with this status: `refused("NOT_FOUND", "READER_NOT_FOUND")`."""
    try:
        yield
    except grpc.RpcError as error:
        got = f"{error.code().name} {reason_of(error)}: {error.details()}"
        assert error.code().name == code, got
        assert reason in (None, reason_of(error)), got
        assert saying in error.details(), got
        assert dict(error.trailing_metadata() or ()).get("dateline-reason") == reason_of(error), got
    else:
        raise AssertionError(f"The call was not refused with {code}.")
