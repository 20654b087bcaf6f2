"""One reader in memory: their row, and what follows from their events."""

import math
import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dateline.model import events, history
from dateline.model.compiled import Array
from dateline.model.history import NO_OUTLINE, Outline
from dateline.model.papers import clusters
from dateline.server.store import articles, log, reader_models
from dateline.server.store.database import Row, Sql
from dateline.server.store.readers import ReaderRow
from dateline.v1 import reader_service_pb2 as pb

SEEN_SECONDS = 7 * 86400.0  # a showing is forgotten after this long
_MOST_WAITING = 1000


def as_entries(rows: Sequence[Row | Array]) -> Array:
    return np.array(rows, np.float64).reshape(-1, events.COLUMNS)


class Past:
    """What follows from a set of events. It never changes: a new event makes a new Past."""

    def __init__(self, sql: Sql, reader: "Reader", entries: Array, outline: Outline) -> None:
        self.entries = entries
        self.outline = outline
        self.items = history.items(entries)
        shown = entries[entries[:, events.KIND] == events.SEEN, events.TIME]
        self.good_until = shown.min(initial=math.inf) + SEEN_SECONDS
        self.history, self.hidden = history.history(self.items, outline)
        self.scores = self._scores(sql, reader) if reader.profile.preferences else {}
        self.held_by = -1  # the generation of the catalog that has rows for this history
        self.cluster = (-1, -1)  # the generation of some clusters, and the reader's among them

    def _scores(self, sql: Sql, reader: "Reader") -> dict[str, int]:
        """The reader's category scores, moved by their votes (Sood and Kaur's step V)."""
        given = dict(reader.profile.preferences)
        votes = self.items[self.items["vote"] != 0]
        if (since := reader.row.scored_time) is not None:
            is_later = votes["vote_position"] > reader.row.scored_position
            votes = votes[is_later & (votes["vote_time"] >= since)]
        if not len(votes):
            return given
        # Showings are forgotten, so they must not decide where a visit ends.
        times = np.sort(self.entries[self.entries[:, events.KIND] != events.SEEN, events.TIME])
        visits = clusters.visits(times)[np.searchsorted(times, votes["vote_time"])]
        index = {name: k for k, name in enumerate(given)}
        category = articles.categories(sql, votes["article"].tolist())
        categories = np.array([index.get(category[n], -1) for n in votes["article"].tolist()])
        start = np.array(list(given.values()))
        moved = clusters.after_votes(start, visits, categories, votes["vote"])
        return dict(zip(given, moved.tolist(), strict=True))


class Reader:
    """Their events are loaded on first use, outside every lock but their own."""

    def __init__(self, sql: Sql, row: ReaderRow) -> None:
        self.row = row
        self.number = row.number
        self.id = row.id
        self.digests: set[bytes] = set()  # of the tokens under which the cache holds this reader
        self._sql = sql
        self._lock = threading.Lock()
        self._past: Past | None = None
        # Entries that the log has brought since loading began; None while nothing is loaded.
        self._waiting: list[Array] | None = None

    @cached_property
    def profile(self) -> pb.Reader:
        """As last set. The scores that votes have led to are in `past().scores`."""
        return pb.Reader.FromString(self.row.profile)

    @property
    def size(self) -> int:
        """How many events are held."""
        return len(past.entries) + len(self._waiting or ()) if (past := self._past) else 0

    def take(self, entry: Array) -> bool:
        """Take in a new event. False if so many wait unused that loading anew is cheaper."""
        if self._waiting is None:
            return True
        self._waiting.append(entry.copy())
        return len(self._waiting) <= _MOST_WAITING

    def past(self, now: float) -> Past:
        # In this order: another thread empties `_waiting` only after it has replaced `_past`.
        if not self._waiting and (past := self._past) and now <= past.good_until:
            return past
        with self._lock:
            if self._past is None:
                self._waiting = []
                self._past = Past(self._sql, self, *self.load(now))
            past, waiting = self._past, self._waiting or []
            if waiting or now > past.good_until:
                count = len(waiting)
                new = as_entries(waiting[:count])
                # Loading may have run ahead of the log's follower.
                new = new[new[:, events.POSITION] > past.entries[:, events.POSITION].max(initial=0)]
                entries = np.concatenate([past.entries, new])
                is_forgotten = (entries[:, events.KIND] == events.SEEN) & (
                    entries[:, events.TIME] < now - SEEN_SECONDS
                )
                self._past = Past(self._sql, self, entries[~is_forgotten], past.outline)
                del waiting[:count]
            return self._past

    def load(self, now: float) -> tuple[Array, Outline]:
        """The reader's events and STPM outline, straight from the store."""
        if not self.number:
            return as_entries([]), NO_OUTLINE
        entries = as_entries(log.events_of(self._sql, [self.number], now - SEEN_SECONDS))
        fitted = reader_models.outlines(self._sql, [self.number]).get(self.number)
        return entries, Outline.from_bytes(fitted[1]) if fitted else NO_OUTLINE
