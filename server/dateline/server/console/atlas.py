"""Where one reader reads: their places, what they read at each, and the maps of it.

The close-ups are Yoon et al.'s Figure 5.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import Kind
from dateline.model.papers import spots, stpm
from dateline.server.console import maps
from dateline.server.console.frames import Frame, outline
from dateline.server.state import Reader, State, localities, places
from dateline.server.store import articles
from dateline.v1.article_pb2 import Article

SIGMAS = 2  # of a topic's ellipse
ELSEWHERE, NOWHERE = -1, -2  # stand for a place's index: a read at none, and one with no fix
_HEADLINES = 20  # a place
_NARROWEST = 600.0  # metres, of the large map before any zoom
_NEAREST_READS = 5  # whose accuracy stands for that of the reader's phone at a point


class Topic(NamedTuple):
    number: int  # from 0
    share: float
    words: list[str]


class Reads(NamedTuple):
    total: int
    latest: list[tuple[float, Article]]  # each with its time


class Place(NamedTuple):
    centre: tuple[float, float]
    name: str
    share: float
    topics: list[Topic]
    map: maps.Map
    reads: Reads


class Atlas:
    """It goes by the reads that feeds do: the last `history.MOST_READS`."""

    def __init__(self, state: State, reader: Reader) -> None:
        self._sql = state.database
        self._history = reader.history(state.now())
        self._model = places.load(self._sql, reader.number)
        self._places = places.found(self._model) if self._model else []
        self.centres = [(place.latitude, place.longitude) for place in self._places]
        reads = self._history.entries[self._history.entries["kind"] == Kind.READ]
        self.reads = reads[np.lexsort([reads["position"], reads["time"]])[::-1]]
        self.located = self.reads[~np.isnan(self.reads["latitude"])]

    def frame(self, of_all_reads: bool = False) -> Frame | None:
        """Around the places, so that one read on a holiday does not shrink them to a dot."""
        points = np.array(self.centres)
        if of_all_reads or not len(points):
            points = _points(self.located)
        return Frame.around(points, maps.SHAPE, _NARROWEST) if len(points) else None

    def latest_point(self) -> tuple[float, float] | None:
        return next(iter(self.located[["latitude", "longitude"]][:1].tolist()), None)

    def map(self, frame: Frame) -> maps.Map:
        return maps.draw(frame, self._drawing, self.centres)

    def places(self) -> list[Place]:
        """Those of ListPlaces."""
        return [
            Place(
                centre=centre,
                name=localities.name_at(self._sql, *centre),
                share=place.share,
                topics=self._topics(place.topics),
                map=maps.draw(Frame(*centre, *[max(10 * place.spread, 100.0)] * 2), self._drawing),
                reads=self.reads_at(k),
            )
            for k, (place, centre) in enumerate(zip(self._places, self.centres, strict=True))
        ]

    def all_topics(self) -> list[Topic]:
        """P(z)."""
        shares = self._model.stpm.shares.tolist() if self._model else []
        return self._topics(places.worth_showing(enumerate(shares)))

    def reads_at(self, place: int) -> Reads:
        own = self.reads[self._places_of_reads == place]
        latest = own[["time", "article"]][:_HEADLINES].tolist()
        cards = articles.cards(self._sql, [number for _, number in latest])
        return Reads(len(own), [(time, cards[number]) for time, number in latest])

    def places_of(self, points: Array, accuracies: Array) -> Array:
        """For each of some fixes, the index of the nearest place that it may be at."""
        found = np.where(np.isnan(points[:, 0]), NOWHERE, ELSEWHERE)
        nearest = np.full(len(points), np.inf)
        for k, place in enumerate(self._places):
            apart = _distances(self.centres[k], points)
            is_at = apart < np.minimum(spots.REACH + 3 * place.spread + accuracies, nearest)
            found[is_at], nearest[is_at] = k, apart[is_at]
        return found

    def accuracy_at(self, point: tuple[float, float]) -> float:
        """What the reader's phone reports around a point, in metres; 0 if that is unknown."""
        apart = _distances(point, _points(self.located))
        nearest = self.located["accuracy"][np.argsort(apart, kind="stable")[:_NEAREST_READS]]
        return float(np.sort(np.nan_to_num(nearest))[len(nearest) // 2]) if len(nearest) else 0.0

    @cached_property
    def _places_of_reads(self) -> Array:
        return self.places_of(_points(self.reads), np.nan_to_num(self.reads["accuracy"]))

    @cached_property
    def _words(self) -> list[list[str]]:
        return self._model.words(self._sql) if self._model else []

    def _topics(self, shares: list[tuple[int, float]]) -> list[Topic]:
        return [Topic(topic, share, self._words[topic]) for topic, share in shares]

    @cached_property
    def _drawing(self) -> maps.Drawing:
        fitted = zip(self._history.stpm.articles.tolist(), self._history.stpm.theta, strict=True)
        leading = {article: theta.argmax() for article, theta in fitted}
        topics = [leading.get(article, maps.UNSEEN) for article in self.located["article"].tolist()]
        ellipses = _ellipses(self._model.stpm) if self._model else {}
        return maps.Drawing(_points(self.located), np.array(topics, int), ellipses)


def _points(reads: Array) -> Array:
    return np.column_stack([reads["latitude"], reads["longitude"]])


def _distances(centre: tuple[float, float], points: Array) -> Array:
    return np.asarray(np.hypot(*Frame(*centre, 0, 0).project(points).T))


def _ellipses(model: stpm.Stpm) -> dict[int, Array]:
    found = {}
    for topic in np.flatnonzero(model.theta.any(axis=0)).tolist():
        latitude, longitude, major, minor, bearing = stpm.ellipse(model, topic)
        found[topic] = outline(latitude, longitude, SIGMAS * major, SIGMAS * minor, bearing)
    return found
