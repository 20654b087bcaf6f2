"""How long each page of the console takes on a long log, and what loading them does to feeds.

The log is one week of an experiment. One event in seven is a read with a fix, and the rest are
impressions. Its last ten minutes are not yet in the totals, as just before a round. A page's first
load is the first since the server started. Feeds are those of `feeds` for 1,000 readers, at a
quarter of their peak and at random (Poisson) times, on the same core as the console. Beside them,
someone loads each page in turn, and looks at it for two seconds. The clock is manual, so the
learner does nothing.
"""

import http.client
import itertools
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import numpy as np

from benchmarks.kit import load, long_log, servers, traffic
from benchmarks.kit.run import duration, percentiles, ratio, seconds_of, table
from tests.server.console.visitor import PAGES, Visitor

_AT_ONCE = 128
_REPEATS = 3
_READERS_ONLINE = 1000
_PAGES = [
    *PAGES,
    "/readers/1",
    "/articles/1",
    "/performance?period=hour",
    *(
        f"/performance?period=week&by={by}"
        for by in ("articles", "stories", "sections", "sources", "regions")
    ),
    "/performance/report.csv?period=week",
]


def measure(run):
    events, pause = run.size(10_000_000, 20_000), run.size(2, 0.1)
    store = long_log.week(run, events, *run.size((20_000, 20_000), (300, 30)))
    print(f"\nOn {events:,} events, {store.articles:,} articles and {store.readers:,} readers.")
    usual = traffic.Traffic(store._replace(tokens=store.tokens[:_READERS_ONLINE]))
    with servers.dateline(run, store) as server:
        fetch = _signed_in(server)
        table(_timed(fetch, path) for path in _PAGES)
        usual.warm(server)
        os.sync()  # or the copy of the store would still be on its way to the disk
        rate = traffic.flat_out(server, usual.calls(run.size(4000, 300))).feeds_a_second / 4
        print(f"\nAt {rate:,.0f} feeds a second.")
        count = int(rate * pause * len(_PAGES) * 1.25)
        alone, beside = (
            _feeds(server, usual.calls(count), count / rate, loads, pause)
            for loads in ([], [partial(fetch, path) for path in _PAGES])
        )
    table(
        {"Console": name, "Pages loaded": f"{loaded}", "Feeds": f"{len(taken):,}"}
        | percentiles(taken)
        | {"p99, against idle": ratio(np.percentile(taken, 99), np.percentile(alone[0], 99))}
        for name, (taken, loaded) in {"Idle": alone, "In use": beside}.items()
    )


def _signed_in(server):
    """Gives `fetch(path)`, which returns a status. Parsing a page would hold up the load."""
    address = f"127.0.0.1:{server.http_port()}"
    visitor = Visitor(SimpleNamespace(http=f"http://{address}"))
    visitor.sign_in(servers.ADMIN_KEY, page="/nowhere")  # so that no page has been loaded yet
    cookies = "; ".join(f"{name}={each.value}" for name, each in visitor.cookies.items())

    def fetch(path):
        with closing(http.client.HTTPConnection(address)) as connection:
            connection.request("GET", path, headers={"Cookie": cookies})
            reply = connection.getresponse()
            assert b'name="key"' not in reply.read(), "The console asks for a key."
            return reply.status

    return fetch


def _timed(fetch, path):
    first, *again = (seconds_of(partial(fetch, path)) for _ in range(1 + _REPEATS))
    return {
        "Page": path,
        "Status": f"{fetch(path)}",
        "First load": duration(first),
        "Again, median": duration(np.median(again)),
    }


def _feeds(server, calls, seconds, loads, pause):
    """Spread the calls over `seconds`. Returns each feed's time, and how many pages were loaded."""
    over = threading.Event()

    def browse():
        turns = itertools.takewhile(lambda _: not over.wait(pause), itertools.cycle(loads))
        return len([each() for each in turns])

    gaps = (random.expovariate(len(calls) / seconds) for _ in itertools.count())
    with ThreadPoolExecutor(1) as pool:
        browsing = pool.submit(browse)
        try:
            replies = load.drive(server.port, calls, _AT_ONCE, gaps)
        finally:
            over.set()
        return traffic.feed_seconds(replies), browsing.result()
