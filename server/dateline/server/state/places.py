"""A reader's whole STPM model, as it is stored, and the places that it describes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content.text import Corpus, corpus
from dateline.model.papers import stpm
from dateline.model.ranking.history import StpmSummary
from dateline.server.state import localities
from dateline.server.state.spellings import public_bags
from dateline.server.store import articles, models, reader_models
from dateline.server.store.database import Sql
from dateline.v1.reader_service_pb2 import Place, PlaceTopic

_LEAST_SHARE = 0.02
_WORDS, _SPARE_WORDS = 8, 4  # of a topic
_WITNESSES = 3  # of a word


class PlaceModel(NamedTuple):
    stpm: stpm.Stpm
    fixes: Array  # [D, 3]: of the reads that it was fitted to
    # int64 [n, 2]: each top word's id, with each of the reads that use it most. The model holds no
    # text, which would outlive a retraction.
    witnesses: Array

    def to_bytes(self) -> bytes:
        own = {"fixes": self.fixes, "witnesses": self.witnesses}
        return models.pack(self.stpm._asdict() | own)

    def words(self, sql: Sql) -> list[list[str]]:
        """Each topic's top words, as far as most of their witnesses still show them to anyone."""
        numbers = np.unique(self.witnesses[:, 1]).tolist()
        labels = {
            number: dict(zip(bag.ids.tolist(), bag.labels, strict=True))
            for number, bag in zip(numbers, public_bags(sql, numbers), strict=True)
        }
        said = defaultdict(list)
        for id, number in self.witnesses.tolist():
            said[id].append(labels[number].get(id, ""))
        shown = {id: max(own, key=bool) for id, own in said.items() if 2 * own.count("") < len(own)}
        return [
            [shown[id] for id in ids.tolist() if id in shown][:_WORDS]
            for ids in stpm.top_words(self.stpm, _WORDS + _SPARE_WORDS)
        ]

    def places(self, sql: Sql) -> list[Place]:
        words = self.words(sql)
        return [
            Place(
                latitude=place.latitude,
                longitude=place.longitude,
                spread_meters=place.spread,
                share=place.share,
                name=localities.name_at(sql, place.latitude, place.longitude),
                topics=[PlaceTopic(share=share, words=words[z]) for z, share in place.topics],
            )
            for place in found(self)
        ]


def found(model: PlaceModel) -> list[stpm.Place]:
    """The places, each with those of its topics that are worth showing."""
    places = stpm.places(model.stpm, model.fixes)
    return [place._replace(topics=worth_showing(place.topics)) for place in places]


def worth_showing(topics: Iterable[tuple[int, float]]) -> list[tuple[int, float]]:
    """Of some topics with their shares, all but the slightest. The largest comes first."""
    return sorted((each for each in topics if each[1] >= _LEAST_SHARE), key=lambda each: -each[1])


def load(sql: Sql, reader: int) -> PlaceModel | None:
    if (data := reader_models.arrays(sql, reader)) is None:
        return None
    arrays = models.unpack(data)
    model = stpm.Stpm(**{name: arrays[name] for name in stpm.Stpm._fields})
    if "witnesses" in arrays:
        return PlaceModel(model, arrays["fixes"], arrays["witnesses"])
    fitted = reader_models.summaries(sql, [reader]).get(reader)  # Format 1 held the words instead.
    reads = StpmSummary.from_bytes(fitted.summary).articles.astype(int).tolist() if fitted else []
    return of_reads(
        model, arrays["fixes"], reads, corpus(articles.bags(sql, reads, labelled=False))
    )


def of_reads(model: stpm.Stpm, fixes: Array, reads: Sequence[int], words: Corpus) -> PlaceModel:
    """`reads` are the articles that it was fitted to, newest first, and `words` are theirs."""
    wanted = np.concatenate(stpm.top_words(model, _WORDS + _SPARE_WORDS))
    uses = np.flatnonzero(np.isin(words.ids, wanted))
    uses = uses[np.lexsort([uses, words.counts[uses], words.ids[uses]])[::-1]]
    ids = words.ids[uses]
    is_among_most = np.append(np.ones(_WITNESSES, bool), ids[_WITNESSES:] != ids[:-_WITNESSES])
    uses = uses[is_among_most[: len(uses)]]
    numbers = np.array(reads, np.int64)[words.offsets.searchsorted(uses, "right") - 1]
    return PlaceModel(model, fixes, np.column_stack([words.ids[uses], numbers]))
