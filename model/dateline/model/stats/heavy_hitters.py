"""The articles most read in one context, such as a region, with counts that decay at two speeds.

As in Space-Saving (Metwally et al., 2005), a new article takes the place of the weakest. It starts
from zero, though, so that no count is ever too high.
"""

import numpy as np

from dateline.model.compiled import F32, Array, jitable, leaf
from dateline.model.decay import DAY, HOUR, decay
from dateline.model.stats import tables

WIDTH = 64
FAST_LIFETIME, SLOW_LIFETIME = 3 * HOUR, DAY
ENTRY = np.dtype(
    [
        ("key", "i8"),
        ("time", "f8"),  # as of which the counts hold
        ("size", "i8"),
        ("fast_total", "f4"),
        ("slow_total", "f4"),
        ("articles", "i4", WIDTH),
        ("fast", "f4", WIDTH),
        ("slow", "f4", WIDTH),
    ],
    align=True,
)


@leaf
def add(table: Array, key: int, article: int, time: float, weight: float) -> None:
    """Count one more reader of an article."""
    at, is_new = tables.claim(table, key, time)
    entry = table[at]
    articles, fast, slow = entry["articles"], entry["fast"], entry["slow"]
    if is_new:
        entry["size"] = entry["fast_total"] = entry["slow_total"] = 0
    size, late = entry["size"], entry["time"] - time
    keep_fast, keep_slow = fast_decay(entry, time), slow_decay(entry, time)
    entry["time"] = max(time, entry["time"])
    found = 0
    for i in range(size):
        # Subnormal numbers would slow every sum that meets them.
        fast[i] = fast[i] * keep_fast if fast[i] > F32(1e-12) else F32(0)
        slow[i] = slow[i] * keep_slow if slow[i] > F32(1e-12) else F32(0)
        found += (i + 1) * (articles[i] == article)
    found -= 1
    if found < 0:
        found = size if size < WIDTH else _weakest(entry)
        entry["size"] = min(size + 1, WIDTH)
        articles[found] = article
        fast[found] = slow[found] = 0
    add_fast, add_slow = weight * decay(late, FAST_LIFETIME), weight * decay(late, SLOW_LIFETIME)
    fast[found] += add_fast
    slow[found] += add_slow
    entry["fast_total"] = entry["fast_total"] * keep_fast + add_fast
    entry["slow_total"] = entry["slow_total"] * keep_slow + add_slow


@jitable
def fast_decay(entry: np.void, now: float) -> float:
    """What share of an entry's fast counts is left by now."""
    return decay(now - entry["time"], FAST_LIFETIME)


@jitable
def slow_decay(entry: np.void, now: float) -> float:
    return decay(now - entry["time"], SLOW_LIFETIME)


@jitable
def recent(entry: np.void, i: int) -> float:
    """An article's two counts as one, each in reads per FAST_LIFETIME."""
    return entry["fast"][i] + entry["slow"][i] * F32(FAST_LIFETIME / SLOW_LIFETIME)  # type: ignore[no-any-return]


@jitable
def _weakest(entry: np.void) -> int:
    weakest, least = 0, F32(np.inf)
    for i in range(WIDTH):
        if recent(entry, i) < least:
            weakest, least = i, recent(entry, i)
    return weakest
