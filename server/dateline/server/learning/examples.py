"""Training examples: the pipeline's signals for a read and its negatives, as they then stood."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import Kind, strength
from dateline.model.geo import Fix
from dateline.model.papers.clusters import VISIT_GAP
from dateline.model.ranking import biases, retrieve, switches
from dateline.model.ranking.history import NO_STPM
from dateline.model.ranking.query import Feedback, Query
from dateline.model.ranking.score import in_visit
from dateline.model.ranking.training import Example
from dateline.model.stats.live import Stats
from dateline.server.feed import blend
from dateline.server.feed.query import FeedQuery, Past
from dateline.server.state import Reader, State
from dateline.server.state.history import FullHistory
from dateline.server.store import history, log, readers
from dateline.server.store.database import Sql

# A read is set against the articles that score best, and against a sample of the rest.
_HARD_NEGATIVES, _SAMPLED_NEGATIVES = 72, 23
_PAGE_SIZE = 30  # among whose candidates the hard negatives are
_MOST_PASSED_OVER = _HARD_NEGATIVES + _SAMPLED_NEGATIVES


class Choice(NamedTuple):
    """A read that is to be learned from."""

    time: float  # when its article was shown or, if it was not, opened
    position: int
    read: np.void  # ENTRY
    against_catalog: bool  # as well as against its page


def shown_time(sql: Sql, read: np.void) -> float | None:
    """When, in the visit of a read, its reader was shown its article."""
    reader, article, time = read[["reader", "article", "time"]].item()
    return history.last_shown(sql, reader, article, time - VISIT_GAP, time)


def examples_of(state: State, stats: Stats, choice: Choice) -> list[Example]:
    """The statistics must hold nothing later than the choice."""
    time, read = choice.time, choice.read
    if not (found := readers.rows(state.database, [int(read["reader"])])):
        return []
    reader = Reader(state.database, found[0])
    entries, stpm = reader.load(time, until=float(read["time"]) + VISIT_GAP)
    is_earlier = entries["position"] < read["position"]
    if read["article"] in entries["article"][is_earlier & (entries["kind"] == Kind.READ)]:
        return []
    # This visit's impressions are of the very feed that led to the read.
    until = time - VISIT_GAP * (entries["kind"] == Kind.SEEN)
    before = entries[is_earlier & (entries["time"] <= until)]
    if not np.isin(stpm.articles, before["article"][before["kind"] != Kind.SEEN]).all():
        stpm = NO_STPM  # It was fitted to later reads.
    known = FullHistory(state.database, reader.row, before, stpm)
    accuracy = float(read["accuracy"]) if read["accuracy"] > 0 else 0.0
    fix = Fix(float(read["latitude"]), float(read["longitude"]), accuracy)
    query = FeedQuery(state, reader, fix, Past(time, known, stats))

    eligible, [row] = query.rows_in_scope(), query.view.rows(np.array([read["article"]]))
    if row not in eligible:
        return []
    asked = blend.pipeline_query(query, _HARD_NEGATIVES + 1)
    # Votes are known only as they stand now.
    feedback = Feedback() if log.has_votes_after(state.database, time) else asked.feedback
    feedback = feedback._replace(
        category_scores=asked.feedback.category_scores,
        followed=asked.feedback.followed,
        promotions=Feedback().promotions,
    )
    asked = asked._replace(feedback=feedback, diversify=False)
    example = partial(
        Example, in_visit=in_visit(asked.history.reads, time), strength=strength(read["dwell"])
    )
    made, page = [], _page(entries, choice)
    published, rows = query.view.articles.listings["publish_time"], query.view.rows(page["article"])
    page = page[(rows >= 0) & (published[rows] <= time)]
    # Logs often date an article by its first read.
    if choice.against_catalog and published[row] <= time - 1:
        rivals = _against_catalog(query, asked, row, eligible, choice.position, len(page) > 1)
        made.append(example(*rivals, is_page=False))
    if len(page) > 1:
        made.append(example(*_against_page(query, asked, page), is_page=True))
    return made


def _against_catalog(
    query: FeedQuery, asked: Query, row: int, eligible: Array, seed: int, was_shown: bool
) -> tuple[Array, Array]:
    """An example's values and offsets."""
    sampled, stands_for = _sample(eligible, seed)
    given = np.concatenate([[row], sampled[sampled != row]], dtype=np.int32)
    ranking = blend.run(query, asked._replace(retrieve=retrieve.count_for(_PAGE_SIZE), given=given))
    # Candidate 0 is the read article, and the sampled ones follow it.
    hard = ranking.page[ranking.page != 0][:_HARD_NEGATIVES]
    others = np.setdiff1d(np.arange(1, len(given)), hard)
    offsets = np.repeat([0, math.log(stands_for)], [1 + len(hard), len(others)])
    as_served = ranking.scores
    if off := _off_when_shown(query):
        as_served = switches.without(off, ranking.weights) @ ranking.values
    values = biases.Biases(exposure=as_served * was_shown).below(ranking.values)
    return values[:, np.concatenate([[0], hard, others])], offsets


def _off_when_shown(query: FeedQuery) -> int:
    """The signals that the reader's arm lacked. They get no blame for what it did not show."""
    if (experiment := query.state.experiment) and experiment.ran_at(query.now):
        return experiment.arms[experiment.arm_of(query.reader.id)].off
    return 0


def _against_page(query: FeedQuery, asked: Query, page: Array) -> tuple[Array, Array]:
    asked = asked._replace(retrieve=0, given=query.view.rows(page["article"]), size=1)
    return biases.of_page(page).below(blend.run(query, asked).values), np.zeros(len(page))


def _page(entries: Array, choice: Choice) -> Array:
    """The impression that led to a read, then those of its visit that led to none; or nothing."""
    apart = np.abs(entries["time"] - choice.time)
    is_seen = (entries["kind"] == Kind.SEEN) & (apart <= VISIT_GAP)
    seen: Array = entries[is_seen][apart[is_seen].argsort(kind="stable")]
    seen = seen.take(np.sort(np.unique(seen["article"], return_index=True)[1]))
    if not (is_chosen := seen["article"] == choice.read["article"]).any():
        return seen.compress(is_chosen)
    is_passed_over = ~np.isin(seen["article"], entries["article"][entries["kind"] != Kind.SEEN])
    passed_over = np.flatnonzero(is_passed_over)[:_MOST_PASSED_OVER]
    return seen.take(np.concatenate([np.flatnonzero(is_chosen), passed_over]))


def _sample(rows: Array, seed: int) -> tuple[Array, float]:
    """Some rows, evenly spaced, and how many articles each stands for."""
    if len(rows) <= _SAMPLED_NEGATIVES:
        return rows, 1.0
    step = len(rows) / _SAMPLED_NEGATIVES
    start = seed * math.sqrt(2) % 1
    return rows[((np.arange(_SAMPLED_NEGATIVES) + start) * step).astype(int)], step
