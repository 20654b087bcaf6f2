"""One process's metrics of calls."""

from grpc import StatusCode
from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from dateline.server.api.rules import RULES

disable_created_metrics()  # type: ignore[no-untyped-call]

CALLS = Counter("dateline_calls", "Calls answered.", ["method", "code"])
CALL_SECONDS = Histogram(
    "dateline_call_seconds",
    "Time to answer a call.",
    ["method"],
    buckets=(1e-4, 2.5e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10),
)
QUEUE_DEPTH = Gauge(
    "dateline_queue_depth", "Calls in progress, and the writes among them.", ["queue"]
)

_NEVER_ANSWERED = {"ABORTED", "DATA_LOSS", "OUT_OF_RANGE", "UNIMPLEMENTED", "UNKNOWN"}

# Prometheus sees no increase in a series that first appears at 1, so each starts at 0.
for _methods in RULES.values():
    for _method in _methods:
        for _code in sorted(StatusCode.__members__.keys() - _NEVER_ANSWERED):
            CALLS.labels(_method, _code)
