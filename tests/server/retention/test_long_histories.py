"""Calls for a reader with far more events than feeds use."""

import itertools

import pytest

from dateline.server.store import export, history, log, merges, readers
from tests.server.in_process import DAY, HOUR, reads
from tests.support import HOME, NOW, OFFICE, event

LONG = 3500
FIX = {"latitude": HOME["latitude"], "longitude": HOME["longitude"], "accuracy": 15.0}


def fill(server, reader_id):
    """A read of cooking-0, and then very many of sports-0 to sports-9."""
    database = server.backend.database
    server.record([event("cooking-0", time=NOW - 40 * DAY, reader_id=reader_id, id="old-0")])
    number = readers.numbers_of(database, [reader_id])[reader_id]
    sports = history.articles_by(database, [f"sports-{n}" for n in range(10)], NOW).values()
    like = next(row for page in history.events(database, number, 1) for row, _ in page)
    rows = [
        like._replace(article=article, time=NOW - 39 * DAY + n, event_id=f"old-{n}", **FIX)
        for n, article in zip(range(1, LONG), itertools.cycle(sports))
    ]
    database.write(lambda sql: log.append_events(sql, rows))


@pytest.fixture
def most_rows(server, monkeypatch):
    """Gives the most rows that one query has returned since it was last asked."""
    counts, real = [], server.backend.database.run

    def run(*arguments):
        counts.append(len(rows := real(*arguments)))
        return rows

    monkeypatch.setattr(server.backend.database, "run", run)

    def most():
        found = max(counts)
        counts.clear()
        return found

    return most


def unread(server, token):
    return set(server.feed(token, strategy="STRATEGY_LATEST", page_size=100))


def test_no_call_or_job_loads_a_whole_history_yet_all_that_was_read_stays_out(server, most_rows):
    _, token = server.sign_up(id="ann", preferences={"sports": 5, "cooking": 5})
    fill(server, "ann")
    server.advance(NOW)
    for n in range(10):  # enough for clusters
        server.record(reads(f"reader-{n}", "finance", [n]))
    most_rows()
    server.record(reads("ann", "science", range(20), NOW, location=OFFICE))
    server.record(reads("ann", "science", range(20), NOW, location=OFFICE))
    server.advance(NOW)
    for _ in ("as held", "as loaded anew"):
        assert len(found := unread(server, token)) == 49 and "cooking-0" not in found
        assert server.call("GetReader", token) and server.call("ListPlaces", token).places
        assert server.state.readers.by_id("ann").size < 1100
        server.call("IssueToken", token)
    assert most_rows() <= history.MOST_READS
    assert len(server.events(token)) == LONG + 40


def test_a_voter_is_recounted_from_their_latest_votes(server, most_rows):
    server.record([event(f"sports-{n % 9}", "LIKE", reader_id="ann") for n in range(LONG)])
    server.state.maintain()
    most_rows()
    server.record([event("cooking-0", "LIKE", reader_id="ann")])
    server.state.maintain()
    assert most_rows() == history.MOST_VOTES


def test_a_history_that_outgrows_its_bounds_in_memory_is_what_a_restart_loads(server):
    _, token = server.sign_up(id="ann")
    server.record([event("cooking-0", time=NOW - HOUR)], token)
    kinds = ["READ", "SEEN", "SEEN", "LIKE", "VOTE_WITHDRAWN"]
    for _ in range(3):
        server.record([event(f"sports-{n % 7}", kinds[n % 5]) for n in range(900)], token)
        server.feed(token)
        server.record([event(f"sports-{n % 7}", kinds[n % 5]) for n in range(900)], token)
        held = server.call("Recommend", token, page_size=100).recommendations
    assert server.state.readers.by_id("ann").size == 4000
    server.call("IssueToken", token)
    assert server.call("Recommend", token, page_size=100).recommendations == held
    assert "cooking-0" not in unread(server, token)


@pytest.fixture
def merged(server):
    """The token of an account that has just taken in a long history."""
    _, token = server.sign_up(id="ann")
    anonymous_id, anonymous = server.sign_up()
    server.record([event("finance-0", id="old-1"), event("cooking-0", id="old-0")], token)
    fill(server, anonymous_id)
    server.advance(NOW)
    server.call("MergeReader", token, anonymous_token=anonymous)
    return token


def test_a_merge_moves_the_latest_events_and_the_learner_the_rest(server, merged):
    database = server.backend.database
    assert len(history.some_events(database, 1, LONG)) == history.MOST_READS + 2
    assert not {"sports-0", "finance-0"} & unread(server, merged)
    assert server.call("ListPlaces", merged).places
    assert len(server.events(merged)) == LONG + 2
    assert [reader_id for _, reader_id, _ in export.events(database)] == ["ann"] * (LONG + 2)
    server.restart()
    server.advance(NOW)
    assert not merges.are_unfinished(database := server.backend.database)
    assert len({each.id for each in server.events(merged)}) == LONG + 1  # one was sent under both
    assert len(history.some_events(database, 1, 2 * LONG)) == LONG + 1


def test_an_unfinished_merge_follows_the_account_into_another(server, merged):
    _, other = server.sign_up(id="bob")
    server.call("MergeReader", other, anonymous_token=merged)
    server.advance(NOW)
    assert len(server.events(other)) > LONG
    query = "SELECT DISTINCT reader FROM log WHERE kind < 10"
    assert len(server.backend.database.run(query)) == 1


@pytest.mark.parametrize(
    ("rpc", "trace"), [("DeleteReader", "kind < 10"), ("ForgetLocations", "latitude IS NOT NULL")]
)
def test_erasing_reaches_an_unfinished_merge_in_small_commits(server, merged, rpc, trace):
    database = server.backend.database
    query, left, write = f"SELECT count(*) FROM log WHERE {trace}", [], database.write
    database.write = lambda work: (left.append(database.run(query)[0][0]), write(work))[1]
    server.call(rpc, merged)
    assert left[-1] == 0 and max(a - b for a, b in itertools.pairwise(left)) <= 2 * history.A_COMMIT
    server.advance(NOW)
    assert not database.run("SELECT 1 FROM reader_models") and not merges.are_unfinished(database)
