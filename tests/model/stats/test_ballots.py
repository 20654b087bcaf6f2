"""Tallies that are kept up vote by vote equal a count of each reader's last votes."""

from collections import Counter

import numpy as np
import pytest

from dateline.model.events import VOTES, Kind, Reach
from dateline.model.stats.ballots import EVERYONE, Ballots, standing_votes
from tests.model.logs import NOW, entry, log_of

CLUSTERS = 3


def clustered(entries):
    votes = standing_votes(entries)
    votes["cluster"] = votes["voter"] % CLUSTERS
    return votes


@pytest.mark.parametrize("seed", range(5))
def test_running_tallies_equal_a_recount(seed):
    rng = np.random.default_rng(seed)
    times = NOW + rng.permutation(200)
    entries = log_of([entry(*rng.integers(1, 12, 2), t, kind=rng.choice(VOTES)) for t in times])
    entries["reach"] = rng.choice(list(Reach), len(entries))
    ballots = Ballots(clustered(entries[:100]))
    for count in range(101, len(entries) + 1):
        so_far, voter = entries[:count], int(entries["reader"][count - 1])
        ballots.replace(voter, clustered(so_far[so_far["reader"] == voter]))

    expected = Counter()
    last = {(each["reader"], each["article"]): each for each in entries[times.argsort()]}
    for (voter, article), each in last.items():
        vote = {Kind.LIKE: 1, Kind.DISLIKE: -1}.get(each["kind"], 0) * (each["reach"] != Reach.OWN)
        expected.update({(EVERYONE, article): vote, (voter % CLUSTERS, article): vote})
    for held in (ballots, Ballots(ballots.votes())):
        found = {
            (group, article): held.tally(group)[article]
            for group in (EVERYONE, *range(CLUSTERS))
            for article in np.flatnonzero(held.tally(group))
        }
        assert found == {key: net for key, net in expected.items() if net}
