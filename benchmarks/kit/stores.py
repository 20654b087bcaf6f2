"""Filled data folders, each made once a run. Run as a program, this is a learner that ends."""

import itertools
import json
import os
import shutil
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.kit import processes, world
from dateline.model.decay import DAY
from dateline.model.ranking import score
from dateline.server.actions import tokens
from dateline.server.actions.articles import publish
from dateline.server.backend import Backend
from dateline.server.learning import Learner
from dateline.server.learning.enrichment import Enricher
from dateline.server.settings import Settings
from dateline.server.state.specs import WEIGHTS
from dateline.server.store import articles, log, metadata, models, readers
from dateline.v1.event_pb2 import EventKind

ABOUT = "about.json"
_ROWS_A_COMMIT = 250_000
_MOST_TOKENS = 20_000


class Store(NamedTuple):
    folder: Path
    now: int  # where its manual clock stands
    articles: int
    costs: dict  # of making a catalog: "publish" seconds, and the Cost to "learn"
    readers: int = 0
    tokens: tuple = ()  # of the first readers

    def town(self):
        return world.Town(self.articles, self.readers)

    def open(self):
        return closing(Backend(Settings(data=self.folder, manual_clock=True)))


def catalog(run, count):
    """Articles, and the first model of them."""

    def fill(folder):
        store = Store(folder, int(time.time()), count, {})
        with store.open() as backend:
            set_clock(backend.database, store.now)
            store.costs["publish"] = _publish(backend, world.articles(count, store.now))
        store.costs["learn"] = learn(store)
        return store

    return once(run, f"{count}-articles", fill)


def deployment(run, count, reader_count, reads=50, start=None, settle=True):
    """A catalog, with readers who have read during the last half day.

    It grows from the catalog of `start` articles. Unless it is to `settle`, the learner runs each
    job only once, which leaves most readers without an STPM model, and the shipped weights stay.
    """
    base = catalog(run, start or count)

    def fill(folder):
        shutil.copytree(base.folder, folder, ignore=shutil.ignore_patterns(ABOUT))
        store = base._replace(folder=folder, articles=count, readers=reader_count)
        with store.open() as backend:
            _publish(backend, world.articles(count, store.now, first=base.articles))
            store = store._replace(tokens=add_readers(backend.database, store, reads))
            if not settle:
                keep_weights(backend.database, store.now)
        learn(store, *([] if settle else ["once"]))
        return store

    return once(run, f"{count}-articles-{reader_count}-readers-{reads}-reads", fill)


def newsroom(run, count, reader_count):
    """Like a deployment that is not to settle, but of `labelled` articles."""

    def fill(folder):
        store = Store(folder, int(time.time()), count, {}, reader_count)
        with store.open() as backend:
            set_clock(backend.database, store.now)
            _publish(backend, world.labelled(world.articles(count, store.now)))
            store = store._replace(tokens=add_readers(backend.database, store, 50))
            keep_weights(backend.database, store.now)
        learn(store, "once")
        return store

    return once(run, f"{count}-labelled-articles-{reader_count}-readers", fill)


def small(run):
    return deployment(run, *run.size((1000, 100), (300, 30)))


def medium(run):
    return deployment(run, *run.size((20_000, 1000), (300, 30)))


def large_catalog(run):
    return catalog(run, run.size(100_000, 600))


@contextmanager
def copied(run, store):
    """The store, for a benchmark that changes it."""
    with run.folder() as folder:
        shutil.copytree(store.folder, folder, dirs_exist_ok=True)
        os.sync()  # or the first commits would wait for this copy to reach the disk
        yield store._replace(folder=Path(folder))


def once(run, name, fill):
    folder = run.stores.absolute() / name
    if not (folder / ABOUT).exists():
        print(f"Filling {name}...", file=sys.stderr)
        began = time.monotonic()
        shutil.rmtree(folder, ignore_errors=True)  # half made
        (folder / ABOUT).write_text(json.dumps(fill(folder)[1:]))
        os.sync()
        run.filling_seconds += time.monotonic() - began
    return Store(folder, *json.loads((folder / ABOUT).read_text()))


def set_clock(database, now):
    database.write(lambda sql: metadata.put(sql, metadata.MANUAL_TIME, str(now).encode()))


def _publish(backend, stream):
    seconds = 0
    while batch := list(itertools.islice(stream, 2000)):
        began = time.perf_counter()
        assert not publish(backend, batch).rejections
        seconds += time.perf_counter() - began
    return seconds


def add_readers(database, store, reads):
    """Straight into the log, which is several times as quick as through RecordEvents."""
    ids = [world.reader_id(n) for n in range(store.readers)]
    known = database.write(lambda sql: readers.ensure(sql, ids, store.now - DAY))
    numbers = np.array([known[id] for id in ids])
    published = [world.article_id(n) for n in range(store.articles)]
    known = articles.numbers_of(database, published)
    article_numbers = np.array([known[id] for id in published])

    town, total, kind = store.town(), store.readers * reads, EventKind.EVENT_KIND_READ
    for start in range(0, total, _ROWS_A_COMMIT):
        serials = np.arange(start, min(start + _ROWS_A_COMMIT, total))
        who = serials % store.readers
        what, where = town.reads(who)
        when = store.now - DAY / 2 * (1 - serials / total)
        columns = numbers[who], article_numbers[what], when, *where.round(4).T, serials
        rows = [
            log.EventRow(kind, *values, 25.0, None, f"{serial:024x}", None)
            for *values, serial in zip(*(column.tolist() for column in columns), strict=True)
        ]
        database.write(lambda sql, rows=rows: log.append_events(sql, rows))
    holders = numbers[:_MOST_TOKENS].tolist()
    return database.write(lambda sql: [tokens.add(sql, number) for number in holders])


def keep_weights(database, now):
    """Spare the learner making examples of millions of reads, which takes minutes."""
    arrays = score.to_arrays(score.PRIOR) | {"examples": np.array(0)}
    models.save(database, WEIGHTS, arrays, log.head(database), now)


def learn(store, *arguments):
    return processes.cost_of(["-m", __name__, store.folder, *arguments])


if __name__ == "__main__":
    with closing(Backend(Settings(data=sys.argv[1], manual_clock=True))) as opened:
        learner = Learner(opened.database, opened.settings)
        Enricher(opened.database, opened.settings).catch_up()
        while learner.step() and "once" not in sys.argv:
            pass
        if "content" not in learner.state.models:
            sys.exit("No content model was trained.")
