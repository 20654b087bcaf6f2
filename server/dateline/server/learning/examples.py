"""A training example: the pipeline's signals for a read and its negatives, just before the read."""

import math

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import Kind, strength
from dateline.model.geo import Fix
from dateline.model.papers.clusters import VISIT_GAP
from dateline.model.ranking import retrieve
from dateline.model.ranking.history import NO_STPM
from dateline.model.ranking.score import in_visit
from dateline.model.ranking.training import Example
from dateline.server.feed import blend
from dateline.server.feed.query import FeedQuery
from dateline.server.state import Reader, State
from dateline.server.state.reader import FullHistory
from dateline.server.store import log, readers

# A read is set against the articles that score best, and against a sample of the rest.
_HARD_NEGATIVES, _SAMPLED_NEGATIVES = 72, 23
_PAGE_SIZE = 30  # among whose candidates the hard negatives are
_MOST_EVENTS = 20_000  # a reader with more takes too long to load for one example


def example_of(state: State, read: np.void) -> Example | None:
    """For a read that `state` has not yet counted; None if no feed could have led to it."""
    if (query := _query_before(state, read)) is None:
        return None
    eligible, [row] = query.rows_in_scope(), query.view.rows(np.array([read["article"]]))
    # Logs often date an article by its first read.
    if row not in eligible or query.view.articles.listings[row]["publish_time"] > query.now - 1:
        return None

    sampled, stands_for = _sample(eligible, int(read["position"]))
    sampled = sampled[sampled != row]
    asked = blend.pipeline_query(query, _HARD_NEGATIVES + 1)
    asked = asked._replace(
        feedback=asked.feedback._replace(promotions=asked.feedback.promotions[:0]),
        retrieve=retrieve.count_for(_PAGE_SIZE),
        given=np.concatenate([[row], sampled], dtype=np.int32),
        diversify=False,
    )
    ranking = blend.run(query, asked)
    # Candidate 0 is the read article, and the sampled ones follow it.
    hard = ranking.page[ranking.page != 0][:_HARD_NEGATIVES]
    others = np.setdiff1d(1 + np.arange(len(sampled)), hard)
    return Example(
        values=ranking.values[:, np.concatenate([[0], hard, others])],
        offsets=np.repeat([0, math.log(stands_for)], [1 + len(hard), len(others)]),
        in_visit=in_visit(asked.history.reads, query.now),
        strength=strength(read["dwell"]),
    )


def _query_before(state: State, read: np.void) -> FeedQuery | None:
    number, time = int(read["reader"]), float(read["time"])
    found = readers.rows(state.database, [number])
    if not found or log.has_more_than(state.database, number, _MOST_EVENTS):
        return None
    reader = Reader(state.database, found[0])
    entries, stpm = reader.load(time, until=time)
    if read["article"] in stpm.articles:  # fitted after this read, and before a restart
        stpm = NO_STPM
    # This visit's impressions are of the very feed that led to the read.
    until = time - VISIT_GAP * (entries["kind"] == Kind.SEEN)
    known = (entries["position"] < read["position"]) & (entries["time"] <= until)
    history = FullHistory(state.database, reader, entries[known], stpm)
    accuracy = float(read["accuracy"]) if read["accuracy"] > 0 else 0.0
    fix = Fix(float(read["latitude"]), float(read["longitude"]), accuracy)
    return FeedQuery(state, reader, fix, (time, history))


def _sample(rows: Array, seed: int) -> tuple[Array, float]:
    """Some rows, evenly spaced, and how many articles each stands for."""
    if len(rows) <= _SAMPLED_NEGATIVES:
        return rows, 1.0
    step = len(rows) / _SAMPLED_NEGATIVES
    return rows[
        ((np.arange(_SAMPLED_NEGATIVES) + seed * math.sqrt(2) % 1) * step).astype(int)
    ], step
