"""The regions of reports: the squares of the two grids by which feeds tell what is read nearby."""

import re
from typing import NamedTuple, Self

from dateline.model.geo import Fix
from dateline.model.stats.regions import GRID_DEGREES
from dateline.server.fixes import METERS_A_DEGREE

_SIDE = 4096  # more squares than lie along the equator


class Region(NamedTuple):
    grid: int  # an index of GRID_DEGREES
    north: int  # squares from the South Pole
    east: int  # squares from the date line

    @classmethod
    def around(cls, fix: Fix, grid: int) -> Self | None:
        """None if the fix is too vague to tell."""
        degrees = GRID_DEGREES[grid]
        if fix.accuracy > degrees * METERS_A_DEGREE:
            return None
        north, east = min(fix.latitude + 90, 179.99), (fix.longitude + 180) % 360
        return cls(grid, int(north / degrees), int(east / degrees))

    @classmethod
    def numbered(cls, number: int) -> Self:
        return cls(number // _SIDE**2, *divmod(number % _SIDE**2, _SIDE))

    @classmethod
    def with_id(cls, id: str) -> Self | None:
        if not (match := re.fullmatch(r"r(\d)-(\d{1,4})-(\d{1,4})", id, re.ASCII)):
            return None
        region = cls(*map(int, match.groups()))
        is_real = region.grid < len(GRID_DEGREES) and region.centre[0] < 90
        return region if is_real and region.centre[1] < 180 else None

    @property
    def number(self) -> int:
        return (self.grid * _SIDE + self.north) * _SIDE + self.east

    @property
    def id(self) -> str:
        return f"r{self.grid}-{self.north}-{self.east}"

    @property
    def centre(self) -> tuple[float, float]:
        degrees = GRID_DEGREES[self.grid]
        latitude, longitude = (self.north + 0.5) * degrees - 90, (self.east + 0.5) * degrees - 180
        return round(latitude, 2), round(longitude, 2)

    @property
    def radius(self) -> float:
        """Half its height, in metres."""
        return GRID_DEGREES[self.grid] * METERS_A_DEGREE / 2
