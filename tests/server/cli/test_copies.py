"""`dateline backup`, `dateline move` and `dateline keys rotate`, beside real servers."""

import stat
from contextlib import closing

import pytest

from dateline.server.settings import Settings
from dateline.server.store import export, open_database
from dateline.server.store.copies import MOVED
from tests.server.processes import Phones, dateline, failure_of
from tests.support import ADMIN, HOME, NOW, OFFICE, articles, event, refused


def commuter(server):
    """Fill a server, let it learn, and return a reader's token."""
    server.publish(articles(time=NOW))
    server.advance(NOW)
    _, token = server.sign_up(id="ann")
    server.call("StartExperiment", name="a-a", arms=[{"strategy": "STRATEGY_BLEND"}] * 2)
    feed_id = server.call("Recommend", token).feed_id
    server.record([event("science-0", "SEEN", feed_id=feed_id)], token)
    for subject, place in (("cooking", HOME), ("finance", OFFICE)):
        reads = [event(f"{subject}-{n}", time=NOW - n, location=place) for n in range(8)]
        server.record(reads, token)
    server.advance(NOW + 3600)
    return token


def rows(**where):
    with closing(open_database(Settings(**where))) as database:
        return {table: set(database.run(f"SELECT * FROM {table}")) for table in MOVED}


def test_a_backup_made_under_load_restores(start_server, tmp_path):
    server, backup = start_server(manual_clock=True), tmp_path / "nightly" / "monday"
    token = commuter(server)
    with Phones([server]).uploading() as phones:
        phones.wait_for_more(server)
        before = set(phones.acknowledged)
        assert dateline("backup", backup, "--data", server.data).returncode == 0
    assert phones.codes == set()
    assert [stat.S_IMODE(path.stat().st_mode) for path in backup.iterdir()] == [0o600]
    assert "not empty" in failure_of("backup", backup, "--data", server.data)
    history = server.events(token)
    server.kill()

    restored = start_server(data=backup, manual_clock=True, admin_key="")
    assert restored.events(token) == history
    assert restored.call("ExportReader", token)[0].experiments[0].impressions == 1
    assert restored.feed(ADMIN, reader_id="ann", location=HOME)[0].startswith("cooking")
    with closing(open_database(Settings(data=backup))) as database:
        assert before <= {row.event_id for row, _, _ in export.events(database)}

    rotated = dateline("keys", "rotate", "--data", backup).stdout.strip()
    with refused("UNAUTHENTICATED"):
        restored.feed(ADMIN)
    assert restored.feed(rotated) and restored.feed(token)
    assert (backup / "admin.key").read_text().strip() == rotated


@pytest.mark.parametrize("command", ["backup out", "keys rotate"])
def test_a_mistyped_data_folder_is_not_created(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert "no Dateline database" in failure_of(*command.split(), "--data", "typo")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.postgres
def test_a_deployment_moves_to_postgresql_whole(start_server, cluster, tmp_path):
    server, url = start_server(manual_clock=True), cluster.new_database()
    token = commuter(server)
    feeds = [server.feed(token, location=place) for place in (HOME, OFFICE)]
    move = "move", "--data", server.data
    assert "in use" in failure_of(*move, DATELINE_DATABASE=url)
    server.stop()
    assert "40 articles, 1 readers" in dateline(*move, DATELINE_DATABASE=url).stdout
    with closing(open_database(Settings(data=server.data))) as source:
        source.write(lambda sql: sql.run("UPDATE articles SET indexed = 0"))  # Each makes its own.
    assert rows(database=url) == rows(data=server.data)
    assert "already used" in failure_of(*move, DATELINE_DATABASE=url)
    assert "pg_dump" in failure_of("backup", tmp_path / "out", DATELINE_DATABASE=url)

    moved = start_server(data=tmp_path / "new", database=url, manual_clock=True, admin_key="")
    assert [moved.feed(token, location=place) for place in (HOME, OFFICE)] == feeds
    moved.advance(NOW + 3600)
    assert moved.call("SearchArticles", query="goalkeeper").recommendations
    assert moved.sign_up()
    moved.record([event(feeds[0][0])], token)
    assert feeds[0][0] not in moved.feed(token, location=HOME)
