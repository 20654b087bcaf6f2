"""Why an article is on a page: a reason and, for a likeness, the read that bears it out."""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import I64, Array, jitable, leaf
from dateline.model.content.representations import LSI, span
from dateline.model.ranking import likeness
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.eligibility import Verdict, timeliness
from dateline.model.ranking.profile import ALWAYS, BY_WORD, HERE, LAST_FEW, products
from dateline.model.ranking.query import Context
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals import INDEX, SIGNALS
from dateline.model.ranking.switches import REASON_OF, is_off
from dateline.model.top_k import argmax

_LEAST_SHARE = 0.05  # a reason that adds less to the score is not worth giving
_PLACE_SHARE = 0.1  # of what likeness adds, the place must account for this much
_NEAR = 0.25  # the nearness from which a read was made here
_READS_HERE = 3  # fewer make no habit
_NO_BOUNCE = 0.5  # the strength of a read that its reader may remember
_ON_SUBJECT = 0.25  # the cosine with the reader's profile, in LSI, that bears out an interest

_REASONS = len(Reason)
_PROMOTION, _HERE_WORDS, _HERE_LSI = INDEX["promotion"], INDEX["here_words"], INDEX["here_lsi"]
_HERE_COLUMN, _ALWAYS_COLUMN = BY_WORD.index(HERE), BY_WORD.index(ALWAYS)
_BY_PLACE = tuple(
    (index, *span(signal.scanned.representation))
    for index, signal in enumerate(SIGNALS)
    if signal.reason == Reason.READ_HERE and signal.scanned and index != _HERE_WORDS
)
_LSI_START, _LSI_STOP = span(LSI)


class Explanations(NamedTuple):
    """For each slot of a page."""

    reasons: Array  # int32: its Reason
    like: Array  # int32: the row of the read that its article is most like, or -1
    words: Array  # int8 [slots, WORDS]: which of its labels that read shares; then -1


@jitable
def explain(
    context: Context,
    candidates: Candidates,
    values: Array,
    weights: Array,
    page: Array,
    slot_reasons: Array,
    off: int,
) -> Explanations:
    """The Reason whose signals add most to a score, among those that a reader would believe."""
    rows, reads = candidates.rows[page], len(context.history.reads)
    found = Explanations(
        reasons=slot_reasons[: len(page)].copy(),
        like=np.full(len(page), -1, np.int32),
        words=np.full((len(page), likeness.WORDS), -1, np.int8),
    )
    shares = np.zeros((len(page), _REASONS), np.float32)
    for s in range(len(weights)):
        for k, i in enumerate(page):
            shares[k, REASON_OF[s]] += weights[s] * values[s, i]
    gains = _gains_by_place(context, candidates, values, weights, page, rows)
    subject = _always(context, I64(_LSI_START), I64(_LSI_STOP), rows)
    overlaps = likeness.overlaps(context.articles, context.profile, rows, reads)
    for k, i in enumerate(page):
        if values[_PROMOTION, i]:
            found.reasons[k] = Reason.EDITORS_PICK.value
        if found.reasons[k] == Reason.UNSPECIFIED:
            on_subject = max(subject[k], values[_HERE_LSI, i])
            at = I64(rows[k])
            _choose(context, shares[k], gains[k], on_subject, overlaps[k], at, found, k, off)
    return found


@leaf
def _choose(
    context: Context,
    shares: Array,
    gain: float,
    subject: float,
    overlaps: Array,
    at: int,
    found: Explanations,
    k: int,
    off: int,
) -> None:
    """`shares` is by Reason, and `overlaps` by read. `at` is the row of the article in slot k."""
    here, interests, fresh = Reason.READ_HERE.value, Reason.INTERESTS.value, Reason.FRESH.value
    is_by_place = gain > _PLACE_SHARE * (shares[here] + shares[interests])
    shares[interests] += shares[here]
    shares[here] = shares[Reason.UNSPECIFIED.value] = 0
    last_resort = Reason.UNSPECIFIED.value if is_off(off, fresh) else fresh
    shares[last_resort] = max(shares[last_resort], _LEAST_SHARE)
    while True:
        reason, like = argmax(shares), -1
        if reason == interests:
            like = _most_like(context, at, overlaps, _NEAR) if is_by_place else -1
            reason = here if like >= 0 else interests
            like = like if like >= 0 else _most_like(context, at, overlaps, 0.0)
            is_believed = like >= 0 or subject >= _ON_SUBJECT
            is_believed &= not is_off(off, reason)
        elif reason == Reason.RECENT_READS:
            like = _most_like(context, at, overlaps[:LAST_FEW], 0.0)
            is_believed = like >= 0
        else:
            is_believed = True
        if is_believed:
            found.reasons[k], found.like[k] = reason, like
            if like >= 0:
                likeness.shared_keywords(context.articles, at, like, found.words[k])
            return
        shares[reason] = 0


@leaf
def _most_like(context: Context, at: int, overlaps: Array, least_nearness: float) -> int:
    """The row of the read, among those so near, that overlaps most; -1 if it is not alike."""
    articles, rows, best = context.articles, context.profile.rows, -1
    for d in range(len(overlaps)):
        is_better = overlaps[d] > (overlaps[best] if best >= 0 else 0)
        if is_better and context.profile.nearness[d] >= least_nearness and rows[d] != at:
            is_public = (
                timeliness(articles.listings[rows[d]], context.now, np.inf) == Verdict.ELIGIBLE
            )
            best = d if is_public and context.history.reads[d]["strength"] >= _NO_BOUNCE else best
    if best < 0 or not likeness.are_plainly_alike(articles, at, I64(rows[best])):
        return -1
    return int(rows[best])


@jitable
def _gains_by_place(
    context: Context,
    candidates: Candidates,
    values: Array,
    weights: Array,
    page: Array,
    rows: Array,
) -> Array:
    """How much less each would score if the reads that were made here counted like any other."""
    gains, reads_here = np.zeros(len(page), np.float32), 0
    for nearness in context.profile.nearness:
        reads_here += nearness >= _NEAR
    if reads_here < _READS_HERE:
        return gains
    for k, i in enumerate(page):
        words = candidates.word_cosines[i]
        gains[k] = weights[_HERE_WORDS] * (words[_HERE_COLUMN] - words[_ALWAYS_COLUMN])
    for signal, start, stop in _BY_PLACE:
        always = _always(context, start, stop, rows)
        for k, i in enumerate(page):
            gains[k] += weights[signal] * (values[signal, i] - always[k])
    return gains


@jitable
def _always(context: Context, start: int, stop: int, rows: Array) -> Array:
    """Some articles' cosines with all that the reader has read, in one span."""
    cosines = np.zeros(len(rows), np.float32)
    wanted = context.profile.dense[ALWAYS, start:stop]
    products(wanted, context.articles.dense, np.uint64(start), rows, cosines)
    return cosines
