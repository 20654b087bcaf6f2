"""Who has voted on what, and each cluster's likes less dislikes for each article."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import Kind, Reach

EVERYONE, NO_CLUSTER = -2, -1
# A reader's standing vote on an article, +1 or -1, and the cluster that they are in.
VOTE = np.dtype(
    [("voter", "i8"), ("time", "f8"), ("article", "i4"), ("cluster", "i2"), ("vote", "i2")]
)
_NO_TALLY = np.empty(0, np.int32)
_ROOM = 4096  # for articles that are newer than any voted on


def standing_votes(entries: Array) -> Array:
    """VOTE, by voter, for the log's votes: each one's last on an article, if that is shared."""
    order = np.lexsort([entries[name] for name in ("kind", "time", "article", "reader")])
    entries = entries.take(order)
    is_last = (np.diff(entries["reader"], append=0) | np.diff(entries["article"], append=0)) != 0
    stands = (entries["kind"] != Kind.VOTE_WITHDRAWN) & (entries["reach"] >= Reach.SHARED)
    entries = entries.compress(is_last & stands)
    votes = np.empty(len(entries), VOTE)
    votes["voter"], votes["article"] = entries["reader"], entries["article"]
    votes["time"], votes["cluster"] = entries["time"], NO_CLUSTER
    votes["vote"] = np.where(entries["kind"] == Kind.LIKE, 1, -1)
    return votes


class Ballots:
    """One array holds the votes as they were given; voters who change theirs are held apart."""

    def __init__(self, votes: Array) -> None:
        """`votes` are VOTE, in order of voter."""
        self._given = votes
        self._given_by = votes["voter"].copy()  # contiguous, or each search would copy it
        self._changed: dict[int, bytes] = {}
        self._tallies: dict[int, Array] = {}
        self.voters = set(self._given_by[np.diff(self._given_by, prepend=0) != 0].tolist())
        self._add(votes, 1)

    def tally(self, cluster: int) -> Array:
        """int32, by article's number, and no longer than the last one voted on needs."""
        return self._tallies.get(cluster, _NO_TALLY)

    def replace(self, voter: int, votes: Array) -> Array:
        """Set all of one reader's votes. Returns the articles affected."""
        if voter in self._changed:
            old = np.frombuffer(self._changed[voter], VOTE)
        else:
            old = self._given[slice(*self._given_by.searchsorted([voter, voter + 1]))]
        if old.tobytes() == votes.tobytes():
            return _NO_TALLY
        self._changed[voter] = votes.tobytes()
        (self.voters.add if len(votes) else self.voters.discard)(voter)
        self._add(old, -1)
        self._add(votes, 1)
        return np.concatenate([old["article"], votes["article"]])

    def votes(self) -> Array:
        """All of them, in order of voter. Another thread may be replacing some."""
        changed = self._changed.copy()
        kept = self._given.compress(~np.isin(self._given_by, list(changed)))
        # np.concatenate is slow on records.
        votes = np.frombuffer(b"".join([kept.tobytes(), *changed.values()]), VOTE)
        return votes.take(votes["voter"].argsort(kind="stable"))

    def _add(self, votes: Array, sign: int) -> None:
        if not len(votes):
            return
        articles, clusters = votes["article"].copy(), votes["cluster"].copy()
        values = sign * votes["vote"].astype(np.int32)
        for group in {EVERYONE, *np.unique(clusters).tolist()} - {NO_CLUSTER}:
            own = slice(None) if group == EVERYONE else np.flatnonzero(clusters == group)
            if (highest := articles[own].max()) >= len(old := self.tally(group)):
                # Zeros take no memory until they are written to.
                grown = np.zeros(highest + _ROOM, np.int32)
                grown[np.flatnonzero(old)] = old[old != 0]
                self._tallies[group] = grown
            np.add.at(self._tallies[group], articles[own], values[own])
