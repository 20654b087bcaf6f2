"""What a reader wants here and now: their history, weighted in several ways and summed."""

import math
from typing import NamedTuple

import numpy as np

from dateline.model import geo
from dateline.model.compiled import F32, Array, jitable, leaf
from dateline.model.content.embeddings import TERM_BUCKETS, TERM_UNIT, TERMS, UNIT
from dateline.model.content.representations import MEANING, REPRESENTATIONS, WIDTH, span
from dateline.model.decay import DAY, HOUR, decay
from dateline.model.geo import Fix
from dateline.model.papers import stpm
from dateline.model.ranking.articles import Articles, prefetch_rows, row
from dateline.model.ranking.history import History

# The weightings of a history; see `_weights`.
WEIGHTINGS = HERE, ALWAYS, LATELY, DISLIKED, STPM = tuple(range(5))
BY_WORD = (HERE, ALWAYS, LATELY, DISLIKED)  # those that are also summed word by word

_READ_LIFETIME = 45 * DAY
_PLACE_METERS = 150.0
_EVEN_SHARE = 0.1  # of the weight at a place, spread over all reads
_EVEN_READS = 0.3  # and this many reads' worth, so that an unknown place gets the general taste
_HOUR_SPREAD = 2 * HOUR
LAST_FEW = 5
_SPANS = tuple(map(span, REPRESENTATIONS))
_WITHOUT_MEANING, _ = span(MEANING)


class Profile(NamedTuple):
    """Scaled so that a product with an article's stored vector is a cosine."""

    rows: Array  # int32: of each read, then each dislike; -1 if the catalog lacks it
    dense: Array  # float32 [WEIGHTINGS, WIDTH]; zeros in a span that the articles lack
    slots: Array  # uint16 [TERM_BUCKETS]: a term's row in `words`; row 0 is all zeros
    words: Array  # float32 [slots, BY_WORD]
    nearness: Array  # float32 [reads]: to this fix, from 0 to 1; 0 if either has none


@jitable
def build(articles: Articles, history: History, now: float, fix: Fix) -> Profile:
    reads, disliked = history.reads, history.disliked
    rows = np.empty(len(reads) + len(disliked), np.int32)
    for d in range(len(rows)):
        rows[d] = row(articles, reads[d]["article"] if d < len(reads) else disliked[d - len(reads)])
    prefetch_rows(articles, rows)
    weights, nearness = _weights(history, now, fix)
    slots, words = _sum_words(articles.terms, articles.strengths, rows, weights)
    dense = _sum_dense(articles.dense, rows, weights)
    return Profile(rows=rows, dense=dense, slots=slots, words=words, nearness=nearness)


@leaf
def products(wanted: Array, dense: Array, start: np.uint64, rows: Array, out: Array) -> None:
    """Of a span of a profile with that span of some articles' vectors. A span of zeros is left."""
    for i in range(len(rows) if wanted.any() else 0):
        at, product = np.uint32(rows[i]), F32(0)
        for j in range(len(wanted)):
            product += wanted[j] * F32(dense[at, start + np.uint64(j)])
        out[i] = product


@jitable
def _weights(history: History, now: float, fix: Fix) -> tuple[Array, Array]:
    """Each read's, then each dislike's, weight in each weighting; and `Profile.nearness`."""
    reads, theta = history.reads, history.theta
    weights = np.zeros((len(reads) + len(history.disliked), len(WEIGHTINGS)), np.float32)
    for d in range(len(reads), len(weights)):
        weights[d, DISLIKED] = 1
    located = not math.isnan(fix.latitude)
    x, y, z = geo.position(fix.latitude, fix.longitude)
    blur = _PLACE_METERS**2 + geo.sigma(fix.accuracy) ** 2
    topics = stpm.topics_at(
        history.gaussians, history.shares, fix.latitude, fix.longitude, fix.accuracy
    )
    always = here = by_stpm = 0.0
    near = np.zeros(len(reads), np.float32)
    for d in range(len(reads)):
        read = reads[d]
        base = read["strength"] * decay(reads[0]["time"] - read["time"], _READ_LIFETIME)
        if located and read["sigma"]:
            spread = blur + read["sigma"] ** 2
            apart = geo.squared_chord(read, x, y, z)
            nearness = math.sqrt(blur / spread) / (1 + apart / (4 * spread)) ** 2
            near[d] = nearness
        else:
            # People keep hours, so the time of day stands in for a missing fix.
            days = (now - read["time"]) / DAY
            apart = (days - math.floor(days + 0.5)) * DAY / _HOUR_SPREAD
            nearness = (0.4 if located else 1.0) / (1 + apart * apart / 2) ** 2
        ratio = 0.0
        for t in range(len(topics)):
            ratio += theta[d, t] * topics[t]
        weights[d, ALWAYS] = base
        weights[d, HERE] = base * nearness
        weights[d, STPM] = base * (ratio or nearness)
        if d < LAST_FEW:
            weights[d, LATELY] = read["strength"] / (1 << d)
        always += base
        here += weights[d, HERE]
        by_stpm += weights[d, STPM]
    for d in range(len(reads)):
        share = weights[d, ALWAYS] / always
        weights[d, HERE] += share * (_EVEN_SHARE * here + _EVEN_READS)
        weights[d, STPM] += share * (_EVEN_SHARE * by_stpm + _EVEN_READS)
    return weights, near


@jitable
def _sum_dense(vectors: Array, rows: Array, weights: Array) -> Array:
    dense = np.zeros((len(WEIGHTINGS), WIDTH), np.float32)
    for d in range(len(rows)):
        at = np.uint32(rows[d])  # unsigned, since a signed index is checked for wrapping round
        for w in range(len(WEIGHTINGS) if rows[d] >= 0 else 0):
            weight = weights[d, w]
            if weight:
                # Loops of a constant length are unrolled.
                for i in range(_WITHOUT_MEANING):
                    dense[w, i] += weight * F32(vectors[at, i])
                if vectors.shape[1] == WIDTH:
                    for i in range(_WITHOUT_MEANING, WIDTH):
                        dense[w, i] += weight * F32(vectors[at, i])
    for w in range(len(WEIGHTINGS)):
        for start, stop in _SPANS:
            part = dense[w, start:stop]
            squares = F32(1e-12)
            for i in range(len(part)):
                squares += part[i] * part[i]
            scale = F32(1 / (UNIT * math.sqrt(squares)))
            for i in range(len(part)):
                part[i] *= scale
    return dense


@jitable
def _sum_words(terms: Array, strengths: Array, rows: Array, weights: Array) -> tuple[Array, Array]:
    slots = np.zeros(TERM_BUCKETS, np.uint16)
    words = np.zeros((len(rows) * TERMS + 1, len(BY_WORD)), np.float32)
    factors = np.empty(len(BY_WORD), np.float32)
    used = np.uint16(1)
    for d in range(len(rows)):
        at = np.uint32(rows[d])
        for column, weighting in enumerate(BY_WORD):
            factors[column] = weights[d, weighting]
        for i in range(TERMS if rows[d] >= 0 else 0):
            term, strength = terms[at, i], F32(strengths[at, i])
            is_new = slots[term] == 0
            slots[term] = slot = np.uint16(slots[term] + used * is_new)
            used = np.uint16(used + is_new)
            for column in range(len(BY_WORD)):
                words[slot, column] += factors[column] * strength
    for column in range(len(BY_WORD)):
        squares = F32(1e-12)
        for k in range(used):
            squares += words[k, column] * words[k, column]
        factors[column] = 1 / (TERM_UNIT * math.sqrt(squares))
    for k in range(used):
        for column in range(len(BY_WORD)):
            words[k, column] *= factors[column]
    return slots, words
