"""An operator's work, in a browser: keys, sources, and finding trouble."""

import os
import signal
from contextlib import closing

import pytest

from dateline.server.settings import Settings
from dateline.server.store import open_database
from tests.server.console.browser import PHONE, press, sign_in, window
from tests.server.console.visitor import PAGES
from tests.server.in_process import DAY, crowd, reads, stories
from tests.server.processes import dateline, pids, wait_for_start
from tests.server.sources.site import Site, item, rss
from tests.support import ADMIN, NOW, SUBJECTS, event

pytestmark = pytest.mark.browser


def key_for(server, role):
    return dateline("keys", "create", role, "--role", role, "--data", server.data).stdout.strip()


def shown(page, role):
    return page.get_by_role("main").get_by_role(role).all_inner_texts()


def test_each_keys_role_limits_what_it_sees(town, browse):
    expected = {
        "publish": (["/articles"], ["Retract"]),
        "analysis": ([path for path in PAGES if path not in ("/sources", "/readers")], []),
        "edit": (
            [path for path in PAGES if path not in ("/sources", "/readers")],
            ["Retract", "Promote", "Add place", "Find story"],
        ),
    }
    for role, (paths, buttons) in expected.items():
        page = browse(town, key=key_for(town, role))
        links = page.get_by_label("Pages").get_by_role("link").all()
        assert [link.get_attribute("href") for link in links] == [
            path for path in paths if path.count("/") == 1
        ]
        for path in [*PAGES[1:], "/readers/1", "/sources/new"]:
            assert page.goto(path).status == (200 if path in paths else 403), (role, path)
        page.goto("/articles/1")
        assert [name for name in shown(page, "button") if "out of" not in name] == buttons
        dateline("keys", "revoke", role, "--data", town.data)
        assert page.reload().status == 401


def test_the_chart_gives_each_days_numbers(town, browse):
    time = NOW - 3 * DAY
    town.record([*crowd("science-2", 3, time), *crowd("science-2", 5, time, "SEEN")])
    page = browse(town, viewport=PHONE, has_touch=True)
    day = page.locator(".days li").nth(-4)
    assert day.locator("p").evaluate("p => getComputedStyle(p).opacity") == "0"
    day.tap()
    assert day.locator("p").evaluate("p => getComputedStyle(p).opacity") == "1"
    assert day.locator("p").inner_text() == "Thu 12 Jun: 3 reads, 5 impressions"


_CONTRASTS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const light = (colours) => {
    for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => (c / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const hasText = (e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim());
  return [...document.querySelectorAll("body *:not(svg *)")].filter(hasText).map((e) => {
    const back = light(behind(e)), text = light([getComputedStyle(e).color]);
    return [Math.max(back / text, text / back), e.outerHTML.slice(0, 80)];
  }).sort((a, b) => a[0] - b[0]).slice(0, 1).concat([light(behind(document.body))]);
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_can_be_read_in_either_theme(town, browse, scheme):
    page = browse(town, color_scheme=scheme)
    for path in [*PAGES, "/readers/1", "/articles/1", "/sources/new"]:
        page.goto(path)
        (contrast, faintest), paper = page.evaluate(_CONTRASTS)
        assert contrast >= 4.4, (path, faintest)
        assert (paper < 0.2) == (scheme == "dark")


def test_sources_are_managed_and_trouble_comes_first(start_server, browse):
    server = start_server()
    page = browse(server)
    assert not page.get_by_role("alert").count()
    with Site() as site:
        gone = site.url.replace("//", "//user:hunter2@") + "/gone"
        server.call("AddSources", sources=[{"url": f"{gone}/{n}"} for n in range(6)])
        page.goto("/sources/new")
        page.get_by_label("Address").fill(url := site.serve("/feed", rss(item("1", "Fares rise"))))
        page.get_by_label("Entitlements").fill("subscriber")
        page.get_by_label("Time zone").fill("Tokyo")
        press(page, "Save")
        assert "IANA" in page.get_by_role("alert").inner_text()
        page.get_by_label("Time zone").fill("Asia/Tokyo")
        press(page, "Save")

        def sources():
            return {each.url: each for each in server.call("ListSources").sources}

        server.wait_until(lambda: all(each.HasField("last_poll") for each in sources().values()))
        assert sources()[url].entitlements == ["subscriber"] and len(server.feed()) == 1

        page.goto("/")
        trouble = page.get_by_role("alert")
        assert "6 of 7 sources failed" in trouble.inner_text()
        assert trouble.bounding_box()["y"] < page.locator(".figures").bounding_box()["y"]
        trouble.get_by_role("link").click()
        page.get_by_role("heading", name="Sources").wait_for()
        assert page.locator(".tag").all_inner_texts() == ["Failing"] * 6 + ["Working"]
        assert "hunter2" not in page.content()

        server.call("AddSources", sources=[{"url": url, "category_map": {"NBA": "Sport"}}])
        page.get_by_role("link", name=url).click()
        page.get_by_label("Category").fill("City")
        press(page, "Save")
        assert (sources()[url].category, sources()[url].category_map) == ("City", {"NBA": "Sport"})
        page.get_by_role("link", name="/gone/0").click()
        assert "hunter2" not in page.content()
        press(page, "Remove source")
        assert len(sources()) == 6

    wait_for_start(server)
    with closing(open_database(Settings(data=server.data))) as database:
        server.wait_until(lambda: len(database.run("SELECT job FROM heartbeats")) == 2)

        def stop_an_hour_ago(sql):  # It cannot be holding the lock on writes.
            os.kill(pids(server, "learner")[-1], signal.SIGSTOP)
            sql.run("UPDATE heartbeats SET time = time - 3600")

        database.write(stop_an_hour_ago)
    page.goto("/")
    assert "Learning has stalled for 1 hour" in page.get_by_role("alert").inner_text()


def test_clusters_need_categories_and_readers(start_server, browse):
    server = start_server(manual_clock=True, clusters=2, lda_topics=8, recluster_after_signups=1)
    server.advance(NOW)
    server.publish(stories(3, category=""))
    readers = {f"reader-{n}": [*SUBJECTS][n % 2] for n in range(8)}
    server.record(each for id, likes in readers.items() for each in reads(id, likes, range(3)))
    server.advance(NOW)
    page = browse(server, "/clusters")
    assert page.locator(".empty-title").all_inner_texts() == ["No clusters without categories"]
    page.goto("/readers/1")
    assert "Cluster" not in page.inner_text(".facts")
    page.goto("/clusters")

    server.publish(stories(3))
    server.record([event("sports-0", time=NOW, reader_id="late")])
    server.advance(NOW)
    page.reload()
    assert shown(page, "heading")[1] == "Cluster 1"
    for id in [*readers, "late"]:
        server.call("DeleteReader", reader_id=id)
    page.reload()
    assert page.locator(".empty-title").all_inner_texts() == ["No clusters yet"]


def test_forms_from_before_a_restart_lead_back_in(start_server, browser, browse):
    server = start_server()
    server.publish(stories(1, time=NOW))
    editing = browse(server, "/articles/1")
    with window(browser, f"{server.http}/topics") as page:
        server.restart(http_listen=server.http.partition("//")[2])
        sign_in(page, ADMIN)
        assert page.inner_text("h1") == "Topics"
    press(editing, "Retract")
    assert "Nothing was done" in editing.get_by_role("alert").inner_text()
    sign_in(editing, ADMIN)
    assert not server.call("GetArticle", article_id="sports-0").retracted
