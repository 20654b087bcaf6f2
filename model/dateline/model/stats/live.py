"""All the live statistics, and how the log updates them.

The tables are a function of the events, their order and their articles' categories and sources, so
every follower of a log holds the same ones.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import I64, Array, fixed_kernel, jitable, leaf
from dateline.model.events import Kind, Reach, examination, strength
from dateline.model.geo import Fix
from dateline.model.hashing import mix
from dateline.model.stats import counters, covisitation, heavy_hitters, item2vec, regions, tables
from dateline.model.stats.covisitation import Covisitation
from dateline.model.stats.item2vec import Item2Vec

_BUCKET_SIZE = 4
_WHOLE = 1024


class Stats(NamedTuple):
    counts: Array  # counters.ENTRY, by article
    regions: Array  # heavy hitters, by region
    covisitation: Covisitation
    item2vec: Item2Vec
    counted: Array  # uint32 [buckets, _BUCKET_SIZE]: fingerprints of who has counted for what


def empty() -> Stats:
    return Stats(
        counts=np.zeros(1 << 18, counters.ENTRY),
        regions=np.zeros(1 << 14, heavy_hitters.ENTRY),
        covisitation=Covisitation(
            trails=np.zeros(1 << 19, covisitation.TRAIL),
            next_reads=np.zeros(1 << 15, heavy_hitters.ENTRY),
            pairs=np.zeros(1 << 15, heavy_hitters.ENTRY),
            paths=np.zeros(1 << 18, covisitation.PATH),
        ),
        item2vec=Item2Vec(
            vectors=np.zeros(1 << 16, item2vec.ENTRY), latest=np.zeros(1 << 10, np.int32)
        ),
        counted=np.zeros((1 << 20, _BUCKET_SIZE), np.uint32),
    )


@fixed_kernel
def record(stats: Stats, entries: Array, groups: Array) -> None:
    """Count the shared reads and impressions among log entries, in order. A repeat counts once.

    `groups` is int64 [entries, any]: the ids of each one's category and source.
    """
    for i, entry in enumerate(entries):
        if entry["reach"] == Reach.OWN:
            continue
        if entry["kind"] == Kind.READ and _is_first(stats.counted, entry):
            _record_read(stats, entry, groups[i])
        elif entry["kind"] == Kind.SEEN and _is_first(stats.counted, entry):
            _record_impression(stats, entry, groups[i])


@leaf
def prefetch_related(stats: Stats, reads: Array, fix: Fix) -> None:
    """Start loading what is known of a reader's last reads, and of where they are."""
    for read in reads[: covisitation.WINDOW_READS]:
        tables.prefetch_entry(stats.covisitation.next_reads, read["article"], _WHOLE)
        tables.prefetch_entry(stats.covisitation.pairs, read["article"], _WHOLE)
    for read in reads[: covisitation.TRAIL_LENGTH]:
        tables.prefetch_entry(stats.item2vec.vectors, read["article"], _WHOLE)
    for grid in range(len(regions.GRID_DEGREES)):
        tables.prefetch_entry(stats.regions, regions.key(grid, fix), _WHOLE)


def rewind(stats: Stats, now: float) -> None:
    """Bring back the entries that were stamped in the future, which would never decay."""
    for table in _named(stats).values():
        if table.dtype.names:
            table["time"][table["time"] > now] = now


def layout() -> list[object]:
    """All that gives a checkpoint's bytes their meaning."""
    forms = {name: (table.shape, table.dtype.descr) for name, table in _named(empty()).items()}
    return [forms, counters.COUNTERS, regions.GRID_DEGREES]


def to_arrays(stats: Stats) -> dict[str, Array]:
    """A checkpoint: the entries in use, and where each stands."""
    arrays: dict[str, Array] = {}
    for name, table in _named(stats).items():
        keys = table["key"] if table.dtype.names else table.reshape(len(table), -1)[:, 0]
        used = np.flatnonzero(keys).astype(np.int32)
        arrays |= {name: table[used], f"{name}_at": used}
    return arrays


def from_arrays(arrays: Mapping[str, Array]) -> Stats:
    stats = empty()
    for name, table in _named(stats).items():
        table[arrays[f"{name}_at"]] = arrays[name].view(table.dtype)
    return stats


def _named(stats: Stats) -> dict[str, Array]:
    """Each table by its name in a checkpoint."""
    return {
        "counts": stats.counts,
        "regions": stats.regions,
        "trails": stats.covisitation.trails,
        "next": stats.covisitation.next_reads,
        "together": stats.covisitation.pairs,
        "paths": stats.covisitation.paths,
        "vectors": stats.item2vec.vectors,
        "latest": stats.item2vec.latest,
        "counted": stats.counted,
    }


@jitable
def _record_read(stats: Stats, read: np.void, groups: Array) -> None:
    article, time, weight = I64(read["article"]), read["time"], strength(read["dwell"])
    trail = covisitation.trail_of(stats.covisitation.trails, read["reader"], time)
    counted = counters.READ | counters.VISIT_START * covisitation.starts_visit(trail, time)
    counted |= counters.CLICK * _has_counted(stats.counted, read, Kind.SEEN.value)
    total = tables.find(stats.counts, I64(counters.ALL_ARTICLES))
    reads_before = stats.counts[total]["readers"] if total >= 0 else 0

    item2vec.learn(stats.item2vec, reads_before, trail["articles"], article, time, weight)
    covisitation.add(stats.covisitation, trail, article, time, weight)
    if read["reach"] == Reach.REGIONAL:
        fix = Fix(read["latitude"], read["longitude"], read["accuracy"])
        regions.add(stats.regions, fix, article, time, weight)
    counters.add(stats.counts, article, groups, counted, time, weight)


@leaf
def _record_impression(stats: Stats, seen: np.void, groups: Array) -> None:
    article, time, weight = I64(seen["article"]), seen["time"], examination(seen["slot"])
    counters.add(stats.counts, article, groups, I64(counters.IMPRESSION), time, weight)
    if _has_counted(stats.counted, seen, Kind.READ.value):  # The read was uploaded first.
        counters.add(stats.counts, article, groups, I64(counters.CLICK), time, 1.0)


@leaf
def _is_first(counted: Array, event: np.void) -> bool:
    if _has_counted(counted, event, event["kind"]):
        return False
    bucket, fingerprint = _place(counted, event, event["kind"])
    for i in range(_BUCKET_SIZE - 1, 0, -1):
        counted[bucket, i] = counted[bucket, i - 1]
    counted[bucket, 0] = fingerprint
    return True


@leaf
def _has_counted(counted: Array, event: np.void, kind: int) -> bool:
    """Whether an event of a kind, with this reader and article, is among the last few million."""
    bucket, fingerprint = _place(counted, event, kind)
    for i in range(_BUCKET_SIZE):  # noqa: SIM110
        if counted[bucket, i] == fingerprint:
            return True
    return False


@leaf
def _place(counted: Array, event: np.void, kind: int) -> tuple[int, np.uint32]:
    mixed = mix(mix(event["reader"]) ^ (I64(event["article"]) * 4 + kind))
    return mixed & (len(counted) - 1), np.uint32(mixed >> 24 | 1)
