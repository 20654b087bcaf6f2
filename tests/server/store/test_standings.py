"""What decides an event's reach is stored and found alike on both databases."""

from dateline.model.events import Kind, Reach
from dateline.server.store import history, log, reader_models, readers, standings
from dateline.server.store.log import EventRow
from dateline.server.store.standings import VOUCHED, Standing

T = 1_750_000_000.25


def test_standings(database):
    database.write(lambda sql: readers.ensure(sql, "abcde", T))
    saved = [
        Standing(1, 0),
        Standing(2, 7.5, T, 10, 3, 41),
        Standing(3, 9, T, 9),
        Standing(4, 8, T, 8),
    ]
    database.write(lambda sql: standings.save(sql, saved))
    assert sorted(standings.load(database, range(9)).values()) == [*saved, Standing(5, VOUCHED)]
    assert standings.highest(database, 10, 5) == [9, 7.5]
    assert standings.highest(database, 9, 1) == [9]
    assert reader_models.some_readers(database, 9, 8) == [3, 4, 5]


def test_events_by_reader_and_reach(database):
    def event(kind, reader, article, degrees=None, time=T, reach=Reach.SHARED):
        fix, id = (degrees, degrees, None), f"{kind} {article}"
        return EventRow(int(kind), reader, article, time, *fix, None, id, None, int(reach))

    events = [
        event(Kind.READ, 1, 1, 50.5, reach=Reach.REGIONAL),
        event(Kind.READ, 1, 2, reach=Reach.OWN),
        event(Kind.SEEN, 2, 1, 50.5),
        event(Kind.LIKE, 1, 3),
        event(Kind.DISLIKE, 1, 4, time=T - 1),
    ]
    database.write(lambda sql: log.append_events(sql, events))
    new = event(Kind.READ, 2, 2)
    assert log.unsent(database, [events[1], new, new._replace(article=3), events[0]]) == [new]
    assert log.regional_reads(database, [(1, 1), (1, 2), (2, 1)]) == {(1, 1)}
    assert history.latest_votes(database, 1, T)["article"].tolist() == [3]
    assert [log.has_votes_after(database, time) for time in (T - 1, T)] == [True, False]
    assert log.latest_reads(database, 9, 9)["article"].tolist() == [3, 1]
