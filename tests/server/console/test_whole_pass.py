"""Every page and the main actions in one browser: on PostgreSQL, and with Korean text."""

import csv
import io
import random
from pathlib import Path

import pytest

from tests.server.console.browser import PHONE, changing_feeds, press
from tests.server.console.visitor import PAGES
from tests.server.news import get, places_of
from tests.server.sources.site import Site, item, rss
from tests.support import NOW, articles, event

SEOUL = {"latitude": 37.5665, "longitude": 126.978, "accuracy_meters": 15}
EVERY_PAGE = [*PAGES, "/articles/1", "/readers/1", "/sources/new"]
KOREAN = {
    "스포츠": "축구 야구 감독 선수 우승 경기 결승 구단 투수 홈런 대표팀 월드컵",
    "경제": "금리 은행 주식 환율 물가 수출 증시 투자 채권 대출 반도체 부동산",
}
# Korean may break between any two syllables, but a link may not.
LONG_HEADLINE = "한국은행기준금리동결에수도권아파트값다시들썩 https://news.example/" + "a" * 60


def fill(server, news, reader):
    """Reader 1 reads the first eight articles in Seoul, and some others give scores."""
    server.advance(NOW)
    server.publish(news)
    first, *_, last = (article["category"] for article in news)
    server.sign_up(id=reader, preferences={first: 9, last: 2}, follows=[{"tag": first}])
    for n in range(6):
        server.sign_up(id=f"{reader}-{n}", preferences={(first, last)[n % 2]: 10})
    server.record(
        event(article["id"], kind, NOW - 600 + n, reader_id=reader, location=SEOUL)
        for n, article in enumerate(news[:8])
        for kind in ("SEEN", "READ")
    )
    server.advance(NOW + 1)


def open_article(page, id):
    page.goto(f"/articles/by-id?id={id}")


def why_not(page, text):
    page.goto("/readers/1")
    page.get_by_label("A missing article").fill(text)
    changing_feeds(page, lambda: page.keyboard.press("Enter"))
    return page.inner_text(".cause")


def titles_in_csv(page):
    page.goto("/performance")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as CSV").click()
    text = Path(download.value.path()).read_text("utf-8-sig")
    return {row["name"] for row in csv.DictReader(io.StringIO(text))}


@pytest.mark.postgres  # and not `browser`, since `make test-console` installs no driver for it
def test_on_postgresql(cluster, start_server, browse):
    server = start_server(
        database=cluster.new_schema(), manual_clock=True, clusters=2, lda_topics=8
    )
    fill(server, news := articles(10, time=NOW - 7200), "ann")
    page = browse(server)

    for id in ["cooking-0", "finance-0"]:
        open_article(page, id)
        press(page, "Promote")
    page.goto("/promotions")
    press(page.get_by_role("group").filter(has_text="finance-0"), "Up")
    assert server.feed()[:2] == ["finance-0", "cooking-0"]

    open_article(page, "science-0")
    page.get_by_label("A place to add").fill("Hobart")
    press(page, "Add place")
    page.get_by_role("searchbox").fill("cooking-1")
    press(page, "Find story")
    press(page, "Join")
    assert places_of(server, "science-0")[0] == "Hobart"
    assert get(server, "science-0").story_id == get(server, "cooking-1").story_id
    press(page, "Retract")
    assert why_not(page, "science-0") == "An editor retracted it."
    assert "No article has" in why_not(page, "\0")
    assert titles_in_csv(page) == {article["title"] for article in news[:8]}

    with Site() as site:
        page.goto("/sources/new")
        page.get_by_label("Address").fill(site.serve("/feed", rss(item("1", "Quokka wins"))))
        press(page, "Save")
        server.wait_until(lambda: server.call("ListSources").sources[0].last_poll.ok)
    page.goto("/articles?q=quokka")
    assert page.locator(".headline").all_inner_texts() == ["Quokka wins"]

    page.goto("/experiments")
    page.get_by_label("Name").fill("fix")
    press(page, "Start")
    feed_id = server.call("Recommend", reader_id="ann").feed_id
    server.record([event("cooking-0", "SEEN", NOW + 1, reader_id="ann", feed_id=feed_id)])
    server.advance(NOW + 2)
    page.get_by_text("Stop this experiment").click()
    press(page, "Stop “fix”")
    assert not server.call("Recommend", reader_id="ann").feed_id.split(":")[1]

    for path in EVERY_PAGE:
        assert page.goto(path).ok and not page.locator(".empty-title").count(), path
    # PostgreSQL's text holds no NUL, and SQLite's does.
    for path in ["articles?q", "articles/1?story", "articles/by-id?id", "performance?source"]:
        assert page.goto(f"/{path}=%00").status < 500, path


def korean_news():
    rng = random.Random(0)
    return [
        {
            "id": f"{section}-{n}",
            "title": " ".join(rng.sample(words.split(), 5)) if n else LONG_HEADLINE,
            "body": " ".join(rng.choices(words.split(), k=40)),
            "category": section,
            "source": "한강일보",
            "language": "ko",
            "publish_time": {"seconds": NOW - 7200},
        }
        for section, words in KOREAN.items()
        for n in range(14)
    ]


# For each font in which the page has Hangul, whether two syllables come out as different
# pictures. Without a font that has them, both are the same empty box.
_HANGUL_IS_DRAWN = """() => {
  const hasHangul = (e) => [...e.childNodes].some((n) => /[가-힣]/.test(n.nodeValue));
  const fonts = [...document.querySelectorAll("main *")].filter(hasHangul).map((e) => {
    const { fontWeight, fontFamily } = getComputedStyle(e);
    return `${fontWeight} 24px ${fontFamily}`;
  });
  const picture = (font, syllable) => {
    const canvas = new OffscreenCanvas(32, 32).getContext("2d");
    canvas.font = font;
    canvas.fillText(syllable, 0, 26);
    return canvas.getImageData(0, 0, 32, 32).data.join();
  };
  return [...new Set(fonts)].map((font) => picture(font, "한") !== picture(font, "글"));
}"""


@pytest.mark.browser
def test_with_korean_text_on_a_phone(start_server, browse):
    server = start_server(manual_clock=True, clusters=2, lda_topics=8)
    fill(server, news := korean_news(), "김민준")
    page = browse(server, viewport=PHONE, locale="ko-KR", timezone_id="Asia/Seoul")

    def is_legible():
        drawn = page.evaluate(_HANGUL_IS_DRAWN)
        assert all(drawn), "No font has Hangul. On Debian: apt-get install fonts-nanum"
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
        return bool(drawn)

    open_article(page, "경제-0")
    page.get_by_label("A place to add").fill("부산")
    press(page, "Add place")
    page.get_by_label("Only in").fill("서울")
    press(page, "Promote")
    assert "of Seoul" in page.inner_text("#audience") and is_legible()
    assert places_of(server, "경제-0") == ["Busan"]

    assert why_not(page, "경제-0") == "It is number 1 on the page." and is_legible()
    assert why_not(page, news[1]["title"]) == "The reader has already read it."
    page.goto("/articles?q=반도체")
    assert {id[:2] for id in page.locator(".entries code").all_inner_texts()} == {"경제"}
    assert titles_in_csv(page) == {article["title"] for article in news[:8]}

    for path in EVERY_PAGE:
        page.goto(path)
        assert is_legible() or path.startswith(("/sources", "/experiments")), path
