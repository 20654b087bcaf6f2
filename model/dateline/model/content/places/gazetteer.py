"""Places by id, by name and by position."""

import hashlib
import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dateline.model.content.places.index import Index
from dateline.model.content.places.layout import (
    EARTH_RADIUS_KM,
    PLACE,
    Array,
    Kind,
    Naming,
    point,
)
from dateline.model.content.places.names import fold

_MAX_QUERY = 200
# A short prefix has tens of thousands of places; only this many are ranked by distance.
_MAX_RANKED = 2000
_NEAREST_KM = 100
_COMMA = re.compile("[,\uff0c\u3001\u060c]")
# The most words of a region and country that follow a name with no comma.
_MAX_WITHIN = 5
_MAX_DIVISION_WORDS = 9
# How many of the best matches may be displaced by one whose full name is the very text.
_MAX_NAMESAKES = 30
# What a match is worth for each unit of prominence, by `Kind`.
_WHOLE_WEIGHTS = np.array([10_000, 10, 10, 1 / 3, 3, 10])
_PREFIX_WEIGHTS = np.array([1000, 1, 1, 1 / 30, 1 / 30, 1 / 30])
# A publisher's own place ranks like a town of this size.
_OWN_POPULATION = 100_000
_OWN_FIT = 3
# Below this, a circle far from any town is more likely at sea than a country's.
_LEAST_COUNTRY_FIT = 0.25


class Place(NamedTuple):
    id: int  # GeoNames' id. A publisher's own place has a negative one, above -2**48.
    name: str
    kind: Kind
    latitude: float
    longitude: float
    radius: float  # metres
    region: str  # the name of the region that holds it, or ""
    country: str  # the name of the country that holds it, or ""
    country_code: str  # ISO 3166-1 alpha-2, or ""

    @property
    def full_name(self) -> str:
        """Such as "Paris, Texas, United States"."""
        return ", ".join(dict.fromkeys(filter(None, (self.name, self.region, self.country))))


class OwnPlace(NamedTuple):
    """A place that the publisher names. Its id follows from its name and position."""

    name: str
    other_names: Sequence[str]
    latitude: float
    longitude: float
    radius: float  # metres


class Gazetteer:
    """GeoNames' places and a publisher's own, whose rows follow the index's. Safe in threads."""

    def __init__(self, own_places: Iterable[OwnPlace] = ()) -> None:
        self.index = Index()
        self._first_own = len(self.index.places)
        self._towns = bisect_left(self.index.places["kind"], Kind.COUNTY)
        by_id = {_own_id(place): place for place in own_places}
        self._own = list(by_id.values())
        self._own_records = np.zeros(len(by_id), PLACE)
        self._own_rows: dict[str, list[int]] = {}
        for number, (id_, place) in enumerate(by_id.items()):
            self._describe(self._own_records[number], id_, place)
            for key in {fold(name) for name in (place.name, *place.other_names)} - {""}:
                self._own_rows.setdefault(key, []).append(self._first_own + number)
        self.own_keys = sorted(self._own_rows)

    @property
    def version(self) -> str:
        """Changes with the index, with this package's code, and with the publisher's places."""
        code = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
        own = sorted(ascii((p.name, sorted(p.other_names), *p[2:])) for p in self._own)
        return hashlib.sha256("".join([self.index.version, *code, *own]).encode()).hexdigest()[:16]

    def get(self, place_id: int) -> Place | None:
        if place_id < 0:
            own = self._own_records["id"].tolist()
            return self.place(self._first_own + own.index(place_id)) if place_id in own else None
        ids, rows = self.index.places["id"], self.index.rows_by_id
        at = bisect_left(rows, place_id, key=ids.item)
        found = at < len(rows) and ids.item(rows[at]) == place_id
        return self.place(int(rows[at])) if found else None

    def nearest(self, latitude: float, longitude: float) -> Place | None:
        """The town, district or own place that names a spot; None if there is none in 100 km."""
        if not (abs(latitude) <= 90 and math.isfinite(longitude)):
            return None
        distances = _distances(self._own_records["point"], point(latitude, longitude))
        radii = self._own_records["radius"]
        if (covering := np.flatnonzero(distances <= radii)).size:
            return self.place(self._first_own + int(covering[radii[covering].argmin()]))
        row = self.nearest_town(latitude, longitude)
        return None if row is None else self.place(row)

    def fitting_town(self, latitude: float, longitude: float, radius: float) -> Place | None:
        """The town, district or own place most like a circle, whose radius is in metres."""
        rows = self._towns_around(latitude, longitude)
        records = np.concatenate([self.index.places.take(rows), self._own_records])
        rows = np.append(rows, self._first_own + np.arange(len(self._own)))
        fit = _fit(records, point(latitude, longitude), radius / 1000)
        # The publisher's word for an area is better than GeoNames' for one of much the same size.
        fit[records["kind"] == Kind.OWN] *= _OWN_FIT
        if not (fit > 0).any():
            return self.nearest(latitude, longitude)
        return self.place(int(rows[fit.argmax()]))

    def fitting_division(self, latitude: float, longitude: float, radius: float) -> Place | None:
        """The region or country at a circle's centre, whichever is more like it in size."""
        places, size = self.index.places, radius / 1000
        if (town := self.nearest_town(latitude, longitude)) is not None:
            rows = [row for row in places[["region", "country"]][town].item() if row >= 0]
            return self.place(rows[np.abs(np.log(places["radius"][rows] / size)).argmin()])
        start = bisect_left(places["kind"], Kind.COUNTRY)
        fit = _fit(places[start:], point(latitude, longitude), size)
        return self.place(start + int(fit.argmax())) if fit.max() > _LEAST_COUNTRY_FIT else None

    def search(
        self, text: str, near: tuple[float, float] | None = None, limit: int = 10
    ) -> list[Place]:
        """Places with a name that starts with the text, which may end in a region and country.

        Whole names, large places and those near a (latitude, longitude) come first. With no such
        spot, a place's `full_name` finds that place first.
        """
        parts = [fold(part).split() for part in _COMMA.split(text[:_MAX_QUERY])]
        words = [word for part in parts for word in part]
        commas = sorted(set(accumulate(map(len, parts))) - {0})
        spaces = range(max(len(words) - _MAX_WITHIN, 1), len(words) + 1)
        rows = self._ranked(words, commas, near, is_whole=True) if len(commas) > 1 else []
        rows = rows or self._ranked(words, spaces, near, is_whole=False)
        if not near:
            rows[:0] = [row for row in rows[:_MAX_NAMESAKES] if self._is_called(row, text)][:1]
        found: dict[str, Place] = {}
        for row in rows:
            if len(found) >= limit:
                break
            place = self.place(row)
            found.setdefault(place.full_name, place)
        return list(found.values())

    def place(self, row: int) -> Place:
        record = self.record(row)
        kind, region, country = Kind(record["kind"]), record["region"], record["country"]
        return Place(
            int(record["id"]),
            self.label(row),
            kind,
            round(float(record["latitude"]), 4),
            round(float(record["longitude"]), 4),
            float(round(float(record["radius"]) * 1000)),
            self.label(region) if region >= 0 and kind < Kind.REGION else "",
            self.label(country) if country >= 0 and kind < Kind.COUNTRY else "",
            self.record(country)["code"].decode() if country >= 0 else "",
        )

    def label(self, row: int) -> str:
        own = row - self._first_own
        return self._own[own].name if own >= 0 else self.index.labels[row].decode()

    def record(self, row: int) -> np.void:
        own = row - self._first_own
        record: np.void = self._own_records[own] if own >= 0 else self.index.places[row]
        return record

    def named(self, key: str) -> tuple[Array, Array, Array]:
        """The rows of the places with a key, their `PLACE` records, and each one's `Naming`."""
        return self._joined(self.index.find(key)[0], self._own_rows.get(key, []))

    def nearest_town(self, latitude: float, longitude: float) -> int | None:
        """The row of the closest town that covers a spot, or else of that with the closest edge."""
        rows, places = self._towns_around(latitude, longitude), self.index.places
        distances = _distances(places["point"][rows], point(latitude, longitude))
        if not (distances < _NEAREST_KM).any():
            return None
        beyond = distances - places["radius"][rows]
        return int(rows[np.where(beyond <= 0, distances - _NEAREST_KM, beyond).argmin()])

    def _towns_around(self, latitude: float, longitude: float) -> Array:
        """The rows of all towns within `_NEAREST_KM`, and of some beyond."""
        latitudes, band = self.index.places["latitude"], math.degrees(_NEAREST_KM / EARTH_RADIUS_KM)
        start, end = (
            bisect_left(latitudes, edge, hi=self._towns, key=float)
            for edge in (latitude - band, latitude + band)
        )
        spot, towns = point(latitude, longitude), self.index.places[start:end]
        # A test on one axis drops most of the band, at a tenth of the cost of a distance.
        axis = int(abs(spot[1]) < abs(spot[0]))
        is_close = np.abs(towns["point"][:, axis] - float(spot[axis])) < _NEAREST_KM
        return start + np.flatnonzero(is_close)

    def _describe(self, record: np.void, id_: int, place: OwnPlace) -> None:
        record["county"] = record["region"] = record["country"] = -1
        if (town := self.nearest_town(place.latitude, place.longitude)) is not None:
            for field in ("county", "region", "country", "population_nearby"):
                record[field] = self.record(town)[field]
        record["id"], record["kind"], record["radius"] = id_, Kind.OWN, place.radius / 1000
        record["latitude"], record["longitude"] = place.latitude, place.longitude
        record["point"] = point(place.latitude, place.longitude)
        record["prominence"] = _OWN_POPULATION

    def _joined(self, namings: slice | Array, own_rows: list[int]) -> tuple[Array, Array, Array]:
        rows, how = self.index.named_rows[namings], self.index.named_how[namings]
        records = self.index.places.take(rows)
        if not own_rows:
            return rows, records, how
        own = np.array(own_rows)
        return (
            np.concatenate([rows, own]),
            np.concatenate([records, self._own_records[own - self._first_own]]),
            np.concatenate([how, np.full(len(own), Naming.MAIN)]),
        )

    def _is_called(self, row: int, text: str) -> bool:
        return text.startswith(self.label(row)) and self.place(row).full_name == text

    def _ranked(
        self,
        words: list[str],
        cuts: Iterable[int],
        near: tuple[float, float] | None,
        is_whole: bool,
    ) -> list[int]:
        """Rows, best first and with repeats. Each cut parts a name from its region."""
        if not words:
            return []
        readings = [self._scored(words[:cut], words[cut:], is_whole) for cut in cuts]
        rows, points, score = map(np.concatenate, zip(*readings, strict=True))
        if near and abs(near[0]) <= 90 and math.isfinite(near[1]):
            score /= (20 + _distances(points, point(*near))) ** 2
        return list(rows[np.argsort(-score, kind="stable")[: np.count_nonzero(score)]].tolist())

    def _scored(
        self, name: list[str], within: list[str], is_whole: bool
    ) -> tuple[Array, Array, Array]:
        """The rows, points and scores of the places whose names start with some words."""
        prefix = " ".join(name)
        whole = self.index.find(prefix)[0]
        # Only a whole name can be followed by its region.
        if is_whole or within:
            span, keys = whole, [prefix]
        else:
            span = self.index.starting_with(prefix)
            keys = [key for key in self.own_keys if key.startswith(prefix)]
        namings = np.arange(span.start, span.stop)
        if len(namings) > _MAX_RANKED:
            sizes = self.index.places["prominence"][self.index.named_rows[span]]
            sizes[: whole.stop - whole.start] = np.inf
            namings = namings[np.argpartition(-sizes, _MAX_RANKED)[:_MAX_RANKED]]
        own = [(row, key == prefix) for key in keys for row in self._own_rows.get(key, ())]
        rows, records, how = self._joined(namings, [row for row, _ in own])
        score, kinds = records["prominence"].astype(float), records["kind"]
        if not len(rows):
            return rows, records["point"], score

        is_complete = np.append(namings < whole.stop, [each for _, each in own]).astype(bool)
        score *= np.where(is_complete, _WHOLE_WEIGHTS[kinds], _PREFIX_WEIGHTS[kinds])
        score[how == Naming.BORROWED] /= 1000
        is_alternate = how == Naming.ALTERNATE
        score[is_alternate & (kinds < Kind.REGION)] /= 50
        # Nicknames start with other places' names: Jakarta is also "New York van Java".
        untyped = self.index.named_words[namings].astype(int) - len(name)
        score[: len(namings)] /= 30.0 ** (untyped * is_alternate[: len(namings)])
        if within:
            holders = np.stack([records["county"], records["region"], records["country"]])
            # "Santa Ma" is likelier to be the start of a name than a Santa in Morocco.
            score *= self._lie_in(holders, within, len(holders)) / (1 if is_whole else 10)
        return rows, records["point"], score

    def _lie_in(self, holders: Array, words: list[str], most: int) -> Array:
        """Which places lie in all that the words name: up to `most` divisions, the last cut short.

        `holders` is int32[3, places]: the rows of their counties, regions and countries.
        """
        inside = self._lie_in_one(holders, " ".join(words), is_whole=False)
        for cut in range(1, min(len(words), _MAX_DIVISION_WORDS + 1) if most > 1 else 0):
            if (first := self._lie_in_one(holders, " ".join(words[:cut]), is_whole=True)).any():
                inside |= first & self._lie_in(holders, words[cut:], most - 1)
        return inside

    def _lie_in_one(self, holders: Array, text: str, is_whole: bool) -> Array:
        """Which places lie in a division with this code or, if none does, with this name."""
        is_code = self.index.places["code"][holders[1:]] == text.upper().encode()
        if (inside := (is_code & (holders[1:] >= 0)).any(axis=0)).any():
            return np.asarray(inside)
        span = self.index.find(text)[0] if is_whole else self.index.starting_with(text)
        named = self.index.named_rows[span]
        return np.asarray(np.isin(holders, named[named >= self._towns]).any(axis=0))


def _fit(records: Array, spot: Array, size: float) -> Array:
    """1 for a place with a circle's very centre and radius, and 0 or less for one apart from it."""
    smaller, larger = np.minimum(records["radius"], size), np.maximum(records["radius"], size)
    fit: Array = smaller / larger * (1 - _distances(records["point"], spot) / larger)
    return fit


def _distances(points: Array, spot: Array) -> Array:
    offsets = points - spot
    distances: Array = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    return distances


def _own_id(place: OwnPlace) -> int:
    identity = f"{place.name!a} {place.latitude:.4f} {place.longitude:.4f}"
    return -1 - int.from_bytes(hashlib.sha256(identity.encode()).digest()[:5])
