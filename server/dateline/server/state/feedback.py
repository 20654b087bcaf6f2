"""Sood and Kaur's effective feedback: each cluster's likes less dislikes, for each article."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from dateline.model import events, history
from dateline.model.articles import UNNAMED
from dateline.model.compiled import Array
from dateline.model.papers import clusters
from dateline.server.state.catalog import Catalog
from dateline.server.state.reader import Past, as_entries
from dateline.server.store import log, reader_models
from dateline.server.store.database import Sql

NAME = "clusters"
EVERYONE, NO_CLUSTER = -2, -1
_FAVOURITES = 32
_NONE = np.empty(0, np.int32)
_generations = itertools.count()


def score_vector(past: Past, categories: Sequence[str], catalog: Catalog) -> Array:
    """A reader's scores over `categories`; if they gave none there, what their reads imply."""
    if any(given := [past.scores.get(name, 0) for name in categories]):
        return np.array(given)
    read = past.history.reads["article"]
    catalog.hold(read)
    view, names = catalog.view, catalog.names["category"]
    found = view.articles.listings["category"][view.rows(read)]
    counts = np.bincount(found, minlength=max(UNNAMED, *names.values()) + 1)
    return clusters.implied_scores(counts[[names.get(name, 0) for name in categories]])


class Feedback:
    """The votes from one time on, under one set of clusters.

    A voter who acts is `unsettled` until `recount`.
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
        self.unsettled: set[int] = set()
        self._votes: dict[int, Array] = {}  # by cluster, then by article's number
        self._favourites: dict[int, Array] = {}
        self._ballots: dict[int, tuple[int, Array, Array]] = {}  # cluster, articles, votes

        by_voter = defaultdict(list)
        for row in log.votes_since(sql, since):
            by_voter[row[events.READER]].append(row)
        stored = reader_models.clusters(sql, by_voter) if arrays else {}
        for voter, rows in by_voter.items():
            self.recount(voter, stored.get(voter, NO_CLUSTER), history.items(as_entries(rows)))
        if arrays and by_voter:
            self.unsettled = reader_models.active_after(sql, position) & set(by_voter)

    @property
    def voters(self) -> list[int]:
        return list(self._ballots)

    @property
    def has_votes(self) -> bool:
        return bool(self._ballots)

    def votes(self, cluster: int) -> Array:
        """int32, by article's number, and no longer than the last one voted on needs."""
        return self._votes.get(cluster, _NONE)

    def favourites(self, cluster: int) -> Array:
        """The numbers of some articles that a cluster likes most, among its latest."""
        if (found := self._favourites.get(cluster)) is None:
            votes = self.votes(cluster)
            start = max(len(votes) - 50_000, 0)
            liked = np.flatnonzero(votes[start:] > 0)[-50 * _FAVOURITES :] + start
            best = liked[np.argsort(votes[liked], kind="stable")[-_FAVOURITES:]]
            found = self._favourites[cluster] = best.astype(np.int32)
        return found

    def cluster_of(self, past: Past, catalog: Catalog) -> int:
        """Step III."""
        if len(self.centroids) and past.cluster[0] != self.generation:
            scores = score_vector(past, self.categories, catalog)
            cluster = clusters.assign(scores, self.centroids) if scores.any() else NO_CLUSTER
            past.cluster = self.generation, cluster
        return past.cluster[1] if len(self.centroids) else NO_CLUSTER

    def follow(self, entries: Array) -> None:
        for kind, reader in entries[:, events.KIND : events.READER + 1].tolist():
            is_vote = events.LIKE <= kind <= events.VOTE_WITHDRAWN
            # A merge, noted as a change to the reader, can bring them their first votes.
            if (
                is_vote
                or kind == log.Note.READER
                or (kind != events.SEEN and reader in self._ballots)
            ):
                self.unsettled.add(int(reader))

    def recount(self, voter: int, cluster: int, items: Array) -> Array:
        """Put a reader's standing votes under their cluster. Returns the articles affected."""
        old_cluster, old_articles, old_votes = self._ballots.pop(voter, (NO_CLUSTER, _NONE, _NONE))
        voted = items[(items["vote"] != 0) & (items["vote_time"] >= self._since)]
        if len(voted):
            self._ballots[voter] = cluster, voted["article"].copy(), voted["vote"].copy()
        self._add(old_cluster, old_articles, -old_votes)
        self._add(cluster, voted["article"], voted["vote"])
        return np.concatenate([old_articles, voted["article"]])

    def _add(self, cluster: int, articles: Array, votes: Array) -> None:
        for group in {EVERYONE, cluster} - {NO_CLUSTER} if len(articles) else ():
            if (highest := articles.max()) >= len(old := self.votes(group)):
                # Zeros take no memory until they are written to.
                grown = np.zeros(highest + 4096, np.int32)
                grown[np.flatnonzero(old)] = old[old != 0]
                self._votes[group] = grown
            self._votes[group][articles] += votes
            self._favourites.pop(group, None)
