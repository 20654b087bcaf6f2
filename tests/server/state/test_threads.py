"""Feeds take no lock, so they must be right whatever changes under them."""

import math
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from dateline.server import feed
from dateline.v1 import feed_service_pb2 as pb
from tests.server.in_process import DAY, STRATEGIES, InProcess, ids_in, stories, story
from tests.support import HOME, NOW, SUBJECTS, event

HOME_AREA = {"latitude": HOME["latitude"], "longitude": HOME["longitude"]}


@pytest.fixture
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def test_feeds_hold_while_articles_events_and_models_change(server, frequent_switches):
    state, done = server.state, threading.Event()
    gone = []  # read by everyone, or retracted
    readers = [f"reader-{n}" for n in range(12)]
    rng = random.Random(0)
    for id in readers:
        scores = {subject: rng.randint(1, 10) for subject in SUBJECTS}
        server.sign_up(id=id, preferences=scores, muted_sources=[f"Muted {n}" for n in range(50)])

    def ask(seed):
        rng, calls = random.Random(seed), 0
        while not done.is_set():
            barred = set(gone)
            state.refresh()
            request = pb.RecommendRequest(
                strategy=rng.choice(["STRATEGY_BLEND"] * 8 + STRATEGIES),
                location=HOME,
                filter=rng.choice([None, {"categories": list(SUBJECTS)}, {"languages": ["en"]}]),
                candidate_ids=[f"archive-{rng.randrange(200)}"] * (rng.random() < 0.1),
            )
            reader = state.readers.by_id(rng.choice(readers))
            page = pb.RecommendResponse.FromString(feed.recommend(state, reader, request))
            ids = ids_in(page)
            assert all(math.isfinite(entry.score) for entry in page.recommendations)
            if request.candidate_ids:
                assert ids == request.candidate_ids
                continue
            assert len(set(ids)) == len(ids) >= 20 and not barred & set(ids)
            for article in (entry.article for entry in page.recommendations):
                assert not article.source.startswith("Muted")
                assert article.category in (request.filter.categories or [article.category])
                assert article.language in (request.filter.languages or [article.language])
            calls += 1
        return calls

    def maintain():
        while not done.wait(0.001):
            state.maintain()

    # Another process's writes and learning, as this one meets them: through the store alone.
    with InProcess(server.data) as other, ThreadPoolExecutor(4) as pool:
        other.publish([story(f"archive-{n}", "science", NOW - 99 * DAY) for n in range(200)])
        asking = [pool.submit(ask, seed) for seed in range(3)]
        maintaining = pool.submit(maintain)
        try:
            for n in range(12):
                new = stories(8, time=NOW + 60 * n, prefix=f"{n}-", place=HOME_AREA)
                odd = [{"source": f"Muted {n}"}, {"category": f"New {n}"}, {"language": f"x{n}"}]
                new += [story(f"odd-{n}-{k}", "sports", NOW, **its) for k, its in enumerate(odd)]
                other.publish([*new, story("sports-0", "cooking", title=f"Edit {n}")])
                read, retracted = new[-4]["id"], f"{n - 1}-sports-7"
                kinds = ["READ", "LIKE", "DISLIKE"]
                other.record([event(read, rng.choice(kinds), reader_id=id) for id in readers])
                gone.append(read)
                if not other.call("RetractArticles", article_ids=[retracted]).rejections:
                    gone.append(retracted)
                (other.advance if n in (0, 11) else other.set_time)(NOW + 60 * (n + 1))
        finally:
            done.set()
        assert all(each.result() for each in asking)
        maintaining.result()


def test_the_catalog_outgrows_its_arrays_under_a_call_that_holds_the_old_ones(start_in_process):
    server = start_in_process()
    server.publish(stories(10))
    server.sign_up(id="ann", muted_sources=["Tabloid"])
    server.state.refresh()
    reader = server.state.readers.by_id("ann")
    requests = [pb.RecommendRequest(strategy=s, page_size=1000) for s in STRATEGIES]
    plans = [feed.calls.plan_feed(server.state, reader, request) for request in requests]
    for batch in (stories(2, prefix="muted-", source="Tabloid"), stories(100, prefix="more-")):
        server.publish(batch)
        server.record([event(batch[-1]["id"], kind, reader_id="bob") for kind in ("READ", "LIKE")])
        server.state.refresh()
    assert server.state.catalog.view.table is not plans[0].query.view.table
    for plan in plans:
        assert sorted(plan.query.numbers(feed.calls.fill(plan).rows)) == list(range(1, 41))
    assert len(server.feed(reader_id="ann", page_size=1000)) == 440
