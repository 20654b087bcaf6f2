"""What the clustering is told of an article, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple

from dateline.model.compiled import Array
from dateline.model.content.text import Bag


class Place(NamedTuple):
    latitude: float
    longitude: float
    radius: float  # metres


class Article(NamedTuple):
    number: int
    time: float  # of publication, in seconds
    outlet: str  # Articles that name none count as one outlet's.
    title: str
    body: str
    bag: Bag  # of that title and body
    language: str  # a primary subtag, or empty
    places: Sequence[Place] = ()  # the main one first
    is_place_stated: bool = False  # by the publisher, and not inferred
    towns: Sequence[str] = ()  # the names of its towns and districts, in its own language too
    url: str = ""
    encoding: Array | None = None  # a sentence encoder's


class Assignment(NamedTuple):
    """All that must be stored for an article. Ids are positive and fit a signed 64-bit integer."""

    story: int
    copy_group: int  # shared by identical and lightly edited texts, and reports of one new figure
    development: bool  # It came hours into its story, and said much that was new to it.
