"""The part of the Earth that a map shows.

The projection is azimuthal equidistant about the map's centre: true to scale there, and unbroken
at the date line and the poles.
"""

import math
from typing import NamedTuple

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array

_MARGIN = 1.4
_NARROWEST, _WIDEST = 50.0, 80_000_000.0  # metres; the widest holds the whole Earth


class Frame(NamedTuple):
    latitude: float
    longitude: float
    width: float  # metres
    height: float

    @classmethod
    def around(cls, points: Array, shape: float, narrowest: float) -> "Frame":
        """A frame that holds `points` [N, 2], and is `shape` times as wide as high."""
        frame = cls(*geo.coordinates(*_directions(points).mean(axis=0)), 0, 0)
        offsets = frame.project(points)
        middle = (offsets.min(axis=0) + offsets.max(axis=0)) / 2
        [[latitude, longitude]] = frame.unproject(middle[None]).tolist()
        frame = cls(latitude, longitude, 0, 0)
        east, north = np.abs(frame.project(points)).max(axis=0).tolist()
        width = max(2 * _MARGIN * max(east, north * shape), narrowest)
        return frame._replace(width=width, height=width / shape)

    def zoomed(self, factor: float, across: float, down: float) -> "Frame":
        """So many times closer, and centred on a point of this one."""
        width = min(max(self.width / factor, _NARROWEST), _WIDEST)
        return Frame(*self.at(across, down), width, width * self.height / self.width)

    def project(self, points: Array) -> Array:
        """Latitudes and longitudes [N, 2] as metres east and north of the centre [N, 2]."""
        east, north, up = self._axes() @ _directions(points).T
        meters = geo.EARTH_RADIUS * np.arctan2(np.hypot(east, north), up)
        bearing = np.arctan2(east, north)
        return np.column_stack([meters * np.sin(bearing), meters * np.cos(bearing)])

    def unproject(self, offsets: Array) -> Array:
        """The inverse of `project`."""
        angle, bearing = np.hypot(*offsets.T) / geo.EARTH_RADIUS, np.arctan2(*offsets.T)
        aside = np.sin(angle)
        local = np.column_stack([aside * np.sin(bearing), aside * np.cos(bearing), np.cos(angle)])
        return np.array([geo.coordinates(*each) for each in (local @ self._axes()).tolist()])

    def at(self, across: float, down: float) -> tuple[float, float]:
        """The latitude and longitude so far across and down the map, each from 0 to 1."""
        offset = (across - 0.5) * self.width, (0.5 - down) * self.height
        [[latitude, longitude]] = self.unproject(np.array([offset])).tolist()
        return latitude, longitude

    def shares(self, points: Array) -> Array:
        """The inverse of `at`, for latitudes and longitudes [N, 2] on the map or off it."""
        return np.asarray(0.5 + self.project(points) / [self.width, -self.height])

    def locate(self, latitude: float, longitude: float) -> tuple[float, float] | None:
        """`shares` for one point, or None if it is off the map."""
        [[across, down]] = self.shares(np.array([[latitude, longitude]])).tolist()
        return (across, down) if max(abs(across - 0.5), abs(down - 0.5)) <= 0.51 else None

    def _axes(self) -> Array:
        """Unit vectors east, north and up."""
        [up] = _directions(np.array([self[:2]]))
        longitude = math.radians(self.longitude)
        east = np.array([-math.sin(longitude), math.cos(longitude), 0.0])
        return np.array([east, np.cross(up, east), up])


def outline(latitude: float, longitude: float, major: float, minor: float, bearing: float) -> Array:
    """Points [N, 2] around an ellipse on the ground, given its half-axes in metres."""
    turns = np.linspace(0, math.tau, 48, endpoint=False)
    # As complex numbers, with north real and east imaginary, a bearing is a rotation.
    offsets = (major * np.cos(turns) + 1j * minor * np.sin(turns)) * np.exp(
        1j * np.radians(bearing)
    )
    return Frame(latitude, longitude, 0, 0).unproject(np.column_stack([offsets.imag, offsets.real]))


def _directions(points: Array) -> Array:
    """Unit vectors [N, 3], as in `geo.position`."""
    north, east = np.radians(points.astype(float)).T
    ring = np.cos(north)
    return np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])
