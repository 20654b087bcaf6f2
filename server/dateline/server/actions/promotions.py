"""Editors' pins and boosts."""

from dateline.server.actions import checks
from dateline.server.actions.articles import number_of
from dateline.server.backend import Backend
from dateline.server.errors import failed_precondition, invalid
from dateline.server.feed.promotions import order
from dateline.server.fixes import check_area
from dateline.server.store import promotions as stored
from dateline.server.store.database import Sql
from dateline.v1.catalog_service_pb2 import Promotion

MAX_RUNNING = 1000
MAX_BOOST = LAST_POSITION = 1000
DEFAULT_SECONDS = 86_400


def promote(backend: Backend, promotion: Promotion) -> Promotion:
    """Start a promotion in place of the article's last, and return it with its end time."""
    now = backend.now()
    running = _cleaned(promotion, now)

    def start(sql: Sql) -> None:
        article = number_of(sql, "promotion.article_id", running.article_id)
        if sum(other != article for other in stored.running(sql, now)) >= MAX_RUNNING:
            message = f"{MAX_RUNNING:,} promotions are running. End one first."
            raise failed_precondition("TOO_MANY_PROMOTIONS", message)
        stored.put(sql, article, running, now)

    backend.database.write(start)
    return running


def end(backend: Backend, article_id: str) -> None:
    """End an article's promotion, if it has one."""
    article, now = number_of(backend.database, "article_id", article_id), backend.now()
    backend.database.write(lambda sql: stored.end(sql, article, now))


def put_before(backend: Backend, moved: int, other: int) -> None:
    """Put one pinned article before another, by number. The pins of its kind get positions."""
    now = backend.now()

    def reorder(sql: Sql) -> None:
        pins = {n: each for n, each in stored.running(sql, now).items() if each.pinned}
        if moved == other or not {moved, other} <= pins.keys():
            raise failed_precondition("NOT_PINNED", "One of the two is no longer pinned.")
        alike = [n for n in pins if pins[n].breaking == pins[other].breaking and n != moved]
        alike.sort(key=lambda number: order(pins[number]))
        alike.insert(alike.index(other), moved)
        for position, number in enumerate(alike, 1):
            if pins[number].position != position:
                pins[number].position = position
                stored.put(sql, number, pins[number], now)

    backend.database.write(reorder)


def _cleaned(given: Promotion, now: float) -> Promotion:
    promotion = Promotion()
    promotion.CopyFrom(given)
    promotion.DiscardUnknownFields()
    if not 0 <= given.position <= LAST_POSITION:
        message = f"Give a promotion.position from 1 to {LAST_POSITION:,}, or leave it out."
        raise invalid("OUT_OF_RANGE", message)
    if given.pinned or given.breaking or given.position:
        promotion.pinned = True
        promotion.ClearField("boost")
    elif not 1 < given.boost <= MAX_BOOST:
        message = f"Set promotion.pinned, or a promotion.boost above 1 and up to {MAX_BOOST:,}."
        raise invalid("OUT_OF_RANGE", message)
    if not given.HasField("end_time"):
        promotion.end_time.FromMicroseconds(round((now + DEFAULT_SECONDS) * 1e6))
    elif checks.moment("promotion.end_time", given.end_time) <= now:
        message = "promotion.end_time has passed. Give a later one, or leave it out for a day."
        raise invalid("INVALID_TIME", message)
    if given.HasField("area"):
        check_area("promotion.area", given.area)
    return promotion
