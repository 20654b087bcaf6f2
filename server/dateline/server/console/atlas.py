"""One reader's maps: all their reads, and each place close up (Yoon et al., Figure 5)."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from dateline.model.compiled import Array
from dateline.model.events import Kind
from dateline.model.geo import Fix
from dateline.model.papers import stpm
from dateline.server.console import maps, plots
from dateline.server.console.frames import Frame, outline
from dateline.server.state.history import FullHistory
from dateline.server.state.places import PlaceModel

MOST_READS = 1000
SIGMAS = 2
_LEAST_SHARE = 0.02
_MOST_PLACES = 8


class Map(NamedTuple):
    frame: Frame
    svg: Markup
    grid: float  # the side of a square, in metres


class Topic(NamedTuple):
    number: int  # from 1
    share: float
    colour: str
    words: list[str]


class Place(NamedTuple):
    place: stpm.Place
    map: Map
    topics: list[Topic]


class Atlas(NamedTuple):
    whole: Map
    places: list[Place]
    reads: int  # on the map


def draw(history: FullHistory, model: PlaceModel | None, words: list[list[str]]) -> Atlas | None:
    """None for a reader who has no read with a fix."""
    entries = history.entries
    reads = entries[(entries["kind"] == Kind.READ) & ~np.isnan(entries["latitude"])]
    reads = reads[np.argsort(reads["time"])[-MOST_READS:]]
    if not len(reads):
        return None
    fitted = zip(history.stpm.articles.tolist(), history.stpm.theta, strict=True)
    leading = {article: int(theta.argmax()) for article, theta in fitted}
    drawing = maps.Drawing(
        np.column_stack([reads["latitude"], reads["longitude"]]),
        [leading.get(article) for article in reads["article"].tolist()],
        _ellipses(model.stpm) if model else {},
    )
    places = []
    if model:
        for place in stpm.places(model.stpm, model.fixes)[:_MOST_PLACES]:
            width = max(10 * place.spread, 100.0)
            near = _map(Frame(place.latitude, place.longitude, width, width), drawing, 170)
            centre = Fix(place.latitude, place.longitude, 1.5 * place.spread)
            places.append(Place(place, near, topics_at(model, words, centre)))
    return Atlas(_map(Frame.around(drawing.reads, 2, 600), drawing, 480), places, len(reads))


def topics_at(model: PlaceModel, words: list[list[str]], fix: Fix) -> list[Topic]:
    """P(z|l), largest first. With no fix, that is P(z)."""
    shares = stpm.topics_at(model.stpm.gaussians, model.stpm.shares, *fix)
    return [
        Topic(z + 1, float(shares[z]), plots.colour(z), words[z])
        for z in np.argsort(-shares, kind="stable").tolist()
        if shares[z] >= _LEAST_SHARE
    ]


def _ellipses(model: stpm.Stpm) -> dict[int, Array]:
    found = {}
    for topic in np.flatnonzero(model.theta.any(axis=0)).tolist():
        latitude, longitude, major, minor, bearing = stpm.ellipse(model, topic)
        found[topic] = outline(latitude, longitude, SIGMAS * major, SIGMAS * minor, bearing)
    return found


def _map(frame: Frame, drawing: maps.Drawing, points_wide: float) -> Map:
    return Map(frame, maps.ground(frame, drawing, points_wide), maps.grid_step(frame))
