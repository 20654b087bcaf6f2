"""What every page works with."""

from typing import NamedTuple, cast

from flask import current_app, request
from prometheus_client.registry import Collector

from dateline.model.geo import NO_FIX
from dateline.server.backend import Backend
from dateline.server.feed.query import FeedQuery

LARGEST_NUMBER = 2**53


class Console(NamedTuple):
    backend: Backend
    metrics: Collector
    started: float  # by time.monotonic


def console() -> Console:
    return cast(Console, current_app.extensions["console"])


def backend() -> Backend:
    return console().backend


def anyone() -> FeedQuery:
    """The catalog as a reader with no past sees it."""
    state = backend().state
    return FeedQuery(state, state.readers.stranger(""), NO_FIX)


def number_asked(name: str, default: int) -> int:
    """A positive number from the page's address, which anyone can mistype."""
    number = request.args.get(name, default, int)
    return number if 0 < number <= LARGEST_NUMBER else default
