import json
import math
from urllib.parse import urlencode

import pytest

from dateline.model.ranking.signals import SIGNALS
from dateline.server.console import formats
from dateline.server.feed.strategies import STRATEGIES
from dateline.v1.feed_service_pb2 import ReasonCode
from tests.server.console.visitor import PAGES, signed_in
from tests.support import HOME, NOW, OFFICE, SUBJECTS, event

MARKUP = "<img src=x onerror=alert(1)>\"'</svg>{{7*7}} $\\frac{$"


def feeds(operator, at="", strategy=("blend",), **fields):
    return operator.post("/readers/1/feeds", at=at, strategy=strategy, **fields)


def test_the_overview(town, operator):
    page = operator.get("/")
    assert page.texts("//tr[th='sports']/td[2]") == ["16"]
    assert page.texts("//tr[th='AdvanceClock']/td")[:2] == ["2", "0"]
    assert page.texts("//tr[th='Topics and tastes']/td") == ["just now"]
    assert sorted(page.texts("//*[@class='weights']//th/span")) == sorted(s.says for s in SIGNALS)

    [reads] = page.html.xpath("//dt[.='Reads']/../dd")
    town.record([event("sports-1", time=NOW, reader_id="passer-by")])
    town.record([event("sports-2", time=NOW - 40 * 86400, reader_id="passer-by")])
    [later] = operator.get("/").html.xpath("//dt[.='Reads']/../dd")
    assert int(later.text) == int(reads.text) + 1 > 16


def test_a_readers_places_have_their_own_topics(operator):
    page = operator.post("/readers", id=" ann ")
    assert page.path == "/readers/1"
    subjects = [
        {name for name, words in SUBJECTS.items() if word.strip() in words.split()}
        for place in page.html.find_class("place")
        for word in place.xpath(".//li[1]/span")[0].text.split(",")[:1]
    ]
    assert sorted(map(sorted, subjects)) == [["finance"], ["sports"]]
    assert "No reader has that id" in operator.post("/readers", id="nobody\0").text


def test_a_readers_places_and_home_town_have_names(town, operator):
    page = operator.get("/readers/1")
    names = [place.name for place in town.call("ListPlaces", reader_id="ann").places]
    assert page.texts("//h2/bdi") == names and "Utrecht" in names
    assert "GeoNames" in page.text and "Home town Not set" in page.text

    homes = {
        "Paris, Texas, United States": {"name": "paris tx"},
        "52.37, 4.89": {"area": {"latitude": 52.3731, "longitude": 4.8922}},
        MARKUP: {"name": MARKUP, "area": {"latitude": 1}},
    }
    for shown, home in homes.items():
        id, _ = town.sign_up(home=home)
        page = operator.post("/readers", id=id)
        town.call("DeleteReader", reader_id=id)
        assert page.texts("//tr[th='Home town']/td") == [shown]
        assert "GeoNames" in page.text


def test_an_article_shows_its_places(start_server):
    server = start_server(manual_clock=True)
    server.publish([{"id": "ferry", "title": "Ferry runs aground in Hobart", "language": "en"}])
    server.advance(NOW)
    page = signed_in(server).get("/articles")
    assert page.texts("//*[@class='tag locality']") == ["Hobart"]
    assert "GeoNames" in page.text and "CC BY 4.0" in page.text


def test_the_reasons_of_stories_are_plain_words():
    codes = ReasonCode.REASON_CODE_TOP_STORY, ReasonCode.REASON_CODE_SAME_STORY
    assert list(map(formats.reason, codes)) == ["Top story", "Same story"]


@pytest.mark.parametrize("strategy", ["", *STRATEGIES])
def test_a_feed_is_the_one_that_the_api_gives(town, operator, strategy):
    page = feeds(operator, f"{OFFICE['latitude']}, {OFFICE['longitude']}", [strategy])
    served = town.call(
        "Recommend",
        reader_id="ann",
        location=OFFICE,
        strategy=f"STRATEGY_{strategy.upper() or 'UNSPECIFIED'}",
    ).recommendations
    assert page.texts("//*[@class='headline']") == [entry.article.title for entry in served] != []
    shares = page.texts("//ol/li[1]//tr/td[2]")
    total = sum(float(share.replace("−", "-")) for share in shares)
    assert total == pytest.approx(served[0].score, abs=0.1)


def test_a_point_on_a_map_is_a_place_on_the_ground(operator):
    frame = f"{HOME['latitude']},{HOME['longitude']},2000,1000"
    page = feeds(operator, frame=[frame, "0,0,1,1"], on=frame, point="0.5,0")
    latitude, longitude = map(float, page.html.get("data-at").split(","))
    assert (latitude, longitude) == pytest.approx((52.3731 + 500 / 111_195, 4.8922), abs=1e-5)
    assert json.loads(page.html.get("data-pins")) == [pytest.approx([0.5, 0], abs=1e-3), None]
    assert page.texts("//*[@class='tag category']")[0] == "sports"
    assert "With no fix" in feeds(operator).text


def test_opening_a_reader_is_logged_by_number_alone(town, operator):
    place = {"latitude": -16.5432, "longitude": 179.9999}
    town.record([event("sports-1", time=NOW, reader_id="someone-private", location=place)])
    path = operator.post("/readers", id="someone-private").path
    assert operator.post(f"{path}/feeds", at="-16.5432 -179.9876", strategy="blend").status == 200
    lines = [json.loads(line) for line in town.log.splitlines() if '"console_' in line]
    logged = {(line["event"], line.get("reader")) for line in lines}
    number = int(path.rpartition("/")[2])
    assert logged >= {("console_reader_opened", number), ("console_feeds_viewed", number)}
    assert not any(secret in town.log for secret in ["someone-private", "16.5432", "179.9"])

    town.call("DeleteReader", reader_id="someone-private")
    assert operator.get(path).status == 404
    assert "someone-private" not in operator.get("/readers").source


def test_topics_have_words_and_articles_of_one_subject(operator):
    found = set()
    for topic in operator.get("/topics").html.find_class("topic")[:3]:
        words = set(topic.xpath(".//b")[0].text.split(", "))
        [subject] = [name for name, own in SUBJECTS.items() if len(words & set(own.split())) > 1]
        assert f"id={subject}-" in topic.xpath(".//a/@href")[0]
        found.add(subject)
    assert len(found) > 1


def test_clusters_have_centres_and_favourites(operator):
    found = {
        cluster.xpath(".//bdi")[0].text: (
            cluster.xpath(".//li/a/@href"),
            cluster.xpath(".//li/span/text()"),
        )
        for cluster in operator.get("/clusters").html.find_class("cluster")
    }
    assert len(found) == 3
    for name in ("cooking", "science"):
        assert found[name] == ([f"/articles/by-id?id={name}-1"], ["+4"])


def test_a_boost_reaches_the_feed(town, operator):
    def feed():
        return town.feed(reader_id="ann", location=HOME, strategy="STRATEGY_BLEND", page_size=60)

    path, rank = operator.get("/articles/by-id?id=cooking-3").path, feed().index("cooking-3")
    page = operator.post(f"{path}/promote", kind="boost", boost=50, end="2025-06-15T21:00")
    assert "Boosted ×50 until 15 Jun 2025, 21:00 UTC" in page.text
    assert "for all readers, but not in the experiment’s Latest" in page.text
    assert feed().index("cooking-3") < rank
    operator.post(f"{path}/end-promotion")
    assert feed().index("cooking-3") == rank


def test_paging_meets_every_article_once(operator):
    found, paths = [], ["/articles"]
    while paths:
        page = operator.get(paths[0])
        found += page.texts("//li//code")
        paths = page.html.xpath("//*[@class='pager']/a/@href")
    assert len(found) == len(set(found)) >= 64
    goalkeepers = operator.get("/articles?q=GOALKEEPER").texts("//li//code")
    assert {id.partition("-")[0] for id in goalkeepers} == {"sports"}


def test_outside_text_stays_text(town, operator):
    fields = dict.fromkeys(["id", "title", "category", "source"], MARKUP)
    town.publish([fields | {"url": " JavaScript:alert(1)"}])
    town.sign_up(id=MARKUP, preferences={MARKUP: 5}, mutes=[{"source": MARKUP}])
    reader = operator.post("/readers", id=MARKUP)
    why_not = operator.post(f"{reader.path}/feeds", strategy="", missing=MARKUP)
    pages = [reader, why_not, *map(operator.get, ["/", "/readers", "/articles"])]
    pages.append(operator.get(f"/articles/by-id?{urlencode({'id': MARKUP})}"))
    town.call("RetractArticles", article_ids=[MARKUP])
    for page in pages:
        assert MARKUP in page.text
        assert not page.html.xpath("//*[@onerror]")
        assert all(href[0] in "/#?" or "https:" in href for href in page.html.xpath("//a/@href"))


def test_bad_input_gets_a_message(operator):
    huge = "9" * 30
    for query in [
        "page=99",
        f"page={huge}&before={huge}",
        "before=-1&only=x&q=%00%ff" + "+a" * 999,
    ]:
        for path in [*PAGES, "/articles/1"]:
            is_foreign_token = path == "/experiments" and "before" in query
            assert operator.get(f"{path}?{query}").status == (400 if is_foreign_token else 200)
    for path in ["/readers/0", f"/readers/{huge}", f"/readers/{2**53}"]:
        assert operator.get(path).status == 404
    for at in ["home", "91, 0", "nan, 1", "1", "52,37, 4,89"]:
        assert "such as 52.37, 4.89" in feeds(operator, at).text
    for frame, point in [("1,1,0,0", "0,0"), ("1,1,1,1", "5,0,0"), ("1,1,1,1", "inf,0")]:
        assert feeds(operator, on=frame, point=point).status == 400
        assert operator.post("/readers/1/map", on=frame, point=point, zoom="in").status == 400
    for strategy in ["best", []]:
        assert feeds(operator, strategy=strategy).status == 400
    for number in ["-1", "2.5", "²", huge]:
        assert "from 0 to 1,000" in feeds(operator, page_size=number).text
        assert "from 0 to 200,000" in feeds(operator, accuracy=number).text
    for missing in ["\0", "//", "https://", "?", "a " * 9999]:
        assert "No article has" in feeds(operator, missing=missing, match=huge).text
    assert "No reader has that id" in operator.post("/readers", id="😀" * 9999).text


def test_a_bad_form_about_an_article_gets_a_message(town, operator):
    good = {"kind": "boost", "boost": 2, "end": "2025-06-16T00:00", "zone": "UTC", "area": ""}
    bad = {
        "kind": ["", "burn"],
        "boost": ["", 1, math.nan, 1e300],
        "end": ["", "2025-06-15T00:00", "0001-01-01T00:00", "soon"],
        "zone": ["../x", "Mars", "\0"],
        "area": ["91,0", "1,1,5", "\0", "1e999,1", "x" * 999],
    }
    for name, values in bad.items():
        for value in values:
            page = operator.post("/articles/1/promote", **good | {name: value})
            assert page.status == 400 and page.texts("//*[@role='alert']"), (name, value)
    assert not town.call("ListPromotions").promotions
    for action in ["places", "story?beside=9999", "story?beside=x", "reorder?before=2"]:
        assert operator.post(f"/articles/1/{action}", main="gone").status == 400
    assert operator.post("/articles/9999/retract").status == 404


def test_a_deleted_article_leaves_the_totals_and_takes_no_change(town, operator):
    def stored():
        return operator.get("/").texts("//dt[.='Live articles']/..//small")

    before = stored()
    town.publish([{"id": "libel", "title": "Libel"}])
    path = operator.get("/articles/by-id?id=libel").path
    assert stored() != before
    town.call("DeleteArticles", article_ids=["libel"])
    assert stored() == before
    for action in ["restore", "retract", "promote"]:
        page = operator.post(f"{path}/{action}", kind="pin", end="2025-06-16T00:00")
        assert "has been deleted" in page.text
