"""What is inferred of each article, apart from what its publisher said, and the queue for that."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from dateline.model.content.text import MAX_CHARACTERS
from dateline.server.store import corrections
from dateline.server.store.database import Sql, run_among, upsert
from dateline.server.store.log import Change, record_change
from dateline.v1.article_pb2 import Article

_MOST_MERGES = 16  # that one story's id is followed through


class Priority(IntEnum):
    """Of an article in the queue. Within one, the first to arrive goes first."""

    NEW = 0  # published or edited
    LIVE = 1  # to be done again, and recent enough for feeds
    ARCHIVE = 2


class Queued(NamedTuple):
    article: int
    priority: int
    untagged: int  # 1 if its words will change once its language is known


class Enrichment(NamedTuple):
    article: int
    digest: bytes  # the article's, as it was enriched
    outlet: int
    inferred: bytes  # a serialised Article, with `places` and `detected_language` alone
    story: int
    copy_group: int
    development: int
    position: int = 0  # in the log, of its last change


class Stored(NamedTuple):
    """An article as the enricher needs it."""

    number: int
    digest: bytes
    card: bytes
    home: bytes  # the serialised Area that its source covers, or nothing
    body: str  # as much as counts
    enrichment: Enrichment | None


class OutletRow(NamedTuple):
    outlet: int
    names: bytes
    languages: str
    home: str
    articles: int
    articles_at_home: int


def enqueue(sql: Sql, queued: Sequence[Queued]) -> None:
    upsert(sql, "enrichment_queue", "article", queued)


def redo(sql: Sql, numbers: range, live_since: float, unless_encoded_by: str = "") -> None:
    """Queue the articles among some numbers, unless they are queued."""
    priority = f"CASE WHEN publish_time >= ? THEN {Priority.LIVE} ELSE {Priority.ARCHIVE} END"
    chosen = (
        f"SELECT number, {priority}, 0 FROM articles WHERE number >= ? AND number < ? "
        "AND NOT EXISTS (SELECT 1 FROM encodings WHERE article = number AND encoder = ? "
        "AND encodings.digest = articles.digest)"
    )
    _add_to_queue(sql, chosen, live_since, numbers.start, numbers.stop, unless_encoded_by)


def redo_outlet(sql: Sql, outlet: int, limit: int) -> None:
    """Queue an outlet's last articles."""
    last = "SELECT article FROM enrichments WHERE outlet = ? ORDER BY article DESC LIMIT ?"
    chosen = f"SELECT article, {Priority.LIVE}, 0 FROM ({last}) AS latest WHERE true"
    _add_to_queue(sql, chosen, outlet, limit)


def _add_to_queue(sql: Sql, chosen: str, *parameters: object) -> None:
    into = f"INSERT INTO enrichment_queue ({', '.join(Queued._fields)})"
    sql.run(f"{into} {chosen} ON CONFLICT DO NOTHING", parameters)


def queued(sql: Sql, limit: int, through: int) -> list[int]:
    """The next articles in the queue, among the numbers up to `through`."""
    query = "SELECT article FROM enrichment_queue WHERE article + 0 <= ? ORDER BY priority, article"
    return [number for (number,) in sql.run(f"{query} LIMIT ?", (through, limit))]


def awaits_languages(sql: Sql) -> bool:
    return bool(sql.run("SELECT 1 FROM enrichment_queue WHERE untagged = 1 LIMIT 1"))


def has_backlog(sql: Sql) -> bool:
    """Whether more than a batch or two of recent articles wait."""
    query = f"SELECT 1 FROM enrichment_queue WHERE priority <= {Priority.LIVE} LIMIT 1 OFFSET 400"
    return bool(sql.run(query))


def dequeue(sql: Sql, numbers: Iterable[int]) -> None:
    run_among(sql, "DELETE FROM enrichment_queue WHERE article IN ({})", numbers)


def of(sql: Sql, numbers: Iterable[int]) -> list[Enrichment]:
    query = f"SELECT {', '.join(Enrichment._fields)} FROM enrichments WHERE article IN ({{}})"
    return list(map(Enrichment._make, run_among(sql, query, numbers)))


def in_story(sql: Sql, story: int, limit: int) -> list[int]:
    """The last articles to arrive, last first."""
    query = "SELECT article FROM enrichments WHERE story = ? ORDER BY article DESC LIMIT ?"
    return [number for (number,) in sql.run(query, (story, limit))]


def load(sql: Sql, numbers: Sequence[int]) -> list[Stored]:
    known = {each.article: each for each in of(sql, numbers)}
    query = (
        f"SELECT number, digest, card, home, substr(body, 1, {MAX_CHARACTERS}) "
        "FROM articles JOIN article_texts ON article = number WHERE number IN ({})"
    )
    return [
        Stored(number, digest, card, home or b"", body, known.get(number))
        for number, digest, card, home, body in sorted(run_among(sql, query, numbers))
    ]


def recent(sql: Sql, since: float, limit: int) -> list[int]:
    """The last articles published from a time on that are enriched as they stand, oldest first."""
    query = (
        "SELECT number FROM articles JOIN enrichments ON article = number "
        "WHERE publish_time >= ? AND articles.digest = enrichments.digest "
        "ORDER BY publish_time DESC, number DESC LIMIT ?"
    )
    return [number for (number,) in reversed(sql.run(query, (since, limit)))]


def put(sql: Sql, enrichments: Sequence[Enrichment]) -> None:
    if enrichments:
        numbers = [each.article for each in enrichments]
        positions = record_change(sql, Change.ARTICLE, articles=numbers)
        corrected = corrections.load(sql, numbers)
        rows = [
            _corrected(each, corrected.get(each.article))._replace(position=at)
            for each, at in zip(enrichments, positions, strict=True)
        ]
        upsert(sql, "enrichments", "article", rows)


def _corrected(found: Enrichment, correction: corrections.Correction | None) -> Enrichment:
    if correction and correction.places is not None:
        inferred = Article.FromString(found.inferred)
        inferred.ClearField("places")
        inferred.places.extend(Article.FromString(correction.places).places)
        found = found._replace(inferred=inferred.SerializeToString())
    if correction and correction.story:
        # What it copied or developed was in the wrong story.
        found = found._replace(story=correction.story, copy_group=-found.article, development=0)
    return found


def merge_stories(sql: Sql, stories: Mapping[int, int]) -> None:
    """Move articles, by number, to the stories that have absorbed theirs."""
    placed = {each.article for each in corrections.load(sql, stories).values() if each.story}
    moved = [each for each in of(sql, {*stories} - placed) if each.story != stories[each.article]]
    following = set()
    for old, new in {each.story: stories[each.article] for each in moved}.items():
        sql.run("DELETE FROM story_merges WHERE absorbed = ?", (old,))
        sql.run("INSERT INTO story_merges VALUES (?, ?)", (old, new))
        following.update(corrections.follow_merge(sql, old, new))
    put(sql, [*(each._replace(story=stories[each.article]) for each in moved), *of(sql, following)])


def merged_into(sql: Sql, stories: Iterable[int]) -> dict[int, list[int]]:
    """For each story: itself, the one that absorbed it, the one that absorbed that, and so on."""
    chains = {story: [story] for story in stories}
    growing, query = [*chains.values()], "SELECT * FROM story_merges WHERE absorbed IN ({})"
    for _ in range(_MOST_MERGES):
        absorbers: dict[int, int] = dict(run_among(sql, query, {chain[-1] for chain in growing}))
        for chain in (growing := [chain for chain in growing if chain[-1] in absorbers]):
            chain.append(absorbers[chain[-1]])
    return chains


def delete(sql: Sql, numbers: Sequence[int]) -> None:
    """Forget all that was inferred of some articles."""
    for table in ("enrichments", "encodings", "corrections"):
        run_among(sql, f"DELETE FROM {table} WHERE article IN ({{}})", numbers)


def outlets(sql: Sql, ids: Iterable[int]) -> list[OutletRow]:
    query = f"SELECT {', '.join(OutletRow._fields)} FROM outlets WHERE outlet IN ({{}})"
    return list(map(OutletRow._make, run_among(sql, query, ids)))


def put_outlets(sql: Sql, rows: Sequence[OutletRow]) -> None:
    upsert(sql, "outlets", "outlet", rows)


def expire_homes(sql: Sql) -> None:
    """Make every outlet's home due to be estimated again."""
    sql.run("UPDATE outlets SET articles_at_home = 0")
