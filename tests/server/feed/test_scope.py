"""Which articles a reader can get, and what an operator is told about the rest."""

import pytest

from tests.server.in_process import (
    DAY,
    STRATEGIES,
    crowd,
    ids_in,
    reads,
    stories,
    story,
    subjects_in,
    whole,
)
from tests.support import HOME, NOW, event, refused

BARRED = {
    "read": "VERDICT_ALREADY_READ",
    "liked": "VERDICT_ALREADY_READ",
    "disliked": "VERDICT_DISLIKED",
    "retracted": "VERDICT_RETRACTED",
    "expired": "VERDICT_EXPIRED",
    "embargoed": "VERDICT_NOT_YET_PUBLISHED",
    "old": "VERDICT_TOO_OLD",
    "muted": "VERDICT_FILTERED",
    "unwanted": "VERDICT_FILTERED",
    "foreign": "VERDICT_FILTERED",
}


def verdict(server, article_id, **feed):
    reply = server.call("ExplainArticle", article_id=article_id, feed=feed)
    assert reply.message
    return reply.DESCRIPTOR.fields_by_name["verdict"].enum_type.values[reply.verdict].name


def test_barred_articles_appear_by_no_path_however_much_speaks_for_them(server):
    fields = {
        "expired": {"expire_time": {"seconds": NOW + 30}},
        "embargoed": {"time": NOW + 31},
        "old": {"time": NOW + 29 - 30 * DAY},
        "muted": {"source": "Tabloid"},
        "unwanted": {"category": "gossip"},
        "foreign": {"language": "de"},
    }
    here = {"latitude": HOME["latitude"], "longitude": HOME["longitude"]}
    server.publish([story(id, "sports", place=here, **fields.get(id, {})) for id in BARRED])
    scores = {"sports": 9, "finance": 1, "cooking": 1, "science": 1, "gossip": 0}
    server.sign_up(id="ann", preferences=scores, muted_sources=["Tabloid"], languages=["en-US"])
    for id in BARRED:  # Pinned, local, trending nearby, liked, and read next.
        server.call("PromoteArticle", promotion={"article_id": id, "pinned": True})
        server.record(crowd("sports-0", 12, NOW - 9, name=id))
        server.record(crowd(id, 12, name=id, location=HOME) + crowd(id, 12, kind="LIKE", name=id))
    kinds = {"read": "READ", "liked": "LIKE", "disliked": "DISLIKE"}
    server.record([event(id, kind, NOW - 9, reader_id="ann") for id, kind in kinds.items()])
    server.record(reads("ann", "sports", range(6), NOW, location=HOME))
    server.call("RetractArticles", article_ids=["retracted"])
    server.advance(NOW)
    assert {"expired", "old"} <= set(server.feed(reader_id="ann"))
    server.set_time(NOW + 30)

    expected = sorted({a["id"] for a in stories()} - {f"sports-{n}" for n in range(6)})
    for strategy in STRATEGIES:
        assert sorted(whole(server, reader_id="ann", strategy=strategy, location=HOME)) == expected
    assert sorted(whole(server, "ListTrendingArticles", reader_id="ann", location=HOME)) == expected
    similar = whole(server, "ListSimilarArticles", reader_id="ann", article_id="read")
    assert similar and set(similar) <= set(expected)
    assert {id: verdict(server, id, reader_id="ann") for id in BARRED} == BARRED

    server.set_time(NOW + 31)
    server.call("RestoreArticles", article_ids=["retracted"])
    assert set(server.feed(reader_id="ann")[:2]) == {"embargoed", "retracted"}


def test_filters_mutes_and_a_zero_combine_and_still_fill_the_page(start_in_process):
    server = start_in_process()
    # All that passes is older, and less to the reader's taste, than the many that do not.
    server.publish(stories(3, ["cooking", "science"], NOW - 20 * DAY, "fit-", source="Herald"))
    server.publish(stories(40, ["sports", "finance"], NOW, source="Herald"))
    server.publish(stories(40, ["cooking"], NOW, "muted-", source="Tabloid"))
    server.publish(stories(40, ["cooking"], NOW, "other-", source="Gazette"))
    server.publish(stories(40, ["cooking"], NOW, "german-", source="Herald", language="de"))
    scores = {"sports": 0, "finance": 9, "cooking": 1, "science": 1}
    _, token = server.sign_up(id="ann", preferences=scores, muted_sources=["Tabloid"])
    server.record(reads("ann", "sports", range(5), NOW) + reads("ann", "finance", range(5), NOW))
    server.advance(NOW)
    wanted = {
        "categories": ["sports", "cooking", "science"],
        "sources": ["Herald", "Tabloid"],
        "languages": ["en"],
        "excluded_ids": ["fit-science-1"],
    }
    for strategy in STRATEGIES:
        page = server.feed(token, strategy=strategy, filter=wanted, page_size=5)
        assert len(page) == 5 and all(id.startswith("fit-") for id in page), strategy
        assert "fit-science-1" not in page


def test_an_edit_or_a_new_setting_counts_on_the_next_call(server):
    _, token = server.sign_up(muted_sources=["Tabloid"])
    assert "sports-19" in server.feed(token)
    server.publish([story("sports-19", "sports", source="Tabloid", title="Corrected")])
    assert "sports-19" not in server.feed(token, page_size=100)
    server.call("UpdateReader", token, reader={"muted_sources": ["Herald"]})
    [entry] = server.call("Recommend", token, filter={"sources": ["Tabloid"]}).recommendations
    assert entry.article.title == "Corrected"


def test_the_age_limit_is_a_setting_and_a_new_date_revives_an_article(start_in_process):
    server = start_in_process(max_age_days=1)
    server.publish([story("today", "sports", NOW - DAY), story("older", "sports", NOW - DAY - 1)])
    assert server.feed() == ["today"]
    server.publish([story("older", "sports", NOW)])
    assert server.feed() == ["older", "today"]


@pytest.mark.parametrize("now", [NOW + 0.4999998, 2**31 + 0.000007, 4e9 + 0.123457])
def test_an_undated_article_is_live_at_once_and_republishing_leaves_it(start_in_process, now):
    server = start_in_process(now=now)
    server.publish([{"id": "a", "title": "Harbour reopens"}])
    assert server.feed() == ["a"]
    before = server.state.position
    server.publish([{"id": "a", "title": "Harbour reopens"}])
    assert server.feed() == ["a"] and server.state.position == before


def test_readers_get_the_languages_that_they_ask_for_or_read(start_in_process):
    server = start_in_process()
    server.publish(stories(10, ["sports"], NOW, language="en-GB"))
    server.publish(stories(10, ["finance"], language="nl"))
    server.publish(stories(2, ["cooking"], language=""))
    server.sign_up(id="asks", languages=["nl_BE"])
    server.record(reads("reads", "finance", [0]))
    for strategy in ("STRATEGY_BLEND", "STRATEGY_LATEST"):
        asked = subjects_in(whole(server, reader_id="asks", strategy=strategy))
        assert sorted(asked) == ["cooking"] * 2 + ["finance"] * 10
        for size in (4, 11, 15):
            read = subjects_in(whole(server, reader_id="reads", strategy=strategy, page_size=size))
            assert "sports" not in read[:11] and read[11:] == ["sports"] * 10
    overridden = server.feed(reader_id="asks", filter={"languages": ["en"]})
    assert subjects_in(overridden) == ["sports"] * 10 + ["cooking"] * 2
    assert verdict(server, "sports-9", reader_id="reads", page_size=5) == "VERDICT_FILTERED"


def test_verdicts_on_articles_that_may_appear(server):
    server.publish([story("sports-19", "sports", NOW, source="Herald")])
    server.publish([story("sports-19", "sports", source="Gazette") | {"id": "retold"}])
    server.advance(NOW)
    server.sign_up(id="ann", preferences={"sports": 9})
    asked = {"reader_id": "ann", "page_size": 5, "explain": True}
    page = server.call("Recommend", **asked)
    for entry in page.recommendations:
        shown = server.call("ExplainArticle", article_id=entry.article.id, feed=asked)
        assert shown.recommendation == entry
        assert verdict(server, entry.article.id, **asked) == "VERDICT_SHOWN"
    assert verdict(server, "retold", **asked) == "VERDICT_SAME_STORY"
    assert verdict(server, "finance-0", **asked) == "VERDICT_OUTRANKED"
    outranked = server.call("ExplainArticle", article_id="finance-0", feed=asked).recommendation
    assert outranked.signals and outranked.score < page.recommendations[0].score
    later = asked | {"page_token": page.next_page_token}
    assert verdict(server, ids_in(page)[0], **later) == "VERDICT_ALREADY_SERVED"
    for narrowed in (
        {"filter": {"categories": ["sports"]}},
        {"filter": {"excluded_ids": ["finance-0"]}},
        {"candidate_ids": ["sports-1"]},
        {"strategy": "STRATEGY_CLUSTER"},
    ):
        assert verdict(server, "finance-0", **asked | narrowed) == "VERDICT_FILTERED"
    with refused("NOT_FOUND", "ARTICLE_NOT_FOUND"):
        verdict(server, "unknown")
