"""No regional number, nor any difference between two, tells of fewer readers than a crowd."""

import random

from dateline.model.geo import Fix
from dateline.server.learning.crowds import crowds
from dateline.server.store.regional_totals import Read
from tests.server.in_process import DAY, HOUR, MINUTE, crowd
from tests.server.reports.test_performance import reads_in, report
from tests.support import HOME, NOW, OFFICE, event

HOUR_END = NOW - NOW % HOUR + HOUR
CLOSED = HOUR_END + 5 * MINUTE


def regions(server, period="DAY"):
    return {row.name: row.performance.reads for row in report(server, "REGION", period).rows}


def test_a_region_shows_crowds_of_closed_hours_and_never_changes(server):
    minute = {"dwell": {"seconds": 60}}
    server.record(crowd("sports-1", 5, location=HOME, **minute))
    server.record(crowd("sports-2", 4, location=HOME) + crowd("sports-2", 4, location=HOME))
    server.record(crowd("sports-1", 4, location=OFFICE, name="few"))
    server.record(crowd("sports-1", 9, name="no-fix"))
    newcomer = server.call("CreateReader", None).token
    server.record([event("sports-1", location=OFFICE)], newcomer)
    server.advance(CLOSED - 1)
    assert regions(server) == {}

    server.advance(CLOSED)
    page = report(server, "REGION", "HOUR")
    assert (page.start_time.seconds, page.end_time.seconds) == (HOUR_END - HOUR, HOUR_END)
    [home] = page.rows
    assert "Amsterdam" in home.name and (home.area.latitude, home.area.longitude) == (52.35, 4.85)
    assert (home.performance.reads, home.performance.reading_time.seconds) == (5, 60)
    assert reads_in(report(server, region_id=home.id)) == [("sports-1", 5)]
    assert reads_in(report(server, "SECTION", region_id=home.id)) == [("sports", 5)]

    # Each of these would show, as a difference of one, where one reader was.
    server.call("DeleteReader", reader_id="crowd-0")
    server.call("ForgetLocations", reader_id="crowd-1")
    for time in (NOW, CLOSED):
        server.record(crowd("sports-1", 1, time, name=f"alone-{time}", location=HOME))
    server.advance(CLOSED + HOUR)
    assert regions(server) == regions(server, "WEEK") == {home.name: 5}
    assert regions(server, "HOUR") == {}

    server.record(crowd("sports-1", 6, name="late", location=HOME))
    server.record(crowd("sports-1", 5, name="shy", location=OFFICE))
    server.call("ForgetLocations", reader_id="shy-0")
    server.advance(CLOSED + HOUR)
    assert regions(server) == {home.name: 11}
    server.restart(crowd_size=6)
    assert regions(server) == {home.name: 6}
    server.advance(NOW + 8 * DAY)
    assert server.backend.database.run("SELECT * FROM regional_totals") == []


def test_thin_reading_is_pooled_over_articles_and_then_over_a_wider_region(start):
    server = start(fix_days=1, total_days=3)
    for n in range(5):
        far = {"latitude": 48.15 + n / 10, "longitude": 11.55}
        server.record([event(f"sports-{n}", time=NOW, reader_id=f"near-{n}", location=HOME)])
        server.record([event("sports-9", time=NOW, reader_id=f"far-{n}", location=far)])
    server.advance(CLOSED)
    near, far = report(server, "REGION").rows
    assert far.name.startswith("Elsewhere around Munich") and far.top_article_id == "sports-9"
    page = report(server, region_id=near.id)
    assert not page.rows and page.total.reads == 5 and not near.top_article_id
    server.advance(CLOSED + DAY)
    assert regions(server, "WEEK") == {}
    assert report(server, "REGION", "WEEK").start_time.seconds == HOUR_END + HOUR
    assert report(server, period="WEEK").start_time.seconds == (CLOSED // DAY - 2) * DAY


def test_each_read_is_in_one_row_at_most_and_each_number_has_a_crowd():
    """Each read's dwell is a bit of its own, so a row's sum names the reads behind it."""
    rng, rows = random.Random(5), 0
    for _ in range(200):
        reads = [
            Read(
                rng.randrange(12),
                rng.randint(1, 3),
                1 << n if rng.random() < 0.8 else None,
                Fix(rng.gauss(52, 0.1), rng.gauss(5, 0.1), rng.choice([10, 10, 50_000, 150_000])),
            )
            for n in range(rng.randrange(150))
        ]
        used, found = 0, crowds(reads, 5)
        assert sum(row.reads for row in found) <= sum(r.fix.accuracy < 150_000 for r in reads)
        for row in found:
            behind = [read for read in reads if (read.dwell_ms or 0) & row.dwell_ms]
            assert row.readers >= 5 and not used & row.dwell_ms
            assert not behind or len({read.reader for read in behind}) == row.readers
            assert not row.article or {read.article for read in behind} <= {row.article}
            used, rows = used | row.dwell_ms, rows + bool(behind)
    assert rows > 500
