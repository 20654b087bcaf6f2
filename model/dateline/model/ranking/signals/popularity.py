"""How new an article is, and how much it is read. These are the same for every reader."""

from dateline.model.compiled import Array
from dateline.model.decay import HOUR, decay
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals.signal import (
    ANY_SIGN,
    NEGATIVE,
    POSITIVE,
    Signal,
    log1p,
    log_lift,
    signal,
    signed_log1p,
)
from dateline.model.stats import counters


def _log_count(
    counter: int, *, says: str, prior: float, bounds: tuple[float, float] = POSITIVE
) -> Signal:
    @signal(says=says, prior=prior, bounds=bounds, reason=Reason.TRENDING, static=True)
    def log_count(candidates: Candidates, out: Array) -> None:
        for i in range(len(out)):
            out[i] = log1p(2 * candidates.counts[counter, i])

    return log_count


reads_5_minutes = _log_count(counters.READS_5M, says="Much read in the last minutes", prior=0.1)
reads_30_minutes = _log_count(
    counters.READS_30M, says="Much read in the last half hour", prior=0.15
)
reads_3_hours = _log_count(counters.READS_3H, says="Much read in the last hours", prior=0.15)
reads_1_day = _log_count(
    counters.READS_1D, says="Much read in the last day", prior=0.05, bounds=ANY_SIGN
)
visit_starts_30_minutes = _log_count(
    counters.VISIT_STARTS_30M,
    says="Often the first read of a visit, in the last half hour",
    prior=0.0,
    bounds=ANY_SIGN,
)
visit_starts_6_hours = _log_count(
    counters.VISIT_STARTS_6H,
    says="Often the first read of a visit, in the last hours",
    prior=0.0,
    bounds=ANY_SIGN,
)


@signal(
    says="Opened by more of those who see it than most",
    prior=0.5,
    reason=Reason.TRENDING,
    static=True,
)
def click_through(candidates: Candidates, out: Array) -> None:
    counts, totals = candidates.counts, candidates.totals
    if totals[counters.IMPRESSIONS_1D] >= 1:
        usual = min(totals[counters.READS_1D] / totals[counters.IMPRESSIONS_1D], 1)
        for i in range(len(out)):
            shown = counts[counters.IMPRESSIONS_1D, i]
            out[i] = log_lift(min(counts[counters.READS_1D, i], shown), usual * shown, 3.0)


@signal(says="Published long ago", prior=-0.25, bounds=NEGATIVE, static=True)
def age(candidates: Candidates, out: Array) -> None:
    for i, listing in enumerate(candidates.listings):
        out[i] = log1p(max(candidates.now - listing["publish_time"], 0.0) / HOUR)


@signal(says="Published in the last few hours", prior=0.3, reason=Reason.FRESH, static=True)
def fresh(candidates: Candidates, out: Array) -> None:
    for i, listing in enumerate(candidates.listings):
        out[i] = decay(candidates.now - listing["publish_time"], 6 * HOUR)


@signal(
    says="Liked by more readers than dislike it", prior=0.2, reason=Reason.TRENDING, static=True
)
def likes(candidates: Candidates, out: Array) -> None:
    for i in range(len(out)):
        out[i] = signed_log1p(candidates.votes[i])
