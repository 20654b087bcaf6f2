"""Probes for a log that comes with none: some later reads, each asked for just before it."""

import math
from collections import Counter
from collections.abc import Iterator
from random import Random

from dateline.model.decay import DAY
from dateline.model.papers.clusters import VISIT_GAP
from dateline.server.errors import invalid
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.study import Study
from dateline.server.settings import Settings
from dateline.v1.article_pb2 import Article
from dateline.v1.event_pb2 import Event, EventKind

LATER_SHARE = 0.3  # of the events; the models learn from the rest before they are asked
_JUST_BEFORE = 0.001
_GROUPS = {50: "50 or more reads", 10: "10 to 49 reads", 1: "1 to 9 reads", 0: "no reads"}


def sample(study: Study, count: int, settings: Settings) -> list[Probe]:
    reads = list(_later_reads(study, settings.max_age_days * DAY))
    if not reads:
        message = (
            f"The last {LATER_SHARE:.0%} of the events hold no read that a feed could have led to: "
            "a reader's first READ of an article that was already published, and no more than "
            f"{settings.max_age_days:g} days old (--max-age-days). Check the kinds and the times."
        )
        raise invalid("BAD_STUDY", message)
    drawn = Random(settings.seed).sample(reads, min(count, len(reads)))
    return [_probe(*each) for each in drawn]


def _later_reads(study: Study, max_age: float) -> Iterator[tuple[float, bytes, int]]:
    """When to ask, the event that says who, where and what, and the reader's reads until then."""
    lives = {}
    for time, data in study.articles:
        article = Article.FromString(data)
        expires = article.expire_time.ToSeconds() if article.HasField("expire_time") else math.inf
        lives[article.id] = time, min(time + max_age, expires)
    later = int(len(study.events) * (1 - LATER_SHARE))
    done: set[tuple[str, str]] = set()
    shown: dict[tuple[str, str], tuple[float, bytes]] = {}
    reads: Counter[str] = Counter()
    for index, (time, data) in enumerate(study.events):
        event = Event.FromString(data)
        if (pair := (event.reader_id, event.article_id)) in done or not event.reader_id:
            continue
        # The feed was asked for before it was shown. Later, the article would count as skipped.
        impression = shown.pop(pair, None)
        start = impression if impression and time - impression[0] < VISIT_GAP else (time, data)
        if event.kind == EventKind.EVENT_KIND_SEEN:
            shown[pair] = start
            continue
        done.add(pair)
        if event.kind == EventKind.EVENT_KIND_READ:
            asked, (begins, ends) = start[0] - _JUST_BEFORE, lives[event.article_id]
            if index >= later and begins <= asked < ends:
                yield asked, start[1], reads[event.reader_id]
            reads[event.reader_id] += 1


def _probe(time: float, data: bytes, reads: int) -> Probe:
    event = Event.FromString(data)
    location = event.location if event.HasField("location") else None
    group = next(name for least, name in _GROUPS.items() if reads >= least)
    return Probe(time, event.reader_id, location, (event.article_id,), (), group)
