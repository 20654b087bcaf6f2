"""One slot a story, what leaves after a read, top stories and full coverage."""

import pytest

from tests.server.in_process import DAY, HOUR, crowd, ids_in, stories, whole
from tests.server.news import PERTH, QUAKE, get, local, news, quake
from tests.support import NOW, event, refused

QUAKES = {each["id"] for each in quake()}
RESCUE = "Northern Peru earthquake: 140 dead, rescuers search ruins"
WARNING = (
    "The weather bureau has issued a severe weather warning for {0}. Damaging winds and heavy rain "
    "are expected in {0} this afternoon, and residents should secure loose items."
)


@pytest.fixture
def server(server):
    server.publish(quake())
    server.advance(NOW)
    return server


def quakes_in(ids):
    return [id for id in ids if id.startswith("quake")]


def warning(town, time, source):
    return news(
        town, f"Severe weather warning for {town}", WARNING.format(town), time, source=source
    )


def test_a_story_gets_one_slot_which_says_how_many_articles_it_has(server):
    def sizes():
        page = server.call("Recommend", page_size=50).recommendations
        return sorted(entry.story_size for entry in page)

    assert sizes() == [1] * 49 + [5]
    server.call("RetractArticles", article_ids=["quake-Herald"])
    server.publish([quake(NOW + HOUR)[0] | {"id": "embargoed"}])
    server.advance(NOW)
    assert sizes() == [1] * 49 + [4]
    assert len(quakes_in(whole(server, page_size=7)[:81])) == 1


def test_a_catalog_of_few_stories_still_fills_its_pages(start_in_process):
    server = start_in_process()
    server.publish([*quake(), local("Hobart", 0, time=NOW - DAY)])
    server.advance(NOW)
    assert (
        sorted(whole(server, page_size=2)) == sorted(server.feed()) == sorted([*QUAKES, "Hobart-0"])
    )
    assert "Hobart-0" in server.feed(page_size=2)


@pytest.mark.parametrize("kind", ["READ", "DISLIKE"])
def test_after_a_read_the_story_leaves_until_there_is_a_development(server, kind):
    server.record([event("quake-Courier", kind, reader_id="ann")])
    lists = ["Recommend", "ListTopStories"]
    assert not [id for rpc in lists for id in quakes_in(whole(server, rpc, reader_id="ann"))]
    why = server.call("ExplainArticle", article_id="quake-Herald", feed={"reader_id": "ann"})
    assert why.other_article_id == "quake-Courier" and QUAKE["Courier"] in why.message
    assert why.message.endswith({"READ": "has read.", "DISLIKE": "disliked."}[kind])

    late = news("quake-late", QUAKE["Gazette"], time=NOW, source="Late")
    server.publish([late, news("quake-rescue", RESCUE, time=NOW, source="Herald")])
    server.advance(NOW)
    assert get(server, "quake-rescue").story_id == get(server, "quake-Herald").story_id
    for rpc in lists:
        assert quakes_in(whole(server, rpc, reader_id="ann")) == ["quake-rescue"]


def test_an_outlets_other_angle_stays_if_readers_read_both(server):
    server.publish(
        [news("quake-angle", QUAKE["Tribune"] + " and hurt", time=NOW - 7 * HOUR, source="Herald")]
    )
    server.advance(NOW)
    server.record([event("quake-Herald", reader_id="ann")])
    assert not quakes_in(whole(server, reader_id="ann"))
    server.record([each for id in (*QUAKES, "quake-angle") for each in crowd(id, 3)])
    assert quakes_in(whole(server, reader_id="ann")) == ["quake-angle"]


def test_a_story_returns_to_those_who_read_only_what_was_retracted(server):
    server.record([event("quake-Courier", reader_id="ann")])
    server.publish([news("copy", QUAKE["Courier"], time=NOW, source="Late")])
    server.call("RetractArticles", article_ids=["quake-Courier"])
    server.advance(NOW)
    feed = whole(server, reader_id="ann")
    assert quakes_in(feed) and "copy" not in feed


def test_trending_and_similar_lists_hold_no_copy_of_what_was_read_or_asked_about(server):
    server.publish([news("copy", QUAKE["Courier"], time=NOW, source="Late")])
    server.record([event("quake-Courier", reader_id="ann"), *crowd("copy", 3)])
    server.advance(NOW)
    like = {"rpc": "ListSimilarArticles", "article_id": "quake-Herald"}
    for asked in (like, {"rpc": "ListTrendingArticles"}):
        assert "copy" in whole(server, **asked)
        assert "copy" not in whole(server, reader_id="ann", **asked)
    similar = whole(server, "ListSimilarArticles", article_id="quake-Courier")
    assert "quake-Herald" in similar and not {"copy", "quake-Courier"} & set(similar)


def test_a_pin_outranks_our_idea_of_its_story(server):
    server.record([event("quake-Courier", reader_id="ann")])
    server.call("PromoteArticle", promotion={"article_id": "quake-Herald", "pinned": True})
    assert server.feed(reader_id="ann")[0] == "quake-Herald"


def test_a_template_in_another_town_stays_and_a_copy_of_a_read_article_goes(server):
    hobart = warning("Hobart", NOW, "Mercury")
    server.publish([hobart])
    server.record([event("Hobart", reader_id="ann")])
    later = NOW + 5 * DAY
    copy = hobart | {"id": "copy", "publish_time": {"seconds": later}}
    server.publish([warning("Perth", later, "West"), copy])
    server.advance(later)
    feed = whole(server, reader_id="ann", location=PERTH)
    assert feed[0] == "Perth" and "copy" not in feed


def test_top_stories_go_by_coverage_reads_and_freshness(server):
    def top(count, **asked):
        return ids_in(server.call("ListTopStories", page_size=count, **asked))

    server.publish([local("Hobart", 0, time=NOW), local("Sydney", 1, time=NOW - HOUR)])
    server.advance(NOW)
    assert quakes_in(top(1)) and top(3)[1:] == ["Hobart-0", "Sydney-1"]
    assert top(1, filter={"sources": ["Gazette"]}) == ["quake-Gazette"]
    server.record(crowd("Sydney-1", 3))
    assert top(3)[1:] == ["Sydney-1", "Hobart-0"]
    everything = whole(server, "ListTopStories", page_size=7)
    assert len(everything) == len(set(everything)) == len(stories()) + 3
    server.publish([local("Perth", 2, time=NOW + 2 * DAY)])
    server.advance(NOW + 2 * DAY)
    assert top(1) == ["Perth-2"]


def test_full_coverage_is_newest_first_and_holds_what_was_read_but_nothing_barred(server):
    story_id = get(server, "quake-Herald").story_id
    server.sign_up(id="ann", muted_sources=["Bugle"])
    server.record([event("quake-Courier", reader_id="ann")])
    server.call("RetractArticles", article_ids=["quake-Gazette"])
    found = whole(server, "ListStoryArticles", story_id=story_id, reader_id="ann", page_size=2)
    assert found == ["quake-Tribune", "quake-Courier", "quake-Herald"]
    server.call("RetractArticles", article_ids=list(QUAKES))
    for unknown in (story_id, "f" * 16, "0" * 16, "?"):
        with refused("NOT_FOUND", "STORY_NOT_FOUND"):
            server.call("ListStoryArticles", story_id=unknown)


def test_an_id_from_before_a_merge_still_finds_the_story(server):
    halves = [
        news("one", "Volcano Ruang erupts, villagers evacuated", source="Herald"),
        news("other", "Ash cloud grounds flights at Manado airport", source="Gazette"),
    ]
    server.publish(halves)
    server.advance(NOW)
    ids = {get(server, each["id"]).story_id for each in halves}
    both = (
        "Ash cloud grounds flights at Manado airport as volcano Ruang erupts, villagers evacuated"
    )
    server.publish([news("both", both, source="Bugle")])
    server.advance(NOW)
    assert len(ids) == 2
    for story_id in ids:
        assert sorted(whole(server, "ListStoryArticles", story_id=story_id)) == [
            "both",
            "one",
            "other",
        ]


def test_similar_articles_stop_rather_than_pad(server):
    page = server.call("ListSimilarArticles", article_id="quake-Herald")
    assert set(ids_in(page)) == QUAKES - {"quake-Herald"} and not page.next_page_token
