"""An experiment's arm that switches off a group of signals."""

import numpy as np
import pytest

from dateline.model.ranking import score, switches, training
from dateline.model.ranking.reasons import Reason
from dateline.model.ranking.signals import COUNT, SIGNALS
from dateline.server.state.specs import EXAMPLE
from dateline.server.store import examples
from dateline.v1.feed_service_pb2 import ReasonCode
from tests.server.in_process import HOUR, InProcess, crowd, ids_in, pages, reads, stories, story
from tests.support import HOME, NOW, OFFICE

TOWN = {"latitude": 52.37, "longitude": 4.89, "radius_meters": 3000}


def switch_off(server, *groups):
    """For every reader, in place of any experiment before."""
    for earlier in server.call("ListExperiments", page_size=1).experiments:
        server.call("StopExperiment", name=earlier.name)
    arm = {"strategy": "STRATEGY_BLEND", "signals_off": [f"REASON_CODE_{g.name}" for g in groups]}
    name = str(len(server.call("ListExperiments").experiments))
    server.call("StartExperiment", name=name, arms=[arm, arm])


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Every group of signals has something to say to Ann."""
    with InProcess(tmp_path_factory.mktemp("busy") / "data", clusters=1) as server:
        server.publish(stories(40))
        server.publish([story("local", "science", NOW - HOUR, place=TOWN)])
        server.publish([story("tagged", "science", tags=["moon"])])
        server.advance(NOW)
        server.sign_up(id="ann", preferences={"cooking": 9}, follows=[{"tag": "moon"}])
        server.record(reads("ann", "sports", range(6), location=HOME))
        server.record(reads("ann", "finance", range(6), NOW - 60, location=OFFICE))
        server.record(crowd("finance-5", 9, NOW - 600) + crowd("science-3", 9, NOW - 500))
        server.record(crowd("science-4", 9, name="near", location=HOME))
        server.record(crowd("science-5", 9, kind="LIKE"))
        server.record(crowd("cooking-9", 30, name="far", location=OFFICE))
        server.call("PromoteArticle", promotion={"article_id": "science-6", "boost": 50})
        server.advance(NOW + 1)
        revised = story("sports-0", "sports", major_update_time={"seconds": NOW})
        server.publish([revised])
        yield server


def traces(server, group):
    """What a group adds to the scores of Ann's whole feed, and how often it is the reason."""
    names = {signal.name for signal in SIGNALS if signal.reason == group}
    feed = pages(server, reader_id="ann", location=HOME, explain=True, page_size=30)
    entries = [entry for page in feed for entry in page.recommendations]
    for entry in entries:
        assert sum(each.share for each in entry.signals) == pytest.approx(entry.score, abs=1e-3)
    shares = sum(abs(s.share) for entry in entries for s in entry.signals if s.name in names)
    code = ReasonCode.Value(f"REASON_CODE_{group.name}")
    return shares, sum(entry.reason.code == code for entry in entries)


@pytest.mark.parametrize("group", switches.GROUPS, ids=lambda group: group.name)
def test_a_group_that_is_off_adds_to_no_score_and_is_no_reason_on_any_page(busy, group):
    switch_off(busy)
    assert traces(busy, group)[0] > 0
    switch_off(busy, group)
    assert traces(busy, group) == (0, 0)


def test_a_request_that_names_a_strategy_has_every_signal(busy):
    switch_off(busy, Reason.EDITORS_PICK, Reason.UPDATED)
    asked = {"reader_id": "ann", "page_size": 10}
    assert {"science-6", "sports-0"} <= set(busy.feed(strategy="STRATEGY_BLEND", **asked))
    assert not {"science-6", "sports-0"} & set(busy.feed(**asked))


def test_what_trends_takes_no_place_among_the_candidates(server):
    """There are more old and much read articles than the first stage takes."""
    server.publish(stories(5, time=NOW - HOUR, prefix="new-"))
    old = [article["id"] for article in stories()]
    server.record(each for id in old for each in crowd(id, 12))

    def first_page():
        return ids_in(server.call("Recommend", page_size=5))

    assert set(first_page()) <= set(old)
    switch_off(server, Reason.TRENDING)
    assert not set(first_page()) & set(old)
    scan = server.state.catalog.view.scan
    before = scan.index_without(switches.off_for([Reason.TRENDING])).static_scores.copy()
    usual = scan.index.static_scores.copy()
    server.record(crowd("sports-0", 50, name="more"))
    first_page()
    assert np.array_equal(scan.index_without(1 << Reason.TRENDING).static_scores, before)
    assert not np.array_equal(scan.index.static_scores, usual)


def test_examples_hold_every_signal_and_the_score_by_which_the_arm_showed_an_article(server):
    switch_off(server, Reason.TRENDING)
    server.set_time(NOW + 100)
    server.record(crowd("sports-1", 5))
    server.record(
        reads("ann", "sports", range(4), NOW + 90, "SEEN") + reads("ann", "sports", [1], NOW + 100)
    )
    server.advance(NOW + 100)
    stored = map(training.from_bytes, examples.load(server.backend.database, EXAMPLE))
    example = [each for each in stored if not each.is_page][-1]
    values, exposure = example.values[:COUNT].astype(float), example.values[-1]
    assert values[switches.REASON_OF == Reason.TRENDING].any()
    weights = switches.without(1 << Reason.TRENDING, score.PRIOR[0])
    assert exposure == pytest.approx(weights @ values, abs=0.01)
