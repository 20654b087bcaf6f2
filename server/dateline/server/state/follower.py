"""The one path from the log to memory, whoever wrote the entry and whenever."""

import math
import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np

from dateline.model.compiled import Array
from dateline.model.decay import DAY
from dateline.model.ranking import score, switches
from dateline.model.ranking.attributes import CATEGORY, value_id
from dateline.model.ranking.eligibility import live_counts
from dateline.model.ranking.first_stage import TICK_SECONDS, StaticInputs
from dateline.model.stats import counters, covisitation, live
from dateline.model.stats.ballots import EVERYONE, standing_votes
from dateline.server import wall
from dateline.server.settings import Settings
from dateline.server.state import format_1, places, subjects
from dateline.server.state.catalog import Catalog, View
from dateline.server.state.content import Content
from dateline.server.state.reader import Reader
from dateline.server.state.readers import Readers
from dateline.server.state.specs import CHECKPOINT, CLUSTERS, CONTENT, VOTES, WEIGHTS
from dateline.server.state.votes import ClusterVotes
from dateline.server.store import (
    articles,
    experiments,
    history,
    log,
    metadata,
    models,
    promotions,
    retention,
)
from dateline.server.store.database import Database, last_number
from dateline.server.store.log import FIRST_CHANGE, Change
from dateline.server.store.model_cache import ModelCache
from dateline.server.store.models import Model, Spec
from dateline.v1 import reader_service_pb2 as pb

_ENTRIES_AT_A_TIME = 5000
# A call recounts this many voters at most, and none with a long history; `maintain` does the rest.
_VOTERS_A_CALL = 64
_LONG_HISTORY = 2000


class Observer(Protocol):
    def observe(self, state: "State", entries: Array) -> Iterator[int]:
        """See log entries before they are counted.

        Yield an index to have all entries before it counted, and `state` as it then stood.
        """


class State:
    """Start-up loads the stored models, and follows the log from the last checkpoint on."""

    def __init__(
        self, database: Database, settings: Settings, observer: Observer | None = None
    ) -> None:
        self.database = database
        self.settings = settings
        self.max_age = settings.max_age_days * DAY
        self.signing_key = metadata.signing_key(database)
        self.readers = Readers(database, settings.cached_readers)
        self.weights = score.PRIOR
        self.models: dict[str, Model] = {}
        self._observer = observer
        self._lock = threading.RLock()
        self._swapping = threading.Lock()
        self._last_commit: object = None
        self._cache = ModelCache(settings.data / "cache")

        # Changes up to this position are in what is about to be loaded.
        self._loaded_through = log.head(database)
        self._load_metadata()
        self._load_models()
        self._load_experiment()
        self._latest_time = -math.inf  # that the clock has shown since it was last set back
        self.promotions = promotions.running(database, self.now())
        self._content = self.model(CONTENT)  # the catalog's, which lags `models` until `maintain`
        self.catalog = self._new_catalog(self._content)
        # No votes until the log has been followed: to its reads, they are in the future.
        self.votes = ClusterVotes.empty(database)
        self.stats, self.position = self._checkpoint()
        # With a checkpoint in another layout, only the learner goes through the whole log.
        self._awaits_checkpoint = not (self.position or observer) and CHECKPOINT.name in self.models
        if self._awaits_checkpoint:
            self.position = self._loaded_through
        self.maintain()

    def now(self) -> float:
        if self.settings.manual_clock:
            return self._manual_time
        now = wall.clock.now()
        if now > self._latest_time:
            self._latest_time = now
        return now

    def model(self, spec: Spec) -> Model | None:
        """The stored model of a kind, unless it is in another layout and awaits its rebuilding."""
        return models.usable(self.models, spec)

    def refresh(self) -> None:
        """Catch up, so that every write acknowledged before this call counts."""
        last_commit = self.database.last_commit()
        if last_commit == self._last_commit:
            return
        with self._lock:
            if last_commit != self._last_commit:
                self._follow_log()
                for voter in list(islice(self.votes.to_recount, _VOTERS_A_CALL)):
                    if not log.has_more_than(self.database, voter, _LONG_HISTORY):
                        self._recount(voter)
        # Once AdvanceClock has returned, the new models serve on every worker.
        if self.settings.manual_clock and self.has_learned():
            self._swap_models()
        self._last_commit = last_commit

    def maintain(self, follow: bool = True) -> None:
        """Do the slow work that calls should not wait for. Without `follow`, the log is left."""
        if follow:
            self.refresh()
        else:
            self._load_models()
        try:
            self._swap_models()
        finally:  # A model that cannot be loaded must not stop the rest.
            self._tidy()

    def has_learned(self) -> bool:
        """Whether learning has caught up with the manual clock."""
        known = self.metadata
        return known.get(metadata.LEARNED_THROUGH) == known.get(metadata.MANUAL_TIME_POSITION)

    def view(self, catalog: Catalog, now: float, counts: Array) -> View:
        """The catalog's arrays, with static scores and groups that hold for `now`."""
        view = catalog.view
        inputs = StaticInputs(
            tick=now - now % TICK_SECONDS,
            max_age=self.max_age,
            weights=self.weights,
            counts=counts,
            votes=self.votes.ballots.tally(EVERYONE),
        )
        if not view.scan.holds_for(view.articles, view.revision, inputs, self._variants):
            with self._lock:
                view.scan.refresh(view.articles, view.revision, inputs, self._variants, now)
        return view

    def record(self, stats: live.Stats, entries: Array) -> None:
        live.record(stats, entries, self.catalog.groups(entries, self.now()))
        for reader in entries["reader"][entries["kind"] == Change.ERASED].tolist():
            covisitation.forget(stats.covisitation, reader)

    def describe(self, reader: Reader) -> pb.Reader:
        described = pb.Reader.FromString(reader.row.profile)
        described.id = reader.id
        subjects.update_stories(self.database, [*described.follows, *described.mutes])
        if described.preferences:
            described.chosen_preferences.update(described.preferences)
            described.preferences.update(reader.history(self.now()).scores)
        return described

    def places(self, reader: Reader) -> list[pb.Place]:
        model = places.load(self.database, reader.number)
        return model.places(self.database) if model else []

    def categories(self) -> dict[str, int]:
        """How many articles of each named category can be recommended now."""
        return self.counts(CATEGORY, sorted(self.catalog.encoder.named(CATEGORY)))

    def counts(self, attribute: int, values: Sequence[str]) -> dict[str, int]:
        """How many articles can be recommended now, for each of these values that has any."""
        ids = np.array([value_id(attribute, value) for value in values], np.int64)
        counts = live_counts(self.catalog.view.articles, attribute, ids, self.now(), self.max_age)
        return {value: count for value, count in zip(values, counts.tolist(), strict=True) if count}

    def _follow_log(self) -> None:
        head = math.inf
        while self.position < head:
            if len(entries := log.after(self.database, self.position, _ENTRIES_AT_A_TIME)):
                self._apply(entries)
            if len(entries) < _ENTRIES_AT_A_TIME:
                return
            if head == math.inf:  # Chase no further, or a long import would hold up every call.
                head = log.head(self.database)

    def _apply(self, entries: Array) -> None:
        # Changes read the store, which may fail, so they go first: applying one twice is harmless.
        events = entries
        if (is_change := entries["kind"] >= FIRST_CHANGE).any():
            self._apply_changes(entries[is_change & (entries["position"] > self._loaded_through)])
            events = entries[~is_change]
        start = 0
        for stop in self._observer.observe(self, entries) if self._observer else ():
            self._count(entries[start:stop])
            start = stop
        self._count(entries[start:])
        self.position = int(entries["position"][-1])
        if self.position > self._loaded_through:
            self.readers.follow(events)
            self.votes.follow(entries)

    def _count(self, entries: Array) -> None:
        self.record(self.stats, entries)
        self._rescore(entries["article"])

    def _apply_changes(self, changes: Array) -> None:
        kinds = changes["kind"]
        if Change.METADATA in kinds:
            self._load_metadata()
        if Change.MODELS in kinds:
            self._load_models()
        if Change.EXPERIMENTS in kinds:
            self._load_experiment()
        if Change.PROMOTIONS in kinds:
            self.promotions = promotions.running(self.database, self.now())
        if numbers := set(changes["article"][kinds == Change.ARTICLE].tolist()):
            self.catalog.follow(numbers, self.now() - self.max_age)
        if len(readers := changes["reader"][(kinds == Change.READER) | (kinds == Change.ERASED)]):
            self.readers.drop(readers.tolist())

    def _load_metadata(self) -> None:
        self.metadata = metadata.load(self.database)
        self._manual_time = metadata.manual_time(self.metadata)

    def _load_models(self) -> None:
        current = models.current(self.database)
        weights = models.usable(current, WEIGHTS)
        is_new = weights != self.model(WEIGHTS)
        if weights and is_new and (arrays := models.load(self.database, weights)):
            self.weights = score.from_arrays(arrays)
        self.models = current

    def _load_experiment(self) -> None:
        newest = experiments.newest(self.database)
        arms = newest.arms if newest and newest.is_running else ()
        self._variants = tuple(sorted({arm.off & switches.STATIC for arm in arms} - {0}))
        self.experiment = newest  # It may have been stopped.

    def _tidy(self) -> None:
        for voter in list(self.votes.to_recount):
            self._recount(voter)
        self.readers.trim()
        now = self.now()
        with self._lock:
            if now < self._latest_time - wall.STEP_SECONDS:
                self._step_back(now)
            is_ahead = counters.totals(self.stats.counts).time > now + wall.STEP_SECONDS
            # Before the known time it is this clock that may be wrong, and the counts right.
            if is_ahead and now >= last_number(self.database, retention.KNOWN_TIME):
                live.rewind(self.stats, now)
            self.promotions = {
                number: promotion
                for number, promotion in self.promotions.items()
                if promotion.end_time.ToMicroseconds() > now * 1e6
            }
        self.view(self.catalog, now, self.stats.counts)

    def _step_back(self, now: float) -> None:
        """Take back in what was let go as too old while the clock was ahead."""
        live_since = now - self.max_age
        self.catalog.follow(articles.published_since(self.database, live_since), live_since)
        self.promotions = promotions.running(self.database, now)
        self._latest_time = now

    def _swap_models(self) -> None:
        with self._swapping:
            model = self.model(CONTENT)
            is_worn = self.catalog.is_worn(self.now() - self.max_age)
            if self._cache.was_overwritten() or model != self._content or is_worn:
                self._swap_catalog(model)
            # Votes older than any live article are let go daily, so that every follower holds
            # the same ones, whenever it started.
            since = (self.now() - self.max_age) // DAY * DAY
            if (model := self.model(CLUSTERS), since) != (self.votes.model, self.votes.since):
                self._swap_votes(model, since)
            if self._awaits_checkpoint and self.model(CHECKPOINT):
                self._swap_stats()

    def _new_catalog(self, model: Model | None) -> Catalog:
        if model and (arrays := self._cache.load(self.database, model)):
            content = Content.from_arrays(arrays, model.position)
        else:
            content = Content.untrained(self.settings.lda_topics)
        return Catalog(self.database, content, self.now() - self.max_age)

    def _swap_catalog(self, model: Model | None) -> None:
        began = self.position
        catalog = self._new_catalog(model)
        with self._lock:
            catalog.follow(articles.changed_after(self.database, began), self.now() - self.max_age)
            self.catalog, self._content = catalog, model

    def _swap_votes(self, model: Model | None, since: float) -> None:
        began = self.position
        if self.votes.since <= since:
            votes = self.votes.renewed(self.database, model, since)
        else:
            votes = ClusterVotes.load(self.database, model, since, self.model(VOTES))
        with self._lock:
            votes.follow_from(self.database, began)
            self.votes = votes

    def _checkpoint(self) -> tuple[live.Stats, int]:
        """The stored statistics, and the position in the log up to which they count."""
        if (model := self.model(CHECKPOINT)) and (arrays := models.load(self.database, model)):
            stats = live.from_arrays(arrays)
            if model.layout in CHECKPOINT.earlier:
                format_1.add_counts(stats.counts, self.catalog.view)
            return stats, model.position
        return live.empty(), 0

    def _swap_stats(self) -> None:
        stats, position = self._checkpoint()
        with self._lock:
            while position < self.position:
                entries = log.after(self.database, position, _ENTRIES_AT_A_TIME)
                self.record(stats, entries[entries["position"] <= self.position])
                position = int(entries["position"][-1]) if len(entries) else self.position
            self.stats, self._awaits_checkpoint = stats, False

    def _recount(self, voter: int) -> None:
        """Recount the votes of a reader who has acted, under the cluster that they are now in."""
        votes, began = self.votes, self.position
        ballot = standing_votes(history.latest_votes(self.database, voter, votes.since))
        if len(ballot) and len(votes.centroids) and (reader := self.readers.by_number(voter)):
            ballot["cluster"] = votes.cluster_of(reader.history(self.now()), self.catalog)
        with self._lock:  # only now, so that no call waits for a long history to load
            if votes is self.votes and voter in votes.to_recount:
                self._rescore(votes.recount(voter, ballot))
                if self.position > began:
                    votes.follow_from(self.database, began)

    def _rescore(self, numbers: Array) -> None:
        view = self.catalog.view
        rows = view.rows(numbers)
        view.scan.update(view.articles, rows[rows >= 0])
