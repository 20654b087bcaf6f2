"""ExplainArticle names one cause, and it is a true one."""

import random

import pytest

from dateline.v1.admin_service_pb2 import VERDICT_SHOWN, Cause, Verdict
from tests.server.in_process import DAY, STRATEGIES, ids_in, pages, reads, stories, story
from tests.server.news import QUAKE, quake
from tests.support import HOME, NOW, OFFICE, SUBJECTS, event


def explain(server, id, **feed):
    return server.call("ExplainArticle", article_id=id, feed=feed)


def cause(why):
    name = Cause.Name(why.cause) if why.cause else Verdict.Name(why.verdict)
    return name.partition("_")[2]


def says(server, id, expected, words, **feed):
    why = explain(server, id, **feed)
    assert cause(why) == expected and words in why.message, why.message


def test_each_of_a_readers_settings_is_named_and_lifting_it_helps(server):
    here = {"latitude": HOME["latitude"], "longitude": HOME["longitude"]}
    own = {"source": "Tabloid", "tags": ["Royals"], "authors": ["Jo Bloggs"], "place": here}
    server.publish([story("it", "sports", NOW, sections=["Gossip"], language="de", **own)])
    server.advance(NOW)
    story_id = server.call("GetArticle", article_id="it").article.story_id
    others = [{"tag": "Weather"}, {"source": "Herald"}]
    settings = {
        "the source “tabloid”": {"muted_sources": ["Gazette", "tabloid"]},
        "the source “Tabloid”": {"mutes": [*others, {"source": "Tabloid"}]},
        "the tag “royals”": {"mutes": [*others, {"tag": "royals"}]},
        "the author “Jo Bloggs”": {"mutes": [{"author": "Jo Bloggs"}, *others]},
        "the place “Dam”": {"mutes": [*others, {"place": {"name": "Dam", "area": here}}]},
        "its story": {"mutes": [*others, {"story_id": story_id}]},
        "“gossip” a score of 0": {"preferences": {"cooking": 0, "gossip": 0, "sports": 9}},
        "is de, and the reader chose only en, nl": {"languages": ["en", "nl"], "mutes": others},
    }
    causes = ["MUTED"] * 6 + ["CATEGORY_SCORED_ZERO", "LANGUAGE_NOT_CHOSEN"]
    for (words, setting), expected in zip(settings.items(), causes, strict=True):
        id, _ = server.sign_up(**setting)
        for strategy in STRATEGIES:
            says(server, "it", expected, words, reader_id=id, strategy=strategy)
        server.call("UpdateReader", reader={"id": id}, update_mask={"paths": list(setting)})
        says(server, "it", "SHOWN", "number", reader_id=id, strategy="STRATEGY_LATEST")


def test_each_field_of_a_filter_is_named(server):
    server.sign_up(id="ann", follows=[{"tag": "Royals"}], languages=["nl"])
    server.record([event("sports-1", kind, NOW, reader_id="ann") for kind in ("SEEN", "READ")])
    passes = {"languages": ["en"], "categories": ["sports"], "include_read": True}
    fails = {
        "languages": ["de"],
        "categories": ["finance"],
        "sources": ["Herald"],
        "published_after": {"seconds": NOW},
        "published_before": {"seconds": NOW - 9 * DAY},
        "excluded_ids": ["sports-1"],
        "area": {"latitude": 1},
        "tags": ["Royals"],
        "authors": ["Jo"],
        "attributes": {"site": {"values": ["north"]}},
        "followed": True,
        "exclude_seen": True,
    }
    says(server, "sports-1", "SHOWN", "", reader_id="ann", filter=passes)
    for field, value in fails.items():
        feed = {"reader_id": "ann", "filter": passes | {field: value}}
        says(server, "sports-1", "REQUEST_FILTER", f"filter.{field} ", **feed)


def test_what_the_reader_did_and_when_the_article_is_live(server):
    for n, (kind, did) in enumerate({"READ": "read", "LIKE": "liked", "SHARE": "shared"}.items()):
        server.record([event(f"sports-{n}", kind, NOW, reader_id="ann")])
        says(server, f"sports-{n}", "ALREADY_READ", f"has already {did} it.", reader_id="ann")
    server.publish([story("late", "sports", NOW + DAY), story("old", "sports", NOW - 31 * DAY)])
    server.publish([story("gone", "sports", expire_time={"seconds": NOW})])
    says(server, "late", "NOT_YET_PUBLISHED", "until 16 June 2025 at 15:06 UTC")
    says(server, "gone", "EXPIRED", "on 15 June 2025 at 15:06 UTC")
    says(server, "old", "TOO_OLD", "15 May 2025 at 15:06 UTC, and feeds have a 30-day limit")


def test_what_an_article_lost_its_slot_to(server):
    server.record(reads("ann", "sports", range(6), location=HOME))
    server.advance(NOW)
    ann = {"reader_id": "ann", "page_size": 3, "location": HOME}
    says(server, "finance-0", "LOW_SCORE", "score higher", **ann)
    for strategy, words in {"LATEST": "are newer", "LDA": "topics", "TRENDING": "a tie"}.items():
        says(server, "finance-0", "LOW_SCORE", words, strategy=f"STRATEGY_{strategy}", **ann)

    third = server.feed(**ann)[2]
    server.record([event(third, "SEEN", NOW - n, reader_id="ann") for n in range(20)])
    says(server, third, "LOW_SCORE", "shown to the reader this week, and passed over", **ann)

    server.publish(stories(125, time=NOW, prefix="newer-"))
    says(server, "sports-7", "NOT_RETRIEVED", "newest 500", strategy="STRATEGY_STPM", **ann)

    for n in range(3):
        server.call("PromoteArticle", promotion={"article_id": f"cooking-{n}", "pinned": True})
    says(server, "sports-7", "PINS", "Pinned", **ann)


def switch_off(server, *groups):
    arm = {"strategy": "STRATEGY_BLEND", "signals_off": [f"REASON_CODE_{g}" for g in groups]}
    server.call("StartExperiment", name="off", arms=[arm, arm])


def test_a_signal_that_the_readers_arm_switches_off_has_no_part_in_the_answer(server):
    server.record(reads("ann", "sports", range(6)))
    server.call("PromoteArticle", promotion={"article_id": "finance-0", "boost": 1000})
    ann = {"reader_id": "ann", "page_size": 3}
    says(server, "finance-0", "SHOWN", "number 1", **ann)
    switch_off(server, "EDITORS_PICK")
    why = explain(server, "finance-0", **ann)
    assert cause(why) == "LOW_SCORE"
    assert [each.share for each in why.recommendation.signals if each.name == "promotion"] == [0]


@pytest.mark.parametrize("off", [(), ("TRENDING", "FRESH", "INTERESTS", "EDITORS_PICK")])
def test_verdicts_agree_with_the_feed_whatever_is_asked(server, off):
    if off:
        switch_off(server, *off)
    rng = random.Random(18)
    extra = quake() + stories(3, time=NOW, prefix="de-", language="de", source="Tabloid")
    server.publish(extra)
    server.advance(NOW)
    ids = [article["id"] for article in stories() + extra]
    server.call("RetractArticles", article_ids=rng.sample(ids, 3))
    server.call("PromoteArticle", promotion={"article_id": "de-sports-0", "pinned": True})
    server.call("PromoteArticle", promotion={"article_id": "quake-Bugle", "boost": 5})

    def some(chance, **options):
        return {name: value for name, value in options.items() if rng.random() < chance}

    for n in range(12):
        scores = {name: rng.choice([0, 3, 9]) for name in rng.sample(sorted(SUBJECTS), 3)}
        settings = some(0.3, muted_sources=["Tabloid"], languages=["en"])
        settings |= some(0.7, preferences=scores)
        server.sign_up(id=f"r{n}", feed_size=rng.choice([0, 4, 9]), **settings)
        server.record(
            event(id, kind, NOW - 60, reader_id=f"r{n}", location=rng.choice([HOME, OFFICE]))
            for kind in ["READ"] * 6 + ["SEEN", "SEEN", "LIKE", "DISLIKE"]
            for id in rng.sample(ids, 1)
        )
    server.record(event("quake-Herald", reader_id=f"r{n}") for n in range(4))
    server.advance(NOW)

    met = set()
    for turn in range(96):
        wanted = some(0.15, categories=["sports", "finance"], include_read=True, exclude_seen=True)
        feed = {
            "reader_id": f"r{rng.randrange(12)}",
            "strategy": STRATEGIES[turn // 2 % 8] if turn % 2 else "STRATEGY_UNSPECIFIED",
            "filter": wanted,
            **some(0.6, location=HOME),
            **some(0.1, at_own_places=True, candidate_ids=rng.sample(ids, 30)),
        }
        scrolled = [ids_in(page) for page in pages(server, **feed)]
        within_reach = [id for page in scrolled[:5] for id in page]
        near_misses = within_reach[len(scrolled[0]) - 1 :][:3]
        for id in [*near_misses, *rng.sample(ids, 5), f"quake-{rng.choice(list(QUAKE))}"]:
            why = explain(server, id, **feed)
            assert (why.verdict == VERDICT_SHOWN) == (id in scrolled[0]), (id, feed)
            assert why.position == (id in within_reach and within_reach.index(id) + 1), (id, feed)
            if cause(why) in ("LOW_SCORE", "VARIETY", "NOT_RETRIEVED", "LANGUAGE_NOT_READ"):
                assert any(id in page for page in scrolled) or "quake" in id, (id, feed)
            elif cause(why) not in ("SHOWN", "STORY_HAS_A_SLOT"):
                assert not any(id in page for page in scrolled), (id, feed, why.message)
            assert " or " not in why.message
            met.add(cause(why))
    causes = {value.name.partition("_")[2] for value in Cause.DESCRIPTOR.values}
    assert causes - met <= {"UNSPECIFIED", "PINS", "NOT_RETRIEVED"}
