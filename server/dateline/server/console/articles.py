"""Finding articles, and an editor's actions on them: the same ones that the API has."""

from typing import NamedTuple

import structlog
from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dateline.model.ranking.eligibility import Verdict, timeliness
from dateline.server.actions import articles, promotions
from dateline.server.console.context import LARGEST_NUMBER, backend, number_asked
from dateline.server.state.listings import Encoder
from dateline.server.store import articles as stored
from dateline.server.store import promotions as stored_promotions
from dateline.server.store import reports
from dateline.server.store.database import last_number
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion

log = structlog.get_logger()
pages = Blueprint("articles", __name__, url_prefix="/articles")

_ARTICLES_A_PAGE = 25
_SEARCHED_A_PAGE = 50_000
_MOST_WORDS, _LONGEST_WORD = 12, 200
_HOURS = (1, 6, 24, 72, 168)
_STATUS = {
    Verdict.RETRACTED: "Retracted",
    Verdict.NOT_YET_PUBLISHED: "Scheduled",
    Verdict.EXPIRED: "Expired",
    Verdict.TOO_OLD: "Too old",
}


class Entry(NamedTuple):
    number: int
    article: Article
    status: str  # why it is in no feed; "" if it is live
    promotion: Promotion | None


@pages.get("")
def index() -> str:
    database, now = backend().database, backend().now()
    query, only = request.args.get("q", "").strip(), request.args.get("only", "")
    running = stored_promotions.running(database, now)
    total = last_number(database, "articles")
    if only == "promoted":
        numbers, older = list(running), None
    else:
        numbers, older = _search(query, only == "retracted", total)
    if not only and "before" not in request.args:
        numbers = list(dict.fromkeys([*stored.numbers_of(database, [query]).values(), *numbers]))
    listings = {listing.number: listing for listing in stored.listings(database, numbers)}
    return render_template(
        "articles.html",
        entries=[
            Entry(
                n,
                Article.FromString(listings[n].served()),
                _status(listings[n], now),
                running.get(n),
            )
            for n in numbers
        ],
        query=query,
        only=only,
        older=older,
        total=total,
        hours=_HOURS,
        most_boost=promotions.MAX_BOOST,
    )


@pages.post(f"/<int(max={LARGEST_NUMBER}):number>")
def act(number: int) -> ResponseReturnValue:
    found = stored.listings(backend().database, [number]) or abort(404, "There is no such article.")
    id, action = Article.FromString(found[0].card).id, request.form.get("action")
    match action:
        case "pin":
            _promote(Promotion(article_id=id, pinned=True))
            flash("Pinned. It now leads the blend’s feeds.")
        case "boost":
            _promote(Promotion(article_id=id, boost=request.form.get("boost", 0.0, float)))
            flash("Boosted. It now ranks higher in the blend’s feeds.")
        case "end":
            promotions.end(backend(), id)
            flash("The promotion has ended.")
        case "retract":
            articles.retract(backend(), [id])
            flash("Retracted. It is in no feed until you restore it.")
        case "restore":
            articles.restore(backend(), [id])
            flash("Restored.")
        case _:
            abort(400, "That action is unknown. Reload the page.")
    log.info("console_article_changed", action=action, article=number)
    q, only, before = (request.args.get(name) for name in ("q", "only", "before"))
    back = url_for(".index", q=q, only=only, before=before, _anchor=f"article-{number}")
    return redirect(back, 303)


def _search(query: str, retracted: bool, total: int) -> tuple[list[int], int | None]:
    """A page of numbers, and the one before which the search may go on."""
    words = [word[:_LONGEST_WORD] for word in query.split()[:_MOST_WORDS]]
    before = min(number_asked("before", LARGEST_NUMBER), total + 1)
    span = range(max(before - _SEARCHED_A_PAGE, 1) if words else 1, before)
    found = reports.matching(backend().database, words, retracted, span, _ARTICLES_A_PAGE + 1)
    if len(found) > _ARTICLES_A_PAGE:
        return found[:-1], found[-2]
    return found, span.start if span.start > 1 else None


def _status(listing: stored.Listing, now: float) -> str:
    [record] = Encoder().encode([listing]).records
    return _STATUS.get(timeliness(record, now, backend().state.max_age), "")


def _promote(promotion: Promotion) -> None:
    if (hours := request.form.get("hours", 0, int)) not in _HOURS:
        abort(400, "Choose how long the promotion lasts.")
    promotion.end_time.FromSeconds(int(backend().now()) + hours * 3600)
    promotions.promote(backend(), promotion)
