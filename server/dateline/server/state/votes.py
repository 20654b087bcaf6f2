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
from dateline.model.ranking.eligibility import NO_NUMBERS
from dateline.model.ranking.history import by_reader, interactions
from dateline.model.top_k import top_k
from dateline.server.state.catalog import Catalog
from dateline.server.state.reader import FullHistory
from dateline.server.store import log, reader_models
from dateline.server.store.database import Sql

EVERYONE, NO_CLUSTER = -2, -1
_FAVOURITES = 32
_generations = itertools.count()


def score_vector(history: FullHistory, categories: Sequence[str], catalog: Catalog) -> Array:
    """A reader's scores over `categories`; if they gave none there, what their reads imply."""
    if any(given := [history.scores.get(name, 0) for name in categories]):
        return np.array(given)
    read = history.recent.reads["article"]
    catalog.hold(read)
    view, ids = catalog.view, catalog.encoder.named(CATEGORY)
    counts = Counter(main_values(view.articles, CATEGORY, view.rows(read)).tolist())
    ids[""] = value_id(CATEGORY, "")
    return clusters.implied_scores(np.array([counts[ids.get(name)] for name in categories]))


class _Ballot(NamedTuple):
    cluster: int = NO_CLUSTER
    articles: Array = NO_NUMBERS
    votes: Array = NO_NUMBERS


class ClusterVotes:
    """The votes from one time on, under one set of clusters.

    A voter who acts is in `to_recount` until `recount`.
    """

    def __init__(
        self, sql: Sql, arrays: Mapping[str, Array] | None, position: int, since: float
    ) -> None:
        self._since = since
        self.generation = next(_generations)
        self.categories: list[str] = arrays["categories"].tolist() if arrays else []
        self.centroids = arrays["centroids"] if arrays else np.empty((0, 0))
        self.shares = arrays["shares"] if arrays else np.empty(0)  # of readers, in each cluster
        self.trained_on = arrays["trained_on"].tolist() if arrays else [0, 0]  # sign-ups, visits
        self.to_recount: set[int] = set()
        self._votes: dict[int, Array] = {}  # by cluster, then by article's number
        self._favourites: dict[int, Array] = {}
        self._ballots: dict[int, _Ballot] = {}

        by_voter = by_reader(log.votes_since(sql, since))
        stored = reader_models.clusters(sql, by_voter) if arrays else {}
        for voter, entries in by_voter.items():
            self.recount(voter, stored.get(voter, NO_CLUSTER), interactions(entries))
        if arrays and by_voter:
            self.to_recount = reader_models.active_after(sql, position) & set(by_voter)

    @property
    def voters(self) -> list[int]:
        return list(self._ballots)

    @property
    def has_votes(self) -> bool:
        return bool(self._ballots)

    def of(self, cluster: int) -> Array:
        """int32, by article's number, and no longer than the last one voted on needs."""
        return self._votes.get(cluster, NO_NUMBERS)

    def favourites(self, cluster: int) -> Array:
        """The numbers of some articles that a cluster likes most, among its latest. Best first."""
        if (found := self._favourites.get(cluster)) is None:
            votes = self.of(cluster)
            start = max(len(votes) - 50_000, 0)
            liked = np.flatnonzero(votes[start:] > 0)[::-1][: 50 * _FAVOURITES] + start
            best = top_k(votes[liked].astype(np.float32), _FAVOURITES, None, None)
            found = self._favourites[cluster] = liked[best].astype(np.int32)
        return found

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
        for kind, reader in zip(entries["kind"].tolist(), entries["reader"].tolist(), strict=True):
            # A merge, logged as a change to the reader, can bring them their first votes.
            if (
                kind in VOTES
                or kind == log.Change.READER
                or (kind != Kind.SEEN and reader in self._ballots)
            ):
                self.to_recount.add(reader)

    def recount(self, voter: int, cluster: int, interactions: Array) -> Array:
        """Put a reader's current votes under their cluster. Returns the articles affected."""
        old = self._ballots.pop(voter, _Ballot())
        voted = interactions[
            (interactions["vote"] != 0) & (interactions["vote_time"] >= self._since)
        ]
        if len(voted):
            self._ballots[voter] = _Ballot(cluster, voted["article"].copy(), voted["vote"].copy())
        self._add(old.cluster, old.articles, -old.votes)
        self._add(cluster, voted["article"], voted["vote"])
        return np.concatenate([old.articles, voted["article"]])

    def _add(self, cluster: int, articles: Array, votes: Array) -> None:
        for group in {EVERYONE, cluster} - {NO_CLUSTER} if len(articles) else ():
            if (highest := articles.max()) >= len(old := self.of(group)):
                # Zeros take no memory until they are written to.
                grown = np.zeros(highest + 4096, np.int32)
                grown[np.flatnonzero(old)] = old[old != 0]
                self._votes[group] = grown
            self._votes[group][articles] += votes
            self._favourites.pop(group, None)
