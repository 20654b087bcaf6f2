"""Whether a pin or a boost helped."""

import numpy as np

from dateline.client import AdminClient
from dateline.server.reports.promotions import effect
from dateline.server.store.comparisons import Stretch
from dateline.server.store.totals import Counts
from dateline.v1 import report_service_pb2 as pb
from tests.server.in_process import DAY, HOUR, MINUTE, crowd, story
from tests.support import ADMIN, NOW

START = NOW + 8 * HOUR  # 40 seconds into a minute


def promote(server, id, **fields):
    server.call("PromoteArticle", promotion={"article_id": id, **(fields or {"pinned": True})})


def results(server, id=""):
    with AdminClient(server.address, ADMIN) as client:
        return list(client.promotion_results(id))


def summary(result):
    name = pb.PromotionEffect.Name(result.effect).removeprefix("PROMOTION_EFFECT_")
    return name, result.before.performance.reads, result.during.performance.reads


def test_results_are_there_at_once_and_outlast_the_promotion_and_its_events(start):
    server = start(read_days=3)
    server.advance(START)
    server.publish([story("just-in", "sports")])  # though it claims to be two days old
    reads = {
        "sports-1": ("ROSE", 10, 90),
        "sports-2": ("FELL", 60, 30),
        "sports-3": ("NO_CLEAR_CHANGE", 30, 60),  # Everything is read twice as much.
        "sports-4": ("TOO_FEW_READS", 2, 12),
        "just-in": ("NOTHING_TO_COMPARE", 0, 12),
    }
    for id in reads:
        promote(server, id)
    assert summary(results(server, "sports-1")[0]) == ("TOO_FEW_READS", 0, 0)
    server.set_time(START + HOUR + 20)
    for id, (_, before, during) in reads.items():
        server.record(crowd(id, before, START - HOUR + MINUTE) + crowd(id, during, START + HOUR))
        server.record(crowd(id, 3, START - 2 * HOUR) + crowd(id, 3, START))  # in neither
    assert {each.promotion.article_id: summary(each) for each in results(server)} == reads

    for id in reads:
        server.call("EndPromotion", article_id=id)
    server.record(crowd("sports-1", 50, START + HOUR + 20))
    for time, is_settled in [(START + 11 * HOUR, False), (START + 9 * DAY, True)]:
        server.advance(time)
        assert {each.promotion.article_id: summary(each) for each in results(server)} == reads
        [first] = results(server, "sports-1")
        assert (first.before.all_reads, first.during.all_reads) == (102, 204)
        assert first.before.length.seconds == first.during.length.seconds == HOUR
        assert first.promotion.end_time.seconds == START + HOUR + 20
        assert first.settled == is_settled
    assert not server.backend.database.run("SELECT 1 FROM totals WHERE span < 86400")

    server.call("DeleteArticles", article_ids=["just-in"])
    assert len(results(server)) == 4 and not server.files_holding("just-in")
    server.advance(START + 401 * DAY)
    assert results(server) == []


def test_a_change_goes_on_with_a_promotion_and_another_kind_begins_one(server):
    server.set_time(START)
    promote(server, "sports-1", boost=2)
    server.set_time(START + HOUR)
    promote(server, "sports-1")
    server.set_time(START + 2 * HOUR)
    promote(server, "sports-1", position=3, end_time={"seconds": NOW + 3 * DAY})
    server.set_time(NOW + DAY)
    pin, boost = results(server)
    assert (boost.start_time.seconds, boost.promotion.end_time.seconds) == (START, START + HOUR)
    assert (pin.start_time.seconds, pin.promotion.position) == (START + HOUR, 3)
    assert boost.HasField("before") and not pin.HasField("before")
    assert pin.during.length.seconds == 6 * HOUR

    for id in (
        f"{subject}-{n}" for subject in ("cooking", "science", "finance") for n in range(20)
    ):
        promote(server, id)
    server.call("EndPromotion", article_id="cooking-0")  # before any time has passed
    assert len(results(server)) == 61 and len(server.call("ListPromotionResults").results) == 50


def test_chance_is_called_a_change_one_time_in_twenty():
    rng, found = np.random.default_rng(1), []
    for _ in range(4000):
        during, before = (Stretch(0, Counts(reads=rng.binomial(n, 0.05)), n) for n in (900, 400))
        found.append(effect(during, before) in (pb.PROMOTION_EFFECT_ROSE, pb.PROMOTION_EFFECT_FELL))
    assert 0.035 < np.mean(found) < 0.065
