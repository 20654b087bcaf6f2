"""Limits on rates and on calls in progress. They keep real time, and hold within one process."""

import math
import threading
from collections.abc import Callable, Hashable
from ipaddress import IPv6Address, ip_address
from time import monotonic
from urllib.parse import unquote

import grpc

from dateline.server.errors import ApiError, unavailable

_KEYS_A_GENERATION = 100_000


class Rate:
    """A token bucket for each key, which holds `count` and refills in `seconds`.

    A bucket is one number: the time at which it will be full again. Keys that go unused while
    `_KEYS_A_GENERATION` others arrive are forgotten. There is no lock: a race forgives one call.
    """

    def __init__(
        self, count: int, seconds: float, what: str, clock: Callable[[], float] = monotonic
    ) -> None:
        self._seconds = seconds
        self._step = seconds / count
        self._limit = f"The limit is {count:,} {what}."
        self._clock = clock
        self._recent: dict[int, float] = {}
        self._earlier: dict[int, float] = {}

    def spend(self, key: Hashable, cost: int = 1) -> None:
        now = self._clock()
        slot = hash(key)  # An erased reader's id must not linger here.
        full = self._recent.get(slot)
        if full is None:
            if len(self._recent) >= _KEYS_A_GENERATION:
                self._earlier, self._recent = self._recent, {}
            full = self._recent[slot] = self._earlier.get(slot, now)
        wait = (full - now if full > now else 0.0) + cost * self._step
        if wait > self._seconds + 1e-6:
            message = f"{self._limit} Try again in {math.ceil(wait - self._seconds)} s."
            raise ApiError(grpc.StatusCode.RESOURCE_EXHAUSTED, "RATE_LIMITED", message)
        self._recent[slot] = now + wait


class ConcurrencyLimit:
    """Lets a number of calls in at once, and turns the rest away."""

    def __init__(self, width: int, what: str) -> None:
        self.inside = 0
        self._width = width
        self._what = what
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self.inside >= self._width:
                message = f"Too many calls are waiting for {self._what}. Try again shortly."
                raise unavailable("OVERLOADED", message)
            self.inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.inside -= 1


def network_of(peer: str, forwarded: list[str], proxy_hops: int) -> bytes:
    """Where a call came from, given gRPC's name for its peer and its x-forwarded-for headers.

    Only the entries that our own proxies added are believed: a client can write the others.
    """
    entries = [entry.strip() for header in forwarded for entry in header.split(",")]
    text = unquote(peer).partition(":")[2]
    if 0 < proxy_hops <= len(entries):
        text = entries[-proxy_hops]
    if text.startswith("[") or text.count(":") == 1:  # It has a port, or may have.
        text = text[1:].partition("]")[0] if text[0] == "[" else text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return b""
    if isinstance(address, IPv6Address):
        # One subscriber has a whole /64.
        return address.ipv4_mapped.packed if address.ipv4_mapped else address.packed[:8]
    return address.packed
