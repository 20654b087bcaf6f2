"""What retrieval needs of the catalog that is the same for all readers: static scores, groups."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.ranking import groups, stories, switches
from dateline.model.ranking.articles import Articles
from dateline.model.ranking.first_stage import (
    INELIGIBLE,
    ScanIndex,
    StaticInputs,
    set_static_scores,
)
from dateline.model.ranking.score import PRIOR, WEIGHT_SETS

_ROWS_AT_A_TIME = 4096


class ScanCache:
    """It holds for one tick. Callers of `refresh` and `update` must take turns.

    `revision` is that of the catalog's view. Each of `variants` is some static signals that an
    experiment's arm switches off, and gets static scores of its own.
    """

    index: ScanIndex  # once it has been refreshed

    def __init__(self, columns: Array) -> None:
        self._columns = columns
        self._scores = np.full((len(WEIGHT_SETS), columns.shape[1]), INELIGIBLE, np.int16)
        self.reads = np.zeros(columns.shape[1], np.float32)  # recent ones, of live articles
        self._coverage: tuple[ScanIndex, stories.Coverage] | None = None
        self._inputs: StaticInputs | None = None
        self._variants: tuple[int, ...] = ()
        self._indexes: dict[int, ScanIndex] = {}  # by variant
        self._weights = PRIOR  # a set for each row of `_scores`
        self._size = self._revision = 0

    def index_without(self, off: int) -> ScanIndex:
        return self._indexes.get(off & switches.STATIC, self.index)

    def holds_for(
        self, articles: Articles, revision: int, inputs: StaticInputs, variants: tuple[int, ...]
    ) -> bool:
        is_whole = articles.size <= self._size and revision <= self._revision
        return is_whole and self._is_from(inputs, variants)

    def refresh(
        self,
        articles: Articles,
        revision: int,
        inputs: StaticInputs,
        variants: tuple[int, ...],
        now: float,
    ) -> None:
        """Score the rows that are new or, if the inputs are, all of them."""
        is_kept, size = self._is_from(inputs, variants), max(articles.size, self._size)
        if not is_kept:
            self._weights = np.vstack(
                [switches.without(off, inputs.weights) for off in (0, *variants)]
            )
        if variants != self._variants:
            self._scores = np.full((len(self._weights), len(self.reads)), INELIGIBLE, np.int16)
        self._score(articles, inputs, np.arange(self._size if is_kept else 0, size, dtype=np.int32))
        if not is_kept or revision > self._revision:
            grouped = groups.group(articles._replace(size=size), now, inputs.max_age)
            parts = np.split(self._scores, 1 + len(variants))
            self.index, *others = (ScanIndex(self._columns, part, grouped) for part in parts)
            self._indexes = dict(zip(variants, others, strict=True))
        self._variants = variants
        self._inputs, self._size, self._revision = inputs, size, max(revision, self._revision)

    def update(self, articles: Articles, rows: Array) -> None:
        """Score again some rows whose articles, counts or votes have changed in place."""
        if self._inputs and len(rows):
            self._score(articles, self._inputs, rows)

    def coverage(self, articles: Articles, now: float, max_age: float) -> stories.Coverage:
        """Made on first use, since only top stories need it. It lasts as long as `index`."""
        index, known = self.index, self._coverage
        if not known or known[0] is not index:
            whole = articles._replace(size=len(index.groups.story_sizes))
            known = self._coverage = index, stories.coverage(whole, now, max_age)
        return known[1]

    def _is_from(self, new: StaticInputs, variants: tuple[int, ...]) -> bool:
        return (
            (old := self._inputs) is not None
            and variants == self._variants
            and old.tick == new.tick
            and old.weights is new.weights
            and old.counts is new.counts
            and old.votes is new.votes
        )

    def _score(self, articles: Articles, inputs: StaticInputs, rows: Array) -> None:
        inputs = inputs._replace(weights=self._weights)
        # Once even with no rows, so that an empty server has the kernel warm.
        for start in range(0, len(rows) or 1, _ROWS_AT_A_TIME):
            some = rows[start : start + _ROWS_AT_A_TIME]
            set_static_scores(inputs, articles, some, self._scores, self.reads)
