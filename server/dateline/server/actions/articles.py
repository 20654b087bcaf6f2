"""Publishing, retracting and restoring articles."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import structlog

from dateline.model.content import text
from dateline.server.actions import checks
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, invalid, not_found
from dateline.server.fixes import check_area
from dateline.server.store import articles as stored
from dateline.server.store.database import Sql
from dateline.server.words import words_of
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Area, Rejection

TEXT_BYTES = {
    "title": 2048,
    "body": 2 << 20,
    "url": 4096,
    "language": checks.LANGUAGE_BYTES,
    "category": checks.NAME_BYTES,
    "summary": 4096,
    "image_url": 4096,
    "source": checks.NAME_BYTES,
}
MAX_TAGS = 64
# A large batch is stored in several commits, so that events never wait long for their turn.
_COMMIT_ARTICLES = 250
_COMMIT_BYTES = 4 << 20


class Published(NamedTuple):
    rejections: list[Rejection]
    changed: int
    warnings: list[str]


def publish(
    backend: Backend,
    articles: Sequence[Article],
    retracted: Container[str] = (),
    home: Area | None = None,
) -> Published:
    """Add or update articles. Of two with one id, the last stands.

    Those whose ids are in `retracted` are retracted in the same step, and so are never live.
    `home` is the area that their source covers.
    """
    valid = {}
    rejections = []
    for index, article in enumerate(articles):
        try:
            valid[article.id] = _cleaned(article)
        except ApiError as refusal:
            rejections.append(checks.rejection(index, refusal))
    changed = 0
    for some in _commits(valid.values()):
        worded = [(article, words_of(article, article.language)) for article in some]
        changed += backend.database.write(partial(_put, worded, retracted, home, backend.now()))
    languages = {article.language for article in valid.values()}
    warnings = sorted(set(filter(None, map(text.missing_extra, languages))))
    for warning in warnings:
        _log_once(warning)
    return Published(rejections, changed, warnings)


def retract(backend: Backend, ids: Sequence[str]) -> list[Rejection]:
    """Take articles out of every feed, however often they are published again."""
    return _set_retracted(backend, ids, True)


def restore(backend: Backend, ids: Sequence[str]) -> list[Rejection]:
    return _set_retracted(backend, ids, False)


def number_of(sql: Sql, field: str, article_id: str) -> int:
    """The number of the article that a request's field names."""
    checks.identifier(field, article_id, checks.ARTICLE_ID_BYTES)
    if number := stored.numbers_of(sql, [article_id]).get(article_id):
        return number
    raise unknown(field)


def unknown(field: str) -> ApiError:
    message = f"{field} names no article. Check the id, or publish the article first."
    return not_found("ARTICLE_NOT_FOUND", message)


def _cleaned(given: Article) -> Article:
    """A copy that is fit to store."""
    checks.identifier("id", given.id, checks.ARTICLE_ID_BYTES)
    checks.batch("tags", given.tags, MAX_TAGS)
    article = Article()
    article.CopyFrom(given)
    article.DiscardUnknownFields()  # They would be stored and served, past every limit.
    for inferred in ("places", "story_id", "detected_language"):
        article.ClearField(inferred)
    for field, limit in TEXT_BYTES.items():
        setattr(article, field, checks.prose(field, getattr(given, field), limit))
    article.tags[:] = [checks.prose("tags", tag, checks.NAME_BYTES) for tag in given.tags]
    if not (article.title.strip() or article.body.strip()):
        raise invalid("FIELD_REQUIRED", "title and body are both empty. Set at least one.")
    checks.moment("publish_time", given.publish_time)
    checks.moment("expire_time", given.expire_time)
    if given.HasField("place"):
        check_area("place", given.place)
    return article


def _commits(articles: Iterable[Article]) -> Iterator[list[Article]]:
    some: list[Article] = []
    weight = 0
    for article in articles:
        some.append(article)
        weight += article.ByteSize()
        if len(some) == _COMMIT_ARTICLES or weight >= _COMMIT_BYTES:
            yield some
            some, weight = [], 0
    if some:
        yield some


def _put(
    worded: list[tuple[Article, text.Bag]],
    retracted: Container[str],
    home: Area | None,
    now: float,
    sql: Sql,
) -> int:
    changed = stored.put(sql, worded, now, home.SerializeToString() if home else b"")
    _mark(sql, [article.id for article, _ in worded if article.id in retracted], True)
    return changed


@cache
def _log_once(warning: str) -> None:
    structlog.get_logger().warning(warning)


def _set_retracted(backend: Backend, ids: Sequence[str], retracted: bool) -> list[Rejection]:
    known = backend.database.write(lambda sql: _mark(sql, ids, retracted))
    return [
        checks.rejection(index, unknown("article_ids"), retryable=True)
        for index, article_id in enumerate(ids)
        if article_id not in known
    ]


def _mark(sql: Sql, ids: Sequence[str], retracted: bool) -> Container[str]:
    """Retract or restore those that are not so already, and return the ids that are known."""
    numbers = stored.numbers_of(sql, ids)
    listings = stored.listings(sql, numbers.values())
    stored.set_retracted(sql, [x.number for x in listings if x.retracted != retracted], retracted)
    return numbers
