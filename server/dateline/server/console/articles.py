"""Finding articles, and retracting them."""

from itertools import islice

import structlog
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dateline.server.actions import articles
from dateline.server.console import entries
from dateline.server.console.context import LARGEST_NUMBER, backend, number_asked
from dateline.server.console.roles import EVERY_ROLE, open_to
from dateline.server.feed import search
from dateline.server.roles import Role
from dateline.server.store import reports
from dateline.server.store.database import last_number

log = structlog.get_logger()
pages = Blueprint("articles", __name__)

_ARTICLES_A_PAGE = 25


@pages.get("/articles")
@open_to(*EVERY_ROLE)
def index() -> str:
    query, retracted = request.args.get("q", "").strip(), request.args.get("only") == "retracted"
    before = number_asked("before", LARGEST_NUMBER)
    if query:
        numbers = found_by(query, _ARTICLES_A_PAGE + 1, before, retracted)
    else:
        database = backend().database
        numbers = reports.articles_before(database, before, retracted, _ARTICLES_A_PAGE + 1)
    return render_template(
        "articles.html",
        entries=entries.load(numbers[:_ARTICLES_A_PAGE]),
        query=query,
        only="retracted" if retracted else None,
        older=numbers[_ARTICLES_A_PAGE - 1] if len(numbers) > _ARTICLES_A_PAGE else None,
        total=last_number(backend().database, "articles"),
    )


@pages.post(f"{entries.ARTICLE}/retract")
@open_to(Role.PUBLISH, Role.EDIT)
def retract(number: int) -> ResponseReturnValue:
    articles.retract(backend(), [entries.changeable(number).article.id])
    return changed(number, "retract", "Retracted. It is in no feed until you restore it.")


@pages.post(f"{entries.ARTICLE}/restore")
@open_to(Role.PUBLISH, Role.EDIT)
def restore(number: int) -> ResponseReturnValue:
    articles.restore(backend(), [entries.changeable(number).article.id])
    return changed(number, "restore", "Restored.")


def changed(number: int, action: str, message: str) -> ResponseReturnValue:
    """Log a change to an article, and go back to the page that its form names."""
    log.info("console_article_changed", action=action, article=number)
    flash(message)
    match request.args.get("back"):
        case "list":
            q, only, before = (request.args.get(name) for name in ("q", "only", "before"))
            row = f"article-{number}"
            back = url_for("articles.index", q=q, only=only, before=before, _anchor=row)
        case "promotions":
            back = url_for("promotions.index")
        case _:
            back = url_for("article.show", number=number)
    return redirect(back, 303)


def found_by(
    query: str, limit: int, after: int = LARGEST_NUMBER, retracted: bool = False
) -> list[int]:
    """What an editor means by an id, a link or words, best first, from after one of them."""
    found = search.look_up(backend().state, query)
    if after != LARGEST_NUMBER:
        next((number for number in found if number == after), None)
    if retracted:
        hidden = set(
            reports.articles_before(backend().database, LARGEST_NUMBER, True, LARGEST_NUMBER)
        )
        return list(islice(filter(hidden.__contains__, found), limit))
    return list(islice(found, limit))
