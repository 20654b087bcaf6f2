"""How like an article is to what the reader has read: cosines with their profile."""

import math

import numpy as np

from dateline.model.compiled import Array
from dateline.model.content.representations import LDA, LSI, MEANING, TASTE, Representation, span
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.profile import ALWAYS, BY_WORD, DISLIKED, HERE, LATELY, STPM, products
from dateline.model.ranking.query import Context
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals.signal import POSITIVE, Scanned, Signal, signal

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
        products(wanted, context.articles.dense, np.uint64(start), candidates.rows, out)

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
here_meaning = _cosine(HERE, MEANING, says="Means what the reader reads here", prior=1.0)
always_words = _word_cosine(
    ALWAYS, says="Shares words with what the reader reads anywhere", prior=0.3, scanned_as=HERE
)
lda_profile = _cosine(ALWAYS, LDA, says="On the topics that the reader reads anywhere", prior=0.1)
always_taste = _cosine(ALWAYS, TASTE, says="Suits those who read what the reader reads", prior=0.1)
always_meaning = _cosine(ALWAYS, MEANING, says="Means what the reader reads anywhere", prior=0.5)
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
