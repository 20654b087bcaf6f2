"""A copy of the live statistics that runs behind, for reads that arrive after later events.

Most do: an app sends a read once the reader has left it. The statistics then hold its future.
"""

import heapq
from collections.abc import Iterator

import numpy as np

from dateline.model.compiled import Array
from dateline.model.decay import MINUTE
from dateline.model.stats import counters, live
from dateline.server.learning.examples import Choice
from dateline.server.state import State
from dateline.server.store import log

DELAY_SECONDS = 30 * MINUTE
_ENTRIES_AT_A_TIME = 5000


class DelayedStats:
    def __init__(self, stats: live.Stats, position: int) -> None:
        """It starts from statistics that have counted the log up to a position."""
        self.stats = live.from_arrays(live.to_arrays(stats))
        self._position = position
        self._waiting: list[Choice] = []  # a heap

    @property
    def time(self) -> float:
        return counters.totals(self.stats.counts).time

    def stop_at(self, choice: Choice) -> None:
        heapq.heappush(self._waiting, choice)

    def follow(self, state: State, hurry: bool = False) -> Iterator[Choice]:
        """Count what is old enough or, in a hurry, as far as the last choice that waits.

        Each choice is yielded before anything later counts.
        """
        now = state.now()
        until = max([now - DELAY_SECONDS, *(choice.time for choice in self._waiting if hurry)])
        while self._position < state.position:
            entries = log.after(state.database, self._position, _ENTRIES_AT_A_TIME)
            if not len(entries := entries[entries["position"] <= state.position]):
                return
            # What a wrong clock has stamped in the future must not hold up the rest.
            reached = np.maximum.accumulate(np.where(entries["time"] > now, 0, entries["time"]))
            done, end = 0, reached.searchsorted(until)
            while self._waiting and self._waiting[0].time <= until:
                if (stop := int(reached.searchsorted(self._waiting[0].time))) == len(entries):
                    break
                self._count(state, entries[done:stop])
                done = stop
                yield heapq.heappop(self._waiting)
            self._count(state, entries[done:end])
            if end < len(entries):
                return

    def _count(self, state: State, entries: Array) -> None:
        if len(entries):
            state.record(self.stats, entries)
            self._position = int(entries["position"][-1])
