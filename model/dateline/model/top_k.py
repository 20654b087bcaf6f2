"""Choosing the k best scores.

If score i is that of the article `listings[rows[i]]`, ties go to the newest article. With no
listings, they go to the lower index.
"""

import numpy as np

from dateline.model.compiled import Array, jitable, kernel, leaf


@kernel
def top_k(scores: Array, k: int, listings: Array | None, rows: Array | None) -> Array:
    """The indices of the k highest scores, best first."""
    heap = top_k_unordered(scores, k, listings, rows)
    _sort_heap(heap, scores, listings, rows)
    return heap


@jitable
def top_k_unordered(scores: Array, k: int, listings: Array | None, rows: Array | None) -> Array:
    """The same indices as a heap, with the worst on top."""
    heap = np.empty(min(k, len(scores)), np.int64)
    size, rest = len(heap), len(scores) - len(heap)
    for i in range(size):
        heap[i] = rest + i
    for i in range(size // 2 - 1, -1, -1):
        _sift_down(heap, i, heap[i], scores, listings, rows)
    # A catalog lists old articles first, so from the far end most lose their one comparison.
    for i in range(rest - 1 if size else -1, -1, -1):
        if scores[i] >= scores[heap[0]] and beats(i, heap[0], scores, listings, rows):
            _sift_down(heap, 0, i, scores, listings, rows)
    return heap


@leaf
def argmax(scores: Array) -> int:
    """numpy's, without its care for NaN, which costs a branch for each score."""
    best, top = 0, scores[0]
    for i in range(1, len(scores)):
        best, top = (i, scores[i]) if scores[i] > top else (best, top)
    return best


@leaf
def _sort_heap(heap: Array, scores: Array, listings: Array | None, rows: Array | None) -> None:
    for end in range(len(heap) - 1, 0, -1):
        last, heap[end] = heap[end], heap[0]
        _sift_down(heap[:end], 0, last, scores, listings, rows)


@leaf
def _sift_down(
    heap: Array, at: int, index: int, scores: Array, listings: Array | None, rows: Array | None
) -> None:
    """Put `index` in the heap at `at`, or as far below as it belongs."""
    while 2 * at + 1 < len(heap):
        child = 2 * at + 1
        if child + 1 < len(heap):
            child += beats(heap[child], heap[child + 1], scores, listings, rows)
        if not beats(index, heap[child], scores, listings, rows):
            break
        heap[at], at = heap[child], child
    heap[at] = index


@leaf
def beats(a: int, b: int, scores: Array, listings: Array | None, rows: Array | None) -> bool:
    if scores[a] != scores[b]:
        return bool(scores[a] > scores[b])
    if listings is None or rows is None:
        return a < b
    first, second = listings[rows[a]], listings[rows[b]]
    return (first["publish_time"], first["number"]) > (second["publish_time"], second["number"])
