"""What a sentence encoder adds to the cosine between two stories' words."""

from collections.abc import Iterable, Sequence

import numpy as np

from dateline.model.compiled import Array

# Stories whose meanings have a higher cosine need fewer words in common, and others need more.
_NEUTRAL, _WEIGHT = 0.4, 0.4
_FEW_ARTICLES = 100  # With fewer, the mean of all encodings is not known well, and they count less.
_MEMORY = 10_000


class Meanings:
    """Cosines are taken about the mean encoding, so that all encoders have much the same scale."""

    def __init__(self) -> None:
        self._centre: Array | float = 0.0
        self._count = 0

    def count(self, encoding: Array | None) -> None:
        if encoding is not None:
            self._count += 1
            self._centre += (_unit(encoding) - self._centre) / min(self._count, _MEMORY)

    def adjustments(self, one: Array | None, others: Sequence[Array | None]) -> Array:
        """To add to the cosine in words with each of some others; 0 where an encoding lacks."""
        found = np.zeros(len(others))
        encoded = {i: other for i, other in enumerate(others) if other is not None}
        if one is not None and encoded:
            own, *theirs = _unit(_unit(np.array([one, *encoded.values()])) - self._centre)
            trust = self._count / (self._count + _FEW_ARTICLES)
            found[list(encoded)] = trust * _WEIGHT * (np.array(theirs) @ own - _NEUTRAL)
        return found


def total(encodings: Iterable[Array | None]) -> Array | None:
    given = [each for each in encodings if each is not None]
    if len(given) < 2:  # A story of one article shares its array.
        return next(iter(given), None)
    return np.asarray(np.sum(given, axis=0, dtype=np.float32))


def _unit(vectors: Array) -> Array:
    wide = vectors.astype(np.float32)
    return np.asarray(wide / np.maximum(np.linalg.norm(wide, axis=-1, keepdims=True), 1e-6))
