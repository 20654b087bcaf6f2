"""The reports, as an editor uses them."""

import csv
import io
from pathlib import Path

import pytest

from tests.server.api.test_access import keys
from tests.server.console.browser import PHONE
from tests.server.console.visitor import signed_in
from tests.server.in_process import HOUR, crowd
from tests.server.news import news, quake
from tests.support import HOME, NOW, Server

KOREAN = "서울 지하철 파업, 출근길 “큰 혼잡”"
FORMULAS = {
    '=HYPERLINK("x")': '\'=HYPERLINK("x")',
    "\t@SUM(A1)": "'@SUM(A1)",
    "＋1+1": "'＋1+1",
    "Up;-2+3\r\n=4": "Up;'-2+3 =4",
    "3-1": "'3-1",
    "May 5": "'May 5",
    "(.5)": "'(.5)",
    "True": "'True",
    "Marines 3": "Marines 3",
    "1984": "1984",
    "<b>" + "long" * 60: "<b>" + "long" * 60,
}


@pytest.fixture(scope="module")
def newsroom(tmp_path_factory):
    """The Korean article was pinned an hour ago, and has been read far more since."""
    data = tmp_path_factory.mktemp("newsroom") / "data"
    with Server(data, manual_clock=True, proxy_hops=1) as server:
        server.advance(NOW - 3 * HOUR)
        odd = [news(f"odd-{n}", title, source="-1") for n, title in enumerate(FORMULAS)]
        seoul = news("seoul", KOREAN, time=NOW - 3 * HOUR, language="ko", category="사회")
        server.publish([*quake(), *odd, seoul])
        server.advance(NOW - HOUR)
        server.call("PromoteArticle", promotion={"article_id": "seoul", "pinned": True})
        server.advance(NOW - 1)
        for id, before, during in [
            ("seoul", 5, 45),
            ("quake-Herald", 20, 4),
            ("quake-Bugle", 20, 8),
        ]:
            server.record(crowd(id, before, NOW - 1.5 * HOUR, name="early", location=HOME))
            server.record(crowd(id, during, NOW - 60, dwell={"seconds": 75}))
        server.record(crowd("seoul", 200, NOW - 60, "SEEN"))
        server.record(each for article in odd for each in crowd(article["id"], 1, NOW - 2 * HOUR))
        server.call("EndPromotion", article_id="seoul")
        server.advance(NOW)
        yield server


def first_row(page):
    row = page.locator(".leaders tbody tr").nth(1)
    return [row.locator(".headline").inner_text(), *row.locator(".n").all_inner_texts()]


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as CSV").click()
    data = Path(download.value.path()).read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.mark.browser
def test_an_editor_finds_what_is_doing_well_on_a_phone(newsroom, browse):
    key = keys(newsroom, "create", "desk", "--role", "edit").stdout.strip()
    page = browse(newsroom, "/performance", key, viewport=PHONE, timezone_id="Asia/Seoul")

    def follow(name):
        with page.expect_navigation():
            page.locator("main").get_by_role("link", name=name).first.click()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    assert first_row(page) == [KOREAN, "50", "200", "25.0%", "1:15"]
    follow("Stories")
    assert first_row(page)[:2] == ["Northern Peru hit by deadly earthquake, dozens killed", "52"]
    follow("Last hour")
    assert first_row(page)[:2] == [KOREAN, "45"]
    assert page.locator(".lede").inner_text() == "From 15 Jun 2025, 23:06 GMT+9 until now"
    follow("Sections")
    follow("사회")
    assert [row["name"] for row in downloaded(page)] == [KOREAN]
    follow("Show every section")
    follow("Last week")
    follow("Regions")
    follow("Amsterdam")
    assert first_row(page)[1:] == ["20", "–"]
    follow("Promotions")
    said = "rose It had 79% of all reads in the first 59 minutes, and 11% in the 59 minutes before."
    assert said in page.locator(".results").inner_text()
    assert "Pinned from 15 Jun 2025, 23:06 GMT+9 to" in page.locator(".results").inner_text()
    [result] = downloaded(page)
    assert [result[c] for c in ("effect", "reads_before", "reads_during")] == ["rose", "5", "45"]


@pytest.mark.browser
def test_a_download_holds_no_formula(newsroom, browse):
    page = browse(newsroom, "/performance")
    page.goto("/performance?source=-1")
    rows = downloaded(page)
    assert [row["name"] for row in rows] == list(FORMULAS.values())
    assert {(row["source"], row["reads"], row["click_through"]) for row in rows} == {
        ("'-1", "1", "")
    }


@pytest.mark.browser
def test_the_overview_has_new_totals_after_an_erasure(newsroom, browse):
    page = browse(newsroom)

    def reads():
        page.reload()
        return int(page.locator("dt:text-is('Reads') + dd").inner_text().split()[0])

    before = reads()
    newsroom.record(crowd("seoul", 2, name="gone") + crowd("odd-0", 1, name="gone"))
    newsroom.advance(NOW)  # They are in the totals now.
    assert reads() == before + 3
    newsroom.call("DeleteReader", reader_id="gone-0")
    assert reads() == before + 1
    newsroom.call("ForgetHistory", reader_id="gone-1", all=True)
    assert reads() == before


def test_a_mistyped_address_and_a_publishers_key_are_refused(newsroom):
    visitor = signed_in(newsroom)
    for query in ("period=year", "by=readers", "region=here", "section=" + "x" * 300):
        for path in ("/performance", "/performance/report.csv"):
            assert visitor.get(f"{path}?{query}").status == 400
    assert visitor.get("/performance?skip=-1").status == 400
    assert visitor.get("/performance?skip=999&section=%00").status == 200
    visitor.post("/sign-out")
    visitor.sign_in(keys(newsroom, "create", "cms", "--role", "publish").stdout.strip())
    page = visitor.get("/articles/by-id?id=seoul")
    assert page.status == 200 and "Click-through" not in page.text
    for path in ("", "/promotions", "/report.csv", "/promotions.csv"):
        assert visitor.get(f"/performance{path}").status == 403


def test_an_articles_page_has_its_numbers(newsroom):
    page = signed_in(newsroom).get("/articles/by-id?id=seoul")
    assert "Hour Day Week Reads 45 50 50" in page.text and "Share rose" in page.text
