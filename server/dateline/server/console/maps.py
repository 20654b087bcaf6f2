"""The shapes on a map of a reader's reads, topics and places. `map.html` draws them."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.server.console.frames import Frame

WIDTH = 1000  # of a map, in the units of its shapes
# Each place's button has a cell of this grid to itself. On a phone, a cell just holds one.
_COLUMNS, _ROWS = 11, 7
SHAPE = _COLUMNS / _ROWS
_CELLS = (np.array(list(product(range(_COLUMNS), range(_ROWS)))) + 0.5) / [_COLUMNS, _ROWS]
UNSEEN = -1  # the topic of a read that the model has not seen
_TOPIC_COLOURS = (
    *("#1f6fb2", "#c8442c", "#2c8a5b", "#8a56ac", "#a36b00"),
    *("#0f8a96", "#c2437f", "#6b7d1c", "#8a5a3c", "#4a55c4"),
)


class Drawing(NamedTuple):
    """What a reader's maps show."""

    reads: Array  # [N, 2]: latitude and longitude
    topics: Array  # int [N]: each read's leading topic
    ellipses: dict[int, Array]  # by topic: points around it


class Mark(NamedTuple):
    """A place's button. Both points are across and down, from 0 to 1."""

    number: int  # from 1
    place: list[float]
    button: list[float]


class Map(NamedTuple):
    frame: Frame
    height: float
    step: float  # the side of a square of the grid, in metres
    grid: str  # this and the next two are SVG paths
    ellipses: dict[int, str]  # by topic
    dots: dict[int, str]
    marks: list[Mark]
    off: int  # how many reads lie outside


def draw(frame: Frame, drawing: Drawing, places: Sequence[tuple[float, float]] = ()) -> Map:
    height, step = WIDTH * frame.height / frame.width, _round_step(frame.width / 10)
    lines = np.arange(0, WIDTH, WIDTH * step / frame.width)[1:]
    grid = "".join(f"M{at:.0f} 0V{height:.0f}M0 {at:.0f}H{WIDTH}" for at in lines)
    ellipses = {}
    for topic, outline in drawing.ellipses.items():
        points = frame.shares(outline)
        low, high = points.min(axis=0), points.max(axis=0)
        # One that dwarfs the map would only tint it.
        if (low < 1).all() and (high > 0).all() and (high - low).max() < 4:
            corners = (points * [WIDTH, height]).tolist()
            ellipses[topic] = "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in corners) + "Z"
    reads = frame.shares(drawing.reads)
    is_shown = _is_on_map(reads)
    dots = {
        topic: _dots(reads[is_shown & (drawing.topics == topic)] * [WIDTH, height])
        for topic in np.unique(drawing.topics[is_shown]).tolist()
    }
    marks = _marks(frame.shares(np.reshape(places, (-1, 2))))
    return Map(frame, height, step, grid, ellipses, dots, marks, int(np.sum(~is_shown)))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)


def _is_on_map(points: Array) -> Array:
    return np.asarray((np.abs(points - 0.5) <= 0.5).all(axis=1))


def _dots(points: Array) -> str:
    """Lines of no length, which round caps make into dots."""
    return "".join(f"M{x} {y}h0" for x, y in np.unique(points.round().astype(int), axis=0).tolist())


def _marks(places: Array) -> list[Mark]:
    """Places that fall on one spot still get buttons apart: each takes the nearest free cell."""
    shown = np.flatnonzero(_is_on_map(places))
    apart = np.linalg.norm((places[shown, None] - _CELLS) * [_COLUMNS, _ROWS], axis=2)
    penalties = 3.0 * (apart < 0.7).any(axis=0)  # A button there would hide a place's reads.
    marks = []
    for k, distances in zip(shown.tolist(), apart, strict=True):
        cell = np.argmin(distances + penalties)
        penalties[cell] = np.inf
        marks.append(Mark(k + 1, places[k].tolist(), _CELLS[cell].tolist()))
    return marks


def colour(topic: int) -> str:
    return _TOPIC_COLOURS[topic % len(_TOPIC_COLOURS)]
