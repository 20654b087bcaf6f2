"""Page tokens and feed ids. Both describe themselves, so that serving a feed stores nothing."""

import base64
import hashlib
import hmac
import random
import struct
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.server.errors import invalid
from dateline.server.store.experiments import feed_prefix

DEPTH = 1000
TOKEN_SECONDS = 86400.0
_HEAD = struct.Struct("<dB")  # expiry time, and the length of the feed's id
_MAC_BYTES = 16


class Bookmark(NamedTuple):
    feed_id: str
    served: Array  # int32: the numbers of the articles on the pages so far


def feed_id(strategy: str, off: int, experiment: str) -> str:
    """With no experiment unless one chose the strategy."""
    return f"{feed_prefix(strategy, off, experiment)}{random.getrandbits(64):016x}"


def token(key: bytes, subject: bytes, mark: Bookmark, now: float) -> str:
    """`subject` says whose feed this is and how it was narrowed. The token holds no fix."""
    name = mark.feed_id.encode()
    body = _HEAD.pack(now + TOKEN_SECONDS, len(name)) + name + mark.served.tobytes()
    return base64.urlsafe_b64encode(_mac(key, subject, body) + body).decode()


def bookmark(key: bytes, subject: bytes, text: str, now: float) -> Bookmark:
    data = b""
    with suppress(ValueError):
        data = base64.urlsafe_b64decode(text)
    mac, body = data[:_MAC_BYTES], data[_MAC_BYTES:]
    if not hmac.compare_digest(mac, _mac(key, subject, body)):
        raise invalid(
            "PAGE_TOKEN_INVALID",
            "page_token does not belong to this request. Send it unchanged, with the same reader, "
            "strategy, filter and candidates, or leave it out to start a new feed.",
        )
    expiry, length = _HEAD.unpack_from(body)
    if now > expiry:
        message = "page_token is more than a day old. Leave it out to start a new feed."
        raise invalid("PAGE_TOKEN_EXPIRED", message)
    start = _HEAD.size + length
    return Bookmark(body[_HEAD.size : start].decode(), np.frombuffer(body[start:], np.int32))


def _mac(key: bytes, subject: bytes, body: bytes) -> bytes:
    message = len(subject).to_bytes(4, "little") + subject + body
    return hashlib.blake2s(message, key=key, digest_size=_MAC_BYTES, person=b"page").digest()
