"""A story: its articles, their centroid, and the time that they span."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content.stories import meanings
from dateline.model.content.stories.features import Features
from dateline.model.content.stories.vectors import Frequencies, Vector, total

_WORDS = 256


@dataclass(slots=True, eq=False)
class Story:
    id: int
    articles: dict[int, Features]  # by number
    vector: Vector  # the sum of the articles' vectors, cut to its heaviest words
    encoding: Array | None  # the sum of theirs
    towns: set[int]  # the words that name its articles' towns
    start: float
    end: float
    body_words: float  # the mean over its articles
    outlet: str | None  # None once there are several

    @classmethod
    def of(cls, id: int, articles: dict[int, Features], frequencies: Frequencies) -> "Story":
        first, *others = each = articles.values()
        vector = first.vector
        if others:
            vector = frequencies.heaviest(total([a.vector for a in each]), first.language, _WORDS)
        return cls(
            id,
            articles,
            vector,
            encoding=meanings.total(a.encoding for a in each),
            towns={word for a in each for word in a.towns},
            start=min(a.time for a in each),
            end=max(a.time for a in each),
            body_words=sum(a.body_words for a in each) / len(each),
            outlet=first.outlet if all(a.outlet == first.outlet for a in others) else None,
        )

    def __len__(self) -> int:
        return len(self.articles)

    @property
    def language(self) -> str:
        return next(iter(self.articles.values())).language

    @property
    def words(self) -> int:
        return len(self.vector.ids)

    @property
    def cohesion(self) -> float:
        """The length of the mean of its articles' vectors, which is near 1 if they are alike."""
        if len(self) == 1:
            return 1.0
        return min(float(np.linalg.norm(self.vector.values)) / len(self), 1.0)

    @property
    def likeness(self) -> float:
        """The mean cosine between two of its articles' term frequencies. It must have two."""
        return (len(self) * self.cohesion**2 - 1) / (len(self) - 1)

    def first(self, count: int) -> list[Features]:
        return list(islice(self.articles.values(), count))

    def last(self, count: int) -> dict[int, Features]:
        """By number, the last to join first."""
        return dict(islice(reversed(self.articles.items()), count))

    def absorb(self, other: "Story", frequencies: Frequencies) -> None:
        self.body_words += (
            (other.body_words - self.body_words) * len(other) / (len(self) + len(other))
        )
        frequencies.unite([self.vector, other.vector])
        self.articles |= other.articles
        self.encoding = meanings.total([self.encoding, other.encoding])
        self.towns |= other.towns
        self.vector = frequencies.heaviest(
            total([self.vector, other.vector]), self.language, _WORDS
        )
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        if self.outlet != other.outlet:
            self.outlet = None
