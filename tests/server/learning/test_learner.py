"""When jobs run, and what happens when they fail."""

import itertools
import time
from unittest.mock import Mock

import pytest
from structlog.testing import capture_logs

from dateline.model.content import topics
from dateline.model.papers import stpm
from dateline.model.stats import counters, live
from dateline.server.learning import checkpoint
from dateline.server.store import metadata, models
from dateline.server.store.model_cache import ModelCache
from tests.server.in_process import DAY, InProcess, reads, scores_in, stories
from tests.support import HOME, NOW


def test_topics_are_trained_when_the_catalog_grows_and_not_as_time_passes(server):
    first = server.state.models["content"]
    server.publish(stories(2, prefix="few-"))
    server.advance(NOW + 20 * DAY)
    server.restart()
    server.advance(NOW + 21 * DAY)
    assert server.state.models["content"] == first
    server.publish(stories(10, prefix="many-"))
    server.advance(NOW + 21 * DAY)
    assert (second := server.state.models["content"]) != first
    server.restart(lda_topics=5)
    assert server.feed(strategy="STRATEGY_LDA")
    server.advance(NOW + 21 * DAY)
    assert server.state.models["content"] != second
    assert server.state.catalog.view.table.embeddings.proportions.shape[1] == 5


def test_the_same_data_and_seed_give_the_same_feeds(start_in_process):
    def scores(seed):
        server = start_in_process(seed=seed)
        server.publish(stories(8))
        server.record(reads("ann", "sports", range(6), location=HOME))
        server.advance(NOW)
        asked = {"reader_id": "ann", "location": HOME, "strategy": "STRATEGY_STPM_LDA"}
        return scores_in(server.call("Recommend", **asked))

    assert scores(1) == scores(1) != scores(2)


def test_a_failed_job_is_retried_while_the_old_model_serves(server, monkeypatch):
    old = server.state.models["content"]
    server.publish(stories(10, time=NOW, prefix="new-"))
    server.record(reads("ann", "sports", range(6), location=HOME))
    real_time, ahead = time.monotonic, 0
    monkeypatch.setattr(time, "monotonic", lambda: real_time() + ahead)
    with monkeypatch.context() as broken, capture_logs() as logged:
        broken.setattr(topics, "train", lambda *_: 1 / 0)
        for ahead in (0, 1000, 2000):  # noqa: B007
            server.learner.step()
    waits = [line["retry_seconds"] for line in logged if line["event"] == "job_failed"]
    assert waits == [1, 2, 4]
    assert "-sports-" in server.feed(reader_id="ann")[0] and server.state.models["content"] == old
    assert server.call("ListPlaces", reader_id="ann").places  # Other jobs went on.
    ahead = 3000
    server.advance(NOW)
    assert server.state.models["content"] != old


def test_a_model_that_cannot_be_unpacked_leaves_the_old_one_serving(server, monkeypatch):
    old = server.state.catalog
    server.publish(stories(10, prefix="new-"))
    server.learner.catch_up()
    with monkeypatch.context() as short_of_memory, pytest.raises(MemoryError):
        short_of_memory.setattr(ModelCache, "load", Mock(side_effect=MemoryError))
        server.state.maintain()
    assert server.state.catalog is old and len(server.feed(page_size=200)) == 120
    server.state.maintain()
    assert server.state.catalog is not old


def test_an_article_edited_during_training_gets_vectors_of_its_new_words(server, monkeypatch):
    server.publish(stories(10, prefix="new-"))
    save = models.save

    def edit_and_save(*arguments):
        server.publish([stories(1, ["cooking"])[0] | {"id": "sports-5"}])
        save(*arguments)

    monkeypatch.setattr(models, "save", edit_and_save)
    server.advance(NOW)
    page = server.call("ListSimilarArticles", article_id="cooking-0", page_size=1)
    assert scores_in(page).keys() == {"sports-5"}


def test_catching_up_ends_though_events_keep_coming(server, monkeypatch):
    fit, newcomers = stpm.fit, itertools.count()

    def another_reader():
        n = next(newcomers)
        assert n < 10
        server.record(reads(f"reader-{n}", "sports", range(6), location=HOME))

    monkeypatch.setattr(stpm, "fit", lambda *arguments: another_reader() or fit(*arguments))
    another_reader()
    with capture_logs() as logged:
        server.advance(NOW)
    assert not logged and server.call("ListPlaces", reader_id="reader-0").places
    # It chased none of the later reads.
    assert counters.totals(server.learner.state.stats.counts).reads == 6


def test_a_learner_that_lost_its_turn_runs_no_job(server):
    server.publish(stories(prefix="new-"))
    assert not server.learner.step(is_mine=lambda: False)
    assert server.learner.step()


def test_every_worker_serves_new_models_once_the_clock_has_moved(server):
    with InProcess(server.data) as other:
        server.publish(stories(prefix="new-"))
        server.advance(NOW)
        moved = server.state.metadata[metadata.MANUAL_TIME_POSITION]
        server.backend.database.write(
            lambda sql: metadata.put(sql, metadata.LEARNED_THROUGH, moved)
        )
        server.record(reads("ann", "sports", range(3)))
        here, there = (scores_in(s.call("Recommend", reader_id="ann")) for s in (server, other))
    assert here == there


def test_a_checkpoint_forgets_an_erased_reader_even_across_a_restart(server, monkeypatch):
    def trails():
        stored = models.load(server.backend.database, server.state.models["activity"])
        held = live.from_arrays(stored).covisitation.trails
        return set(held["key"][held["articles"].any(axis=1)].tolist())

    server.record(reads("ann", "sports", range(3)) + reads("bob", "sports", range(3), NOW))
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "ENTRIES_BETWEEN", 1)
        server.advance(NOW)
    assert trails() == {1, 2}
    server.call("DeleteReader", reader_id="ann")
    server.restart()
    server.advance(NOW)
    assert trails() == {2}
