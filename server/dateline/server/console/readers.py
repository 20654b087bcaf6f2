"""Readers, their maps, and their feeds anywhere.

An address names a reader by internal number alone, and ids and coordinates travel in forms, so
that none of them reaches a proxy's log or the browser's history.
"""

from typing import Any

import numpy as np
import structlog
from flask import Blueprint, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from dateline.model.geo import NO_FIX
from dateline.server.actions.articles import is_tombstone
from dateline.server.console import atlas, maps, reader_feeds, reader_form
from dateline.server.console.atlas import Atlas
from dateline.server.console.context import LARGEST_NUMBER, backend, number_asked
from dateline.server.console.reader_feeds import OWN
from dateline.server.console.reader_form import Question
from dateline.server.feed.calls import plan_feed
from dateline.server.feed.strategies import STRATEGIES
from dateline.server.fixes import fix_of
from dateline.server.state import Reader, subjects
from dateline.server.store import reports
from dateline.server.store.history import MOST_READS
from dateline.v1.common_pb2 import Location
from dateline.v1.feed_service_pb2 import RecommendRequest

log = structlog.get_logger()
pages = Blueprint("readers", __name__, url_prefix="/readers")

_READER = f"/<int(max={LARGEST_NUMBER}):number>"
_READERS_A_PAGE = 40
_LONGEST_KEPT = 256  # characters of a failed search, which must fit a cookie
_ZOOMS = {"in": 3, "out": 1 / 3}
_DECIMALS = 5  # of a point's degrees


@pages.context_processor
def _for_templates() -> dict[str, Any]:
    return {
        "most_reads": MOST_READS,
        "says": reader_feeds.SAYS,
        "is_pin": reader_feeds.is_pin,
        "colour": maps.colour,
        "maps": maps,
        "is_tombstone": is_tombstone,
    }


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
        older=shown[-1][0] if len(rows) > len(shown) else None,
        not_found=session.pop("not_found", None),
    )


@pages.post("")
def find() -> ResponseReturnValue:
    id, readers = request.form.get("id", ""), backend().state.readers
    if reader := readers.by_id(id) or readers.by_id(id.strip()):
        return redirect(url_for(".show", number=reader.number), 303)
    # For the next request alone. A page that answered the form itself would break Back.
    session["not_found"] = id[:_LONGEST_KEPT]
    return redirect(url_for(".index"), 303)


@pages.get(_READER)
def show(number: int) -> str:
    state, reader = backend().state, _opened(number, "console_reader_opened")
    own, where = plan_feed(state, reader, RecommendRequest()), Atlas(state, reader)
    profile, frame, places = state.describe(reader), where.frame(), where.places()
    other = "blend_without_location" if own.strategy.name == "blend" else "blend"
    question = Question(
        strategies=reader_form.strategies([*request.args.getlist("strategy"), OWN, other]),
        at=places[0].centre if places else where.latest_point(),
        frames=[frame, *(place.map.frame for place in places)] if frame else [],
    )
    return render_template(
        "reader.html",
        reader=reader,
        profile=profile,
        mutes=subjects.muted(profile),
        own=own,
        experiment=own.feed_id.split(":")[1],
        cluster=state.votes.cluster_of(own.query.history, state.catalog),
        has_clusters=state.votes.tells_readers_apart,
        atlas=where,
        whole=frame and where.map(frame),
        places=places,
        elsewhere=where.reads_at(atlas.ELSEWHERE),
        nowhere=where.reads_at(atlas.NOWHERE),
        sigmas=atlas.SIGMAS,
        strategies=STRATEGIES,
        **_feeds(reader, where, question),
    )


@pages.post(f"{_READER}/feeds")
def feeds(number: int) -> str:
    """The part of the page that changes with the point, the strategies and "Why not?"."""
    reader = _opened(number, "console_feeds_viewed")
    found = _feeds(reader, Atlas(backend().state, reader), reader_form.question())
    return render_template("feeds.html", **found)


@pages.post(f"{_READER}/map")
def zoom(number: int) -> str:
    """The large map, drawn anew so that it stays to scale with north up."""
    where = Atlas(backend().state, _opened(number, "console_reader_opened"))
    (frame, across, down), to = reader_form.point(), request.form.get("zoom")
    if to in _ZOOMS:
        frame = frame.zoomed(_ZOOMS[to], across, down)
    else:
        frame = where.frame(of_all_reads=to == "reads") or frame
    at = reader_form.typed_point()
    return render_template(
        "zoomed.html", whole=where.map(frame), atlas=where, pin=at and frame.locate(*at)
    )


def _opened(number: int, event: str) -> Reader:
    if (reader := backend().state.readers.by_number(number)) is None:
        abort(404, "There is no such reader. They may have been erased, or merged with another.")
    log.warning(event, reader=number)  # a warning, so that a quieter log still has it
    return reader


def _feeds(reader: Reader, where: Atlas, asked: Question) -> dict[str, Any]:
    state, location = backend().state, Location()
    if asked.at:
        location = Location(
            latitude=round(asked.at[0], _DECIMALS),
            longitude=round(asked.at[1], _DECIMALS),
            accuracy_meters=where.accuracy_at(asked.at)
            if asked.accuracy is None
            else asked.accuracy,
        )
    sent, fix = RecommendRequest(location=location, page_size=asked.page_size), fix_of(location)
    at, first = None if fix is NO_FIX else fix[:2], asked.strategies[0]
    return {
        "at": ", ".join(f"{degrees:.{_DECIMALS}f}" for degrees in at or ()),
        "accuracy": fix.accuracy,
        "place": where.places_of(np.array([fix[:2]]), np.zeros(1))[0] + 1,
        "pins": [at and frame.locate(*at) for frame in asked.frames],
        "columns": [reader_feeds.column(state, reader, sent, name) for name in asked.strategies],
        "answer": asked.missing
        and reader_feeds.why_not(state, reader, sent, first, asked.missing, asked.match),
    }
