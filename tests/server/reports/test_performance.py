"""The most read articles, stories, sections and sources."""

import gzip
import random
from collections import defaultdict

import pytest

from dateline.client import AdminClient
from dateline.server.learning import totalling
from dateline.server.store import totals
from dateline.v1.event_pb2 import EVENT_KIND_READ, EVENT_KIND_SEEN
from dateline.v1.report_service_pb2 import BREAKDOWN_SECTION, PERIOD_WEEK
from tests.server.in_process import DAY, HOUR, MINUTE, InProcess, crowd, pages, story
from tests.server.news import quake
from tests.server.upgrade import format_1
from tests.support import ADMIN, NOW, SUBJECTS, event, refused

PERIODS = {"HOUR": (HOUR, MINUTE), "DAY": (DAY, HOUR), "WEEK": (7 * DAY, DAY)}


def report(server, by="ARTICLE", period="DAY", **fields):
    fields |= {"breakdown": f"BREAKDOWN_{by}", "period": f"PERIOD_{period}"}
    return server.call("ListPerformance", **fields)


def reads_in(page):
    return [(row.id, row.performance.reads) for row in page.rows]


def numbers(found):
    return found.reads, found.impressions, found.timed_reads, found.reading_time.ToMilliseconds()


def counted(events):
    reads = [each for each in events if each.kind == EVENT_KIND_READ]
    dwells = [min(each.dwell.seconds, 1800) * 1000 for each in reads if each.HasField("dwell")]
    return (
        len(reads),
        len(events) - len(reads),
        len(dwells),
        round(sum(dwells) / (len(dwells) or 1)),
    )


def test_totals_equal_a_direct_count_whatever_happens(server):
    rng, now, tokens = random.Random(18), NOW, {}

    def reader():
        id = f"reader-{rng.randrange(5)}"
        if id not in tokens:
            tokens[id] = server.sign_up()
        return id

    def happening():
        fields = {"dwell": {"seconds": rng.choice([0, 7, 90, 10**9])}} if rng.random() < 0.6 else {}
        article = f"{rng.choice([*SUBJECTS])}-{rng.randrange(3)}"
        time = now - rng.choice([0, HOUR + MINUTE, DAY + HOUR, 9 * DAY]) * rng.random()
        return event(article, rng.choice(["SEEN", "SEEN", "READ", "LIKE"]), time, **fields)

    for step in range(24):
        sent, (one, other) = [happening() for _ in range(40)], (reader(), reader())
        server.record(sent, tokens[one][1])
        server.record(sent[:10], tokens[other][1])  # A merge makes one of each pair.
        if rng.random() < 0.7:
            server.advance(now := now + rng.choice([1, 20 * MINUTE, 5 * HOUR, DAY]))
        if step % 6 == 1:
            server.call("DeleteReader", tokens.pop(one)[1])
        elif step % 6 == 3:
            server.call("ForgetHistory", tokens[one][1], article_ids=["sports-0", "cooking-1"])
        elif step % 6 == 5 and one != other:
            server.call("MergeReader", tokens[one][1], anonymous_token=tokens.pop(other)[1])

        stored = [each for _, token in tokens.values() for each in server.events(token)]
        stored = [each for each in stored if each.kind in (EVENT_KIND_SEEN, EVENT_KIND_READ)]
        for period, (length, span) in PERIODS.items():
            since = (now - length) // span * span
            within = [each for each in stored if each.event_time.seconds >= since]
            for by, parts in (("ARTICLE", 2), ("SECTION", 1)):
                groups = defaultdict(list)
                for each in within:
                    groups["-".join(each.article_id.split("-")[:parts])].append(each)
                page = report(server, by, period)
                found = {row.id: numbers(row.performance) for row in page.rows}
                assert found == {id: counted(group) for id, group in groups.items()}
                order = [each[:2] for each in found.values()]
                assert order == sorted(order, reverse=True)
                assert (numbers(page.total), page.start_time.seconds) == (counted(within), since)

    for _, token in tokens.values():
        server.call("DeleteReader", token)
    assert server.backend.database.run("SELECT * FROM totals") == []


def test_stories_sections_and_sources_follow_the_articles(server):
    server.publish(
        [*quake(), story("local", "sports", category="SPORTS", url="https://a.example/1")]
    )
    server.advance(NOW)
    for id, count in {"quake-Herald": 3, "quake-Bugle": 4, "sports-1": 5, "local": 1}.items():
        server.record(crowd(id, count))
    server.record(crowd("sports-1", 20, kind="SEEN") + crowd("quake-Bugle", 3, kind="SEEN"))
    server.advance(NOW)

    first, second, _ = report(server, "STORY").rows
    assert first.id == server.call("GetArticle", article_id="quake-Herald").article.story_id
    assert (first.top_article_id, first.article_count, first.source) == ("quake-Bugle", 2, "Bugle")
    assert first.performance.reads == 7 and not first.performance.HasField("click_through")
    assert second.performance.click_through == 0.25
    assert reads_in(report(server, "SECTION")) == [("", 7), ("SPORTS", 6)]
    sources = [("", 5), ("Bugle", 4), ("Herald", 3), ("a.example", 1)]
    assert reads_in(report(server, "SOURCE")) == sources
    assert reads_in(report(server, section=" Sports", source="A.example")) == [("local", 1)]
    assert report(server, article_id="quake-Herald").total.reads == 3
    listed = pages(server, "ListPerformance", page_size=3)
    assert [[n for _, n in reads_in(page)] for page in listed] == [[5, 4, 3], [1]]

    server.publish([story("local", "cooking")])
    server.call("DeleteArticles", article_ids=["quake-Bugle"])
    assert reads_in(report(server, "SECTION")) == [("", 7), ("sports", 5), ("cooking", 1)]
    assert "Bugle" not in str([report(server, by) for by in ("ARTICLE", "STORY", "SOURCE")])
    assert report(server).rows[1].name == "A deleted article"

    with AdminClient(server.address, ADMIN) as client:
        assert (
            client.performance(PERIOD_WEEK, BREAKDOWN_SECTION, section="cooking").total.reads == 1
        )
    for reason, fields in [
        ("OUT_OF_RANGE", {"period": 9}),
        ("OUT_OF_RANGE", {"breakdown": 9}),
        ("OUT_OF_RANGE", {"page_size": -1}),
        ("FIELD_TOO_LONG", {"section": "x" * 257}),
        ("INVALID_ID", {"region_id": "r1-180-0"}),
        ("PAGE_TOKEN_INVALID", {"page_token": "-1"}),
    ]:
        with refused("INVALID_ARGUMENT", reason, saying=next(iter(fields))):
            server.call("ListPerformance", **fields)
    with refused("NOT_FOUND", "ARTICLE_NOT_FOUND"):
        report(server, article_id="unheard-of")


def test_a_large_import_is_said_to_be_uncounted_and_waits_for_no_round(server, monkeypatch):
    monkeypatch.setattr(totals, "MOST_UNTOTALLED", 300)
    monkeypatch.setattr(totalling, "_LEFT_FOR_THE_ROUND", 100)
    monkeypatch.setattr(totalling, "POSITIONS_A_COMMIT", 100)
    server.record(event("sports-1", time=NOW, reader_id="ann") for _ in range(1000))
    assert report(server).incomplete and report(server).total.reads <= 300
    server.learner.state.maintain()
    assert totalling.keep_up(server.learner.state)
    assert not report(server).incomplete and report(server).total.reads == 1000
    server.advance(NOW)
    assert report(server).total.reads == 1000


def test_an_upgraded_database_has_reports_of_its_past(tmp_path, database, request):
    (data := tmp_path / "data").mkdir(mode=0o700)
    if database:
        database = request.getfixturevalue("cluster").new_database()
        with pytest.importorskip("psycopg").connect(database) as connection:
            connection.execute(gzip.decompress(format_1.POSTGRES.read_bytes()))
    else:
        (data / format_1.FILE_NAME).write_bytes(gzip.decompress(format_1.SQLITE.read_bytes()))
    with InProcess(data, database=database) as server:
        [(reads,)] = server.backend.database.run("SELECT count(*) FROM log WHERE kind = 2")
        assert report(server, "SECTION", "WEEK").incomplete
        server.advance(server.state.now())
        page = report(server, "SECTION", "WEEK")
        assert not page.incomplete and page.total.reads == reads > 0
        assert {row.id for row in page.rows} <= set(SUBJECTS)

        def results_after(**promotion):
            server.advance(server.state.now() + HOUR)
            server.call("PromoteArticle", promotion={"article_id": "cooking-0", **promotion})
            return server.call("ListPromotionResults").results

        assert not results_after(position=2)  # It has been pinned since nobody knows when.
        [boost] = results_after(boost=2)
        assert not boost.HasField("before")
