"""A source's home, as it is typed and as it is shown."""

from typing import TYPE_CHECKING

import click

from dateline.v1.common_pb2 import Area, Locality

if TYPE_CHECKING:
    from dateline.server.store.database import Sql

_LEAST_RADIUS_METERS = 500  # A smaller one was most likely meant as kilometres or miles.
_FORMS = 'Give a name such as "Paris, Texas", or LAT,LON[,METERS] such as 33.66,-95.56,20000.'


def meant_by(sql: "Sql", text: str) -> Locality:
    """The best match for a name, or a circle that is named after the town at its centre."""
    from dateline.server.fixes import check_area, radius_of
    from dateline.server.state import localities

    if any(map(str.isalpha, text)):
        if found := localities.search(sql, text, 1):
            return found[0]
        raise _refusal("It matches no place.")
    try:
        numbers = [float(part) for part in text.strip("() ").replace("−", "-").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3):
        raise _refusal("It is neither a name nor a position.")
    area = Area(latitude=numbers[0], longitude=numbers[1], radius_meters=sum(numbers[2:]))
    check_area("--home", area)
    area.radius_meters = radius_of(area)
    if area.radius_meters < _LEAST_RADIUS_METERS:
        raise _refusal(f"Its radius is in metres, and must be {_LEAST_RADIUS_METERS} or more.")
    return Locality(name=localities.name_at(sql, area.latitude, area.longitude), area=area)


def described(home: Locality) -> str:
    """Such as "Paris, Texas, United States: 4 km around 33.6609, -95.5555"."""
    area, name = home.area, ", ".join(filter(None, [home.name, home.within]))
    kilometres = round(area.radius_meters / 1000, 1)
    circle = f"{kilometres:,g} km around {area.latitude:.4f}, {area.longitude:.4f}"
    return f"{name}: {circle}" if name else circle


def _refusal(cause: str) -> click.BadParameter:
    return click.BadParameter(f"{cause} {_FORMS}", param_hint="--home")
