"""The blend learns from traffic, and only from what was known before each read."""

import random

import numpy as np
import pytest

from dateline.model.stats import counters, live
from dateline.server.learning.weights import WeightsJob
from tests.model.logs import entry, log_of
from tests.server.in_process import HOUR, reads, stories, subjects_in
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


def examples(learner):
    return [example.values for example in learner._weights.examples]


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
        server.learner.state.maintain()
        return examples(server.learner)[:3]

    alone = first_examples(False)
    assert len(alone) == 3 and all(map(np.array_equal, alone, first_examples(True)))


def test_reads_that_shaped_the_content_model_are_no_examples(server):
    server.record(reads("ann", "sports", range(3), NOW))
    server.publish(stories(prefix="new-"))
    server.advance(NOW)
    assert len(examples(server.learner)) == 3
    server.restart()
    assert not examples(server.learner)


def test_a_late_read_is_no_example(server):
    server.record(reads("ann", "sports", [9], NOW))
    server.record(reads("bob", "sports", [9], NOW - HOUR))
    assert len(examples(server.learner)) == 1


def test_the_sample_thins_out_as_traffic_grows(server):
    entries = log_of([entry(reader, 1) for reader in range(1, 200_001)])
    job, counted, drawn = WeightsJob(server.backend.database, {}), live.empty(), []
    for batch in np.split(entries, 10):
        drawn.append(len(job.sample(batch, counters.totals(counted.counts))))
        live.record(counted, batch)
    assert drawn == sorted(drawn, reverse=True) and 0 < drawn[-1] < drawn[0] / 10
