"""One article's page, and corrections to its places and its story."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dateline.server.actions import corrections, typed_places
from dateline.server.console import entries, promotions
from dateline.server.console.articles import changed, found_by
from dateline.server.console.context import LARGEST_NUMBER, backend, number_asked
from dateline.server.console.forms import shown_again
from dateline.server.console.roles import EVERY_ROLE, open_to
from dateline.server.errors import ApiError
from dateline.server.roles import Role
from dateline.server.store import corrections as stored_corrections
from dateline.server.store import enrichments
from dateline.server.store.articles import numbers_of, story_number
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Locality

pages = Blueprint("article", __name__)

_MOST_IN_STORY = 30
_MOST_FOUND = 8


@pages.get("/articles/by-id")
@open_to(*EVERY_ROLE)
def find() -> ResponseReturnValue:
    id = request.args.get("id", "")
    number = numbers_of(backend().database, [id]).get(id) or abort(404, "No article has that id.")
    return redirect(url_for(".show", number=number))


@pages.get(entries.ARTICLE)
@open_to(*EVERY_ROLE)
def show(number: int) -> str:
    database, entry = backend().database, entries.one(number)
    story, query = story_number(entry.article.story_id), request.args.get("story", "").strip()
    members = enrichments.in_story(database, story, _MOST_IN_STORY + 2) if story else []
    others = [other for other in members if other != number]
    found = entries.load(found_by(query, _MOST_FOUND + len(members))) if query else []
    return render_template(
        "article.html",
        entry=entry,
        places=_places(entry.article),
        correction=stored_corrections.of(database, number),
        others=entries.load(others[:_MOST_IN_STORY]),
        has_more=len(others) > _MOST_IN_STORY,
        query=query,
        found=[e for e in found if e.article.story_id not in ("", entry.article.story_id)][
            :_MOST_FOUND
        ],
        promoting=promotions.form_for(entry),
    )


@pages.post(f"{entries.ARTICLE}/promote")
@open_to(Role.EDIT)
def promote(number: int) -> ResponseReturnValue:
    return promotions.start(number)


@pages.post(f"{entries.ARTICLE}/places")
@open_to(Role.EDIT)
def correct_places(number: int) -> ResponseReturnValue:
    """A place is named by its circle, so a form that is sent twice changes no other place."""
    places, form = _places(entries.one(number).article), request.form
    if "remove" in form:
        places.pop(form["remove"], None)
        message = "The place is removed."
    elif form.get("main") in places:
        places = {form["main"]: places[form["main"]], **places}
        message = "That is now its main place."
    elif "place" in form:
        added = typed_places.meant_by(backend().database, "That", form["place"].strip())
        places[typed_places.as_typed(added.area)] = added
        message = f"Added {typed_places.described(added)}."
    elif "undo" in form:
        corrections.undo_places(backend(), number)
        return changed(number, "places", "Undone. It will have its own places again in a moment.")
    else:
        abort(400, "The article’s places have changed. Reload its page.")
    corrections.set_places(backend(), number, list(places.values()))
    return changed(number, "places", message)


@pages.post(f"{entries.ARTICLE}/story")
@open_to(Role.EDIT)
def correct_story(number: int) -> ResponseReturnValue:
    if "beside" not in request.args:
        corrections.move(backend(), number, None)
        return changed(number, "story", "It is now a story of its own.")
    corrections.move(backend(), number, number_asked("beside", LARGEST_NUMBER))
    return changed(number, "story", "It has joined that story.")


@pages.errorhandler(ApiError)
def _refused(refusal: ApiError) -> ResponseReturnValue:
    return shown_again(show, refusal)


def _places(article: Article) -> dict[str, Locality]:
    stated = [Locality(area=article.place)] if article.HasField("place") else []
    return {typed_places.as_typed(place.area): place for place in article.places or stated}
