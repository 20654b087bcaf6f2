"""How like an article is to what the reader has read: cosines with their profile, and habits."""

import math

import numpy as np

from dateline.model.compiled import F32, I64, Array, jitable, leaf
from dateline.model.content.representations import LDA, LSI, TASTE, Representation, span
from dateline.model.decay import DAY, HOUR
from dateline.model.hashing import index_of, position
from dateline.model.ranking.articles import value_range
from dateline.model.ranking.attributes import CATEGORY, SOURCE, is_blank
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.profile import ALWAYS, BY_WORD, DISLIKED, HERE, LATELY, STPM
from dateline.model.ranking.query import Context
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals.signal import POSITIVE, Scanned, Signal, log1p, signal

_REASONS = {
    HERE: Reason.READ_HERE,
    STPM: Reason.READ_HERE,
    ALWAYS: Reason.INTERESTS,
    LATELY: Reason.RECENT_READS,
    DISLIKED: Reason.UNSPECIFIED,
}
# The first stage scans no words. LSI, which approximates them, takes this share of their weight.
_WORDS_AS_LSI = 0.4


def _cosine(
    weighting: int,
    representation: Representation,
    *,
    says: str,
    prior: float,
    bounds: tuple[float, float] = POSITIVE,
) -> Signal:
    start, stop = span(representation)

    @signal(says=says, prior=prior, bounds=bounds, reason=_REASONS[weighting])
    def cosine(context: Context, candidates: Candidates, out: Array) -> None:
        wanted = context.profile.dense[weighting, start:stop]
        _products(wanted, context.articles.dense, np.uint64(start), candidates.rows, out)

    return cosine._replace(scanned=Scanned(weighting, representation))


def _word_cosine(
    weighting: int,
    *,
    says: str,
    prior: float,
    bounds: tuple[float, float] = POSITIVE,
    scanned_as: int | None = None,
) -> Signal:
    column = BY_WORD.index(weighting)

    @signal(says=says, prior=prior, bounds=bounds, reason=_REASONS[weighting])
    def cosine(context: Context, candidates: Candidates, out: Array) -> None:
        for i in range(len(out)):
            out[i] = candidates.word_cosines[i, column]

    scanned = None if scanned_as is None else Scanned(scanned_as, LSI, _WORDS_AS_LSI)
    return cosine._replace(scanned=scanned)


here_words = _word_cosine(
    HERE, says="Shares words with what the reader reads here", prior=2.5, scanned_as=HERE
)
here_lsi = _cosine(HERE, LSI, says="On the subjects that the reader reads here", prior=2.0)
here_taste = _cosine(HERE, TASTE, says="Suits those who read what the reader reads here", prior=2.0)
stpm_taste = _cosine(
    STPM, TASTE, says="Suits those who read the reader's topics for here", prior=1.0
)
always_words = _word_cosine(
    ALWAYS, says="Shares words with what the reader reads anywhere", prior=0.3, scanned_as=HERE
)
lda_profile = _cosine(ALWAYS, LDA, says="On the topics that the reader reads anywhere", prior=0.1)
always_taste = _cosine(ALWAYS, TASTE, says="Suits those who read what the reader reads", prior=0.1)
lately_words = _word_cosine(
    LATELY, says="Shares words with the reader's last few reads", prior=0.5, scanned_as=LATELY
)
disliked_words = _word_cosine(
    DISLIKED,
    says="Shares words with what the reader disliked",
    prior=-5.0,
    bounds=(-math.inf, -5.0),
)
disliked_lsi = _cosine(
    DISLIKED, LSI, says="On subjects that the reader disliked", prior=-3.0, bounds=(-math.inf, -3.0)
)


@signal(says="From a category that the reader often reads", prior=0.3, reason=Reason.CATEGORY)
def category_affinity(context: Context, candidates: Candidates, out: Array) -> None:
    _affinity(context, I64(CATEGORY), candidates.listings, out)


@signal(says="From a source that the reader often reads", prior=0.2)
def source_affinity(context: Context, candidates: Candidates, out: Array) -> None:
    _affinity(context, I64(SOURCE), candidates.listings, out)


@signal(says="Published at about the same time as the reader's last read", prior=0.0)
def same_edition(context: Context, candidates: Candidates, out: Array) -> None:
    if len(context.history.reads) and context.profile.rows[0] >= 0:
        published = context.articles.listings[context.profile.rows[0]]["publish_time"]
        for i, listing in enumerate(candidates.listings):
            out[i] = -log1p(min(abs(listing["publish_time"] - published), 7 * DAY) / HOUR)


@leaf
def _products(wanted: Array, dense: Array, start: np.uint64, rows: Array, out: Array) -> None:
    for i in range(len(rows) if wanted.any() else 0):
        at, product = np.uint32(rows[i]), F32(0)
        for j in range(len(wanted)):
            product += wanted[j] * F32(dense[at, start + np.uint64(j)])
        out[i] = product


@jitable
def _affinity(context: Context, attribute: int, listings: Array, out: Array) -> None:
    """The share of the reader's reads that have a candidate's value; of several, the largest."""
    reads, rows = context.history.reads, context.profile.rows
    catalog, values = context.articles.listings, context.articles.values
    count = 0
    for d in range(len(reads)):
        if rows[d] >= 0:
            for at in value_range(catalog[rows[d]], attribute):
                count += not is_blank(values[at])
    if not count:
        return
    read_values, weights = np.empty(count + 1, np.int64), np.empty(count + 1)
    count, total = 0, 2.0  # so that a reader of one article is not taken to read nothing else
    for d in range(len(reads)):
        if rows[d] >= 0:
            weight = reads[d]["strength"] / (1 + d / 50)
            total += weight
            for at in value_range(catalog[rows[d]], attribute):
                read_values[count], weights[count] = values[at], weight
                count += not is_blank(values[at])
    index, sums = index_of(read_values[:count]), np.zeros(count)
    for k in range(count):
        sums[position(index, read_values[k])] += weights[k]
    for i in range(len(out)):
        for at in value_range(listings[i], attribute):
            k = position(index, values[at])
            if k >= 0:
                out[i] = max(out[i], sums[k] / total)
