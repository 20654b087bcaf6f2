"""What is read around the reader, and what is about where they are."""

import math

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, jitable, leaf
from dateline.model.geo import Circle, Fix
from dateline.model.hashing import position
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.groups import local_weight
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
    says="News of a place where the reader is, or often is",
    prior=2.5,
    bounds=(1.0, math.inf),
    reason=Reason.LOCAL_STORY,
)
def local_story(context: Context, candidates: Candidates, out: Array) -> None:
    places, around = context.articles.places, context.history.frequent_places
    here = fix_circle(context.fix)
    for i, listing in enumerate(candidates.listings):
        weight = local_weight(listing, places, context.now)
        if weight:
            out[i] = weight * localness(places[listing["places"][0]], here, around)


@jitable
def fix_circle(fix: Fix) -> Circle:
    """Its centre is NaN without a fix."""
    x, y, z = geo.position(fix.latitude, fix.longitude)
    return Circle(x, y, z, fix.accuracy)


@leaf
def localness(place: np.void, here: Circle, frequent_places: Array) -> float:
    """1 if the reader is in a place; less if they only often are."""
    often = 0.0
    for own in frequent_places:
        often += own["share"] * _inside(place, Circle(own["x"], own["y"], own["z"], own["radius"]))
    return max(_inside(place, here), 0.7 * math.sqrt(min(often, 1.0)) if often else 0.0)


@leaf
def _inside(place: np.void, reader: Circle) -> float:
    """1 if two circles touch, falling to 0 at twice that distance; 0 if a centre is NaN."""
    apart = geo.squared_chord(place, reader.x, reader.y, reader.z)
    touching = (place["radius"] + reader.radius) ** 2
    return min((4 - float(apart / touching)) / 3, 1.0) if apart < 4 * touching else 0.0
