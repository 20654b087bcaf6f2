"""Exponential decay over time, which is in seconds everywhere."""

import math

from dateline.model.compiled import F32, jitable

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0


@jitable
def decay(elapsed: float, lifetime: float) -> float:
    """The share that is left of what falls to 1/e in `lifetime`; 1 if `elapsed` is negative."""
    # It stops at exp(-40), since subnormal numbers slow every sum that meets them.
    return math.exp(-F32(min(max(elapsed / lifetime, 0.0), 40.0)))
