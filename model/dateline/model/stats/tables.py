"""Tables of a fixed size that forget their stalest entries, so that memory levels off.

A table is an array of records with a `key` and a `time`; its length is a power of two. Key 0 marks
a free place, and a negative key is never forgotten.
"""

import numpy as np

from dateline.model.compiled import Array, leaf
from dateline.model.prefetch import prefetch

_PROBES = 4


@leaf
def find(table: Array, key: int) -> int:
    """Where a table holds a key, or -1."""
    for probe in range(_PROBES):
        at = (key + probe) & (len(table) - 1)
        if table[at]["key"] == 0:
            break
        if table[at]["key"] == key:
            return at
    return -1


@leaf
def prefetch_entry(table: Array, key: int, most_bytes: int = 144) -> None:
    """Start loading the head of a key's entry into the processor's cache."""
    prefetch(table, key & (len(table) - 1), most_bytes)


@leaf
def claim(table: Array, key: int, time: float) -> tuple[int, bool]:
    """Where a key is, taking the stalest place near by if it is new; and whether it is new."""
    stalest, oldest = -1, np.inf
    for probe in range(_PROBES):
        at = (key + probe) & (len(table) - 1)
        held = table[at]["key"]
        if held == key:
            return at, False
        if held == 0:
            stalest = at
            break
        if held > 0 and table[at]["time"] < oldest:
            stalest, oldest = at, table[at]["time"]
    table[stalest]["key"] = key
    table[stalest]["time"] = time
    return stalest, True
