"""The queries behind the reports give known answers on both databases."""

import math

import pytest

from dateline.model.content import text
from dateline.server.settings import Settings
from dateline.server.store import (
    articles,
    comparisons,
    history,
    labels,
    leaders,
    log,
    promotions,
    regional_totals,
    retention,
    totals,
)
from dateline.server.store.comparisons import Comparison, Stretch
from dateline.server.store.leaders import Among, By
from dateline.server.store.log import EventRow
from dateline.server.store.regional_totals import Crowd
from dateline.server.store.totals import Counts, Span
from dateline.v1.article_pb2 import Article
from dateline.v1.catalog_service_pb2 import Promotion

SEEN, READ = 1, 2
HOUR, DAY = 3600, 86_400


@pytest.fixture
def filled(database):
    """Articles 1 and 2 arrived at 60. Events stand at 3 to 6, and all but the last are totalled."""
    happened = [
        (SEEN, 1, 1, HOUR, None, None),
        (READ, 1, 1, HOUR, 52.0, 1.5),
        (READ, 2, 2, 2 * HOUR, 48.0, None),
        (READ, 1, 2, 2 * HOUR, 52.0, 1e9),
    ]
    events = [
        EventRow(*what, degrees, degrees, None, dwell, str(n), None)
        for n, (*what, degrees, dwell) in enumerate(happened)
    ]
    cards = [Article(id=id, category=name) for id, name in (("a", "Arts"), ("b", "ARTS"))]

    def fill(sql):
        articles.put(sql, [articles.Draft(card, text.bag("", "", "")) for card in cards], 60)
        log.append_events(sql, events)
        regional_totals.open_hours(sql, 0, 5, 0.0)
        totals.add(sql, 5, retention.Cutoffs(*[-math.inf] * 4), dict.fromkeys(Span, 0))

    database.write(fill)
    return database


def test_events_are_counted_once_and_taken_back(filled):
    def hours():
        return totals.series(filled, Span.HOUR, [HOUR, 2 * HOUR], [1, 2])

    assert hours() == {(1, HOUR): (1, 1, 1, 1500), (2, 2 * HOUR): (0, 2, 1, 1_800_000)}
    assert not totals.is_behind(filled)
    query = f"SELECT {totals.start_of_time(Span.DAY)} FROM log WHERE position = 6"
    assert filled.run(query) == [(0,)]
    filled.write(lambda sql: history.erase_events(sql, [4, 6]))
    assert hours() == {(1, HOUR): (1, 0, 0, 0), (2, 2 * HOUR): (0, 1, 0, 0)}
    filled.write(lambda sql: totals.take_back(sql, [3]))
    assert totals.oldest(filled, Span.MINUTE) == 2 * HOUR


def test_labels_are_made_again_from_the_cards(filled):
    def sections():
        found, total = leaders.page(
            filled, Among(totals.rows(Span.DAY, [0]), None, None), By.SECTION, 0, 9
        )
        assert total.reads == 3
        return [(each.name, each.articles, each.most_read) for each in found]

    filled.write(lambda sql: labels.put(sql, {1: Article(category="Books")}, 999))
    assert sections() == [("ARTS", 1, 2), ("Books", 1, 1)]
    assert labels.available_times(filled, [1]) == {1: 60}
    filled.write(lambda sql: retention.set_counter(sql, "unlabelled", 2))
    assert labels.are_missing(filled)
    filled.write(lambda sql: labels.add_missing(sql))
    assert not labels.are_missing(filled) and sections() == [("ARTS", 2, 2)]


def test_regional_totals(filled):
    assert regional_totals.closed_until(3 * HOUR) == 2 * HOUR
    assert regional_totals.kept_since(filled, Settings(fix_days=1), DAY + 1) == HOUR
    assert regional_totals.hours_to_close(filled, 3 * HOUR) == [HOUR]
    assert regional_totals.uncounted_reads(filled, 2 * HOUR) == [(2, 2, None, (48, 48, 0))]
    crowds = [Crowd(7, 1, 5, 5, 0, 0), Crowd(7, 0, 6, 8, 0, 0), Crowd(9, 1, 4, 4, 0, 0)]
    filled.write(lambda sql: regional_totals.close(sql, HOUR, crowds))
    assert regional_totals.hours_to_close(filled, DAY) == [2 * HOUR]
    among = Among(regional_totals.rows(range(DAY), 5, None, None), None, None)
    assert leaders.page(filled, among, By.REGION, 0, 9)[0] == [(7, "", 1, 1, Counts(reads=13))]
    assert leaders.page(filled, among, By.STORY, 1, 9) == ([], Counts(reads=13))
    assert regional_totals.oldest(filled) == HOUR
    filled.write(lambda sql: regional_totals.delete_before(sql, DAY))
    assert regional_totals.oldest(filled) is None


def test_a_promotions_history(filled):
    pin = Promotion(pinned=True, end_time={"seconds": 3 * HOUR})
    filled.write(lambda sql: [promotions.put(sql, article, pin, 2 * HOUR) for article in (1, 2)])
    filled.write(lambda sql: promotions.erase(sql, 1))
    [run] = runs = promotions.runs(filled, None, 0, 9)
    assert (comparisons.due(filled, 13 * HOUR), comparisons.due(filled, DAY)) == ([], [run])
    assert comparisons.minutes_needed_since(filled, DAY) == -4 * HOUR
    expected = [Comparison(Stretch(HOUR, (0, 2, 1, 1_800_000), 2), Stretch(HOUR, Counts(), 1))]
    assert comparisons.of(filled, runs, DAY) == expected

    filled.write(lambda sql: comparisons.settle(sql, runs, expected))
    filled.write(lambda sql: totals.delete_before(sql, Span.MINUTE, DAY))
    assert promotions.unsettled(filled, 9) == []
    assert comparisons.of(filled, promotions.runs(filled, 2, 0, 9), DAY) == expected
    filled.write(lambda sql: promotions.settle(sql, run, "[]"))
    assert promotions.runs(filled, 2, 0, 9)[0].comparison == "[]"
    assert [promotions.has_runs_before(filled, time) for time in (3 * HOUR, DAY)] == [False, True]
    filled.write(lambda sql: promotions.delete_runs_before(sql, DAY))
    assert promotions.runs(filled, None, 0, 9) == []
