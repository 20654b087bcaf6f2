"""The learner: one more follower of the log, which runs each job when the data calls for it."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import structlog

from dateline.model.compiled import Array
from dateline.server.learning import content, experiments, totalling
from dateline.server.learning.checkpoint import CheckpointJob
from dateline.server.learning.clusters import ClustersJob
from dateline.server.learning.enrichment import Enricher
from dateline.server.learning.expiry import ExpiryJob
from dateline.server.learning.places import PlacesJob, drop_labels
from dateline.server.learning.sampler import SamplerJob
from dateline.server.learning.weights import WeightsJob
from dateline.server.settings import Settings
from dateline.server.state import State
from dateline.server.store import merges, models
from dateline.server.store.database import Database

_MERGE_COMMITS_A_TURN = 20
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 1.0, 600.0

log = structlog.get_logger()


class Learner:
    def __init__(self, database: Database, settings: Settings) -> None:
        known = models.current(database)
        self._sampler = SamplerJob(database)
        self._places = PlacesJob(database, known)
        self._clusters = ClustersJob()
        self._checkpoint = CheckpointJob(self._places)
        # In this order: the weights are judged on reads that the other models had not yet seen.
        self._jobs: dict[str, Callable[[State], bool]] = {
            "examples": self._sampler.run,
            "merges": _finish_merges,
            "experiments": experiments.run,
            "expiry": ExpiryJob(self._places, self._checkpoint).run,
            "totals": totalling.keep_up,
            "content": partial(content.run, before_training=partial(self._sampler.run, hurry=True)),
            "places": self._places.run,
            "labels": drop_labels,
            "clusters": self._clusters.run,
            "weights": WeightsJob(database, known).run,
            "checkpoint": self._checkpoint.run,
        }
        self._enricher = Enricher(database, settings)
        self._failures: dict[str, tuple[float, float]] = {}  # when to retry, and the wait so far
        self.state = State(database, settings.model_copy(update={"cached_readers": 1000}), self)

    @property
    def failing(self) -> list[str]:
        """The jobs whose last run failed."""
        return [*self._failures]

    def observe(self, state: State, entries: Array) -> Iterator[int]:
        self._places.notice(entries)
        self._clusters.notice(entries)
        self._checkpoint.notice(entries)
        return self._sampler.observe(state, entries)

    def step(self, is_mine: Callable[[], bool] = lambda: True, follow: bool = True) -> bool:
        """Catch up if `follow`, run each job that is due, and say whether any did work.

        A job that fails is tried again later, and until then the old model serves.
        """
        self.state.maintain(follow)
        worked = False
        for name, job in self._jobs.items():
            retry_time, wait = self._failures.get(name, (0.0, _FIRST_RETRY_SECONDS / 2))
            if time.monotonic() < retry_time or not is_mine():
                continue
            try:
                if job(self.state):
                    worked = True
                    self.state.maintain(follow)
                self._failures.pop(name, None)
            except Exception:
                wait = min(2 * wait, _LAST_RETRY_SECONDS)
                self._failures[name] = time.monotonic() + wait, wait
                log.exception("job_failed", job=name, retry_seconds=wait)
        return worked

    def catch_up(self, is_mine: Callable[[], bool] = lambda: True) -> None:
        """Enrich, and do all that is due now. It ends even if events keep bringing more."""
        if is_mine():
            self._enricher.catch_up()
        self.state.maintain()
        self.step(is_mine, follow=False)
        for _ in range(self._places.runs_due):
            self.step(is_mine, follow=False)


def _finish_merges(state: State) -> bool:
    """Move the older events of long histories. Under a manual clock, all of them."""
    commits = 0
    while merges.are_unfinished(state.database):
        state.database.write(merges.go_on)
        commits += 1
        if commits == _MERGE_COMMITS_A_TURN and not state.settings.manual_clock:
            break
    return commits > 0
