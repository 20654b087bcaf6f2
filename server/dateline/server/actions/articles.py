"""Publishing, retracting and restoring articles."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import structlog

from dateline.model.content import text
from dateline.server.actions import checks, edits
from dateline.server.backend import Backend
from dateline.server.errors import ApiError, failed_precondition, invalid, not_found
from dateline.server.fixes import check_area
from dateline.server.search_tokens import tokens_of
from dateline.server.store import articles as stored
from dateline.server.store.articles import Draft
from dateline.server.store.database import Sql
from dateline.server.words import words_of
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Rejection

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
TOMBSTONE_PREFIX = "deleted:"
_TOMBSTONE = re.compile(TOMBSTONE_PREFIX + "[0-9a-f]{32}")
# A large batch is stored in several commits, so that events never wait long for their turn.
_COMMIT_ARTICLES = 100
_COMMIT_BYTES = 4 << 20


class Published(NamedTuple):
    rejections: list[Rejection]
    changed: int
    warnings: list[str]


def publish(
    backend: Backend,
    articles: Sequence[Article],
    retracted: Container[str] = (),
    edit: edits.Edit = edits.whole,
    index: bool = True,
) -> Published:
    """Add or update articles. Of two with one id, the last stands.

    Those whose ids are in `retracted` are retracted in the same step, and so are never live.
    Without `index`, which doubles the cost, they can be searched once the learner has indexed them.
    """
    valid, refusals = {}, {}
    for entry, article in enumerate(articles):
        try:
            valid[entry] = _cleaned(article)
        except ApiError as refusal:
            refusals[entry] = refusal
    changed, languages = 0, set()
    for some in _commits(valid):
        while True:
            ids = [id for each in some.values() for id in (each.id, tombstone_id(each.id))]
            revisions = stored.revisions(backend.database, ids)
            edited, refused = _edited(backend.database, some, revisions, edit, backend.now())
            drafts = [draft_of(each, index) for each in edited]
            put = partial(_put, drafts, retracted, backend.now(), ids, revisions)
            if (count := backend.database.write(put)) is not None:
                break
        changed, refusals = changed + count, refusals | refused
        languages |= {draft.article.language for draft in drafts}
    rejections = [checks.rejection(entry, refusals[entry]) for entry in sorted(refusals)]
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


def too_old(article: Article, now: float, max_age_days: float) -> bool:
    oldest = now - max_age_days * 86_400
    return article.HasField("publish_time") and article.publish_time.seconds < oldest


def tombstone_id(article_id: str) -> str:
    """What a deleted article goes by. An id is often a link, which repeats the headline."""
    if is_tombstone(article_id):
        return article_id
    return TOMBSTONE_PREFIX + hashlib.sha256(article_id.encode()).hexdigest()[:32]


def is_tombstone(article_id: str) -> bool:
    return bool(_TOMBSTONE.fullmatch(article_id))


def draft_of(edited: stored.Published, index: bool = True) -> Draft:
    article = edited.article
    tokens = tokens_of(article, article.language) if index else None
    return Draft(
        article, words_of(article, article.language), tokens, edited.home, edited.provenance
    )


def _cleaned(given: Article) -> Article:
    """A copy whose fields are fit to store."""
    checks.identifier("id", given.id, checks.ARTICLE_ID_BYTES)
    article = Article()
    article.CopyFrom(given)
    article.DiscardUnknownFields()  # They would be stored and served, past every limit.
    for inferred in edits.INFERRED:
        article.ClearField(inferred)
    for field, limit in TEXT_BYTES.items():
        setattr(article, field, checks.prose(field, getattr(given, field), limit))
    for field in ("tags", "authors", "sections"):
        getattr(article, field)[:] = checks.names(field, getattr(given, field))
    checks.entitlements("entitlements", given.entitlements)
    if given.attributes:
        article.ClearField("attributes")
        article.MergeFrom(Article(attributes=checks.attributes("attributes", given.attributes)))
    checks.moment("publish_time", given.publish_time)
    checks.moment("expire_time", given.expire_time)
    checks.moment("major_update_time", given.major_update_time)
    if given.HasField("place"):
        check_area("place", given.place)
    return article


def _commits(articles: dict[int, Article]) -> Iterator[dict[int, Article]]:
    """Those with one id go together, or the first would be live for a moment."""
    by_id = defaultdict[str, dict[int, Article]](dict)
    for index, article in articles.items():
        by_id[article.id][index] = article
    some: dict[int, Article] = {}
    weight = 0
    for versions in by_id.values():
        some |= versions
        weight += sum(map(Article.ByteSize, versions.values()))
        if len(some) >= _COMMIT_ARTICLES or weight >= _COMMIT_BYTES:
            yield some
            some, weight = {}, 0
    if some:
        yield some


def _edited(
    sql: Sql, articles: dict[int, Article], known: Container[str], edit: edits.Edit, now: float
) -> tuple[list[stored.Published], dict[int, ApiError]]:
    """What is to be stored, and why the others are not, by index."""
    old = stored.published(sql, {each.id for each in articles.values() if each.id in known})
    edited: dict[str, stored.Published] = {}
    refused = {}
    for index, given in articles.items():
        if is_tombstone(given.id) or tombstone_id(given.id) in known:
            message = "The article with this id was deleted for good. A new one needs another id."
            refused[index] = failed_precondition("ARTICLE_DELETED", message)
        elif not (new := edit(given, edited.get(given.id) or old.get(given.id))):
            refused[index] = unknown("id")
        elif not (new.article.title.strip() or new.article.body.strip()):
            message = "title and body are both empty. Set at least one."
            refused[index] = invalid("FIELD_REQUIRED", message)
        else:
            edited[given.id] = edits.dated(new, old.get(given.id), now)
    return list(edited.values()), refused


def _put(
    drafts: list[Draft],
    retracted: Container[str],
    now: float,
    ids: Iterable[str],
    revisions: dict[str, object],
    sql: Sql,
) -> int | None:
    """How many changed. None if another writer came between, and the drafts must be made anew."""
    if stored.revisions(sql, ids) != revisions:
        return None
    changed = stored.put(sql, drafts, now)
    _mark(sql, [each.article.id for each in drafts if each.article.id in retracted], True)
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
    numbers = stored.numbers_of(sql, [id for id in ids if not is_tombstone(id)])
    listings = stored.listings(sql, numbers.values())
    stored.set_retracted(sql, [x.number for x in listings if x.retracted != retracted], retracted)
    return numbers
