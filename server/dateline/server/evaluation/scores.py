"""How good each ranker's pages were."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import scipy.sparse

from dateline.model.compiled import Array
from dateline.model.content import text, topics
from dateline.model.evaluation import metrics
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.replay import PAGE_SIZE, Replayed


class Estimate(NamedTuple):
    """A mean over probes, with its 95% interval over readers."""

    mean: float
    low: float
    high: float

    def __format__(self, sign: str) -> str:
        mean, low, high = (f"{value:{sign}z.3f}" for value in self)
        return f"{mean} ({low} to {high})"


class Scores:
    def __init__(self, probes: Sequence[Probe], replayed: Replayed) -> None:
        self.probes = probes
        self.pages = replayed.pages
        self.offered = replayed.offered
        self.readers = np.unique([probe.reader_id for probe in probes], return_inverse=True)[1]

    def among(self, is_wanted: Sequence[bool]) -> "Scores":
        """Of some of the probes."""
        pages = {name: list(compress(each, is_wanted)) for name, each in self.pages.items()}
        return Scores(list(compress(self.probes, is_wanted)), Replayed(pages, self.offered, []))

    def estimate(self, values: Array) -> Estimate | None:
        """Of one value a probe, leaving out those that are NaN. None if all are."""
        kept = ~np.isnan(values)
        return Estimate(*metrics.interval(values[kept], self.readers[kept])) if kept.any() else None

    def ndcg(self, ranker: str, k: int = PAGE_SIZE) -> Array:
        pairs = zip(self.pages[ranker], self.probes, strict=True)
        return np.array([metrics.ndcg(page, probe.relevant, k) for page, probe in pairs])

    def hits(self, ranker: str) -> Array:
        pairs = zip(self.pages[ranker], self.probes, strict=True)
        return np.array([metrics.hit(page, probe.relevant, PAGE_SIZE) for page, probe in pairs])

    def gain(self, ranker: str, over: str) -> Estimate:
        """The paired difference in nDCG."""
        return Estimate(*metrics.interval(self.ndcg(ranker) - self.ndcg(over), self.readers))

    def coverage(self, ranker: str) -> float:
        """The share of the articles on offer that were on some page."""
        return len({id for page in self.pages[ranker] for id in page}) / max(len(self.offered), 1)

    def variety(self, ranker: str) -> Array:
        """1 less the mean TF-IDF cosine between two articles of a page; NaN if it has no two."""
        row_of, vectors = self._vectors
        values = np.full(len(self.probes), np.nan)
        for index, page in enumerate(self.pages[ranker]):
            if len(page) > 1:
                rows = vectors[[row_of[id] for id in page]]
                cosines = (rows @ rows.T).toarray()
                values[index] = 1 - cosines[np.triu_indices(len(page), 1)].mean()
        return values

    @cached_property
    def _vectors(self) -> tuple[Mapping[str, int], scipy.sparse.csr_array]:
        """One yardstick for every ranker and moment, which no ranker has seen."""
        corpus, count = text.corpus(list(self.offered.values())), len(self.offered)
        words, columns, frequencies = np.unique(corpus.ids, return_inverse=True, return_counts=True)
        idf = np.log((count + 1) / frequencies).astype(np.float32)
        weights = topics.tfidf(topics.untrained()._replace(vocabulary=words, idf=idf), corpus)
        vectors = scipy.sparse.csr_array((weights, columns, corpus.offsets), (count, len(words)))
        return {id: row for row, id in enumerate(self.offered)}, vectors
