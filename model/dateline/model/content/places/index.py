"""The index of places: arrays made when Dateline is built, and mapped read-only."""

import json
from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np

from dateline.model.content.places.layout import FOLDER, Array, word_hash


class Strings:
    """UTF-8 strings laid end to end."""

    def __init__(self, name: str) -> None:
        self._bytes = _map(name).data
        self._starts = _map(f"{name}_starts").data

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, number: int) -> bytes:
        return self._bytes[self._starts[number] : self._starts[number + 1]].tobytes()


class Index:
    """Places by row, and keys in order. A naming is one key's link to one row."""

    def __init__(self) -> None:
        try:
            self.version = (FOLDER / "version.txt").read_text()
        except FileNotFoundError:
            raise FileNotFoundError(
                "The index of places has not been built. Install Dateline again: `pip install .`"
            ) from None
        self.places = _map("places")  # PLACE[]: towns from south to north, then wider places
        self.rows_by_id = _map("rows_by_id")
        self.labels = Strings("labels")
        self.named_rows = _map("named_rows")  # int32[namings]
        self.named_how = _map("named_how")  # Naming[namings]
        self.named_words = _map("named_words")  # uint8[namings]: the words in each one's key
        self._keys = Strings("keys")
        self._named_starts = _map("named_starts").data
        self._word_hashes = _map("word_hashes").data
        self._word_rarities = _map("word_rarities").data

    def find(self, key: str) -> tuple[slice, bool]:
        """The namings of a key, and whether a longer key starts with it."""
        wanted = key.encode()
        start = bisect_left(self._keys, wanted)
        end = start + (start < len(self._keys) and self._keys[start] == wanted)
        continues = end < len(self._keys) and self._keys[end].startswith(wanted)
        return slice(self._named_starts[start], self._named_starts[end]), continues

    def starting_with(self, prefix: str) -> slice:
        """The namings of all keys with a prefix."""
        wanted = prefix.encode()
        start, end = (bisect_left(self._keys, each) for each in (wanted, wanted + b"\xff"))
        return slice(self._named_starts[start], self._named_starts[end])

    def has_words(self, language: str) -> bool:
        return language in self._languages["word_lists"]

    def frequency(self, key: str, language: str) -> float:
        """A word's share of running text, in whatever sense and case; 0 if it is not listed."""
        start, end = self._languages["word_lists"][language]
        wanted = word_hash(key)
        at = bisect_left(self._word_hashes, wanted, start, end)
        found = at < end and self._word_hashes[at] == wanted
        return 10 ** (-self._word_rarities[at] / 10) if found else 0.0

    def speakers(self, language: str) -> dict[str, float]:
        """Country code -> the share of its people who speak a language, where it is official."""
        return dict(self._languages["speakers"].get(language, {}))

    @cached_property
    def openings(self) -> frozenset[str]:
        """The first two characters of every key in a script without spaces."""
        return frozenset(self._languages["openings"].split())

    @cached_property
    def _languages(self) -> Any:
        return json.loads((FOLDER / "languages.json").read_bytes())


def _map(name: str) -> Array:
    # A plain view of the map: the memmap subclass slows every slice.
    return np.asarray(np.load(FOLDER / f"{name}.npy", mmap_mode="r"))
