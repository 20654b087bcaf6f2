"""What every strategy is given: a reader at one time and place, and the articles in scope."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp

from dateline.model.compiled import Array
from dateline.model.events import Kind
from dateline.model.geo import Circle, Fix, coordinates
from dateline.model.ranking import postings
from dateline.model.ranking.articles import main_values
from dateline.model.ranking.attributes import (
    ATTRIBUTES,
    CATEGORY,
    CUSTOM,
    LANGUAGE,
    custom_values,
    value_id,
)
from dateline.model.ranking.eligibility import NO_NUMBERS, Scope, admitted
from dateline.model.ranking.first_stage import STEPS
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.score import ARRIVING
from dateline.model.ranking.selection import FIRST_FREE_BIT, FOLLOWED, IN_LANGUAGE, MUTED
from dateline.model.ranking.switches import is_off
from dateline.model.stats.live import Stats
from dateline.server.errors import invalid
from dateline.server.fixes import check_area, circle_of
from dateline.server.state import Reader, State
from dateline.server.state.history import FullHistory
from dateline.server.store import articles
from dateline.v1.feed_service_pb2 import Filter

MOST_LISTED, MOST_ATTRIBUTES = 1000, 16
# So many times the square root of the catalog are quicker to list than to come across in a scan.
_RARE = 8


class Past(NamedTuple):
    """An earlier time, with the reader's history and everyone's counts as they then were."""

    time: float
    history: FullHistory
    stats: Stats


class FeedQuery:
    def __init__(
        self, state: State, reader: Reader, fix: Fix, then: Past | None = None, off: int = 0
    ) -> None:
        self.state = state
        self.reader = reader
        self.fix = fix
        self.off = off  # the groups of signals that play no part
        self.catalog = catalog = state.catalog
        self.now = now = then.time if then else state.now()
        self.history = history = then.history if then else reader.history(now)
        self.stats = then.stats if then else state.stats
        if history.held_by != catalog.generation:
            catalog.hold(history.told)
            history.held_by = catalog.generation
        if catalog.major_updates and not then and not is_off(off, Reason.UPDATED):
            self.history = history = history.after_updates(catalog)
        self.view = state.view(catalog, now, self.stats.counts)
        self.scope = Scope(now, state.max_age, excluded=history.consumed)
        self.behind = history.consumed  # what the reader's own past rules out
        self.told = history.told  # the articles whose news they have had
        if reader.row.profile:
            self._mute()
        self.given: Array | None = None  # the rows of the request's own candidates
        self.is_personal = True  # whether the reader's mutes and languages hold
        self.includes_read = False
        self.wanted: list[list[int]] = []  # an article needs a value's id from each of these
        self.served = NO_NUMBERS  # above the part of the feed that is being ranked
        self.is_first_page = True
        self.explains = False  # whether the page is to have each signal's share

    def candidates(self) -> Array:
        """Sorted rows, among which are all that are in scope."""
        if self.given is not None:
            return self.given
        return (
            np.arange(self.view.articles.size, dtype=np.int32) if self.pool is None else self.pool
        )

    def admits(self, rows: Array) -> Array:
        return admitted(self.scope, self.view.articles, rows)

    def rows_in_scope(self) -> Array:
        rows = self.candidates()
        return np.asarray(rows[self.admits(rows)])

    @cached_property
    def pool(self) -> Array | None:
        """The rows that match the filter's rarest choice, if there is a rare one."""
        most = _RARE * math.isqrt(self.view.articles.size)
        required = self.scope.required & ~IN_LANGUAGE
        rarest = None
        while required:
            bit = required & -required
            required -= bit
            rows, is_whole = self.matching(bit, most if rarest is None else len(rarest))
            rarest = rows if is_whole else rarest
        return None if rarest is None else np.unique(rarest)

    @cached_property
    def own_places(self) -> list[Fix]:
        """The reader's home, then the places where they read most."""
        places = self.history.recent.frequent_places[list(Circle._fields)].tolist()
        return [Fix(*coordinates(x, y, z), radius) for x, y, z, radius in places]

    def matching(self, bit: int, most: int) -> tuple[Array, bool]:
        """The rows of the latest articles that match one choice, and whether that is all."""
        view = self.view
        return postings.matching(view.postings, view.articles, self.scope.selection, bit, most)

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
        """Rank these alone."""
        self.given = np.sort(self.hold(self._numbers_of("candidate_ids", ids)))
        self.open_up()

    def open_up(self) -> None:
        """Admit articles whatever their age, and whatever the reader has read or chosen."""
        self.scope = Scope(self.now, math.inf, selection=self.scope.selection)
        self.behind, self.is_personal = NO_NUMBERS, False

    def keep_read(self) -> None:
        """Of the reader's past, only dislikes rule anything out."""
        if len(self.behind):
            self.behind, self.told = self.history.disliked, self.history.recent.disliked
            self.includes_read = True
            self.scope = self.scope._replace(excluded=self.behind)

    def exclude(self, numbers: Array) -> None:
        self.scope = self.scope._replace(excluded=np.concatenate([self.scope.excluded, numbers]))

    def exclude_copies_of(self, numbers: Array) -> None:
        """For lists that do not go by stories."""
        rows = self.view.rows(numbers)
        groups = self.view.articles.listings["copy_group"][rows[rows >= 0]]
        self.scope = self.scope._replace(copy_groups=np.sort(groups))

    def follow(self, served: Array) -> None:
        self.served = np.concatenate([self.served, served])
        self.exclude(served)

    def narrow(self, wanted: Filter) -> None:
        if wanted.include_read:
            self.keep_read()
        if wanted.exclude_seen:
            self._exclude_seen()
        self.exclude(self._numbers_of("filter.excluded_ids", wanted.excluded_ids))
        if wanted.languages:
            self.only_languages(_counted("filter.languages", wanted.languages))
        for attribute, declared in enumerate(ATTRIBUTES):
            if declared.filter and (values := getattr(wanted, declared.filter)):
                self._only(attribute, _counted(f"filter.{declared.filter}", values))
        for name in _counted("filter.attributes", sorted(wanted.attributes), MOST_ATTRIBUTES):
            if values := _counted("filter.attributes.values", wanted.attributes[name].values):
                self._only(CUSTOM, custom_values(name, values))
        if wanted.followed:
            self.scope = self.scope._replace(required=self.scope.required | FOLLOWED)
        if wanted.HasField("area"):
            check_area("filter.area", wanted.area)
            self._require(self._free_bit(), [], [circle_of(wanted.area)])
        if wanted.HasField("published_after"):
            self.scope = self.scope._replace(published_from=_bound(wanted.published_after))
        if wanted.HasField("published_before"):
            self.scope = self.scope._replace(published_before=_bound(wanted.published_before))

    def only_languages(self, tags: Iterable[str]) -> None:
        """An article whose language is unknown passes."""
        self._require(IN_LANGUAGE, [value_id(LANGUAGE, tag) for tag in [*tags, ""]])

    def in_any_language(self) -> Scope:
        return self.scope._replace(required=self.scope.required & ~IN_LANGUAGE)

    def languages_read(self) -> list[str]:
        """Those of the reader's reads, if the catalog has others too."""
        named = self.catalog.encoder.named(LANGUAGE)
        if len(named) < 2 or not len(reads := self.history.recent.reads):
            return []
        read = set(self.main_values(LANGUAGE, self.view.rows(reads["article"])).tolist())
        found = [name for name, id in named.items() if id in read]
        return found if 0 < len(found) < len(named) else []

    def _mute(self) -> None:
        selection = self.reader.selection((self.catalog.generation, self.view.revision))
        if unwanted := [name for name, score in self.history.scores.items() if not score]:
            selection = selection.adding(MUTED, [value_id(CATEGORY, name) for name in unwanted])
        profile = self.reader.profile
        mutes = bool(unwanted or profile.mutes or profile.muted_sources)
        self.scope = self.scope._replace(selection=selection, forbidden=MUTED * mutes)

    def _exclude_seen(self) -> None:
        entries = self.history.entries
        seen = np.unique(entries["article"][entries["kind"] == Kind.SEEN])
        self.behind, self.told = np.append(self.behind, seen), np.append(self.told, seen)
        self.exclude(seen)

    def _only(self, attribute: int, values: Iterable[str]) -> None:
        self.wanted.append([value_id(attribute, value) for value in values])
        self._require(self._free_bit(), self.wanted[-1])

    def _free_bit(self) -> int:
        return max(FIRST_FREE_BIT, 1 << self.scope.required.bit_length())

    def _require(self, bit: int, ids: Sequence[int], areas: Sequence[Circle] = ()) -> None:
        selection = self.scope.selection.adding(bit, ids, areas)
        self.scope = self.scope._replace(selection=selection, required=self.scope.required | bit)

    def _numbers_of(self, field: str, ids: Sequence[str]) -> Array:
        found = articles.numbers_of(self.state.database, _counted(field, ids))
        return np.fromiter(found.values(), np.int32)


def _bound(time: Timestamp) -> float:
    """Just under a time, since a float holds the microseconds of a publish time only nearly."""
    return time.seconds + time.nanos // 1000 / 1e6 - 5e-7


def _counted(field: str, entries: Sequence[str], most: int = MOST_LISTED) -> Sequence[str]:
    if len(entries) > most:
        message = f"{field} has {len(entries):,} entries. Send at most {most:,}."
        raise invalid("TOO_MANY_ENTRIES", message)
    return entries
