"""Sood and Kaur's step 0: k-means once 3C readers exist, and again as they come, visit and go."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import structlog

from dateline.model.compiled import Array
from dateline.model.papers import clusters
from dateline.model.ranking.history import NO_STPM
from dateline.model.stats import counters
from dateline.model.stats.ballots import NO_CLUSTER
from dateline.server import influence
from dateline.server.state import State
from dateline.server.state.history import FullHistory
from dateline.server.state.specs import CLUSTERS
from dateline.server.state.votes import TrainedOn, score_vector
from dateline.server.store import log, models, reader_models, readers
from dateline.server.store.database import last_number
from dateline.server.store.history import latest

FEWEST_CLUSTERS = 3
_MOST_CATEGORIES = 50  # the largest; feeds that have tags for categories give thousands
_MOST_READERS = 2000  # k-means runs on a sample; every voter is then assigned
# In a large deployment, wait for this share more of sign-ups and visits, whatever the settings.
_LEAST_GROWTH = 0.05

logger = structlog.get_logger()


def count_wanted(state: State) -> int:
    """C: unless it is set, one for each category."""
    categories = min(len(state.categories()), _MOST_CATEGORIES)
    return state.settings.clusters or max(categories, FEWEST_CLUSTERS)


class ClustersJob:
    def __init__(self) -> None:
        self._looked_at: object = None  # how things stood when too few readers had scores
        self._may_have_lost_readers = True

    def notice(self, entries: Array) -> None:
        self._may_have_lost_readers |= bool((entries["kind"] == log.Change.ERASED).any())

    def run(self, state: State) -> bool:
        if self._has_lost_readers(state):
            # A centre is the mean of a few readers' scores, so it must not outlast them.
            self._looked_at = None
            if not self._cluster(state, afresh=True):
                _save(state, [], np.empty((0, 0)), np.empty(0), TrainedOn())
            self._may_have_lost_readers = False
            return True
        return self._cluster(state, afresh=False)

    def _has_lost_readers(self, state: State) -> bool:
        had = state.votes.trained_on
        if self._may_have_lost_readers and had.signups:
            signups = last_number(state.database, "readers")
            lost = signups - reader_models.reader_count(state.database) - had.erased
            if lost >= max(_LEAST_GROWTH * (had.signups - had.erased), 1):
                return True
        self._may_have_lost_readers = False
        return False

    def _cluster(self, state: State, afresh: bool) -> bool:
        """Says whether it was due, and there were readers enough."""
        database, settings, old = state.database, state.settings, state.votes
        signups, visits = (
            last_number(database, "readers"),
            counters.totals(state.stats.counts).visits,
        )
        had_signups, had_visits, _ = TrainedOn() if afresh else old.trained_on
        wanted_signups = max(settings.recluster_after_signups, _LEAST_GROWTH * had_signups)
        wanted_visits = max(settings.recluster_after_visits, _LEAST_GROWTH * had_signups)
        if (
            had_signups
            and signups - had_signups < wanted_signups
            and abs(visits - had_visits) < wanted_visits
        ):
            return False
        if signups < clusters.CLUSTERING_THRESHOLD * (settings.clusters or FEWEST_CLUSTERS):
            return False
        largest = Counter(state.categories()).most_common(_MOST_CATEGORIES)
        categories = sorted(name for name, _ in largest) or [""]
        count = count_wanted(state)
        seen = signups, visits, categories
        if signups < clusters.CLUSTERING_THRESHOLD * count or self._looked_at == seen:
            return False

        # With one category, readers cannot differ: a few of them give the one cluster.
        limit = max(_MOST_READERS if len(categories) > 1 else 0, 30 * count)
        needed = influence.standing_needed(database, settings, state.now())
        sample = reader_models.some_readers(database, limit, needed)
        scores = np.array([found for _, found in _scores(state, sample, categories) if found.any()])
        if len(scores) < clusters.CLUSTERING_THRESHOLD * count and not had_signups:
            self._looked_at = seen
            return False
        centroids = clusters.kmeans(scores.reshape(-1, len(categories)), count, settings.seed)
        assigned = {
            voter: clusters.assign(found, centroids) if found.any() else NO_CLUSTER
            for voter, found in _scores(state, list(old.ballots.voters), categories)
        }
        database.write(lambda sql: reader_models.set_clusters(sql, assigned))
        sizes = np.bincount([clusters.assign(each, centroids) for each in scores])
        trained_on = TrainedOn(signups, visits, signups - reader_models.reader_count(database))
        _save(state, categories, centroids, sizes / max(len(scores), 1), trained_on)
        logger.info("readers_clustered", clusters=len(centroids), readers=len(scores))
        return True


def _save(
    state: State, categories: list[str], centroids: Array, shares: Array, trained_on: TrainedOn
) -> None:
    arrays = {
        "categories": np.array(categories),
        "centroids": centroids,
        "shares": shares,
        "trained_on": np.array(trained_on),
    }
    # Followers assign anew whoever acts after this position, such as a first-time voter.
    models.save(state.database, CLUSTERS, arrays, state.position, state.now())


def _scores(
    state: State, numbers: Iterable[int], categories: list[str]
) -> Iterator[tuple[int, Array]]:
    database = state.database
    for row in readers.rows(database, numbers):
        entries = latest(database, row.number, math.inf)
        history = FullHistory(database, row, entries, NO_STPM)
        yield row.number, score_vector(history, categories, state.catalog)
