"""The queries behind experiments give known answers on both databases."""

from dateline.model.ranking.reasons import Reason
from dateline.server.store import experiments, log, readers, tallies
from dateline.server.store.experiments import Arm, Experiment
from dateline.server.store.log import EventRow

SEEN, READ = 1, 2
ARM = Arm("blend", 1 << Reason.TRENDING)
FIRST = Experiment(1, "x", (ARM, ARM), 5.0, None, True, 0, 0, None)


def test_experiments_come_back_as_they_were_saved(database):
    over, second = FIRST._replace(stop_time=9.0, results=b"r"), FIRST._replace(number=2, name="y")
    database.write(lambda sql: [experiments.save(sql, each) for each in (FIRST, over, second)])
    assert (experiments.named(database, "x"), experiments.newest(database)) == (over, second)
    assert experiments.before(database, 2, 9) == [over]
    assert experiments.unsettled(database) == [second]


def test_tallies_are_counted_merged_taken_back_and_deleted(database):
    feed_id = experiments.feed_prefix(*ARM, "x") + "1"

    def fill(sql):
        ann, bob, cy = numbers = sorted(readers.ensure(sql, ["ann", "bob", "cy"], 0).values())
        happened = [(SEEN, ann, 1), (READ, ann, 1), (READ, bob, 1), (READ, cy, 1), (READ, bob, 2)]
        events = [
            EventRow(*what, 7, None, None, None, None, str(n), feed_id)
            for n, what in enumerate(happened)
        ]
        log.append_events(sql, events)
        experiments.save(sql, FIRST, announce=False)
        tallies.count(sql, "x", log.head(sql), 0)
        return numbers

    def counts():
        return sorted(row[1:] for row in tallies.distribution(database, 1))

    ann, bob, cy = database.write(fill)
    database.write(lambda sql: tallies.take_back(sql, [log.head(sql)]))
    assert tallies.of_reader(database, bob)["x"][1:] == (1, 1, 0)
    database.write(lambda sql: (tallies.merge(sql, ann, bob), tallies.erase(sql, cy)))
    assert counts() == [(1, 1, 1, 1)] and tallies.spent(database) is None

    database.write(lambda sql: experiments.save(sql, FIRST._replace(results=b"r")))
    assert tallies.spent(database) == 1
    database.write(lambda sql: tallies.delete_some(sql, 1))
    assert counts() == database.run("SELECT * FROM experiment_digests") == []
