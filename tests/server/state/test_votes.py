"""Votes cost a start, a midnight and a feed no more as they, or the categories, pile up."""

import random

from dateline.server.learning import checkpoint
from dateline.server.store import log
from tests.server.in_process import DAY, scores_in, story
from tests.support import NOW, SUBJECTS, event


def vote(server, rng, time, readers=range(30)):
    kinds = ["LIKE", "LIKE", "DISLIKE", "VOTE_WITHDRAWN", "READ"]
    ids = [f"{subject}-{n}" for subject in SUBJECTS for n in range(5)]
    server.record(
        event(rng.choice(ids), rng.choice(kinds), time - rng.randrange(999), reader_id=f"r{n}")
        for n in rng.choices(readers, k=10 * len(readers))
    )


def feeds(server):
    server.state.maintain()
    return [
        scores_in(server.call("Recommend", reader_id=f"r{n}", strategy=strategy, page_size=100))
        for n in range(10, 20)
        for strategy in ("STRATEGY_CLUSTER", "STRATEGY_BLEND")
    ]


def test_neither_a_start_nor_a_midnight_reads_all_the_votes(server, monkeypatch):
    rng = random.Random(0)
    vote(server, rng, NOW - 29.5 * DAY)
    vote(server, rng, NOW)
    with monkeypatch.context() as eager:
        eager.setattr(checkpoint, "ENTRIES_BETWEEN", 1)
        server.advance(NOW)
    vote(server, rng, NOW, range(25, 35))
    server.call("DeleteReader", reader_id="r1")
    with monkeypatch.context() as without:
        without.delattr(log, "votes_since")
        server.set_time(NOW + 2 * DAY)
        running = feeds(server)
        server.restart()
        assert feeds(server) == running
    held = server.state.votes.ballots.votes()

    server.backend.database.write(lambda sql: sql.run("DELETE FROM models WHERE name = 'votes'"))
    server.restart()
    assert feeds(server) == running
    assert len(held) > 50 and held.tolist() == server.state.votes.ballots.votes().tolist()


def test_readers_are_clustered_by_the_largest_categories(start_in_process):
    server = start_in_process()
    server.publish(story(f"a{n}", "sports", category=f"tag {n % 400}") for n in range(450))
    server.record(event(f"a{n % 60}", reader_id=f"r{n // 2}") for n in range(500))
    server.advance(NOW)
    votes = server.state.votes
    assert set(votes.categories) == {f"tag {n}" for n in range(50)}
    assert votes.centroids.shape == (25, 50)
