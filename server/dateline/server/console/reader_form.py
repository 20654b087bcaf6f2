"""What the form on a reader's page asks for. Anything amiss ends the request with a message."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from flask import abort, request

from dateline.server.actions import checks
from dateline.server.console.frames import Frame
from dateline.server.console.reader_feeds import OWN
from dateline.server.feed import paging
from dateline.server.feed.strategies import STRATEGIES
from dateline.server.fixes import VAGUEST_METERS

_MOST_FRAMES = 100
_IN_DEGREES = "Give a latitude and a longitude in degrees, such as 52.37, 4.89."
_RELOAD = "That map is out of date. Reload the page."


class Question(NamedTuple):
    strategies: Sequence[str]
    at: tuple[float, float] | None
    frames: Sequence[Frame]  # of the maps, on each of which the point is to be marked
    accuracy: float | None = None  # None for that of the reader's own fixes
    page_size: int = 0
    missing: str = ""  # an article's id, link or words
    match: int = 0  # the number of the one that was chosen among several


def question() -> Question:
    form = request.form
    return Question(
        strategies=strategies(form.getlist("strategy")) or abort(400, "Choose a strategy."),
        at=_pointed_at() if form.get("point") else typed_point(),
        frames=[_frame(text) for text in form.getlist("frame")[:_MOST_FRAMES]],
        accuracy=_whole("accuracy", "The accuracy", int(VAGUEST_METERS)),
        page_size=_whole("page_size", "The page size", paging.DEPTH) or 0,
        missing=form.get("missing", "").strip()[: checks.ARTICLE_ID_BYTES],
        match=form.get("match", 0, int),
    )


def strategies(names: Sequence[str]) -> Sequence[str]:
    if not {OWN, *STRATEGIES} >= set(names):
        abort(400, "That strategy is unknown. Open the reader again.")
    return names[:2]


def typed_point() -> tuple[float, float] | None:
    if not (typed := request.form.get("at", "").strip()):
        return None
    latitude, longitude = _numbers(typed, 2, _IN_DEGREES)
    if abs(latitude) > 90 or abs(longitude) > 180:
        abort(400, _IN_DEGREES)
    return latitude, longitude


def point() -> tuple[Frame, float, float]:
    """A map, and how far across and down it."""
    across, down = _numbers(request.form.get("point", ""), 2, _RELOAD)
    return _frame(request.form.get("on", "")), across, down


def _pointed_at() -> tuple[float, float]:
    frame, across, down = point()
    return frame.at(across, down)


def _frame(text: str) -> Frame:
    frame = Frame(*_numbers(text, 4, _RELOAD))
    return frame if frame.width >= frame.height >= 1 else abort(400, _RELOAD)


def _whole(field: str, name: str, most: int) -> int | None:
    if not (typed := request.form.get(field, "").strip()):
        return None
    if not (re.fullmatch("[0-9]{1,9}", typed) and int(typed) <= most):
        abort(400, f"{name} must be a whole number from 0 to {most:,}.")
    return int(typed)


def _numbers(text: str, count: int, problem: str) -> list[float]:
    try:
        numbers = [float(part) for part in re.split(r"\s*,\s*|\s+", text.replace("−", "-"))]
    except ValueError:
        abort(400, problem)
    if len(numbers) != count or not all(abs(number) < 1e9 for number in numbers):
        abort(400, problem)
    return numbers
