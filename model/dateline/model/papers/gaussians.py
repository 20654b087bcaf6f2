"""The Gaussian over locations that each STPM topic has (Yoon et al., section 4).

Each lies in the plane that touches the Earth at its own centre, and a fix is placed in that plane
at its true distance and bearing. So the date line and the poles are ordinary places, and a topic in
Seoul is not distorted by one in New York.
"""

import math

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, jitable, kernel

# A Gaussian is one row: three unit vectors from the Earth's centre, then three variances in m².
CENTRE, MAJOR_AXIS, MINOR_AXIS = 0, 3, 6
MAJOR_VARIANCE, MINOR_VARIANCE = 9, 10
NOISE = 11  # the typical variance of its fixes, which is the floor of the other two
GAUSSIAN_WIDTH = 12

# A point is one row too: a unit vector, then the fix's own variance.
POINT_VARIANCE = 3

# Fixes weigh by their precision, but all that are good to about a building weigh much the same.
_BUILDING_VARIANCE = 30.0**2


@kernel
def points(fixes: Array) -> Array:
    """float64[D, 4] points from fixes [D, 3] of latitude, longitude and accuracy."""
    result = np.empty((len(fixes), 4))
    for d in range(len(fixes)):
        result[d] = point(fixes[d, 0], fixes[d, 1], fixes[d, 2])
    return result


@jitable
def point(latitude: float, longitude: float, accuracy: float) -> tuple[float, float, float, float]:
    """A fix as a unit vector and a variance."""
    x, y, z = geo.position(latitude, longitude)
    radius = geo.EARTH_RADIUS
    return x / radius, y / radius, z / radius, geo.sigma(accuracy) ** 2


@kernel
def log_density(
    gaussians: Array, topic: int, x: float, y: float, z: float, variance: float
) -> float:
    """log p(l|z) per m², the last factor of equation 3, widened by the point's own variance."""
    along, across = _offset(gaussians, topic, x, y, z)
    major = gaussians[topic, MAJOR_VARIANCE] + variance
    minor = gaussians[topic, MINOR_VARIANCE] + variance
    exponent = float(along**2 / major + across**2 / minor)
    return -0.5 * (exponent + math.log(4 * math.pi**2 * major * minor))


@kernel
def estimate(points: Array, counts: Array) -> Array:
    """float64[T, 12]: the likeliest Gaussians, if topic t has `counts[d, t]` words at point d.

    A topic with no words is spread over all the points, so that any of them may revive it.
    """
    gaussians = np.zeros((counts.shape[1], GAUSSIAN_WIDTH))
    precisions = 1 / (points[:, POINT_VARIANCE] + _BUILDING_VARIANCE)
    weights = np.empty(len(points))
    for topic in range(len(gaussians)):
        for d in range(len(points)):
            weights[d] = counts[d, topic] * precisions[d]
        _estimate_one(gaussians, topic, points, weights if weights.sum() > 0 else precisions)
    return gaussians


def ellipse(gaussian: Array) -> tuple[float, float, float, float, float]:
    """Latitude, longitude, both standard deviations in metres, and the major axis's bearing."""
    latitude, longitude = geo.coordinates(*gaussian[CENTRE : CENTRE + 3])
    east, north = _compass(*gaussian[CENTRE : CENTRE + 3])
    axis = gaussian[MAJOR_AXIS : MAJOR_AXIS + 3]
    bearing = math.degrees(math.atan2(axis @ east, axis @ north)) % 180
    major, minor = math.sqrt(gaussian[MAJOR_VARIANCE]), math.sqrt(gaussian[MINOR_VARIANCE])
    return latitude, longitude, major, minor, bearing


@jitable
def _estimate_one(gaussians: Array, topic: int, points: Array, weights: Array) -> None:
    total = weights.sum()
    x = y = z = noise = 0.0
    for d in range(len(points)):
        share = weights[d] / total
        x += share * points[d, 0]
        y += share * points[d, 1]
        z += share * points[d, 2]
        noise += share * points[d, POINT_VARIANCE]
    length = math.sqrt(x * x + y * y + z * z)
    # Points spread evenly around the globe have no mean, and any centre serves.
    centre = (x / length, y / length, z / length) if length > 1e-9 else (0.0, 0.0, 1.0)
    east, north = _compass(*centre)
    row = gaussians[topic]
    for i in range(3):
        row[CENTRE + i], row[MAJOR_AXIS + i], row[MINOR_AXIS + i] = centre[i], east[i], north[i]

    ee = en = nn = 0.0
    for d in range(len(points)):
        if weights[d] > 0:
            e, n = _offset(gaussians, topic, points[d, 0], points[d, 1], points[d, 2])
            share = weights[d] / total
            ee += share * e * e
            en += share * e * n
            nn += share * n * n

    # Turn the axes onto the covariance's eigenvectors.
    turn = 0.5 * math.atan2(2 * en, ee - nn)
    for i in range(3):
        row[MAJOR_AXIS + i] = math.cos(turn) * east[i] + math.sin(turn) * north[i]
        row[MINOR_AXIS + i] = math.cos(turn) * north[i] - math.sin(turn) * east[i]
    middle, gap = (ee + nn) / 2, math.hypot((ee - nn) / 2, en)
    # Phones repeat identical coordinates, which would make a plain estimate singular.
    row[MAJOR_VARIANCE] = max(middle + gap, noise)
    row[MINOR_VARIANCE] = max(middle - gap, noise)
    row[NOISE] = noise


@jitable
def _compass(
    x: float, y: float, z: float
) -> tuple[tuple[float, float, float], tuple[float, float, float]]:
    """Unit vectors east and north at a unit vector. At a pole, its longitude decides."""
    longitude = math.atan2(y, x)
    cos, sin = math.cos(longitude), math.sin(longitude)
    return (-sin, cos, 0.0), (-z * cos, -z * sin, math.hypot(x, y))


@jitable
def _offset(gaussians: Array, topic: int, x: float, y: float, z: float) -> tuple[float, float]:
    """Metres from a Gaussian's centre along its two axes (an azimuthal equidistant projection)."""
    up = _component(gaussians, topic, CENTRE, x, y, z)
    along = _component(gaussians, topic, MAJOR_AXIS, x, y, z)
    across = _component(gaussians, topic, MINOR_AXIS, x, y, z)
    if up > 0.9999:  # Within 90 km the Earth is flat to 3 m.
        return geo.EARTH_RADIUS * along, geo.EARTH_RADIUS * across
    sine = math.sqrt(along * along + across * across)
    if sine < 1e-12:  # The antipode lies in every direction.
        return geo.EARTH_RADIUS * math.pi, 0.0
    scale = geo.EARTH_RADIUS * math.atan2(sine, up) / sine
    return scale * along, scale * across


@jitable
def _component(gaussians: Array, topic: int, axis: int, x: float, y: float, z: float) -> float:
    return float(
        gaussians[topic, axis] * x + gaussians[topic, axis + 1] * y + gaussians[topic, axis + 2] * z
    )
