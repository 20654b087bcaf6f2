"""One pass through a study, in time order. At each probe, every ranker is asked for a page."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from dateline.model.content import text
from dateline.model.decay import DAY
from dateline.server.actions.articles import publish
from dateline.server.actions.events import record
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.rankers import Ranker
from dateline.server.evaluation.sandbox import sandbox
from dateline.server.evaluation.study import Study
from dateline.server.feed.calls import plan_feed
from dateline.server.settings import Settings
from dateline.server.store import articles as stored
from dateline.v1.article_pb2 import Article
from dateline.v1.event_pb2 import Event
from dateline.v1.feed_service_pb2 import RecommendRequest

PAGE_SIZE = 10
# The learner runs between steps. There are about this many, and one more for each probe.
_STEPS = 3000
_SHORTEST_STEP_SECONDS = 60
_TOO_EARLY = "their article had not been published by then."


@dataclass
class Step:
    time: float
    articles: list[bytes] = field(default_factory=list)
    events: list[bytes] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)


class Replayed(NamedTuple):
    pages: dict[str, list[list[str]]]  # by ranker, then by probe
    offered: dict[str, text.Bag]  # the articles that some probe's page could have held
    remarks: list[str]


def steps(study: Study, max_age: float) -> Iterator[Step]:
    """Cut the study up to its last probe. A probe ends its step, so nothing later precedes it."""
    end = study.probes[-1].time
    # An archive that is too old for any feed arrives in one step.
    first = min(study.events[0][0], study.probes[0].time)
    began = max(min(study.articles[0][0], first), first - max_age, 0)
    length = max(_SHORTEST_STEP_SECONDS, (end - began) / _STEPS)
    timeline: Iterator[tuple[float, str, Any]] = heapq.merge(
        ((time, "articles", data) for time, data in study.articles),
        ((time, "events", data) for time, data in study.events),
        ((probe.time, "probes", probe) for probe in study.probes),
        key=itemgetter(0),
    )
    step = Step(began)
    for time, part, entry in timeline:
        if time > end:
            break
        if time > step.time and (step.probes or time - began > length):
            yield step
            step, began = Step(time), time
        step.time = max(step.time, time)
        getattr(step, part).append(entry)
    yield step


def replay(
    study: Study,
    settings: Settings,
    rankers: Mapping[str, Ranker],
    progress: Callable[[float], None] = lambda share: None,
) -> Replayed:
    pages: dict[str, list[list[str]]] = {name: [] for name in rankers}
    offered = np.zeros(len(study.articles) + 1, bool)  # by number
    left_out: Counter[str] = Counter()
    warnings: set[str] = set()
    timeline = list(steps(study, settings.max_age_days * DAY))
    with sandbox(settings) as box:
        backend, state = box.backend, box.state
        for done, step in enumerate(timeline, 1):
            box.advance(step.time)
            published = publish(backend, [Article.FromString(data) for data in step.articles])
            warnings.update(published.warnings)
            left_out.update(f"articles, as {each.message}" for each in published.rejections)
            for each in record(
                backend, [Event.FromString(data) for data in step.events]
            ).rejections:
                left_out[f"events, as {_TOO_EARLY if each.retryable else each.message}"] += 1
            state.refresh()
            for probe in step.probes:
                readers = state.readers
                reader = readers.by_id(probe.reader_id) or readers.stranger(probe.reader_id)
                request = RecommendRequest(
                    location=probe.location, candidate_ids=probe.candidate_ids, page_size=PAGE_SIZE
                )
                for name, rank in rankers.items():
                    pages[name].append(rank(state, reader, request))
                query = plan_feed(state, reader, request).query
                offered[query.numbers(query.rows_in_scope())] = True
            progress(done / len(timeline))
        numbers = stored.numbers_of(backend.database, study.article_ids())
        ids = sorted(id for id, number in numbers.items() if offered[number])
        bags = stored.bags(backend.database, [numbers[id] for id in ids], labelled=False)
    remarks = [f"Left out: {count:,} {why}" for why, count in left_out.most_common(10)]
    return Replayed(pages, dict(zip(ids, bags, strict=True)), [*remarks, *sorted(warnings)])
