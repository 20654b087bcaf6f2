"""An inverted index of fixed size, from a word and a period to the latest stories that used it."""

import numpy as np

from dateline.model.compiled import Array

_ROWS = 1 << 17
_POSTINGS = 16


class Index:
    """A hash table whose rows are rings: a new posting overwrites the oldest in its row.

    So a search costs the same however many stories there are. Nothing is ever deleted, and a
    search may name stories that are gone.
    """

    def __init__(self, reach: float) -> None:
        """A search finds what was posted for times within `reach` seconds, and some more."""
        self._period = 2 * reach
        self._keys = np.zeros((_ROWS, _POSTINGS), np.uint32)
        self._stories = np.zeros((_ROWS, _POSTINGS), np.int64)
        self._weights = np.zeros((_ROWS, _POSTINGS), np.float32)
        self._oldest = np.zeros(_ROWS, np.uint8)

    def post(self, story: int, words: Array, weights: Array, time: float) -> None:
        keys = _keys(words, int(time // self._period))
        rows = keys % _ROWS
        posted = (self._stories[rows] == story) & (self._keys[rows] == keys[:, None])
        is_new = ~posted.any(axis=1)
        columns = np.where(is_new, self._oldest[rows], posted.argmax(axis=1))
        self._oldest[rows] = (self._oldest[rows] + is_new) % _POSTINGS
        self._keys[rows, columns] = keys
        self._stories[rows, columns] = story
        self._weights[rows, columns] = weights

    def search(self, words: Array, weights: Array, time: float) -> list[int]:
        """Stories with any of these words, by falling dot product."""
        period = int((time - self._period / 2) // self._period)
        keys = np.concatenate([_keys(words, period), _keys(words, period + 1)])
        rows = keys % _ROWS
        hits, columns = (self._keys[rows] == keys[:, None]).nonzero()
        stories, positions = np.unique(self._stories[rows[hits], columns], return_inverse=True)
        products = weights[hits % len(words)] * self._weights[rows[hits], columns]
        found: list[int] = stories[np.argsort(-np.bincount(positions, products))].tolist()
        return found


def _keys(words: Array, period: int) -> Array:
    # Knuth's multiplicative hash sends a word's periods to different rows.
    return words ^ np.uint32(period * 2_654_435_761 % 2**32)
