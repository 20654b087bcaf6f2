"""Experiments, with their arms and dates. Only the newest can be running."""

import hashlib
import json
from typing import Any, NamedTuple

from dateline.model.ranking import switches
from dateline.model.ranking.reasons import Reason
from dateline.server.store.database import Row, Sql, upsert
from dateline.server.store.log import Change, record_change


class Arm(NamedTuple):
    strategy: str
    off: int = 0  # groups of signals; see `switches`

    @property
    def groups_off(self) -> list[Reason]:
        return [group for group in switches.GROUPS if switches.is_off(self.off, group)]


class Experiment(NamedTuple):
    number: int
    name: str
    arms: tuple[Arm, ...]
    start_time: float  # 0 under a manual clock that had not been set, until an event is counted
    stop_time: float | None
    by_settings: bool  # whether the settings started it, and nobody has stopped it by hand
    start_position: int  # of the log, when it was stored
    position: int  # up to which the log is in its tallies
    results: bytes | None  # the serialised ExperimentResults, once they are settled

    @property
    def is_running(self) -> bool:
        return self.stop_time is None

    def ran_at(self, time: float) -> bool:
        return self.start_time <= time and (self.stop_time is None or time <= self.stop_time)

    def arm_of(self, reader_id: str) -> int:
        """A reader's index in `arms`: the same on every server, and in every release."""
        digest = hashlib.blake2s(f"{self.name}:{reader_id}".encode(), digest_size=8)
        return int.from_bytes(digest.digest()) % len(self.arms)


_ALL = f"SELECT {', '.join(Experiment._fields)} FROM experiments"


def feed_prefix(strategy: str, off: int, experiment: str) -> str:
    """What the ids of an arm's feeds begin with."""
    return f"{strategy}~{off:x}:{experiment}:" if off else f"{strategy}:{experiment}:"


def named(sql: Sql, name: str) -> Experiment | None:
    return next(map(_loaded, sql.run(f"{_ALL} WHERE name = ?", (name,))), None)


def newest(sql: Sql) -> Experiment | None:
    return next(map(_loaded, sql.run(f"{_ALL} ORDER BY number DESC LIMIT 1")), None)


def before(sql: Sql, number: int, limit: int) -> list[Experiment]:
    query = f"{_ALL} WHERE number < ? ORDER BY number DESC LIMIT ?"
    return [*map(_loaded, sql.run(query, (number, limit)))]


def unsettled(sql: Sql) -> list[Experiment]:
    return [*map(_loaded, sql.run(f"{_ALL} WHERE results IS NULL"))]


def save(sql: Sql, experiment: Experiment, announce: bool = True) -> None:
    """Followers need to hear of a start or a stop, but not of how far counting has come."""
    arms = [[arm.strategy, *(group.name for group in arm.groups_off)] for arm in experiment.arms]
    as_stored: dict[str, Any] = {
        "arms": json.dumps(arms),
        "by_settings": int(experiment.by_settings),
    }
    upsert(sql, "experiments", "number", [experiment._replace(**as_stored)])
    if announce:
        record_change(sql, Change.EXPERIMENTS)


def _loaded(row: Row) -> Experiment:
    number, name, text, start_time, stop_time, by_settings, *rest = row
    arms = tuple(
        Arm(strategy, switches.off_for(Reason[group] for group in groups))
        for strategy, *groups in json.loads(text)
    )
    return Experiment(number, name, arms, start_time, stop_time, bool(by_settings), *rest)
