"""The readers' pages, as someone in support uses them."""

import math
import re
from urllib.parse import urlsplit

import pytest

from dateline.model.ranking.signals import SIGNALS
from tests.server.console.browser import PHONE, changing_feeds
from tests.server.console.visitor import Visitor
from tests.support import NOW, SUBJECTS, Server, articles, event

pytestmark = pytest.mark.browser

MITTE = {"latitude": 52.52, "longitude": 13.405, "accuracy_meters": 15}
CHARLOTTENBURG = {"latitude": 52.505, "longitude": 13.3, "accuracy_meters": 900}
BARCELONA = {"latitude": 41.39, "longitude": 2.17, "accuracy_meters": 15}
NEWS = {article["id"]: article for article in articles(40, time=NOW - 7200)}
RUMOUR = {
    "id": "rumour",
    "title": "Quokka elected mayor",
    "source": "Tabloid",
    "url": "https://tabloid.example/news/quokka?page=1",
}


def reads(reader, subject, numbers, place=None):
    fix = {"location": place} if place else {}
    return [event(f"{subject}-{n}", time=NOW - 7000 + n, reader_id=reader, **fix) for n in numbers]


@pytest.fixture(scope="module")
def berlin(tmp_path_factory):
    """Ann is reader 1, and Rover 2."""
    with Server(
        tmp_path_factory.mktemp("berlin") / "data",
        manual_clock=True,
        lda_topics=8,
        stpm_topics=16,
        experiment="blend,blend",
        proxy_hops=1,
    ) as server:
        server.advance(NOW)
        server.publish([*NEWS.values(), RUMOUR, {"id": "denial", "title": "Quokka denies it all"}])
        server.sign_up(
            id="ann",
            feed_size=14,
            languages=["en", "de"],
            follows=[{"author": "Jo Bloggs"}, {"place": {"name": "Potsdam"}}],
            muted_sources=["Tabloid"],
            preferences={"sports": 8, "gossip": 0},
            entitlements=["subscriber"],
        )
        server.record(reads("ann", "sports", range(12), MITTE))
        server.record(reads("ann", "finance", range(8), CHARLOTTENBURG))
        server.record(reads("ann", "cooking", [0], BARCELONA) + reads("ann", "science", [0]))
        # Eleven places, of which the last is small, and so near the first as to share its topics.
        server.record(reads("rover", "science", range(20), MITTE))
        for k in range(9):
            town = MITTE | {"longitude": 14 + k / 10}
            server.record(reads("rover", "sports", range(3 * k, 3 * k + 3), town))
        server.record(reads("rover", "cooking", range(2), MITTE | {"latitude": 52.5217}))
        for id in ("erased", "unplaced"):
            server.record(reads(id, "sports", range(8), MITTE))
        server.advance(NOW + 1)
        yield server


@pytest.fixture
def visit(berlin, browse):
    return lambda number=1, **options: browse(berlin, f"/readers/{number}", **options)


def open_from_list(page, id):
    page.get_by_role("link", name="Readers").click()
    page.get_by_role("link", name=id, exact=True).click()
    page.wait_for_url(re.compile(r"/readers/\d+"))


def press(page, name):
    changing_feeds(page, page.get_by_role("button", name=name, exact=True).click)


def why_not(page, text):
    page.get_by_label("A missing article").fill(text)
    changing_feeds(page, lambda: page.keyboard.press("Enter"))
    return page.inner_text(".cause")


def headlines(page):
    return page.locator(".feed").first.locator(".headline").all_inner_texts()


def served(server, page, accuracy, **fields):
    """What Ann's app gets at the page's point."""
    latitude, longitude = map(float, page.input_value("[name=at]").split(","))
    fix = {"latitude": latitude, "longitude": longitude, "accuracy_meters": accuracy}
    return server.call("Recommend", reader_id="ann", location=fix, **fields).recommendations


def leave(page):
    """The page notes what it holds at the moment that it comes back from the browser's cache."""
    page.evaluate(
        """addEventListener("pageshow", () => {
            sessionStorage.restored = document.body.innerHTML;
        }, { capture: true })"""
    )
    page.get_by_role("link", name="Topics").click()
    page.wait_for_url("**/topics")


def back(page, steps=1):
    """All that was on the screen between Back and the page's being fetched anew."""
    with page.expect_event("load"):
        page.evaluate(f"history.go(-{steps})")
    return page.evaluate("sessionStorage.restored ?? ''") + page.content()


def test_why_not_finds_an_article_by_its_id_link_or_words(berlin, visit):
    page, muted = visit(), "The reader muted the source “Tabloid”."
    pasted = "http://www.tabloid.example/news/quokka/?utm_source=mail&page=1#top"
    for text in [" rumour ", pasted, "elected QUOKKA"]:
        assert why_not(page, text) == muted
        assert page.inner_text("#answer .headline") == RUMOUR["title"]
    assert why_not(page, "quokka") != muted
    press(page, RUMOUR["title"])
    assert page.inner_text("#answer:focus .cause") == muted

    assert why_not(page, "sports-1") == "The reader has already read it."
    assert "No article has" in why_not(page, "https://tabloid.example/news/quokka?page=2")
    berlin.publish([{"id": "libel", "title": "Libel"}, {"id": "suit", "title": "A libel suit"}])
    berlin.call("DeleteArticles", article_ids=["libel"])
    assert "deleted" in why_not(page, "libel")
    assert "?" not in page.url


def test_why_not_is_about_the_chosen_point(berlin, visit):
    page = visit()
    top = served(berlin, page, 15)[0].article
    assert why_not(page, top.id) == "It is number 1 on the page."
    press(page, "Place 2")
    assert top.title not in headlines(page)
    assert "score" in page.inner_text(".cause")
    assert page.text_content("#answer .kicker").startswith("Not on the first page")


def test_the_settings_and_the_headlines_read_at_each_place(berlin, visit):
    page = visit()
    rows = [" ".join(row.split()) for row in page.locator(".settings tr").all_inner_texts()]
    assert set(rows) >= {
        "Page size 14",
        "Languages Only en, de",
        "Follows Author: Jo Bloggs Place: Potsdam, Brandenburg, Germany",
        "Mutes Source: Tabloid",
        "Entitlements subscriber",
        "Profiling On",
        "gossip Kept out of every feed 0",
    }
    assert "Blend, by the experiment" in rows[0]
    assert [each.locator("a").all_text_contents() for each in page.locator(".headlines").all()] == [
        [NEWS[f"{subject}-{n}"]["title"] for n in reversed(range(count))]
        for subject, count in zip(SUBJECTS, [12, 8, 1, 1], strict=True)
    ]
    berlin.sign_up(id="shy", profiling_disabled=True)
    open_from_list(page, "shy")
    assert "opted out" in page.inner_text(".settings")


def test_the_feed_is_the_one_that_the_app_gets(berlin, visit):
    page = visit()

    def agrees(accuracy, **fields):
        entries = served(berlin, page, accuracy, **fields)
        shown = page.locator(".feed").first.locator(".score").all_inner_texts()
        scores = [float(score.replace("−", "-")) for score in shown]
        return headlines(page) == [entry.article.title for entry in entries] and (
            scores == pytest.approx([entry.score for entry in entries], abs=0.006)
        )

    assert agrees(15) and len(headlines(page)) == 14
    page.fill("[name=at]", "52.505, 13.32")
    press(page, "Show feed")
    assert agrees(900) and not agrees(20)
    page.get_by_text("If their app sends").click()
    page.get_by_label("Page size").fill("5")
    page.get_by_label("Accuracy").fill("20")
    press(page, "Show feed")
    assert agrees(20, page_size=5)


def test_an_arm_that_switches_signals_off_is_named(berlin, visit):
    arm = {"strategy": "STRATEGY_BLEND", "signals_off": ["REASON_CODE_TRENDING"]}
    berlin.call("StopExperiment", name="1")
    berlin.call("StartExperiment", name="calm", arms=[arm, arm])
    try:
        page, name = visit(), "Blend with “Trending” off"
        assert f"{name}, by the experiment calm" in page.inner_text(".settings")
        why_not(page, "rumour")
        assert page.text_content("#answer .kicker").endswith(f"Their own feed: {name}")
    finally:
        berlin.call("StopExperiment", name="calm")
        berlin.call("StartExperiment", name="again", arms=[{"strategy": "STRATEGY_BLEND"}] * 2)


def test_an_explanation_is_in_plain_words(visit):
    page = visit()
    page.locator(".feed summary").first.click()
    labels = page.locator(".feed tbody th:visible").all_inner_texts()
    plain = {signal.says for signal in SIGNALS}
    assert len(labels) > 5 and {label.removeprefix("Not so: ") for label in labels} <= plain
    for strategy in ["stpm_lda", "latest"]:
        changing_feeds(page, lambda name=strategy: page.select_option("select", name))
        assert "_" not in page.text_content("#feeds")


def test_every_place_has_the_topics_of_list_places(berlin, visit):
    listed = berlin.call("ListPlaces", reader_id="rover").places
    page = visit(2)
    shown = [
        [span.get_attribute("title") for span in place.locator(".topics span").all()]
        for place in page.locator(".place").all()
    ]
    assert shown == [[", ".join(topic.words) for topic in place.topics] for place in listed]
    assert len(shown) == page.locator(".mark").count() == 11


def test_two_places_in_one_city_can_be_told_apart_and_zoomed_to(visit):
    page = visit(viewport=PHONE)

    def zoom(act):
        old = page.query_selector(".whole .ground")
        act()
        old.wait_for_element_state("hidden")

    def button(name):
        return page.get_by_role("button", name=name).click

    def pixels_apart():
        ends = page.locator(".whole line").evaluate_all(
            "lines => lines.map(line => [line.x1.baseVal.value, line.y1.baseVal.value])"
        )
        return math.dist(*ends) * page.locator(".whole .map").bounding_box()["width"] / 1000

    assert pixels_apart() > 100 and "1 read off the map" in page.inner_text(".whole .scale")
    zoom(button("All reads"))
    from_afar = pixels_apart()
    assert from_afar < 5 and "off the map" not in page.inner_text(".whole .scale")
    for place, subject in [(2, "finance"), (1, "sports")]:
        press(page, f"Place {place}")
        assert page.locator(".category").first.inner_text() == subject

    zoom(button("Zoom in"))
    page.focus(".whole .map")
    for key in "+++-":
        zoom(lambda key=key: page.keyboard.press(key))
    assert pixels_apart() == pytest.approx(27 * from_afar, rel=0.02)
    changing_feeds(page, page.locator(".whole .map").click)
    middle = tuple(map(float, page.input_value("[name=at]").split(",")))
    assert middle == pytest.approx((MITTE["latitude"], MITTE["longitude"]), abs=0.01)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_on_a_phone_a_places_feed_comes_into_view(visit):
    page = visit(viewport=PHONE)
    press(page, "Feed at place 2")
    page.locator("#compare:focus").wait_for()
    assert page.inner_text(".here b") == "At place 2"
    assert 0 < page.locator(".feed .headline").first.bounding_box()["y"] < PHONE["height"] / 2


def test_the_choice_and_the_list_agree_after_back_and_after_a_failure(berlin, visit):
    page = visit()

    def shown():
        return page.input_value("select"), page.inner_text("#feeds h3"), headlines(page)

    changing_feeds(page, lambda: page.select_option("select", "trending"))
    titles = [e.article.title for e in served(berlin, page, 15, strategy="STRATEGY_TRENDING")]
    leave(page)
    back(page)
    assert shown() == ("trending", "Trending", titles)

    page.fill("[name=at]", "the office")
    page.select_option("select", "latest")
    page.get_by_role("alert").filter(has_text="in degrees").wait_for()
    assert shown() == ("trending", "Trending", titles)


def test_back_shows_nothing_that_was_erased(berlin, visit):
    page = visit()
    open_from_list(page, "unplaced")
    assert "52.52" in page.content()
    leave(page)
    berlin.call("ForgetLocations", reader_id="unplaced")
    assert "52.52" not in back(page) and "No reads with a fix" in page.content()
    assert page.evaluate("'restored' in sessionStorage"), "The browser's cache played no part."

    open_from_list(page, "erased")
    leave(page)
    berlin.call("DeleteReader", reader_id="erased")
    assert not re.search(r">erased<|52\.52", back(page))
    assert "no such reader" in page.content()
    assert ">erased<" not in back(page) and urlsplit(page.url).path == "/readers"


@pytest.mark.parametrize("here", [True, False])
def test_back_shows_nothing_after_signing_out(berlin, visit, here):
    page = visit()
    open_from_list(page, "ann")
    leave(page)
    if here:
        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Key").wait_for()
    else:  # Chromium drops its copies when a cookie changes, but a sign-in may end without that.
        other = Visitor(berlin)
        other.cookies.load({each["name"]: each["value"] for each in page.context.cookies()})
        other.get("/readers")
        assert other.post("/sign-out").status == 401
    for steps in (1 + here, 1):  # to the reader, and on to the list
        assert ">ann<" not in back(page, steps)
        assert page.get_by_label("Key").is_visible()


def test_a_failed_search_keeps_what_was_typed(berlin, browse):
    page, addresses = browse(berlin, "/readers"), []
    page.on("request", lambda sent: addresses.append(sent.url))
    page.get_by_role("searchbox").fill('rovr "<')
    page.keyboard.press("Enter")
    page.get_by_role("alert").filter(has_text="No reader has that id").wait_for()
    assert page.input_value("[name=id]:focus") == 'rovr "<'
    page.get_by_role("searchbox").fill("rover")
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="rover").wait_for()
    assert not [address for address in addresses if "rov" in address]
