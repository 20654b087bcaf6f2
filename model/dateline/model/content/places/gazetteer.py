"""Places by id, by name and by position."""

import hashlib
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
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
# A publisher's own place ranks like a town of this size.
_OWN_POPULATION = 100_000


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

    def search(
        self, text: str, near: tuple[float, float] | None = None, limit: int = 10
    ) -> list[Place]:
        """Places with a name that starts with the text, which may end in a region or country.

        Whole names, large places and those near a (latitude, longitude) come first.
        """
        words = fold(text[:_MAX_QUERY]).split()
        found: dict[str, Place] = {}
        # "new york ny" is tried whole, then as "new york" in "ny", then as "new" in "york ny".
        for cut in range(len(words), max(len(words) - 6, 0), -1):
            for row in self._ranked(" ".join(words[:cut]), words[cut:], near):
                if len(found) >= limit:
                    break
                place = self.place(row)
                found.setdefault(place.full_name, place)
            if found and cut < len(words):
                break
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
        latitudes, band = self.index.places["latitude"], math.degrees(_NEAREST_KM / EARTH_RADIUS_KM)
        start, end = (
            bisect_left(latitudes, edge, hi=self._towns, key=float)
            for edge in (latitude - band, latitude + band)
        )
        spot, towns = point(latitude, longitude), self.index.places[start:end]
        # A test on one axis drops most of the band, at a tenth of the cost of a distance.
        axis = int(abs(spot[1]) < abs(spot[0]))
        rows = np.flatnonzero(np.abs(towns["point"][:, axis] - float(spot[axis])) < _NEAREST_KM)
        distances = _distances(towns["point"][rows], spot)
        if not (distances < _NEAREST_KM).any():
            return None
        beyond = distances - towns["radius"][rows]
        best = np.where(beyond <= 0, distances - _NEAREST_KM, beyond).argmin()
        return start + int(rows[best])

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

    def _ranked(
        self, prefix: str, within: list[str], near: tuple[float, float] | None
    ) -> Iterator[int]:
        """The rows of places whose name has a prefix, best first, with repeats."""
        span, whole = self.index.starting_with(prefix), self.index.find(prefix)[0]
        # Only a whole name can be followed by its region.
        namings = np.arange(span.start, whole.stop if within else span.stop)
        if len(namings) > _MAX_RANKED:
            sizes = self.index.places["prominence"][self.index.named_rows[span][: len(namings)]]
            sizes[: whole.stop - whole.start] = np.inf
            namings = namings[np.argpartition(-sizes, _MAX_RANKED)[:_MAX_RANKED]]
        keys = [prefix] if within else [key for key in self.own_keys if key.startswith(prefix)]
        own = [(row, key == prefix) for key in keys for row in self._own_rows.get(key, ())]
        rows, records, how = self._joined(namings, [row for row, _ in own])

        is_whole = np.append(namings < whole.stop, [is_whole for _, is_whole in own])
        score = records["prominence"] * (1.0 + 9 * is_whole)
        score[(how == Naming.ALTERNATE) & (records["kind"] < Kind.REGION)] /= 50
        score[how == Naming.BORROWED] /= 1000
        score[records["kind"] > Kind.TOWN] /= 30
        score[records["kind"] == Kind.OWN] *= 1000
        if near and abs(near[0]) <= 90 and math.isfinite(near[1]):
            score /= (20 + _distances(records["point"], point(*near))) ** 2
        if within:
            score *= self._lie_in(records, within)
        yield from map(int, rows[np.argsort(-score, kind="stable")[: np.count_nonzero(score)]])

    def _lie_in(self, records: Array, words: list[str]) -> Array:
        """Which places lie in the divisions that the words name; the last may be cut short."""
        holders = np.stack([records["county"], records["region"], records["country"]])
        text = " ".join(words)
        is_code = self.index.places["code"][holders] == text.upper().encode()
        inside = np.asarray((is_code & (holders >= 0))[1:].any(axis=0))
        if not inside.any():
            named = self.index.named_rows[self.index.starting_with(text)]
            inside |= np.isin(holders, named[named >= self._towns]).any(axis=0)
        for cut in range(1, len(words)):
            named = self.index.named_rows[self.index.find(" ".join(words[:cut]))[0]]
            if (first := np.isin(holders, named).any(axis=0)).any():
                inside |= first & self._lie_in(records, words[cut:])
        return inside


def _distances(points: Array, spot: Array) -> Array:
    offsets = points - spot
    distances: Array = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    return distances


def _own_id(place: OwnPlace) -> int:
    identity = f"{place.name!a} {place.latitude:.4f} {place.longitude:.4f}"
    return -1 - int.from_bytes(hashlib.sha256(identity.encode()).digest()[:5])
