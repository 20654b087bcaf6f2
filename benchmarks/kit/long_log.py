"""A store with a week of impressions and reads, which may be millions."""

import shutil
from contextlib import closing

import apsw
import numpy as np

from benchmarks.kit import stores, world
from dateline.model.decay import DAY, HOUR
from dateline.model.events import Kind
from dateline.server.actions.experiments import start as start_experiment
from dateline.server.store import articles, experiments, promotions, readers
from dateline.server.store.database import take_numbers
from dateline.server.store.sqlite import FILE_NAME
from dateline.v1.catalog_service_pb2 import Promotion
from dateline.v1.experiment_service_pb2 import ExperimentArm

_WEEK, _ROUND = 7 * DAY, 600
_READ_SHARE = 1 / 7
_PROMOTIONS = 30
_ROWS_AT_ONCE = 250_000
_COLUMNS = "position, kind, reader, article, time, latitude, longitude, accuracy, dwell, feed_id"
_ARMS = [ExperimentArm(strategy=f"STRATEGY_{name}") for name in ("BLEND", "BLEND_WITHOUT_LOCATION")]
_FEED_SECONDS = 6 * HOUR  # A reader's events within so long quote one feed.


def week(run, events, article_count, reader_count):
    """An experiment runs all week. The learner has run once, before the last ten minutes."""
    base = stores.catalog(run, article_count)

    def fill(folder):
        shutil.copytree(base.folder, folder, ignore=shutil.ignore_patterns(stores.ABOUT))
        store = base._replace(folder=folder, now=base.now + int(DAY), readers=reader_count)
        with store.open() as backend:
            stores.set_clock(backend.database, store.now - _WEEK)
            start_experiment(backend, "location", _ARMS)
            stores.set_clock(backend.database, store.now)
            store = store._replace(tokens=stores.add_readers(backend.database, store, 0))
            backend.database.write(lambda sql: _promote(sql, store.now))
        recent = int(events * _ROUND / _WEEK)
        _write(store, events - recent, store.now - _WEEK, store.now - _ROUND, reindex=True)
        with store.open() as backend:
            stores.keep_weights(backend.database, store.now)
        stores.learn(store, "once")
        _write(store, recent, store.now - _ROUND, store.now, reindex=False)
        return store

    return stores.once(
        run, f"{events}-events-{article_count}-articles-{reader_count}-readers", fill
    )


def _promote(sql, now):
    """One began each half hour."""
    ids = articles.numbers_of(sql, map(world.article_id, range(_PROMOTIONS)))
    for n, (id, number) in enumerate(ids.items(), 1):
        boost = Promotion(article_id=id, boost=2, end_time={"seconds": now + int(HOUR)})
        promotions.put(sql, number, boost, now - n * HOUR / 2)


def _write(store, count, since, until, reindex):
    """Straight into the file. To build the indexes afterwards is far quicker than to keep them."""
    with store.open() as backend:
        database = backend.database
        positions = database.write(lambda sql: take_numbers(sql, "log", count))
        reader_numbers = _numbers(database, readers, world.reader_id, store.readers)
        article_numbers = _numbers(database, articles, world.article_id, store.articles)
        running = experiments.newest(database)
    arms = (running.arms[running.arm_of(world.reader_id(n))] for n in range(store.readers))
    prefixes = np.array([experiments.feed_prefix(*arm, running.name) for arm in arms])
    town = store.town()
    with closing(apsw.Connection(str(store.folder / FILE_NAME))) as file:
        file.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF").fetchall()
        query = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'log'"
        indexes = file.execute(query).fetchall() if reindex else []
        with file:
            for name, _ in indexes:
                file.execute(f"DROP INDEX {name}")
            for start in range(0, count, _ROWS_AT_ONCE):
                serials = np.arange(start, min(start + _ROWS_AT_ONCE, count))
                who = town.random.integers(store.readers, size=len(serials))
                what, where = town.reads(who)
                is_read = town.random.random(len(serials)) < _READ_SHARE
                dwell = town.random.exponential(60, len(serials))
                of_reads = [*where.round(4).T, 25.0, dwell]  # SQLite stores NaN as NULL.
                times = since + (until - since) * serials / count
                columns = [
                    positions.start + serials,
                    np.where(is_read, Kind.READ, Kind.SEEN),
                    reader_numbers[who],
                    article_numbers[what],
                    times,
                    *(np.where(is_read, column, np.nan) for column in of_reads),
                    prefixes[who] + (times // _FEED_SECONDS).astype(int).astype(str),
                ]
                file.executemany(
                    f"INSERT INTO log ({_COLUMNS}, event_id) "
                    "VALUES (?,?,?,?,?,?,?,?,?,?, printf('%024x', ?1))",
                    zip(*(column.tolist() for column in columns), strict=True),
                )
            for _, statement in indexes:
                file.execute(statement)
        file.execute("PRAGMA journal_mode = WAL").fetchall()


def _numbers(database, table, id_of, count):
    known = table.numbers_of(database, map(id_of, range(count)))
    return np.array([known[id_of(n)] for n in range(count)])
