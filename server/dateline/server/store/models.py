"""Learned models, as named sets of plain arrays. A new version replaces the old in one step."""

import fcntl
import hashlib
import io
import json
import os
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.server.errors import unavailable
from dateline.server.store.database import Database, Sql, upsert
from dateline.server.store.log import Change, record_change

# A large model is written a part at a time, so that events never wait long for their turn.
_PART_BYTES = 4 << 20


class Spec(NamedTuple):
    """A model's name, and the layout in which this version of Dateline stores it."""

    name: str
    layout: str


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


def current(sql: Sql) -> dict[str, Model]:
    found = map(Model._make, sql.run(f"SELECT {', '.join(Model._fields)} FROM models"))
    return {model.name: model for model in found}


def usable(models: Mapping[str, Model], spec: Spec) -> Model | None:
    """One of the `current` models, unless it is in another layout and must be rebuilt."""
    model = models.get(spec.name)
    return model if model and model.layout == spec.layout else None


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
        add(0, sql)
        upsert(sql, "models", "name", [model])
        record_change(sql, Change.MODELS)

    for part in range(1, -(-len(data) // _PART_BYTES)):
        database.write(partial(add, part))
    database.write(publish)
    query = "SELECT name, version, part FROM model_parts WHERE name = ? AND version != ?"
    # Part 0 goes first, and is read last: see _copy.
    for old in sorted(database.run(query, (name, model.version))):
        database.write(partial(_delete_part, old))


def _delete_part(key: tuple[str, str, int], sql: Sql) -> None:
    sql.run("DELETE FROM model_parts WHERE name = ? AND version = ? AND part = ?", key)


def load(sql: Sql, model: Model) -> dict[str, Array]:
    buffer = io.BytesIO()
    _copy(sql, model, buffer)
    return unpack(buffer.getvalue())


def mapped(sql: Sql, model: Model, cache: Path) -> dict[str, Array]:
    """Like `load`, but processes on one machine share the memory until one writes to it."""
    folder = cache / f"{model.name}-{model.version}"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        # Or one process could remove a version while another is mapping it.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryFile(dir=cache) as file:
                _copy(sql, model, file)
                for old in cache.glob(f"{model.name}-*"):
                    shutil.rmtree(old)
                _extract(file, cache / f"{model.name}-unfinished").rename(folder)
        return {path.stem: np.asarray(np.load(path, mmap_mode="c")) for path in folder.iterdir()}


def _extract(file: IO[bytes], folder: Path) -> Path:
    zipfile.ZipFile(file).extractall(folder)
    for path in folder.iterdir():
        with path.open("rb") as written:
            os.fsync(written)  # or a power cut could leave a torn model for the next start
    return folder


def _copy(sql: Sql, model: Model, file: IO[bytes]) -> None:
    where = "FROM model_parts WHERE name = ? AND version = ? AND part = ?"
    part = 0
    while found := sql.run(f"SELECT data {where}", (model.name, model.version, part)):
        file.write(found[0][0])
        part += 1
    if not sql.run(f"SELECT 1 {where}", (model.name, model.version, 0)):
        raise unavailable("MODEL_REPLACED", "A model was replaced while it was read. Try again.")
