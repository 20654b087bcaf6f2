"""The data folder, and the locks that processes on one machine take in it."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dateline.server.errors import failed_precondition

_SHORTEST_NAP = 0.0002
_LONGEST_NAP = 0.01
_RESERVE_BYTES = 256 << 10


def prepare(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "locks").mkdir(mode=0o700, exist_ok=True)
        (folder / "locks" / "migrate").touch(mode=0o600)
    except OSError as error:
        message = f"Cannot use {folder} as the data folder: {error.strerror}. Change --data."
        raise failed_precondition("BAD_DATA_FOLDER", message) from None


@contextmanager
def reserve_freed(folder: Path) -> Iterator[None]:
    """Give the block some room on a full disk, and then set aside again what is left of it."""
    reserve = folder / "reserve"
    with suppress(OSError):
        os.truncate(reserve, 0)
    try:
        yield
    finally:
        with suppress(OSError), reserve.open("ab", buffering=0) as file:
            # Zeros would take no room on a disk that compresses.
            file.write(os.urandom(max(_RESERVE_BYTES - file.tell(), 0)))


@contextmanager
def lock(folder: Path, name: str, seconds: float = 0) -> Iterator[bool]:
    """Yields whether the lock was had in time. The kernel frees it when its process dies."""
    file = os.open(f"{folder}/locks/{name}", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        began = time.monotonic()
        while not (held := _try_lock(file)) and (waited := time.monotonic() - began) < seconds:
            time.sleep(min(_SHORTEST_NAP + waited / 20, _LONGEST_NAP))
        yield held
    finally:
        os.close(file)


def _try_lock(file: int) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def hold_folder(folder: Path) -> Iterator[None]:
    """Be the only server on this folder."""
    prepare(folder)
    with lock(folder, "server") as held:
        if not held:
            message = f"The data folder {folder} is in use by a Dateline server. Stop that first."
            raise failed_precondition("DATA_FOLDER_BUSY", message)
        yield
