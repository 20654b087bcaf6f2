"""Fitting each reader's STPM model as their reads arrive, and erasing fixes as they expire."""

import math
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import structlog

from dateline.model.compiled import Array
from dateline.model.content import text
from dateline.model.decay import DAY
from dateline.model.events import Kind
from dateline.model.papers import stpm
from dateline.model.ranking import history
from dateline.server.errors import ApiError
from dateline.server.state import State
from dateline.server.state.places import PlaceModel
from dateline.server.state.specs import CHECKPOINT
from dateline.server.store import articles, log, models, reader_models
from dateline.server.store.database import Sql
from dateline.server.store.reader_models import Fitted

FEWEST_READS = 5  # with a fix; also the fewest new ones that bring a refit
MOST_READS = 500
_MOST_WORDS = 400  # distinct, of one article
_GROWTH, _MOST_NEW_READS = 0.3, 30
_LABELS = 8
_READERS_AT_A_TIME = 100
_EXPIRY_SECONDS = 600.0

logger = structlog.get_logger()


class PlacesJob:
    def __init__(self, sql: Sql, known: Mapping[str, models.Model]) -> None:
        # By reader's number: reads with a fix, counted so that a refit may be due at FEWEST_READS.
        self.unseen = np.zeros(0, np.uint8)
        if (model := models.usable(known, CHECKPOINT)) and (arrays := models.load(sql, model)):
            self.unseen = arrays["unseen"]
        # First come, first served.
        self._due = dict.fromkeys(np.flatnonzero(self.unseen >= FEWEST_READS).tolist())
        self._expired_time = -math.inf
        self.schedule(np.array(reader_models.in_other_layouts(sql), int))

    @property
    def runs_due(self) -> int:
        return math.ceil(len(self._due) / _READERS_AT_A_TIME)

    def notice(self, entries: Array) -> None:
        self.schedule(*np.unique(entries["reader"][_is_located_read(entries)], return_counts=True))
        # Expiry and merges take a reader's model away, and say only that the reader has changed.
        self.schedule(np.unique(entries["reader"][entries["kind"] == log.Change.READER]))

    def schedule(self, readers: Array, reads: Array | int = FEWEST_READS) -> None:
        if len(readers):
            self.unseen = np.pad(self.unseen, (0, max(readers.max() + 1 - len(self.unseen), 0)))
            self.unseen[readers] = np.minimum(
                self.unseen[readers].astype(int) + reads, FEWEST_READS
            )
            self._due |= dict.fromkeys(readers[self.unseen[readers] >= FEWEST_READS].tolist())

    def run(self, state: State) -> bool:
        """Look at some of the readers who are due."""
        readers = list(islice(self._due, _READERS_AT_A_TIME))
        if not readers:
            return False
        database, position = state.database, log.head(state.database)
        entries = log.events_of(database, readers, math.inf)
        old = reader_models.summaries(database, readers)
        fitted, to_go = [], []
        for reader in readers:
            own = entries[entries["reader"] == reader]
            to_go.append(_reads_to_go(own, old[reader].position if reader in old else 0))
            try:
                if not to_go[-1] and (model := _fit(state, own)):
                    fitted.append(Fitted(reader, position, *model))
            except ApiError:
                raise
            except Exception:  # It must not hold up the others. Their next reads bring a retry.
                logger.exception("reader_not_fitted")
        outdated = database.write(lambda sql: reader_models.put(sql, fitted)) if fitted else []
        # Look again at the very read that brings a refit, or a restart would bring it sooner.
        self.unseen[readers] = [max(FEWEST_READS - count, 0) if count else 0 for count in to_go]
        for reader in readers:
            del self._due[reader]
        self.schedule(np.array(outdated, int))
        return True

    def expire(self, state: State) -> bool:
        """Erase old fixes. Their readers' places are learned anew from the fixes that remain."""
        database, now = state.database, state.now()
        if now < self._expired_time + _EXPIRY_SECONDS and not state.settings.manual_clock:
            return False
        before = now - state.settings.fix_days * DAY
        erased = False
        while readers := log.readers_with_fixes_before(database, before, 1000):
            database.write(lambda sql: log.erase_fixes(sql, readers, before))
            self.schedule(np.array(readers))
            erased = True
        if erased:
            database.scrub()
        self._expired_time = now
        return erased


def _is_located_read(entries: Array) -> Array:
    return np.asarray((entries["kind"] == Kind.READ) & ~np.isnan(entries["latitude"]))


def _reads_to_go(entries: Array, fitted_position: int) -> int:
    """How many more reads with a fix it takes to bring a refit."""
    located = _is_located_read(entries)
    new = np.count_nonzero(entries["position"][located] > fitted_position)
    old = np.count_nonzero(located) - new
    return max(math.ceil(max(FEWEST_READS, min(_GROWTH * old, _MOST_NEW_READS)) - new), 0)


def _fit(state: State, entries: Array) -> tuple[bytes, bytes] | None:
    own = history.interactions(entries)
    reads = own[(own["strength"] > 0) & (own["vote"] >= 0) & (own["sigma"] > 0)][:MOST_READS]
    bags = [
        text.Bag(*(part[:_MOST_WORDS] for part in bag))  # type: ignore[arg-type]
        for bag in articles.bags(state.database, reads["article"].tolist())
    ]
    corpus = text.corpus(bags)
    if len(reads) < FEWEST_READS or not len(corpus.ids):
        return None
    fixes = np.column_stack([reads["latitude"], reads["longitude"], reads["accuracy"]])
    model = stpm.fit(corpus, fixes, state.settings.stpm_topics, state.settings.seed)
    newest = slice(history.READS)
    summary = history.StpmSummary(
        gaussians=model.gaussians,
        shares=model.shares,
        articles=reads["article"][newest],
        theta=model.theta[newest],
    )
    return summary.to_bytes(), PlaceModel(model, fixes, _labels(model, bags)).to_bytes()


def _labels(model: stpm.Stpm, bags: Sequence[text.Bag]) -> Array:
    spelling = {
        id: word for bag in bags for id, word in zip(bag.ids.tolist(), bag.labels, strict=True)
    }
    words = stpm.top_words(model, _LABELS)
    return np.array([" ".join(spelling[id] for id in ids.tolist()) for ids in words])
