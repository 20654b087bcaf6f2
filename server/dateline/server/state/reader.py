"""One reader in memory: their row, and what follows from their events."""

import math
import threading
from functools import cached_property

import numpy as np

from dateline.model.compiled import Array
from dateline.model.decay import DAY
from dateline.model.events import ENTRY, Kind
from dateline.model.papers import clusters
from dateline.model.ranking.history import NO_STPM, StpmSummary, interactions, summarise
from dateline.server.fixes import circle_of
from dateline.server.store import articles, log, reader_models
from dateline.server.store.database import Row, Sql
from dateline.server.store.readers import ReaderRow
from dateline.v1 import reader_service_pb2 as pb

IMPRESSION_SECONDS = 7 * DAY  # an impression is forgotten after this long
_MOST_WAITING = 1000


class FullHistory:
    """What follows from a set of events. It never changes: a new event makes a new one."""

    def __init__(self, sql: Sql, reader: "Reader", entries: Array, stpm: StpmSummary) -> None:
        self.entries = entries
        self.stpm = stpm
        self.interactions = interactions(entries)
        shown = entries["time"][entries["kind"] == Kind.SEEN]
        self.good_until = shown.min(initial=math.inf) + IMPRESSION_SECONDS
        home = circle_of(reader.profile.home.area) if reader.profile.HasField("home") else None
        self.recent, self.consumed = summarise(self.interactions, stpm, home)
        self.scores = self._scores(sql, reader) if reader.profile.preferences else {}
        self.held_by = -1  # the generation of the catalog that has rows for `recent`
        self.cluster = (-1, -1)  # the generation of some clusters, and the reader's among them

    def _scores(self, sql: Sql, reader: "Reader") -> dict[str, int]:
        """The reader's category scores, moved by their votes (Sood and Kaur's step V)."""
        given = dict(reader.profile.preferences)
        votes = self.interactions[self.interactions["vote"] != 0]
        if (since := reader.row.scored_time) is not None:
            is_later = votes["vote_position"] > reader.row.scored_position
            votes = votes[is_later & (votes["vote_time"] >= since)]
        if not len(votes):
            return given
        # Impressions are forgotten, so they must not decide where a visit ends.
        times = np.sort(self.entries["time"][self.entries["kind"] != Kind.SEEN])
        visits = clusters.visits(times)[np.searchsorted(times, votes["vote_time"])]
        index = {name: k for k, name in enumerate(given)}
        cards = articles.cards(sql, votes["article"].tolist())
        categories = np.array([index.get(cards[n].category, -1) for n in votes["article"].tolist()])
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
        self._history: FullHistory | None = None
        # Entries that the log has brought since loading began; None while nothing is loaded.
        self._waiting: list[Row] | None = None

    @cached_property
    def profile(self) -> pb.Reader:
        """As last set. The scores that votes have led to are in `history().scores`."""
        return pb.Reader.FromString(self.row.profile)

    @property
    def size(self) -> int:
        """How many events are held."""
        return len(held.entries) + len(self._waiting or ()) if (held := self._history) else 0

    def take(self, entry: Row) -> bool:
        """Take in a new event. False if so many wait unused that loading anew is cheaper."""
        if self._waiting is None:
            return True
        self._waiting.append(entry)
        return len(self._waiting) <= _MOST_WAITING

    def history(self, now: float) -> FullHistory:
        # In this order: another thread empties `_waiting` only after it has replaced `_history`.
        if not self._waiting and (held := self._history) and now <= held.good_until:
            return held
        with self._lock:
            if self._history is None:
                self._waiting = []
                self._history = FullHistory(self._sql, self, *self.load(now))
            held, waiting = self._history, self._waiting or []
            if waiting or now > held.good_until:
                count = len(waiting)
                entries = _joined(held.entries, np.array(waiting[:count], ENTRY), now)
                self._history = FullHistory(self._sql, self, entries, held.stpm)
                del waiting[:count]
            return self._history

    def load(self, now: float) -> tuple[Array, StpmSummary]:
        """The reader's events and STPM summary, straight from the store."""
        if not self.number:
            return np.empty(0, ENTRY), NO_STPM
        entries = log.events_of(self._sql, [self.number], now - IMPRESSION_SECONDS)
        fitted = reader_models.summaries(self._sql, [self.number]).get(self.number)
        return entries, StpmSummary.from_bytes(fitted.summary) if fitted else NO_STPM


def _joined(old: Array, new: Array, now: float) -> Array:
    """Entries without the impressions that are too old."""
    both = np.frombuffer(old.tobytes() + new.tobytes(), ENTRY)  # np.concatenate is slow on records
    is_kept = (both["kind"] != Kind.SEEN) | (both["time"] >= now - IMPRESSION_SECONDS)
    # Loading may have run ahead of the log's follower.
    is_kept[len(old) :] &= new["position"] > old["position"].max(initial=0)
    return both.compress(is_kept)
