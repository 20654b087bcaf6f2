"""Correcting an article's places and story.

A correction outlasts edits, polls and retraining. A place that is published afterwards wins.
"""

import secrets
from collections.abc import Sequence

from dateline.model.ranking.articles import MOST_PLACES
from dateline.server.actions import articles, edits
from dateline.server.backend import Backend
from dateline.server.errors import failed_precondition, invalid
from dateline.server.store import articles as stored
from dateline.server.store import corrections, enrichments
from dateline.server.store.database import Sql
from dateline.server.store.enrichments import Enrichment, Priority, Queued
from dateline.v1.article_pb2 import Article
from dateline.v1.common_pb2 import Area, Locality


def set_places(backend: Backend, number: int, places: Sequence[Locality]) -> None:
    """The main one first. They replace a place that the publisher stated, too."""
    if len(places) > MOST_PLACES:
        message = f"An article has at most {MOST_PLACES} places. Remove one first."
        raise invalid("OUT_OF_RANGE", message)
    _enrichment(backend.database, number)
    card = stored.cards(backend.database, [number])[number]
    listed = Article(
        places=[Locality(name=each.name, area=each.area) for each in places],
        place=card.place if card.HasField("place") else _replaced_place(backend.database, number),
    )
    if card.HasField("place"):
        _state_place(backend, number, None)

    def correct(sql: Sql) -> None:
        found = _enrichment(sql, number)
        correction = corrections.of(sql, number)._replace(places=listed.SerializeToString())
        corrections.put(sql, correction)
        enrichments.put(sql, [found])

    backend.database.write(correct)


def undo_places(backend: Backend, number: int) -> None:
    """Go back to the place that the publisher had stated, or to those in the text."""
    if stated := _replaced_place(backend.database, number):
        _state_place(backend, number, stated)

    def undo(sql: Sql) -> None:
        _enrichment(sql, number)
        corrections.put(sql, corrections.of(sql, number)._replace(places=None))
        enrichments.enqueue(sql, [Queued(number, Priority.NEW, untagged=0)])

    backend.database.write(undo)


def move(backend: Backend, number: int, beside: int | None) -> None:
    """Put an article into another article's story or, with None, into a story of its own."""

    def correct(sql: Sql) -> None:
        found = _enrichment(sql, number)
        story = _enrichment(sql, beside).story if beside else 1 + secrets.randbits(62)
        corrections.put(sql, corrections.of(sql, number)._replace(story=story))
        enrichments.put(sql, [found])

    backend.database.write(correct)


def _replaced_place(sql: Sql, number: int) -> Area | None:
    kept = Article.FromString(corrections.of(sql, number).places or b"")
    return kept.place if kept.HasField("place") else None


def _state_place(backend: Backend, number: int, place: Area | None) -> None:
    id = stored.cards(backend.database, [number])[number].id
    articles.publish(backend, [Article(id=id, place=place)], edit=edits.by_mask(["place"]))


def _enrichment(sql: Sql, number: int) -> Enrichment:
    cards = stored.cards(sql, [number]).values()
    for found in enrichments.of(sql, [number]):
        if not any(articles.is_tombstone(card.id) for card in cards):
            return found
    message = "That article is deleted, or its places and story have yet to be found."
    raise failed_precondition("NOT_ENRICHED", message)
