"""Every article gets its language, places and story, once, whatever happens meanwhile."""

import pytest
from structlog.testing import capture_logs

from dateline.model.content.places.geoparser import Geoparser
from dateline.server.learning.enrichment import steps
from dateline.server.store import articles as stored
from dateline.server.store import enrichments
from tests.server.in_process import DAY, HOUR, ids_in, stories, whole
from tests.server.news import HOBART, get, local, news, places_of, quake
from tests.support import NOW, event

UNTAGGED = {
    "en": "The mayor said that the bridge will stay closed to traffic until the end of the month",
    "ru": "Мэр заявил, что мост будет закрыт для движения до конца месяца",
    "de": "Der Bürgermeister sagte, dass die Brücke bis zum Ende des Monats gesperrt bleibt",
}


@pytest.fixture
def server(start_in_process):
    return start_in_process()


def enriched(server, articles, time=NOW):
    server.publish(articles)
    server.advance(time)


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]
)
def test_on_the_real_clock_it_needs_no_call_and_no_setting(start_server, request, database):
    on_postgres = database == "postgres"
    server = start_server(
        **{"database": request.getfixturevalue("cluster").new_schema()} if on_postgres else {}
    )
    server.publish([{"id": "a", "title": "The council approves a new ferry terminal in Hobart"}])
    assert server.feed() == ["a"]
    server.wait_until(lambda: get(server, "a").story_id)
    assert (places_of(server, "a"), get(server, "a").detected_language) == (["Hobart"], "en")
    [entry] = server.call("Recommend").recommendations
    assert entry.article == get(server, "a") and '"level": "error"' not in server.log


def test_both_language_filters_mean_the_same(server):
    untagged = [news(code, text, language="") for code, text in UNTAGGED.items()]
    enriched(
        server,
        [
            *untagged,
            news("unknown", "12:30", language=""),
            news("fr", UNTAGGED["en"], language="fr"),
        ],
    )
    assert {
        id: get(server, id).detected_language for id in ("en", "ru", "de", "unknown", "fr")
    } == {
        **{code: code for code in UNTAGGED},
        "unknown": "",
        "fr": "",
    }
    assert get(server, "ru").language == ""
    _, token = server.sign_up(languages=["en-GB"])
    by_reader, by_filter = server.feed(token), server.feed(filter={"languages": ["en"]})
    assert sorted(by_reader) == sorted(by_filter) == ["en", "unknown"]


def test_an_untagged_articles_words_are_those_of_its_language(server):
    other = "The mayor said that the school and the library are to open at the end of the week"
    articles = [news("a", UNTAGGED["en"], language=""), news("b", other, language="")]
    enriched(server, articles)
    for _ in ("as detected", "after the same is published again"):
        [bag] = stored.bags(server.backend.database, [2])
        assert {"mayor", "school"} < {*bag.labels} and not {"the", "to", "and"} & {*bag.labels}
        server.publish(articles)


def test_what_the_publisher_states_wins_and_what_we_set_cannot_be_published(server):
    enriched(server, [local("Perth", 0, "Western Australia")])
    sent_back = get(server, "Perth-0")
    assert [place.name for place in sent_back.places][:1] == ["Perth"]
    sent_back.place.latitude, sent_back.place.longitude = HOBART.values()
    forged = news("forged", "Nothing here", story_id=sent_back.story_id, places=sent_back.places)
    server.publish([sent_back, forged | {"detected_language": "ko"}])
    assert ids_in(server.call("Recommend", filter={"area": HOBART})) == ["Perth-0"]  # at once
    server.advance(NOW)
    [place] = get(server, "Perth-0").places
    assert (place.name, place.area.latitude, place.area.radius_meters) == ("Hobart", -42.88, 10_000)
    stored = get(server, "forged")
    assert not (stored.places or stored.detected_language) and stored.story_id != sent_back.story_id


def test_an_edit_is_enriched_again(server):
    enriched(server, quake())
    first, second, *_ = quake()
    story_id = get(server, first["id"]).story_id
    corrected = first | {"title": first["title"] + ", officials say"}
    enriched(server, [corrected, local("Hobart", 1) | {"id": second["id"]}])
    assert get(server, first["id"]).story_id == story_id != get(server, second["id"]).story_id
    assert places_of(server, second["id"]) == ["Hobart"]


@pytest.mark.parametrize(
    ("language", "titles"),
    [
        ("en", ["Hobart council sells car park", "Hobart council hires lifeguards"]),
        ("ru", ["В Москве полиция нашла картину", "В Москве полиция закрыла рынок"]),
    ],
)
def test_a_towns_name_does_not_make_a_story(server, language, titles):
    enriched(server, [news(f"{n}", t, language=language, source=t) for n, t in enumerate(titles)])
    assert places_of(server, "0") == places_of(server, "1") != []
    assert get(server, "0").story_id != get(server, "1").story_id


def test_a_development_reaches_each_reader_once_whoever_reports_it(server):
    titles = {
        "first": "Earthquake in northern Peru kills 12",
        "toll": "Earthquake in northern Peru kills 340",
        "retold": "340 killed by Peru earthquake",
    }
    times = [NOW - 9 * HOUR, NOW - 2 * HOUR, NOW - HOUR]
    made = zip(titles.items(), times, strict=True)
    enriched(server, [news(id, title, time=time, source=id) for (id, title), time in made])
    server.record([event("first", reader_id="ann"), event("toll", reader_id="bob")])
    assert ids_in(server.call("Recommend", reader_id="bob")) == []
    server.call("RetractArticles", article_ids=["toll"])
    assert ids_in(server.call("Recommend", reader_id="ann")) == ["retold"]


def test_an_edit_during_enrichment_is_not_lost(server, monkeypatch):
    find_places, edits = steps.find_places, [local("Hobart", 1) | {"id": "a"}]

    def edit_and_find(*arguments):
        server.publish([edits.pop()] if edits else [])
        return find_places(*arguments)

    monkeypatch.setattr(steps, "find_places", edit_and_find)
    enriched(server, [local("Sydney", 0) | {"id": "a", "language": ""}])
    assert places_of(server, "a") == ["Hobart"]


def test_story_ids_last_across_retraining_and_restarts(server):
    *early, late = quake()
    enriched(server, early)
    [story_id] = {get(server, each["id"]).story_id for each in early}
    enriched(server, stories())
    assert server.state.models["content"]
    server.restart()
    enriched(server, [late])
    assert {get(server, each["id"]).story_id for each in quake()} == {story_id}


def test_an_outlets_home_is_learned_and_its_earlier_articles_are_redone(server):
    towns = ["Sulphur Springs", "Bonham", "Clarksville", "Mount Pleasant", "Honey Grove", "Blossom"]
    enriched(server, [local("Paris", 7, source=name) | {"id": name} for name in ("Lamar", "Wire")])
    server.restart()
    enriched(server, [local(town, n, "Texas", source="Lamar") for n, town in enumerate(towns)])
    longitudes = [round(get(server, id).places[0].area.longitude) for id in ("Lamar", "Wire")]
    assert longitudes == [-96, 2]


def test_a_home_is_estimated_again_when_the_gazetteer_changes(server):
    towns = ["Sulphur Springs", "Bonham", "Clarksville", "Mount Pleasant", "Honey Grove", "Blossom"]
    articles = [local(town, n, "Texas", source="Lamar") for n, town in enumerate(towns)]
    enriched(server, [*articles, local("Paris", 7, source="Lamar")])
    statements = (
        "UPDATE outlets SET home = '{}'",
        "DELETE FROM facts WHERE name = 'gazetteer'",
    )
    server.backend.database.write(lambda sql: list(map(sql.run, statements)))
    server.restart()
    server.advance(NOW + HOUR)
    assert round(get(server, "Paris-7").places[0].area.longitude) == -96


def test_articles_stored_before_the_gazetteer_changed_are_redone_in_their_stories(server):
    enriched(server, [local("Hobart", 0), local("Sydney", 1, time=NOW - 99 * DAY)])
    before = [get(server, id) for id in ("Hobart-0", "Sydney-1")]
    statements = (
        "UPDATE enrichments SET inferred = x''",
        "DELETE FROM facts WHERE name = 'gazetteer'",
    )
    server.backend.database.write(lambda sql: list(map(sql.run, statements)))
    server.restart()
    assert not places_of(server, "Hobart-0")
    server.advance(NOW + HOUR)
    assert [get(server, each.id) for each in before] == before


def test_an_article_that_breaks_enrichment_is_served_and_holds_up_no_other(server, monkeypatch):
    mentions = Geoparser.mentions

    def fragile(self, title, *rest):
        assert "Perth" not in title
        return mentions(self, title, *rest)

    monkeypatch.setattr(Geoparser, "mentions", fragile)
    with capture_logs() as logged:
        enriched(server, [local(town, n) for n, town in enumerate(["Hobart", "Perth", "Sydney"])])
    assert "enrichment_failed" in {line["event"] for line in logged}
    assert [places_of(server, id) for id in sorted(whole(server))] == [["Hobart"], [], ["Sydney"]]
    assert not enrichments.queued(server.backend.database, 9, 9)


def test_topics_wait_for_languages(server):
    server.publish(stories(language=""))
    server.learner.step()
    assert "content" not in server.learner.state.models
    server.advance(NOW)
    assert "content" in server.state.models
