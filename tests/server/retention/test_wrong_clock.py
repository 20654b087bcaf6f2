"""A server on the machine's clock, which is made to jump."""

import time

import pytest

from dateline.server import wall
from dateline.server.learning import checkpoint
from dateline.server.sources import poll
from dateline.server.store import sources
from dateline.v1.event_pb2 import EVENT_KIND_LIKE
from tests.server.in_process import (
    DAY,
    HOUR,
    MINUTE,
    InProcess,
    crowd,
    reads,
    scores_in,
    stories,
    story,
)
from tests.support import HOME, NOW, event

YEAR = 365 * DAY


class Machine(InProcess):
    """Its time stands still but for `wait`, and its clock is wrong by `error`."""

    def __init__(self, data, monkeypatch, **settings):
        self.elapsed = self.error = 0.0
        self._monkeypatch = monkeypatch
        monkeypatch.setattr(time, "time", lambda: NOW + self.elapsed + self.error)
        monkeypatch.setattr(wall, "_elapsed", lambda: self.elapsed)
        monkeypatch.setattr("grpc._channel._deadline", lambda _: None)  # it would read that clock
        super().__init__(data, manual_clock=False, **settings)

    def start(self):
        self._monkeypatch.setattr(wall, "clock", wall.Clock())
        super().start()

    def set_time(self, seconds):
        pass

    def wait(self, seconds):
        """With the background work done before and after."""
        for step in (0, seconds):
            self.elapsed += step
            self.learner.catch_up()
            while self.learner.step():
                pass
            self.state.maintain()

    def go_ahead(self, at_a_start):
        self.error = YEAR
        if at_a_start:
            self.restart()
        self.wait(2)

    def come_right(self):
        self.wait(2)
        self.error = 0
        self.wait(1)


@pytest.fixture
def machine(tmp_path, monkeypatch, database, capsys):
    with Machine(tmp_path / "data", monkeypatch, database=database, read_days=200) as server:
        server.publish(stories())
        server.record(reads("ann", "sports", range(6), location=HOME))
        server.record(reads("ann", "sports", [7, 8], kind="SEEN"))
        server.wait(HOUR)
        yield server
    assert "Traceback" not in capsys.readouterr().out


both_ways = pytest.mark.parametrize("at_a_start", [False, True])


@both_ways
def test_four_seconds_a_year_ahead_lose_nothing(machine, at_a_start):
    def served():
        page = machine.call("Recommend", reader_id="ann", page_size=100)
        return machine.call("ExportReader", reader_id="ann"), set(scores_in(page))

    machine.call("PromoteArticle", promotion={"article_id": "cooking-0", "pinned": True})
    before = served()
    machine.go_ahead(at_a_start)
    assert bool(machine.feed(reader_id="ann")) != at_a_start
    machine.publish([story("meanwhile", "science")])
    machine.come_right()
    for _ in ("at once", "once the clock has settled"):
        assert served() == (before[0], before[1] | {"meanwhile"})
        assert machine.feed(reader_id="ann")[0] == "cooking-0"
        assert len(machine.state.readers.by_id("ann").history(time.time()).recent.skipped) == 2
        machine.wait(HOUR)


def test_articles_that_no_model_holds_are_live_again(machine):
    machine.publish([story("late", "science")])
    machine.go_ahead(at_a_start=True)
    machine.come_right()
    assert "late" in machine.feed(page_size=100)


@both_ways
def test_what_was_stamped_meanwhile_has_the_right_time(machine, at_a_start):
    _, token = machine.sign_up()
    machine.go_ahead(at_a_start)
    machine.call("UpdateReader", token, reader={"preferences": {"sports": 5}})
    machine.record([event("sports-1", time=NOW + HOUR, location=HOME)], token)
    machine.record([event("cooking-1", "DISLIKE"), event("cooking-1", "LIKE")], token)
    machine.publish(
        [story("undated", "science", publish_time=None), story("embargoed", "science", NOW + YEAR)]
    )
    machine.call("PromoteArticle", promotion={"article_id": "cooking-0", "pinned": True})
    machine.come_right()
    machine.wait(11 * MINUTE)

    stored = machine.events(token)
    assert [each.event_time.seconds - NOW for each in stored] == pytest.approx([HOUR] * 3, abs=60)
    assert stored[0].HasField("location")
    assert stored[2].kind == EVENT_KIND_LIKE
    assert {"undated", "embargoed"} & {*machine.feed(page_size=100)} == {"undated"}
    [promotion] = machine.call("ListPromotions").promotions
    assert promotion.end_time.seconds - NOW == pytest.approx(HOUR + DAY, abs=60)
    [result] = machine.call("ListPromotionResults").results
    assert result.promotion == promotion
    assert result.start_time.seconds - NOW == pytest.approx(HOUR, abs=60)
    machine.record([event("sports-2", "LIKE")], token)
    assert machine.call("GetReader", token).reader.preferences["sports"] == 6


def test_open_stories_take_articles_throughout(machine):
    machine.go_ahead(at_a_start=True)
    machine.publish([story("sports-3", "sports", NOW) | {"id": "meanwhile"}])
    machine.come_right()
    machine.publish([story("sports-3", "sports", NOW) | {"id": "after"}])
    machine.wait(1)
    ids = "sports-3", "meanwhile", "after"
    assert len({machine.call("GetArticle", article_id=id).article.story_id for id in ids}) == 1


@pytest.mark.parametrize("seconds", [4, 90])
def test_a_start_on_a_clock_that_is_behind_loses_nothing(machine, seconds):
    machine.error = -YEAR
    machine.restart()
    for id in ("meanwhile", "after"):
        machine.wait(seconds)
        machine.publish([story(id, "science", publish_time=None)])
        machine.record([event(id, "SEEN", NOW + HOUR, reader_id="bob", location=HOME)])
        machine.error = 0
    for _ in range(3):
        machine.wait(11 * MINUTE)
    assert [each.HasField("location") for each in machine.events(reader_id="bob")] == [True] * 2
    assert {"meanwhile", "after"} < {*machine.feed(page_size=100)}


def test_a_first_start_on_a_clock_that_is_ahead_is_mended(tmp_path, monkeypatch, database):
    with Machine(tmp_path / "data", monkeypatch, database=database) as machine:
        machine.go_ahead(at_a_start=True)
        machine.publish([story("undated", "science", publish_time=None)])
        machine.record([event("undated", reader_id="ann")])
        machine.come_right()
        machine.wait(11 * MINUTE)
        assert machine.events(reader_id="ann")[0].event_time.seconds < NOW + HOUR
        assert machine.feed() == ["undated"]


def test_counts_go_on_after_a_wrong_clock_that_was_believed(machine):
    machine.error = YEAR
    machine.wait(11 * MINUTE)
    machine.record(crowd("finance-1", 9, None))
    machine.error = 0
    machine.wait(11 * MINUTE)
    machine.wait(DAY)
    machine.record(crowd("cooking-1", 3, None, name="later"))
    assert machine.feed(strategy="STRATEGY_TRENDING")[0] == "cooking-1"


def test_a_server_that_was_off_for_a_year_erases_ten_minutes_after_it_starts(machine):
    machine.elapsed += YEAR
    machine.restart()
    machine.wait(9 * MINUTE)
    assert len(machine.events(reader_id="ann")) == 8
    machine.wait(MINUTE)
    assert machine.events(reader_id="ann") == []
    assert not machine.call("ListPlaces", reader_id="ann").places


def test_a_step_that_lasts_is_followed_and_later_erased_by(machine):
    machine.error = YEAR
    machine.wait(MINUTE)
    assert machine.feed() == [] and len(machine.events(reader_id="ann")) == 8
    machine.wait(9 * MINUTE)
    assert machine.events(reader_id="ann") == []


def test_a_clock_that_is_long_behind_restamps_nothing(machine):
    machine.record(reads("ann", "cooking", [1], NOW - DAY))
    before = machine.events(reader_id="ann")
    machine.error = -YEAR
    machine.restart()
    machine.wait(HOUR)
    assert machine.events(reader_id="ann") == before


def test_a_source_that_was_put_off_for_a_year_is_polled(machine, monkeypatch):
    url = "https://news.example/feed"
    monkeypatch.setattr(poll, "fetch", lambda *_, **__: None)
    machine.go_ahead(at_a_start=True)
    machine.call("AddSources", sources=[{"url": url}])
    assert poll.poll(machine.backend, url) and not poll.poll(machine.backend, url)
    machine.come_right()
    pause = poll.longest_pause(machine.backend.settings)
    assert sources.due(machine.backend.database, time.time(), pause) == [url]
    assert poll.poll(machine.backend, url) and not poll.poll(machine.backend, url)


@both_ways
@pytest.mark.parametrize("is_checkpointed", [False, True])
def test_an_article_that_was_read_meanwhile_is_counted_on(
    machine, monkeypatch, at_a_start, is_checkpointed
):
    def leader():
        return machine.feed(strategy="STRATEGY_TRENDING")[0]

    if is_checkpointed:
        monkeypatch.setattr(checkpoint, "ENTRIES_BETWEEN", 9)
    machine.go_ahead(at_a_start)
    machine.record(crowd("finance-1", 9, None))
    machine.come_right()
    for days, id in enumerate(["cooking-1", "finance-1"], 1):
        machine.wait(DAY)
        machine.record(crowd(id, 3, None, name=f"day {days}"))
        assert leader() == id
        machine.restart()
        assert leader() == id
