"""What can go wrong with a file."""

import stat
from contextlib import closing, suppress

import apsw
import pytest

from dateline.server.errors import ApiError
from dateline.server.store import metadata, sqlite
from dateline.server.store.database import StoreUnavailable
from dateline.server.store.folder import lock
from dateline.server.store.sqlite import FILE_NAME, Sqlite


@pytest.fixture
def database(tmp_path):
    with closing(Sqlite(tmp_path / "data")) as opened:
        yield opened


def test_a_write_that_fills_the_disk_commits_no_part_of_itself(database):
    [(pages,)] = database.run("PRAGMA page_count")
    database._writer.run(f"PRAGMA max_page_count = {pages + 5}")

    def careless(sql):
        metadata.put(sql, "before", b"")
        with suppress(StoreUnavailable):
            metadata.put(sql, "large", bytes(1 << 20))
        metadata.put(sql, "after", b"")

    with pytest.raises(StoreUnavailable):
        database.write(careless)
    assert metadata.load(database) == {}
    database.write(lambda sql: metadata.put(sql, "small", b""))
    assert metadata.load(database) == {"small": b""}


def test_a_writer_that_is_stuck_is_not_waited_for_without_end(database):
    with (
        lock(database.path.parent, "write"),
        pytest.raises(StoreUnavailable, match="another process"),
        database._turn(seconds=0.01),
    ):
        pass


def test_the_build_of_sqlite_is_one_whose_wal_is_safe(database):
    assert apsw.SQLITE_VERSION_NUMBER >= 3_051_003
    assert database.run("PRAGMA journal_mode") == [("wal",)]


def test_a_writer_that_dies_just_after_its_commit_is_not_taken_for_a_restore(database):
    def settle_then_die(mark, settle=database._pulse.settle):
        database._pulse.settle = lambda mark: 1 / 0
        settle(mark)

    with closing(Sqlite(database.path.parent)) as other:
        database._pulse.settle = settle_then_die
        with pytest.raises(ZeroDivisionError):
            database.write(lambda sql: metadata.put(sql, "first", b""))
        other.check()
        other.write(lambda sql: metadata.put(sql, "second", b""))
        assert set(metadata.load(other)) == {"first", "second"}


def test_only_a_write_can_write(database):
    with pytest.raises(Exception, match="readonly"):
        database.run("DELETE FROM counters")


def test_the_wal_stays_small(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_WAL_BYTES", 1 << 20)
    with closing(Sqlite(tmp_path)) as database:
        for n in range(100):
            database.write(lambda sql, n=n: metadata.put(sql, str(n), bytes(100_000)))
            assert (tmp_path / f"{FILE_NAME}-wal").stat().st_size < 1.3 * (1 << 20)


def test_the_database_is_its_owners_alone(database):
    for path in (
        database.path.parent,
        *database.path.parent.glob("*.db"),
        *database.path.parent.glob("*-wal"),
    ):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / FILE_NAME).write_text("minutes of the meeting\n" * 100)
    with pytest.raises(ApiError, match=f"{FILE_NAME} cannot be opened"):
        Sqlite(tmp_path)
    assert (tmp_path / FILE_NAME).read_text() == "minutes of the meeting\n" * 100


def test_a_data_folder_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ApiError, match=r"Cannot use .*file as the data folder"):
        Sqlite(tmp_path / "file")


def test_a_scrub_waits_for_a_program_that_takes_the_lock_just_before_it(tmp_path, monkeypatch):
    with closing(sqlite.Sqlite(tmp_path)) as database:
        checkpoint, attempts = database._checkpoint, []
        with closing(sqlite.Connection(database.path)) as other:

            def checkpoint_then_lock(connection, mode):
                other.roll_back()
                done = checkpoint(connection, mode)
                if mode == "TRUNCATE":
                    if not attempts:
                        other.run("BEGIN IMMEDIATE")
                    attempts.append(done)
                return done

            monkeypatch.setattr(database, "_checkpoint", checkpoint_then_lock)
            database.scrub()
            monkeypatch.undo()
    assert attempts == [True, True]
