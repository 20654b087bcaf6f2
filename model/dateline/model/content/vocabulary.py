"""Finding word ids in a model's vocabulary."""

import numpy as np

from dateline.model.compiled import Array, long_kernel


@long_kernel
def lookup(vocabulary: Array, ids: Array) -> Array:
    """int32[n]: where each of `ids` stands in the sorted uint32[V] `vocabulary`, or -1."""
    size = len(vocabulary)
    rows = np.full(len(ids), -1, np.int32)
    if 8 * len(ids) <= size:  # Too few to pay for a table.
        for i in range(len(ids)):
            row = np.searchsorted(vocabulary, ids[i])
            if row < size and vocabulary[row] == ids[i]:
                rows[i] = row
        return rows

    bits = int(np.log2(size + 1)) + 3
    mask = (1 << bits) - 1
    table = np.full(mask + 1, -1, np.int32)
    for row in range(size):
        slot = _slot(vocabulary[row], bits)
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = row
    for i in range(len(ids)):
        slot = _slot(ids[i], bits)
        while table[slot] >= 0 and vocabulary[table[slot]] != ids[i]:
            slot = (slot + 1) & mask
        rows[i] = table[slot]
    return rows


@long_kernel
def _slot(word: int, bits: int) -> int:
    """Fibonacci hashing, which spreads consecutive ids as evenly as random ones."""
    return ((word * 0x61C88647) & 0xFFFFFFFF) >> (32 - bits)
