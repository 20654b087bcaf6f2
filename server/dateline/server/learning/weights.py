"""Learning the blend's weights from a bounded sample of the deployment's own reads."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
import structlog

from dateline.model.compiled import Array
from dateline.model.events import Kind, Reach
from dateline.model.ranking import score, training
from dateline.model.stats import counters
from dateline.server.errors import ApiError
from dateline.server.learning.examples import example_of
from dateline.server.state import State
from dateline.server.state.specs import WEIGHTS
from dateline.server.store import log, models
from dateline.server.store.database import Sql

MOST_EXAMPLES = 6000
FEWEST_EXAMPLES, MOST_NEW_EXAMPLES = 400, 2000
# Every read is an example at first, then fewer and fewer, down to this many a day.
_EXAMPLES_A_DAY = 600
# By the time a read this late arrives, the counts hold reads that came after it.
_LATE_SECONDS = 120.0

logger = structlog.get_logger()


class WeightsJob:
    def __init__(self, sql: Sql, known: Mapping[str, models.Model]) -> None:
        self.examples: deque[training.Example] = deque(maxlen=MOST_EXAMPLES)
        self._sql = sql
        self._new = 0
        # The stored weights were fitted to so many examples, from reads up to this log position.
        self._fitted_to = self._position = 0
        if (model := models.usable(known, WEIGHTS)) and (arrays := models.load(sql, model)):
            self._fitted_to, self._position = int(arrays["examples"]), model.position

    def sample(self, entries: Array, totals: counters.Totals) -> Array:
        """The indices of the reads to learn from."""
        positions = entries["position"]
        lots = positions * (math.sqrt(5) - 1) / 2 % 1
        is_drawn = lots * totals.reads < MOST_EXAMPLES
        is_drawn |= lots * totals.reads_a_day < _EXAMPLES_A_DAY
        # After a large import, the examples of its first third would only be pushed out again.
        after = max(self._position, log.head(self._sql) / 3 if len(entries) > 1000 else 0)
        is_shared_read = (entries["kind"] == Kind.READ) & (entries["reach"] >= Reach.SHARED)
        return np.flatnonzero(is_drawn & is_shared_read & (positions > after))

    def observe(self, state: State, entries: Array) -> Iterator[int]:
        """As `follower.Observer`: stop before each sampled read, and make an example of it."""
        drawn = self.sample(entries, counters.totals(state.stats.counts))
        # After a restart, the log brings reads again that the taste space was learned from.
        for index in drawn[entries["position"][drawn] > state.catalog.learned_through].tolist():
            yield index
            read, latest = entries[index], counters.totals(state.stats.counts).time
            if read["time"] >= max(latest - _LATE_SECONDS, state.now() - state.max_age):
                # This must not fail: the entries before this read have been counted already.
                with suppress(ApiError):
                    if example := example_of(state, read):
                        self.examples.append(example)
                        self._new += 1

    def run(self, state: State) -> bool:
        if self._new < min(max(FEWEST_EXAMPLES, self._fitted_to / 2), MOST_NEW_EXAMPLES):
            return False
        weights = training.improved(state.weights, training.batch(self.examples))
        self._fitted_to, self._new = max(self._fitted_to, len(self.examples)), 0
        arrays = score.to_arrays(weights) | {"examples": np.array(self._fitted_to)}
        adopted = weights is not state.weights
        models.save(state.database, WEIGHTS, arrays, state.position, state.now())
        logger.info("weights_fitted", examples=len(self.examples), adopted=adopted)
        return True
