"""The manual clock. Its time is in the store, so every process, and the next start, shares it."""

import time as real_time
from collections.abc import Callable

from grpc import StatusCode

from dateline.server.errors import ApiError, failed_precondition, invalid
from dateline.server.state import State
from dateline.server.store import metadata
from dateline.server.store.database import Sql


def set_time(state: State, time: float) -> int:
    """Move the clock, and return the position in the log at which it moved."""
    if not state.settings.manual_clock:
        message = "AdvanceClock needs a server started with --manual-clock."
        raise failed_precondition("CLOCK_NOT_MANUAL", message)

    def move(sql: Sql) -> int:
        if time < metadata.manual_time(metadata.load(sql)):
            message = "time is before the clock's. The clock may stand still, but not go back."
            raise invalid("CLOCK_GOES_BACK", message)
        position = metadata.put(sql, metadata.MANUAL_TIME, repr(time).encode())
        metadata.put(sql, metadata.MANUAL_TIME_POSITION, str(position).encode())
        return position

    position = state.database.write(move)
    state.refresh()
    return position


def advance(state: State, time: float, waiting: Callable[[], bool]) -> None:
    """Move the clock, and return once the learner has caught up and its models are serving."""
    position, began = set_time(state, time), real_time.monotonic()
    while int(state.metadata.get(metadata.LEARNED_THROUGH, 0)) < position:
        if not waiting():
            message = "The call ended before learning caught up. Send it again."
            raise ApiError(StatusCode.DEADLINE_EXCEEDED, "LEARNING_UNFINISHED", message)
        real_time.sleep(pause(began))
        state.refresh()
    state.maintain()


def pause(idle_since: float) -> float:
    """How long to sleep before looking again: briefly at first, as a replay's steps come fast."""
    return min(max((real_time.monotonic() - idle_since) / 20, 0.0005), 0.5)
