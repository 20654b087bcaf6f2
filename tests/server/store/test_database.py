"""What every database promises: atomic shared commits, order, locks and migrations."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest

from dateline.server.errors import ApiError
from dateline.server.store import log, metadata, schema
from dateline.server.store.database import StoreUnavailable, insert, run_among, take_numbers
from dateline.server.store.fence import Fenced


def put(name):
    return lambda sql: metadata.put(sql, name, b"\0value")


def in_one_commit(database, *works):
    """Hold a commit open until all the works wait for the next. Returns their futures."""
    entered, release = threading.Event(), threading.Event()
    with ThreadPoolExecutor(len(works) + 1) as pool:
        pool.submit(database.write, lambda sql: (entered.set(), release.wait()))
        entered.wait()
        futures = []
        for work in works:
            futures.append(pool.submit(database.write, work))
            while len(database._next.writes) < len(futures):
                release.wait(0.001)
        release.set()
    return futures


def test_a_write_is_seen_by_others_and_moves_their_last_commit(connect):
    mine, theirs = connect(), connect()
    before = theirs.last_commit()
    assert theirs.last_commit() == before
    assert mine.write(put("a")) == 1
    assert theirs.last_commit() != before
    assert metadata.load(theirs) == {"a": b"\0value"}


def test_a_failed_write_leaves_nothing(database):
    with pytest.raises(ZeroDivisionError):
        database.write(lambda sql: put("a")(sql) / 0)
    assert (metadata.load(database), log.head(database)) == ({}, 0)


def test_in_a_shared_commit_a_failed_write_is_undone_alone(database):
    first, buggy, clashing, last = in_one_commit(
        database,
        put("first"),
        lambda sql: put("buggy")(sql) / 0,
        lambda sql: (put("clashing")(sql), sql.run("INSERT INTO counters VALUES ('log', 0)")),
        put("last"),
    )
    assert (first.result(), last.result()) == (1, 2)
    assert isinstance(buggy.exception(), ZeroDivisionError)
    assert "unique" in str(clashing.exception()).lower()
    assert set(metadata.load(database)) == {"first", "last"}


def test_when_the_database_fails_every_write_of_the_commit_is_told_to_retry(database):
    def lose_the_transaction(sql):
        sql.run("ROLLBACK")
        raise StoreUnavailable("disk full")

    futures = in_one_commit(database, put("a"), lambda sql: 1 / 0, lose_the_transaction, put("b"))
    assert all(future.exception().retryable for future in futures)
    assert metadata.load(database) == {}
    assert database.write(put("later")) == 1


def test_a_write_that_swallows_an_error_is_acknowledged_only_if_it_is_stored(database):
    def careless(sql):
        put("a")(sql)
        with suppress(Exception):
            sql.run("INSERT INTO counters VALUES ('log', 0)")

    acknowledged = False
    with suppress(Exception):
        database.write(careless)
        acknowledged = True
    assert acknowledged == ("a" in metadata.load(database))


@pytest.mark.parametrize("statement", ["SELECT nothing_like_it FROM log", "SELEKT 1"])
def test_a_fault_in_the_sql_is_not_called_an_outage(database, statement):
    for attempt in (database.run, lambda text: database.write(lambda sql: sql.run(text))):
        with pytest.raises(Exception, match=r"nothing_like_it|SELEKT") as raised:
            attempt(statement)
        assert not isinstance(raised.value, ApiError)


def test_a_follower_skips_nothing_while_several_processes_write(connect):
    writers, follower, seen = [connect() for _ in range(3)], connect(), [0]
    with ThreadPoolExecutor(9) as pool:
        futures = [pool.submit(writers[n % 3].write, put(f"f{n}")) for n in range(300)]
        # A follower that never waited could keep the GIL from the writers, which are threads here.
        while wait(futures, timeout=0.001).not_done:
            seen += log.after(follower, seen[-1], 1000)["position"].tolist()
    seen += log.after(follower, seen[-1], 1000)["position"].tolist()
    assert seen[1:] == sorted(future.result() for future in futures) == list(range(1, 301))


def test_a_writer_that_never_rests_does_not_starve_another(connect):
    importer, server, done = connect(), connect(), threading.Event()

    def keep_importing():
        while not done.is_set():
            importer.write(lambda sql: (put("import")(sql), done.wait(0.05)))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_importing)
        try:
            positions = [server.write(put("event")) for _ in range(10)]
        finally:
            done.set()
    assert positions[-1] - positions[0] < 30


def test_a_job_is_held_by_one_at_a_time(connect):
    mine, theirs = connect(), connect()
    with mine.exclusive("poll https://a.example/?é") as held:
        assert held()
        for database in (theirs, mine):
            with database.exclusive("poll https://a.example/?é") as also:
                assert not also()
        with theirs.exclusive("another") as other:
            assert other()
        assert held()
    with theirs.exclusive("poll https://a.example/?é") as now:
        assert now()


def test_a_job_writes_nothing_once_a_successor_has_begun(connect):
    old = Fenced(connect(), "learner", has_lock=lambda: True)  # as it was, a moment ago
    old.write(put("in time"))
    new = Fenced(connect(), "learner", has_lock=lambda: True)
    with pytest.raises(StoreUnavailable, match="no longer the learner"):
        old.write(put("too late"))
    assert (old.is_mine(), new.is_mine(), set(metadata.load(new))) == (False, True, {"in time"})


def test_values_come_back_as_they_went_in(database):
    rows = [(name, bytes([n % 256, 0])) for n in range(600) for name in [f"'?%s{{}} 뉴스 {n}"]]
    database.write(lambda sql: insert(sql, "INSERT INTO facts VALUES {}", rows))
    found = run_among(database, "SELECT * FROM facts WHERE name IN ({})", dict(rows))
    assert sorted(found) == sorted(rows)
    assert database.write(lambda sql: take_numbers(sql, "log", 2**40)) == range(1, 2**40 + 1)
    [(total,)] = database.run("SELECT sum(value) FROM counters")
    assert (type(total), total) == (int, 2**40)


def test_servers_that_start_together_migrate_once(connect):
    with ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(lambda _: connect(), range(4)))
    assert opened[0].run("SELECT count(*) FROM counters WHERE name = 'log'") == [(1,)]


def test_an_upgrade_keeps_the_data_and_an_older_version_then_refuses_it(connect, monkeypatch):
    connect().write(put("old"))
    with monkeypatch.context() as newer:
        newer.setitem(schema.MIGRATIONS, "9999_later", ["ALTER TABLE facts ADD note TEXT"])
        assert connect().run("SELECT name, note FROM facts") == [("old", None)]
    with pytest.raises(ApiError, match="newer version of Dateline"):
        connect()
