"""Copies of models as files, which the processes on one machine share in memory."""

import fcntl
import json
import shutil
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import structlog

from dateline.model.compiled import Array
from dateline.server.store import models
from dateline.server.store.database import Sql
from dateline.server.store.models import Model

_CHECKSUMS = "checksums.json"

log = structlog.get_logger()


class ModelCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mapped: dict[Path, int] = {}  # the files last mapped, and when each was written

    def load(self, sql: Sql, model: Model) -> dict[str, Array] | None:
        """Like `models.load`, but the memory is shared until a process writes to it."""
        self._mapped = {}
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (self._folder / "lock").open("w") as lock:
                # Or one process could remove a version while another is mapping it.
                fcntl.flock(lock, fcntl.LOCK_EX)
                copy = self._folder / f"{model.name}-{model.version}"
                if not (_is_whole(copy) or self._extract(sql, model, copy)):
                    return None
                self._mapped = {path: path.stat().st_mtime_ns for path in copy.glob("*.npy")}
                return {p.stem: np.asarray(np.load(p, mmap_mode="c")) for p in self._mapped}
        except OSError as error:
            log.warning("cannot cache a model", model=model.name, problem=error.strerror)
            return models.load(sql, model)

    def was_overwritten(self) -> bool:
        """Says once that a mapped file has been written to, which changes its array too."""
        with suppress(OSError):  # Removing it does not.
            if any(path.stat().st_mtime_ns != time for path, time in self._mapped.items()):
                self._mapped = {}
                return True
        return False

    def _extract(self, sql: Sql, model: Model, copy: Path) -> bool:
        for old in self._folder.glob(f"{model.name}-*"):
            shutil.rmtree(old)
        with tempfile.TemporaryFile(dir=self._folder) as file:
            if not models.fetch(sql, model, file):
                return False
            archive = zipfile.ZipFile(file)
            try:
                archive.extractall(copy)
                checksums = {member.filename: member.CRC for member in archive.infolist()}
                (copy / _CHECKSUMS).write_text(json.dumps(checksums))
            except OSError:
                shutil.rmtree(copy, ignore_errors=True)  # The database needs the room more.
                raise
        return True


def _is_whole(copy: Path) -> bool:
    with suppress(OSError, ValueError):
        found = {path.name: _crc(path) for path in copy.glob("*.npy")}
        return bool(found == json.loads((copy / _CHECKSUMS).read_bytes()))
    return False


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc
