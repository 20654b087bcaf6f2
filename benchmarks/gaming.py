"""How far sign-ups can push one old article into other readers' feeds.

1,000 simulated readers sign up anonymously and read 5,000 articles a day for four days, out of
3,000. Then each of a group of accounts shows, reads and likes one unread article that is ten days
old, and 100 readers ask for their top ten. New accounts sign up at that moment. Patient ones have
sent one event on each of the four days. Each group has an article of its own.
"""

import uuid
from itertools import chain

import numpy as np

from benchmarks.kit import world
from benchmarks.kit.run import table
from dateline.model.decay import DAY, HOUR
from dateline.server import feed
from dateline.server.actions.articles import publish
from dateline.server.actions.events import record
from dateline.server.actions.readers import sign_up
from dateline.server.evaluation.sandbox import sandbox
from dateline.server.settings import Settings
from dateline.v1 import feed_service_pb2 as pb
from dateline.v1.event_pb2 import Event
from dateline.v1.reader_service_pb2 import Reader

_START, _DAYS, _READS_A_DAY, _STEP = 1_750_000_000, 4, 5, 3 * HOUR
_GROUPS = [("New", 200), ("New", 2000)] + [("Patient", size) for size in (1, 3, 10, 200)]


def measure(run):
    town = world.Town(*run.size((3000, 1000), (300, 100)))
    articles = list(world.articles(town.articles + len(_GROUPS), _START))
    targets = articles[town.articles :]
    for target in targets:
        target.publish_time.seconds = int(_START + (_DAYS - 10) * DAY)
    with sandbox(Settings(lda_topics=20)) as box:
        box.advance(_START)
        publish(box.backend, articles)
        readers = _sign_ups(box, town.readers)
        patient = {size: _sign_ups(box, size) for kind, size in _GROUPS if kind == "Patient"}
        for now in np.arange(_START, _START + _DAYS * DAY, _STEP) + _STEP:
            box.advance(float(now))
            for _ in range(int(town.readers * _READS_A_DAY * _STEP / DAY)):
                article, fix = town.visit(reader := town.anyone())
                _send(box, readers[reader], article, ["SEEN", "READ"], location=fix)
            for id in chain(*patient.values()) if (now - _START) % DAY == 0 else ():
                _send(box, id, world.article_id(0), ["SEEN"])
        rows = []
        for (kind, size), target in zip(_GROUPS, targets, strict=True):
            before = _top_tens_with(box, target.id, readers[:100])
            for id in patient[size] if kind == "Patient" else _sign_ups(box, size):
                _send(box, id, target.id, ["SEEN", "READ", "LIKE"])
            rows.append(
                {
                    "Accounts": f"{kind}: {size:,}",
                    "Top tens of 100, before": before,
                    "After": _top_tens_with(box, target.id, readers[:100]),
                }
            )
    table(rows)


def _sign_ups(box, count):
    return [sign_up(box.backend, Reader(), standing=0)[0].id for _ in range(count)]


def _send(box, reader_id, article_id, kinds, **fields):
    events = [
        Event(id=uuid.uuid4().hex, article_id=article_id, kind=f"EVENT_KIND_{kind}", **fields)
        for kind in kinds
    ]
    assert not record(box.backend, events, caller=box.state.readers.by_id(reader_id)).rejections


def _top_tens_with(box, article_id, reader_ids):
    box.state.maintain()
    found = 0
    for id in reader_ids:
        reply = feed.recommend(
            box.state, box.state.readers.by_id(id), pb.RecommendRequest(page_size=10)
        )
        page = pb.RecommendResponse.FromString(reply).recommendations
        found += any(entry.article.id == article_id for entry in page)
    return found
