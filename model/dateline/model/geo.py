"""Positions on a spherical Earth, in metres. A NaN latitude means "no fix" everywhere."""

import math
from typing import Any, NamedTuple

import numpy as np

from dateline.model.compiled import Array, jitable, kernel

EARTH_RADIUS = 6_371_008.8
# Fixes are stored to four decimals, a grid of 11 m, so none is known better than this.
MIN_SIGMA = 10.0
# What a phone that reports no accuracy is taken to have: a fix from Wi-Fi, indoors.
UNKNOWN_ACCURACY = 75.0
# A place with a larger radius is a region or a country, which is local to nobody.
LOCAL_METERS = 60_000.0

CIRCLE = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("radius", "f4")])


class Circle(NamedTuple):
    x: float
    y: float
    z: float
    radius: float


class Fix(NamedTuple):
    latitude: float
    longitude: float
    accuracy: float  # in metres; 0 when unknown


NO_FIX = Fix(math.nan, math.nan, 0.0)


@jitable
def position(latitude: float, longitude: float) -> tuple[float, float, float]:
    """Metres from the Earth's centre: z points at the North Pole, and x at 0°N 0°E."""
    north, east = math.radians(latitude), math.radians(longitude)
    ring = EARTH_RADIUS * math.cos(north)
    return ring * math.cos(east), ring * math.sin(east), EARTH_RADIUS * math.sin(north)


def circle(latitude: float, longitude: float, radius: float) -> Circle:
    return Circle(*position(latitude, longitude), radius=float(radius))


@jitable
def coordinates(x: float, y: float, z: float) -> tuple[float, float]:
    """The latitude and longitude above a point, which may lie underground, as a mean does."""
    return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


@jitable
def distance(lat1: float, lon1: float, lat2: float, lon2: float) -> float:
    """Metres along the great circle; NaN if either end has no fix."""
    x1, y1, z1 = position(lat1, lon1)
    x2, y2, z2 = position(lat2, lon2)
    # The two diagonals of a rhombus give its angle precisely, near by and at the antipode alike.
    across = math.sqrt((x1 - x2) ** 2 + (y1 - y2) ** 2 + (z1 - z2) ** 2)
    along = math.sqrt((x1 + x2) ** 2 + (y1 + y2) ** 2 + (z1 + z2) ** 2)
    return 2 * EARTH_RADIUS * math.atan2(across, along)


@jitable
def sigma(accuracy: float) -> float:
    """A fix's standard deviation along one axis, from its accuracy in metres (0 = unknown).

    Phones report the radius that holds 68% of fixes, which in two dimensions is 1.5 sigma.
    """
    radius = accuracy if accuracy > 0 else UNKNOWN_ACCURACY
    return min(max(radius / 1.5, MIN_SIGMA), math.pi * EARTH_RADIUS)


@jitable
def squared_chord(point: Any, x: float, y: float, z: float) -> Any:
    """The square of the straight distance from records with x, y and z to a position."""
    return (point["x"] - x) ** 2 + (point["y"] - y) ** 2 + (point["z"] - z) ** 2


@jitable
def arc(chord: Any) -> Any:
    """The distance along the ground between two positions that are so far apart in a line."""
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1.0))


@kernel
def group(positions: Array, radii: Array, reach: float) -> Array:
    """Leader clustering of circles, with centres [N, 3]. Returns the index of each one's leader.

    Each in turn joins the first leader that it overlaps or is within `reach` of, or becomes one.
    """
    leader_of = np.empty(len(positions), np.int64)
    leaders = np.empty(len(positions), np.int64)
    count = 0
    for i in range(len(positions)):
        leader_of[i] = i
        for k in range(count):
            leader, squares = leaders[k], 0.0
            for axis in range(3):
                squares += (positions[i, axis] - positions[leader, axis]) ** 2
            if squares < max(radii[i] + radii[leader], reach) ** 2:
                leader_of[i] = leader
                break
        leaders[count] = i
        count += leader_of[i] == i
    return leader_of
