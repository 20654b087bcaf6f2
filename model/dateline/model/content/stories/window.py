"""Which articles stay in memory."""

import heapq
from collections import deque


class Window:
    """Half its room is for the latest to arrive, and half for the latest published of the rest.

    So neither an import of an archive nor an absurd date can push today's news out.
    """

    def __init__(self, capacity: int) -> None:
        self._half = capacity // 2
        self._arrived: deque[tuple[float, int]] = deque()
        self._published: list[tuple[float, int]] = []

    def admit(self, number: int, time: float) -> int | None:
        """Take an article in, and return the one that must leave, if any."""
        self._arrived.append((time, number))
        if len(self._arrived) > self._half:
            heapq.heappush(self._published, self._arrived.popleft())
        return heapq.heappop(self._published)[1] if len(self._published) > self._half else None

    def close(self, time: float) -> list[int]:
        """Let out those published before a time. The latest to arrive stay until the next call."""
        leaving = []
        while self._published and self._published[0][0] < time:
            leaving.append(heapq.heappop(self._published)[1])
        while self._arrived:
            heapq.heappush(self._published, self._arrived.popleft())
        return leaving
