"""Sood and Kaur's steps, as an app meets them."""

from collections import Counter

import pytest

from tests.server.in_process import HOUR, crowd, reads, scores_in, stories, subjects_in
from tests.support import NOW, event

CLUSTER = "STRATEGY_CLUSTER"
TASTES = {
    "fan": {"sports": 10, "finance": 1, "cooking": 1},
    "banker": {"sports": 1, "finance": 10, "cooking": 1},
    "cook": {"sports": 1, "finance": 1, "cooking": 10},
}


@pytest.fixture
def start(start_in_process):
    """Three categories, so C is 3. Readers such as fan-0 sign up, `each` of every taste."""

    def started(each, **settings):
        server = start_in_process(**settings)
        server.publish(stories(10, TASTES["fan"]))
        for n in range(each):
            for name, scores in TASTES.items():
                server.sign_up(id=f"{name}-{n}", preferences=scores)
        server.advance(NOW)
        return server

    return started


def feedback(server, reader_id, article_id):
    asked = {"reader_id": reader_id, "strategy": CLUSTER, "candidate_ids": [article_id]}
    return scores_in(server.call("Recommend", **asked))[article_id]


def scores_of(server, token):
    return dict(server.call("GetReader", token).reader.preferences)


def test_quotas_round_up_and_cover_every_subscription(start):
    server = start(0)
    _, token = server.sign_up(preferences={"finance": 3, "cooking": 8, "sports": 6}, feed_size=10)
    quotas = Counter(subjects_in(server.feed(token, strategy=CLUSTER)))
    assert quotas == {"finance": 2, "cooking": 5, "sports": 4}
    assert len(set(subjects_in(server.feed(token, strategy=CLUSTER, page_size=1)))) == 3
    _, token = server.sign_up(preferences={"finance": 3, "sports": 0})
    assert set(subjects_in(server.feed(token, strategy=CLUSTER))) == {"finance"}


def test_latest_first_until_3c_readers_and_then_the_clusters_feedback(start):
    server = start(2)
    server.sign_up(id="fan-2", preferences=TASTES["fan"])
    server.sign_up(id="cook-2", preferences=TASTES["cook"])
    server.record(crowd("sports-2", 2, kind="LIKE", name="fan"))
    server.record(crowd("sports-4", 1, kind="LIKE", name="fan"))
    server.record(crowd("sports-9", 1, kind="DISLIKE", name="fan"))
    server.record(crowd("sports-0", 2, kind="LIKE", name="cook"))
    server.advance(NOW)
    asked = {"strategy": CLUSTER, "filter": {"categories": ["sports"]}, "page_size": 4}
    assert server.feed(reader_id="fan-2", **asked) == [f"sports-{n}" for n in (9, 8, 7, 6)]

    server.sign_up(id="banker-2", preferences=TASTES["banker"])
    server.advance(NOW)
    by_feedback = [f"sports-{n}" for n in (2, 4, 8, 7)]
    assert server.feed(reader_id="fan-2", **asked) == by_feedback
    assert server.feed(reader_id="cook-2", **asked) == [f"sports-{n}" for n in (0, 9, 8, 7)]
    assert server.feed(reader_id="banker-2", **asked) == [f"sports-{n}" for n in (9, 8, 7, 6)]
    # Step III: a new reader joins the nearest cluster at once.
    _, token = server.sign_up(preferences={"sports": 8, "finance": 2})
    assert server.feed(token, **asked) == by_feedback
    # The default feed heeds the cluster too.
    assert server.feed(token)[0] == "sports-2"


def test_a_reader_has_one_vote_and_the_newest_stands(start):
    server = start(3)
    steps = [("LIKE", -50, 1), ("LIKE", -40, 1), ("DISLIKE", -30, -1), ("LIKE", -35, -1)]
    for kind, when, expected in [*steps, ("VOTE_WITHDRAWN", -20, 0), ("LIKE", -10, 1)]:
        server.record([event("sports-1", kind, NOW + when, reader_id="fan-0")])
        assert feedback(server, "fan-1", "sports-1") == expected
    server.call("DeleteReader", reader_id="fan-0")
    assert feedback(server, "fan-1", "sports-1") == 0


@pytest.mark.parametrize("batch", [1, 3])
def test_votes_that_carry_no_time_count_in_their_order_of_arrival(start, batch):
    server = start(3)
    kinds = ["DISLIKE", "VOTE_WITHDRAWN", "LIKE"]
    votes = [event("sports-1", kind, reader_id="fan-0") for kind in kinds]
    for first in range(0, 3, batch):
        server.record(votes[first : first + batch])
    assert feedback(server, "fan-1", "sports-1") == 1


def test_votes_move_scores_with_both_shifts(start):
    server = start(0)
    id, token = server.sign_up(preferences={"sports": 9, "finance": 5, "cooking": 0})
    server.record(reads(id, "sports", range(3), NOW - 3 * HOUR, "LIKE"))
    assert scores_of(server, token) == {"sports": 10, "finance": 3, "cooking": 0}
    server.record(reads(id, "sports", range(3, 7), NOW - 2 * HOUR, "DISLIKE"))
    server.record(reads(id, "finance", range(4), NOW - 2 * HOUR, "DISLIKE"))
    assert scores_of(server, token) == {"sports": 8, "finance": 1, "cooking": 0}
    server.record(reads(id, "cooking", range(5), NOW, "LIKE"))
    assert scores_of(server, token) == {"sports": 8, "finance": 1, "cooking": 0}
    quotas = Counter(subjects_in(server.feed(token, strategy=CLUSTER, page_size=3)))
    assert quotas == {"sports": 3, "finance": 1}


def test_votes_follow_a_reader_to_another_cluster(start):
    server = start(3)

    def counted_by():
        return [name for name in TASTES if feedback(server, f"{name}-0", "cooking-0")]

    server.sign_up(id="ann", preferences={"sports": 6, "finance": 3, "cooking": 1})
    server.record(reads("ann", "cooking", [0], NOW - 9, "LIKE"))
    assert counted_by() == ["fan"]
    server.record(reads("ann", "finance", range(6), NOW, "LIKE"))
    assert counted_by() == ["banker"]
    server.call("UpdateReader", reader={"id": "ann", "preferences": TASTES["cook"]})
    assert counted_by() == ["cook"]


def test_a_merge_brings_votes_to_the_accounts_cluster(start):
    server = start(3)
    _, anonymous = server.sign_up(preferences=TASTES["cook"])
    server.record([event("sports-0", "LIKE")], anonymous)
    assert feedback(server, "cook-0", "sports-0") == 1
    server.call("MergeReader", reader_id="fan-1", anonymous_token=anonymous)
    assert [feedback(server, id, "sports-0") for id in ("cook-0", "fan-0")] == [0, 1]


@pytest.mark.parametrize("scores", [{}, {"finance": 0}])
def test_a_reader_without_scores_is_clustered_by_their_reads(start, scores):
    server = start(3)
    server.record([event("sports-0", "LIKE", reader_id="cook-0")])
    _, token = server.sign_up(id="ann", preferences=scores)
    assert feedback(server, "ann", "sports-0") == 0
    server.record(reads("ann", "cooking", range(3)))
    assert feedback(server, "ann", "sports-0") == 1
    assert scores_of(server, token) == scores


def test_a_catalog_without_categories_is_one_category(start_in_process):
    server = start_in_process()
    server.publish(stories(5, category=""))
    server.sign_up(id="ann", preferences={"sports": 5})
    server.record([*crowd("cooking-0", 9, kind="LIKE"), *reads("ann", "sports", [0])])
    server.advance(NOW)
    assert server.feed(reader_id="ann", strategy=CLUSTER, page_size=2) == ["cooking-0", "science-4"]


def test_readers_who_sign_up_before_any_article_are_clustered_once_there_are_some(start_in_process):
    server = start_in_process()
    for scores in [*TASTES.values()] * 3:
        server.sign_up(preferences=scores)
    server.advance(NOW)
    server.publish(stories(2, TASTES["fan"]))
    server.advance(NOW)
    assert len(server.state.votes.centroids) == 3


@pytest.mark.parametrize("cause", ["signups", "visits"])
def test_readers_are_clustered_anew_after_so_many(start, cause):
    server = start(3, **{f"recluster_after_{cause}": 6})
    first = server.state.models["clusters"]
    for n in range(6):
        assert server.state.models["clusters"] == first
        if cause == "signups":
            server.sign_up(preferences={"sports": 10, "finance": 8})
        else:
            server.record(reads("fan-0", "sports", [n], NOW + (n - 1) * HOUR))
            server.record(reads("fan-0", "finance", [n], NOW + (n - 1) * HOUR))
        server.advance(NOW + n * HOUR)
    assert server.state.models["clusters"] != first
