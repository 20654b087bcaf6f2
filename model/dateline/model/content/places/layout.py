"""What the build and the reader of the index agree on."""

import zlib
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The same as `compiled.Array`, which the build cannot import without numba.
Array = NDArray[Any]

FOLDER = Path(__file__).parent / "data"
EARTH_RADIUS_KM = 6371.0088


class Kind(IntEnum):
    """From narrow to wide."""

    OWN = 0  # named by the publisher
    DISTRICT = 1  # near the centre of a much larger town
    TOWN = 2
    COUNTY = 3  # a second-level division
    REGION = 4  # a first-level division, such as a state
    COUNTRY = 5


class Naming(IntEnum):
    """How a name belongs to a place."""

    MAIN = 0
    ALTERNATE = 1  # another language's, a short one or an old one: GeoNames does not say which
    BORROWED = 2  # a division's name that is also that of a town in it


PLACE = np.dtype(
    [
        ("id", "<i8"),
        ("point", "<f4", 3),  # kilometres from the Earth's centre
        ("latitude", "<f4"),
        ("longitude", "<f4"),
        ("radius", "<f4"),  # kilometres
        ("prominence", "<f4"),  # the population, raised for capitals and well-known towns
        ("population", "<f4"),
        ("population_nearby", "<f4"),  # within about 60 km
        # Rows of the divisions that hold it, or are it. -1 if there is none.
        ("county", "<i4"),
        ("region", "<i4"),
        ("country", "<i4"),
        ("kind", "u1"),
        ("capital", "?"),
        ("code", "S3"),  # a country's ISO 3166-1 code, or the end of a region's ISO 3166-2 code
    ],
    align=True,
)


def point(latitude: ArrayLike, longitude: ArrayLike) -> Array:
    """float64[..., 3]: kilometres from the Earth's centre."""
    north, east = np.radians(latitude), np.radians(longitude)
    axes = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    points: Array = EARTH_RADIUS_KM * np.stack(axes, axis=-1)
    return points


def word_hash(key: str) -> int:
    return zlib.crc32(key.encode())
