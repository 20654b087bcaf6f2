"""What is erased as it grows old, and what stays."""

import gzip
import struct
from collections import Counter

from dateline.model.events import Kind
from dateline.model.papers import stpm
from dateline.server.learning import checkpoint
from dateline.server.state import places
from dateline.server.store import log, models, reader_models
from dateline.server.store.totals import traffic
from dateline.v1.event_pb2 import EventKind
from tests.server.in_process import DAY, HOUR, InProcess, reads, stories
from tests.server.upgrade import format_1
from tests.support import HOME, NOW, OFFICE, event, refused

TODAY = NOW // DAY


def kinds(server, reader_id="ann"):
    stored = server.events(reader_id=reader_id)
    return Counter(EventKind.Name(each.kind).removeprefix("EVENT_KIND_") for each in stored)


def totals(server):
    """Impressions, reads, likes and dislikes, by day and article's id."""
    query = (
        "SELECT start_time / 86400, id, impressions, reads, likes, dislikes "
        "FROM totals JOIN articles ON number = article WHERE span = 86400"
    )
    return {row[:2]: row[2:] for row in server.backend.database.run(query)}


def a_visit(time=NOW, **fields):
    happened = ["SEEN", "SEEN", "READ", "LIKE"]
    return [event("sports-1", kind, time, reader_id="ann", **fields) for kind in happened]


def test_impressions_last_30_days_and_their_totals_400(server):
    sent = a_visit()
    sent[0] |= {"id": "an-id-to-look-for", "location": OFFICE}
    server.record(sent)
    server.advance(NOW + 29 * DAY)
    assert kinds(server) == {"SEEN": 2, "READ": 1, "LIKE": 1}
    for _ in ("as they expire", "and when they are sent again"):
        server.advance(NOW + 31 * DAY)
        assert kinds(server) == {"READ": 1, "LIKE": 1}
        assert totals(server) == {(TODAY, "sports-1"): (2, 1, 1, 0)}
        assert not server.files_holding("an-id-to-look-for", struct.pack(">d", OFFICE["latitude"]))
        server.record(sent)
    server.advance(NOW + 399 * DAY)
    assert totals(server)
    server.advance(NOW + 401 * DAY)
    assert not totals(server) and kinds(server) == {"READ": 1, "LIKE": 1}


def test_reads_and_votes_expire_once_that_is_set(start):
    server = start(read_days=10, impression_days=0)
    server.record(a_visit() + reads("ann", "sports", range(2, 8), location=HOME))
    server.advance(NOW + 9 * DAY)
    assert server.call("ListPlaces", reader_id="ann").places
    assert "sports-1" not in server.feed(reader_id="ann", page_size=100)
    server.advance(NOW + 11 * DAY)
    assert kinds(server) == {"SEEN": 2}
    assert not server.call("ListPlaces", reader_id="ann").places
    assert "sports-1" in server.feed(reader_id="ann", page_size=100)


def test_expired_votes_leave_the_checkpoint(start, monkeypatch):
    def stored_votes():
        return len(models.load(server.backend.database, server.state.models["votes"])["votes"])

    server = start(read_days=10)
    server.record(reads("ann", "sports", range(5), kind="LIKE"))
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "ENTRIES_BETWEEN", 9)
        server.advance(NOW)
    assert stored_votes() == 5
    server.restart()
    for _ in range(2):
        server.advance(NOW + 11 * DAY)
    assert stored_votes() == 0


def test_tastes_are_still_learned_once_the_counts_are_made_from_a_shorter_log(start):
    def read(names, time):
        server.record(e for n in names for e in reads(f"reader-{n}", "sports", range(20), time))

    server = start(read_days=10)
    read(range(25), NOW - 3 * DAY)
    server.advance(NOW)
    server.advance(NOW + 11 * DAY)
    server.restart()
    first = server.state.models["content"]
    read(range(12), NOW + 2 * DAY)
    server.advance(NOW + 11 * DAY)
    assert server.state.models["content"] != first


def test_closed_stories_leave_memory(server):
    clustering = server.learner._enricher._clustering
    for day, is_held in [(5, True), (7, True), (9, False)]:  # They were two days old.
        server.advance(NOW + day * DAY)
        assert (1 in clustering) == is_held


def test_an_upgraded_database_loses_nothing_until_it_is_told_to(tmp_path, database, request):
    (data := tmp_path / "data").mkdir(mode=0o700)
    if database:
        import psycopg

        database = request.getfixturevalue("cluster").new_database()
        with psycopg.connect(database) as connection:
            connection.execute(gzip.decompress(format_1.POSTGRES.read_bytes()))
    else:
        (data / format_1.FILE_NAME).write_bytes(gzip.decompress(format_1.SQLITE.read_bytes()))
    query = "SELECT kind, count(*) FROM log WHERE kind < 10 GROUP BY kind"
    with InProcess(data, database=database) as server:
        before = dict(server.backend.database.run(query))
        assert not reader_models.learned_before(server.backend.database, NOW - 90 * DAY, 1)
        server.advance(NOW + 300 * DAY)
        assert dict(server.backend.database.run(query)) == before
        assert not server.backend.database.run("SELECT 1 FROM reader_models")
        server.restart(impression_days=30)
        server.advance(NOW + 300 * DAY)
        assert sum(each[0] for each in totals(server).values()) == before.pop(Kind.SEEN)
        assert dict(server.backend.database.run(query)) == before


def test_the_console_counts_traffic_from_totals(start):
    server = start(impression_days=2)
    server.record(a_visit())
    server.advance(NOW + 3 * DAY)
    server.record(a_visit(NOW + 3 * DAY))
    days = traffic(server.backend.database, range(TODAY, TODAY + 4))
    assert [day[:2] for day in days] == [(2, 1), (0, 0), (0, 0), (2, 1)]


def test_change_entries_do_not_pile_up_and_a_follower_that_is_behind_misses_none(server):
    _, token = server.sign_up(id="ann")
    with InProcess(server.data, **server.settings) as behind:
        assert behind.feed(token)
        sizes = []
        for day in range(1, 4):
            server.call("RevokeTokens", reader_id="ann")
            server.call("RestoreArticles", article_ids=["sports-0"])
            server.call("RetractArticles", article_ids=["sports-0"])
            server.advance(NOW + day * DAY)
            sizes.append(len(log.after(server.backend.database, 0, 1000)))
        assert len(set(sizes)) == 1
        assert "sports-0" not in behind.feed(page_size=100)
        with refused("UNAUTHENTICATED"):
            behind.feed(token)


def test_expiring_fixes_bring_few_refits_and_leave_no_gap(start, monkeypatch):
    """A simulated reader reads ten articles a day in five visits, each at a spot of its own."""
    server, fit, fits = start(fix_days=20, max_age_days=100), stpm.fit, []
    server.publish(new := stories(80, prefix="more-"))
    database, ids = server.backend.database, iter(article["id"] for article in new)

    def visit(n):
        spot = HOME | {"latitude": 52 + n / 1000}
        time = NOW + n * DAY // 5
        return [event(next(ids), time=time, reader_id="ann", location=spot) for _ in range(2)]

    def counted_fit(*arguments):
        fits.append(places.load(database, 1))  # what serves meanwhile
        return fit(*arguments)

    server.set_time(NOW + 20 * DAY)
    server.record(each for n in range(100) for each in visit(n))
    server.advance(NOW + 20 * DAY)
    monkeypatch.setattr(stpm, "fit", counted_fit)
    for n in range(100, 145):
        server.set_time(NOW + n * DAY // 5)
        server.record(visit(n))
        server.advance(NOW + n * DAY // 5 + HOUR)
        oldest = places.load(database, 1).fixes[:, 0].min()
        assert round((oldest - 52) * 1000) > n - 100
    # Nine days. A tenth of these fixes' life is two days, and of the default's, nine.
    assert 3 <= len(fits) <= 5 and all(fits)
