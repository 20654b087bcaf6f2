"""A process that starts now holds what one that followed the log all along does."""

import random

import pytest

from dateline.server.learning import checkpoint
from tests.server.in_process import DAY, HOUR, STRATEGIES, InProcess, stories
from tests.support import HOME, NOW, OFFICE, SUBJECTS, event

KINDS = ["SEEN"] * 3 + ["READ"] * 5 + ["LIKE", "LIKE", "DISLIKE", "VOTE_WITHDRAWN"]
READERS = [f"reader-{n}" for n in range(14)]


def a_day(server, rng, now, known):
    """Articles come and go, readers act, some events come late, and feeds are served."""
    new = stories(2, time=now - HOUR, prefix=f"{now}-")
    server.publish(new)
    known += [article["id"] for article in new]
    server.call("RetractArticles", article_ids=[rng.choice(known)])
    for reader_id in rng.sample(READERS, 10):
        place = rng.choice([HOME, OFFICE, None])
        batch = [
            event(rng.choice(known[-24:]), rng.choice(KINDS), now - rng.randrange(2 * DAY))
            | {"reader_id": reader_id, "location": place}
            for _ in range(8)
        ]
        server.record(batch)
        server.feed(reader_id=reader_id, location=place)


def everything_served(server, known):
    served = [server.call("ListCategories")]
    for reader_id in READERS:
        served += [server.call(rpc, reader_id=reader_id) for rpc in ("GetReader", "ListPlaces")]
        asked = {"reader_id": reader_id, "location": HOME}
        lists = [server.call("Recommend", strategy=s, explain=True, **asked) for s in STRATEGIES]
        lists.append(server.call("Recommend", candidate_ids=known, page_size=1000, **asked))
        lists.append(server.call("ListTrendingArticles", **asked))
        served += [list(page.recommendations) for page in lists]
    return served


@pytest.mark.parametrize("with_checkpoint", [False, True])
def test_a_restart_serves_the_same_feeds(start_in_process, monkeypatch, with_checkpoint):
    if with_checkpoint:
        monkeypatch.setattr(checkpoint, "ENTRIES_BETWEEN", 300)
    server, rng, known = start_in_process(recluster_after_signups=2), random.Random(3), []
    clusterings = set()
    for day in range(0, 45, 5):  # Impressions, articles and votes all grow too old.
        for reader_id in READERS[day // 5 * 12 : day // 5 * 2 + 12]:
            scores = {subject: rng.randrange(11) for subject in SUBJECTS}
            server.sign_up(id=reader_id, preferences=scores if rng.random() < 0.7 else {})
        if day == 20:
            server.sign_up()
            server.sign_up()
        server.set_time(NOW + day * DAY)
        a_day(server, rng, NOW + day * DAY, known)
        if day < 40:  # The last day's events are in no model.
            server.advance(NOW + day * DAY)
            clusterings.add(server.state.models.get("clusters"))
    assert len(clusterings - {None}) >= 2 and ("activity" in server.state.models) == with_checkpoint
    server.state.maintain()
    with InProcess(server.data, server.state.now(), **server.settings) as restarted:
        assert everything_served(restarted, known) == everything_served(server, known)
        assert restarted.state.models == server.state.models


def test_a_small_cache_of_readers_changes_no_feed(start_in_process):
    roomy, rng, known = start_in_process(), random.Random(5), []
    with InProcess(roomy.data, cached_readers=2) as cramped:
        for day in range(4):
            cramped.set_time(NOW + day * DAY)
            a_day(cramped, rng, NOW + day * DAY, known)
            roomy.advance(NOW + day * DAY)
        cramped.state.maintain()
        assert everything_served(cramped, known) == everything_served(roomy, known)
        assert len(cramped.state.readers) <= 2


def test_shuffled_and_repeated_uploads_give_the_same_votes_and_feeds(start_in_process):
    rng = random.Random(8)
    ids = [article["id"] for article in stories(4)]
    orderly = [
        event(rng.choice(ids), rng.choice(KINDS), time, reader_id=rng.choice(READERS))
        for time in sorted(rng.sample(range(NOW - DAY, NOW), 400))
    ]
    unruly = orderly + rng.sample(orderly, 200)
    rng.shuffle(unruly)

    def outcome(uploads):
        server, scores = start_in_process(), random.Random(1)
        server.publish(stories(6))
        for id in READERS:
            server.sign_up(id=id, preferences={name: scores.randint(1, 10) for name in SUBJECTS})
        server.advance(NOW)
        for start in range(0, len(uploads), 25):
            server.record(uploads[start : start + 25])
        asked = {"strategy": "STRATEGY_CLUSTER"}
        return [
            (
                server.call("GetReader", reader_id=id),
                server.call("Recommend", reader_id=id, candidate_ids=ids, **asked).recommendations,
                server.call("Recommend", reader_id=id, **asked).recommendations,
            )
            for id in READERS
        ]

    expected = outcome(orderly)
    assert any(entry.score for _, by_votes, _ in expected for entry in by_votes)
    assert outcome(unruly) == expected
