"""Editors' corrections to what was inferred of an article. `enrichments.put` applies them."""

from collections.abc import Iterable
from typing import NamedTuple

from dateline.server.store.database import Sql, run_among, upsert
from dateline.v1.article_pb2 import Article


class Correction(NamedTuple):
    article: int
    # A serialised Article, with `places` and any stated `place` that they replaced.
    places: bytes | None = None
    story: int | None = None


def put(sql: Sql, correction: Correction) -> None:
    upsert(sql, "corrections", "article", [correction])


def of(sql: Sql, article: int) -> Correction:
    return load(sql, [article]).get(article) or Correction(article)


def load(sql: Sql, articles: Iterable[int]) -> dict[int, Correction]:
    """A place that the publisher has stated since wins over corrected places."""
    query = (
        "SELECT article, places, story, card FROM corrections JOIN articles ON number = article "
        "WHERE article IN ({})"
    )
    return {
        article: Correction(
            article, None if Article.FromString(card).HasField("place") else places, story
        )
        for article, places, story, card in run_among(sql, query, articles)
    }


def follow_merge(sql: Sql, absorbed: int, story: int) -> list[int]:
    """Returns the articles that editors had put into the absorbed story."""
    statement = "UPDATE corrections SET story = ? WHERE story = ? RETURNING article"
    return [article for (article,) in sql.run(statement, (story, absorbed))]
