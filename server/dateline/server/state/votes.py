"""Sood and Kaur's effective feedback: each cluster's likes less dislikes, for each article."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import VOTES, Kind
from dateline.model.papers import clusters
from dateline.model.ranking.articles import main_values
from dateline.model.ranking.attributes import CATEGORY, value_id
from dateline.model.stats.ballots import NO_CLUSTER, VOTE, Ballots, standing_votes
from dateline.model.top_k import top_k
from dateline.server.state.catalog import Catalog
from dateline.server.state.history import FullHistory
from dateline.server.store import log, models, reader_models
from dateline.server.store.database import Sql
from dateline.server.store.models import Model

_FAVOURITES = 32
_generations = itertools.count()


class TrainedOn(NamedTuple):
    """How many there had been when the readers were clustered."""

    signups: int = 0
    visits: int = 0
    erased: int = 0  # readers


def score_vector(history: FullHistory, categories: Sequence[str], catalog: Catalog) -> Array:
    """A reader's scores over `categories`; if they gave none there, what their reads imply."""
    ids = [value_id(CATEGORY, name) for name in categories]
    scores = {value_id(CATEGORY, name): score for name, score in sorted(history.scores.items())}
    if any(given := [scores.get(id, 0) for id in ids]):
        return np.array(given)
    read = history.recent.reads["article"]
    catalog.hold(read)
    view = catalog.view
    counts = Counter(main_values(view.articles, CATEGORY, view.rows(read)).tolist())
    return clusters.implied_scores(np.array([counts[id] for id in ids]))


class ClusterVotes:
    """The votes from one time on, under one set of clusters.

    A voter who acts is in `to_recount` until `recount`.
    """

    def __init__(self, sql: Sql, model: Model | None, since: float, votes: Array) -> None:
        arrays = models.load(sql, model) if model else None
        self.model, self.since = model, since
        self.generation = next(_generations)
        self.categories: list[str] = arrays["categories"].tolist() if arrays else []
        self.centroids = arrays["centroids"] if arrays else np.empty((0, 0))
        self.shares = arrays["shares"] if arrays else np.empty(0)  # of readers, in each cluster
        self.trained_on = TrainedOn(*arrays["trained_on"].tolist()) if arrays else TrainedOn()
        self.to_recount: set[int] = set()
        self.ballots = Ballots(votes.compress(votes["time"] >= since))
        self._favourites: dict[int, Array] = {}

    @classmethod
    def empty(cls, sql: Sql) -> "ClusterVotes":
        return cls(sql, None, np.inf, np.empty(0, VOTE))

    @classmethod
    def load(
        cls, sql: Sql, model: Model | None, since: float, stored: Model | None
    ) -> "ClusterVotes":
        """From votes that were `stored` by `to_arrays`, if those go back far enough; or the log."""
        arrays = models.load(sql, stored) if stored else None
        if not (stored and arrays and arrays["since"] <= since):
            return cls._regrouped(sql, model, since, standing_votes(log.votes_since(sql, since)))
        is_grouped = arrays["clusters"] == (model.version if model else "")
        loaded = (cls if is_grouped else cls._regrouped)(sql, model, since, arrays["votes"])
        loaded.to_recount |= {*arrays["to_recount"].tolist()}
        loaded.follow_from(sql, stored.position)
        return loaded

    def renewed(self, sql: Sql, model: Model | None, since: float) -> "ClusterVotes":
        """These votes from a later time on, or under other clusters."""
        waiting = self.to_recount.copy()  # first, since they may be recounted meanwhile
        make = ClusterVotes if model == self.model else self._regrouped
        renewed = make(sql, model, since, self.ballots.votes())
        renewed.to_recount |= waiting
        return renewed

    @classmethod
    def _regrouped(
        cls, sql: Sql, model: Model | None, since: float, votes: Array
    ) -> "ClusterVotes":
        """With each voter in the cluster that the learner gave them, until they act again."""
        voters, of_vote = np.unique(votes["voter"], return_inverse=True)
        given = reader_models.clusters(sql, voters.tolist()) if model else {}
        votes["cluster"] = np.array([given.get(v, NO_CLUSTER) for v in voters.tolist()])[of_vote]
        regrouped = cls(sql, model, since, votes)
        if model and len(votes):
            regrouped.follow_from(sql, model.position)
        return regrouped

    def to_arrays(self) -> Mapping[str, Array]:
        return {
            "votes": self.ballots.votes(),
            "since": np.array(self.since),
            "clusters": np.array(self.model.version if self.model else ""),
            "to_recount": np.array(sorted(self.to_recount), np.int64),
        }

    def favourites(self, cluster: int) -> Array:
        """The numbers of some articles that a cluster likes most, among its latest. Best first."""
        if (found := self._favourites.get(cluster)) is None:
            votes = self.ballots.tally(cluster)
            start = max(len(votes) - 50_000, 0)
            liked = np.flatnonzero(votes[start:] > 0)[::-1][: 50 * _FAVOURITES] + start
            best = top_k(votes[liked].astype(np.float32), _FAVOURITES, None, None)
            found = self._favourites[cluster] = liked[best].astype(np.int32)
        return found

    @property
    def tells_readers_apart(self) -> bool:
        """With one category or none, readers' scores cannot differ."""
        return len(self.categories) > 1

    def cluster_of(self, history: FullHistory, catalog: Catalog) -> int:
        """Step III."""
        if not len(self.centroids):
            return NO_CLUSTER
        generation, cluster = history.cluster
        if generation != self.generation:
            scores = score_vector(history, self.categories, catalog)
            cluster = clusters.assign(scores, self.centroids) if scores.any() else NO_CLUSTER
            history.cluster = self.generation, cluster
        return cluster

    def follow(self, entries: Array) -> None:
        voters = self.ballots.voters
        for kind, reader in zip(entries["kind"].tolist(), entries["reader"].tolist(), strict=True):
            # A merge, logged as a change to the reader, can bring them their first votes.
            if (
                kind in VOTES
                or kind == log.Change.READER
                or (kind != Kind.SEEN and reader in voters)
            ):
                self.to_recount.add(reader)

    def follow_from(self, sql: Sql, position: int) -> None:
        self.follow(log.kinds_after(sql, position))

    def recount(self, voter: int, votes: Array) -> Array:
        """Set a reader's current votes. Returns the articles affected."""
        if len(affected := self.ballots.replace(voter, votes)):
            self._favourites.clear()
        self.to_recount.discard(voter)
        return affected
