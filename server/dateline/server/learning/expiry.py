"""A round every ten minutes: add up the new events, then erase whatever has been kept long enough.

Erasing cannot be undone, so it waits for a clock that has settled (see `wall`).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from dateline.model.decay import HOUR
from dateline.server import wall
from dateline.server.learning import totalling
from dateline.server.learning.checkpoint import CheckpointJob
from dateline.server.learning.places import PlacesJob
from dateline.server.learning.totalling import POSITIONS_A_COMMIT
from dateline.server.state import State
from dateline.server.state.history import IMPRESSION_SECONDS
from dateline.server.store import history, log, restamping, retention
from dateline.server.store.database import Sql, last_number
from dateline.server.store.retention import EXPIRED_TIME, KNOWN_TIME, TIDIED, Cutoffs

_ROUND_SECONDS = 600.0
_COMMITS_A_TURN = 20  # then the other jobs run
_AHEAD_SECONDS = HOUR  # a stamp that is less far in the future is left to come true

# It yields after each commit, whether that erased anything.
Steps = Iterator[bool]


class ExpiryJob:
    def __init__(self, places: PlacesJob, checkpoint: CheckpointJob) -> None:
        self._places = places
        self._checkpoint = checkpoint
        self._round: Steps | None = None
        self._began = -math.inf

    def run(self, state: State) -> bool:
        """Go on with a round, or begin one that is due. Under a manual clock, do a whole one."""
        if state.settings.manual_clock:
            return any(list(self._steps(state, state.now(), None)))
        steps, self._round = self._round or self._begin(state), None  # a round that fails is over
        done = list(islice(steps or (), _COMMITS_A_TURN))
        if len(done) == _COMMITS_A_TURN:
            self._round = steps
        return bool(done)

    def _begin(self, state: State) -> Steps | None:
        now, known = state.now(), last_number(state.database, KNOWN_TIME)
        since = wall.clock.settled_since()
        if since is None or abs(now - self._began) < _ROUND_SECONDS:
            return None
        # Before the known time it is this clock that may be wrong, and the stamps right.
        mend = restamping.Mend(now + _AHEAD_SECONDS, max(since, known)) if now >= known else None
        return self._steps(state, now, mend)

    def _steps(self, state: State, now: float, mend: restamping.Mend | None) -> Steps:
        database, settings = state.database, state.settings
        last_round = last_number(database, EXPIRED_TIME)
        through = state.position  # what the learner has not counted yet must not be erased
        for _ in chain(
            _add_up(state, through, now, mend),
            totalling.finish(database, settings, now),
            totalling.drop_old(database, settings, now),
        ):
            yield False
        if int(now) != last_round:
            database.write(partial(_mark, now))

        erased = False
        for erases in self._erase(state, now, retention.cutoffs(database, settings, now), through):
            erased = True
            yield erases
        if erased:
            database.scrub()
        self._began = now

    def _erase(self, state: State, now: float, cutoffs: Cutoffs, through: int) -> Steps:
        database = state.database

        def each(which: str, before: float, erase: Callable[[Sql, Sequence[int]], None]) -> Steps:
            while found := retention.older(database, which, before, through, history.A_COMMIT):
                database.write(lambda sql: erase(sql, found))
                yield True

        yield from each(retention.FIXES, cutoffs.fixes, retention.erase_fixes)
        while self._places.renew(state, cutoffs.fixes):
            yield True
        are_held = cutoffs.impressions > now - IMPRESSION_SECONDS
        delete_impressions = partial(retention.delete_events, announce=are_held)
        yield from each(retention.IMPRESSIONS, cutoffs.impressions, delete_impressions)
        yield from each(retention.READS, cutoffs.reads, retention.delete_events)
        yield from each(retention.SHARES, cutoffs.reads, retention.delete_events)
        for erased in each(retention.VOTES, cutoffs.reads, retention.delete_events):
            self._checkpoint.erased_at = log.head(database)
            yield erased


def _add_up(state: State, through: int, now: float, mend: restamping.Mend | None) -> Iterator[None]:
    """Go once through each new stretch of the log."""

    def take_in(after: int, end: int, sql: Sql) -> None:
        if mend:
            restamping.restamp(sql, after, end, mend)
        totalling.add(sql, end, state.settings, now)
        retention.drop_repeated_changes(sql, after, end)
        retention.set_counter(sql, TIDIED, end)

    for after in range(last_number(state.database, TIDIED), through, POSITIONS_A_COMMIT):
        state.database.write(partial(take_in, after, min(after + POSITIONS_A_COMMIT, through)))
        yield


def _mark(now: float, sql: Sql) -> None:
    retention.set_counter(sql, EXPIRED_TIME, now)
    retention.set_counter(sql, KNOWN_TIME, now)
