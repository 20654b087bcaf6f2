"""Retrieval: finding the hundred or so candidates that are worth scoring in full.

They are those with the best first-stage scores, and those that editors' promotions, the reader's
cluster, their region and other readers' paths lead to.
"""

import numpy as np

from dateline.model.compiled import I64, Array, jitable, leaf
from dateline.model.prefetch import prefetch
from dateline.model.ranking import first_stage
from dateline.model.ranking.articles import Articles, row
from dateline.model.ranking.eligibility import Scope, admits, exclude
from dateline.model.ranking.first_stage import BLOCK, INELIGIBLE, ScanIndex
from dateline.model.ranking.query import Context, Query
from dateline.model.stats import heavy_hitters, regions, tables
from dateline.model.stats.covisitation import WINDOW_READS
from dateline.model.top_k import top_k_unordered

# Rows of one block that are a multiple of this apart form a group.
_GROUPS_A_BLOCK = 128
_NEWEST = 6
_MOST_LINKED = 400


def count_for(size: int) -> int:
    """How many candidates the first stage should find for a page of `size`."""
    return size * 3 // 2 + 34


@jitable
def retrieve(
    context: Context, index: ScanIndex, query: Query, weights: Array, in_visit: float
) -> Array:
    """The rows of distinct candidates, starting with those that the query gives."""
    if not query.retrieve:
        return query.given
    articles, scope = context.articles, query.scope
    scores = first_stage.scores(context, index, weights, in_visit)
    exclude(scope, articles, scores, I64(INELIGIBLE))
    best, linked = _best(scope, articles, scores, query.retrieve), _linked(context)

    # From here on, INELIGIBLE also marks the rows that are taken.
    rows = np.empty(len(query.given) + len(best) + len(linked), np.int32)
    for found, at in enumerate(query.given):
        rows[found], scores[at] = at, INELIGIBLE
    found = len(query.given)
    for k in range(len(best) + len(linked)):
        at = I64(best[k]) if k < len(best) else row(articles, linked[k - len(best)])
        if at >= 0 and scores[at] != INELIGIBLE and admits(scope, articles, at):
            rows[found], scores[at] = at, INELIGIBLE
            found += 1
    return rows[:found]


@jitable
def _best(scope: Scope, articles: Articles, scores: Array, count: int) -> Array:
    """The `count` eligible rows with the best scores.

    At least k rows reach the k-th best of the groups' maxima, so only groups that reach it are
    searched. If too few of their rows are eligible, k grows.
    """
    maxima = np.full((len(scores) // BLOCK + 1) * _GROUPS_A_BLOCK, INELIGIBLE, np.int16)
    for start in range(0, len(scores), _GROUPS_A_BLOCK):
        part = scores[start : start + _GROUPS_A_BLOCK]
        own = maxima[start // BLOCK * _GROUPS_A_BLOCK :]
        for i in range(len(part)):
            own[i] = max(own[i], part[i])
    k = count
    while True:
        floor = _floor_for(maxima, k)
        rows = _eligible_from(scope, articles, scores, maxima, max(floor, INELIGIBLE + 1))
        if len(rows) >= count or floor == INELIGIBLE:
            break
        k *= 4
    own_scores = np.empty(len(rows), np.int16)
    for i, at in enumerate(rows):
        own_scores[i] = scores[at]
    best = top_k_unordered(own_scores, count, articles.listings, rows)
    for i in range(len(best)):
        best[i] = rows[best[i]]
    return best


@leaf
def _floor_for(maxima: Array, k: int) -> int:
    """The highest score that k groups reach, by bisection; INELIGIBLE if there are not so many."""
    low, high = INELIGIBLE, 32767
    while low < high:
        middle, reaching = np.int16((low + high + 1) >> 1), np.int32(0)
        for i in range(len(maxima)):
            reaching = np.int32(reaching + (maxima[i] >= middle))
        low, high = (int(middle), high) if reaching >= k else (low, int(middle) - 1)
    return low


@jitable
def _eligible_from(
    scope: Scope, articles: Articles, scores: Array, maxima: Array, floor: int
) -> Array:
    """The eligible rows whose scores reach a floor."""
    groups = reached = found = 0
    for maximum in maxima:
        groups += maximum >= floor
    rows = np.empty(groups * (BLOCK // _GROUPS_A_BLOCK) + 1, np.int32)
    for group in range(len(maxima)):
        if maxima[group] >= floor:
            start = group // _GROUPS_A_BLOCK * BLOCK
            stop = min(start + BLOCK, len(scores))
            for at in range(start + group % _GROUPS_A_BLOCK, stop, _GROUPS_A_BLOCK):
                rows[reached] = at
                reached += scores[at] >= floor
    for i in range(reached):
        prefetch(articles.listings, rows[i])
    for i in range(reached):
        rows[found] = rows[i]
        found += admits(scope, articles, I64(rows[i]))
    return rows[:found]


@jitable
def _linked(context: Context) -> Array:
    """The numbers of the articles that something else than their first-stage score leads to."""
    reads, feedback, newest = context.history.reads, context.feedback, context.articles.newest
    chosen = len(feedback.promotions) + len(feedback.cluster_favourites)
    numbers = np.empty(chosen + _MOST_LINKED + heavy_hitters.WIDTH, np.int32)
    for i in range(len(feedback.promotions)):
        numbers[i] = feedback.promotions[i]["article"]
    for i, number in enumerate(feedback.cluster_favourites):
        numbers[len(feedback.promotions) + i] = number

    # The two newest articles, and a few of the hundred before them that change with each read.
    others, found = numbers[chosen:], min(_NEWEST, newest)
    turn = reads[0]["article"] if len(reads) else 0
    for i in range(found):
        others[i] = newest - (i if i < 2 else (turn + i * 37) % min(newest, 101))

    by_region, counts = context.stats.regions, context.stats.covisitation
    for grid in range(len(regions.GRID_DEGREES)):
        key = regions.key(grid, context.fix)
        found += _leaders(by_region, key, 3.0, 0.02, others[found:])
    for d in range(min(len(reads), WINDOW_READS)):
        key = I64(reads[d]["article"])
        if d < 3:
            readers, share = (2.0, 0.02) if d else (1.0, 0.0)
            found += _leaders(counts.next_reads, key, readers, share, others[found:])
        found += _leaders(counts.pairs, key, 2.0, 0.02 * (d + 1), others[found:])
    return numbers[: chosen + found]


@leaf
def _leaders(table: Array, key: int, readers: float, share: float, out: Array) -> int:
    """Write the heavy hitters with so many readers and such a share, if there is room for all."""
    at, found = tables.find(table, key), 0
    if at >= 0 and len(out) > heavy_hitters.WIDTH:
        entry = table[at]
        for j in range(entry["size"]):
            if entry["slow"][j] > readers - 1 and entry["fast"][j] >= share * entry["fast_total"]:
                out[found] = entry["articles"][j]
                found += 1
    return found
