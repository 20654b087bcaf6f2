"""How far a reader's events reach into the feeds of others. It is decided as they are stored.

A sign-up costs nothing, so it gives no say: readers earn one by coming back. And however much one
of them sends, only a day's worth of reading counts.
"""

from collections.abc import Sequence

from grpc import StatusCode

from dateline.model.decay import DAY, HOUR
from dateline.model.events import Kind, Reach
from dateline.server.errors import ApiError
from dateline.server.settings import Settings
from dateline.server.store import log, standings
from dateline.server.store.database import Sql
from dateline.server.store.log import EventRow
from dateline.server.store.standings import VOUCHED, Standing

# The standing of an address's first sign-up in an hour. It tells the many from the one who
# pretends to be many, while a deployment is too young for anybody to have come back.
HEAD_START = 12 * HOUR
_LONGEST_PAUSE = DAY  # a longer one between events adds no more to a reader's standing
# Newcomers count until this many of the current readers have this standing.
_REGULARS, _REGULAR = 25, 6 * HOUR
# A day's allowance, in impressions. A read or a vote takes as much as a page of them.
_ALLOWANCE, _PAGE = 2000, 20
_DAYS_AT_ONCE = 20  # of `reader_events_per_day`


def standing_needed(sql: Sql, settings: Settings, now: float) -> float:
    """What it takes to count: half of what the regulars have, and `probation_days` at most."""
    highest = standings.highest(sql, int(now // DAY), _REGULARS)
    if len(highest) < _REGULARS or highest[-1] < _REGULAR:
        return 0.0
    return min(highest[-1] / 2, settings.probation_days * DAY)


def with_reach(
    sql: Sql, events: Sequence[EventRow], settings: Settings, now: float, by_admin: bool
) -> list[EventRow]:
    """Lower each new event's reach to what its reader has earned, and charge it to them."""
    stored = standings.load(sql, {event.reader for event in events})
    accounts = {number: _Account(standing, now) for number, standing in stored.items()}
    needed = probation = settings.probation_days * DAY
    if any(account.standing < probation for account in accounts.values()):
        needed = standing_needed(sql, settings, now)
    # One reader must never be two of a crowd, however long ago their first read was.
    located = log.regional_reads(sql, {(e.reader, e.article) for e in events if _is_located(e)})

    judged = []
    for event in events:
        account, reach, is_seen = accounts[event.reader], Reach.SHARED, event.kind == Kind.SEEN
        # A phone may claim any time for its events, and a backend may only be passing them on.
        time = event.time if by_admin and account.standing == VOUCHED else now
        spent = account.spend(int(time // DAY), 1 if is_seen else _PAGE)
        if not (by_admin and is_seen):
            account.event_time = max(account.event_time, event.time)
        if not by_admin:
            account.admit(settings.reader_events_per_day)
        if account.standing < needed or spent > _ALLOWANCE:
            reach = Reach.OWN
        elif _is_located(event) and account.standing >= probation:
            reach = Reach.SHARED if (event.reader, event.article) in located else Reach.REGIONAL
            located.add((event.reader, event.article))
        judged.append(event if event.reach <= reach else event._replace(reach=int(reach)))
    standings.save(sql, [account.to_store() for account in accounts.values()])
    return judged


def inherit(sql: Sql, source: int, target: int, now: float) -> None:
    """Pass a merged reader's standing on. It counts from tomorrow, or merges would multiply it."""
    accounts = standings.load(sql, [source, target])
    heir, merged = accounts[target], accounts[source]
    if merged.standing > heir.standing:
        heir = heir._replace(standing=merged.standing, active_day=int(now // DAY), spent=_ALLOWANCE)
    standings.save(sql, [heir._replace(event_time=max(heir.event_time, merged.event_time))])


class _Account:
    """A reader's standing now that they have come back, while a batch is charged to it."""

    def __init__(self, stored: Standing, now: float) -> None:
        pause = min(max(now - stored.active_time, 0), _LONGEST_PAUSE) if stored.active_time else 0
        self.standing = min(stored.standing + pause, VOUCHED)
        self.event_time = min(stored.event_time, now)  # The clock may have been ahead.
        self._number, self._now, self._today = stored.number, now, int(now // DAY)
        self._spent = {min(stored.active_day, self._today): stored.spent}  # by day
        self._sent, self._sent_day = stored.sent, stored.sent_day

    def spend(self, day: int, amount: int) -> int:
        """Returns how much of that day's allowance is now spent."""
        self._spent[day] = spent = self._spent.get(day, 0) + amount
        return spent

    def admit(self, daily: int) -> None:
        """A leaky bucket, so that no reader can fill the disk."""
        self._sent = 1 + max(self._sent - daily * max(self._today - self._sent_day, 0), 0)
        self._sent_day = self._today
        if self._sent > _DAYS_AT_ONCE * daily:
            message = f"The limit is {daily:,} events a day for one reader. Try again tomorrow."
            raise ApiError(StatusCode.RESOURCE_EXHAUSTED, "RATE_LIMITED", message)

    def to_store(self) -> Standing:
        last_day = max(self._spent)
        return Standing(
            number=self._number,
            standing=self.standing,
            active_time=self._now,
            active_day=last_day,
            spent=self._spent[last_day],
            sent=self._sent,
            sent_day=self._sent_day,
            event_time=self.event_time,
        )


def _is_located(event: EventRow) -> bool:
    return event.kind == Kind.READ and event.latitude is not None
