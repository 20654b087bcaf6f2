"""Estimates what the sources lack: radii, districts, and the centres of divisions."""

import numpy as np

from dateline.model.content.places.layout import EARTH_RADIUS_KM, Array, Kind, point

_CITY_POPULATION = 200_000
_SMALLEST_DIVISION_KM = 10
_CITY_STATE_KM = 40


def complete(places: Array) -> Array:
    """Fill in `PLACE`s whose towns come first, by latitude. Returns which got a position."""
    towns = places[: np.count_nonzero(places["kind"] == Kind.TOWN)]
    towns["point"] = point(towns["latitude"], towns["longitude"])
    # 3 km for 10,000 people, 11 km for a million, 30 km for ten million.
    towns["radius"] = 2 + 0.009 * np.sqrt(towns["population"])
    _mark_districts(towns)
    # A district's people are already counted in its city.
    people = np.where(towns["kind"] == Kind.TOWN, np.maximum(towns["population"], 500), 0)
    for level in ("county", "region", "country"):
        order = np.argsort(towns[level], kind="stable")
        rows, starts = np.unique(towns[level][order], return_index=True)
        for row, members in zip(rows, np.split(order, starts[1:]), strict=True):
            if row >= 0:
                _enclose(places[row], towns[members], people[members].sum())
    _place_boroughs(places)
    places["population_nearby"] = _population_nearby(places, people)
    placed: Array = places["radius"] > 0
    return placed


def _mark_districts(towns: Array) -> None:
    latitudes = towns["latitude"].copy()
    for city in towns[towns["population"] >= _CITY_POPULATION]:
        reach = 0.6 * city["radius"]
        band = city["latitude"] + np.degrees(reach / EARTH_RADIUS_KM) * np.array([-1, 1], "f4")
        near = towns[slice(*np.searchsorted(latitudes, band))]
        inside = np.linalg.norm(near["point"] - city["point"], axis=1) < reach
        inside &= (near["population"] < city["population"] / 3) & (near["region"] == city["region"])
        near["kind"][inside & ~near["capital"]] = Kind.DISTRICT


def _enclose(division: np.void, towns: Array, people: float) -> None:
    """Give a division the circle that holds nine in ten of its towns."""
    weights = np.sqrt(towns["population"] + 500)
    x, y, z = weights @ towns["point"].astype(float)
    division["latitude"] = np.degrees(np.arctan2(z, np.hypot(x, y)))
    division["longitude"] = np.degrees(np.arctan2(y, x))
    division["point"] = point(division["latitude"], division["longitude"])
    reach = np.sort(np.linalg.norm(towns["point"] - division["point"], axis=1) + towns["radius"])
    division["radius"] = max(
        reach[len(reach) * 9 // 10], towns["radius"].max(), _SMALLEST_DIVISION_KM
    )
    division["population"] = division["population"] or max(people, towns["population"].max())


def _place_boroughs(places: Array) -> None:
    """A county with no listed town, in a region as small as a city, takes the region's circle."""
    counties = (places["kind"] == Kind.COUNTY) & (places["region"] >= 0)
    siblings = np.bincount(places["region"][counties], minlength=len(places))
    rows = np.flatnonzero(counties & (places["radius"] == 0))
    rows = rows[places["radius"][places["region"][rows]] <= _CITY_STATE_KM]
    regions = places["region"][rows]
    for field in ("point", "latitude", "longitude", "radius"):
        places[field][rows] = places[field][regions]
    places["population"][rows] = places["population"][regions] / siblings[regions]


def _population_nearby(places: Array, people: Array) -> Array:
    """The people in the five by five cells of a quarter degree around each place."""
    north = ((places["latitude"] + 90) * 4).astype(int)
    east = ((places["longitude"] + 180) * 4).astype(int) % 1440
    grid = np.zeros((721, 1440))
    np.add.at(grid, (north[: len(people)], east[: len(people)]), people)
    for axis in (0, 1):
        grid = np.sum([np.roll(grid, shift, axis) for shift in range(-2, 3)], axis=0)
    nearby: Array = np.maximum(grid[north, east], places["population"])
    return nearby
