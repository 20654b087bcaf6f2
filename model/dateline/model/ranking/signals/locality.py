"""What is read around the reader, and what is about where they are."""

import math

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, jitable, leaf
from dateline.model.geo import Fix
from dateline.model.hashing import position
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.query import Context
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals.signal import log_lift, signal
from dateline.model.stats import counters, heavy_hitters, regions, tables


@signal(says="Read more around here than elsewhere", prior=0.4, reason=Reason.TRENDING_NEARBY)
def nearby(context: Context, candidates: Candidates, out: Array) -> None:
    table, reads = context.stats.regions, candidates.counts[counters.READS_3H]
    for grid in range(len(regions.GRID_DEGREES)):
        at = tables.find(table, regions.key(grid, context.fix))
        if at < 0:
            continue
        region = table[at]
        left = heavy_hitters.fast_decay(region, context.now)
        floor = regions.crowd_floor(region, context.crowd_size, context.now)
        usual = left * region["fast_total"] / (candidates.totals[counters.READS_3H] + 1e-6)
        for j in range(region["size"]):
            i = position(candidates.numbers, region["articles"][j])
            if region["slow"][j] >= floor and i >= 0:
                out[i] += log_lift(left * region["fast"][j], usual * reads[i], 2.0)


@signal(
    says="About a place where the reader is, or often is",
    prior=2.5,
    bounds=(1.0, math.inf),
    reason=Reason.LOCAL_STORY,
)
def local_story(context: Context, candidates: Candidates, out: Array) -> None:
    for i, listing in enumerate(candidates.listings):
        if listing["radius"]:
            out[i] = localness(listing, context.history.frequent_places, context.fix)


@leaf
def localness(listing: np.void, frequent_places: Array, fix: Fix) -> float:
    """1 if the reader is in the place that an article is about; less if they only often are."""
    often = here = 0.0
    for place in frequent_places:
        often += place["share"] * _inside(listing, place["x"], place["y"], place["z"], 0.0)
    if not math.isnan(fix.latitude):
        x, y, z = geo.position(fix.latitude, fix.longitude)
        here = _inside(listing, x, y, z, fix.accuracy)
    # An article about a whole country is local to nobody.
    return max(here, 0.7 * math.sqrt(often)) / (1 + listing["radius"] / 300_000)  # type: ignore[no-any-return]


@jitable
def _inside(listing: np.void, x: float, y: float, z: float, accuracy: float) -> float:
    """1 within an article's place, falling to 0 at twice its radius."""
    radii = geo.squared_chord(listing, x, y, z) / (listing["radius"] + accuracy) ** 2
    return min(max((4 - radii) / 3, 0.0), 1.0)
