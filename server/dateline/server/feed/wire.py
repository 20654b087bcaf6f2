"""Writing a page in protobuf's wire format, around articles that are serialised already.

Building twenty messages in Python would cost more than ranking them. The three responses that
carry a page share their field numbers, so one writer serves them all.
"""

import numpy as np

from dateline.model.compiled import I64, Array, jitable, kernel
from dateline.model.content.embeddings import LABEL_BYTES
from dateline.model.prefetch import prefetch
from dateline.model.ranking.explain import WORDS
from dateline.model.ranking.reasons import Reason
from dateline.server.feed.page import Page
from dateline.server.state.catalog import View
from dateline.v1.feed_service_pb2 import ReasonCode

# Tags: the field's number, times 8, plus its wire type.
_RECOMMENDATION = _ARTICLE = 0x0A
_SCORE, _REASON, _CODE, _WORD = 0x15, 0x1A, 0x08, 0x12
_CODES = np.zeros(max(Reason) + 1, np.uint8)
_CODES[list(Reason)] = [ReasonCode.Value(f"REASON_CODE_{reason.name}") for reason in Reason]


def recommendations(view: View, page: Page) -> bytes:
    """A serialised response that holds a page's recommendations, and no other field."""
    cards = b"".join(map(view.cards.__getitem__, page.rows.tolist()))
    labels = view.table.embeddings.labels
    return _write(cards, page.rows, page.scores, page.reasons, page.words, labels).tobytes()


@kernel
def _write(
    joined: bytes, rows: Array, scores: Array, reasons: Array, words: Array, labels: Array
) -> Array:
    for k in range(len(words)):
        for j in words[k]:
            prefetch(labels[rows[k]], I64(max(j, 0)))
    cards = np.frombuffer(joined, np.uint8)
    reason = np.empty(2 + WORDS * (2 + LABEL_BYTES), np.uint8)  # under 128: one byte of length
    out = np.empty(len(cards) + len(rows) * (len(reason) + 20), np.uint8)
    score_bytes = scores.view(np.uint8)
    read = at = 0
    for k, row in enumerate(rows):
        reason[0], reason[1] = _CODE, _CODES[reasons[k]]
        reason_size = 2
        for w in range(WORDS if k < len(words) else 0):
            j, length = words[k, w], 0
            while j >= 0 and length < LABEL_BYTES and labels[row, j, length]:
                reason[reason_size + 2 + length] = labels[row, j, length]
                length += 1
            if length:
                reason[reason_size], reason[reason_size + 1] = _WORD, length
                reason_size += 2 + length

        size = cards[read] | cards[read + 1] << 8 | cards[read + 2] << 16
        out[at] = _RECOMMENDATION
        at = _varint(out, at + 1, 1 + _varint_size(size) + size + 5 + 2 + reason_size)
        out[at] = _ARTICLE
        at = _copy(out, _varint(out, at + 1, size), cards[read + 4 : read + 4 + size])
        read += 4 + size
        out[at] = _SCORE
        at = _copy(out, at + 1, score_bytes[4 * k : 4 * k + 4])
        out[at], out[at + 1] = _REASON, reason_size
        at = _copy(out, at + 2, reason[:reason_size])
    return out[:at]


@jitable
def _copy(out: Array, at: int, data: Array) -> int:
    into = out[at : at + len(data)]
    for i in range(len(data)):
        into[i] = data[i]
    return at + len(data)


@jitable
def _varint_size(value: int) -> int:
    return 1 + (value >= 1 << 7) + (value >= 1 << 14) + (value >= 1 << 21)


@jitable
def _varint(out: Array, at: int, value: int) -> int:
    while value >= 0x80:
        out[at] = value & 0x7F | 0x80
        value >>= 7
        at += 1
    out[at] = value
    return at + 1
