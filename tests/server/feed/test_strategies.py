"""One contract, for every strategy. A real server goes through the stages of a catalog's life."""

import math

import pytest

from tests.server.in_process import (
    DAY,
    STRATEGIES,
    ids_in,
    pages,
    reads,
    scores_in,
    stories,
    story,
    subjects_in,
    whole,
)
from tests.support import HOME, NOW, OFFICE, Server, event

every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)
ANTIPODES = {"latitude": -52.4, "longitude": -175.1}
READ = {f"{subject}-{n}" for subject in ("sports", "finance") for n in range(8)}
NEVER = {"retracted", "expired", "embargoed"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Ann reads sports at home and finance at the office."""
    with Server(tmp_path_factory.mktemp("contract") / "data", manual_clock=True) as server:
        server.advance(NOW)
        server.publish(stories(subjects=["sports", "finance"], source="Herald"))
        server.publish(stories(subjects=["cooking"], source="Gazette", language="nl-BE"))
        server.publish(stories(subjects=["science"], source="Gazette"))
        server.publish(
            [
                story("retracted", "sports"),
                story("expired", "sports", expire_time={"seconds": NOW}),
                story("embargoed", "sports", NOW + 1),
                story("old", "sports", NOW - 30 * DAY - 1),
            ]
        )
        server.call("RetractArticles", article_ids=["retracted"])
        server.record(reads("ann", "sports", range(8), NOW - DAY, location=HOME))
        server.record(reads("ann", "finance", range(8), NOW - DAY, location=OFFICE))
        server.advance(NOW)
        yield server


def is_sound(page, size):
    ids = ids_in(page)
    return (
        len(ids) == len(set(ids)) == size
        and page.feed_id
        and all(math.isfinite(each.score) and each.reason.code for each in page.recommendations)
        and not any(each.article.body for each in page.recommendations)
    )


@every_strategy
@pytest.mark.parametrize("reader_id", ["ann", "never-seen", ""])
def test_any_reader_anywhere_gets_a_full_page(server, strategy, reader_id):
    for location in (None, {}, HOME, ANTIPODES, {"latitude": 90, "longitude": 180}):
        page = server.call("Recommend", reader_id=reader_id, strategy=strategy, location=location)
        assert is_sound(page, 20)


@every_strategy
def test_pages_hold_each_live_unread_article_once(server, strategy):
    found = list(pages(server, reader_id="ann", strategy=strategy, location=HOME, page_size=7))
    ids = [id for page in found for id in ids_in(page)]
    assert sorted(id for id in ids if not id.startswith("new")) == sorted(
        {article["id"] for article in stories()} - READ
    )
    assert {len(page.recommendations) for page in found[:-1]} == {7}
    assert len({page.feed_id for page in found}) == 1


@every_strategy
def test_a_new_article_and_a_new_read_count_on_the_next_call(server, strategy):
    new = f"new-{strategy}"
    server.publish([story(new, "science", NOW)])
    asked = {"reader_id": f"reader-of-{new}", "strategy": strategy, "page_size": 200}
    assert new in server.feed(**asked)
    server.record([event(new, reader_id=asked["reader_id"])])
    assert new not in server.feed(**asked)
    server.call("RetractArticles", article_ids=[new])


@every_strategy
@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ({"categories": ["science"]}, stories(subjects=["science"])),
        ({"languages": ["NL"]}, stories(subjects=["cooking"])),
        ({"sources": ["Gazette"], "languages": ["en-GB"]}, stories(subjects=["science"])),
        ({"published_after": {"seconds": NOW - 2 * DAY - 60}}, stories()[-8:]),
        ({"published_before": {"seconds": NOW - 2 * DAY - 18 * 60}}, stories()[:4]),
        ({"published_after": {"seconds": 1}, "categories": ["sports"]}, stories(20, ["sports"])),
        ({"excluded_ids": ["unknown", *(a["id"] for a in stories()[3:])]}, stories()[:3]),
        ({"categories": ["no such"]}, []),
    ],
)
def test_a_filter_admits_exactly_what_it_says(server, strategy, wanted, expected):
    found = whole(server, reader_id="ann", strategy=strategy, filter=wanted, page_size=9)
    assert sorted(found) == sorted({article["id"] for article in expected} - READ)


@every_strategy
def test_candidates_are_ordered_by_score_whether_read_or_old(server, strategy):
    kept = {"sports-0", "sports-15", "finance-15", "cooking-3", "old"}
    given = [*kept, *NEVER, "unknown", "sports-15"]
    asked = {"reader_id": "ann", "strategy": strategy, "location": HOME, "candidate_ids": given}
    scores = scores_in(server.call("Recommend", **asked))
    assert set(scores) == kept
    assert list(scores.values()) == sorted(scores.values(), reverse=True)
    assert sorted(whole(server, page_size=2, **asked)) == sorted(kept)
    assert server.feed(**asked | {"candidate_ids": ["unknown"]}) == []


@every_strategy
def test_explaining_changes_nothing_else(server, strategy):
    asked = {"reader_id": "ann", "strategy": strategy, "location": HOME}
    explained = server.call("Recommend", explain=True, **asked).recommendations
    for entry in explained:
        assert len({each.name for each in entry.signals}) == len(entry.signals) > 0
        entry.ClearField("signals")
    assert explained == server.call("Recommend", **asked).recommendations


@pytest.mark.parametrize("strategy", ["STRATEGY_BLEND", "STRATEGY_BLEND_WITHOUT_LOCATION"])
def test_the_blends_shares_add_up_to_its_score(server, strategy):
    """No other strategy sums anything: its one signal is its score."""
    asked = {"reader_id": "ann", "strategy": strategy, "location": HOME, "explain": True}
    for entry in server.call("Recommend", **asked).recommendations:
        shares = [each.share for each in entry.signals]
        assert sum(shares) == pytest.approx(entry.score, abs=1e-4)
        assert sum(abs(share) > 1e-3 for share in shares) > 1


def test_home_and_office_feeds_differ(server):
    for place, subject in ((HOME, "sports"), (OFFICE, "finance")):
        assert subjects_in(server.feed(reader_id="ann", location=place)[:3]) == [subject] * 3
    # Elsewhere she gets her general taste.
    elsewhere = server.feed(reader_id="ann", location=ANTIPODES)
    assert set(subjects_in(elsewhere[:8])) <= {"sports", "finance"} <= set(subjects_in(elsewhere))


@every_strategy
def test_only_the_strategies_that_know_places_heed_the_fix(server, strategy):
    home, office = (
        scores_in(server.call("Recommend", reader_id="ann", strategy=strategy, location=place))
        for place in (HOME, OFFICE)
    )
    assert (home != office) == (strategy.removeprefix("STRATEGY_") in ("BLEND", "STPM", "STPM_LDA"))


def test_a_restart_serves_the_same_feeds(server):
    def feeds():
        asked = {"reader_id": "ann", "location": HOME, "explain": True}
        return [server.call("Recommend", strategy=s, **asked).recommendations for s in STRATEGIES]

    before, first = feeds(), server.call("Recommend", reader_id="ann")
    second = server.feed(reader_id="ann", page_token=first.next_page_token)
    server.restart()
    assert feeds() == before
    assert server.feed(reader_id="ann", page_token=first.next_page_token) == second
    assert '"level": "error"' not in server.log


@pytest.mark.parametrize(
    "catalog",
    [
        pytest.param([], id="empty"),
        pytest.param(stories(1) + stories(1, ["sports"], prefix="more-"), id="five articles"),
        pytest.param(stories(5, category=""), id="no categories"),
        pytest.param(
            [story(str(n), "sports", title="?", body="") for n in range(12)], id="no words"
        ),
        pytest.param(stories(5, time=NOW - 40 * DAY), id="all too old"),
    ],
)
def test_a_poor_catalog_gives_what_it_has(start_in_process, catalog):
    server = start_in_process()
    server.publish(catalog)
    server.sign_up(id="ann", preferences={"sports": 9, "finance": 1, "cooking": 1, "science": 1})
    ids = [article["id"] for article in catalog]
    read = ids[: len(ids) // 2]
    server.record([event(id, reader_id="ann", location=HOME) for id in read])
    server.advance(NOW)
    live = {each["id"] for each in catalog if each["publish_time"]["seconds"] > NOW - 30 * DAY}
    for strategy in STRATEGIES:
        for reader_id, expected in (("ann", live - set(read)), ("never-seen", live)):
            page = server.call("Recommend", reader_id=reader_id, strategy=strategy, location=HOME)
            assert is_sound(page, len(expected)) and set(ids_in(page)) == expected
            assert not page.next_page_token


def test_five_articles_are_enough_to_match_words(start_in_process):
    server = start_in_process()
    server.publish(stories(1, time=NOW - DAY) + stories(1, ["sports"], prefix="older-"))
    server.record([event("sports-0", reader_id="ann")])
    assert server.feed(reader_id="ann")[0] == "older-sports-0"
