"""A place as someone types it into a command or a form, and as it is shown back."""

from dateline.server.actions import checks
from dateline.server.errors import ApiError, invalid
from dateline.server.fixes import check_area, radius_of
from dateline.server.state import localities
from dateline.server.store.database import Sql
from dateline.v1.common_pb2 import Area, Locality

_LEAST_RADIUS_METERS = 500  # A smaller one was most likely meant as kilometres or miles.
_FORMS = 'Give a name such as "Paris, Texas", or LAT,LON[,METERS] such as 33.66,-95.56,20000.'


def meant_by(sql: Sql, field: str, text: str) -> Locality:
    """The best match for a name, or a circle that is named after the town at its centre."""
    checks.size(field, text, checks.NAME_BYTES)
    if any(map(str.isalpha, text)):
        if found := localities.search(sql, text, 1):
            return found[0]
        raise _refusal(f"{field} matches no place.")
    try:
        numbers = [float(part) for part in text.strip("() ").replace("−", "-").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3):
        raise _refusal(f"{field} is neither a name nor a position.")
    area = Area(latitude=numbers[0], longitude=numbers[1], radius_meters=sum(numbers[2:]))
    check_area(field, area)
    area.radius_meters = radius_of(area)
    if area.radius_meters < _LEAST_RADIUS_METERS:
        raise _refusal(f"{field} takes its radius in metres, {_LEAST_RADIUS_METERS} or more.")
    return Locality(name=localities.name_at(sql, area.latitude, area.longitude), area=area)


def as_typed(area: Area) -> str:
    """Text that `meant_by` takes for this circle."""
    return f"{area.latitude:.5f}, {area.longitude:.5f}, {radius_of(area):.0f}"


def described(place: Locality) -> str:
    """Such as "Paris, Texas, United States: 4 km around 33.6609, -95.5555"."""
    area, name = place.area, ", ".join(filter(None, [place.name, place.within]))
    kilometres = round(area.radius_meters / 1000, 1)
    circle = f"{kilometres:,g} km around {area.latitude:.4f}, {area.longitude:.4f}"
    return f"{name}: {circle}" if name else circle


def _refusal(cause: str) -> ApiError:
    return invalid("PLACE_NOT_FOUND", f"{cause} {_FORMS}")
