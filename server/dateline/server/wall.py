"""The real time, without the steps that a faulty clock takes and soon takes back.

A step shows as a change in the offset between the system's clock and one that only counts seconds.
"""

import time
from typing import NamedTuple

STEP_SECONDS = 60.0  # a smaller change is followed at once
HOLD_SECONDS = 60.0  # a step is followed once it has lasted this long
SETTLE_SECONDS = 600.0  # and nothing is erased by it until it has lasted this long

# Both count the time for which the machine sleeps; macOS has only the second.
_COUNTER = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def _elapsed() -> float:
    return time.clock_gettime(_COUNTER)


class _Run(NamedTuple):
    """A stretch of readings with no step between them."""

    offset: float
    since: float  # by `_elapsed`


class Clock:
    """Threads may share one: a race between two can only delay the following of a step."""

    def __init__(self) -> None:
        self._followed = self._latest = _Run(time.time() - _elapsed(), _elapsed())

    def now(self) -> float:
        reading, elapsed, followed = time.time(), _elapsed(), self._followed
        offset = reading - elapsed
        if abs(offset - followed.offset) <= STEP_SECONDS:
            self._latest = followed
            return reading
        if abs(offset - self._latest.offset) > STEP_SECONDS:
            self._latest = _Run(offset, elapsed)
        latest = self._latest
        # A process that has only just begun has no better time to hold on to.
        is_correction = latest.since - followed.since < HOLD_SECONDS
        if is_correction or elapsed - latest.since >= HOLD_SECONDS:
            self._followed = latest
            return reading
        return elapsed + followed.offset

    def settled_since(self) -> float | None:
        """From when on the clock has run evenly, if that is long enough to erase by it."""
        self.now()
        run = self._followed
        is_settled = run is self._latest and _elapsed() - run.since >= SETTLE_SECONDS
        return run.since + run.offset if is_settled else None


clock = Clock()
