"""Probes for a log that comes with none: some later reads and pages, asked for just before."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from dateline.model.decay import DAY
from dateline.model.papers.clusters import VISIT_GAP
from dateline.server.errors import invalid
from dateline.server.evaluation.probes import Probe
from dateline.server.evaluation.study import Study
from dateline.server.feed.query import MOST_LISTED
from dateline.server.settings import Settings
from dateline.v1.article_pb2 import Article
from dateline.v1.event_pb2 import Event, EventKind

LATER_SHARE = 0.3  # of the events; the models learn from the rest before they are asked
_JUST_BEFORE = 0.001
_GROUPS = {50: "50 or more reads", 10: "10 to 49 reads", 1: "1 to 9 reads", 0: "no reads"}


class _Page(NamedTuple):
    time: float
    first: Event
    shown: set[str]
    read: set[str]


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


def sample_pages(study: Study, count: int, settings: Settings) -> list[Probe]:
    """Each asks for the order of what one visit was shown, of which something was read."""
    pages = [
        page for page in _later_pages(study) if 0 < len(page.relevant) < len(page.candidate_ids)
    ]
    return Random(settings.seed).sample(pages, min(count, len(pages)))


def _later_pages(study: Study) -> Iterator[Probe]:
    """A page is one reader's impressions of one feed or, where they name none, of one visit."""
    published = {Article.FromString(data).id: time for time, data in study.articles}
    later = study.events[int(len(study.events) * (1 - LATER_SHARE))][0]
    pages: list[_Page] = []
    open_pages: dict[str, dict[str, _Page]] = defaultdict(dict)  # by reader, then by feed
    for time, data in study.events:
        event = Event.FromString(data)
        own = open_pages[event.reader_id]
        for feed_id in [id for id, page in own.items() if time - page.time > VISIT_GAP]:
            del own[feed_id]
        if event.kind == EventKind.EVENT_KIND_SEEN:
            if event.feed_id not in own:
                own[event.feed_id] = _Page(time, event, set(), set())
                pages += [own[event.feed_id]] if time >= later and event.reader_id else []
            if published[event.article_id] <= own[event.feed_id].time - _JUST_BEFORE:
                own[event.feed_id].shown.add(event.article_id)
        elif event.kind == EventKind.EVENT_KIND_READ:
            for page in own.values():
                page.read.add(event.article_id)
    for time, first, shown, read in pages:
        if len(shown) <= MOST_LISTED:
            location = first.location if first.HasField("location") else None
            ids = tuple(sorted(read & shown)), tuple(sorted(shown))
            yield Probe(time - _JUST_BEFORE, first.reader_id, location, *ids, is_logged_page=True)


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
