"""The sources that the server polls. An address may hold a password, so no page has one whole."""

import hashlib
import hmac

import structlog
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dateline.server import wall
from dateline.server.actions import typed_places
from dateline.server.console.context import backend, number_asked
from dateline.server.console.forms import shown_again
from dateline.server.errors import ApiError, invalid
from dateline.server.parsing.markup import without_password
from dateline.server.sources import manage
from dateline.server.sources.fetch import source_url
from dateline.server.store import sources as stored
from dateline.v1.source_service_pb2 import Source

log = structlog.get_logger()
pages = Blueprint("sources", __name__, url_prefix="/sources")

_SOURCES_A_PAGE = 50
_TEXT_FIELDS = ("category", "language", "time_zone", "encoding")


@pages.get("")
def index() -> str:
    query, page = request.args.get("q", "").strip(), number_asked("page", 1)
    every = stored.listed(backend().database)
    found = [each for each in every if query.lower() in without_password(each.url).lower()]
    found.sort(key=lambda source: (not is_failing(source), source.HasField("last_poll")))
    shown = found[(page - 1) * _SOURCES_A_PAGE : page * _SOURCES_A_PAGE]
    return render_template(
        "sources.html",
        sources=[(_handle(source.url), without_password(source.url), source) for source in shown],
        total=len(every),
        failing=sum(map(is_failing, every)),
        query=query,
        page=page,
        more=page * _SOURCES_A_PAGE < len(found),
        real_time=wall.clock.now(),  # sources are polled by it, even under the manual clock
    )


@pages.get("/new")
@pages.get("/<handle>")
def show(handle: str = "") -> str:
    source = _named(handle) if handle else Source()
    return render_template(
        "source.html",
        handle=handle,
        url=without_password(source.url),
        source=source,
        home=_home(source),
        real_time=wall.clock.now(),
    )


@pages.post("/new")
@pages.post("/<handle>")
def save(handle: str = "") -> ResponseReturnValue:
    """What the form does not show, such as a map of categories, stays as it is."""
    form, database = request.form, backend().database
    source = _named(handle) if handle else Source(url=source_url(form.get("url", "")))
    if not handle and stored.get(database, source.url):
        raise invalid("INVALID_URL", "That source is listed already. Open it to change it.")
    for name in _TEXT_FIELDS:
        setattr(source, name, form.get(name, ""))
    source.full_text = "full_text" in form
    lines = map(str.strip, form.get("entitlements", "").splitlines())
    source.entitlements[:] = filter(None, lines)
    if not (home := form.get("home", "").strip()):
        source.ClearField("home")
    elif home != _home(source):
        source.home.CopyFrom(typed_places.meant_by(database, "Its home", home))
    _put(source)
    return _done("save", "Saved. It will be polled in a moment.")


@pages.post("/<handle>/poll")
def poll(handle: str) -> ResponseReturnValue:
    _put(_named(handle))
    return _done("poll", "It will be polled in a moment.")


@pages.post("/<handle>/remove")
def remove(handle: str) -> ResponseReturnValue:
    manage.remove(backend(), _named(handle).url)
    return _done("remove", "Removed. Its articles stay.")


@pages.errorhandler(ApiError)
def _refused(refusal: ApiError) -> ResponseReturnValue:
    return shown_again(show, refusal)


def is_failing(source: Source) -> bool:
    return source.HasField("last_poll") and not source.last_poll.ok


def _put(source: Source) -> None:
    for rejection in manage.add(backend(), [source]).rejections:
        raise invalid(rejection.reason, rejection.message)


def _done(action: str, message: str) -> ResponseReturnValue:
    log.info("console_source_changed", action=action)
    flash(message)
    return redirect(url_for(".index"), 303)


def _home(source: Source) -> str:
    return typed_places.as_typed(source.home.area) if source.HasField("home") else ""


def _handle(url: str) -> str:
    """Keyed, or a password could be guessed from it."""
    return hmac.digest(backend().state.signing_key, url.encode(), hashlib.sha256).hex()[:16]


def _named(handle: str) -> Source:
    found = (each for each in stored.listed(backend().database) if _handle(each.url) == handle)
    return next(found, None) or abort(404, "There is no such source. It may have been removed.")
