"""Each reader's feeds, reads and impressions in an experiment. They outlive the events.

Beside a tally stands a digest of each feed and each read in it. An event that comes again, however
late, finds its digest there and adds nothing.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dateline.model.events import Kind
from dateline.server.store import experiments
from dateline.server.store.database import Row, Sql, insert, run_among
from dateline.server.store.experiments import Experiment, feed_prefix

_READERS_A_COMMIT = 50
_OWNER = "coalesce((SELECT target FROM merges WHERE source = sender), sender)"


class Tally(NamedTuple):
    arm: int
    feeds: int  # that an impression or a read quotes
    reads: int  # an article counts once a feed
    impressions: int


class _Digest(NamedTuple):
    reader: int
    is_read: int
    digest: int


def count(sql: Sql, name: str, positions: int, since: float) -> None:
    """Take in so many more positions of the log, less the events from before a time."""
    experiment = experiments.named(sql, name)
    assert experiment
    through, start_time = experiment.position + positions, experiment.start_time
    # An experiment that is older than its row is dated by its first event.
    is_undated = not start_time or experiment.position < experiment.start_position
    arms, digests, impressions = {}, set(), Counter[int]()
    for reader, id, feed_id, article, events, time in _quotes(sql, experiment, through, since):
        arm = experiment.arm_of(id)
        if feed_id.startswith(feed_prefix(*experiment.arms[arm], name)):
            arms[reader] = arm
            digests.add(_Digest(reader, 0, _digest(feed_id)))
            if article:
                digests.add(_Digest(reader, 1, _read_digest(feed_id, article)))
            else:
                impressions[reader] += events
            if is_undated:
                start_time = min(start_time or time, time)
    _add(sql, experiment.number, arms, digests, impressions)
    experiments.save(sql, experiment._replace(position=through, start_time=start_time), False)


def distribution(sql: Sql, experiment: int) -> list[Row]:
    """Each arm, number of feeds and number of reads, with its readers and their impressions."""
    query = (
        "SELECT arm, feeds, reads, count(*), CAST(sum(impressions) AS BIGINT) "
        "FROM experiment_tallies WHERE experiment = ? GROUP BY arm, feeds, reads"
    )
    return sql.run(query, (experiment,))


def of_reader(sql: Sql, reader: int) -> dict[str, Tally]:
    """By the experiment's name."""
    query = (
        f"SELECT name, {', '.join(Tally._fields)} FROM experiment_tallies "
        "JOIN experiments ON number = experiment WHERE reader = ? ORDER BY number"
    )
    return {name: Tally(*tally) for name, *tally in sql.run(query, (reader,))}


def merge(sql: Sql, source: int, target: int) -> None:
    """The source's feeds count for the target where they are of the target's own arm."""
    [(target_id,)] = sql.run("SELECT id FROM readers WHERE number = ?", (target,))
    own = of_reader(sql, source)
    query = "SELECT is_read, digest FROM experiment_digests WHERE reader = ? AND experiment = ?"
    for experiment in experiments.unsettled(sql):
        arm, tally = experiment.arm_of(target_id), own.get(experiment.name)
        if tally and experiment.arms[tally.arm] == experiment.arms[arm]:
            digests = [_Digest(target, *row) for row in sql.run(query, (source, experiment.number))]
            _add(sql, experiment.number, {target: arm}, digests, {target: tally.impressions})
    erase(sql, source)


def take_back(sql: Sql, positions: Sequence[int]) -> None:
    """Subtract reads that are about to be erased: a digest and its feed's id give the article."""
    reads = (
        "SELECT reader + 0 AS sender, feed_id, article FROM log "
        f"WHERE kind + 0 = {Kind.READ} AND feed_id IS NOT NULL AND position IN ({{}})"
    )
    digests = defaultdict(set)
    query = f"SELECT {_OWNER}, feed_id, article FROM ({reads}) AS quotes"
    for reader, feed_id, article in run_among(sql, query, positions):
        digests[reader].add(_read_digest(feed_id, article))
    delete = (
        "DELETE FROM experiment_digests WHERE reader = ? AND digest IN ({}) RETURNING experiment"
    )
    lower = "UPDATE experiment_tallies SET reads = reads - ? WHERE reader = ? AND experiment = ?"
    for reader, own in digests.items():
        for (experiment,), count in Counter(run_among(sql, delete, own, reader)).items():
            sql.run(lower, (count, reader, experiment))


def erase(sql: Sql, reader: int) -> None:
    for table in ("experiment_tallies", "experiment_digests"):
        sql.run(f"DELETE FROM {table} WHERE reader = ?", (reader,))


def spent(sql: Sql) -> int | None:
    """An experiment whose results are settled, and that still has tallies."""
    query = (
        "SELECT min(number) FROM experiments WHERE results IS NOT NULL "
        "AND EXISTS (SELECT 1 FROM experiment_tallies WHERE experiment = number LIMIT 1 OFFSET 0)"
    )
    number: int | None = sql.run(query)[0][0]
    return number


def delete_some(sql: Sql, experiment: int) -> None:
    query = f"SELECT reader FROM experiment_tallies WHERE experiment = ? LIMIT {_READERS_A_COMMIT}"
    readers = [reader for (reader,) in sql.run(query, (experiment,))]
    for table in ("experiment_tallies", "experiment_digests"):
        # `+ 0` keeps the planner on the readers.
        statement = f"DELETE FROM {table} WHERE experiment + 0 = ? AND reader IN ({{}})"
        run_among(sql, statement, readers, experiment)


def _quotes(sql: Sql, experiment: Experiment, through: int, since: float) -> list[Row]:
    """Uncounted events with a feed's id, in groups.

    Each has its reader's number and id, the feed's id, the article that was read or else 0, the
    number of events, and the time of the first.
    """
    events = (
        f"SELECT reader + 0 AS sender, feed_id, CASE kind WHEN {Kind.READ} THEN article ELSE 0 END "
        "AS article, count(*) AS events, min(time + 0) AS time FROM log "
        f"WHERE position > ? AND position <= ? AND kind + 0 IN ({Kind.SEEN}, {Kind.READ}) "
        "AND time + 0 >= ? AND time + 0 <= ? AND feed_id IS NOT NULL GROUP BY 1, 2, 3"
    )
    query = (
        f"SELECT {_OWNER}, (SELECT id FROM readers WHERE number = {_OWNER}), "
        f"feed_id, article, events, time FROM ({events}) AS quotes"
    )
    until = math.inf if experiment.stop_time is None else experiment.stop_time
    return sql.run(query, (experiment.position, through, since, until))


def _add(
    sql: Sql,
    experiment: int,
    arms: Mapping[int, int],
    digests: Iterable[_Digest],
    impressions: Mapping[int, int],
) -> None:
    """`arms` and `impressions` are by reader."""
    statement = (
        "INSERT INTO experiment_digests (experiment, reader, is_read, digest) VALUES {} "
        "ON CONFLICT DO NOTHING RETURNING reader, is_read"
    )
    new = Counter(insert(sql, statement, [(experiment, *digest) for digest in sorted(digests)]))
    sums = ", ".join(f"{c} = experiment_tallies.{c} + excluded.{c}" for c in Tally._fields[1:])
    insert(
        sql,
        "INSERT INTO experiment_tallies VALUES {} "
        f"ON CONFLICT (reader, experiment) DO UPDATE SET {sums}",
        [
            (reader, experiment, arm, new[reader, 0], new[reader, 1], impressions[reader])
            for reader, arm in arms.items()
        ],
    )


def _read_digest(feed_id: str, article: int) -> int:
    return _digest(f"{feed_id} {article}")


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2s(text.encode(), digest_size=8).digest(), signed=True)
