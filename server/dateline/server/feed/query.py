"""What every strategy is given: a reader at one time and place, and the articles in scope."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp

from dateline.model.compiled import Array
from dateline.model.geo import Fix
from dateline.model.hashing import positions
from dateline.model.ranking.articles import main_values
from dateline.model.ranking.attributes import ATTRIBUTES, CATEGORY, LANGUAGE, SOURCE, value_id
from dateline.model.ranking.eligibility import NO_NUMBERS, Scope, eligible_rows
from dateline.model.ranking.first_stage import STEPS
from dateline.model.ranking.score import ARRIVING
from dateline.model.stats.live import Stats
from dateline.server.errors import invalid
from dateline.server.fixes import check_area, circle_of
from dateline.server.state import Reader, State
from dateline.server.state.reader import FullHistory
from dateline.server.store import articles
from dateline.v1.feed_service_pb2 import Filter

MOST_LISTED = 1000


class Past(NamedTuple):
    """An earlier time, with the reader's history and everyone's counts as they then were."""

    time: float
    history: FullHistory
    stats: Stats


class FeedQuery:
    def __init__(self, state: State, reader: Reader, fix: Fix, then: Past | None = None) -> None:
        self.state = state
        self.reader = reader
        self.fix = fix
        self.catalog = catalog = state.catalog
        self.now = now = then.time if then else state.now()
        self.history = history = then.history if then else reader.history(now)
        self.stats = then.stats if then else state.stats
        if history.held_by != catalog.generation:
            catalog.hold(np.concatenate([history.recent.reads["article"], history.recent.disliked]))
            history.held_by = catalog.generation
        self.view = state.view(catalog, now, self.stats.counts)
        self.scope = Scope(now, state.max_age, excluded=history.consumed)
        if reader.row.profile:
            self._ban(SOURCE, reader.profile.muted_sources)
            self._ban(CATEGORY, [name for name, score in history.scores.items() if not score])
        self.given: Array | None = None  # the rows of the request's own candidates
        self.served = NO_NUMBERS  # on earlier pages
        self.explains = False  # whether the page is to have each signal's share

    def rows_in_scope(self) -> Array:
        rows = eligible_rows(self.scope, self.view.articles)
        return rows if self.given is None else np.intersect1d(rows, self.given).astype(np.int32)

    def numbers(self, rows: Array) -> Array:
        numbers: Array = self.view.articles.listings["number"][rows]
        return numbers

    def main_values(self, attribute: int, rows: Array) -> Array:
        return main_values(self.view.articles, attribute, rows)

    def static_scores(self, rows: Array) -> Array:
        """float64: what the signals that need no reader add to some live articles' scores."""
        return np.asarray(self.view.scan.index.static_scores[ARRIVING, rows] / STEPS)

    def hold(self, numbers: Array) -> Array:
        """The rows of articles that may be too old to be in memory."""
        self.catalog.hold(numbers)
        self.view = self.state.view(self.catalog, self.now, self.stats.counts)
        return self.view.rows(numbers)

    def among(self, ids: Sequence[str]) -> None:
        """Rank these alone, whatever their age and whatever the reader has read or chosen."""
        self.given = self.hold(self._numbers_of("candidate_ids", ids))
        self.scope = Scope(self.now, math.inf)

    def exclude(self, numbers: Array) -> None:
        self.scope = self.scope._replace(excluded=np.concatenate([self.scope.excluded, numbers]))

    def exclude_copies_of(self, numbers: Array) -> None:
        """For lists that do not go by stories."""
        listings, rows = self.view.articles.listings, self.view.rows(numbers)
        groups = listings["copy_group"][: self.view.articles.size]
        is_copy = positions(listings["copy_group"][rows[rows >= 0]], groups.copy()) >= 0
        self.exclude(self.numbers(np.flatnonzero(is_copy)))

    def follow(self, served: Array) -> None:
        self.served = np.concatenate([self.served, served])
        self.exclude(served)

    def narrow(self, wanted: Filter) -> None:
        for attribute, declared in enumerate(ATTRIBUTES):
            if declared.filter and (values := getattr(wanted, declared.filter)):
                _check_count(f"filter.{declared.filter}", values)
                self.only(attribute, values)
        self.exclude(self._numbers_of("filter.excluded_ids", wanted.excluded_ids))
        if wanted.HasField("area"):
            check_area("filter.area", wanted.area)
            self.scope = self.scope._replace(area=circle_of(wanted.area))
        if wanted.HasField("published_after"):
            self.scope = self.scope._replace(published_from=_bound(wanted.published_after))
        if wanted.HasField("published_before"):
            self.scope = self.scope._replace(published_before=_bound(wanted.published_before))

    def only(self, attribute: int, values: Iterable[str]) -> None:
        """Keep to the articles that have one of these values. Call it once for an attribute."""
        scope, values = self.scope, [*values, ""] if ATTRIBUTES[attribute].blank_passes else values
        self.scope = scope._replace(
            wanted=_with_ids(scope.wanted, attribute, values),
            restricted=scope.restricted | 1 << attribute,
        )

    def languages_read(self) -> list[str]:
        """Those of the reader's reads, if the catalog has others too."""
        named = self.catalog.encoder.named(LANGUAGE)
        if len(named) < 2 or not len(reads := self.history.recent.reads):
            return []
        read = set(self.main_values(LANGUAGE, self.view.rows(reads["article"])).tolist())
        found = [name for name, id in named.items() if id in read]
        return found if 0 < len(found) < len(named) else []

    def _ban(self, attribute: int, values: Sequence[str]) -> None:
        if values:
            self.scope = self.scope._replace(banned=_with_ids(self.scope.banned, attribute, values))

    def _numbers_of(self, field: str, ids: Sequence[str]) -> Array:
        _check_count(field, ids)
        return np.fromiter(articles.numbers_of(self.state.database, ids).values(), np.int32)


def _bound(time: Timestamp) -> float:
    """Just under a time, since a float holds the microseconds of a publish time only nearly."""
    return time.seconds + time.nanos // 1000 / 1e6 - 5e-7


def _with_ids(ids: Array, attribute: int, values: Iterable[str]) -> Array:
    more = [value_id(attribute, value) for value in values]
    return np.array(sorted(ids.tolist() + more), np.int64)


def _check_count(field: str, entries: Sequence[str]) -> None:
    if len(entries) > MOST_LISTED:
        message = f"{field} has {len(entries):,} entries. Send at most {MOST_LISTED:,}."
        raise invalid("TOO_MANY_ENTRIES", message)
