"""Each article's vector from a sentence encoder, which is known by its id."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.server.store import articles
from dateline.server.store.database import Sql, run_among, upsert


class Encoding(NamedTuple):
    article: int
    encoder: str
    digest: bytes  # the article's, as it was encoded
    vector: bytes  # int8


def put(sql: Sql, encodings: Sequence[Encoding]) -> None:
    upsert(sql, "encodings", "article", encodings)
    articles.renew(sql, [each.article for each in encodings])


def load(sql: Sql, encoder: str, numbers: Iterable[int]) -> dict[int, Encoding]:
    query = f"SELECT {', '.join(Encoding._fields)} FROM encodings WHERE article IN ({{}})"
    found = map(Encoding._make, run_among(sql, query, numbers if encoder else ()))
    return {each.article: each for each in found if each.encoder == encoder}


def vectors(sql: Sql, encoder: str, numbers: Sequence[int], width: int) -> Array:
    """int8 [numbers, width], with zeros for an article that has none."""
    found = load(sql, encoder, numbers)
    joined = b"".join(found[n].vector if n in found else bytes(width) for n in numbers)
    return np.frombuffer(joined, np.int8).reshape(len(numbers), width)


def count(sql: Sql, encoder: str, limit: int) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM encodings WHERE encoder = ? LIMIT ?) AS found"
    return int(sql.run(query, (encoder, limit))[0][0])


def latest(sql: Sql, encoder: str, limit: int) -> Array:
    """int8: the vectors of the last articles to arrive."""
    query = "SELECT vector FROM encodings WHERE encoder = ? ORDER BY article DESC LIMIT ?"
    return np.array([np.frombuffer(data, np.int8) for (data,) in sql.run(query, (encoder, limit))])
