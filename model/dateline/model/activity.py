"""What is being read now: decayed counts, what is read next, and what is read in each region.

The tables are a function of the events and their order alone, so every follower of a log holds
the same ones.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dateline.model import coreading, quick, tables, tallies
from dateline.model.compiled import Array, kernel
from dateline.model.events import (
    ACCURACY,
    ARTICLE,
    DWELL,
    KIND,
    LATITUDE,
    LONGITUDE,
    READ,
    READER,
    SEEN,
    TIME,
    strength,
)
from dateline.model.events import DAY as DAY
from dateline.model.events import HOUR as HOUR
from dateline.model.papers.clusters import VISIT_GAP
from dateline.model.quick import I64, F
from dateline.model.tables import find
from dateline.model.tallies import TALLY

# An article's counts, and the time in which each falls to 1/e. An opening is a visit's first read.
READS_5M, READS_30M, READS_3H, READS_1D, OPENINGS_30M, OPENINGS_6H, SHOWINGS = range(7)
COUNT_SECONDS = (300.0, 1800.0, 3 * HOUR, DAY, 1800.0, 6 * HOUR, DAY)
COUNTS = np.dtype(
    [("key", "i8"), ("time", "f8"), ("readers", "i8"), ("counts", "f4", len(COUNT_SECONDS))],
    align=True,
)
EVERYTHING = -8  # the key of the sum over all articles
_VISITS = -16  # the key whose `readers` counts visits

TRAIL_LENGTH = 12
TRAIL = np.dtype([("key", "i8"), ("time", "f8"), ("articles", "i4", TRAIL_LENGTH)], align=True)
TOGETHER_READS, TOGETHER_SECONDS = 6, 3 * DAY
_FORGOTTEN = 1 << 62
PATH = np.dtype([("key", "i8"), ("time", "f8"), ("count", "f4")], align=True)

# Regions are cells of a grid, about 11 km and 110 km high.
REGION_DEGREES = (0.1, 1.0)
_METERS_A_DEGREE = 111_000.0


class Activity(NamedTuple):
    counts: Array  # COUNTS, by article
    next: Array  # TALLY, by article: what was read right after it, in the same visit
    together: Array  # TALLY, by article: what the same readers read shortly before or after
    regions: Array  # TALLY, by region
    paths: Array  # PATH, by three articles: how often they were read in that order
    vectors: Array  # coreading.VECTORS, by article
    trails: Array  # TRAIL, by reader: their last few reads, newest first
    latest: Array  # int32: a ring of everyone's last reads
    counted: Array  # uint32 [buckets, 4]: fingerprints of who has counted for which article


def empty() -> Activity:
    return Activity(
        np.zeros(1 << 18, COUNTS),
        np.zeros(1 << 15, TALLY),
        np.zeros(1 << 15, TALLY),
        np.zeros(1 << 14, TALLY),
        np.zeros(1 << 18, PATH),
        np.zeros(1 << 16, coreading.VECTORS),
        np.zeros(1 << 19, TRAIL),
        np.zeros(1 << 10, np.int32),
        np.zeros((1 << 20, 4), np.uint32),
    )


def to_arrays(activity: Activity) -> dict[str, Array]:
    """The entries in use, for storing."""
    arrays: dict[str, Array] = {}
    for name, table in activity._asdict().items():
        keys = table["key"] if table.dtype.names else table.reshape(len(table), -1)[:, 0]
        used = np.flatnonzero(keys).astype(np.int32)
        arrays |= {name: table[used], f"{name}_at": used}
    return arrays


def from_arrays(arrays: Mapping[str, Array]) -> Activity:
    activity = empty()
    for name, table in activity._asdict().items():
        table[arrays[f"{name}_at"]] = arrays[name]
    return activity


@kernel
def record(activity: Activity, entries: Array) -> None:
    """Count the reads and showings among log entries [E, events.COLUMNS], in their order."""
    counts = activity.counts
    for entry in entries:
        kind, reader, article = int(entry[KIND]), int(entry[READER]), int(entry[ARTICLE])
        if (kind != READ and kind != SEEN) or not _first(activity.counted, reader, article, kind):
            continue
        time = entry[TIME]
        weight, first, last, opens_visit = 1.0, SHOWINGS, SHOWINGS, False
        if kind == READ:
            weight = strength(entry[DWELL])
            opens_visit = _link(activity, reader, article, time, weight)
            first, last = READS_5M, OPENINGS_6H if opens_visit else READS_1D
            for level in range(len(REGION_DEGREES)):
                key = region(level, entry[LATITUDE], entry[LONGITUDE], entry[ACCURACY])
                if key:
                    tallies.add(activity.regions, key, article, time, weight)
        for key in (EVERYTHING, _VISITS, article):
            at = _count(counts, key, time, first, last, weight)
            counts[at]["readers"] += opens_visit if key == _VISITS else kind == READ


def forget(activity: Activity, reader: int) -> None:
    """Drop a reader's trail. What they added to the counts names nobody."""
    if (at := find(activity.trails, reader)) >= 0:
        activity.trails[at] = (_FORGOTTEN, 0.0, 0)  # key 0 would hide the entries behind it


def totals(activity: Activity) -> tuple[int, float, float]:
    """How many reads were ever counted, how many in about the last day, and the newest's time."""
    if (at := find(activity.counts, EVERYTHING)) < 0:
        return 0, 0.0, -math.inf
    total = activity.counts[at]
    return int(total["readers"]), float(total["counts"][READS_1D]), float(total["time"])


def visit_count(activity: Activity) -> int:
    at = find(activity.counts, _VISITS)
    return int(activity.counts[at]["readers"]) if at >= 0 else 0


@kernel
def recent_reads(table: Array, numbers: Array, now: float) -> Array:
    """Each article's reads of the last half hour, with older ones counting for less and less."""
    reads = np.zeros(len(numbers))
    for i, number in enumerate(numbers):
        at = find(table, I64(number))
        if at >= 0:
            idle = max(now - table[at]["time"], 0.0)
            for c in (READS_30M, READS_3H, READS_1D):
                count = table[at]["counts"][c] * math.exp(-idle / COUNT_SECONDS[c])
                reads[i] += count * COUNT_SECONDS[READS_30M] / COUNT_SECONDS[c]
    return reads


@kernel
def region(level: int, latitude: float, longitude: float, accuracy: float) -> int:
    """The key of the region around a fix; 0 without one, or with one too vague to tell."""
    degrees = REGION_DEGREES[level]
    if math.isnan(latitude) or accuracy > degrees * _METERS_A_DEGREE:
        return 0
    north, east = int((latitude + 90) / degrees), int((longitude + 180) % 360 / degrees)
    return tables.mix((level * 4096 + north) * 4096 + east)


def regional_shares(activity: Activity, key: int, now: float, crowd: int) -> dict[int, float]:
    """Each article's share of a region's recent reads, where a crowd of readers hides any one."""
    if (at := find(activity.regions, key)) < 0:
        return {}
    tally = activity.regions[at]
    shown = tally["slow"] >= tallies.crowd_floor(tally, crowd, now)
    shown[tally["size"] :] = False
    recent = tally["fast"][shown] + tally["slow"][shown] / 8
    shares = (recent / recent.sum()).tolist()
    return dict(zip(tally["articles"][shown].tolist(), shares, strict=True))


@kernel
def path(first: int, second: int, third: int) -> int:
    return tables.mix(tables.mix(first << 31 | second) ^ third)


@kernel
def _first(counted: Array, reader: int, article: int, kind: int) -> bool:
    """Whether this reader counts for this article for the first time (in millions of events)."""
    mixed = tables.mix(tables.mix(reader) ^ (article * 4 + kind))
    bucket, fingerprint = mixed & (len(counted) - 1), np.uint32(mixed >> 24 | 1)
    for i in range(4):
        if counted[bucket, i] == fingerprint:
            return False
    for i in range(3, 0, -1):
        counted[bucket, i] = counted[bucket, i - 1]
    counted[bucket, 0] = fingerprint
    return True


@kernel
def _count(table: Array, key: int, time: float, first: int, last: int, weight: float) -> int:
    at, new = tables.claim(table, key, time)
    entry = table[at]
    counts, ahead = entry["counts"], time - entry["time"]
    if new:
        entry["readers"] = 0
    for i in range(len(COUNT_SECONDS)):
        # In full precision: a busy count is decayed a hair at a time, millions of times.
        kept = math.exp(-abs(ahead) / COUNT_SECONDS[i])
        old = 0.0 if new or counts[i] < 1e-12 else counts[i] * (kept if ahead > 0 else 1.0)
        counts[i] = old + (first <= i <= last) * weight * (kept if ahead < 0 else 1.0)
    entry["time"] = max(time, entry["time"])
    return at


@kernel
def _link(activity: Activity, reader: int, article: int, time: float, weight: float) -> bool:
    """Tie a read to its reader's last few, and say whether it opens a visit."""
    at, new = tables.claim(activity.trails, reader, time)
    trail = activity.trails[at]
    earlier, gap = trail["articles"], time - trail["time"]
    if new:
        earlier[:] = 0
    last = I64(earlier[0])
    if last and 0 <= gap < VISIT_GAP:
        tallies.add(activity.next, last, article, time, weight)
        if earlier[1]:
            at, new = tables.claim(activity.paths, path(I64(earlier[1]), last, article), time)
            walked = activity.paths[at]
            kept = F(0) if new else quick.decay(F((time - walked["time"]) / TOGETHER_SECONDS))
            walked["count"], walked["time"] = walked["count"] * kept + weight, time
    for back in range(TOGETHER_READS if abs(gap) < TOGETHER_SECONDS else 0):
        other = I64(earlier[back])
        if other:
            tallies.add(activity.together, other, article, time, weight)
            tallies.add(activity.together, article, other, time, weight)

    at = find(activity.counts, I64(EVERYTHING))
    count = activity.counts[at]["readers"] if at >= 0 else 0
    coreading.learn(activity.vectors, activity.latest, count, earlier, article, time, weight)
    activity.latest[count % len(activity.latest)] = article
    if gap >= 0:
        for back in range(TRAIL_LENGTH - 1, 0, -1):
            earlier[back] = earlier[back - 1]
        earlier[0] = article
        trail["time"] = time
    return not last or abs(gap) >= VISIT_GAP
