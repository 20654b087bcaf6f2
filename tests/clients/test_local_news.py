"""Places and stories through the Python client and `dateline feed`."""

import pytest

from dateline.client import FailedPrecondition, area, fix, pages
from dateline.server.demo import cities
from dateline.v1.common_pb2 import Locality
from dateline.v1.feed_service_pb2 import Filter
from tests.clients.shell import run
from tests.support import NOW, Server

HOBART = -42.88, 147.33
FERRY = "The ferry ran aground near the harbour wall in Hobart, and divers rescued its passengers."
NEWS = {
    "ferry-0": ("Ferry runs aground in Hobart harbour", FERRY),
    "ferry-1": ("Passengers rescued as ferry runs aground in Hobart", FERRY),
    "ferry-2": ("Divers rescue ferry passengers in Hobart harbour", FERRY),
    "library": ("New library opens in Hobart", "Its shelves hold novels, maps and comics."),
    "trams": ("Tram drivers strike in Melbourne", "Their union wants shorter shifts."),
    "bees": ("Why bees dance", "Biologists filmed a hive for a whole summer."),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("local") / "data", manual_clock=True) as server:
        server.advance(NOW)
        server.publish(
            {"id": id, "title": title, "body": body, "source": id, "language": "en"}
            for id, (title, body) in NEWS.items()
        )
        server.advance(NOW)
        yield server


def subjects(*some_pages):
    entries = [entry for page in some_pages for entry in page.recommendations]
    return [entry.article.id.partition("-")[0] for entry in entries]


def test_local_news_is_of_a_fix_or_a_name_and_widens_page_by_page(phone):
    found = list(pages(phone.local, fix(*HOBART), page_size=2))
    assert (sorted(subjects(found[0])), subjects(*found[1:])) == (["ferry", "library"], ["trams"])
    assert found[1].recommendations[0].distance_meters == pytest.approx(600_000, rel=0.05)
    assert subjects(phone.local(place=Locality(name="Melbourne")))[0] == "trams"


def test_a_home_town_can_be_found_set_and_cleared(phone):
    assert "Florida" in phone.search_places("melbourne", fix(28.1, -80.6))[0].within
    [town] = phone.search_places("melb", page_size=1)
    assert phone.update_reader(home=town).home == town
    assert subjects(phone.local())[0] == "trams"
    assert not phone.update_reader(home=None).HasField("home")
    with pytest.raises(FailedPrecondition, match="NO_PLACE"):
        phone.local()
    assert phone.sign_up(home=Locality(name="Melbourne")).home == town


def test_an_area_filters_a_feed(phone):
    near = Filter(area=area(*HOBART, 50_000))
    assert set(subjects(phone.feed(filter=near))) == {"ferry", "library"}


def test_a_top_story_leads_to_its_coverage(phone):
    top = list(pages(phone.top_stories, page_size=3))
    assert sorted(subjects(*top)) == ["bees", "ferry", "library", "trams"]
    biggest = top[0].recommendations[0]
    assert biggest.story_size == 3
    assert subjects(*pages(phone.story, biggest.article.story_id, page_size=2)) == ["ferry"] * 3


def test_the_feed_command_shows_places_and_stories(server):
    printed = run("dateline", "feed", "nobody", "--server", server.address)
    assert "· Hobart · story of 3 articles" in printed
    assert "trams · Melbourne  " in printed


def test_the_demo_chooses_the_cities_with_most_stories(admin):
    news = cities.local_news(admin, 1)
    assert [city.name for city, _ in news] == ["Hobart", "Melbourne"]
    assert subjects(news[1].page) == ["trams"]
