"""Drawing reads from the log, and storing an example of each that holds nothing of its future."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import Kind, Reach
from dateline.model.ranking import training
from dateline.model.stats import counters, live
from dateline.server.errors import ApiError
from dateline.server.learning.delay import DelayedStats
from dateline.server.learning.examples import Choice, examples_of, shown_time
from dateline.server.state import State
from dateline.server.state.specs import EXAMPLE
from dateline.server.store import examples, log
from dateline.server.store.database import Sql

# Every read is drawn at first, then fewer and fewer, down to this many a day.
_READS_A_DAY = 600
_PAGES_A_READ = 4  # So many times as many are drawn for their pages, which cost less and say more.
_AT_ONCE_SECONDS = 2.0  # events that are this close count as simultaneous
_A_COMMIT = 200


class SamplerJob:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._after = examples.last_position(sql)
        self._unsaved: list[examples.ExampleRow] = []
        self._delayed: DelayedStats | None = None  # until a read is late
        self._blank = live.empty()

    def sample(self, entries: Array, totals: counters.Totals) -> Iterator[tuple[int, Choice]]:
        """The reads to learn from, each with its index."""
        positions = entries["position"]
        share = max(examples.MOST / (totals.reads + 1), _READS_A_DAY / (totals.reads_a_day + 1))
        lots = positions * (math.sqrt(5) - 1) / 2 % 1 / share
        # After a large import, the examples of its first third would only be pushed out again.
        after = max(self._after, log.head(self._sql) / 3 if len(entries) > 1000 else 0)
        is_shared_read = (entries["kind"] == Kind.READ) & (entries["reach"] >= Reach.SHARED)
        for i in np.flatnonzero(is_shared_read & (lots < _PAGES_A_READ) & (positions > after)):
            time, position = entries[i][["time", "position"]].item()
            if (shown := shown_time(self._sql, entries[i])) or lots[i] < 1:
                yield int(i), Choice(shown or time, position, entries[i].copy(), lots[i] < 1)

    def observe(self, state: State, entries: Array) -> Iterator[int]:
        """As `follower.Observer`: stop before each sampled read."""
        # This must not fail: the entries before a read have been counted already.
        with suppress(ApiError):
            for index, choice in self.sample(entries, counters.totals(state.stats.counts)):
                if _is_new(state, choice):
                    yield index
                    self._meet(state, choice)

    def run(self, state: State, hurry: bool = False) -> bool:
        """With `hurry`, no read is left waiting: the taste space is about to learn from it."""
        if self._delayed:
            for choice in self._delayed.follow(state, hurry):
                if _is_new(state, choice):
                    self._add(state, self._delayed.stats, choice)
        while some := self._unsaved[:_A_COMMIT]:
            state.database.write(partial(examples.add, examples=some))
            del self._unsaved[:_A_COMMIT]
        return False  # No model has changed.

    def _meet(self, state: State, choice: Choice) -> None:
        latest = counters.totals(state.stats.counts).time
        if latest <= choice.time + _AT_ONCE_SECONDS:
            self._add(state, state.stats, choice)
            return
        if not self._delayed or self._delayed.time > latest:  # as a wrong clock leaves it
            self._delayed = DelayedStats(state.stats, choice.position - 1)
        if self._delayed.time <= choice.time:
            self._delayed.stop_at(choice)
        else:  # Nothing tells how the counts stood. It still teaches the other signals.
            self._add(state, self._blank, choice)

    def _add(self, state: State, stats: live.Stats, choice: Choice) -> None:
        for example in examples_of(state, stats, choice):
            data = training.to_bytes(example)
            self._unsaved.append(examples.ExampleRow(choice.position, EXAMPLE, data))
        del self._unsaved[: -examples.MOST]


def _is_new(state: State, choice: Choice) -> bool:
    """Whether its article can be live, and the taste space has not been learned from it."""
    is_recent = choice.time >= state.now() - state.max_age
    return is_recent and choice.position > state.catalog.learned_through
