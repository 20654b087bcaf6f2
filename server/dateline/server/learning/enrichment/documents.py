"""An article on its way through enrichment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dateline.model.content.places.geoparser import Geoparser
from dateline.model.content.stories import articles as clustered
from dateline.model.content.text import Bag
from dateline.model.geo import LOCAL_METERS
from dateline.model.ranking.attributes import OUTLET, outlet_of, primary_language, value_id
from dateline.server.store import articles, encodings, enrichments
from dateline.server.store.database import Sql
from dateline.server.store.encodings import Encoding
from dateline.server.store.enrichments import Enrichment, Stored
from dateline.v1.article_pb2 import Article


@dataclass
class Document:
    stored: Stored
    article: Article  # as published, with the start of its body
    inferred: Article  # as last stored, until a step replaces a field
    bag: Bag
    encoding: Encoding | None
    is_reworded: bool = False  # whether `bag` is no longer the stored one

    @property
    def number(self) -> int:
        return self.stored.number

    @property
    def is_new(self) -> bool:
        return self.stored.enrichment is None

    @property
    def is_edited(self) -> bool:
        return (old := self.stored.enrichment) is not None and old.digest != self.stored.digest

    @property
    def time(self) -> float:
        return self.article.publish_time.ToMicroseconds() / 1e6

    @property
    def outlet(self) -> int:
        return value_id(OUTLET, outlet_of(self.article))

    @property
    def text(self) -> str:
        return self.article.body or self.article.summary

    @property
    def language(self) -> str:
        return primary_language(self.article.language) or self.inferred.detected_language

    def for_clustering(self, geoparser: Geoparser) -> clustered.Article:
        areas = [place.area for place in self.inferred.places]
        return clustered.Article(
            number=self.number,
            time=self.time,
            outlet=outlet_of(self.article),
            title=self.article.title,
            body=self.text,
            bag=self.bag,
            language=self.language,
            places=[clustered.Place(a.latitude, a.longitude, a.radius_meters) for a in areas],
            is_place_stated=self.article.HasField("place"),
            towns=self._towns(geoparser),
            url=self.article.url,
            encoding=np.frombuffer(self.encoding.vector, np.int8) if self.encoding else None,
        )

    def _towns(self, geoparser: Geoparser) -> list[str]:
        """The gazetteer's names for its towns, and those that its headline uses for them."""
        names = {p.name for p in self.inferred.places if p.area.radius_meters <= LOCAL_METERS}
        if not names:
            return []
        gazetteer = geoparser.gazetteer
        return sorted(names) + [
            mention.key
            for mention in geoparser.mentions(self.article.title, "", self.language).names
            if not names.isdisjoint(map(gazetteer.label, gazetteer.named(mention.key)[0].tolist()))
        ]

    def enrichment(self, assignment: clustered.Assignment) -> Enrichment:
        return Enrichment(
            article=self.number,
            digest=self.stored.digest,
            outlet=self.outlet,
            inferred=self.inferred.SerializeToString(),
            story=assignment.story,
            copy_group=assignment.copy_group,
            development=int(assignment.development),
        )


def load(sql: Sql, numbers: Sequence[int], encoder: str) -> list[Document]:
    encoded = encodings.load(sql, encoder, numbers)
    found, documents = enrichments.load(sql, numbers), []
    for stored, bag in zip(found, articles.bags(sql, [each.number for each in found]), strict=True):
        article = Article.FromString(stored.card)
        article.body = stored.body
        inferred = Article.FromString(stored.enrichment.inferred if stored.enrichment else b"")
        documents.append(Document(stored, article, inferred, bag, encoded.get(stored.number)))
    return documents


def assignment_of(stored: Enrichment) -> clustered.Assignment:
    return clustered.Assignment(stored.story, stored.copy_group, bool(stored.development))
