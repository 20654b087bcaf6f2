"""An experiment's results, through expiry, erasures, merges, late events and an upgrade."""

import random
from collections import defaultdict

import pytest

from dateline.server.learning import experiments as job
from dateline.server.store import experiments
from dateline.server.store.experiments import Arm, Experiment
from tests.server.in_process import DAY, HOUR
from tests.support import NOW, event

ARMS = [{"strategy": "STRATEGY_BLEND"}, {"strategy": "STRATEGY_LATEST"}]


def counts(server, name="x"):
    arms = server.call("GetExperiment", name=name).results.arms
    return [[arm.readers, arm.feeds, arm.reads, arm.impressions] for arm in arms]


def in_all(server):
    return [sum(column) for column in zip(*counts(server), strict=True)]


def visit(reader_id, feed_id, time=NOW):
    """Two impressions, and one article that is read twice."""
    return [
        event(f"sports-{n}", kind, time, reader_id=reader_id, feed_id=feed_id)
        for kind, n in [("SEEN", 0), ("SEEN", 1), ("READ", 1), ("READ", 1), ("LIKE", 0)]
    ]


def feed_of(server, reader_id, **fields):
    return server.call("Recommend", reader_id=reader_id, page_size=1, **fields).feed_id


def rows_of_readers(server):
    tables = "experiment_tallies", "experiment_digests"
    return [
        row for table in tables for row in server.backend.database.run(f"SELECT * FROM {table}")
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_tallies_equal_a_count_of_all_that_was_ever_sent(start, monkeypatch, seed):
    monkeypatch.setattr(job, "_POSITIONS_A_COMMIT", 37)
    server, rng, now = start(impression_days=2), random.Random(seed), NOW
    off = {"strategy": "STRATEGY_BLEND", "signals_off": ["REASON_CODE_TRENDING"]}
    server.call("StartExperiment", name="x", arms=[*ARMS, off])
    tokens = dict(server.sign_up(id=f"r{n}") for n in range(16))
    arm_of = {id: experiments.named(server.backend.database, "x").arm_of(id) for id in tokens}
    feeds = [(feed_of(server, id), arm_of[id]) for id in tokens for _ in "12"]
    feeds += [
        (feed_of(server, "r0", strategy="STRATEGY_BLEND"), None),
        ("blend:x1:0", None),
        ("", None),
    ]
    sent = defaultdict(list)  # by reader: the feed, and the article that was read or None
    for _ in range(8):
        batch = []
        for id in rng.choices(list(tokens), k=150):
            (feed_id, arm), article = rng.choice(feeds), f"sports-{rng.randrange(2)}"
            kind, time = rng.choice(["SEEN", "READ", "LIKE"]), now - rng.randrange(DAY)
            batch.append(event(article, kind, time, reader_id=id, feed_id=feed_id))
            if arm == arm_of[id] and kind != "LIKE":
                sent[id].append((feed_id, article if kind == "READ" else None))
        server.record(batch + batch[:20])
        one, other = rng.sample(list(tokens), 2)
        match rng.choice(["merge", "merge", "delete", "forget", "restart"]):
            case "merge":
                server.advance(now)
                server.call("MergeReader", tokens[one], anonymous_token=tokens.pop(other))
                sent[one] += sent.pop(other, []) * (arm_of[one] == arm_of[other])
            case "delete":
                server.call("DeleteReader", tokens.pop(one))
                sent.pop(one, None)
            case "forget":
                server.call("ForgetHistory", tokens[one], all=True)
                sent.pop(one, None)
            case "restart":
                server.restart()
        server.advance(now := now + DAY)

        expected = [[0, 0, 0, 0] for _ in range(3)]
        for id, quotes in sent.items():
            reads = {quote for quote in quotes if quote[1]}
            own = bool(quotes), len(dict(quotes)), len(reads), sum(not read for _, read in quotes)
            expected[arm_of[id]] = [*map(sum, zip(expected[arm_of[id]], own, strict=True))]
        assert counts(server) == expected
    assert all(map(all, expected))


def test_results_outlive_the_events_and_settle_a_week_after_the_stop(start):
    server = start(impression_days=2, read_days=2)
    server.call("StartExperiment", name="x", arms=ARMS)
    first, second = feed_of(server, "ann"), feed_of(server, "ann")
    server.record(early := visit("ann", first))
    server.advance(NOW + 3 * DAY)
    assert not server.events(reader_id="ann") and in_all(server) == [1, 1, 1, 2]
    server.record(early)  # again, now that its ids are forgotten
    server.call("StopExperiment", name="x")
    server.advance(NOW + 3 * DAY + HOUR)
    server.record(
        visit("ann", second, NOW + 3 * DAY - 1) + visit("ann", second + "z", NOW + 4 * DAY)
    )
    server.advance(NOW + 4 * DAY)
    assert in_all(server) == [1, 2, 2, 4]
    [tally] = server.call("ExportReader", reader_id="ann")[0].experiments
    assert (tally.experiment, tally.feeds, tally.reads, tally.impressions) == ("x", 2, 2, 4)

    for day, is_settled in ((9, False), (9, False), (10, False), (10, True)):
        server.advance(NOW + day * DAY)
        assert server.call("GetExperiment", name="x").results.settled == is_settled
    assert not rows_of_readers(server)
    server.call("DeleteReader", reader_id="ann")
    assert in_all(server) == [1, 2, 2, 4]


def test_a_merge_counts_once_what_both_readers_sent_and_leaves_nothing_of_the_erased(server):
    server.call("StartExperiment", name="x", arms=ARMS[:1] * 2)
    (_, account), (guest, token) = server.sign_up(id="ann"), server.sign_up()
    feed_id = feed_of(server, guest)
    server.record(visit(guest, feed_id) + visit("ann", feed_id))
    server.advance(NOW)
    server.record(visit(guest, feed_id + "z"))
    server.call("MergeReader", account, anonymous_token=token)
    server.advance(NOW)
    assert in_all(server)[:3] == [1, 2, 2]
    server.call("DeleteReader", account)
    assert not rows_of_readers(server)


def test_a_forgotten_article_leaves_no_digest_to_find_it_by(server):
    server.call("StartExperiment", name="x", arms=ARMS[:1] * 2)
    feed_id = feed_of(server, "ann")
    server.record(visit("bob", feed_id))
    server.record([event("sports-0", "READ", NOW, reader_id="ann", feed_id=feed_id)])
    server.advance(NOW)
    before = rows_of_readers(server)
    server.record([event("sports-1", "READ", NOW, reader_id="ann", feed_id=feed_id) for _ in "12"])
    server.advance(NOW)
    assert in_all(server) == [2, 2, 3, 2]
    server.call("ForgetHistory", reader_id="ann", article_ids=["sports-1"])
    assert sorted(rows_of_readers(server)) == sorted(before)


def test_an_experiment_that_ran_before_they_were_stored_keeps_its_results(start):
    server = start(impression_days=2)
    old = Experiment(1, "x", (Arm("blend"), Arm("latest")), 0, None, True, 0, 0, None)
    expected = [[0, 0, 0, 0], [0, 0, 0, 0]]
    for n in range(10):
        arm = old.arm_of(id := f"r{n}")
        prefix = f"{old.arms[arm].strategy}:x:"
        server.record(visit(id, prefix + "1", NOW - 3 * DAY) + visit(id, prefix + "2", NOW - DAY))
        expected[arm] = [*map(sum, zip(expected[arm], (1, 1, 1, 2), strict=True))]
    server.advance(NOW)  # The first visit's impressions expire, so its reads must not count.
    server.restart(experiment=["blend", "latest"], experiment_name="x")
    server.advance(NOW)
    assert counts(server, "x") == expected
    assert server.call("GetExperiment", name="x").experiment.start_time.seconds == NOW - DAY
