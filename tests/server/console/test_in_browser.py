import re
from collections import Counter
from urllib.parse import urljoin

import pytest

from dateline.client import AdminClient
from dateline.server.demo.stories import FAVOURITES
from dateline.v1.article_pb2 import Article
from tests.clients.shell import demo
from tests.server.console.browser import changing_feeds, link_in, window
from tests.server.console.visitor import PAGES

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def running(tmp_path_factory, browser):
    """The address and the cookies that the demo's link leads to, and a client."""
    with demo(tmp_path_factory.mktemp("demo"), "--experiment") as (_, printed):
        address, key = re.search(r"--server (\S+) --token (\S+)", printed).groups()
        with window(browser, link_in(printed)) as page, AdminClient(address, key) as admin:
            yield page.url, page.context.storage_state(), admin


@pytest.fixture
def admin(running):
    return running[2]


@pytest.fixture
def page(running, browser):
    with window(browser, running[0], storage_state=running[1]) as opened:
        yield opened


def go(page, path):
    page.goto(urljoin(page.url, path))


def subject(page, column=0):
    """What the top of a feed is mostly about."""
    shown = page.locator(".feed").nth(column).locator(".category").all_inner_texts()
    return Counter(shown[:5]).most_common(1)[0][0]


def tab_to(page, selector):
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    raise AssertionError(f"The keyboard does not reach {selector}")


def test_a_click_on_the_map_shows_the_feed_there(page):
    assert page.inner_text("h1") == "commuter-1"
    subjects, without_location = set(), set()
    for place in (0, 1):
        leader = page.locator(".whole .map line").nth(place)
        box = page.locator(".whole .map").bounding_box()
        across, down = (float(leader.get_attribute(end)[:-1]) / 100 for end in ("x1", "y1"))
        x, y = box["x"] + across * box["width"], box["y"] + down * box["height"]
        changing_feeds(page, lambda x=x, y=y: page.mouse.click(x, y))
        pin = page.locator(".whole .pin").bounding_box()
        middle = pin["x"] + pin["width"] / 2, pin["y"] + pin["height"] / 2
        assert middle == pytest.approx((x, y), abs=1.5)
        assert page.locator(".place .pin").nth(place).is_visible()
        assert page.locator(".place .pin").nth(1 - place).is_hidden()
        subjects.add(subject(page))
        without_location.add(subject(page, 1))
    assert subjects == set(FAVOURITES) and len(without_location) == 1


def test_the_keyboard_does_the_same(page):
    at_first, before = subject(page), page.input_value("[name=at]")
    tab_to(page, ".whole .map")
    page.keyboard.press("ArrowUp")
    changing_feeds(page, lambda: page.keyboard.press("Enter"))
    after = page.input_value("[name=at]")
    assert float(after.split(",")[0]) > float(before.split(",")[0])

    tab_to(page, "select:last-child")
    changing_feeds(page, lambda: page.keyboard.press("ArrowDown"))
    assert page.locator("#feeds h3").all_text_contents() == ["Their own feed: Blend", "STPM + LDA"]
    tab_to(page, ".feed summary")
    page.keyboard.press("Enter")
    assert page.locator(".feed .lever:visible").count() > 5
    tab_to(page, "[aria-label='Map of place 2']")
    changing_feeds(page, lambda: page.keyboard.press("Enter"))
    assert {at_first, subject(page)} == set(FAVOURITES)


def test_a_mistyped_point_gets_a_message(page):
    page.fill("[name=at]", "the office")
    page.keyboard.press("Enter")
    page.get_by_role("alert").filter(has_text="in degrees").wait_for()
    changing_feeds(page, page.get_by_role("button", name="No fix").click)
    assert page.inner_text("#problem") == "" and not page.locator(".pin:visible").count()


@pytest.mark.parametrize("width", [1280, 360])
def test_every_page_shows_the_demos_data_and_fits(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for path in [*PAGES, "/readers/1", "/articles/1", "/sources/new"]:
        # The simulated weeks end before yesterday.
        go(page, f"{path}?period=week" if path == "/performance" else path)
        empty = page.locator(".empty-title").all_inner_texts()
        assert bool(empty) == path.endswith(("/sources", "/promotions")), (path, empty)
        assert page.locator("html").evaluate("root => root.scrollWidth") <= width, path


def test_an_editor_pins_and_retracts_an_article_with_markup_in_it(page, admin):
    title = "<img src=x onerror=alert(1)> Quokka $\\frac{$ </svg><script>alert(2)</script>"
    admin.publish([Article(id=title, title=title, url="javascript:alert(3)")])
    page.get_by_role("link", name="Articles").click()
    page.get_by_role("searchbox").fill("quokka")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.locator(".headline").all_inner_texts() == [title]
    page.click(".headline")
    page.get_by_role("button", name="Promote").click()
    page.get_by_text("Pinned until").wait_for()

    go(page, "/readers/1")
    changing_feeds(page, page.get_by_role("button", name="Feed at place 2").click)
    assert page.locator(".headline").first.inner_text() == title
    assert page.locator(".score").first.inner_text() == "Pinned"
    page.locator(".feed summary").first.click()
    page.locator(".feed a").first.click()
    page.get_by_role("button", name="Retract").click()
    page.get_by_role("button", name="Restore").wait_for()
    assert title not in [e.article.id for e in admin.feed(reader_id="commuter-1").recommendations]


def test_signing_in_and_out_by_keyboard(page, admin):
    with page.context.browser.new_context() as fresh:
        other = fresh.new_page()
        other.goto(urljoin(page.url, "/topics"))
        other.locator("#key:focus").wait_for()
        other.keyboard.type(admin.token + "\n")
        other.get_by_role("heading", name="Topics").wait_for()
        assert other.evaluate("document.cookie") == ""
        tab_to(other, ".masthead button")
        other.keyboard.press("Enter")
        other.get_by_label("Key").wait_for()
