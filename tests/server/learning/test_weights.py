"""The blend learns from traffic, and only from what was known before each read."""

import random
from itertools import chain

import numpy as np
import pytest

from benchmarks import closed_loop
from dateline.model.ranking import training
from dateline.model.ranking.biases import Biases
from dateline.model.ranking.score import PRIOR
from dateline.model.ranking.signals import INDEX
from dateline.model.stats import counters, live
from dateline.server.learning.sampler import SamplerJob
from dateline.server.state.specs import EXAMPLE, WEIGHTS
from dateline.server.store import examples as stored
from dateline.server.store import log
from tests.model.logs import entry, log_of
from tests.server.in_process import DAY, HOUR, crowd, reads, scores_in, stories, story, subjects_in
from tests.support import NOW, SUBJECTS, event


def test_weights_follow_what_this_deployments_readers_do(server):
    """These readers never stay on a subject, which the shipped weights expect them to."""

    def repeats():
        return subjects_in(server.feed(reader_id="ann", page_size=10)).count("sports")

    server.record(reads("ann", "sports", [0], NOW))
    before, rng = repeats(), random.Random(0)
    for n in range(200):
        server.set_time(now := NOW + n)
        order = [f"{subject}-{rng.randrange(20)}" for subject in rng.sample(list(SUBJECTS), 4)]
        server.record(
            [event(id, time=now - 3 + k, reader_id=f"r{n}") for k, id in enumerate(order)]
        )
    server.advance(now)
    assert before >= 7 and repeats() <= 2
    learned = server.state.weights
    server.restart()
    assert np.array_equal(server.state.weights, learned)


def examples(server):
    server.learner.state.maintain()
    server.learner._sampler.run(server.learner.state)
    return list(map(training.from_bytes, stored.load(server.backend.database, EXAMPLE)))


def are_equal(some, others):
    return len(some) == len(others) and all(map(np.array_equal, chain(*some), chain(*others)))


@pytest.mark.parametrize("restarted", [False, True])
def test_what_happens_after_a_read_is_in_none_of_its_signals(start_in_process, restarted):
    def first_examples(with_future):
        server = start_in_process()
        server.publish(stories(5))
        server.advance(NOW)
        server.record(reads("ann", "sports", range(3), NOW - 50))
        if with_future:
            for name in ("ann", "bob", "cat"):
                server.record(reads(name, "sports", range(5), NOW - 20))
                server.record(reads(name, "sports", range(5), NOW - 10, "LIKE"))
                server.record(reads(name, "finance", range(5), NOW - 10, "DISLIKE"))
                server.record(reads(name, "cooking", range(5), NOW - 10, "SEEN"))
        if restarted:
            server.restart()
        return examples(server)[:3]

    alone = first_examples(False)
    assert len(alone) == 3 and are_equal(alone, first_examples(True))


def test_reads_that_shaped_the_content_model_are_no_examples(server):
    server.record(reads("ann", "sports", range(3), NOW))
    server.publish(stories(prefix="new-"))
    server.advance(NOW)
    assert len(examples(server)) == 3
    server.backend.database.write(lambda sql: sql.run("DELETE FROM examples"))
    server.restart()
    assert not examples(server)


def test_a_read_that_comes_after_its_future_gives_the_same_example(start_in_process):
    def example(is_late):
        server = start_in_process()
        server.publish(stories(5))
        server.advance(NOW)
        server.record(reads("ann", "sports", [0], NOW - 900) + crowd("sports-2", 5, NOW - 800))
        server.record(reads("bob", "cooking", [0], NOW - 850))  # the first to be late
        own = reads("ann", "sports", [1], NOW - 600, dwell={"seconds": 300})
        future = [
            *crowd("sports-1", 9, NOW - 500),
            *crowd("sports-1", 9, NOW - 400, "LIKE"),
            *reads("ann", "finance", [1], NOW - 300),
        ]
        # Both have as many entries before the read, since its position draws its negatives.
        idle = crowd("science-1", len(future), NOW - 700, "VOTE_WITHDRAWN")
        server.record(future if is_late else idle)
        server.record(own)
        position = log.head(server.backend.database)
        server.set_time(NOW + HOUR)
        examples(server)
        query = "SELECT data FROM examples WHERE position = ?"
        return [training.from_bytes(*row) for row in server.backend.database.run(query, [position])]

    [prompt] = example(False)
    assert prompt.values[INDEX["reads_30_minutes"]].any() and are_equal([prompt], example(True))


def test_a_like_given_while_reading_is_in_none_of_the_reads_signals(server):
    examples(server)
    server.record(reads("ann", "sports", [1], NOW - 100, "LIKE"))
    examples(server)
    server.record(reads("ann", "sports", [1], NOW - 300))
    [example] = examples(server)
    assert not example.values[INDEX["likes"]].any()


def test_late_reads_become_examples_before_the_taste_space_learns_from_them(server):
    for n in range(260):
        server.set_time(now := NOW + 5 * n)
        server.record([event("science-0", "SEEN", now, reader_id=f"other-{n}")])
        server.record(reads(f"r{n}", "sports", [n % 20], now - 60))
        if n % 50 == 0:
            server.advance(now)
    server.advance(now + HOUR)
    assert server.state.catalog.trained_on.reads and len(examples(server)) == 260


def test_a_read_that_is_sent_again_teaches_nothing_more(server):
    server.record(page("ann", ["sports-1", "finance-1"], ["sports-1"] * 5, NOW - 1))
    assert len(examples(server)) == 2


def test_a_page_holds_nothing_that_was_published_after_it(server):
    server.publish([story("later", "cooking", NOW - 60)])
    server.record(page("ann", ["later"], [], NOW - 30))
    server.record(page("ann", ["sports-1", "finance-1"], ["sports-1"], NOW - 600))
    assert len(examples(server)[-1].offsets) == 2


def test_examples_follow_their_reads_into_an_account(server):
    (_, anonymous), (_, account) = server.sign_up(), server.sign_up()
    server.record([event("sports-1"), event("sports-2")], anonymous)
    assert len(examples(server)) == 2
    server.call("MergeReader", account, anonymous_token=anonymous)
    assert len(examples(server)) == 2
    server.call("DeleteReader", account)
    assert not examples(server)


def test_reads_of_an_old_article_count_alike_after_a_restart(server):
    server.publish([story("archive", "cooking", NOW - 400 * DAY)])
    server.record(crowd("archive", 30) + reads("ann", "cooking", range(5)))
    server.feed(reader_id="crowd-0")
    server.record(crowd("archive", 30, name="more"))
    before = scores_in(server.call("Recommend", reader_id="ann"))
    server.restart()
    assert scores_in(server.call("Recommend", reader_id="ann")) == before


def test_in_a_closed_loop_learning_beats_the_shipped_weights_and_keeps_the_catalog_alive():
    shipped, learned = (closed_loop.live(100, 14, learns)[1] for learns in (False, True))
    shipped, learned = ([n for day, n in reads if day >= 7] for reads in (shipped, learned))
    assert len(learned) > 1.1 * len(shipped) and len({*learned}) > 0.75 * len({*shipped})


def test_a_read_from_yesterdays_outbox_teaches_all_but_what_others_did(server):
    server.record(crowd("sports-9", 3))
    server.record(reads("bob", "sports", [8, 9], NOW - DAY))
    values = examples(server)[-1].values[:, 0]
    assert values[INDEX["here_lsi"]] > 0.2
    assert not any(values[INDEX[name]] for name in ("reads_1_day", "read_next", "item2vec"))


def test_five_minute_reads_change_the_weights(server):
    rng = random.Random(0)
    for n in range(450):
        server.set_time(now := NOW + 30 * n)
        server.record([event("science-0", "SEEN", now, reader_id=f"other-{n}")])
        ids = [f"{subject}-{rng.randrange(20)}" for subject in rng.sample(list(SUBJECTS), 2)]
        fields = {"reader_id": f"r{n}", "dwell": {"seconds": 300}}
        server.record([event(id, time=now - 600 + 300 * k, **fields) for k, id in enumerate(ids)])
    server.advance(now)
    assert server.state.weights[:, INDEX["here_lsi"]].min() < PRIOR[0, INDEX["here_lsi"]] / 2


def page(reader_id, ids, read, time, positions=True):
    """The impressions of some articles, and then the reads of some of them."""
    fields = {"reader_id": reader_id}
    seen = [
        event(id, "SEEN", time, position=n * positions, **fields) for n, id in enumerate(ids, 1)
    ]
    return seen + [event(id, time=time + 1, **fields) for id in read]


def test_a_read_is_set_against_what_was_passed_over(server):
    server.record(page("ann", ["cooking-9"], [], NOW - HOUR))
    shown = ["sports-1", "finance-1", "sports-2", "science-1"]
    server.record(page("ann", shown, ["sports-2", "science-1"], NOW - 1))
    found = examples(server)
    assert [each.is_page for each in found] == [False, True] * 2
    read, *passed_over = np.exp(Biases(*found[1].values[len(INDEX) :]).position)
    assert [read, *sorted(passed_over)] == pytest.approx([1 / 2, 1 / np.log2(3), 1], abs=0.01)
    assert not found[3].values[INDEX["here_words"]].any()  # The page came before both reads.


def test_what_is_shown_to_all_and_seldom_chosen_loses_to_what_is_chosen_when_shown(server):
    """By reads alone, the first is the more popular."""
    rng = random.Random(0)
    for n in range(300):
        shown = [
            "sports-1",
            "sports-2",
            f"{rng.choice(['cooking', 'finance'])}-{rng.randrange(20)}",
        ]
        server.record(page(f"r{n}", shown, rng.choices(shown, [1, 1, 3]), NOW - 1, positions=False))
    server.advance(NOW)
    assert server.feed(strategy="STRATEGY_TRENDING")[0].startswith("sports")
    assert "sports" not in subjects_in(server.feed(page_size=3))


def test_examples_add_up_across_restarts(server):
    for first in range(0, 60, 20):
        assert not server.state.model(WEIGHTS)
        for n in range(first, first + 20):
            server.record(reads(f"r{n}", "cooking", range(7), NOW))
        server.advance(NOW)
        server.restart()
    assert len(examples(server)) == 420 and server.state.model(WEIGHTS)


@pytest.mark.parametrize("is_stored", [False, True])
def test_an_erased_readers_examples_leave_with_them(server, is_stored):
    server.record(reads("ann", "sports", range(3), NOW) + reads("bob", "sports", range(2), NOW))
    server.learner.state.maintain()
    assert not is_stored or len(examples(server)) == 5
    server.call("DeleteReader", reader_id="ann")
    assert len(examples(server)) == 2


def test_examples_expire_with_their_reads(start_in_process):
    server = start_in_process(read_days=5)
    server.publish(stories(5))
    server.advance(NOW)
    server.record(reads("ann", "sports", range(3), NOW))
    assert len(examples(server)) == 3
    server.advance(NOW + 6 * DAY)
    assert not examples(server)


def test_the_sample_thins_out_as_traffic_grows(server):
    entries = log_of([entry(reader, 1) for reader in range(1, 200_001)])
    job, counted, drawn = SamplerJob(server.backend.database), live.empty(), []
    for batch in np.split(entries, 10):
        drawn.append(len(list(job.sample(batch, counters.totals(counted.counts)))))
        server.state.record(counted, batch)
    assert drawn == sorted(drawn, reverse=True) and 0 < drawn[-1] < drawn[0] / 10
