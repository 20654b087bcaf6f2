"""A few bytes of memory that all the processes on one SQLite database share."""

import mmap
import os
from pathlib import Path

_LAST, _NEXT, _TIMELINE = (slice(start, start + 8) for start in (0, 8, 16))


class Pulse:
    """Each commit leaves a random mark in the database, and here. So a restore makes them differ.

    Whoever finds that begins a new timeline, which tells the processes that were on the old one.
    Only the holder of the turn to write changes anything.
    """

    def __init__(self, path: Path) -> None:
        with path.open("a+b") as file:
            file.write(bytes(max(_TIMELINE.stop - file.tell(), 0)))
            file.flush()
            self._shared = mmap.mmap(file.fileno(), _TIMELINE.stop)

    def timeline(self) -> bytes:
        return self._shared[_TIMELINE]

    def last(self) -> bytes:
        return self._shared[_LAST]

    def expects(self, mark: bytes) -> bool:
        return mark in (self._shared[_NEXT], self._shared[_LAST])

    def announce(self) -> bytes:
        """The mark for a commit, whose process may die before it can call `settle`."""
        self._shared[_NEXT] = mark = os.urandom(8)
        return mark

    def settle(self, mark: bytes) -> None:
        """Take note of the mark that the database has."""
        if not self.expects(mark):
            self._shared[_TIMELINE] = os.urandom(8)
        self._shared[_LAST] = self._shared[_NEXT] = mark
