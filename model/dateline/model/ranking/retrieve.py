"""Retrieval: finding the hundred or so candidates that are worth scoring in full.

They are the stories with the best first-stage scores, the best of the local news and of what the
reader follows, and what boosts, updates, their cluster, their region and others' paths lead to.
"""

import numpy as np

from dateline.model.compiled import I64, Array, jitable, leaf
from dateline.model.hashing import position
from dateline.model.prefetch import prefetch
from dateline.model.ranking import first_stage, signals, stories
from dateline.model.ranking.articles import Articles, row, same_outlet
from dateline.model.ranking.eligibility import admits, exclude
from dateline.model.ranking.first_stage import BLOCK, INELIGIBLE, STEPS, ScanIndex
from dateline.model.ranking.groups import Groups
from dateline.model.ranking.query import Context, Query
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.selection import FOLLOWED, bits_of
from dateline.model.ranking.signals.locality import fix_circle, localness
from dateline.model.ranking.switches import is_off
from dateline.model.stats import heavy_hitters, regions, tables
from dateline.model.stats.covisitation import WINDOW_READS
from dateline.model.top_k import top_k, top_k_unordered

# Rows of one block that are a multiple of this apart form a group.
_GROUPS_A_BLOCK = 128
_SAMPLED = 13  # one row in so many
_NEWEST = 6
_LOCAL, _FOLLOWED = 6, 16
_LOCAL_STORY = signals.INDEX["local_story"]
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
        return query.given.copy()
    scores = first_stage.scores(context, index, weights, in_visit)
    if len(query.pool):
        scores = _only(scores, query.pool)
    exclude(query.scope, context.articles, scores, I64(INELIGIBLE))
    best = _best(context, query, scores)
    local = _local(context, query, index.groups, scores, weights[_LOCAL_STORY])
    followed = _followed(context, query, scores)
    linked = _linked(context, query.off)

    # From here on, INELIGIBLE also marks the rows that are taken.
    most = len(query.given) + len(best) + len(local) + len(followed) + len(linked)
    rows = np.empty(most, np.int32)
    for found, at in enumerate(query.given):
        rows[found], scores[at] = at, INELIGIBLE
    found = len(query.given)
    for more in (best, local, followed, linked):
        found += _take(context, query, more, scores, rows[found:])
    return rows[:found]


@jitable
def _only(scores: Array, rows: Array) -> Array:
    kept = np.full(len(scores), INELIGIBLE, np.int16)
    for at in rows:
        kept[at] = scores[at]
    return kept


@leaf
def _may_hold(context: Context, query: Query, at: int) -> bool:
    if not admits(query.scope, context.articles, at):
        return False
    listing = context.articles.listings[at]
    if not query.diversify:
        return True
    if position(context.served.copy_groups, listing["copy_group"]) >= 0:
        return _is_promoted(context, listing)
    read = stories.old_news(listing, context.told)
    return read < 0 or _is_promoted(context, listing) or _is_sequel(context, listing, read)


@leaf
def _is_sequel(context: Context, listing: np.void, read: int) -> bool:
    """Whether an article adds to one that was read, at position `read` in `told`.

    One outlet's two articles on a story are often two angles. They are if anyone read both. A
    reader who follows the story wants all but its copies.
    """
    own = context.articles.listings[context.told.rows[read]]
    if own["copy_group"] == listing["copy_group"]:
        return False
    if bits_of(context.selection, listing["story"]) & FOLLOWED:
        return True
    if not same_outlet(context.articles, own, listing):
        return False
    pairs = context.stats.covisitation.pairs
    at = tables.find(pairs, I64(own["number"]))
    for j in range(pairs[at]["size"] if at >= 0 else 0):
        if pairs[at]["articles"][j] == listing["number"]:
            return True
    return False


@leaf
def _is_promoted(context: Context, listing: np.void) -> bool:
    """An editor's choice stands, whatever story we take it to be."""
    for promotion in context.feedback.promotions:
        if promotion["article"] == listing["number"]:
            return True
    return False


@leaf
def _take(context: Context, query: Query, rows: Array, scores: Array, out: Array) -> int:
    found = 0
    for at in rows:
        if at >= 0 and scores[at] != INELIGIBLE and _may_hold(context, query, I64(at)):
            out[found], scores[at] = at, INELIGIBLE
            found += 1
    return found


@jitable
def _best(context: Context, query: Query, scores: Array) -> Array:
    """The rows with the best scores: one a story, unless there are too few stories.

    At least k rows reach the k-th best of the groups' maxima, so only groups that reach it are
    searched. If too few of their rows will do, k grows. Past the number of groups, a sample of the
    scores gives a floor that about k rows reach.
    """
    maxima = np.full((len(scores) // BLOCK + 1) * _GROUPS_A_BLOCK, INELIGIBLE, np.int16)
    _raise_maxima(scores, maxima)
    listings, k = context.articles.listings, query.retrieve * 9 // 8
    while True:
        if k <= len(maxima):
            floor = _floor_for(maxima, k)
        else:
            floor = _floor_for(scores[::_SAMPLED].copy(), k // _SAMPLED)
        rows = _reaching(scores, maxima, max(floor, INELIGIBLE + 1))
        rows = rows[: _keep_eligible(context, query, rows)]
        ranks = np.empty(len(rows))
        for i, at in enumerate(rows):
            ranks[i] = scores[at]
        found = len(rows)
        if query.diversify:
            found = stories.demote_repeats(listings, rows, ranks, context.served)
        if found >= query.retrieve or floor == INELIGIBLE:
            return rows[top_k_unordered(ranks, query.retrieve, listings, rows)]
        k *= 4


@leaf
def _raise_maxima(scores: Array, maxima: Array) -> None:
    for start in range(0, len(scores), _GROUPS_A_BLOCK):
        part = scores[start : start + _GROUPS_A_BLOCK]
        own = maxima[start // BLOCK * _GROUPS_A_BLOCK :]
        for i in range(len(part)):
            own[i] = max(own[i], part[i])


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
def _reaching(scores: Array, maxima: Array, floor: int) -> Array:
    """The rows whose scores reach a floor."""
    groups, count = np.empty(len(maxima), np.uint32), 0
    for group, maximum in enumerate(maxima):
        groups[count] = group
        count += maximum >= floor
    rows, found = np.empty(count * (BLOCK // _GROUPS_A_BLOCK) + 1, np.int32), 0
    for group in groups[:count]:
        start = group // _GROUPS_A_BLOCK * BLOCK
        stop = min(start + BLOCK, len(scores))
        for at in range(start + group % _GROUPS_A_BLOCK, stop, _GROUPS_A_BLOCK):
            rows[found] = at
            found += scores[np.uint32(at)] >= floor
    return rows[:found]


@leaf
def _keep_eligible(context: Context, query: Query, rows: Array) -> int:
    """Move those that the feed may hold to the front, and count them."""
    found = 0
    for at in rows:
        prefetch(context.articles.listings, at)
    for at in rows if query.scope.required or query.scope.forbidden else rows[:0]:
        prefetch(context.articles.values, context.articles.listings[at]["offsets"][0])
    for at in rows:
        rows[found] = at
        found += _may_hold(context, query, I64(at))
    return found


@jitable
def _local(context: Context, query: Query, groups: Groups, scores: Array, weight: float) -> Array:
    """The rows of the local news with the best scores, once its being local is counted."""
    here, around, news = fix_circle(context.fix), context.history.frequent_places, groups.news
    rows, ranks, found = np.empty(len(news), np.int32), np.empty(len(news)), 0
    for p, place in enumerate(groups.places):
        steps = localness(place, here, around) * weight * STEPS
        for k in range(groups.starts[p], groups.starts[p + 1] if steps else 0):
            at = news[k]["row"]
            if at < len(scores) and scores[at] != INELIGIBLE:
                rows[found], ranks[found] = at, scores[at] + steps * news[k]["weight"]
                found += 1
    return _best_of(context, query, rows[:found], ranks[:found], I64(_LOCAL))


@jitable
def _followed(context: Context, query: Query, scores: Array) -> Array:
    rows = context.feedback.followed
    ranks = np.empty(len(rows))
    for i, at in enumerate(rows):
        ranks[i] = scores[at]
    return _best_of(context, query, rows, ranks, I64(_FOLLOWED))


@jitable
def _best_of(context: Context, query: Query, rows: Array, ranks: Array, count: int) -> Array:
    """So many of the best of some rows that the feed may hold."""
    k = count
    while True:
        best = rows[top_k(ranks, k, context.articles.listings, rows)]
        kept = _keep_eligible(context, query, best)
        if kept >= count or k >= len(rows):
            return best[: min(kept, count)]
        k *= 4


@jitable
def _linked(context: Context, off: int) -> Array:
    """The rows, or -1, of the articles that something else than their own scores leads to."""
    reads, feedback, newest = context.history.reads, context.feedback, context.articles.newest
    most = len(feedback.promotions) + len(feedback.cluster_favourites) + len(feedback.updated)
    numbers, chosen = np.empty(most + _MOST_LINKED + heavy_hitters.WIDTH, np.int32), 0
    for promotion in feedback.promotions:
        numbers[chosen], chosen = promotion["article"], chosen + 1
    for some in (feedback.cluster_favourites, feedback.updated):
        for number in some:
            numbers[chosen], chosen = number, chosen + 1

    # The two newest articles, and a few of the hundred before them that change with each read.
    others, found = numbers[chosen:], min(_NEWEST, newest)
    turn = reads[0]["article"] if len(reads) else 0
    for i in range(found):
        others[i] = newest - (i if i < 2 else (turn + i * 37) % min(newest, 101))

    by_region, counts = context.stats.regions, context.stats.covisitation
    grids = 0 if is_off(off, Reason.TRENDING_NEARBY.value) else len(regions.GRID_DEGREES)
    for grid in range(grids):
        key = regions.key(grid, context.fix)
        found += _leaders(by_region, key, 3.0, 0.02, others[found:])
    for d in range(0 if is_off(off, Reason.READ_NEXT.value) else min(len(reads), WINDOW_READS)):
        key = I64(reads[d]["article"])
        if d < 3:
            readers, share = (2.0, 0.02) if d else (1.0, 0.0)
            found += _leaders(counts.next_reads, key, readers, share, others[found:])
        found += _leaders(counts.pairs, key, 2.0, 0.02 * (d + 1), others[found:])
    _to_rows(context.articles, numbers[: chosen + found])
    return numbers[: chosen + found]


@leaf
def _to_rows(articles: Articles, numbers: Array) -> None:
    for i in range(len(numbers)):
        numbers[i] = row(articles, numbers[i])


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
