from dateline.server.files import importing
from dateline.server.parsing.rows import Row
from dateline.v1.event_pb2 import Event
from tests.server.in_process import InProcess, stories
from tests.support import NOW, event


def test_batches_of_events_grow_only_until_something_else_writes(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_BATCH_ROWS", 2)
    monkeypatch.setattr(importing, "_LONE_BATCH_ROWS", 8)
    counts, commits = importing.ImportCounts(), set()

    def rows():
        for n in range(34):
            commits.add(counts.stored)
            if n == 25:
                server.record([event("sports-0", time=NOW, reader_id="phone")])
            yield Row("", Event(**event("sports-0", time=NOW - n, reader_id="ann")))

    with InProcess(tmp_path / "data") as server:
        server.publish(stories(1))
        importing.import_events(server.backend, rows(), counts, print)
        assert len(server.events(reader_id="ann")) == 34
    assert sorted(commits) == [0, 2, 10, 18, 26, 28, 30, 32]
