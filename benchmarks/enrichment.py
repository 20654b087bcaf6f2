"""Finding each article's language, places and story: its rate, its delay and its memory.

The articles are made up, 20,000 a day of about 400 words that name real towns and fall into
stories; or else they are those of `--study`. For the rate, a new process publishes a tenth of them
to SQLite, and then the real Enricher works through its queue on one core, commits included. The
first 100 articles pay for loading, and are not timed. The floor is 200 articles a second.

The delay lasts from calling PublishArticles until GetArticle shows the last article's story, on a
server with the real clock whose learner shares its core. It always uses made-up articles.

The gazetteer's memory is what a new process gains by the work named. Mapped pages are the index
file's, which all processes share. The limit is 150 MB for the enricher, and a worker should gain
nothing private.
"""

import itertools
import math
import multiprocessing
import os
import random
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.kit import news, processes, servers, stores, studies
from benchmarks.kit.calls import caller
from benchmarks.kit.run import duration, megabytes, percentiles, ratio, seconds_of, table
from dateline.model.content.places.gazetteer import Gazetteer
from dateline.model.content.places.geoparser import Geoparser
from dateline.model.decay import DAY
from dateline.model.ranking.attributes import primary_language
from dateline.server.actions.articles import publish
from dateline.server.backend import Backend
from dateline.server.learning.enrichment import Enricher
from dateline.server.settings import Settings
from dateline.server.store import articles as stored
from dateline.server.store import metadata
from dateline.v1.article_pb2 import Article

_STEPS, _UNTIMED = 10, 100
_A_DAY = 20_000
_START = 1_750_000_000


def measure(run):
    count = run.size(200_000, 2000) + _UNTIMED
    with run.folder() as folder:
        table(_in_a_new_process(_rates, Path(folder), run.study, count))
    table(_delays(run))
    table(
        [
            _in_a_new_process(_enrichers_memory, run.study, run.size(20_000, 500)),
            _in_a_new_process(_workers_memory),
        ]
    )


def _in_a_new_process(work, *arguments):
    spawn, pinning = multiprocessing.get_context("spawn"), (0, {processes.MEASURED_CORE})
    with ProcessPoolExecutor(1, spawn, os.sched_setaffinity, pinning) as pool:
        return pool.submit(work, *arguments).result()


def _articles(study, most):
    """How many there are, and a stream of them in order of time."""
    if study is None:
        return most, itertools.islice(news.articles(_START, DAY / _A_DAY), most)
    timed = studies.read(study, Settings()).articles[:most]
    return len(timed), (Article.FromString(data) for _, data in timed)


def _rates(folder, study, most):
    count, stream = _articles(study, most)
    rows, done, costs = [], 0, []
    with closing(Backend(Settings(data=folder, manual_clock=True))) as backend:
        enricher = Enricher(backend.database, backend.settings)
        _publish(backend, itertools.islice(stream, _UNTIMED))
        enricher.catch_up()
        step = math.ceil(max(count - _UNTIMED, 0) / _STEPS)
        while ids := _publish(backend, itertools.islice(stream, step)):
            began = time.process_time()
            seconds = seconds_of(enricher.catch_up)
            costs.append((time.process_time() - began) / len(ids))
            done += len(ids)
            numbers = stored.numbers_of(backend.database, ids).values()
            cards = stored.cards(backend.database, numbers).values()
            assert all(card.story_id for card in cards), "Some articles were not enriched."
            rows.append(
                {
                    "Articles so far": f"{done:,}",
                    "Articles a second": f"{len(ids) / seconds:,.0f}",
                    "CPU an article": duration(costs[-1]),
                    "Of the first tenth's": ratio(costs[-1], costs[0]),
                    "With a place": f"{sum(bool(card.places) for card in cards) / len(cards):.0%}",
                    "Articles a story": f"{len(cards) / len({c.story_id for c in cards}):.1f}",
                    "Whole process": megabytes(psutil.Process().memory_info().rss),
                }
            )
    return rows


def _publish(backend, stream):
    """Returns their ids. The clock moves to the last one's time."""
    ids = []
    while batch := list(itertools.islice(stream, 1000)):
        now = str(batch[-1].publish_time.seconds).encode()
        backend.database.write(lambda sql, now=now: metadata.put(sql, metadata.MANUAL_TIME, now))
        rejected = {each.index for each in publish(backend, batch).rejections}
        ids += [article.id for index, article in enumerate(batch) if index not in rejected]
    return ids


def _delays(run):
    stream = news.articles(time.time() - 3600, 0.1)
    with (
        servers.installed(run, stores.small(run)) as flags,
        servers.serving(run, *flags) as server,
        caller(server) as prepare,
    ):

        def delay(size):
            time.sleep(random.random())  # or each call would meet the enricher's pause at its start
            batch = list(itertools.islice(stream, size))
            send = prepare("PublishArticles", articles=batch)
            look = prepare("GetArticle", article_id=batch[-1].id)
            began = time.perf_counter()
            send()
            server.wait_for(lambda: look().article.story_id)
            return time.perf_counter() - began

        delay(1)  # The enricher has to load.
        return [
            {
                "Articles a call": size,
                "Calls": calls,
                **percentiles([delay(size) for _ in range(calls)]),
            }
            for size, calls in ((1, run.size(50, 3)), (100, run.size(10, 2)))
        ]


def _enrichers_memory(study, most):
    articles = list(_articles(study, most)[1])

    def find_places():
        geoparser = Geoparser(Gazetteer())
        for each in articles:
            language = primary_language(each.language)
            geoparser.resolve(geoparser.mentions(each.title, each.body or each.summary, language))
        return geoparser

    return _memory_of(f"The enricher's: the places of {len(articles):,} articles", find_places)


def _workers_memory():
    towns = [town for country in news.towns() for town in country]

    def look_up():
        gazetteer = Gazetteer()
        for town in towns:
            gazetteer.search(town.name[:3], (town.latitude, town.longitude))
            gazetteer.nearest(town.latitude, town.longitude)
        return gazetteer

    return _memory_of(f"A worker's: {len(towns):,} searches, and as many spots named", look_up)


def _memory_of(name, work):
    before = psutil.Process().memory_info()
    _held = work()
    after = psutil.Process().memory_info()
    mapped = after.shared - before.shared
    private = after.rss - before.rss - mapped
    return {"Work": name, "Private": f"{private / 1e6:.1f} MB", "Mapped": megabytes(mapped)}
