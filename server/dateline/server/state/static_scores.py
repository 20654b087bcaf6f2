"""The cache of static scores: the half of each article's first-stage score that needs no reader."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.ranking.articles import Articles
from dateline.model.ranking.first_stage import INELIGIBLE, StaticInputs, set_static_scores
from dateline.model.ranking.score import WEIGHT_SETS

_ROWS_AT_A_TIME = 4096


class StaticScores:
    """Callers of `refresh` and `update` must take turns."""

    def __init__(self, rows: int) -> None:
        self.scores = np.full((len(WEIGHT_SETS), rows), INELIGIBLE, np.int16)
        self._inputs: StaticInputs | None = None
        self._size = 0

    def hold_for(self, articles: Articles, inputs: StaticInputs) -> bool:
        return articles.size <= self._size and self._are_from(inputs)

    def refresh(self, articles: Articles, inputs: StaticInputs) -> None:
        """Score the rows that are new or, if the inputs are, all of them."""
        start, size = self._size if self._are_from(inputs) else 0, max(articles.size, self._size)
        self._score(articles, inputs, np.arange(start, size, dtype=np.int32))
        self._inputs, self._size = inputs, size

    def update(self, articles: Articles, rows: Array) -> None:
        """Score again some rows whose articles, counts or votes have changed in place."""
        if self._inputs and len(rows):
            self._score(articles, self._inputs, rows)

    def _are_from(self, new: StaticInputs) -> bool:
        return (
            (old := self._inputs) is not None
            and old.tick == new.tick
            and old.weights is new.weights
            and old.counts is new.counts
            and old.votes is new.votes
        )

    def _score(self, articles: Articles, inputs: StaticInputs, rows: Array) -> None:
        # Once even with no rows, so that an empty server has the kernel warm.
        for start in range(0, len(rows) or 1, _ROWS_AT_A_TIME):
            some = rows[start : start + _ROWS_AT_A_TIME]
            set_static_scores(inputs, articles.listings, some, self.scores)
