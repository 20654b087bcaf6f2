import base64
import random
import struct

import pytest

from tests.server.in_process import DAY, STRATEGIES, InProcess, ids_in, pages, stories, story, whole
from tests.support import HOME, NOW, OFFICE, event, refused

LISTS = [
    *(("Recommend", {"strategy": strategy}) for strategy in STRATEGIES),
    ("ListTopStories", {}),
    ("ListTrendingArticles", {"location": HOME}),
]


@pytest.mark.parametrize(("rpc", "fields"), LISTS, ids=[f"{r}-{[*f.values()]}" for r, f in LISTS])
def test_pages_stay_full_and_never_repeat_while_everything_changes(server, rpc, fields):
    rng, now = random.Random(1), NOW
    left = {article["id"] for article in stories()} - {"sports-0"}
    server.record([event("sports-0", reader_id="ann")])
    for n, page in enumerate(pages(server, rpc, reader_id="ann", page_size=6, **fields)):
        ids = ids_in(page)
        assert len(set(ids)) == len(ids) == min(6, len(left)) and set(ids) <= left
        left -= set(ids)
        if n > 5:
            continue
        read, disliked, retracted, expiring = gone = rng.sample(sorted(left), 4)
        server.record([event(read, reader_id="ann", location=HOME)])
        server.record([event(disliked, "DISLIKE", reader_id="ann")])
        server.call("RetractArticles", article_ids=[retracted])
        server.publish([story(expiring, "sports", expire_time={"seconds": now + 1})])
        new = stories(1, time=now, prefix=f"{n}-")
        server.publish([*new, story(f"embargoed-{n}", "sports", now + DAY)])
        left = left - set(gone) | {article["id"] for article in new}
        now += 1
        server.set_time(now)
    assert not left


def test_similar_articles_come_a_page_at_a_time(server):
    asked = {"rpc": "ListSimilarArticles", "article_id": "sports-0"}
    assert len(at_once := whole(server, **asked)) > 2
    assert whole(server, page_size=2, **asked) == at_once


def test_a_token_outlasts_a_new_model_and_works_on_another_worker(server):
    first = server.call("Recommend", reader_id="ann", location=HOME, page_size=30)
    server.publish(stories(prefix="more-"))
    generation = server.state.catalog.generation
    server.advance(NOW + 1)
    assert server.state.catalog.generation != generation
    with InProcess(server.data, NOW + 1) as other:
        asked = {"reader_id": "ann", "page_token": first.next_page_token}
        rest = other.call("Recommend", location=OFFICE, page_size=200, **asked)
    assert len({*ids_in(first), *ids_in(rest)}) == 160 == 30 + len(ids_in(rest))
    assert rest.feed_id == first.feed_id != server.call("Recommend", reader_id="ann").feed_id


def test_a_token_serves_its_own_request_alone_for_a_day(server, start_in_process):
    asked = {"reader_id": "ann", "location": HOME, "filter": {"languages": ["en"]}}
    token = server.call("Recommend", **asked).next_page_token
    for change in (
        {"reader_id": "bob"},
        {"strategy": "STRATEGY_LATEST"},
        {"filter": {"languages": ["nl"]}},
        {"candidate_ids": ["sports-1"]},
        {"page_token": token[:-8]},
        {"page_token": token[:30] + ("B" if token[30] == "A" else "A") + token[31:]},
        {"page_token": "ü"},
    ):
        with refused("INVALID_ARGUMENT", "PAGE_TOKEN_INVALID", "page_token"):
            server.feed(**asked | {"page_token": token} | change)
    with refused("INVALID_ARGUMENT", "PAGE_TOKEN_INVALID"):
        server.call("ListTrendingArticles", page_token=token, **asked)
    with refused("INVALID_ARGUMENT", "PAGE_TOKEN_INVALID"):
        start_in_process().feed(page_token=token, **asked)
    assert struct.pack("<d", HOME["latitude"]) not in base64.urlsafe_b64decode(token)

    server.set_time(NOW + DAY)
    assert server.feed(page_token=token, **asked)
    server.set_time(NOW + DAY + 1)
    with refused("INVALID_ARGUMENT", "PAGE_TOKEN_EXPIRED"):
        server.feed(page_token=token, **asked)


def test_page_sizes_and_the_depth_of_a_feed(start_in_process):
    server = start_in_process()
    server.publish(stories(275))
    _, token = server.sign_up(feed_size=7)
    assert len(server.feed()) == 20
    assert len(server.feed(token)) == 7
    assert len(server.feed(token, page_size=3)) == 3
    assert len(ids_in(server.call("ListTrendingArticles", token))) == 20
    largest = server.call("Recommend", page_size=5000)
    assert len(ids_in(largest)) == 1000 and not largest.next_page_token
    for strategy in ("STRATEGY_BLEND", "STRATEGY_STPM_LDA"):
        ids = whole(server, strategy=strategy, page_size=300)
        assert len(ids) == len(set(ids)) == 1000
    with refused("INVALID_ARGUMENT", "OUT_OF_RANGE", "page_size"):
        server.feed(page_size=-1)
    with refused("INVALID_ARGUMENT", "UNKNOWN_STRATEGY", "strategy"):
        server.feed(strategy=99)
    with refused("INVALID_ARGUMENT", "TOO_MANY_ENTRIES", "candidate_ids"):
        server.feed(candidate_ids=["a"] * 1001)
    for name in ("languages", "categories", "sources", "excluded_ids"):
        with refused("INVALID_ARGUMENT", "TOO_MANY_ENTRIES", f"filter.{name}"):
            server.feed(filter={name: ["a"] * 1001})


def test_a_feed_writes_nothing(server):
    before = server.backend.database.last_commit()
    for rpc, fields in LISTS:
        assert whole(server, rpc, reader_id="never-seen", **fields)
    assert server.backend.database.last_commit() == before
