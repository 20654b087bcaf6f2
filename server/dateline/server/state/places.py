"""A reader's whole STPM model, as it is stored, and the places that it describes."""

from typing import NamedTuple

from dateline.model.compiled import Array
from dateline.model.papers import stpm
from dateline.server.state import localities
from dateline.server.store import models, reader_models
from dateline.server.store.database import Sql
from dateline.v1.reader_service_pb2 import Place, PlaceTopic

_LEAST_SHARE = 0.02


class PlaceModel(NamedTuple):
    stpm: stpm.Stpm
    fixes: Array  # [D, 3]: of the reads that it was fitted to
    labels: Array  # str [T]: each topic's top words, with spaces between

    def to_bytes(self) -> bytes:
        return models.pack(self.stpm._asdict() | {"fixes": self.fixes, "labels": self.labels})

    def places(self, sql: Sql) -> list[Place]:
        return [
            Place(
                latitude=place.latitude,
                longitude=place.longitude,
                spread_meters=place.spread,
                share=place.share,
                name=localities.name_at(sql, place.latitude, place.longitude),
                topics=[
                    PlaceTopic(share=share, words=str(self.labels[topic]).split())
                    for topic, share in place.topics
                    if share >= _LEAST_SHARE
                ],
            )
            for place in stpm.places(self.stpm, self.fixes)
        ]


def load(sql: Sql, reader: int) -> PlaceModel | None:
    if (data := reader_models.arrays(sql, reader)) is None:
        return None
    arrays = models.unpack(data)
    model = stpm.Stpm(**{name: arrays[name] for name in stpm.Stpm._fields})
    return PlaceModel(model, arrays["fixes"], arrays["labels"])
