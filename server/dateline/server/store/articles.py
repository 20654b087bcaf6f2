"""Articles. Each has an internal number, and as its version the log position of its last change."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from dateline.model.content.text import Bag
from dateline.server.store import labels, search
from dateline.server.store.database import Sql, run_among, take_numbers, upsert
from dateline.server.store.enrichments import Priority, Queued, enqueue
from dateline.server.store.log import Change, record_change
from dateline.v1.article_pb2 import Article


class Listing(NamedTuple):
    """What serving needs to know of an article, apart from its words."""

    number: int
    version: int
    retracted: int
    publish_time: float
    card: bytes  # the serialised Article as it was published, without its body
    # As in `enrichments.Enrichment`; None until it has been enriched.
    inferred: bytes | None = None
    story: int | None = None
    copy_group: int | None = None
    development: int | None = None
    position: int | None = None

    def served(self) -> bytes:
        """The card with what has been inferred. Serialised messages merge end to end."""
        if self.inferred is None:
            return self.card
        story = Article(story_id=story_id(self.story or 0)).SerializeToString()
        may_be_stale = self.version > (self.position or 0)
        inferred = _not_overruled(self.inferred, self.card) if may_be_stale else self.inferred
        return self.card + inferred + story


class Draft(NamedTuple):
    """A valid article, with all that is stored beside it."""

    article: Article
    bag: Bag
    tokens: str | None = None  # for the search index; with None, it waits to be indexed
    home: bytes = b""  # the serialised Area that its source covers, if it says
    provenance: str = ""


class Published(NamedTuple):
    """An article as it was last given, to be edited."""

    article: Article  # with no publish time, if it got the time of its arrival
    home: bytes
    provenance: str


class _ArticleRow(NamedTuple):
    number: int
    id: str
    version: int
    publish_time: float
    card: bytes
    dated_on_arrival: int
    home: bytes | None
    digest: bytes
    provenance: str


class _TextRow(NamedTuple):
    article: int
    title: str
    word_ids: bytes
    word_counts: bytes
    word_labels: str
    body: str


def _not_overruled(inferred: bytes, card: bytes) -> bytes:
    """Until an edit is enriched, what it states wins over what was inferred before."""
    found, stated = Article.FromString(inferred), Article.FromString(card)
    if stated.language.strip():
        found.ClearField("detected_language")
    centres = [(place.area.latitude, place.area.longitude) for place in found.places]
    if stated.HasField("place") and centres != [(stated.place.latitude, stated.place.longitude)]:
        found.ClearField("places")
    return found.SerializeToString()


def story_id(story: int) -> str:
    return f"{story:016x}"


def story_number(story_id: str) -> int | None:
    return int(story_id, 16) if re.fullmatch("[0-7][0-9a-f]{15}", story_id) else None


def put(sql: Sql, drafts: Sequence[Draft], now: float) -> int:
    """Add or update articles, and return how many changed. Of two with one id, the last."""
    latest = {draft.article.id: draft for draft in drafts}
    query = "SELECT id, number, publish_time, digest, provenance FROM articles WHERE id IN ({})"
    known = {row[0]: row[1:] for row in run_among(sql, query, latest)}
    unused = iter(take_numbers(sql, "articles", len(latest) - len(known)))
    changed = []
    for given, bag, _, home, provenance in latest.values():
        number, first_seen, old_digest, old_provenance = known.get(given.id) or (
            next(unused),
            now,
            None,
            "",
        )
        article = Article()
        article.CopyFrom(given)
        if not article.HasField("publish_time"):
            # The same on every republishing, and never later than now.
            micros = round(first_seen * 1e6)
            article.publish_time.FromMicroseconds(micros - (micros / 1e6 > first_seen))
        # The words count too: installing a language's extra changes them, and not the article.
        content = article.SerializeToString(deterministic=True) + bag.ids.tobytes() + home
        digest = hashlib.blake2b(content, digest_size=16).digest()
        if digest != old_digest:
            changed.append((number, article, bag, digest))
        elif provenance != old_provenance:
            sql.run("UPDATE articles SET provenance = ? WHERE number = ?", (provenance, number))
    if not changed:
        return 0
    numbers = [number for number, *_ in changed]
    versions = record_change(sql, Change.ARTICLE, articles=numbers)
    texts = [
        _TextRow(article=number, title=article.title, body=article.body, **_word_columns(bag))
        for number, article, bag, _ in changed
    ]
    rows = [
        _ArticleRow(
            number=number,
            id=article.id,
            version=version,
            publish_time=article.publish_time.ToMicroseconds() / 1e6,
            card=_card(article),
            dated_on_arrival=int(not latest[article.id].article.HasField("publish_time")),
            home=latest[article.id].home or None,
            digest=digest,
            provenance=latest[article.id].provenance,
        )
        for (number, article, _, digest), version in zip(changed, versions, strict=True)
    ]
    search.remove(sql, numbers)
    upsert(sql, "articles", "number", rows)
    labels.put(sql, {number: article for number, article, *_ in changed}, now)
    search.put(sql, {r.number: tokens for r in rows if (tokens := latest[r.id].tokens) is not None})
    upsert(sql, "article_texts", "article", texts)
    queued = [Queued(n, Priority.NEW, int(not a.language.strip())) for n, a, *_ in changed]
    enqueue(sql, queued)
    return len(changed)


def set_words(sql: Sql, bags: Mapping[int, Bag]) -> None:
    """Replace articles' words with those found in their detected language."""
    if bags:
        take_numbers(sql, "reworded", len(bags))
        for number, bag in bags.items():
            columns = _word_columns(bag)
            statement = f"UPDATE article_texts SET {' = ?, '.join(columns)} = ? WHERE article = ?"
            sql.run(statement, (*columns.values(), number))
        search.remove(sql, bags)
        renew(sql, [*bags])


def renew(sql: Sql, numbers: Sequence[int]) -> None:
    """Give articles a new version, so that every follower embeds them again."""
    versions = record_change(sql, Change.ARTICLE, articles=numbers) if numbers else ()
    for number, version in zip(numbers, versions, strict=True):
        sql.run("UPDATE articles SET version = ? WHERE number = ?", (version, number))


def _word_columns(bag: Bag) -> dict[str, Any]:
    return {
        "word_ids": bag.ids.tobytes(),
        "word_counts": bag.counts.tobytes(),
        "word_labels": " ".join(bag.labels),
    }


def _card(article: Article) -> bytes:
    """It takes the body out of the article."""
    article.ClearField("body")
    return article.SerializeToString()


def set_retracted(sql: Sql, numbers: Sequence[int], retracted: bool) -> None:
    run_among(
        sql, "UPDATE articles SET retracted = ? WHERE number IN ({})", numbers, int(retracted)
    )
    renew(sql, numbers)


def rename(sql: Sql, number: int, id: str) -> None:
    """Its card keeps the old id until the next `put`."""
    sql.run("UPDATE articles SET id = ? WHERE number = ?", (id, number))


def ids_after(sql: Sql, number: int, limit: int) -> dict[int, str]:
    query = "SELECT number, id FROM articles WHERE number > ? ORDER BY number LIMIT ?"
    return dict(sql.run(query, (number, limit)))


def under(sql: Sql, prefix: str, after: str, limit: int) -> dict[str, tuple[Article, str]]:
    """The cards and provenances of the next articles whose ids start with a prefix, by id."""
    query = "SELECT id, card, provenance FROM articles WHERE id > ? AND id < ? ORDER BY id LIMIT ?"
    found = sql.run(query, (max(prefix, after), prefix + "\U0010ffff", limit))
    return {id: (Article.FromString(card), provenance) for id, card, provenance in found}


def count_under(sql: Sql, prefix: str) -> int:
    query = "SELECT count(*) FROM articles WHERE id > ? AND id < ?"
    return int(sql.run(query, (prefix, prefix + "\U0010ffff"))[0][0])


def revisions(sql: Sql, ids: Iterable[str]) -> dict[str, object]:
    """For each id that is known, something that changes whenever `published` would."""
    query = "SELECT id, digest, provenance FROM articles WHERE id IN ({})"
    return {id: rest for id, *rest in run_among(sql, query, ids)}


def published(sql: Sql, ids: Iterable[str]) -> dict[str, Published]:
    query = (
        "SELECT card, body, dated_on_arrival, home, provenance "
        "FROM articles JOIN article_texts ON article = number WHERE id IN ({})"
    )
    found = {}
    for card, body, dated_on_arrival, home, provenance in run_among(sql, query, ids):
        article = Article.FromString(card)
        article.body = body
        if dated_on_arrival:
            article.ClearField("publish_time")
        found[article.id] = Published(article, home or b"", provenance)
    return found


def numbers_of(sql: Sql, ids: Iterable[str]) -> dict[str, int]:
    """The number of each id that is known."""
    storable = {id for id in ids if "\0" not in id}
    return dict(run_among(sql, "SELECT id, number FROM articles WHERE id IN ({})", storable))


def listings(sql: Sql, numbers: Iterable[int]) -> list[Listing]:
    joined = "articles LEFT JOIN enrichments ON article = number"
    query = f"SELECT {', '.join(Listing._fields)} FROM {joined} WHERE number IN ({{}})"
    return [Listing._make(row) for row in run_among(sql, query, numbers)]


def cards(sql: Sql, numbers: Iterable[int]) -> dict[int, Article]:
    """Articles as feeds have them, by number."""
    return {each.number: Article.FromString(each.served()) for each in listings(sql, numbers)}


def digests(sql: Sql, numbers: Iterable[int]) -> dict[int, bytes]:
    return dict(run_among(sql, "SELECT number, digest FROM articles WHERE number IN ({})", numbers))


def published_since(sql: Sql, time: float) -> list[int]:
    query = "SELECT number FROM articles WHERE publish_time >= ?"
    return sorted(number for (number,) in sql.run(query, (time,)))


def changed_after(sql: Sql, position: int) -> list[int]:
    query = "SELECT number FROM articles WHERE version > ? "
    query += "UNION SELECT article FROM enrichments WHERE position > ?"
    return sorted(number for (number,) in sql.run(query, (position, position)))


def newest(sql: Sql, limit: int) -> list[int]:
    query = "SELECT number FROM articles ORDER BY publish_time DESC, number DESC LIMIT ?"
    return [number for (number,) in sql.run(query, (limit,))]


def bags(sql: Sql, numbers: Sequence[int], labelled: bool = True) -> list[Bag]:
    """Each article's words, in the order asked for."""
    spelled = "word_labels" if labelled else "''"
    query = f"SELECT article, word_ids, word_counts, {spelled} FROM article_texts"
    found = {
        number: Bag(np.frombuffer(ids, np.uint32), np.frombuffer(counts, np.uint16), words.split())
        for number, ids, counts, words in run_among(
            sql, query + " WHERE article IN ({})", set(numbers)
        )
    }
    return [found[number] for number in numbers]


def whole(sql: Sql, numbers: Iterable[int]) -> list[tuple[Article, bool]]:
    """Articles as they were published, each with whether it is retracted, by number."""
    query = (
        "SELECT card, body, retracted FROM articles JOIN article_texts ON article = number "
        "WHERE number IN ({}) ORDER BY number"
    )
    found = []
    for card, body, retracted in run_among(sql, query, sorted(numbers)):
        article = Article.FromString(card)
        article.body = body
        found.append((article, bool(retracted)))
    return found
