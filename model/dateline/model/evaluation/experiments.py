"""Reads per feed in an experiment's arms, with intervals that treat the reader as the unit.

One reader's feeds are alike, and a few readers get most feeds, so an interval over feeds would be
far too narrow. The ratio's variance comes from the jackknife, leaving out one reader at a time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from dateline.model.compiled import Array

ALPHA = 0.05
FEWEST_READERS = 5


class Interval(NamedTuple):
    """Its ends are infinite while the data cannot bound it."""

    value: float
    low: float
    high: float

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high)

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


class Ratio(NamedTuple):
    value: float  # NaN with no feeds
    variance: float  # infinite if unknown
    freedom: float  # degrees of it

    def interval(self, alpha: float = ALPHA) -> Interval:
        if math.isinf(self.variance):
            return Interval(self.value, -math.inf, math.inf)
        margin = float(stdtrit(self.freedom, 1 - alpha / 2)) * math.sqrt(self.variance)
        return Interval(self.value, self.value - margin, self.value + margin)


def ratio(reads: Array, feeds: Array) -> Ratio:
    """All reads over all feeds, from each reader's counts [readers]. Every reader has a feed."""
    readers, total = len(feeds), float(feeds.sum())
    value = float(reads.sum()) / total if readers else math.nan
    # Readers who all read alike, as when none has read yet, say nothing of how readers differ.
    if readers < FEWEST_READERS or not np.ptp(reads / feeds):
        return Ratio(value, math.inf, 1.0)
    without_each = (reads.sum() - reads) / (total - feeds)
    # Kish's effective sample size: where a few readers get most feeds, only those few count.
    effective = 1 / float(np.square(feeds / total).sum())
    return Ratio(value, (readers - 1) * float(without_each.var()), max(effective - 1, 1.0))


def differences(arms: Sequence[Ratio]) -> list[Interval]:
    """Each later arm less the first. With Bonferroni's correction, they hold together at 95%."""
    return [_less(arm, arms[0]).interval(ALPHA / (len(arms) - 1)) for arm in arms[1:]]


def _less(one: Ratio, other: Ratio) -> Ratio:
    """Welch's difference, with Satterthwaite's degrees of freedom."""
    variance = one.variance + other.variance
    freedom = variance**2 / sum(arm.variance**2 / arm.freedom for arm in (one, other))
    return Ratio(one.value - other.value, variance, freedom)
