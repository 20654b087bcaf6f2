"""Dateline's Python client. It needs gRPC and the protos, and none of the server's libraries."""

from dateline.client.admin import AdminClient
from dateline.client.client import Client
from dateline.client.errors import (
    AlreadyExists,
    DatelineError,
    DeadlineExceeded,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    PermissionDenied,
    ResourceExhausted,
    Unauthenticated,
    Unavailable,
)
from dateline.client.events import area, event, fix
from dateline.client.outbox import Flushed, Outbox
from dateline.client.paging import pages

__all__ = [
    "AdminClient",
    "AlreadyExists",
    "Client",
    "DatelineError",
    "DeadlineExceeded",
    "FailedPrecondition",
    "Flushed",
    "InvalidArgument",
    "NotFound",
    "Outbox",
    "PermissionDenied",
    "ResourceExhausted",
    "Unauthenticated",
    "Unavailable",
    "area",
    "event",
    "fix",
    "pages",
]
