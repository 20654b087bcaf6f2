"""Keeping a reply within the 4 MiB that a gRPC client takes by default."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from google.protobuf.message import Message

# For a reply's list. The rest is room for its other fields, of which a page token is the largest.
LIST_BYTES = (4 << 20) - (16 << 10)
_FRAME_BYTES = 4  # at most, for the tag and the length of an entry


def fitting(entries: Iterable[Message]) -> int:
    """How many of the first entries one reply can hold."""
    totals = accumulate(entry.ByteSize() + _FRAME_BYTES for entry in entries)
    return bisect_right(list(totals), LIST_BYTES)
