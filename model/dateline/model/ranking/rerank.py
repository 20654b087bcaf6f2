"""Re-ranking for diversity: one slot a story, several subjects, room for cold-start articles."""

import numpy as np

from dateline.model.compiled import I64, Array, jitable, leaf
from dateline.model.content.embeddings import TERM_BUCKETS, TERM_UNIT, TERMS, UNIT
from dateline.model.content.representations import LSI, span
from dateline.model.decay import DAY
from dateline.model.ranking.articles import Articles, row, value_range
from dateline.model.ranking.attributes import CATEGORY, OUTLET, is_blank
from dateline.model.ranking.candidates import Candidates
from dateline.model.ranking.query import PINNED, Context, Query
from dateline.model.stats import counters, tables
from dateline.model.top_k import top_k

_NEAR_DUPLICATE = 0.6  # the cosine, by words, from which two articles tell one story
_ENOUGH_WORDS = 8  # with fewer, two articles can be alike by chance
_SAME_SUBJECT = 0.2  # the cosine, in LSI, from which two articles crowd each other
_SUBJECT_PENALTY = 0.8  # for each article on the very same subject that is higher on the page
_CATEGORY_PENALTY = 0.08  # and for each one of its category
_REPEAT_PENALTY = 100.0  # for an outlet's second take on a story: it only fills an empty slot
_DISCOVERY_EVERY = 10
_COLD_START_SECONDS = DAY
_COLD_START_IMPRESSIONS = 50.0
_LAST_READS = 8
_LSI_START, _LSI_STOP = span(LSI)


@jitable
def rerank(
    context: Context, query: Query, candidates: Candidates, scores: Array
) -> tuple[Array, Array]:
    """The candidates on the page, in order, and whether each fills a slot kept for discovery."""
    articles, rows = context.articles, candidates.rows
    for_discovery = np.zeros(query.size, np.bool_)
    if not query.diversify:
        return top_k(scores, query.size, articles.listings, rows), for_discovery

    earlier, n_read = _earlier_rows(articles, context.history.reads, query.served, query.size)
    n_earlier = len(earlier) - query.size
    left = scores.copy()  # less penalties; minus infinity once an article has its slot
    compared = np.zeros(len(rows), np.int32)
    by_term = np.zeros(TERM_BUCKETS, np.uint8)
    is_cold = _cold_starts(candidates, context.stats.counts)
    page = np.empty(query.size, np.int64)
    found = since_cold = 0
    while found < query.size and len(rows):
        best = -1
        if since_cold >= _DISCOVERY_EVERY - 1:
            best = _best_cold_start(left, is_cold)
            since_cold *= best >= 0
        for_discovery[found] = best >= 0
        if best < 0:
            best = top_k(left, I64(1), articles.listings, rows)[0]
        if left[best] == -np.inf:
            break
        # Stories are compared only when an article is about to get its slot, so most never are.
        if compared[best] < n_earlier and left[best] < PINNED / 2:
            others = earlier[compared[best] : n_earlier]
            penalty = duplicate_penalty(
                articles, I64(rows[best]), others, n_read - compared[best], by_term
            )
            compared[best] = n_earlier
            if penalty:
                left[best] -= penalty
                continue
        since_cold = 0 if is_cold[best] else since_cold + 1
        page[found], earlier[n_earlier], left[best] = best, rows[best], -np.inf
        found += 1
        n_earlier += 1
        _penalise_similar(articles, candidates, best, left)
    return page[:found], for_discovery


def near_duplicate(articles: Articles, at: int, reads: Array, shown: Array) -> int:
    """The number of an article, read or shown, whose story the one in row `at` repeats; or 0."""
    earlier, n_read = _earlier_rows(articles, reads, shown, 0)
    by_term = np.zeros(TERM_BUCKETS, np.uint8)
    for k, other in enumerate(earlier):
        if duplicate_penalty(articles, at, earlier[k : k + 1], n_read - k, by_term):
            return int(articles.listings[other]["number"])
    return 0


@jitable
def _earlier_rows(articles: Articles, reads: Array, served: Array, room: int) -> tuple[Array, int]:
    """The rows of the last reads and of earlier pages, then `room` more; and how many are reads."""
    earlier = np.empty(_LAST_READS + len(served) + room, np.int32)
    count = 0
    for read in reads[:_LAST_READS]:
        earlier[count] = row(articles, read["article"])
        count += earlier[count] >= 0
    n_read = count
    for number in served:
        earlier[count] = row(articles, number)
        count += earlier[count] >= 0
    return earlier[: count + room], n_read


@leaf
def duplicate_penalty(
    articles: Articles, at: int, others: Array, n_read: int, by_term: Array
) -> float:
    """What an article loses for telling the story of others, of which the first `n_read` were read.

    `by_term` is zeros, and is left so.
    """
    listings, terms, strengths = articles.listings, articles.terms, articles.strengths
    a, values = np.uint32(at), articles.values
    outlet = values[listings[a]["offsets"][OUTLET]]
    has_rivals = not is_blank(outlet) and strengths[a, _ENOUGH_WORDS - 1] > 0
    for i in range(TERMS):
        by_term[terms[a, i]] |= strengths[a, i]
    penalty = 0.0
    for k in range(len(others)):
        b, shared = np.uint32(others[k]), 0
        other_outlet = values[listings[b]["offsets"][OUTLET]]
        is_rival = has_rivals and other_outlet != outlet and not is_blank(other_outlet)
        if k < n_read and not is_rival:
            continue
        for i in range(TERMS):
            shared += by_term[terms[b, i]] * strengths[b, i]
        if shared >= _NEAR_DUPLICATE * TERM_UNIT**2:
            # The subjects' cosine is 0 with no model yet, or one that knows none of the words.
            subject = _subject_cosine(articles.dense, a, b)
            if subject > _NEAR_DUPLICATE or not subject:
                penalty += np.inf if is_rival else _REPEAT_PENALTY
    for i in range(TERMS):
        by_term[terms[a, i]] = 0
    return penalty


@leaf
def _penalise_similar(articles: Articles, candidates: Candidates, chosen: int, left: Array) -> None:
    """Lower the candidates that are like the one that has just got its slot."""
    dense, strengths, values = articles.dense, articles.strengths, articles.values
    rows, listings = candidates.rows, candidates.listings
    b, category = np.uint32(rows[chosen]), values[listings[chosen]["offsets"][CATEGORY]]
    for i in range(len(rows)):
        a = np.uint32(rows[i])
        if -np.inf < left[i] < PINNED / 2:
            if strengths[a, _ENOUGH_WORDS - 1]:
                excess = max(_subject_cosine(dense, a, b) - _SAME_SUBJECT, 0.0)
                left[i] -= excess * (_SUBJECT_PENALTY / (1 - _SAME_SUBJECT))
            if not is_blank(category):
                for at in value_range(listings[i], CATEGORY):
                    left[i] -= _CATEGORY_PENALTY * (values[at] == category)


@leaf
def _subject_cosine(dense: Array, a: np.uint32, b: np.uint32) -> float:
    product = np.int16(0)  # it fits, since both vectors have the length UNIT
    for i in range(_LSI_START, min(_LSI_STOP, dense.shape[1])):  # a constant would be unrolled
        product = np.int16(product + dense[a, i] * dense[b, i])
    return float(product) / UNIT**2


@jitable
def _cold_starts(candidates: Candidates, table: Array) -> Array:
    """Whether each is recent, read by nobody, and not yet passed over by many."""
    is_cold = np.zeros(len(candidates.rows), np.bool_)
    for i, listing in enumerate(candidates.listings):
        if candidates.now - listing["publish_time"] <= _COLD_START_SECONDS:
            at = tables.find(table, I64(listing["number"]))
            is_cold[i] = at < 0 or not (
                table[at]["readers"]
                or table[at]["counts"][counters.IMPRESSIONS_1D] > _COLD_START_IMPRESSIONS
            )
    return is_cold


@leaf
def _best_cold_start(left: Array, is_cold: Array) -> int:
    """The best of them that is no repeat; -1 if there is none, or while a pin awaits its slot."""
    best, top = -1, -_REPEAT_PENALTY / 2
    for i in range(len(left)):
        if left[i] > PINNED / 2:
            return -1
        if is_cold[i] and left[i] > top:
            best, top = i, left[i]
    return best
