"""What counts as a fix, and how precisely one is kept."""

from dateline.model.geo import NO_FIX, Fix
from dateline.v1.common_pb2 import Area, Location

STALE_SECONDS = 30 * 60
# A fix vaguer than this says nothing of where someone is.
VAGUEST_METERS = 200_000.0
_DEFAULT_RADIUS_METERS = 10_000.0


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


def coarsened(fix: Fix) -> Fix:
    """A fix as it is stored: to about 11 m, which tells a home from the café on its corner."""
    return Fix(round(fix.latitude, 4), round(fix.longitude, 4), round(fix.accuracy, 0))


def radius_of(area: Area) -> float:
    return area.radius_meters or _DEFAULT_RADIUS_METERS
