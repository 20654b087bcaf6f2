"""Why an article is on a page: a reason, and the words that it shares with the reader's history."""

import numpy as np

from dateline.model.compiled import F32, Array, jitable, leaf
from dateline.model.content.embeddings import LABELS
from dateline.model.ranking.profile import ALWAYS, BY_WORD, HERE, LATELY, Profile
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals import INDEX, SIGNALS
from dateline.model.top_k import argmax

WORDS = 3
_LEAST_SHARE = 0.05  # a reason that adds less to the score is not worth giving
_PROMOTION = INDEX["promotion"]
_REASON_OF = np.array([signal.reason for signal in SIGNALS], np.int64)
# By reason: the column of `Profile.words` that its words come from, or -1 if it has no words.
_WEIGHTING_OF = {Reason.READ_HERE: HERE, Reason.INTERESTS: ALWAYS, Reason.RECENT_READS: LATELY}
_COLUMN_OF = np.full(max(Reason) + 1, -1)
_COLUMN_OF[list(_WEIGHTING_OF)] = list(map(BY_WORD.index, _WEIGHTING_OF.values()))


@jitable
def reasons(
    values: Array, weights: Array, page: Array, slot_reasons: Array, knows_place: bool
) -> Array:
    """int32: for each candidate on the page, the Reason whose signals add most to its score."""
    found = np.full(len(page), Reason.FRESH.value, np.int32)
    shares = np.zeros((len(page), len(_COLUMN_OF)), np.float32)
    for s in range(len(weights)):
        is_nowhere = _REASON_OF[s] == Reason.READ_HERE and not knows_place
        reason = Reason.INTERESTS.value if is_nowhere else _REASON_OF[s]
        for k, i in enumerate(page):
            shares[k, reason] += weights[s] * values[s, i]
    for k, i in enumerate(page):
        most = _LEAST_SHARE
        for reason in range(len(_COLUMN_OF)):
            if reason != Reason.UNSPECIFIED and shares[k, reason] > most:
                found[k], most = reason, shares[k, reason]
        if slot_reasons[k] != Reason.UNSPECIFIED:
            found[k] = slot_reasons[k]
        if values[_PROMOTION, i]:
            found[k] = Reason.EDITORS_PICK.value
    return found


@jitable
def words(profile: Profile, terms: Array, rows: Array, reasons: Array) -> Array:
    """int8 [rows, WORDS]: which of each article's labels weigh most in the history; then -1."""
    found = np.full((len(rows), WORDS), -1, np.int8)
    shared = np.empty(LABELS, np.float32)
    for k in range(len(rows)):
        column = _COLUMN_OF[reasons[k]]
        if column >= 0:
            for j in range(LABELS):
                shared[j] = profile.words[profile.slots[terms[rows[k], j]], column]
            _take_heaviest(shared, found[k])
    return found


@leaf
def _take_heaviest(weights: Array, out: Array) -> None:
    least = F32(0)
    for w in range(len(out)):
        j = argmax(weights)
        if weights[j] <= least:
            return
        out[w], least, weights[j] = j, max(least, weights[j] / F32(5)), 0
