"""The parts that every edge (RPCs, commands, the console) works through."""

from functools import cached_property

from dateline.server.settings import Settings
from dateline.server.state import State
from dateline.server.store import metadata, open_database, retention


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
        if self.settings.manual_clock:
            return self.state.now()
        return retention.time_to_stamp(self.database)

    def sure_time(self) -> float:
        """The time to discard by."""
        if self.settings.manual_clock:
            return self.state.now()
        return retention.time_to_discard_by(self.database)

    def close(self) -> None:
        self.database.close()
