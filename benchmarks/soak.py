"""What a server holds and spends over 400 simulated days, with the default retention.

It starts with the 20,000 articles that topics are learned from, and the reads of 1,000 simulated
readers, half of whom read on for two weeks, so that tables and samples of fixed size fill up. Each
day brings articles, which are live for three days. Some simulated readers come every day, and each
day a newcomer comes for two; every other newcomer is then deleted. A reader is shown 60 articles a
day and reads 10, in five visits with fixes, and uploads them at night. Then the learner catches up,
so a model is seen to be refitted once a day at most. `cached_readers` is cut so that it is reached.
Each row is of the days since the row before; memory is their median.
"""

import secrets
from contextlib import closing
from statistics import median
from typing import NamedTuple

from benchmarks.kit import processes, servers, stores, world
from benchmarks.kit.calls import caller
from benchmarks.kit.inspector import Inspector
from benchmarks.kit.run import duration, megabytes, table
from dateline.model.decay import DAY, HOUR
from dateline.model.events import Kind
from dateline.server.store.log import FIRST_CHANGE

_ROWS = 8
_VISITS, _SHOWN_A_VISIT, _READS_A_VISIT = 5, 12, 2
_NEWCOMER_DAYS = 2
_BUSY_DAYS = 14


class Day(NamedTuple):
    serving_memory: int
    other_memory: int
    learner_cpu: float
    refits: int  # of the readers who stay


def measure(run):
    store = stores.medium(run)
    days, articles, regulars = run.size((400, 40, 6), (16, 40, 2))
    town = world.Town(store.articles, regulars + days)
    more = "--max-age-days=3", "--cached-readers=100", "--manual-clock"
    with (
        servers.installed(run, store) as flags,
        servers.serving(run, *flags, *more) as server,
        caller(server) as prepare,
        closing(Inspector(flags)) as database,
    ):
        server.wait_for(lambda: server.logged('"serving"'))
        server.wait_until_idle()
        tokens = [prepare("CreateReader")().token for _ in range(regulars)]
        fits, latest, rows = set(), [], []
        for day in range(1, days + 1):
            now, published = store.now + int(day * DAY), store.articles + day * articles
            # `articles` are one to two days older than the time that it is given.
            new = world.articles(published, now, first=published - articles)
            prepare("PublishArticles", articles=new)()
            tokens.append(prepare("CreateReader")().token)
            newcomers = range(regulars, len(tokens))[-_NEWCOMER_DAYS:]
            for n in [*range(regulars), *newcomers]:
                _live_a_day(prepare, tokens[n], town, n, now - DAY)
            if day <= _BUSY_DAYS:
                _read_in_a_crowd(
                    prepare, store.readers // 2, range(published - articles, published)
                )
            if day % 2 == 0:
                prepare("DeleteReader", tokens[newcomers.start])()

            began = _learner_cpu(server)
            prepare("AdvanceClock", time={"seconds": now})()
            earlier, fits = fits, _fits(database, store.readers, regulars)
            serving = processes.memory([server.process])
            spent = _learner_cpu(server) - began
            latest.append(Day(serving, server.memory() - serving, spent, len(fits - earlier)))
            if day % (days // _ROWS) == 0:
                rows.append({"Day": f"{day}"} | _spent(latest, regulars) | _stored(database))
                latest = []
    table(rows)


def _live_a_day(prepare, token, town, reader, now):
    """The reader's visits of the day up to `now`, all to one long page."""
    size = _VISITS * _SHOWN_A_VISIT
    page = prepare("Recommend", token, location=town.visit(reader)[1], page_size=size)()
    ids, events = [each.article.id for each in page.recommendations], []
    for visit in range(_VISITS):
        shown = ids[visit * _SHOWN_A_VISIT :][:_SHOWN_A_VISIT]
        common = {
            "location": town.visit(reader)[1],
            "event_time": {"seconds": int(now - 3 * HOUR * (_VISITS - 1 - visit))},
            "feed_id": page.feed_id,
        }
        for kind, some in {"SEEN": shown, "READ": shown[:_READS_A_VISIT]}.items():
            events += [
                {"id": secrets.token_hex(12), "article_id": id, "kind": f"EVENT_KIND_{kind}"}
                | common
                for id in some
            ]
    assert len(ids) == size
    prepare("RecordEvents", token, events=events)()


def _read_in_a_crowd(prepare, readers, articles):
    events = [
        {
            "id": secrets.token_hex(12),
            "reader_id": world.reader_id(n),
            "article_id": world.article_id(articles[n % len(articles)]),
            "kind": "EVENT_KIND_READ",
        }
        for n in range(readers)
    ]
    prepare("RecordEvents", events=events)()


def _learner_cpu(server):
    return sum(processes.cpu_clocks(server.process.children(recursive=True)).values())


def _fits(database, after, count):
    query = "SELECT reader, position FROM reader_models WHERE reader > ? AND reader <= ?"
    return set(database.run(query, (after, after + count)))


def _spent(days, regulars):
    cpu, readers = [day.learner_cpu for day in days], regulars + _NEWCOMER_DAYS
    return {
        "Serving process": megabytes(median(day.serving_memory for day in days)),
        "Learner and the rest": megabytes(median(day.other_memory for day in days)),
        "Learner CPU a reader a day": duration(sum(cpu) / len(days) / readers),
        "Without its longest day": duration((sum(cpu) - max(cpu)) / (len(days) - 1) / readers),
        "Refits a reader a day": f"{sum(day.refits for day in days) / len(days) / regulars:.2f}",
    }


def _stored(database):
    counts = dict(database.run("SELECT kind, count(*) FROM log GROUP BY kind"))
    changes = sum(count for kind, count in counts.items() if kind >= FIRST_CHANGE)
    [(articles,)] = database.run("SELECT count(*) FROM articles")
    return {
        "Impressions": f"{counts[Kind.SEEN]:,}",
        "Reads": f"{counts[Kind.READ]:,}",
        "Changes, less one an article": f"{changes - articles:,}",
        "The log on disk": f"{database.bytes_of('log') / 1e6:.1f} MB",
    }
