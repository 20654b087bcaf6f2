"""Learning the blend's weights from a bounded sample of the deployment's own reads."""

import math
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import structlog

from dateline.model import activity, blend, events, signals
from dateline.model.activity import Activity
from dateline.model.articles import admits
from dateline.model.compiled import Array
from dateline.model.history import NO_OUTLINE
from dateline.model.papers.clusters import VISIT_GAP
from dateline.server.errors import Refusal
from dateline.server.feed.ask import Ask
from dateline.server.feed.blend import judge
from dateline.server.state import Reader, State
from dateline.server.state.follower import WEIGHTS
from dateline.server.state.reader import Past
from dateline.server.store import log, models, readers
from dateline.server.store.database import Sql

MOST_EXAMPLES = 6000
FEWEST_EXAMPLES, MOST_NEW_EXAMPLES = 400, 2000
# Every read is an example at first, then fewer and fewer, down to this many a day.
_EXAMPLES_A_DAY = 600
# A read is set against the articles that score best, and against some drawn to stand for the rest.
_RIVALS, _DRAWN = 72, 23
_PAGE_SIZE = 30  # whose candidates the rivals are
_WIDTH = 1 + _RIVALS + _DRAWN
# By the time a read this late arrives, the counts tell of its future.
_LATE_SECONDS = 120.0
_MOST_EVENTS = 20_000  # a reader with more takes too long to load for one example

logger = structlog.get_logger()


class WeightsJob:
    def __init__(self, sql: Sql, known: Mapping[str, models.Model]) -> None:
        self._examples: deque[tuple[Array, Array, float, float]] = deque(maxlen=MOST_EXAMPLES)
        self._sql = sql
        self._new = 0
        # Reads up to this position have had their say. So many examples were behind the weights.
        self._position = self._had = 0
        if model := known.get(WEIGHTS):
            self._position, self._had = model.position, int(models.load(sql, model)["examples"])

    def sample(self, entries: Array, live: Activity) -> Array:
        """The indices of the reads to learn from."""
        positions = entries[:, events.POSITION]
        lots = positions * (math.sqrt(5) - 1) / 2 % 1
        reads, reads_a_day, _ = activity.totals(live)
        is_drawn = (lots * reads < MOST_EXAMPLES) | (lots * reads_a_day < _EXAMPLES_A_DAY)
        is_read = entries[:, events.KIND] == events.READ
        # After a large import, the examples of its first third would only be pushed out again.
        after = max(self._position, log.head(self._sql) / 3 if len(entries) > 1000 else 0)
        return np.flatnonzero(is_drawn & is_read & (positions > after))

    def observe(self, state: State, read: Array) -> None:
        """Make an example of a read that `state` has not yet taken in."""
        latest = activity.totals(state.activity)[2]
        if read[events.TIME] >= max(latest - _LATE_SECONDS, state.now() - state.max_age):
            # This must not fail: the entries before this read have been counted already.
            with suppress(Refusal):
                if example := _example(state, read):
                    self._examples.append(example)
                    self._new += 1

    def run(self, state: State) -> bool:
        if self._new < min(max(FEWEST_EXAMPLES, self._had / 2), MOST_NEW_EXAMPLES):
            return False
        columns = zip(*self._examples, strict=True)
        examples = blend.Examples(*(np.array(column, np.float32) for column in columns))
        weights = blend.improved(state.weights, examples)
        self._had, self._new = max(self._had, len(self._examples)), 0
        arrays = blend.to_arrays(weights) | {"examples": np.array(self._had)}
        adopted = weights is not state.weights
        models.save(state.database, WEIGHTS, arrays, state.position, state.now())
        logger.info("weights_fitted", examples=len(self._examples), adopted=adopted)
        return True


def _example(state: State, read: Array) -> tuple[Array, Array, float, float] | None:
    position, _, number, article, time, latitude, longitude, accuracy, dwell = read.tolist()
    found = readers.rows(state.database, [int(number)])
    if not found or log.has_more_than(state.database, int(number), _MOST_EVENTS):
        return None
    reader = Reader(state.database, found[0])
    entries, outline = reader.load(time)
    if article in outline.articles:  # fitted after this read, and before a restart
        outline = NO_OUTLINE
    times, is_showing = entries[:, events.TIME], entries[:, events.KIND] == events.SEEN
    # This visit's showings are of the very feed that led to the read.
    known = (entries[:, events.POSITION] < position) & (times <= time - VISIT_GAP * is_showing)
    past = Past(state.database, reader, entries[known], outline)
    ask = Ask(state, reader, (latitude, longitude, accuracy if accuracy > 0 else 0.0), (time, past))
    listings, [row] = ask.view.articles.listings, ask.view.rows(np.array([int(article)]))
    if row < 0 or article in past.hidden or not admits(ask.scope, listings[row]):
        return None
    # Logs often date an article by its first read. No feed could have led to that one.
    if listings[row]["publish_time"] > time - 1:
        return None

    by = judge(ask)
    by = by._replace(opinions=by.opinions._replace(promotions=by.opinions.promotions[:0]))
    picked = by.candidates(_PAGE_SIZE)
    drawn, stands_for = _draw(ask, int(position))
    rows = np.concatenate([[row], picked[picked != row], drawn], dtype=np.int32)
    measured = by.signals(rows)
    n_picked = len(rows) - len(drawn)
    rivals = 1 + np.argsort(-blend.scores(measured, by.weights)[1:n_picked])[:_RIVALS]
    kept = np.append(0, rivals)
    others = n_picked + np.flatnonzero(~np.isin(drawn, rows[kept]))
    values, offsets = np.zeros((signals.COUNT, _WIDTH), np.float32), np.full(_WIDTH, -np.inf)
    values[:, : len(kept) + len(others)] = measured[:, np.append(kept, others)]
    offsets[: len(kept)], offsets[len(kept) : len(kept) + len(others)] = 0, math.log(stands_for)
    return values, offsets, by.in_visit, events.strength(dwell)


def _draw(ask: Ask, seed: int) -> tuple[Array, float]:
    """Rows in scope, drawn evenly, and how many articles each stands for."""
    rows = ask.rows_in_scope()
    if len(rows) <= _DRAWN:
        return rows, 1.0
    step = len(rows) / _DRAWN
    return rows[((np.arange(_DRAWN) + seed * math.sqrt(2) % 1) * step).astype(int)], step
