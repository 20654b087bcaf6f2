"""The CPU of a call for a simulated reader with a short history, and with a very long one.

Calls are made inside the process, on SQLite with 2,000 articles. The history is of the last 40
days: a read with a fix for every five impressions, and a like for every 40.
"""

import time

from benchmarks.kit import world
from benchmarks.kit.run import duration, table
from dateline.client import event
from dateline.model.decay import DAY
from dateline.server import feed
from dateline.server.actions import erasure, tokens
from dateline.server.actions.articles import publish
from dateline.server.actions.events import record
from dateline.server.actions.readers import sign_up
from dateline.server.evaluation.sandbox import sandbox
from dateline.server.settings import Settings
from dateline.v1.event_pb2 import EVENT_KIND_LIKE, EVENT_KIND_READ, EVENT_KIND_SEEN
from dateline.v1.feed_service_pb2 import RecommendRequest
from dateline.v1.reader_service_pb2 import Reader

_NOW, _BATCH, _CALLS = 1_750_000_000, 1000, 20
_KINDS = [EVENT_KIND_SEEN] * 40 + [EVENT_KIND_READ] * 8 + [EVENT_KIND_LIKE]


def measure(run):
    town = world.Town(2000, 1)
    with sandbox(Settings(lda_topics=20)) as box:
        box.advance(_NOW)
        publish(box.backend, list(world.articles(town.articles, _NOW)))
        box.advance(_NOW)
        costs = {n: _costs(box, town, n) for n in run.size((100, 396_000), (100, 5000))}
    table(
        [{"Call": call} | {f"{n:,} events": costs[n][call] for n in costs} for call in costs[100]]
    )


def _costs(box, town, count):
    backend, state = box.backend, box.state
    reader, token = sign_up(backend, Reader())
    account, _ = sign_up(backend, Reader())

    def happening(kind=EVENT_KIND_READ, at=_NOW):
        return event(kind, *town.visit(0), reader_id=reader.id, at=at)

    def recommend():
        state.refresh()
        feed.recommend(state, state.readers.by_id(reader.id), RecommendRequest())

    for start in range(0, count, _BATCH):
        some = range(start, min(start + _BATCH, count))
        record(
            backend, [happening(_KINDS[n % len(_KINDS)], _NOW - 40 * DAY * n / count) for n in some]
        )
    state.maintain()
    number, target = (state.readers.by_id(each.id).number for each in (reader, account))
    recommend()
    return {
        "Recommend": _cpu(recommend),
        "RecordEvents, one read": _cpu(lambda: record(backend, [happening()])),
        "Recommend after a read": _cpu(recommend, lambda: record(backend, [happening()])),
        "Recommend after IssueToken": _cpu(recommend, lambda: tokens.issue(backend, number)),
        "MergeReader": _cpu(lambda: erasure.merge(backend, target, token), calls=1),
    }


def _cpu(call, before=lambda: None, calls=_CALLS):
    spent = 0
    for _ in range(calls):
        before()
        began = time.process_time()
        call()
        spent += time.process_time() - began
    return duration(spent / calls)
