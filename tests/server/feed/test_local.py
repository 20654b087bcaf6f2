"""Local news, found from the text: its own list, the area filter, and its slot in the feed."""

import pytest

from dateline.v1.feed_service_pb2 import REASON_CODE_LOCAL_STORY
from tests.server.in_process import DAY, HOUR, STRATEGIES, ids_in, reads, story, whole
from tests.server.news import HOBART, PERTH, get, local, news
from tests.support import HOME, NOW, event, refused

TOWNS = {
    "Hobart": "Tasmania",
    "Launceston": "Tasmania",
    "Melbourne": "Victoria",
    "Perth": "Western Australia",
}
NATIONAL = news("national", "Australia raises its pension age", "It holds across Australia.")


@pytest.fixture
def server(server):
    """The 80 stories that name no place, and two of each town."""
    happenings = iter(range(8))
    made = [local(town, next(happenings), state) for town, state in TOWNS.items() for _ in "12"]
    server.publish([*made, NATIONAL])
    server.advance(NOW)
    return server


def towns_in(ids):
    return [id.split("-")[0] for id in ids]


def test_the_local_list_widens_until_it_is_full_and_says_how_far(server):
    page = server.call("ListLocalArticles", location=HOBART, page_size=5)
    assert towns_in(ids_in(page)) == ["Hobart", "Hobart", "Launceston", "Launceston", "Melbourne"]
    kilometres = [entry.distance_meters / 1000 for entry in page.recommendations]
    assert kilometres == pytest.approx([0, 0, 161, 161, 598], abs=5)
    assert {entry.reason.code for entry in page.recommendations} == {REASON_CODE_LOCAL_STORY}
    everything = whole(server, "ListLocalArticles", location=HOBART, page_size=2)
    assert everything[:5] == ids_in(page) and len(everything) == len(set(everything)) == 9


def test_it_is_for_a_named_place_a_fix_a_home_town_or_the_readers_places(server):
    def first(**asked):
        return towns_in(ids_in(server.call("ListLocalArticles", **asked)))[0]

    server.sign_up(id="settled", home={"name": "Launceston, Tasmania"})
    server.record(reads("regular", "sports", range(3), location=PERTH))
    assert first(reader_id="settled") == "Launceston" and first(reader_id="regular") == "Perth"
    assert first(reader_id="settled", location=HOBART) == "Hobart"
    [found, *_] = server.call("SearchPlaces", query="melb").places
    for place in (found, {"name": "Melbourne"}):
        assert first(reader_id="settled", location=HOBART, place=place) == "Melbourne"
    with refused("FAILED_PRECONDITION", "NO_PLACE"):
        first(reader_id="stranger")
    with refused("INVALID_ARGUMENT", "PLACE_NOT_FOUND", "place.name"):
        first(place={"name": "Qqqzzz"})
    with refused("INVALID_ARGUMENT", "INVALID_AREA", "place.area"):
        first(place={"area": {"latitude": 99}})


def test_every_list_takes_an_area(server):
    def around(name):
        return {"area": server.call("SearchPlaces", query=name).places[0].area}

    lists = [("Recommend", {"strategy": strategy}) for strategy in STRATEGIES]
    lists += [
        ("ListTrendingArticles", {}),
        ("ListTopStories", {}),
        ("ListLocalArticles", {"location": PERTH}),
    ]
    for rpc, asked in lists:
        assert towns_in(whole(server, rpc, filter={"area": HOBART}, **asked)) == ["Hobart"] * 2
        found = towns_in(whole(server, rpc, filter=around("Tasmania"), **asked))
        assert sorted(found) == ["Hobart"] * 2 + ["Launceston"] * 2
    middle_of_the_country = get(server, "national").places[0].area
    assert "national" in whole(server, filter={"area": middle_of_the_country})
    middle_of_the_country.radius_meters = 5000
    assert not whole(server, filter={"area": middle_of_the_country})
    with refused("INVALID_ARGUMENT", "INVALID_AREA", "filter.area"):
        server.feed(filter={"area": {}})


def test_fresh_news_of_their_town_reaches_the_first_screen_of_any_reader(server):
    assert (
        towns_in(server.feed(location=HOBART))[0]
        == "Hobart"
        != towns_in(server.feed(location=PERTH))[0]
    )
    _, token = server.sign_up(home={"name": "Hobart"})
    assert towns_in(server.feed(token))[0] == "Hobart"

    server.publish([story(f"new-{n}", "sports", NOW) for n in range(20)])
    server.sign_up(id="fan", preferences={"sports": 10})
    server.record(reads("fan", "sports", range(20), NOW - DAY, location=HOBART))
    server.advance(NOW)
    page = server.call("Recommend", reader_id="fan", location=HOBART, page_size=5)
    assert towns_in(ids_in(page)) == ["new"] * 4 + ["Hobart"]
    assert page.recommendations[4].reason.code == REASON_CODE_LOCAL_STORY

    shown = [event(f"Hobart-{n}", "SEEN", reader_id="fan") for n in (0, 0, 1, 1)]
    server.record(shown)
    assert "Hobart" not in towns_in(server.feed(reader_id="fan", location=HOBART, page_size=5))


def test_old_news_of_a_town_is_not_pushed(server):
    server.advance(NOW + 4 * DAY)
    assert server.feed(location=HOBART) == server.feed(location=PERTH)


def test_a_capital_that_most_articles_name_does_not_flood_the_feed(server):
    capital = [story(f"capital-{n}", "finance", NOW - HOUR) for n in range(300)]
    server.publish(
        [each | {"body": f"It happened in Amsterdam. {each['body']}"} for each in capital]
    )
    server.publish([story(f"new-{n}", "sports", NOW - HOUR) for n in range(20)])
    server.record(reads("ann", "sports", range(3), NOW - DAY, location=HOME))
    server.advance(NOW)
    assert get(server, "capital-7").places[0].name == "Amsterdam"
    assert (
        1
        <= towns_in(server.feed(reader_id="ann", location=HOME, page_size=10)).count("capital")
        <= 3
    )


def test_a_search_tells_namesakes_apart(server):
    def found(query, **asked):
        return [
            (p.name, p.within) for p in server.call("SearchPlaces", query=query, **asked).places
        ]

    assert found("paris, tex", page_size=1) == [("Paris", "Texas, United States")]
    assert found("perth")[0] == ("Perth", "Western Australia, Australia")
    assert found("perth", location={"latitude": 56.4, "longitude": -3.4})[0][1].endswith(
        "United Kingdom"
    )
    assert found("MUNCHEN")[0] == found("뮌헨")[0] and found("") == []
    assert len(found("sa", page_size=1000)) == 50
    with refused("INVALID_ARGUMENT", "FIELD_TOO_LONG"):
        found("a" * 257)


def test_a_readers_places_have_names_and_their_home_can_be_changed_and_forgotten(server):
    _, token = server.sign_up(id="ann", home={"name": "Hobart"}, feed_size=7)
    server.record(reads("ann", "sports", range(8), location=HOBART))
    server.advance(NOW)
    assert [place.name for place in server.call("ListPlaces", token).places] == ["Hobart"]
    home = server.call("UpdateReader", token, reader={"feed_size": 8}).reader.home
    assert (home.name, home.within, round(home.area.latitude)) == (
        "Hobart",
        "Tasmania, Australia",
        -43,
    )
    cleared = server.call("UpdateReader", token, update_mask={"paths": ["home"]}).reader
    assert not cleared.HasField("home") and cleared.feed_size == 8
    server.call("UpdateReader", token, reader={"home": {"name": "Mine", "area": HOBART}})
    server.call("ForgetLocations", token)
    assert server.call("GetReader", token).reader == cleared


def test_a_home_is_stored_no_more_precisely_than_a_fix(server):
    area = {"latitude": -42.881234567, "longitude": 147.327654321}
    _, token = server.sign_up(home={"area": area})
    stored = server.call("GetReader", token).reader.home.area
    assert (stored.latitude, stored.longitude) == (-42.8812, 147.3277)


def test_what_an_edit_states_wins_before_it_is_enriched_again(server):
    untagged = local("Hobart", 0) | {"id": "a", "language": ""}
    server.publish([untagged])
    server.advance(NOW)
    before = server.call("GetArticle", article_id="a").article
    assert (before.detected_language, before.places[0].name) == ("en", "Hobart")
    server.publish([untagged | {"language": "fr", "place": PERTH}])
    after = server.call("GetArticle", article_id="a").article
    assert not after.detected_language and not after.places
