"""Stories in a feed: what a reader has already been told, and one slot for each of the others."""

import math
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array, jitable, kernel, leaf
from dateline.model.decay import DAY
from dateline.model.hashing import Index, index_of, mix, position
from dateline.model.ranking.articles import Articles, row
from dateline.model.ranking.attributes import OUTLET
from dateline.model.ranking.history import History

# In a story's coverage, an outlet's second article counts this much of its first.
_FURTHER_ARTICLE = 0.25
_COVERAGE_LIFETIME = DAY / 2
_READS_WEIGHT = 0.5
_REPEAT = 1e9  # more than scores differ by


class Seen(NamedTuple):
    """The stories of some articles."""

    rows: Array  # of those articles
    stories: Index
    copy_groups: Index
    latest: Array  # by position in `stories`: the publish time of the story's latest among them


@jitable
def seen(articles: Articles, numbers: Array) -> Seen:
    rows, count = np.empty(len(numbers), np.int32), 0
    for number in numbers:
        rows[count] = row(articles, number)
        count += rows[count] >= 0
    stories, copy_groups = np.empty(count, np.int64), np.empty(count, np.int64)
    for k in range(count):
        listing = articles.listings[rows[k]]
        # What was retracted has told nobody its story: the correction must reach its readers.
        stories[k] = -listing["number"] if listing["retracted"] else listing["story"]
        copy_groups[k] = listing["copy_group"]
    index, latest = index_of(stories), np.full(count, -np.inf)
    for k in range(count):
        first = position(index, stories[k])
        latest[first] = max(latest[first], articles.listings[rows[k]]["publish_time"])
    return Seen(rows[:count], index, index_of(copy_groups), latest)


@jitable
def told(articles: Articles, history: History) -> Seen:
    """What the reader has lately read or disliked."""
    reads, disliked = history.reads, history.disliked
    numbers = np.empty(len(reads) + len(disliked), np.int32)
    for d in range(len(numbers)):
        numbers[d] = reads[d]["article"] if d < len(reads) else disliked[d - len(reads)]
    return seen(articles, numbers)


@leaf
def old_news(listing: np.void, told: Seen) -> int:
    """The position in `told` of an article that this one adds nothing to, or -1.

    A copy adds nothing. Nor does another article of the story, unless it is a later development.
    """
    copy, same = (
        position(told.copy_groups, listing["copy_group"]),
        position(told.stories, listing["story"]),
    )
    if copy >= 0 or same < 0:
        return copy
    return -1 if listing["is_development"] and listing["publish_time"] > told.latest[same] else same


@jitable
def demote_repeats(listings: Array, rows: Array, scores: Array, served: Seen) -> int:
    """Lower the float64 score of each article that is not its story's best below all others.

    A story on an earlier page has had its best. Returns how many were not lowered.
    """
    stories = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        stories[i] = listings[rows[i]]["story"]
    index, best, count = index_of(stories), np.full(len(rows), -1), 0
    for i in range(len(rows)):
        first = position(index, stories[i])
        if best[first] < 0 or scores[i] >= scores[best[first]]:
            best[first] = i
    for i in range(len(rows)):
        if best[position(index, stories[i])] == i and position(served.stories, stories[i]) < 0:
            count += 1
        else:
            scores[i] -= _REPEAT
    return count


@kernel
def leads(articles: Articles, history: History, served: Array, rows: Array) -> Array:
    """The indices of the first of `rows` in each story, old news and earlier pages' stories aside.

    `served` holds the numbers on earlier pages.
    """
    known, kept, count = told(articles, history), np.empty(len(rows), np.int64), 0
    for i in range(len(rows)):
        kept[count] = i
        count += old_news(articles.listings[rows[i]], known) < 0
    kept = kept[:count]
    ranks = -kept.astype(np.float64)
    demote_repeats(articles.listings, rows[kept], ranks, seen(articles, served))
    return kept[ranks == -kept]  # type: ignore[no-any-return]


@kernel
def displaced_by(articles: Articles, history: History, shown: Array, at: int) -> int:
    """The number of an article, read or `shown`, that keeps the one in a row off a page; or 0."""
    listing, known, others = articles.listings[at], told(articles, history), seen(articles, shown)
    same = max(
        position(others.stories, listing["story"]),
        position(others.copy_groups, listing["copy_group"]),
    )
    if old_news(listing, known) >= 0:
        return int(articles.listings[known.rows[old_news(listing, known)]]["number"])
    return int(articles.listings[others.rows[same]]["number"]) if same >= 0 else 0


@kernel
def importance(articles: Articles, rows: Array, reads: Array, now: float) -> Array:
    """The importance of each article's story, given the live articles and their recent reads.

    It is the log of the story's coverage, where each outlet counts 1 and fades as its article
    ages, plus half the log of the story's reads.
    """
    stories, pairs = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        listing = articles.listings[rows[i]]
        stories[i] = listing["story"]
        pairs[i] = mix(stories[i]) ^ articles.values[listing["offsets"][OUTLET]]
    by_story, by_outlet = index_of(stories), index_of(pairs)
    coverage, story_reads, newest = np.zeros(len(rows)), np.zeros(len(rows)), np.zeros(len(rows))
    for i in range(len(rows)):
        story, outlet = position(by_story, stories[i]), position(by_outlet, pairs[i])
        left = math.exp((articles.listings[rows[i]]["publish_time"] - now) / _COVERAGE_LIFETIME)
        coverage[story] += _FURTHER_ARTICLE * left + (1 - _FURTHER_ARTICLE) * max(
            left - newest[outlet], 0
        )
        newest[outlet] = max(newest[outlet], left)
        story_reads[story] += reads[i]
    scores = np.empty(len(rows))
    for i in range(len(rows)):
        story = position(by_story, stories[i])
        scores[i] = math.log(coverage[story] + 1e-300) + _READS_WEIGHT * math.log1p(
            story_reads[story]
        )
    return scores
