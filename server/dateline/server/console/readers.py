"""Readers, their maps, and their feeds anywhere.

An address names a reader by internal number alone, and ids and coordinates travel in forms, so
that none of them reaches a proxy's log or the browser's history.
"""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import structlog
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dateline.model.events import Kind
from dateline.model.geo import NO_FIX
from dateline.server import feed
from dateline.server.console import atlas
from dateline.server.console.context import LARGEST_NUMBER, backend, number_asked
from dateline.server.console.frames import Frame
from dateline.server.feed import strategies
from dateline.server.fixes import fix_of
from dateline.server.state import Reader, localities, places
from dateline.server.store import reports
from dateline.server.store.history import MOST_READS
from dateline.v1 import feed_service_pb2 as pb
from dateline.v1.common_pb2 import Location

log = structlog.get_logger()
pages = Blueprint("readers", __name__, url_prefix="/readers")

_READER = f"/<int(max={LARGEST_NUMBER}):number>"
_READERS_A_PAGE = 40
_FEED_SIZE = 10
_ACCURACY_METERS = 20.0  # of the fix that a click stands for


@pages.get("")
def index() -> str:
    database = backend().database
    before = number_asked("before", LARGEST_NUMBER)
    rows = reports.readers_before(database, before, _READERS_A_PAGE + 1)
    shown = rows[:_READERS_A_PAGE]
    return render_template(
        "readers.html",
        readers=shown,
        reads=reports.reads_of(database, [number for number, *_ in shown]),
        most_reads=MOST_READS,
        older=shown[-1][0] if len(rows) > len(shown) else None,
    )


@pages.post("")
def find() -> ResponseReturnValue:
    id, readers = request.form.get("id", ""), backend().state.readers
    if reader := readers.by_id(id) or readers.by_id(id.strip()):
        return redirect(url_for(".show", number=reader.number), 303)
    flash("No reader has that id. It must match exactly.", "problem")
    return redirect(url_for(".index"), 303)


@pages.get(_READER)
def show(number: int) -> str:
    state, reader = backend().state, _opened(number, "console_reader_opened")
    history, model = reader.history(state.now()), places.load(state.database, number)
    words = model.words(state.database) if model else []
    maps = atlas.draw(history, model, words)
    frames = [maps.whole.frame, *(place.map.frame for place in maps.places)] if maps else []
    own, experiment = strategies.chosen(state, pb.STRATEGY_UNSPECIFIED, reader.id)
    other = "blend_without_location" if own.name == "blend" else "blend"
    at = (frames[1] if len(frames) > 1 else frames[0])[:2] if frames else None
    return render_template(
        "reader.html",
        reader=reader,
        reads=np.count_nonzero(history.entries["kind"] == Kind.READ),
        most_reads=MOST_READS,
        cluster=state.votes.cluster_of(history, state.catalog),
        scores=history.scores,
        own=own.name,
        experiment=experiment,
        atlas=maps,
        name_at=partial(localities.name_at, state.database),
        general=atlas.topics_at(model, words, NO_FIX) if model else [],
        sigmas=atlas.SIGMAS,
        frames=frames,
        strategies=strategies.STRATEGIES,
        **_feeds(reader, at, [own.name, other], frames),
    )


@pages.post(f"{_READER}/feeds")
def feeds(number: int) -> str:
    """The part of the page that changes: for a point on one of its maps, or for typed degrees."""
    reader, form = _opened(number, "console_feeds_viewed"), request.form
    names = form.getlist("strategy")[:2]
    if not strategies.STRATEGIES.keys() >= set(names):
        abort(400, "That strategy is unknown. Reload the page.")
    try:
        frames = [Frame(*_numbers(text, 4)) for text in form.getlist("frame")[:16]]
        if any(min(frame.width, frame.height) <= 0 for frame in frames):
            raise ValueError
        at = None
        if point := form.get("point"):
            index, across, down = _numbers(point, 3)
            at = frames[int(index)].at(across, down)
        elif typed := form.get("at", "").strip():
            latitude, longitude = _numbers(typed, 2)
            at = latitude, longitude
            if abs(latitude) > 90 or abs(longitude) > 180:
                raise ValueError
    except (ValueError, IndexError):
        abort(400, "Give a latitude and a longitude in degrees, such as 52.37, 4.89.")
    return render_template("feeds.html", **_feeds(reader, at, names, frames))


def _opened(number: int, event: str) -> Reader:
    if (reader := backend().state.readers.by_number(number)) is None:
        abort(404, "There is no such reader. They may have been erased, or merged with another.")
    log.warning(event, reader=number)  # a warning, so that a quieter log still has it
    return reader


def _numbers(text: str, count: int) -> list[float]:
    numbers = [float(part) for part in re.split(r"\s*,\s*|\s+", text.replace("−", "-"))]
    if len(numbers) != count or not all(abs(number) < 1e9 for number in numbers):
        raise ValueError
    return numbers


def _feeds(
    reader: Reader, at: tuple[float, float] | None, names: Sequence[str], frames: Sequence[Frame]
) -> dict[str, Any]:
    state, location = backend().state, Location()
    if at:
        location = Location(latitude=at[0], longitude=at[1], accuracy_meters=_ACCURACY_METERS)
    fix, model = fix_of(location), places.load(state.database, reader.number)
    columns = []
    for name in names:
        asked = pb.RecommendRequest(
            location=location,
            strategy=pb.Strategy.Value(f"STRATEGY_{name.upper()}"),
            page_size=_FEED_SIZE,
            explain=True,
        )
        reply = pb.RecommendResponse.FromString(feed.recommend(state, reader, asked))
        columns.append((name, reply.recommendations))
    located = not math.isnan(fix[0])
    return {
        "at": f"{fix[0]:.5f}, {fix[1]:.5f}" if located else "",
        "pins": [frame.locate(*fix[:2]) if located else None for frame in frames],
        "topics": atlas.topics_at(model, model.words(state.database), fix) if model else [],
        "columns": columns,
    }
