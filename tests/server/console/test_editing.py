"""An editor's work on articles, in a browser."""

from datetime import UTC, datetime
from itertools import product

import pytest

from dateline.server.actions.checks import LAST_SECOND
from tests.server.console.browser import press
from tests.server.console.visitor import signed_in
from tests.server.in_process import DAY, HOUR, ids_in, stories, story
from tests.server.news import HOBART, get, news, places_of, quake
from tests.support import NOW, Server

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    data = tmp_path_factory.mktemp("desk") / "data"
    with Server(data, manual_clock=True, strategy="latest", proxy_hops=1, lda_topics=8) as server:
        server.advance(NOW)
        server.publish([*stories(4), *quake()])
        server.advance(NOW)
        yield server


@pytest.fixture
def server(desk):
    yield desk
    for promotion in desk.call("ListPromotions").promotions:
        desk.call("EndPromotion", article_id=promotion.article_id)


def promotion(server):
    [running] = server.call("ListPromotions").promotions
    return running


def promote(page, id, kind):
    page.goto(f"/articles/by-id?id={id}")
    page.get_by_label(kind, exact=True).check()
    press(page, "Promote")
    return page.inner_text("#audience")


def test_a_promotion_shows_its_exact_end_in_the_editors_zone_and_can_be_changed(server, browse):
    page = browse(server, timezone_id="Asia/Seoul")
    assert "leads the default feed" in promote(page, "sports-0", "Pin")
    assert server.feed()[0] == "sports-0"
    assert "Pinned until 17 Jun 2025, 00:06 GMT+9" in page.inner_text(".lead")
    assert page.get_by_label("Until").input_value() == "2025-06-17T00:06"

    page.get_by_label("Breaking news").check()
    page.get_by_label("Until").fill("2025-06-16T06:30")
    page.get_by_label("Only in").fill("Xqzzyville")
    press(page, "Change")
    assert "matches no place" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Only in").input_value() == "Xqzzyville"
    assert not promotion(server).breaking

    page.get_by_label("Only in").fill("Hobart")
    press(page, "Change")
    changed = promotion(server)
    assert changed.breaking and "of Hobart" in page.inner_text("#audience")
    assert changed.end_time.seconds == datetime(2025, 6, 15, 21, 30, tzinfo=UTC).timestamp()
    assert server.feed(location=HOBART)[0] == "sports-0" != server.feed()[0]

    press(page, "Change")
    assert promotion(server) == changed
    press(page, "End promotion")
    assert not server.call("ListPromotions").promotions


def test_a_change_keeps_the_seconds_that_the_form_does_not_show(server, browse):
    end = {"seconds": NOW + HOUR + 7, "nanos": 5000}
    server.call("PromoteArticle", promotion={"article_id": "sports-0", "boost": 2, "end_time": end})
    page, before = browse(server, "/articles/by-id?id=sports-0"), promotion(server)
    page.get_by_label("Times as likely").fill("1,5")
    press(page, "Change")
    assert "such as 2.5" in page.get_by_role("alert").inner_text()
    page.get_by_label("Times as likely").fill("1.5")
    press(page, "Change")
    assert (promotion(server).boost, promotion(server).end_time) == (1.5, before.end_time)


def test_the_first_and_the_last_year_break_no_page(server, browse):
    server.publish(
        [story("first", "sports", -62_135_596_800), story("last", "sports", LAST_SECOND)]
    )
    page = browse(server, "/articles/by-id?id=first", timezone_id="America/Los_Angeles")
    assert page.get_attribute(".lead time", "datetime") == "0001-01-01T00:00Z"
    page.goto("/articles/by-id?id=last")
    page.get_by_label("Until").fill("9999-12-31T23:59")
    press(page, "Promote")
    assert promotion(server).end_time.seconds == LAST_SECOND


def test_a_promotion_says_who_will_get_it(server, browse):
    server.publish(
        [
            story("later", "sports", NOW + 3 * HOUR),
            story("old", "sports", NOW - 40 * DAY),
            story("pulled", "sports"),
        ]
    )
    server.call("RetractArticles", article_ids=["pulled"])
    page = browse(server)
    assert "No one gets it until it is published, in 3 hours" in promote(page, "later", "Pin")
    page.get_by_label("Until").fill("2025-06-15T16:00")
    press(page, "Change")
    assert "ends before the article is published" in page.inner_text("#audience")
    assert "No one gets it while it is retracted" in promote(page, "pulled", "Pin")
    assert promote(page, "old", "Pin") == "No one gets it: the article is too old."
    before = server.feed()
    assert not {"later", "old", "pulled"} & {*before}
    assert "nothing in the default feed, which is Latest" in promote(page, before[-1], "Boost")
    assert server.feed() == before


def test_a_promotion_names_the_arms_that_it_does_not_reach(server):
    operator, form = signed_in(server), {"boost": 1000, "end": "2025-06-16T00:00"}
    blend = {"strategy": "STRATEGY_BLEND"}
    arms = {
        "Blend with “Editor’s pick” off": blend | {"signals_off": ["REASON_CODE_EDITORS_PICK"]},
        "Blend without location": {"strategy": "STRATEGY_BLEND_WITHOUT_LOCATION"},
    }
    for n, (name, arm) in enumerate(arms.items()):
        server.call("StartExperiment", name=f"arms-{n}", arms=[arm, arm])
        for kind, area in product(["boost", "pin"], ["", "Hobart"]):
            last = server.feed(location=HOBART, page_size=12)[-1]
            path = operator.get(f"/articles/by-id?id={last}").path
            page = operator.post(f"{path}/promote", kind=kind, area=area, **form)
            has_risen = last in server.feed(location=HOBART, page_size=12)[:3]
            operator.post(f"{path}/end-promotion")
            assert (f"nothing in the default feed, which is {name}." in page.text) != has_risen
        server.call("StopExperiment", name=f"arms-{n}")


def test_pins_are_put_in_order_under_breaking_news(server, browse):
    ids = ["science-0", "sports-0", "finance-0", "cooking-0"]
    for n, id in enumerate(ids):
        pin = {"article_id": id, "pinned": True, "end_time": {"seconds": NOW + DAY - n}}
        server.call("PromoteArticle", promotion=pin | {"breaking": n == 0})
    page = browse(server, "/promotions")
    moves = [("cooking-0", "Up", [0, 1, 3, 2]), ("sports-0", "Down", [0, 3, 1, 2])]
    for id, way, order in moves:
        press(page.get_by_role("group").filter(has_text=id), way)
        expected = [ids[n] for n in order]
        assert page.locator(".entries code").all_inner_texts() == expected == server.feed()[:4]
    ends = {each.end_time.seconds for each in server.call("ListPromotions").promotions}
    assert ends == {NOW + DAY - n for n in range(4)}


@pytest.mark.parametrize("path", ["/articles", "/articles/by-id?id=finance-1"])
def test_a_slow_double_click_retracts_that_article_and_no_other(server, browse, path):
    page = browse(server)
    page.clock.set_fixed_time(NOW)
    page.goto(path)
    row = page.locator(".entries > li, .lead").filter(has_text="finance-1")
    button = row.get_by_role("button", name="Retract")
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    live = {*server.feed(page_size=100)}
    with page.expect_navigation():
        page.mouse.click(*middle)
    # Whichever button the new page has there, however it has scrolled.
    other = page.locator("button:enabled", has_text="Re").last
    other.evaluate(
        """(button, [x, y]) => Object.assign(button.style,
        {position: "fixed", left: `${x - 9}px`, top: `${y - 9}px`})""",
        middle,
    )
    page.evaluate("addEventListener('submit', () => { window.sent = true; })")
    page.mouse.click(*middle)
    assert not page.evaluate("window.sent") and page.get_by_role("status").is_visible()
    assert live - {*server.feed(page_size=100)} == {"finance-1"}
    page.goto("/articles?only=retracted&q=finance-1")
    press(page, "Restore")
    assert {*server.feed(page_size=100)} == live


def test_an_editor_corrects_an_articles_places(server, browse):
    server.publish([news("ferry", "Ferry from Paris runs aground near Hobart")])
    server.advance(NOW)
    found = places_of(server, "ferry")
    page = browse(server, "/articles/by-id?id=ferry")
    for name in found:
        press(page.get_by_role("group", name=name), "Remove")
    assert found and places_of(server, "ferry") == []
    for name in ["Launceston, Tasmania", "Perth, Australia"]:
        page.get_by_label("A place to add").fill(name)
        press(page, "Add place")
    press(page.get_by_role("group", name="Perth"), "Make main")
    assert places_of(server, "ferry") == ["Perth", "Launceston"]
    assert (
        ids_in(server.call("ListLocalArticles", place={"name": "Perth, Australia"}))[0] == "ferry"
    )
    press(page, "Undo the corrections")
    server.advance(NOW)
    assert places_of(server, "ferry") == found


def test_an_editor_corrects_an_articles_story(server, browse):
    first, *others = (each["id"] for each in quake())
    whole = get(server, first).story_id
    page = browse(server, f"/articles/by-id?id={first}")
    members = page.get_by_label("In the same story").get_by_role("link")
    assert members.count() == len(others)
    press(page, "Take it out of this story")
    assert members.count() == 0
    assert {*ids_in(server.call("ListStoryArticles", story_id=whole))} == {*others}
    page.get_by_role("searchbox").fill("earthquake")
    press(page, "Find story")
    press(page.get_by_label("In other stories").get_by_role("group").first, "Join")
    assert get(server, first).story_id == whole and members.count() == len(others)
