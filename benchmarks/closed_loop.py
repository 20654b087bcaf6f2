"""What learning from our own feeds does, over 60 days.

The readers are simulated: fake phones that open a feed of 10 twice a day, and stop at their second
read. Their chance of opening a headline falls with its position, and halves each time that they
have passed it over. Each likes another category at each of their places, and each article has a
quality of its own, which no text shows. They read nothing but their feeds, and upload each visit
when it ends, so reads arrive late. The same readers and articles meet the shipped weights, and
learned ones. The catalog's share is of the articles published in those days.
"""

from collections import Counter
from dataclasses import dataclass, field
from random import Random

import numpy as np

from benchmarks.kit import world
from benchmarks.kit.run import table
from dateline.client.phone import Habits, Phone, commuters
from dateline.model.decay import DAY, HOUR
from dateline.model.ranking.score import PRIOR
from dateline.server import feed
from dateline.server.actions.articles import publish
from dateline.server.actions.events import record
from dateline.server.evaluation.sandbox import sandbox
from dateline.server.learning import clock
from dateline.server.settings import Settings
from dateline.v1 import feed_service_pb2 as pb
from dateline.v1.event_pb2 import EVENT_KIND_READ

_START, _STEP, _PAGE_SIZE, _ROWS = 1_750_000_000, HOUR, 10, 4
_ARTICLES_A_DAY = 60
_HABITS = Habits(visits_a_day=2, top_bias=0.7)


@dataclass
class Reader(Phone):
    shown: Counter = field(default_factory=Counter)

    def appeal(self, article, place):
        taste, quality = 0.1 + 0.9 * super().appeal(article, place), Random(article.id).random()
        self.shown[article.id] += 1
        return taste * quality / 2 ** (self.shown[article.id] - 1)


def measure(run):
    readers, days = run.size((150, 60), (20, 4))
    shipped, learned = (live(readers, days, learns) for learns in (False, True))
    rows = []
    for span in np.array_split(np.arange(days), _ROWS):
        row = {"Days": f"{span[0] + 1} to {span[-1] + 1}"}
        for name, (feeds, reads) in {"shipped": shipped, "learned": learned}.items():
            read = [number for day, number in reads if day in span]
            published = {n for _, n in reads if n // _ARTICLES_A_DAY - 1 in span}
            row[f"Reads a feed, {name}"] = f"{len(read) / sum(feeds[day] for day in span):.3f}"
            row[f"Catalog read, {name}"] = f"{len(published) / len(span) / _ARTICLES_A_DAY:.0%}"
        rows.append(row)
    table(rows)


def _phones(count):
    categories = [world.category(n) for n in range(world.CATEGORIES)]
    return [Reader(**vars(phone) | {"habits": _HABITS}) for phone in commuters(count, categories)]


def live(readers, days, learns):
    """The feeds of each day, and each read's day and article's number."""
    articles = list(world.articles((days + 1) * _ARTICLES_A_DAY, _START))
    for number, article in enumerate(articles):
        article.publish_time.seconds = int(_START + (number / _ARTICLES_A_DAY - 1) * DAY)
    phones, feeds, reads, uploads = _phones(readers), Counter(), [], []
    with sandbox(Settings(lda_topics=20)) as box:
        for start in range(_START, int(_START + days * DAY), int(_STEP)):
            box.advance(start)
            due = [each for each in articles if each.publish_time.seconds < start + _STEP]
            publish(box.backend, due)  # Each is held back until its time.
            del articles[: len(due)]
            visits = [(t, p) for p in phones for t in p.visit_times(start, start + _STEP)]
            for time, phone in sorted(visits, key=lambda visit: visit[0]):
                clock.set_time(box.state, time)
                for events in [each for each in uploads if _end(each) <= time]:
                    assert not record(box.backend, events).rejections
                    uploads.remove(events)
                uploads.append(events := phone.visit(time, _page(box.state, phone, time, learns)))
                day = int((time - _START) // DAY)
                feeds[day] += 1
                reads += [(day, int(e.article_id[1:])) for e in events if e.kind == EVENT_KIND_READ]
    return feeds, reads


def _end(events):
    return events[-1].event_time.seconds + events[-1].dwell.seconds + 1


def _page(state, phone, time, learns):
    state.refresh()
    if not learns:
        state.weights = PRIOR
    reader = state.readers.by_id(phone.reader_id) or state.readers.stranger(phone.reader_id)
    request = pb.RecommendRequest(page_size=_PAGE_SIZE, location=phone.fix(time))
    page = pb.RecommendResponse.FromString(feed.recommend(state, reader, request))
    return [entry.article for entry in page.recommendations]
