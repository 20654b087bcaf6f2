"""One reader in memory: their row, and what follows from their latest events."""

import math
import threading
from functools import cached_property

import numpy as np

from dateline.model.compiled import Array
from dateline.model.decay import DAY
from dateline.model.events import ENTRY, Kind
from dateline.model.papers import clusters
from dateline.model.ranking.eligibility import NO_NUMBERS
from dateline.model.ranking.history import NO_STPM, StpmSummary, interactions, summarise
from dateline.server import wall
from dateline.server.fixes import circle_of
from dateline.server.store import articles, history, reader_models
from dateline.server.store.database import Row, Sql
from dateline.server.store.readers import ReaderRow
from dateline.v1 import reader_service_pb2 as pb

IMPRESSION_SECONDS = 7 * DAY  # an impression is forgotten after this long
_MOST_WAITING = 1000


class FullHistory:
    """What follows from a set of events. It never changes: a new event makes a new one.

    `articles_read` stay out of feeds too. It is for readers whose reads are not all in `entries`.
    """

    def __init__(
        self,
        sql: Sql,
        reader: "Reader",
        entries: Array,
        stpm: StpmSummary,
        articles_read: Array = NO_NUMBERS,
    ) -> None:
        self.articles_read = articles_read
        self.entries = entries
        self.stpm = stpm
        self.interactions = interactions(entries)
        shown = entries["time"][entries["kind"] == Kind.SEEN]
        self.good_until = shown.min(initial=math.inf) + IMPRESSION_SECONDS
        home = circle_of(reader.profile.home.area) if reader.profile.HasField("home") else None
        self.recent, self.consumed = summarise(self.interactions, stpm, home)
        if len(articles_read):
            self.consumed = _union(self.consumed, articles_read)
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
        self._good_from = -math.inf  # on a clock that is set back further, impressions are missing
        # Entries that the log has brought since loading began; None while nothing is loaded.
        self._waiting: list[Row] | None = None

    @cached_property
    def profile(self) -> pb.Reader:
        """As last set. The scores that votes have led to are in `history().scores`."""
        return pb.Reader.FromString(self.row.profile)

    @property
    def size(self) -> int:
        """How many events are held, with the room of `articles_read` counted in events."""
        if not (held := self._history):
            return 0
        return len(held.entries) + len(self._waiting or ()) + len(held.articles_read) // 16

    def take(self, entry: Row) -> bool:
        """Take in a new event. False if so many wait unused that loading anew is cheaper."""
        if self._waiting is None:
            return True
        self._waiting.append(entry)
        return len(self._waiting) <= _MOST_WAITING

    def history(self, now: float) -> FullHistory:
        # In this order: another thread empties `_waiting` only after it has replaced `_history`.
        if (
            not self._waiting
            and (held := self._history)
            and self._good_from <= now <= held.good_until
        ):
            return held
        with self._lock:
            if self._history is None or now < self._good_from:
                self._waiting = self._waiting or []
                self._history = self._loaded(now)
            held, waiting = self._history, self._waiting or []
            if waiting or now > held.good_until:
                count = len(waiting)
                self._history = self._extended(held, np.array(waiting[:count], ENTRY), now)
                del waiting[:count]
            self._good_from = now - wall.STEP_SECONDS
            return self._history

    def load(self, now: float, until: float = math.inf) -> tuple[Array, StpmSummary]:
        """The reader's latest events up to a time, and their STPM summary, from the store."""
        if not self.number:
            return np.empty(0, ENTRY), NO_STPM
        entries = history.latest(self._sql, self.number, now - IMPRESSION_SECONDS, until)
        fitted = reader_models.summaries(self._sql, [self.number]).get(self.number)
        return entries, StpmSummary.from_bytes(fitted.summary) if fitted else NO_STPM

    def _loaded(self, now: float) -> FullHistory:
        entries, stpm = self.load(now)
        read = history.articles_read(self._sql, self.number) if _is_cut(entries) else NO_NUMBERS
        return FullHistory(self._sql, self, entries, stpm, read)

    def _extended(self, held: FullHistory, new: Array, now: float) -> FullHistory:
        entries = _joined(held.entries, new, now)
        read = _with_reads(held.articles_read, entries) if _is_cut(entries) else NO_NUMBERS
        return FullHistory(self._sql, self, history.trimmed(entries), held.stpm, read)


def _is_cut(entries: Array) -> bool:
    """Whether there are so many reads that older ones are, or are about to be, left out."""
    return int(np.count_nonzero(entries["kind"] == Kind.READ)) >= history.MOST_READS


def _with_reads(articles_read: Array, entries: Array) -> Array:
    """What `history.articles_read` gives once these entries are stored."""
    read = entries["article"][entries["kind"] == Kind.READ]
    return _union(articles_read, read)[-history.MOST_ARTICLES_READ :]


def _union(some: Array, others: Array) -> Array:
    """Sorted. np.union1d takes several times as long."""
    both = np.sort(np.concatenate([some, others]))
    return both.compress(np.append(True, both[1:] != both[:-1]))


def _joined(old: Array, new: Array, now: float) -> Array:
    """Entries without the impressions that are too old."""
    both = np.frombuffer(old.tobytes() + new.tobytes(), ENTRY)  # np.concatenate is slow on records
    is_kept = (both["kind"] != Kind.SEEN) | (both["time"] >= now - IMPRESSION_SECONDS)
    # Loading may have run ahead of the log's follower.
    is_kept[len(old) :] &= new["position"] > old["position"].max(initial=0)
    return both.compress(is_kept)
