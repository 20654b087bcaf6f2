"""What an editor has corrected stays so, whatever enrichment does next."""

import pytest

from dateline.server.actions import corrections, typed_places
from dateline.server.sources import poll as polls
from dateline.server.store import articles as stored
from dateline.server.store import enrichments
from tests.server.in_process import ids_in
from tests.server.news import HOBART, get, news, places_of, quake
from tests.server.sources.site import Site, item, rss
from tests.support import NOW


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def server(start_in_process, request):
    on_postgres = request.param == "postgres"
    database = request.getfixturevalue("cluster").new_schema() if on_postgres else ""
    return start_in_process(database=database)


def enrich(server, articles):
    server.publish(articles)
    server.advance(NOW)


def number(server, id):
    return stored.numbers_of(server.backend.database, [id])[id]


def set_places(server, id, *names):
    places = [typed_places.meant_by(server.backend.database, "place", name) for name in names]
    corrections.set_places(server.backend, number(server, id), places)


def test_places_outlast_an_edit_until_the_publisher_states_one(server):
    enrich(server, [news("a", "Ferry runs aground", place=HOBART)])
    set_places(server, "a", "Launceston, Tasmania")
    enrich(server, [news("a", "Ferry runs aground in Hobart")])
    assert places_of(server, "a") == ["Launceston"]
    assert ids_in(server.call("ListLocalArticles", place={"name": "Launceston, Tasmania"})) == ["a"]
    enrich(server, [news("a", "Ferry runs aground", place=HOBART)])
    assert places_of(server, "a") == ["Hobart"]


def test_places_outlast_polls_of_an_entry_that_states_one(server):
    def poll(title):
        entry = item("1", title, "<georss:point>-42.88 147.33</georss:point>")
        server.call("AddSources", sources=[{"url": (url := site.serve("/feed", rss(entry)))}])
        assert polls.poll(server.backend, url, early=True).ok
        server.advance(NOW)

    with Site() as site:
        poll("Ferry runs aground")
        [id] = server.feed()
        set_places(server, id, "Launceston, Tasmania")
        poll("Ferry is afloat again")
    assert (get(server, id).title, places_of(server, id)) == (
        "Ferry is afloat again",
        ["Launceston"],
    )


def test_undoing_brings_back_the_place_that_the_publisher_stated(server):
    enrich(server, [news("a", "Ferry runs aground", place=HOBART)])
    stated = get(server, "a").place
    for name in ["Launceston, Tasmania", "Perth, Australia"]:
        set_places(server, "a", name)
    assert places_of(server, "a") == ["Perth"] and not get(server, "a").HasField("place")
    corrections.undo_places(server.backend, number(server, "a"))
    server.advance(NOW)
    assert (get(server, "a").place, places_of(server, "a")) == (stated, ["Hobart"])


@pytest.mark.parametrize("restart", [False, True])
def test_a_story_outlasts_edits_and_later_reports(server, restart):
    first, second, *later = quake()
    enrich(server, [first, second])
    whole = get(server, second["id"]).story_id
    corrections.move(server.backend, number(server, first["id"]), None)
    own = get(server, first["id"]).story_id
    if restart:
        server.restart()
    enrich(server, [first | {"summary": "Updated."}, *later])
    assert get(server, first["id"]).story_id == own != whole
    assert first["id"] not in ids_in(server.call("ListStoryArticles", story_id=whole))


def test_an_article_follows_its_chosen_story_into_a_merge(server):
    enrich(server, [news("a", "Ferry fares"), news("b", "Tram strike"), news("c", "Bridge shut")])
    a, b, c = (number(server, id) for id in "abc")
    corrections.move(server.backend, a, b)
    absorber = stored.story_number(get(server, "c").story_id)
    server.backend.database.write(lambda sql: enrichments.merge_stories(sql, {b: absorber}))
    assert enrichments.in_story(server.backend.database, absorber, 9) == [c, b, a]


def test_deleting_an_article_erases_its_corrections(server):
    enrich(server, [news("a", "Ferry runs aground")])
    set_places(server, "a", "Launceston, Tasmania")
    server.call("DeleteArticles", article_ids=["a"])
    assert server.backend.database.run("SELECT * FROM corrections") == []
