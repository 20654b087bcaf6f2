"""Learning the blend's weights from the stored examples of the deployment's own reads."""

from collections.abc import Mapping

import numpy as np
import structlog

from dateline.model.ranking import score, training
from dateline.server.state import State
from dateline.server.state.specs import EXAMPLE, WEIGHTS
from dateline.server.store import examples, models
from dateline.server.store.database import Sql

FEWEST_EXAMPLES, MOST_NEW_EXAMPLES = 400, 1000

logger = structlog.get_logger()


class WeightsJob:
    def __init__(self, sql: Sql, known: Mapping[str, models.Model]) -> None:
        # The stored weights were fitted to so many examples, when so many had ever been made.
        self._fitted_to = self._made = 0
        if (model := models.usable(known, WEIGHTS)) and (arrays := models.load(sql, model)):
            self._fitted_to, self._made = int(arrays["examples"]), int(arrays.get("made", 0))

    def run(self, state: State) -> bool:
        made = examples.count(state.database)
        if made - self._made < min(max(FEWEST_EXAMPLES, self._fitted_to / 2), MOST_NEW_EXAMPLES):
            return False
        stored = list(
            filter(None, map(training.from_bytes, examples.load(state.database, EXAMPLE)))
        )
        if len(stored) < FEWEST_EXAMPLES:  # The others were erased, or have other signals.
            self._made = made - len(stored)
            return False
        weights = training.improved(state.weights, training.batch(stored))
        fitted_to = max(self._fitted_to, len(stored))
        arrays = score.to_arrays(weights) | {
            "examples": np.array(fitted_to),
            "made": np.array(made),
        }
        adopted = weights is not state.weights
        models.save(state.database, WEIGHTS, arrays, state.position, state.now())
        self._fitted_to, self._made = fitted_to, made
        pages = sum(example.is_page for example in stored)
        logger.info("weights_fitted", examples=len(stored), pages=pages, adopted=adopted)
        return True
