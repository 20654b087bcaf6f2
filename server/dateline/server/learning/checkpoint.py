"""Storing the counts and votes now and then, so that start-up follows only the end of the log."""

import math
import time

from dateline.model.compiled import Array
from dateline.model.stats import live
from dateline.server.learning.places import PlacesJob
from dateline.server.state import State
from dateline.server.state.specs import CHECKPOINT, VOTES
from dateline.server.store import models
from dateline.server.store.log import Change

ENTRIES_BETWEEN = 200_000
_SECONDS_AFTER_ERASURE = 600.0


class CheckpointJob:
    def __init__(self, places: PlacesJob) -> None:
        # A checkpoint from before this position may hold votes or last reads that are erased.
        self.erased_at = 0
        self._places = places
        self._time = -math.inf

    def notice(self, entries: Array) -> None:
        erasures = entries["position"][entries["kind"] == Change.ERASED]
        self.erased_at = int(erasures.max(initial=self.erased_at))

    def run(self, state: State) -> bool:
        last = state.model(CHECKPOINT)
        is_behind = state.position - (last.position if last else 0) >= ENTRIES_BETWEEN
        is_tainted = (
            last
            and last.position < self.erased_at <= state.position
            and time.monotonic() > self._time + _SECONDS_AFTER_ERASURE
        )
        is_partial = CHECKPOINT.name in state.models and not (last and state.model(VOTES))
        if not (is_behind or is_tainted or is_partial):
            return False
        models.save(state.database, VOTES, state.votes.to_arrays(), state.position, state.now())
        arrays = live.to_arrays(state.stats) | {"unseen": self._places.unseen}
        models.save(state.database, CHECKPOINT, arrays, state.position, state.now())
        self._time = time.monotonic()
        return True
