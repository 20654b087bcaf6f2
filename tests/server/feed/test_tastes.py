"""What a reader does shows in their next default feed."""

import pytest

from dateline.v1.article_pb2 import Article
from tests.server.in_process import (
    DAY,
    HOUR,
    crowd,
    reads,
    scores_in,
    stories,
    story,
    subjects_in,
)
from tests.support import HOME, NOW, OFFICE, event

UNREAD = [f"{subject}-{n}" for subject in ("sports", "finance") for n in range(10, 20)]


def scores(server, reader_id, ids=UNREAD, **fields):
    return scores_in(server.call("Recommend", reader_id=reader_id, candidate_ids=ids, **fields))


def lead(server, reader_id, **fields):
    """By how much a reader's sports stories outscore their finance ones."""
    found = scores(server, reader_id, **fields)
    return sum(found[f"sports-{n}"] - found[f"finance-{n}"] for n in range(10, 20)) / 10


def test_a_new_read_changes_the_next_feed_before_any_refit(server):
    for subject, place in (("cooking", HOME), ("science", OFFICE)):
        assert subjects_in(server.feed(reader_id="ann", location=place)[:3]) != [subject] * 3
        server.record(reads("ann", subject, [0], NOW, location=place))
        assert subjects_in(server.feed(reader_id="ann", location=place))[0] == subject
    assert subjects_in(server.feed(reader_id="ann", location=HOME))[0] == "cooking"


def test_words_that_the_model_has_never_seen_count(server):
    eruption = "Volcano erupts on Tristan: lava and ash force islanders to evacuate"
    sequel = "Islanders return to Tristan as the volcano cools, and sweep up ash"
    server.publish([story("eruption", "science", title=eruption, body="", category="")])
    server.publish([story("sequel", "science", title=sequel, body="", category="")])
    server.record([event("eruption", reader_id="ann")])
    assert server.feed(reader_id="ann")[0] == "sequel"


def test_a_like_counts_for_more_than_a_read_and_a_read_for_more_than_a_bounce(server):
    manners = {
        "bounce": {"dwell": {"seconds": 2}},
        "full": {"dwell": {"seconds": 90}},
        "untimed": {},
        "like": {"kind": "LIKE"},
    }
    for name, manner in manners.items():
        server.record(reads(name, "sports", range(3), NOW - DAY, **manner))
        server.record(reads(name, "finance", range(3), NOW - DAY))
    bounce, full, untimed, like = (lead(server, name) for name in manners)
    assert bounce + 0.5 < full == untimed < like - 0.5


def test_a_dislike_sinks_similar_stories_until_it_is_withdrawn(server):
    server.record(reads("ann", "sports", range(3)) + reads("ann", "finance", range(3)))
    before, feed = lead(server, "ann"), server.feed(reader_id="ann", page_size=100)
    server.record(reads("ann", "sports", [5], NOW - 2, "DISLIKE"))
    assert lead(server, "ann") < before - 0.5
    assert "sports-5" not in server.feed(reader_id="ann", page_size=100)
    server.record(reads("ann", "sports", [5], NOW - 1, "VOTE_WITHDRAWN"))
    assert server.feed(reader_id="ann", page_size=100) == feed


@pytest.mark.parametrize("strategy", ["STRATEGY_LDA", "STRATEGY_STPM_LDA"])
def test_the_lda_profile_prefers_the_subjects_read(server, strategy):
    server.record(reads("ann", "sports", range(8)) + reads("ann", "finance", range(8)))
    found = server.feed(reader_id="ann", strategy=strategy, page_size=10)
    assert set(subjects_in(found)) <= {"sports", "finance"}


def test_old_interests_fade(server):
    for name, old, new in (("ann", "sports", "finance"), ("bob", "finance", "sports")):
        server.record(reads(name, old, range(10), NOW - 200 * DAY))
        server.record(reads(name, new, range(3), NOW - DAY))
        assert subjects_in(server.feed(reader_id=name)[:3]) == [new] * 3


def test_the_time_of_day_stands_in_for_a_fix(server):
    for day in range(1, 6):
        server.record(reads("ann", "finance", [day], NOW - day * DAY))
        server.record(reads("ann", "sports", [day], NOW - day * DAY + 10 * HOUR))
    assert subjects_in(server.feed(reader_id="ann"))[0] == "finance"
    server.set_time(NOW + 10 * HOUR)
    assert subjects_in(server.feed(reader_id="ann"))[0] == "sports"


def test_a_stale_fix_is_no_fix(server):
    server.record(reads("ann", "sports", range(3), location=HOME))
    server.record(reads("ann", "finance", range(3), location=OFFICE))
    stale = scores(server, "ann", location=HOME | {"age": {"seconds": 2 * HOUR}})
    assert stale == scores(server, "ann") != scores(server, "ann", location=HOME)


def test_an_article_that_was_passed_over_sinks_for_a_week(server):
    server.record([event("sports-10", "SEEN", NOW - 6 * DAY, reader_id="ann") for _ in range(3)])
    assert scores(server, "ann")["sports-10"] < scores(server, "bob")["sports-10"] - 0.2
    server.set_time(NOW + DAY + 1)
    assert scores(server, "ann") == scores(server, "bob")


def test_what_others_read_next_rises(server):
    server.record(crowd("science-0", 10, NOW - 120) + crowd("sports-10", 10, NOW - 60))
    server.record(crowd("sports-11", 10, NOW - 60, name="other"))
    server.record(reads("ann", "science", [0], NOW))
    found = scores(server, "ann")
    assert found["sports-10"] > found["sports-11"] + 0.5 > found["sports-12"] + 1


def test_one_reader_counts_once_however_often_they_read(server):
    server.record([event("sports-10", reader_id="fan") for _ in range(200)])
    server.record(crowd("sports-11", 2) + crowd("sports-12", 1, name="other"))
    found = scores(server, "", strategy="STRATEGY_TRENDING")
    assert found["sports-11"] > found["sports-10"] == found["sports-12"] > found["sports-13"]


@pytest.mark.parametrize("strategy", ["STRATEGY_TRENDING", "STRATEGY_BLEND"])
def test_wrong_clocks_cannot_pin_an_article_to_the_top(server, strategy):
    server.record(crowd("sports-10", 30, NOW + 3650 * DAY, name="wrong"))
    server.record(crowd("sports-11", 30, 0, name="unset"))
    assert server.feed(strategy=strategy)[0] == "sports-10"
    server.set_time(NOW + 5 * DAY)
    server.record(crowd("finance-3", 3, NOW + 5 * DAY))
    assert server.feed(strategy=strategy)[0] == "finance-3"


def test_a_reader_of_50_000_articles(start_in_process):
    server = start_in_process(reader_events_per_hour=10**6)
    server.publish(stories(15))
    sports = [f"sports-{n}" for n in range(10)]
    history = [event(sports[n % 10], time=NOW - 60 * n, location=HOME) for n in range(50_000)]
    _, token = server.sign_up(preferences={"sports": 5, "finance": 5})
    server.record(history, token)
    server.record([event("sports-0", "LIKE")], token)
    # Another reader's call must not be the one that loads this history to recount that vote.
    assert server.feed(reader_id="bob")
    assert len(server.state.readers) == 1 and server.state.votes.to_recount
    feed = server.feed(token, location=HOME)
    assert subjects_in(feed[:3]) == ["sports"] * 3 and not set(feed) & set(sports)
    server.state.maintain()
    assert not server.state.votes.to_recount
    assert server.call("GetReader", token).reader.preferences["sports"] == 6


@pytest.mark.parametrize("length", [0, 127, 2000])
def test_a_reason_names_the_read_that_an_article_is_most_like(server, length):
    read = story("sports-4", "sports") | {"id": "é" * 60 + "x" * (length // 2)}
    read["title"] = read["title"].ljust(length, "!")
    sequel = story("sequel", "sports", NOW + 9 * DAY) | {"body": read["body"][:150]}
    server.publish([read | {"url": "https://news.example/read"}, sequel])
    server.record([event(id, reader_id="ann") for id in ("sports-9", read["id"], "finance-1")])
    server.advance(NOW + 9 * DAY)
    [entry] = server.call("Recommend", reader_id="ann", candidate_ids=["sequel"]).recommendations
    assert entry.reason.read == Article(id=read["id"], title=read["title"])
    assert entry.reason.words and {*entry.reason.words} <= {*read["body"].split()}
