"""What other readers read with the articles that this reader has just read."""

import numpy as np

from dateline.model.compiled import I64, Array, jitable, leaf
from dateline.model.decay import decay
from dateline.model.hashing import Index, position
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.query import Context
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals.signal import log1p, log_lift, signal
from dateline.model.stats import counters, heavy_hitters, tables
from dateline.model.stats import item2vec as vectors
from dateline.model.stats.covisitation import PATH_LIFETIME, TRAIL_LENGTH, WINDOW_READS, path_key


@signal(says="Often read right after the reader's last read", prior=0.3, reason=Reason.READ_NEXT)
def read_next(context: Context, candidates: Candidates, out: Array) -> None:
    reads, table = context.history.reads, context.stats.covisitation.next_reads
    at = tables.find(table, I64(reads[0]["article"])) if len(reads) else -1
    if at >= 0:
        scale = 2 * _weight(reads, 0) * heavy_hitters.fast_decay(table[at], context.now)
        _add_counts(table[at], table[at]["fast"], scale, candidates.numbers, out)
        for i in range(len(out)):
            out[i] = log1p(out[i])


@signal(
    says="A large share of what follows the reader's last read", prior=0.1, reason=Reason.READ_NEXT
)
def read_next_share(context: Context, candidates: Candidates, out: Array) -> None:
    table = context.stats.covisitation.next_reads
    _next_shares(table, context.history.reads[:1], context.now, candidates.numbers, out)


@signal(
    says="A large share of what follows the reader's last few reads",
    prior=0.1,
    reason=Reason.READ_NEXT,
)
def read_next_of_last_few(context: Context, candidates: Candidates, out: Array) -> None:
    table = context.stats.covisitation.next_reads
    _next_shares(table, context.history.reads[:WINDOW_READS], context.now, candidates.numbers, out)


@signal(
    says="Often read after the reader's last two, in that order", prior=0.1, reason=Reason.READ_NEXT
)
def read_next_of_last_two(context: Context, candidates: Candidates, out: Array) -> None:
    reads, counts = context.history.reads, context.stats.covisitation
    at = tables.find(counts.next_reads, I64(reads[0]["article"])) if len(reads) > 1 else -1
    for j in range(counts.next_reads[at]["size"] if at >= 0 else 0):
        article = counts.next_reads[at]["articles"][j]
        i = position(candidates.numbers, article)
        key = path_key(reads[1]["article"], reads[0]["article"], article)
        if i >= 0 and tables.find(counts.paths, key) >= 0:
            path = counts.paths[tables.find(counts.paths, key)]
            out[i] = log1p(path["count"] * decay(context.now - path["time"], PATH_LIFETIME))


@signal(
    says="Read more than usual by those who read the reader's last few",
    prior=0.05,
    reason=Reason.READ_NEXT,
)
def covisitation(context: Context, candidates: Candidates, out: Array) -> None:
    reads, table = context.history.reads[:WINDOW_READS], context.stats.covisitation.pairs
    total = 0.0
    for d in range(len(reads)):
        at = tables.find(table, I64(reads[d]["article"]))
        if at >= 0:
            scale = _weight(reads, d) * heavy_hitters.slow_decay(table[at], context.now)
            _add_counts(table[at], table[at]["slow"], scale, candidates.numbers, out)
            total += scale * table[at]["slow_total"]
    usual = total / (candidates.totals[counters.READS_1D] + 1)
    for i in range(len(out) if total else 0):
        out[i] = log_lift(out[i], usual * candidates.counts[counters.READS_1D, i], 1.0)


@signal(
    says="Likely next for someone who read what the reader just did",
    prior=0.05,
    reason=Reason.READ_NEXT,
)
def item2vec(context: Context, candidates: Candidates, out: Array) -> None:
    if len(context.history.reads):
        table = context.stats.item2vec.vectors
        _products(table, context.history.reads[:TRAIL_LENGTH], candidates.numbers.keys, out)


@jitable
def _products(table: Array, reads: Array, numbers: Array, out: Array) -> None:
    for number in numbers:
        tables.prefetch_entry(table, number)
    trail = np.zeros(TRAIL_LENGTH, np.int32)
    for d in range(len(reads)):
        trail[d] = reads[d]["article"]
    before = vectors.context_vector(table, trail)
    for i in range(len(out)):
        at = tables.find(table, numbers[i])
        if at >= 0:
            out[i] = vectors.product(before, table[at])


@leaf
def _weight(reads: Array, d: int) -> float:
    """How much the reader's d-th last read counts."""
    return min(float(reads[d]["strength"]), 1.0) * 0.65**d


@leaf
def _next_shares(table: Array, reads: Array, now: float, index: Index, out: Array) -> None:
    for d in range(len(reads)):
        at = tables.find(table, I64(reads[d]["article"]))
        if at >= 0:
            left = heavy_hitters.slow_decay(table[at], now)
            scale = 50 * _weight(reads, d) * left / (left * table[at]["slow_total"] + 2)
            _add_counts(table[at], table[at]["slow"], scale, index, out)
    for i in range(len(out)):
        out[i] = log1p(out[i])


@leaf
def _add_counts(entry: np.void, counts: Array, scale: float, index: Index, out: Array) -> None:
    """Add the fast or slow counts of heavy hitters, times `scale`, to those that are candidates."""
    for j in range(entry["size"]):
        i = position(index, entry["articles"][j])
        if i >= 0:
            out[i] += scale * counts[j]
