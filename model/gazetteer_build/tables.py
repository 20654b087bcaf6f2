"""Writes the arrays that `places/index.py` maps."""

import gc
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from dateline.model.content.places.layout import PLACE, Array, Kind, Naming, word_hash
from dateline.model.content.places.names import UNSPACED, fold
from gazetteer_build import geometry, sources
from gazetteer_build.sources import Entry

# "City", "county" or "province" at the end of a name, which the news mostly leaves off.
_GENERIC_TERM = re.compile(
    r"(?<=\w\w)(?: (?:si|shi|gun|gu)| ?(?:특별시|광역시|시|군|구)"
    r"|特别行政区|特区|自治区|[市省県县縣区區府])$"
)
_ABBREVIATIONS = {"saint": "st", "st": "saint", "sankt": "st", "mount": "mt", "fort": "ft"}
_STARTS_UNSPACED = re.compile(f"[{UNSPACED}].")


def write_index(folder: Path) -> None:
    # The collector would keep walking millions of objects that are all alive.
    gc.disable()
    entries = sources.entries()
    entries = [entry for entry, placed in zip(entries, _places(entries)[1], strict=True) if placed]
    places, _ = _places(entries)
    keys, namings = _namings(entries, places)
    arrays = {
        "places": places,
        "rows_by_id": np.argsort(places["id"]).astype(np.int32),
        **_strings("labels", (entry.names[0] for entry in entries)),
        **_strings("keys", keys),
        **namings,
    }
    word_lists, arrays["word_hashes"], arrays["word_rarities"] = _words()
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    languages = {
        "word_lists": word_lists,
        "speakers": sources.speakers(),
        "openings": " ".join(sorted({key[:2] for key in keys if _STARTS_UNSPACED.match(key)})),
    }
    (folder / "languages.json").write_text(json.dumps(languages, ensure_ascii=False), "utf-8")
    gc.enable()


def _places(entries: list[Entry]) -> tuple[Array, Array]:
    """The table of places, and which of them have a position."""
    places = np.zeros(len(entries), PLACE)
    for field in ("id", "kind", "code", "population", "latitude", "longitude", "capital"):
        places[field] = [getattr(entry, field) for entry in entries]
    rows = {entry.id: row for row, entry in enumerate(entries)}
    for level in ("county", "region", "country"):
        places[level] = [rows.get(getattr(entry, level), -1) for entry in entries]
    placed = geometry.complete(places)
    # A town that many languages have a name for is in the news more than its size suggests.
    names = np.array([len(entry.names) for entry in entries])
    fame = np.where(places["kind"] <= Kind.TOWN, 1 + names / 50 + 2 * places["capital"], 1)
    # GeoNames gives a population of 0 where it has none, as for many suburbs.
    people = np.where(places["population"] > 0, places["population"], 1000 * names)
    places["prominence"] = (people + 1000) * fame
    return places, placed


def _namings(entries: list[Entry], places: Array) -> tuple[list[str], dict[str, Array]]:
    """The keys in order, and the places that each names."""
    named: dict[str, list[tuple[int, Naming]]] = defaultdict(list)
    # Towns come first, so this is complete when divisions are reached.
    town_keys: dict[int, set[str]] = defaultdict(set)
    for row, entry in enumerate(entries):
        keys = dict.fromkeys(_keys(entry.names[1:]), Naming.ALTERNATE)
        keys.update(dict.fromkeys(_keys(entry.names[:1]), Naming.MAIN))
        if entry.kind == Kind.TOWN:
            for id_, level in ((entry.county, "county"), (entry.region, "region")):
                if id_ and entry.population >= places["population"][places[level][row]] / 20:
                    town_keys[id_].update(keys)
        keys.update(dict.fromkeys(keys.keys() & town_keys.get(entry.id, ()), Naming.BORROWED))
        for key, naming in keys.items():
            named[key].append((row, naming))
    ordered = sorted(named)
    pairs = np.array([pair for key in ordered for pair in named[key]], np.int32)
    counts = [len(named[key]) for key in ordered]
    return ordered, {
        "named_starts": np.cumsum([0, *counts], dtype=np.int32),
        "named_rows": pairs[:, 0].copy(),
        "named_how": pairs[:, 1].astype(np.uint8),
        "named_words": np.repeat([key.count(" ") + 1 for key in ordered], counts).astype(np.uint8),
    }


def _keys(names: list[str]) -> Iterator[str]:
    for key in map(fold, names):
        if len(key) > 1 and not key.isdigit():
            yield key
            yield _GENERIC_TERM.sub("", key)
            first, _, rest = key.partition(" ")
            if rest and first in _ABBREVIATIONS:
                yield f"{_ABBREVIATIONS[first]} {rest}"


def _strings(name: str, strings: Iterable[str]) -> dict[str, Array]:
    encoded = [string.encode() for string in strings]
    return {
        name: np.frombuffer(b"".join(encoded), np.uint8),
        f"{name}_starts": np.cumsum([0, *map(len, encoded)], dtype=np.int32),
    }


def _words() -> tuple[dict[str, tuple[int, int]], Array, Array]:
    """Each language's span of two arrays: its words' hashes in order, and their rarities."""
    spans, hashes, rarities = {}, [], []
    end = 0
    for language, lists in sources.word_lists():
        hashed = np.array([word_hash(fold(word)) for words in lists for word in words], np.uint32)
        decibels = np.repeat(np.arange(len(lists)) // 10, [len(words) for words in lists])
        # Of words that fold alike, this keeps the first, which is the most frequent.
        distinct, first = np.unique(hashed, return_index=True)
        hashes.append(distinct)
        rarities.append(decibels[first].astype(np.uint8))
        spans[language] = end, (end := end + len(distinct))
    return spans, np.concatenate(hashes), np.concatenate(rarities)
