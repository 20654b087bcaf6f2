"""Learned models, as named sets of plain arrays. A new version replaces the old in one step.

A model is an .npz file, which is a zip archive and so has a checksum for each array.
"""

import hashlib
import io
import json
import secrets
import zipfile
from collections.abc import Iterator, Mapping
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
import structlog

from dateline.model.compiled import Array
from dateline.server.errors import unavailable
from dateline.server.store.database import Database, Sql, upsert, write_if_possible
from dateline.server.store.log import Change, record_change

# A large model is written a part at a time, so that events never wait long for their turn.
_PART_BYTES = 4 << 20
# In place of a layout. Like any other that is not the current one, it has the model rebuilt.
DAMAGED = "damaged"

log = structlog.get_logger()


class Spec(NamedTuple):
    """A model's name, and the layout in which this version of Dateline stores it."""

    name: str
    layout: str
    earlier: tuple[str, ...] = ()  # the layouts of releases, from which it is migrated as it loads


class Model(NamedTuple):
    name: str
    version: str
    position: int  # of the last log entry that it knew of
    time: float  # when it was made
    layout: str


def layout(*meaning: object) -> str:
    """A digest of the names, sizes and constants that give some stored arrays their meaning."""
    return hashlib.blake2s(json.dumps(meaning).encode(), digest_size=8).hexdigest()


def pack(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(data)))


def is_whole(file: IO[bytes]) -> bool:
    """Whether what `pack` made still has all its arrays, as they were."""
    try:
        archive = zipfile.ZipFile(file)
        # A damaged directory can hide its later entries. The record that ends the file counts them.
        file.seek(-12, io.SEEK_END)
        count = int.from_bytes(file.read(2), "little")
        return count == len(archive.infolist()) and archive.testzip() is None
    except Exception:  # which one depends on where the damage is
        return False


def current(sql: Sql) -> dict[str, Model]:
    found = map(Model._make, sql.run(f"SELECT {', '.join(Model._fields)} FROM models"))
    return {model.name: model for model in found}


def usable(models: Mapping[str, Model], spec: Spec) -> Model | None:
    """One of the `current` models, unless it is in another layout and must be rebuilt."""
    model = models.get(spec.name)
    return model if model and model.layout in (spec.layout, *spec.earlier) else None


def save(
    database: Database, spec: Spec, arrays: Mapping[str, Any], position: int, time: float
) -> None:
    name = spec.name
    model = Model(name, secrets.token_hex(8), position, time, spec.layout)
    data = memoryview(pack(arrays))

    def add(part: int, sql: Sql) -> None:
        piece = bytes(data[part * _PART_BYTES : (part + 1) * _PART_BYTES])
        sql.run("INSERT INTO model_parts VALUES (?, ?, ?, ?)", (name, model.version, part, piece))

    def publish(sql: Sql) -> None:
        upsert(sql, "models", "name", [model])
        record_change(sql, Change.MODELS)

    query = "SELECT name, version, part FROM model_parts WHERE name = ? AND version != ?"

    def delete_all_but(kept: Model | None) -> None:
        for old in database.run(query, (name, kept.version if kept else "")):
            database.write(partial(_delete_part, old))

    delete_all_but(current(database).get(name))  # what failed attempts have left
    for part in range(-(-len(data) // _PART_BYTES)):
        database.write(partial(add, part))
    stored = hashlib.sha256()
    for piece in _parts(database, model):
        stored.update(piece)
    if stored.digest() != hashlib.sha256(data).digest():
        raise OSError(f"The {name} model reads back otherwise than it was written.")
    database.write(publish)
    delete_all_but(model)


def _delete_part(key: tuple[str, str, int], sql: Sql) -> None:
    sql.run("DELETE FROM model_parts WHERE name = ? AND version = ? AND part = ?", key)


def load(sql: Sql, model: Model) -> dict[str, Array] | None:
    """None if it is damaged."""
    buffer = io.BytesIO()
    return unpack(buffer.getvalue()) if fetch(sql, model, buffer) else None


def fetch(sql: Sql, model: Model, file: IO[bytes]) -> bool:
    """Copy a model to a file, and say whether it is whole. If not, the learner is told."""
    file.writelines(_parts(sql, model))
    file.flush()
    if is_whole(file):
        return True
    key, where = (model.name, model.version), "WHERE name = ? AND version = ?"
    if not sql.run(f"SELECT 1 FROM models {where}", key):
        raise unavailable("MODEL_REPLACED", "A model was replaced while it was read. Try again.")

    def condemn(sql: Sql) -> None:
        sql.run(f"UPDATE models SET layout = ? {where}", (DAMAGED, *key))
        record_change(sql, Change.MODELS)

    log.error("model_damaged", model=model.name)
    write_if_possible(sql, condemn)
    return False


def _parts(sql: Sql, model: Model) -> Iterator[bytes]:
    query = "SELECT data FROM model_parts WHERE name = ? AND version = ? AND part = ?"
    part = 0
    while found := sql.run(query, (model.name, model.version, part)):
        yield found[0][0]
        part += 1
