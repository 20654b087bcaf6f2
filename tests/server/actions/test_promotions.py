import math

import pytest

from dateline.server.actions import promotions
from dateline.server.errors import ApiError
from dateline.server.store.promotions import running
from dateline.v1.catalog_service_pb2 import Promotion


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"boost": 1}, "OUT_OF_RANGE"),
        ({"boost": 1001}, "OUT_OF_RANGE"),
        ({"boost": math.nan}, "OUT_OF_RANGE"),
        ({"end_time": {"seconds": 5}}, "INVALID_TIME"),
        ({"area": {"longitude": 181}}, "INVALID_AREA"),
        ({"article_id": ""}, "FIELD_REQUIRED"),
        ({"article_id": "missing"}, "ARTICLE_NOT_FOUND"),
    ],
)
def test_a_bad_promotion_is_refused(backend, fields, reason):
    with pytest.raises(ApiError, match=r"promotion\.") as caught:
        promotions.promote(backend, Promotion(**{"article_id": "a", "boost": 2, **fields}))
    assert caught.value.reason == reason
    assert running(backend.database, 0) == {}


def test_a_promotion_lasts_a_day_and_replaces_the_last(backend):
    promotions.promote(backend, Promotion(article_id="a", boost=3))
    before = backend.now()
    pin = promotions.promote(backend, Promotion(article_id="a", pinned=True, boost=math.nan))
    assert int(before) <= pin.end_time.seconds - 86_400 <= backend.now()
    assert list(running(backend.database, 0).values()) == [pin]
    assert pin.boost == 0
    promotions.end(backend, "a")
    assert running(backend.database, 0) == {}


def test_at_the_limit_a_promotion_can_be_changed_but_not_added(backend, monkeypatch):
    monkeypatch.setattr(promotions, "MAX_RUNNING", 2)
    for article_id in "aba":
        promotions.promote(backend, Promotion(article_id=article_id, pinned=True))
    with pytest.raises(ApiError, match="End one first"):
        promotions.promote(backend, Promotion(article_id="c", pinned=True))
