"""After a scrub, no file holds anything of an erased reader."""

import os
import random
import struct
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from dateline.server.store import history, log, readers, residue, sqlite
from dateline.server.store.database import StoreUnavailable
from dateline.server.store.sqlite import Connection, Sqlite


class Crowd:
    """Readers who come, read in bursts and go, so that pages split and merge all the time."""

    def __init__(self, database, seed=1):
        self.database = database
        self.rng = random.Random(seed)
        self.homes, self.gone = {}, {}

    def churn(self, rounds):
        for _ in range(rounds):
            self.database.write(self._round)

    def _round(self, sql):
        rng = self.rng
        for _ in range(100):
            self.homes[f"{rng.getrandbits(64):016x}" + "x" * rng.randrange(30)] = rng.uniform(1, 80)
        numbers = readers.ensure(sql, self.homes, 0)
        for id in rng.sample(list(self.homes), 60):
            home, number = self.homes[id], numbers[id]
            reads = [
                log.EventRow(2, number, 1, rng.random(), home, 1, 9, None, name, "f" * len(name))
                for name in (f"{rng.getrandbits(rng.randrange(40, 160)):x}" for _ in range(10))
            ]
            log.append_events(sql, reads[: rng.randint(1, 10)])
            model = struct.pack("<d", home) * rng.randint(2, 20), rng.randbytes(rng.randrange(6000))
            into = "INTO reader_models (reader, position, summary, arrays)"
            sql.run(f"INSERT OR REPLACE {into} VALUES (?, 0, ?, ?)", (number, *model))
        for id in rng.sample(list(self.homes), 70):
            history.erase(sql, numbers[id])
            self.gone[id] = self.homes.pop(id)

    def traces(self, of=None):
        """The readers whose id or latitude stands in some file."""
        files = [path for path in self.database.path.parent.rglob("*") if path.is_file()]
        # In another process: closing the file in this one would drop SQLite's locks.
        data = subprocess.run(["cat", *files], capture_output=True, check=True).stdout
        words = {data[at : at + 8] for at in _starts(data, of or self.gone)}
        return [id for id, home in (of or self.gone).items() if words & _marks(id, home)]


def _marks(id, home):
    return {id[:8].encode(), struct.pack(">d", home), struct.pack("<d", home)}


def _starts(data, homes):
    wanted = np.frombuffer(b"".join(m for each in homes.items() for m in _marks(*each)), "u8")
    wanted = np.sort(wanted)
    words = np.ndarray(len(data) - 7, "u8", data, strides=(1,))
    return np.flatnonzero(wanted[np.searchsorted(wanted, words) % len(wanted)] == words)


@pytest.fixture
def crowd(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_WAL_BYTES", 2 << 20)
    monkeypatch.setattr(sqlite, "_PAGES_A_TURN", 200)
    with closing(Sqlite(tmp_path / "data")) as database:
        yield Crowd(database)


def contents(database):
    return [database.run(f"SELECT * FROM {table}") for table in ("log", "readers", "reader_models")]


def leave_in_a_gap(database, trace):
    """As SQLite 3.51 does by itself in such a crowd. Version 3.55 was not seen to."""
    file = database._residue._descriptor()
    for start in range(residue.PAGE_BYTES, database.path.stat().st_size, residue.PAGE_BYTES):
        kind, _, cells, content = struct.unpack(">BHHH", os.pread(file, 7, start))
        if kind == 13 and content - len(trace) >= 8 + 2 * cells:
            os.pwrite(file, trace, start + content - len(trace))
            return


def test_what_secure_delete_leaves_is_wiped_and_nothing_else(crowd):
    database = crowd.database
    crowd.churn(40)
    before = contents(database)
    assert database._checkpoint(database._writer, "TRUNCATE")
    leave_in_a_gap(database, next(iter(crowd.gone))[:8].encode())
    assert crowd.traces()
    database.scrub()
    assert crowd.traces() == []
    assert len(crowd.traces(of=crowd.homes)) == len(crowd.homes)
    assert contents(database) == before
    assert database.run("PRAGMA integrity_check") == [("ok",)]


def unwiped_gaps(database):
    """The pages with anything in their gap, found without the ledger."""
    data = subprocess.run(["cat", database.path], capture_output=True, check=True).stdout
    found = []
    for start in range(0, len(data), residue.PAGE_BYTES):
        kind, _, cells, content = struct.unpack_from(">BHHH", data, start)
        header = 12 if kind in (2, 5) else 8
        if kind in (2, 5, 10, 13) and any(data[start + header + 2 * cells : start + content]):
            found.append(start // residue.PAGE_BYTES)
    return found


def test_the_ledger_misses_no_page_and_caches_bring_nothing_back(crowd):
    with closing(Sqlite(crowd.database.path.parent)) as other:
        for _ in range(6):
            crowd.churn(5)
            other.scrub()
            assert unwiped_gaps(other) == []
    assert crowd.traces() == []


def test_a_scrub_reads_only_the_pages_written_since_the_last(crowd, monkeypatch):
    crowd.churn(20)
    crowd.database.scrub()
    crowd.database.close()
    reads, pread = [], residue.os.pread
    monkeypatch.setattr(residue.os, "pread", lambda *where: reads.append(where) or pread(*where))
    with closing(Sqlite(crowd.database.path.parent)) as restarted:
        restarted.write(lambda sql: history.erase(sql, 1000))
        restarted.scrub()
        assert 0 < len(reads) < 30 < 400 < restarted.run("PRAGMA page_count")[0][0]


def test_pages_that_another_program_checkpointed_are_wiped_too(crowd):
    crowd.database.scrub()
    crowd.churn(10)
    script = (
        "import apsw, sys; "
        "apsw.Connection(sys.argv[1]).execute('PRAGMA wal_checkpoint(TRUNCATE)').fetchall()"
    )
    subprocess.run([sys.executable, "-c", script, crowd.database.path], check=True)
    assert unwiped_gaps(crowd.database)
    crowd.database.scrub()
    assert unwiped_gaps(crowd.database) == []


def test_scrubs_beside_an_import_and_a_reader_harm_neither(crowd):
    with closing(Sqlite(crowd.database.path.parent)) as server, ThreadPoolExecutor(2) as pool:
        importing = pool.submit(crowd.churn, 25)

        def keep_reading():
            while not importing.done():
                assert server.run("PRAGMA quick_check") == [("ok",)]

        reading = pool.submit(keep_reading)
        while not importing.done():
            server.scrub()
        importing.result(), reading.result()
        server.scrub()
        assert crowd.traces() == []
        assert server.run("PRAGMA integrity_check") == [("ok",)]
        assert readers.numbers_of(server, crowd.homes | crowd.gone).keys() == crowd.homes.keys()


def test_a_scrub_waits_for_a_backup_without_holding_up_writes(crowd, monkeypatch):
    crowd.churn(3)
    with closing(Connection(crowd.database.path)) as backup, ThreadPoolExecutor(1) as pool:
        backup.run("BEGIN")
        backup.run("SELECT count(*) FROM log")
        crowd.churn(3)
        with monkeypatch.context() as impatient, pytest.raises(StoreUnavailable, match="backup"):
            impatient.setattr(sqlite, "_SCRUB_SECONDS", 0)
            crowd.database.scrub()
        started = threading.Event()
        scrubbing = pool.submit(lambda: (started.set(), crowd.database.scrub()))
        started.wait()
        crowd.churn(8)
        assert not scrubbing.done()
        backup.run("ROLLBACK")
        scrubbing.result()
    assert (crowd.traces(), unwiped_gaps(crowd.database)) == ([], [])
