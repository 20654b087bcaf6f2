"""Which articles the same readers read: right after each other, or within a few reads."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import F32, I64, Array, jitable, leaf
from dateline.model.decay import DAY, decay
from dateline.model.hashing import mix
from dateline.model.papers.clusters import VISIT_GAP
from dateline.model.stats import heavy_hitters, tables

# A trail is a reader's last few reads, newest first. A 0 ends it.
TRAIL_LENGTH = 12
TRAIL = np.dtype([("key", "i8"), ("time", "f8"), ("articles", "i4", TRAIL_LENGTH)], align=True)
# Two reads are a pair if they are at most so many reads apart, with no longer pause between.
WINDOW_READS, WINDOW_SECONDS = 6, 3 * DAY
PATH = np.dtype([("key", "i8"), ("time", "f8"), ("count", "f4")], align=True)
PATH_LIFETIME = 3 * DAY
_NOBODY = 1 << 62


class Covisitation(NamedTuple):
    trails: Array  # TRAIL, by reader
    next_reads: Array  # heavy hitters, by article: what was read right after it, in one visit
    pairs: Array  # heavy hitters, by article: what was read in a window with it
    paths: Array  # PATH, by three articles: how often they were read in that order


@jitable
def path_key(first: int, second: int, third: int) -> int:
    return mix(mix(I64(first) << 31 | I64(second)) ^ I64(third))


@jitable
def trail_of(trails: Array, reader: int, time: float) -> np.void:
    at, is_new = tables.claim(trails, reader, time)
    if is_new:
        trails[at]["articles"][:] = 0
    return trails[at]  # type: ignore[no-any-return]


@jitable
def starts_visit(trail: np.void, time: float) -> bool:
    return not trail["articles"][0] or abs(time - trail["time"]) >= VISIT_GAP


@leaf
def add(counts: Covisitation, trail: np.void, article: int, time: float, weight: float) -> None:
    """Count a read together with the earlier ones of its reader, and add it to their trail."""
    earlier, gap = trail["articles"], time - trail["time"]
    if gap >= 0 and not starts_visit(trail, time):
        heavy_hitters.add(counts.next_reads, I64(earlier[0]), article, time, weight)
        if earlier[1]:
            at, is_new = tables.claim(counts.paths, path_key(earlier[1], earlier[0], article), time)
            path = counts.paths[at]
            kept = F32(0) if is_new else decay(time - path["time"], PATH_LIFETIME)
            path["count"], path["time"] = path["count"] * kept + weight, time
    for back in range(WINDOW_READS if abs(gap) < WINDOW_SECONDS else 0):
        other = I64(earlier[back])
        if other:
            heavy_hitters.add(counts.pairs, other, article, time, weight)
            heavy_hitters.add(counts.pairs, article, other, time, weight)
    if gap >= 0:
        for back in range(TRAIL_LENGTH - 1, 0, -1):
            earlier[back] = earlier[back - 1]
        earlier[0], trail["time"] = article, time


def forget(counts: Covisitation, reader: int) -> None:
    """Drop a reader's trail. What they added to the counts names nobody."""
    if (at := tables.find(counts.trails, reader)) >= 0:
        trail = counts.trails[at]
        # Key 0 would hide the entries that were placed after this one.
        trail["key"], trail["time"], trail["articles"] = _NOBODY, 0, 0
