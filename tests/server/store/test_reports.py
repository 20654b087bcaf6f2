import pytest

from dateline.model.content import text
from dateline.server.store import articles, log, reader_models, readers, reports
from dateline.server.store.articles import Draft
from dateline.server.store.log import EventRow
from dateline.v1.article_pb2 import Article

SEEN, READ, LIKE = 1, 2, 3
DAY = 86_400


@pytest.fixture
def filled(database):
    """Articles stand at positions 1 to 5, and events at 6 to 13."""
    happened = [
        (SEEN, 1, 1, DAY, None, "blend:x_1:a"),
        (READ, 1, 1, DAY + 1, 52.5, "blend:x_1:a"),
        (READ, 1, 1, 2 * DAY - 1, None, "blend:x_1:a"),
        (READ, 1, 1, 2 * DAY, None, "blend:x_1:b"),
        (LIKE, 1, 2, 2 * DAY, None, "blend:x_1:c"),
        (READ, 1, 2, 2 * DAY, None, "blend:xy1:d"),
        (SEEN, 2, 1, 2 * DAY, None, "blend:x_1:a"),
        (SEEN, 3, 1, 2 * DAY, None, None),
    ]
    events = [
        EventRow(*what, degrees, degrees, None, None, str(n), feed)
        for n, (*what, degrees, feed) in enumerate(happened)
    ]

    def fill(sql):
        articles.put(sql, [Draft(Article(id=t), text.bag(t, "", "")) for t in "abcde"], 0)
        readers.ensure(sql, ["ann", "bo", "cy"], 7.0)
        log.append_events(sql, events)
        articles.set_retracted(sql, [4], True)
        reader_models.put(sql, [reader_models.Fitted(1, 99, b"", b"")])

    database.write(fill)
    return database


def test_readers(filled):
    assert reports.readers_before(filled, 2**53, 2) == [(3, "cy", 7), (2, "bo", 7)]
    assert reports.readers_before(filled, 2, 2) == [(1, "ann", 7)]
    assert reports.reads_of(filled, [1, 2]) == {1: (4, 1, 2 * DAY)}
    assert reports.fitted_readers(filled) == 1


def test_articles_before(filled):
    assert reports.articles_before(filled, 2**53, False, 2) == [5, 4]
    assert [reports.articles_before(filled, n, True, 9) for n in (5, 4)] == [[4], []]
