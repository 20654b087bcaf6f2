"""When each background thread last came round, by the real clock, and which of its jobs fail."""

from collections.abc import Iterable
from typing import NamedTuple

from dateline.server import wall
from dateline.server.store.database import Database, Sql, upsert

_SECONDS_BETWEEN = 60.0


class Heartbeat(NamedTuple):
    job: str
    time: float
    failing: str  # names, with spaces between


class Heart:
    def __init__(self, database: Database, job: str) -> None:
        self._database = database
        self._last = Heartbeat(job, 0.0, "")

    def beat(self, failing: Iterable[str] = ()) -> None:
        """It writes once a minute, and when other jobs fail than before."""
        last = self._last
        new = Heartbeat(last.job, wall.clock.now(), " ".join(sorted(failing)))
        if abs(new.time - last.time) >= _SECONDS_BETWEEN or new.failing != last.failing:
            self._database.write(lambda sql: upsert(sql, "heartbeats", "job", [new]))
            self._last = new


def load(sql: Sql) -> dict[str, Heartbeat]:
    rows = sql.run(f"SELECT {', '.join(Heartbeat._fields)} FROM heartbeats")
    return {each.job: each for each in map(Heartbeat._make, rows)}
