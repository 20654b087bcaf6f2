"""Switching off groups of signals. A group is the signals that share a reason.

`off` is an int, with the bit 1 << reason for each group that is off.
"""

from collections.abc import Iterable

import numpy as np

from dateline.model.compiled import Array, leaf
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals import SIGNALS

GROUPS = sorted({signal.reason for signal in SIGNALS} - {Reason.UNSPECIFIED})
REASON_OF = np.array([signal.reason for signal in SIGNALS], np.int64)


def off_for(groups: Iterable[Reason]) -> int:
    return sum({1 << int(group) for group in groups})


STATIC = off_for(signal.reason for signal in SIGNALS if signal.static)


@leaf
def is_off(off: int, reason: int) -> bool:
    return (off >> reason) & 1 == 1


@leaf
def silence(off: int, by_signal: Array) -> None:
    """Set to 0 the weights [signals] or the values [signals, n] of the signals that are off."""
    for s in range(len(by_signal) if off else 0):
        if is_off(off, REASON_OF[s]):
            by_signal[s] = 0


def without(off: int, weights: Array) -> Array:
    """A copy of weights [..., signals], with 0 for the signals that are off."""
    kept = weights.copy()
    silence(off, kept.T)
    return kept
