"""The queries that bound, total, mend and erase the log give known answers on both databases."""

import math
from functools import partial

import pytest

from dateline.model.content import text
from dateline.server import wall
from dateline.server.settings import Settings
from dateline.server.store import (
    articles,
    history,
    log,
    merges,
    reader_models,
    readers,
    restamping,
    retention,
    totals,
)
from dateline.server.store.log import Change, EventRow
from dateline.server.store.reader_models import Fitted
from dateline.server.store.totals import Span
from dateline.v1.article_pb2 import Article

SEEN, READ, LIKE = 1, 2, 3
DAY = 86_400
NOTHING_ERASED = retention.Cutoffs(*[-math.inf] * 4)


@pytest.fixture
def filled(database):
    """Articles 1 and 2, and readers 1 and 2. Events stand at 3 to 7."""
    happened = [
        (SEEN, 1, 1, 1 * DAY, 52.0),
        (READ, 1, 1, 2 * DAY, 52.0),
        (READ, 1, 2, 3 * DAY, None),
        (LIKE, 1, 2, 3 * DAY, None),
        (READ, 2, 2, 3 * DAY, 48.0),
    ]
    events = [
        EventRow(*what, degrees, degrees, None, None, str(n), None)
        for n, (*what, degrees) in enumerate(happened)
    ]

    def fill(sql):
        articles.put(
            sql, [articles.Draft(Article(id=t, title=t), text.bag(t, "", "")) for t in "ab"], 0
        )
        readers.ensure(sql, ["ann", "bo"], 0)
        log.append_events(sql, events)

    database.write(fill)
    return database


def test_a_history_is_bounded(filled):
    assert sorted(history.latest(filled, 1, 2 * DAY)["position"]) == [4, 5, 6]
    assert sorted(history.latest(filled, 1, 0, until=2 * DAY)["position"]) == [3, 4]
    many = history.latest(filled, 1, 0).repeat(history.MOST_READS)
    assert set(history.trimmed(many)["position"]) == {3, 5, 6}
    assert history.articles_read(filled, 1).tolist() == [2, 1]
    assert history.articles_read(filled, 3).tolist() == []
    assert history.some_events(filled, 1, 2) == history.with_fixes(filled, 1) == [3, 4]


def test_a_merge_goes_on(filled):
    filled.write(lambda sql: sql.run("INSERT INTO merges VALUES (2, 1)"))
    assert history.numbers(filled, 1) == [2, 1] and history.with_fixes(filled, 1) == [3, 4, 7]
    filled.write(lambda sql: merges.go_on(sql))
    assert not merges.are_unfinished(filled) and len(history.some_events(filled, 1)) == 5


def test_old_events_are_found_and_erased(filled):
    kinds = retention.IMPRESSIONS, retention.READS, retention.VOTES, retention.FIXES
    assert [retention.older(filled, k, 3 * DAY, 7, 9) for k in kinds] == [[3], [4], [], [3, 4]]
    assert retention.older(filled, retention.FIXES, math.inf, 3, 9) == [3]
    filled.write(lambda sql: retention.erase_fixes(sql, [4]))
    filled.write(lambda sql: retention.delete_events(sql, [3]))
    assert history.with_fixes(filled, 1) == []
    assert log.after(filled, 7, 9)[["kind", "reader"]].tolist() == [(Change.READER, 1)] * 2
    filled.write(lambda sql: retention.drop_repeated_changes(sql, 8, 9))
    assert log.after(filled, 0, 9)["position"].tolist() == [1, 2, 4, 5, 6, 7, 9]


def test_impressions_expire_by_default_only_in_a_new_database(database):
    assert retention.cutoffs(database, Settings(), 0) == (
        -30 * DAY,
        -math.inf,
        -90 * DAY,
        -400 * DAY,
    )
    database.write(lambda sql: retention.set_counter(sql, "predates_retention", 1))
    assert retention.cutoffs(database, Settings(read_days=1), 0)[:3] == (-math.inf, -DAY, -DAY)


def test_totals(filled):
    def traffic():
        return [day[:2] for day in totals.traffic(filled, range(5))]

    for through in (0, 5, 7, 7):
        add = partial(totals.add, erased=NOTHING_ERASED, kept_since={Span.DAY: 0})
        filled.write(partial(add, through=through))
        assert totals.position(filled) == through
        assert traffic() == [(0, 0), (1, 0), (0, 1), (0, 2), (0, 0)]
    filled.write(lambda sql: totals.delete_before(sql, Span.DAY, 2 * DAY))
    assert totals.oldest(filled, Span.DAY) == 2 * DAY and traffic()[1] == (0, 0)


def test_stamps_in_the_future_are_mended(filled):
    mend = restamping.Mend(later_than=2.5 * DAY, time=2.25 * DAY)
    filled.write(lambda sql: restamping.restamp(sql, 0, 6, mend))
    days = log.after(filled, 2, 5)["time"] / DAY
    assert days == pytest.approx([1, 2, 2.25, 2.25, 3]) and days[2] < days[3]


def test_models_by_their_oldest_fix(filled):
    fits = [Fitted(1, 7, b"ann's", b"", DAY), Fitted(2, 7, b"bo's", b"", 3 * DAY)]
    filled.write(lambda sql: reader_models.put(sql, fits))
    assert reader_models.learned_before(filled, 2 * DAY, 9) == [1]
    filled.write(lambda sql: reader_models.delete(sql, [1, 2], 2 * DAY))
    filled.write(lambda sql: reader_models.merge(sql, 2, 1))
    assert reader_models.summaries(filled, [1, 2]) == {1: (0, b"bo's")}


def test_an_unsettled_clock_stays_near_the_known_time(database, monkeypatch):
    monkeypatch.setattr(wall, "clock", wall.Clock())
    now = int(wall.clock.now())
    database.write(lambda sql: retention.set_counter(sql, retention.KNOWN_TIME, now + 9 * DAY))
    assert retention.time_to_stamp(database) == now + 9 * DAY
    database.write(lambda sql: retention.set_counter(sql, retention.KNOWN_TIME, now - 9 * DAY))
    assert retention.time_to_discard_by(database) == now - 8 * DAY
