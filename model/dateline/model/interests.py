"""What a reader wants at this moment: their history, weighted in several ways and summed."""

import math
from typing import NamedTuple

import numpy as np

from dateline.model import geo, quick
from dateline.model.articles import Articles, fetch, row
from dateline.model.compiled import Array, kernel
from dateline.model.events import DAY, HOUR
from dateline.model.history import History
from dateline.model.papers import stpm
from dateline.model.quick import F
from dateline.model.spaces import SPANS, TERM_BUCKETS, TERM_UNIT, TERMS, UNIT, WIDTH

# The weightings. All but STPM are kept by word too.
HERE, ALWAYS, LATELY, DISLIKED, STPM = range(5)
BY_WORD, WEIGHTINGS = 4, 5

FADE_SECONDS = 45 * DAY
_PLACE_METERS = 150.0
_EVEN_SHARE = 0.1  # of the weight at a place, spread over all reads
_EVEN_READS = 0.3  # and this many reads' worth, so that an unknown place gets the general taste
_HOUR_SPREAD = 2 * HOUR
_LAST_FEW = 5


class Moment(NamedTuple):
    now: float
    latitude: float  # NaN without a fix
    longitude: float
    accuracy: float


class Interests(NamedTuple):
    """Scaled so that a product with an article's stored vector is a cosine."""

    dense: Array  # float32 [WEIGHTINGS, WIDTH]
    slots: Array  # uint16 [TERM_BUCKETS]: a term's row in `words`; row 0 is all zeros
    words: Array  # float32 [slots, BY_WORD]
    knows_place: bool  # whether the reader has read anything near this fix


@kernel
def weigh(history: History, moment: Moment) -> tuple[Array, bool]:
    """How much each read, then each dislike, speaks for this moment; and if any was near here."""
    reads = history.reads
    weights = np.zeros((len(reads) + len(history.disliked), WEIGHTINGS), np.float32)
    weights[len(reads) :, DISLIKED] = 1
    located = not math.isnan(moment.latitude)
    x, y, z = geo.position(moment.latitude, moment.longitude)
    blur = _PLACE_METERS**2 + geo.sigma(moment.accuracy) ** 2
    topics = stpm.topics_at(
        history.gaussians, history.shares, moment.latitude, moment.longitude, moment.accuracy
    )
    always = here = by_stpm = near = 0.0
    for d in range(len(reads)):
        read = reads[d]
        base = read["strength"] * quick.decay(F((reads[0]["time"] - read["time"]) / FADE_SECONDS))
        if located and read["sigma"]:
            apart = (read["x"] - x) ** 2 + (read["y"] - y) ** 2 + (read["z"] - z) ** 2
            spread = blur + read["sigma"] ** 2
            nearness = math.sqrt(blur / spread) / (1 + apart / (4 * spread)) ** 2
            near += nearness
        else:
            # People keep hours, so the time of day stands in for a missing fix.
            days = (moment.now - read["time"]) / DAY
            apart = (days - math.floor(days + 0.5)) * DAY / _HOUR_SPREAD
            nearness = (0.4 if located else 1.0) / (1 + apart * apart / 2) ** 2
        ratio = 0.0
        for t in range(len(topics)):
            ratio += history.theta[d, t] * topics[t]
        weights[d, ALWAYS] = base
        weights[d, HERE] = base * nearness
        weights[d, STPM] = base * (ratio or nearness)
        if d < _LAST_FEW:
            weights[d, LATELY] = read["strength"] / (1 << d)
        always += base
        here += weights[d, HERE]
        by_stpm += weights[d, STPM]
    for d in range(len(reads)):
        share = weights[d, ALWAYS] / always
        weights[d, HERE] += share * (_EVEN_SHARE * here + _EVEN_READS)
        weights[d, STPM] += share * (_EVEN_SHARE * by_stpm + _EVEN_READS)
    return weights, near > 0.5


@kernel
def interests(articles: Articles, history: History, moment: Moment) -> Interests:
    n_reads = len(history.reads)
    rows = np.empty(n_reads + len(history.disliked), np.int32)
    for d in range(len(rows)):
        number = history.reads[d]["article"] if d < n_reads else history.disliked[d - n_reads]
        rows[d] = row(articles.row_of, number)
    fetch(articles, rows)
    weights, knows_place = weigh(history, moment)
    dense = np.zeros((WEIGHTINGS, WIDTH), np.float32)
    slots = np.zeros(TERM_BUCKETS, np.uint16)
    words = np.zeros((len(rows) * TERMS + 1, BY_WORD), np.float32)
    vectors, terms, strengths = articles.dense, articles.terms, articles.strengths
    used = np.uint16(1)
    for d in range(len(rows)):
        if rows[d] < 0:
            continue
        at = np.uint32(rows[d])  # unsigned, since a signed index is checked for wrapping round
        for w in range(WEIGHTINGS):
            share = weights[d, w]
            if share:
                for i in range(WIDTH):
                    dense[w, i] += share * F(vectors[at, i])
        here, always, lately, disliked = weights[d, 0], weights[d, 1], weights[d, 2], weights[d, 3]
        for i in range(TERMS):
            term, strength = terms[at, i], F(strengths[at, i])
            is_new = slots[term] == 0
            slots[term] = slot = np.uint16(slots[term] + used * is_new)
            used = np.uint16(used + is_new)
            words[slot, HERE] += here * strength
            words[slot, ALWAYS] += always * strength
            words[slot, LATELY] += lately * strength
            words[slot, DISLIKED] += disliked * strength
    _normalise(dense, words[:used])
    return Interests(dense, slots, words, knows_place)


@kernel
def _normalise(dense: Array, words: Array) -> None:
    for w in range(WEIGHTINGS):
        for space in range(len(SPANS) - 1):
            part = dense[w, SPANS[space] : SPANS[space + 1]]
            squares = F(1e-12)
            for i in range(len(part)):
                squares += part[i] * part[i]
            scale = F(1 / (UNIT * math.sqrt(squares)))
            for i in range(len(part)):
                part[i] *= scale
    scales = np.full(BY_WORD, 1e-12, np.float32)
    for slot in range(len(words)):
        for w in range(BY_WORD):
            scales[w] += words[slot, w] * words[slot, w]
    for w in range(BY_WORD):
        scales[w] = 1 / (TERM_UNIT * math.sqrt(scales[w]))
    for slot in range(len(words)):
        for w in range(BY_WORD):
            words[slot, w] *= scales[w]
