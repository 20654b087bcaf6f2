"""The parts that every edge (RPCs, commands, the console) works through."""

from functools import cached_property

from dateline.model.decay import DAY
from dateline.server import wall
from dateline.server.settings import Settings
from dateline.server.state import State
from dateline.server.store import metadata, open_database, retention
from dateline.server.store.database import last_number


class Backend:
    def __init__(self, settings: Settings, create: bool = True) -> None:
        self.settings = settings
        self.database = open_database(settings, create)
        self.signing_key = metadata.signing_key(self.database)

    @cached_property
    def state(self) -> State:
        """What serving holds in memory. Commands that only use the store never load it."""
        return State(self.database, self.settings)

    def now(self) -> float:
        """The time that articles and events live by: the real one, or the manual clock's."""
        return self.state.now() if self.settings.manual_clock else wall.clock.now()

    def sure_time(self) -> float:
        """The time to discard by. Until the clock settles, at most a day past the last known."""
        now = self.now()
        if self.settings.manual_clock or wall.clock.settled_since() is not None:
            return now
        return min(now, (last_number(self.database, retention.KNOWN_TIME) or now) + DAY)

    def close(self) -> None:
        self.database.close()
