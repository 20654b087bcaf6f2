"""Keeping kernels' machine code on disk. Whatever goes wrong with that costs only a compilation.

numba's own cache raises on a damaged file, a full disk or a read-only install, and runs machine
code that it has not checked.
"""

import hashlib
import os
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

_SEAL_BYTES = hashlib.sha256().digest_size


def fall_back_to(folder: Path) -> None:
    """Keep kernels here, in child processes too, if numba can write to none of its own places."""
    try:
        caching.FunctionCache(fall_back_to)
    except RuntimeError:
        os.environ["NUMBA_CACHE_DIR"] = str(folder.absolute())
        numba.config.reload_config()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """It looks for a folder when the kernel is first called, and does without if there is none."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            return self._on_disk.load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            self._on_disk.save_overload(signature, compiled)

    @cached_property
    def _on_disk(self) -> Any:
        try:
            cache = caching.FunctionCache(self._function)
        except RuntimeError:
            return caching.NullCache()
        stem = Path(cache.cache_path, cache._impl.filename_base)
        cache._cache_file = _SealedFiles(stem, cache._impl.locator.get_source_stamp())
        return cache


class _SealedFiles:
    """One file for each signature of a kernel, which begins with the digest of the rest."""

    def __init__(self, stem: Path, source_stamp: object) -> None:
        self._stem = stem
        self._source_stamp = source_stamp

    def load(self, key: object) -> Any:
        sealed = self._path(key).read_bytes()
        seal, data = sealed[:_SEAL_BYTES], sealed[_SEAL_BYTES:]
        if seal != hashlib.sha256(data).digest():
            return None
        its_key, compiled = pickle.loads(data)
        return compiled if its_key == key else None

    def save(self, key: object, compiled: object) -> None:
        data, path = serialize.dumps((key, compiled)), self._path(key)
        draft = path.with_suffix(f".{secrets.token_hex(8)}")
        try:
            draft.write_bytes(hashlib.sha256(data).digest() + data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        meaning = repr((key, self._source_stamp, numba.__version__)).encode()
        return Path(f"{self._stem}.{hashlib.sha256(meaning).hexdigest()[:16]}.kernel")
