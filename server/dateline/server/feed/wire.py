"""Writing a page in protobuf's wire format, around articles that are serialised already.

Building twenty messages in Python would add a tenth to a feed's CPU. The responses that carry a
page share their field numbers, so one writer serves them all.
"""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import I64, Array, fixed_kernel, jitable, leaf
from dateline.model.content.embeddings import LABEL_BYTES
from dateline.model.prefetch import prefetch
from dateline.model.ranking.explain import WORDS
from dateline.model.ranking.reasons import Reason
from dateline.server.feed.page import Page
from dateline.server.state.catalog import View
from dateline.v1.feed_service_pb2 import ReasonCode

# Tags: the field's number, times 8, plus its wire type.
_RECOMMENDATION = _ARTICLE = 0x0A
_SCORE, _REASON, _STORY_SIZE, _DISTANCE = 0x15, 0x1A, 0x28, 0x35
_CODE, _WORD = 0x08, 0x12
_MOST_BYTES = 24 + WORDS * (2 + LABEL_BYTES)
_CODES = np.zeros(max(Reason) + 1, np.uint8)
_CODES[list(Reason)] = [ReasonCode.Value(f"REASON_CODE_{reason.name}") for reason in Reason]


class _Slots(NamedTuple):
    """The fields of a Page that go on the wire."""

    rows: Array
    scores: Array
    reasons: Array
    words: Array
    distances: Array


def recommendations(view: View, page: Page) -> bytes:
    """A serialised response that holds a page's recommendations, and no other field."""
    cards = b"".join(map(view.cards.__getitem__, page.rows.tolist()))
    labels, story_sizes = view.table.embeddings.labels, view.scan.index.groups.story_sizes
    slots = _Slots(page.rows, page.scores, page.reasons, page.words, page.distances)
    return _write(cards, slots, labels, story_sizes).tobytes()


@fixed_kernel
def _write(joined: bytes, page: _Slots, labels: Array, story_sizes: Array) -> Array:
    cards = np.frombuffer(joined, np.uint8)
    out = np.empty(len(cards) + len(page.rows) * (_MOST_BYTES + 10), np.uint8)
    rest = np.empty(_MOST_BYTES, np.uint8)
    return out[: _entries(out, rest, cards, page, labels, story_sizes)]


@leaf
def _entries(
    out: Array, rest: Array, cards: Array, page: _Slots, labels: Array, story_sizes: Array
) -> int:
    """`rest` is room for a Recommendation's fields after its article."""
    for k, row in enumerate(page.rows):
        prefetch(story_sizes, row)
        for w in range(WORDS if len(page.words) else 0):
            prefetch(labels[row], I64(max(page.words[k, w], 0)))
    read = at = 0
    for k, row in enumerate(page.rows):
        used = _float(rest, 0, _SCORE, page.scores[k])
        used = _reason(rest, used, _CODES[page.reasons[k]], page.words[k : k + 1], labels[row])
        rest[used] = _STORY_SIZE
        used = _varint(rest, used + 1, max(story_sizes[row] if row < len(story_sizes) else 0, 1))
        if k < len(page.distances):
            used = _float(rest, used, _DISTANCE, page.distances[k])

        size = cards[read] | cards[read + 1] << 8 | cards[read + 2] << 16
        out[at] = _RECOMMENDATION
        at = _varint(out, at + 1, 1 + _varint_size(size) + size + used)
        out[at] = _ARTICLE
        at = _copy(out, _varint(out, at + 1, size), cards[read + 4 : read + 4 + size])
        at, read = _copy(out, at, rest[:used]), read + 4 + size
    return at


@leaf
def _float(out: Array, at: int, tag: int, value: float) -> int:
    out[at], bits = tag, np.float32(value).view(np.uint32)
    for byte in range(4):
        out[at + 1 + byte] = bits >> 8 * byte & 0xFF
    return at + 5


@leaf
def _reason(out: Array, start: int, code: int, words: Array, labels: Array) -> int:
    """`words` has one row or none. A Reason is under 128 bytes, so its length takes one."""
    out[start], out[start + 2], out[start + 3] = _REASON, _CODE, code
    at = start + 4
    for w in range(WORDS * len(words)):
        j, length = words[0, w], 0
        while j >= 0 and length < LABEL_BYTES and labels[j, length]:
            out[at + 2 + length] = labels[j, length]
            length += 1
        if length:
            out[at], out[at + 1] = _WORD, length
            at += 2 + length
    out[start + 1] = at - start - 2
    return at


@leaf
def _copy(out: Array, at: int, data: Array) -> int:
    into = out[at : at + len(data)]
    for i in range(len(data)):
        into[i] = data[i]
    return at + len(data)


@jitable
def _varint_size(value: int) -> int:
    return 1 + (value >= 1 << 7) + (value >= 1 << 14) + (value >= 1 << 21)


@leaf
def _varint(out: Array, at: int, value: int) -> int:
    while value >= 0x80:
        out[at] = value & 0x7F | 0x80
        value >>= 7
        at += 1
    out[at] = value
    return at + 1
