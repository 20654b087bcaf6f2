"""Articles as the editors' pages show them."""

from collections.abc import Sequence
from typing import NamedTuple

from flask import abort

from dateline.model.ranking.eligibility import Verdict, timeliness
from dateline.server.actions.articles import is_tombstone
from dateline.server.console.context import LARGEST_NUMBER, backend
from dateline.server.state.listings import Encoder
from dateline.server.store import articles, promotions
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion

ARTICLE = f"/articles/<int(max={LARGEST_NUMBER}):number>"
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


def load(numbers: Sequence[int]) -> list[Entry]:
    """Those that exist, in the order asked for."""
    database, now = backend().database, backend().now()
    running, listings = promotions.running(database, now), articles.listings(database, numbers)
    found = {}
    for listing in listings:
        article = Article.FromString(listing.served())
        [record] = Encoder().encode([listing]).records
        status = _STATUS.get(timeliness(record, now, backend().state.max_age), "")
        status = "Deleted" if is_tombstone(article.id) else status
        found[listing.number] = Entry(listing.number, article, status, running.get(listing.number))
    return [found[number] for number in numbers if number in found]


def one(number: int) -> Entry:
    return next(iter(load([number])), None) or abort(404, "There is no such article.")


def changeable(number: int) -> Entry:
    """For a form, which may be from before the article was deleted."""
    entry = one(number)
    return (
        abort(410, "Nothing was done: the article has been deleted.")
        if entry.status == "Deleted"
        else entry
    )
