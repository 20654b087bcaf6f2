import math

import pytest
from structlog.testing import capture_logs

from dateline.model.content import text
from dateline.server.actions import articles
from dateline.server.store import articles as stored
from dateline.server.store import log
from dateline.v1.article_pb2 import Article


def number(backend, article_id):
    return articles.number_of(backend.database, "id", article_id)


def whole(backend, article_id):
    return stored.whole(backend.database, [number(backend, article_id)])[0]


@pytest.mark.parametrize(
    ("fields", "reason", "field"),
    [
        ({"id": ""}, "FIELD_REQUIRED", "id"),
        ({"id": "x\0y"}, "INVALID_ID", "id"),
        ({"title": " \0\n"}, "FIELD_REQUIRED", "title"),
        ({"tags": ["t"] * 65}, "TOO_MANY_ENTRIES", "tags"),
        ({"tags": ["t" * 257]}, "FIELD_TOO_LONG", "tags"),
        ({"publish_time": {"seconds": 1_750_000_000_000}}, "INVALID_TIME", "publish_time"),
        ({"expire_time": {"nanos": -1}}, "INVALID_TIME", "expire_time"),
        ({"place": {}}, "INVALID_AREA", "place"),
        ({"place": {"latitude": math.nan, "longitude": 4}}, "INVALID_AREA", "place"),
        ({"place": {"latitude": 91.25}}, "INVALID_AREA", "place"),
        ({"place": {"latitude": 1, "radius_meters": math.inf}}, "INVALID_AREA", "place.radius"),
    ],
)
def test_a_bad_article_is_rejected_alone(backend, fields, reason, field):
    bad = Article(**{"id": "bad", "title": "Title", **fields})
    done = articles.publish(backend, [Article(id="x", title="X"), bad, Article(id="y", body="Y")])
    [rejection] = done.rejections
    assert (rejection.index, rejection.reason, rejection.retryable) == (1, reason, False)
    assert rejection.message.startswith(field)
    assert "91.25" not in rejection.message
    assert done.changed == 2


@pytest.mark.parametrize(("field", "limit"), [("id", 2048), *articles.TEXT_BYTES.items()])
def test_a_limit_counts_bytes_and_is_inclusive(backend, field, limit):
    fits = "é" * (limit // 2)
    batch = [Article(**{"id": "x", "title": "T", field: value}) for value in (fits, fits + "!")]
    [rejection] = articles.publish(backend, batch).rejections
    assert (rejection.index, rejection.reason) == (1, "FIELD_TOO_LONG")
    assert getattr(whole(backend, batch[0].id)[0], field) == fits


def test_nul_and_unknown_fields_are_not_stored(backend):
    given = Article(id="x", title="Ti\0de", body="\0Low", category="se\0a", tags=["mo\0on"])
    given.MergeFromString(b"\xfa\x3f\x07surplus")
    articles.publish(backend, [given])
    kept, _ = whole(backend, "x")
    kept.ClearField("publish_time")
    assert kept == Article(id="x", title="Tide", body="Low", category="sea", tags=["moon"])
    assert given.title == "Ti\0de"


def test_tags_and_summary_count_as_words_however_long_the_body(backend):
    article = Article(id="x", body="filler " * 50_000, summary="Dredging", tags=["ferries"])
    articles.publish(backend, [article])
    [bag] = stored.bags(backend.database, [number(backend, "x")])
    assert set(bag.labels) >= {"ferries", "dredging", "filler"}


def test_publishing_the_same_again_changes_nothing(backend):
    # The two versions of "0" lie more than a commit apart.
    batch = [Article(id=str(n % 600), title=f"Story {n}") for n in range(601)]
    assert articles.publish(backend, batch).changed == 600
    head = log.head(backend.database)
    assert articles.publish(backend, batch).changed == 0
    assert log.head(backend.database) == head
    assert whole(backend, "0")[0].title == "Story 600"


def test_a_retraction_outlasts_an_edit_until_it_is_restored(backend):
    [rejection] = articles.retract(backend, ["a", "no\0such"])
    assert (rejection.index, rejection.reason) == (1, "ARTICLE_NOT_FOUND")
    articles.publish(backend, [Article(id="a", title="Harbour stays shut")])
    assert whole(backend, "a")[1]
    assert articles.restore(backend, ["a"]) == []
    assert not whole(backend, "a")[1]


def test_an_article_can_be_published_as_retracted(backend):
    batch = [Article(id=name, title="Wrong") for name in "xy"]
    articles.publish(backend, batch, retracted={"x"})
    head = log.head(backend.database)
    articles.publish(backend, batch, retracted={"x"})
    assert [whole(backend, name)[1] for name in "xy"] == [True, False]
    assert log.head(backend.database) == head


def test_a_missing_extra_is_reported_each_time_and_logged_once(backend, monkeypatch):
    monkeypatch.setattr(text, "_installed", lambda package: False)
    articles._log_once.cache_clear()
    batch = [Article(id=tag, title="항구", language=tag) for tag in ("ko", "ko-KR")]
    with capture_logs() as lines:
        for _ in range(2):
            [warning] = articles.publish(backend, batch).warnings
            assert "korean" in warning
    assert len(lines) == 1
