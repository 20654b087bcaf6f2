"""How long ordinary readers wait for Recommend beside a long history, and beside large articles.

The traffic is that of `feeds`, at a quarter of its peak and at random (Poisson) times. Once a
second, a neighbour acts. One is a reader with a long history, who asks for a feed and then reads;
their first call, which loads that history, counts. The other publishes an article of 1 MB. The
clock is manual, so the learner does nothing.
"""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.kit import load, servers, stores, traffic, world
from benchmarks.kit.calls import caller
from benchmarks.kit.run import duration, percentiles, seconds_of, table
from dateline.model.decay import DAY

_AT_ONCE = 128
_ARTICLE_BYTES = 1_000_000


def measure(run):
    store, seconds, reads = stores.medium(run), run.size(12, 2), run.size(50_000, 2000)
    usual = traffic.Traffic(store)
    with servers.dateline(run, store) as server, caller(server) as prepare:
        usual.warm(server)
        rate = traffic.flat_out(server, usual.calls(run.size(4000, 300))).feeds_a_second / 4
        print(f"\nOn {store.articles:,} articles, at {rate:,.0f} feeds a second.")
        neighbours = {
            "None": [],
            f"A reader with {reads:,} reads": _visits(store, prepare, reads, seconds),
            "Articles of 1 MB": _publishings(store, prepare, seconds),
        }
        usual.warm(server)  # The first call after so many reads catches up with them.
        table(
            {"Neighbour": name} | _beside(server, usual.calls(int(rate * seconds)), seconds, acts)
            for name, acts in neighbours.items()
        )


def _beside(server, calls, seconds, acts):
    """Spread the calls over `seconds`, while another thread does one of `acts` each second."""
    over, began = threading.Event(), time.monotonic()

    def act():
        return [
            seconds_of(each)
            for second, each in enumerate(acts)
            if not over.wait(began + second + 0.5 - time.monotonic())
        ]

    gaps = (random.expovariate(len(calls) / seconds) for _ in itertools.count())
    with ThreadPoolExecutor(1) as pool:
        acting = pool.submit(act)
        try:
            replies = load.drive(server.port, calls, _AT_ONCE, gaps)
        finally:
            over.set()
        own = acting.result()
    served = [reply for reply in replies if reply.message is not None]
    taken = traffic.feed_seconds(served)
    return {
        "Calls": f"{len(taken):,}",
        "Refused": f"{len(replies) - len(served):,}",
        **percentiles(taken),
        "Longest": duration(max(taken)),
        "Neighbour's acts": f"{len(own)}",
        "Its first": duration(own[0]) if own else "",
        "Its median": duration(np.median(own)) if own else "",
    }


def _visits(store, prepare, reads, count):
    """Store a day of reads, of three quarters of the catalog, and make their reader's visits."""
    town, token = store.town(), prepare("CreateReader")().token

    def read(n):
        event = traffic.a_read(town, 0, event_time={"seconds": int(store.now - DAY * n / reads)})
        event.article_id = world.article_id(n % (store.articles * 3 // 4))
        return event

    for start in range(0, reads, 1000):
        prepare("RecordEvents", token, events=map(read, range(start, start + 1000)))()

    def visit():
        event = traffic.a_read(town, 0)
        feed = prepare("Recommend", token, location=event.location, page_size=traffic.PAGE_SIZE)
        record = prepare("RecordEvents", token, events=[event])

        def act():
            assert len(feed().recommendations) == traffic.PAGE_SIZE
            record()

        return act

    return [visit() for _ in range(count)]


def _publishings(store, prepare, count):
    """Each article's body is those of many ordinary ones."""
    fresh = world.articles(10**9, store.now, first=store.articles)
    made = []
    for article in itertools.islice(fresh, count):
        article.body = " ".join(each.body for each in itertools.islice(fresh, 1000))[
            :_ARTICLE_BYTES
        ]
        assert len(article.body) == _ARTICLE_BYTES
        made.append(prepare("PublishArticles", articles=[article]))
    return made
