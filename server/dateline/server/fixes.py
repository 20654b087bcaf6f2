"""What counts as a fix or an area, and how precisely a fix is kept."""

from dateline.model.geo import NO_FIX, Circle, Fix, circle
from dateline.server.errors import invalid
from dateline.v1.common_pb2 import Area, Location

STALE_SECONDS = 30 * 60
# A fix vaguer than this says nothing of where someone is.
VAGUEST_METERS = 200_000.0
MAX_RADIUS_METERS = 20_000_000
_DEFAULT_RADIUS_METERS = 10_000.0
FINEST_DECIMALS = 4  # about 11 m, which tells a home from the café on its corner
METERS_A_DEGREE = 111_000


def fix_of(location: Location) -> Fix:
    """The fix in a phone's report, or NO_FIX if it is blank, out of range, invalid or stale."""
    latitude, longitude = location.latitude, location.longitude
    accuracy = location.accuracy_meters
    usable = (
        (latitude or longitude)
        and abs(latitude) <= 90
        and abs(longitude) <= 180
        and 0 <= accuracy <= VAGUEST_METERS
        and not (location.HasField("age") and location.age.seconds > STALE_SECONDS)
    )
    return Fix(latitude, longitude, accuracy) if usable else NO_FIX


def coarsened(fix: Fix, decimals: int = FINEST_DECIMALS) -> Fix:
    """A fix as it is stored. Rounding that is coarser than the finest lowers its accuracy."""
    blur = METERS_A_DEGREE / 10**decimals / 2 if decimals < FINEST_DECIMALS else 0
    latitude, longitude = round(fix.latitude, decimals), round(fix.longitude, decimals)
    return Fix(latitude, longitude, round(max(fix.accuracy, blur), 0))


def radius_of(area: Area) -> float:
    return area.radius_meters or _DEFAULT_RADIUS_METERS


def circle_of(area: Area) -> Circle:
    return circle(area.latitude, area.longitude, radius_of(area))


def check_area(field: str, area: Area) -> None:
    latitude, longitude = area.latitude, area.longitude
    if not ((latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180):
        message = (
            f"{field} needs a latitude from -90 to 90 and a longitude from -180 to 180, not both "
            "0. Mend it, or leave it out."
        )
        raise invalid("INVALID_AREA", message)
    if not 0 <= area.radius_meters <= MAX_RADIUS_METERS:
        message = f"{field}.radius_meters must be from 0 to {MAX_RADIUS_METERS:,}."
        raise invalid("INVALID_AREA", message)
