"""What is read in each region. Regions are the cells of two grids, about 11 km and 110 km high."""

import math

import numpy as np

from dateline.model.compiled import Array, jitable, leaf
from dateline.model.geo import Fix
from dateline.model.hashing import mix
from dateline.model.stats import heavy_hitters, tables

GRID_DEGREES = (0.1, 1.0)
_METERS_A_DEGREE = 111_000.0


@jitable
def key(grid: int, fix: Fix) -> int:
    """The key of the region around a fix; 0 without one, or with one too vague to tell."""
    degrees = GRID_DEGREES[grid]
    if math.isnan(fix.latitude) or fix.accuracy > degrees * _METERS_A_DEGREE:
        return 0
    north, east = int((fix.latitude + 90) / degrees), int((fix.longitude + 180) % 360 / degrees)
    return mix((grid * 4096 + north) * 4096 + east)


@leaf
def add(table: Array, fix: Fix, article: int, time: float, weight: float) -> None:
    for grid in range(len(GRID_DEGREES)):
        if key(grid, fix):
            heavy_hitters.add(table, key(grid, fix), article, time, weight)


@jitable
def crowd_floor(region: np.void, crowd_size: int, now: float) -> float:
    """The slow count that takes a crowd of distinct recent readers, since each adds 1 at most."""
    return (crowd_size - 0.99) / heavy_hitters.slow_decay(region, now)


def shares(table: Array, key: int, now: float, crowd_size: int) -> dict[int, float]:
    """Each article's share of a region's recent reads, where a crowd of readers hides any one."""
    if (at := tables.find(table, key)) < 0:
        return {}
    region = table[at]
    shown = np.flatnonzero(region["slow"][: region["size"]] >= crowd_floor(region, crowd_size, now))
    reads = np.array([heavy_hitters.recent(region, i) for i in shown.tolist()])
    return dict(
        zip(region["articles"][shown].tolist(), (reads / reads.sum()).tolist(), strict=True)
    )
