"""Writing a page in protobuf's wire format, around articles that are serialised already.

Building twenty messages in Python would cost more than ranking them. The responses that
carry a page share their field numbers, so one writer serves them all.
"""

import numpy as np

from dateline.model.compiled import I64, Array, jitable, kernel, leaf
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


def recommendations(view: View, page: Page) -> bytes:
    """A serialised response that holds a page's recommendations, and no other field."""
    cards = b"".join(map(view.cards.__getitem__, page.rows.tolist()))
    labels, story_sizes = view.table.embeddings.labels, view.scan.index.groups.story_sizes
    by_slot = page.rows, page.scores, page.reasons, page.words, page.distances
    return _write(cards, by_slot, labels, story_sizes).tobytes()


@kernel
def _write(joined: bytes, by_slot: tuple[Array, ...], labels: Array, story_sizes: Array) -> Array:
    rows, scores, reasons, words, distances = by_slot
    for k in range(len(words)):
        for j in words[k]:
            prefetch(labels[rows[k]], I64(max(j, 0)))
    cards = np.frombuffer(joined, np.uint8)
    rest = np.empty(_MOST_BYTES, np.uint8)  # a Recommendation's fields after its article
    out = np.empty(len(cards) + len(rows) * (len(rest) + 10), np.uint8)
    score_bytes, distance_bytes = scores.view(np.uint8), distances.view(np.uint8)
    read = at = 0
    for k, row in enumerate(rows):
        rest[0] = _SCORE
        used = _copy(rest, 1, score_bytes[4 * k : 4 * k + 4])
        used = _reason(rest, used, _CODES[reasons[k]], words[k : k + 1], labels[row])
        rest[used] = _STORY_SIZE
        used = _varint(rest, used + 1, max(story_sizes[row] if row < len(story_sizes) else 0, 1))
        if k < len(distances):
            rest[used] = _DISTANCE
            used = _copy(rest, used + 1, distance_bytes[4 * k : 4 * k + 4])

        size = cards[read] | cards[read + 1] << 8 | cards[read + 2] << 16
        out[at] = _RECOMMENDATION
        at = _varint(out, at + 1, 1 + _varint_size(size) + size + used)
        out[at] = _ARTICLE
        at = _copy(out, _varint(out, at + 1, size), cards[read + 4 : read + 4 + size])
        at, read = _copy(out, at, rest[:used]), read + 4 + size
    return out[:at]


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
