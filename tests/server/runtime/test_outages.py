"""A PostgreSQL that freezes or drops a connection, and a start on a full disk."""

import shutil
import subprocess
import threading
from contextlib import closing, contextmanager, suppress

import psutil
import pytest
from structlog.testing import capture_logs

from dateline.server.learning import loop
from dateline.server.learning.enrichment import steps
from dateline.server.store import models, open_database
from tests.server.in_process import InProcess, stories
from tests.server.processes import logged
from tests.support import NOW, articles, event, refused


@contextmanager
def frozen(cluster):
    postmaster = psutil.Process(
        int((cluster._folder / "data/postmaster.pid").read_text().split()[0])
    )
    postmaster.suspend()
    everyone = [postmaster, *postmaster.children()]
    try:
        for process in everyone:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in everyone:
            with suppress(psutil.NoSuchProcess):
                process.resume()


@pytest.mark.postgres
def test_a_frozen_postgresql_fails_calls_and_health_until_it_thaws(cluster, start_server):
    server = start_server(database=cluster.new_schema())
    server.publish(articles())
    with frozen(cluster):
        with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
            server.feed()
        server.wait_until(lambda: not server.is_serving())
    server.wait_until(server.is_serving)
    server.record([event("sports-1", reader_id="ann")])
    assert server.feed() and len(logged(server, "serving")) == 1


@pytest.mark.postgres
@pytest.mark.parametrize(
    ("job", "module", "step", "table"),
    [("learner", models, "pack", "model_parts"), ("enricher", steps, "find_places", "enrichments")],
    ids=["learner", "enricher"],
)
def test_a_job_that_loses_its_lock_stores_nothing(
    cluster, tmp_path, monkeypatch, job, module, step, table
):
    stop, work = threading.Event(), getattr(module, step)
    with InProcess(tmp_path, database=cluster.new_database()) as server:
        server.publish(stories(5))
        database = server.backend.database

        def cut_the_lock(*arguments):
            database.run(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory' "
                "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
            )
            stop.set()
            return work(*arguments)

        monkeypatch.setattr(module, step, cut_the_lock)
        with closing(open_database(server.backend.settings)) as its_own, capture_logs():
            # The enricher has a thread and a lock of its own only under the real clock.
            settings = server.backend.settings.model_copy(update={"manual_clock": job == "learner"})
            loop.run(its_own, settings, stop)
            for thread in threading.enumerate():
                if thread.name == "enricher":
                    thread.join()
        assert database.run(f"SELECT count(*) FROM {table}") == [(0,)]


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f"mount -t tmpfs -o size=64m none '{disk}'"
    if subprocess.run(mount, shell=True, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_server_starts_on_a_full_disk(small_disk, start_server, tmp_path):
    with InProcess(small_disk / "data") as before:
        before.publish(stories(5))
        before.advance(NOW)
        _, token = before.sign_up()
        before.record([event("sports-1", time=NOW)], token)
        feed = before.feed(token, strategy="STRATEGY_LDA")
    shutil.rmtree(before.data / "cache")
    with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 20))

    (tmp_path / "data").symlink_to(before.data)  # so that the test's log is on another disk
    server = start_server(manual_clock=True, lda_topics=8)
    assert feed and server.feed(token, strategy="STRATEGY_LDA") == feed
    with refused("UNAVAILABLE", "STORE_UNAVAILABLE"):
        server.publish(stories(20, prefix="new-"))
    (small_disk / "filler").unlink()
    server.publish(stories(20, prefix="new-"))
    server.advance(NOW)
