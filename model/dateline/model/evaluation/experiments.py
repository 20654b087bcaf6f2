"""Reads per feed in an experiment's arms, with intervals that treat the reader as the unit.

One reader's feeds are alike, and a few readers get most feeds, so an interval over feeds would be
far too narrow. The ratio's variance comes from the jackknife, leaving out one reader at a time.
"""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array

ALPHA = 0.05
FEWEST_READERS = 5
# The rule of three: a sample in which no reader stands out may have missed three who would. That
# is two standard deviations if the variance is that of so many readers.
_FEWEST_WHO_DIFFER = (3 / 2) ** 2


class Sample(NamedTuple):
    """An arm's counts [readers]. Every reader has a feed."""

    reads: Array
    feeds: Array


class Interval(NamedTuple):
    """Its ends are infinite while the data cannot bound it."""

    value: float
    low: float
    high: float

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high)


class Outcome(Enum):
    TOO_FEW_READERS = auto()
    NO_CLEAR_DIFFERENCE = auto()
    BETTER = auto()
    WORSE = auto()


class Comparison(NamedTuple):
    """Of a later arm with the first."""

    lead: Interval
    outcome: Outcome


class _Ratio(NamedTuple):
    value: float  # NaN with no feeds
    variance: float  # infinite if unknown
    freedom: float  # degrees of it

    def interval(self, alpha: float) -> Interval:
        from scipy.special import stdtrit  # Slow to import, and serving does not need it.

        if math.isinf(self.variance):
            return Interval(self.value, -math.inf, math.inf)
        margin = float(stdtrit(self.freedom, 1 - alpha / 2)) * math.sqrt(self.variance)
        return Interval(self.value, self.value - margin, self.value + margin)


def analyse(arms: Sequence[Sample]) -> tuple[list[Interval], list[Comparison]]:
    """Each arm's reads per feed, and each later arm against the first.

    With Bonferroni's correction, the comparisons hold together at 95%.
    """
    reads = np.concatenate([arm.reads for arm in arms])
    usual_reads = float(np.median(reads[reads > 0])) if reads.any() else 1.0
    ratios = [_ratio(arm, usual_reads) for arm in arms]
    comparisons = []
    for arm, ratio in zip(arms[1:], ratios[1:], strict=True):
        alpha = ALPHA / (len(arms) - 1)
        lead = _less(ratio, ratios[0]).interval(alpha)
        comparisons.append(_judged(lead, arm, arms[0], alpha))
    rates = [ratio.interval(ALPHA) for ratio in ratios]
    return [rate._replace(low=max(rate.low, 0.0)) for rate in rates], comparisons


def _ratio(arm: Sample, usual_reads: float) -> _Ratio:
    """All reads over all feeds. `usual_reads` are those of a reader who reads at all."""
    reads, feeds = arm
    readers, total = len(feeds), float(feeds.sum())
    value = float(reads.sum()) / total if readers else math.nan
    if readers < FEWEST_READERS:
        return _Ratio(value, math.inf, 1.0)
    without_each = (reads.sum() - reads) / (total - feeds)
    # Where (nearly) all read alike, as when none has read, the jackknife finds too little variance.
    differing = readers - int(np.unique(reads / feeds, return_counts=True)[1].max())
    missed = max(_FEWEST_WHO_DIFFER - differing, 0) * (usual_reads / total) ** 2
    # Kish's effective sample size: where a few readers get most feeds, only those few count.
    effective = 1 / float(np.square(feeds / total).sum())
    return _Ratio(value, (readers - 1) * float(without_each.var()) + missed, max(effective - 1, 1))


def _less(one: _Ratio, other: _Ratio) -> _Ratio:
    """Welch's difference, with Satterthwaite's degrees of freedom."""
    variance = one.variance + other.variance
    spread = sum(arm.variance**2 / arm.freedom for arm in (one, other))
    return _Ratio(one.value - other.value, variance, variance**2 / spread)


def _judged(lead: Interval, arm: Sample, first: Sample, alpha: float) -> Comparison:
    """Where the sign test is the one to decide, the interval is cut at 0 to agree with it."""
    value, low, high = lead
    if low > 0 or _chance_of_no_reads(first, beside=arm) < alpha / 2:
        cut = Interval(value, max(low, 0.0), high)
        return Comparison(cut if lead.bounded else lead, Outcome.BETTER)
    if high < 0 or _chance_of_no_reads(arm, beside=first) < alpha / 2:
        cut = Interval(value, low, min(high, 0.0))
        return Comparison(cut if lead.bounded else lead, Outcome.WORSE)
    return Comparison(
        lead, Outcome.NO_CLEAR_DIFFERENCE if lead.bounded else Outcome.TOO_FEW_READERS
    )


def _chance_of_no_reads(arm: Sample, beside: Sample) -> float:
    """The sign test that an even split put all who read into the other arm; 1 if it did not.

    It holds where intervals fail: beside one very keen reader, or with an app that sends no
    impressions, so that an arm with no reads seems to have no readers.
    """
    return 1.0 if arm.reads.any() else 0.5 ** int(np.count_nonzero(beside.reads))
