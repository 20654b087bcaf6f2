"""Deleting articles for good. Each leaves an empty, retracted tombstone, which keeps its events."""

from collections.abc import Collection, Sequence
from functools import partial

from dateline.server.actions import checks, erasure, identity
from dateline.server.actions.articles import draft_of, tombstone_id, unknown
from dateline.server.backend import Backend
from dateline.server.store import articles, enrichments, log, metadata, promotions
from dateline.server.store.articles import Published
from dateline.server.store.database import Sql
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Rejection

_IDS_AT_A_TIME = 10_000


def delete(backend: Backend, ids: Sequence[str]) -> list[Rejection]:
    """Returns once the text has left the tables and the files."""
    known = articles.numbers_of(backend.database, [*ids, *map(tombstone_id, ids)])
    _bury(backend, [id for id in ids if id in known])
    return [
        checks.rejection(index, unknown("article_ids"))
        for index, id in enumerate(ids)
        if id not in known and tombstone_id(id) not in known
    ]


def take_over(backend: Backend, tombstones: Collection[str]) -> int:
    """Add the tombstones of an export, deleting any article here that one stands for.

    Returns how many were new.
    """
    known = articles.numbers_of(backend.database, tombstones)
    new, after = {id: id for id in tombstones if id not in known}, 0
    while new and (ids := articles.ids_after(backend.database, after, _IDS_AT_A_TIME)):
        new |= {tombstone: id for id in ids.values() if (tombstone := tombstone_id(id)) in new}
        after = max(ids)
    _bury(backend, list(new.values()))
    return len(new)


def _bury(backend: Backend, ids: Sequence[str]) -> None:
    identity.catch_up(backend.database)
    for start in range(0, len(ids), checks.MAX_ENTRIES):
        some = ids[start : start + checks.MAX_ENTRIES]
        backend.database.write(partial(_replace_with_tombstones, some, backend.now()))
    erasure.finish(backend)


def _replace_with_tombstones(ids: Sequence[str], now: float, sql: Sql) -> None:
    for id, number in articles.numbers_of(sql, ids).items():
        articles.rename(sql, number, tombstone_id(id))
        promotions.erase(sql, number)
    tombstones = list(map(tombstone_id, ids))
    articles.put(sql, [draft_of(Published(Article(id=id), b"", "")) for id in tombstones], now)
    numbers = list(articles.numbers_of(sql, tombstones).values())
    enrichments.delete(sql, numbers)
    articles.set_retracted(sql, numbers, True)
    metadata.put(sql, metadata.ARTICLES_DELETED, str(log.head(sql)).encode())
    erasure.owe_scrub(sql)
